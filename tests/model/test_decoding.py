from collections import Counter
from itertools import groupby, product

import numpy as np
import pytest

from inkdigit.errors import InkdigitError
from inkdigit.model.beam import likeliest
from inkdigit.model.calibration import Calibration
from inkdigit.model.decoding import class_chances, decode_classes, decode_line
from inkdigit.model.pattern import Pattern
from inkdigit.model.second_look import read_lines
from inkdigit.model.symbols import AS_PRINTED, LINE_ALPHABET


def read(*frames, pattern=None):
    """Each argument is a run of sure frames ("_" is blank), or one frame's chances."""
    rows = [row for part in frames for row in ([part] if isinstance(part, dict) else part)]
    chances = np.full((len(rows), len(LINE_ALPHABET)), 1e-9)
    for frame, row in zip(chances, rows, strict=True):
        for symbol, chance in (row if isinstance(row, dict) else {row: 1}).items():
            frame[LINE_ALPHABET.index(symbol.replace("_", ""))] = chance
    pattern = pattern and Pattern.parse(pattern)
    return decode_line(np.log(chances), LINE_ALPHABET, Calibration(), pattern)


@pytest.mark.parametrize("seed", range(5))
def test_the_search_sums_over_every_alignment(seed):
    alphabet = ("", "a", "b")
    frames = np.random.default_rng(seed).dirichlet([2, 2, 2], 3)
    expected = Counter()
    for path in product(range(3), repeat=3):
        expected["".join(alphabet[i] for i, _ in groupby(path))] += frames[range(3), path].prod()
    assert likeliest(frames, alphabet) == pytest.approx(dict(expected), abs=1e-3)


@pytest.mark.parametrize(
    ("frames", "text"),
    [
        ("_11___1_33_", "113"),
        ("0_0_7", "007"),
        ("-3,5", "-3,5"),
        (".5", ".5"),
        ("25.-", "25"),
        ("12:30", "12:30"),
        ("???_ _45", "45"),
        ("12_ _?_ 7", "12 7"),
        ("_-_", ""),
        ("????", ""),
        ("____", ""),
    ],
)
def test_sure_readings(frames, text):
    reading = read(frames)
    assert (reading.text, reading.review) == (text, False)
    assert reading.confidence > 0.99


def test_a_doubtful_point_is_a_doubtful_number():
    reading = read("1", {".": 0.2, "_": 0.8}, "5")
    assert (reading.text, reading.review) == ("15", True)
    assert reading.alternatives[0].text == "1.5"
    assert reading.alternatives[0].confidence == pytest.approx(0.2 / (0.2 + 0.8 / 2), abs=1e-3)


@pytest.mark.parametrize("frames", ["###", "1_#_3", "1?3", "1./3"])
def test_crossed_out_or_garbled_writing_is_marked(frames):
    assert read(frames).review


def test_print_reads_as_digits_and_is_told_from_handwriting():
    printed = read("42".translate(AS_PRINTED))
    assert (printed.text, round(printed.printed), round(read("42").printed)) == ("42", 1, 0)
    assert read("?".translate(AS_PRINTED)).printed > 0.99
    assert not read({"4": 0.5, "4".translate(AS_PRINTED): 0.5}).review


def test_a_pattern_settles_a_doubt():
    frames = ({"7": 0.55, "1": 0.45}, "0_0")
    assert read(*frames).text == "700"
    guided = read(*frames, pattern="0..100")
    assert (guided.text, guided.review) == ("100", False)


def test_a_pattern_flags_a_clear_misfit_and_never_forces_it():
    reading = read({"7": 0.999, "1": 0.001}, "0_0", pattern="0..100")
    assert (reading.text, reading.review) == ("700", True)
    assert read({"?": 0.9, "1": 0.1}, pattern="digits").text == ""


def test_classes_may_be_any_labels():
    (reading,) = decode_classes(np.log([[0.2, 0.8]]), ("cat", "dog"), Calibration())
    assert (reading.text, reading.review, reading.alternatives[0].text) == ("dog", True, "cat")
    assert reading.confidence == pytest.approx(0.8)


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    scores = random.normal(0, 3, (2000, 4))
    truths = (scores + random.gumbel(size=scores.shape)).argmax(1).astype(str)
    fitted = Calibration().refitted(class_chances(2 * scores, tuple("0123")), truths)
    assert fitted.temperature == pytest.approx(2, abs=0.2)
    assert fitted.review_below > Calibration().review_below


@pytest.mark.parametrize("settings", [{"temperature": 0}, {"review_below": float("nan")}])
def test_a_senseless_calibration_is_refused(settings):
    with pytest.raises(InkdigitError, match="must be a number"):
        Calibration(**settings)


def test_only_a_doubtful_line_is_looked_at_again_and_the_views_can_overrule_it():
    def scores_of(images):
        widths.extend(image.shape[1] for image in images)
        sevens = [{32: 0.99, 80: 0.55}.get(image.shape[1], 0.1) for image in images]
        return [np.log([[1e-9, 1 - seven, seven]]) for seven in sevens]

    widths, lines = [], [np.zeros((32, width), np.uint8) for width in (32, 80)]
    readings = read_lines(scores_of, lines, ("", "1", "7"), Calibration())
    assert [reading.text for reading in readings] == ["7", "1"]
    assert widths == [32, 80, 72, 96]


def test_a_doubtful_slash_is_a_one_unless_it_makes_a_date_or_a_mark():
    slash = {"/": 0.7, "1": 0.3}
    assert (read("9", slash, "8_80").text, read("9", slash, "20").text) == ("91880", "9/20")


def test_the_search_survives_frames_that_are_no_probabilities():
    assert likeliest(np.full((50, 12), np.nan), ["", *"0123456789."]) == {}
