"""What the bundled model must do, on pictures that it has never seen."""

import re
from random import Random

import cv2
import numpy as np
import pytest

import inkdigit
from inkdigit.data.synthesis import Stock, handwrite, texts
from inkdigit.model.model import BUNDLED
from inkdigit.vision.ink import find_ink


@pytest.fixture(scope="module")
def stock():
    """MNIST's test writers, bar a 1 whose scan has a streak beside it and so is drawn as 11."""
    stock = Stock.bundled("test", digits=1000)
    (case,) = stock.digits
    case["1"] = [one for one in case["1"] if np.diff(np.sort(one[:, 0])).max() < 0.15]
    return stock


def readings(inks):
    model = inkdigit.load()
    return model.read([model.form.prepare(ink) for ink in inks])


def drawing(*strokes):
    lines = [np.array(stroke).reshape(-1, 2) for stroke in strokes]
    return cv2.polylines(np.zeros((200, 300), np.uint8), lines, False, 255, 7, cv2.LINE_AA)


def test_size_and_mnist():
    assert BUNDLED.stat().st_size <= 3_000_000
    assert inkdigit.evaluate("default").accuracy >= 0.993


@pytest.mark.parametrize("text", ["113", "1000", "007", "-3.5", "+2,75", "12:30", "21/06/2024"])
def test_numbers_are_read_as_written(stock, text):
    """Some of these writers' 7s are as like a 1 or a 2, but no character may go missing."""
    random = Random(0)
    found = [each.text for each in readings(handwrite(text, stock, random) for _ in range(100))]
    assert found.count(text) >= 80
    assert [re.sub(r"\d", "#", each) for each in found].count(re.sub(r"\d", "#", text)) >= 95


def test_mistakes_are_marked_for_review(stock):
    random = Random(1)
    written = [texts.marked_number(random) for _ in range(400)]
    found = readings(handwrite(text, stock, random) for text in written)
    silent = [r.text != text and not r.review for r, text in zip(found, written, strict=True)]
    assert np.mean(silent) <= 0.015
    assert np.mean([reading.review for reading in found]) <= 0.2


def test_a_continental_one_is_not_a_seven():
    one = drawing([80, 120, 130, 40, 128, 160])
    seven = drawing([80, 45, 150, 40, 110, 160], [100, 100, 160, 98])
    assert [reading.text for reading in readings([one, seven])] == ["1", "7"]


def test_print_is_read_and_words_are_not():
    def typed(text):
        paper = np.full((60, 260), 235, np.uint8)
        return find_ink(cv2.putText(paper, text, (10, 45), cv2.FONT_HERSHEY_DUPLEX, 1.3, 30, 2))

    number, word = readings([typed("2048.75"), typed("Total")])
    assert (number.text, word.text, word.review) == ("2048.75", "", False)


def test_marks_that_are_no_number():
    blot = cv2.ellipse(drawing(), (150, 100), (45, 35), 30, 0, 360, 255, -1)
    dash, dot = drawing([100, 100, 147, 96]), drawing([100, 100, 101, 101])
    tick, cross = (
        drawing([60, 110, 90, 150, 200, 40]),
        drawing([80, 40, 180, 160], [180, 40, 80, 160]),
    )
    for reading in readings([drawing(), blot, dash, dot, tick, cross]):
        assert (reading.text, reading.review) == ("", False)


def test_a_scribbled_out_number_is_marked(stock):
    ink = cv2.resize(handwrite("58", stock, Random(0)), (150, 110))
    scribble = drawing([60, 80, 240, 70, 62, 105, 238, 100, 60, 130, 240, 125])
    scribble[45:155, 75:225] |= ink
    assert readings([scribble])[0].review
