from dataclasses import replace

import numpy as np

import inkdigit
from inkdigit.training.report import html_report


def test_figures_follow_from_the_answers(digit_model, digits):
    samples = digits[1].take(np.flatnonzero(digits[1].labels == "0")[:4])
    result = inkdigit.evaluate(digit_model, replace(samples, labels=np.array(["0", "0", "0", "x"])))
    assert result.to_dict() == {
        "samples": 4,
        "accuracy": 0.75,
        "classes": ["0", "x"],
        "confusion": [[3, 0], [1, 0]],
        "per_class": {
            "0": {"samples": 3, "recall": 1.0, "precision": 0.75},
            "x": {"samples": 1, "recall": 0.0, "precision": None},
        },
    }
    (mistake,) = result.mistakes
    assert (mistake.index, mistake.truth, mistake.answer) == (3, "x", "0")


def test_very_many_classes_make_a_matrix_of_bounded_size(digit_model, digits):
    result = inkdigit.evaluate(digit_model, replace(digits[1], labels=np.arange(1000).astype(str)))
    assert result.confusion.shape == (200, 200)
    assert result.confusion.sum() == len(result.per_class) == 1000
    assert "Too many classes" in html_report("m", digit_model, result)


def test_the_report_stands_alone_and_keeps_labels_as_text(digit_model, digits):
    labels = np.where(digits[1].labels == "3", "<script>", digits[1].labels)
    result = inkdigit.evaluate(digit_model, replace(digits[1], labels=labels))
    page = html_report("<i>", digit_model, result)
    assert "<script>" not in page
    assert "<i>" not in page
    assert "&lt;script&gt; → 3" in page
    assert page.count("<svg") == 2
    assert page.count("<img") == page.count('src="data:image/png') == 60
