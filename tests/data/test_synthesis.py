import gzip
import json
from random import Random

import cv2
import numpy as np
import pytest

from inkdigit.data import mnist
from inkdigit.data.synthesis import Stock, Synthesiser, handwrite, texts
from inkdigit.data.synthesis.glyphs import from_scan, polyline
from inkdigit.data.synthesis.pen import draw, moved
from inkdigit.data.synthesis.scrawl import scrawled
from inkdigit.data.synthesis.stock import _traced
from inkdigit.errors import InkdigitError
from inkdigit.model.symbols import LINE_ALPHABET, is_number


@pytest.fixture(scope="module")
def stock():
    return Stock.bundled(digits=200)


def lines(stock, seed, count):
    synthesiser, random = Synthesiser(stock), Random(seed)
    return [synthesiser.line(random) for _ in range(count)]


def test_lines_cover_the_alphabet_and_have_room_for_their_labels(stock):
    made = lines(stock, 0, 1500)
    assert set("".join(label for _, label in made)) == set(LINE_ALPHABET[1:])
    assert all(image.dtype == np.uint8 and len(image) == 32 for image, _ in made)
    assert np.mean([image.shape[1] // 4 >= 2 * len(label) for image, label in made]) > 0.99


def test_a_seed_fixes_the_lines(stock):
    first, again, other = (
        b"".join(image.tobytes() for image, _ in lines(stock, seed, 30)) for seed in (1, 1, 2)
    )
    assert first == again != other


def test_number_labels_are_numbers():
    random = Random(0)
    assert all(is_number(texts.number(random).label) for _ in range(2000))


def test_a_traced_scan_redraws_as_itself():
    for ink in mnist("train").images[:20]:
        canvas = np.zeros((28, 28), np.float32)
        draw(canvas, moved(from_scan(ink), -0.8, -0.8), 1.0, 0.0, 0.0)
        assert np.corrcoef(canvas.ravel(), ink.ravel())[0, 1] > 0.88


def test_handwriting_has_the_height_and_the_marks_asked_for(stock):
    ink = handwrite("1.1", stock, Random(0), height=60)
    assert 60 < len(ink) < 95
    assert cv2.connectedComponents(cv2.compare(ink, 100, cv2.CMP_GT))[0] - 1 == 3


@pytest.mark.parametrize("seed", range(5))
def test_a_scrawl_strays_with_haste_but_keeps_the_shape(seed):
    angles = np.linspace(0, 2 * np.pi, 40)
    ring = polyline(0.5 * np.stack([np.cos(angles), np.sin(angles)], 1), 0.04)
    calm, hasty = (
        np.abs(np.hypot(*scrawled(ring, haste, Random(seed))[:, :2].T) - 0.5).max()
        for haste in (0, 1)
    )
    assert calm < 1e-4 and 0.01 < hasty < 0.25


def test_held_out_writers_are_not_trained_on(tmp_path):
    file = tmp_path / "traces.jsonl.gz"
    records = [
        {"label": f"w{n}", "writer": f"w{n}", "strokes": [[[0, 0], [1, 9]]]} for n in range(99)
    ]
    file.write_bytes(gzip.compress("\n".join(map(json.dumps, records * 2)).encode()))
    held, trained = ({label for label, _ in _traced(file, side)} for side in (True, False))
    assert held and not held & trained and len(held | trained) == 99


def test_a_missing_corpus_file_is_named(tmp_path):
    with pytest.raises(InkdigitError, match=r"unipen-digits\.jsonl\.gz: not found"):
        Stock.for_training(tmp_path)
