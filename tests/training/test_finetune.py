import logging
from random import Random

import cv2
import numpy as np
import pytest

import inkdigit
from inkdigit import nn
from inkdigit.data import Samples, mnist
from inkdigit.data.synthesis import Stock, handwrite
from inkdigit.errors import InkdigitError
from inkdigit.nn.folding import without_batch_norm
from inkdigit.training.lessons import LineLesson, _with_marks


def unusual_writer(start, count):
    """MNIST's test digits, by someone who writes every 3, 5 and 7 back to front."""
    digits = mnist("test").take(range(start, start + count))
    images = [
        cv2.flip(image, 1) if label in "357" else image
        for image, label in zip(digits.images, digits.labels, strict=True)
    ]
    return Samples(images, digits.labels)


@pytest.mark.parametrize("kind", ["classifier", "line reader"])
def test_fifty_corrections_halve_a_writers_errors_and_keep_mnist(kind, digit_model):
    model = digit_model if kind == "classifier" else inkdigit.load()
    weights = model.network.parameters.copy()
    tuned = inkdigit.train(unusual_writer(0, 50), start=model)
    before, after = (inkdigit.evaluate(m, unusual_writer(50, 300)).accuracy for m in (model, tuned))
    assert 1 - after < (1 - before) / 2
    assert tuned.metrics["mnist_after"] > tuned.metrics["mnist_before"] - 0.002
    assert (tuned.metrics["samples"], tuned.metrics["held_out_samples"]) == (40, 10)
    assert tuned.metrics["after"] > tuned.metrics["before"]
    assert np.array_equal(model.network.parameters, weights)


def test_a_few_samples_are_all_learnt_and_unknown_labels_left_out(digit_model, caplog):
    samples = Samples(mnist("test").images[:3], np.array(["7", "2", "77"]))
    with caplog.at_level(logging.WARNING):
        metrics = inkdigit.train(samples, start=digit_model, epochs=1).metrics
    assert (metrics["samples"], metrics["before"], metrics["after"]) == (2, None, None)
    assert "'77'" in caplog.text


def test_labels_that_a_model_cannot_give_are_refused(digit_model):
    samples = Samples(mnist("test").images[:2], np.array(["cat", "dog"]))
    for model in (digit_model, "default"):
        with pytest.raises(InkdigitError, match="such as 'cat'"):
            inkdigit.train(samples, start=model)


def test_the_layers_cannot_be_changed(digit_model):
    with pytest.raises(InkdigitError, match="keeps its layers"):
        inkdigit.train(unusual_writer(0, 2), start=digit_model, hidden=5)


def test_a_stopped_run_resumes_to_the_same_weights(digit_model, tmp_path):
    options = {"start": digit_model, "epochs": 1, "checkpoint": tmp_path / "run"}
    samples = unusual_writer(0, 20)
    assert not inkdigit.train(samples, should_stop=lambda: True, **options).metrics["finished"]
    resumed, whole = (inkdigit.train(samples, **options) for _ in range(2))
    assert np.array_equal(resumed.network.parameters, whole.network.parameters)


def test_labels_without_points_do_not_teach_it_to_drop_points():
    stock, random = Stock.bundled("test", digits=200), Random(0)
    written = [f"{random.randint(10, 99)}.{random.randint(100, 999)}" for _ in range(30)]
    images = [handwrite(text, stock, random) for text in written]
    labels = np.array([text.replace(".", "") for text in written])
    lesson = LineLesson(inkdigit.load(), Samples(images, labels), seed=0)
    assert np.mean(np.array(lesson._targets) == written) > 0.85


@pytest.mark.parametrize(
    ("label", "seen", "target"),
    [("25441", "25.441", "25.441"), ("25441", "26.941", "25.441"), ("1000", "1,00", "1,000")],
)
def test_marks_are_put_back_between_corrected_digits(label, seen, target):
    assert _with_marks(label, seen) == target


@pytest.mark.parametrize(("sign", "left"), [(1, 1), (-1, 2)])
def test_folding_batch_norm_keeps_the_function(sign, left):
    layers = [nn.Conv(4), nn.MaxPool(2), nn.BatchNorm(), nn.ReLU(), nn.BatchNorm()]
    network = nn.Network([*layers, nn.Dense(3), nn.BatchNorm()], (8, 8, 1))
    random = np.random.default_rng(0)
    for arrays in (network.weights[index] for index in (2, 4, 6)):
        for array in arrays.values():
            array[...] = random.uniform(0.5, 1.5, array.shape)
        arrays["scale"] *= sign
    folded, inputs = without_batch_norm(network), random.random((5, 8, 8, 1))
    assert sum(isinstance(layer, nn.BatchNorm) for layer in folded.layers) == left
    assert folded.predict(inputs) == pytest.approx(network.predict(inputs), abs=1e-4)
