import io
from random import Random

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

import inkdigit
from benchmarks import scenes
from benchmarks.pages import tally
from inkdigit.reading import MODES

PAGE = [["1284", "1307", "1352"], ["-3.5", "0.75", "12,40"], ["007", "96", "58"]]
TABLE = {
    (1, 1): "12", (1, 2): "7", (1, 3): "25", (1, 4): "44",
    (2, 1): "9", (2, 3): "31", (2, 4): "40",
    (3, 1): "18", (3, 2): "6", (3, 3): "53", (3, 4): "77",
}  # fmt: skip


def texts(page):
    return [[number.text for number in row] for row in page.rows()]


def cells(page):
    return {(number.row, number.column): number.text for number in page.numbers}


def test_a_path_bytes_an_image_and_an_array_read_alike(examples):
    path = examples / "number.png"
    image = Image.open(path)
    sources = [path, str(path), path.read_bytes(), image, np.asarray(image), ImageOps.invert(image)]
    assert {inkdigit.read(source).text for source in sources} == {"2048.5"}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("height", [24, 280, 1500])
def test_a_digit_reads_at_any_size_in_any_mode(examples, mode, height):
    image = ImageOps.contain(Image.open(examples / "digit.png"), (height * 2, height))
    (number,) = inkdigit.read(image, mode=mode).numbers
    assert number.text == "7"
    assert 0.45 * height < number.box[3] < 0.8 * height


def test_a_classifier_reads_a_number_by_cutting_it_into_digits(examples, digit_model):
    digits = [Image.open(examples / f"digits/{digit}.png").convert("L") for digit in "305"]
    strip = np.hstack(
        [ImageOps.pad(each, (64, 100), color=255, centering=(0.5, 0.5)) for each in digits]
    )
    assert inkdigit.read(strip, digit_model, "number").text == "305"
    assert inkdigit.read(digits[0], digit_model).text == "3"


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (28, 28), (900, 700)])
def test_blank_paper_reads_as_nothing(mode, shape):
    paper = np.random.default_rng(0).integers(228, 234, shape, np.uint8)
    assert inkdigit.read(paper, mode=mode).numbers == ()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.integers(1, 700),
    st.integers(1, 700),
    st.sampled_from(MODES),
    st.randoms(use_true_random=True),
)
def test_any_scribble_gives_boxes_inside_the_picture(width, height, mode, random):
    image = Image.new("L", (width, height), random.randrange(256))
    for _ in range(random.randrange(30)):
        x, y = (sorted(random.randrange(side) for _ in "ab") for side in image.size)
        draw = getattr(ImageDraw.Draw(image), random.choice(["line", "rectangle", "ellipse"]))
        draw((x[0], y[0], x[1], y[1]), width=random.randint(1, 9))
    for number in inkdigit.read(image, mode=mode).numbers:
        left, top, wide, high = number.box
        assert 0 <= left <= left + wide <= width + 1
        assert 0 <= top <= top + high <= height + 1


def test_a_pattern_flags_what_does_not_fit_and_never_forces_it(examples):
    (number,) = inkdigit.read(examples / "number.png", pattern="0..100").numbers
    assert (number.text, number.review) == ("2048.5", True)


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
def test_a_page_reads_in_order_whichever_way_up_it_is(examples, turn):
    page = inkdigit.read(Image.open(examples / "page.jpg").rotate(-turn, expand=True))
    assert (texts(page), page.turn) == (PAGE, turn)


def test_printed_numbers_are_read_only_when_asked_for(examples):
    assert texts(inkdigit.read(examples / "page.jpg", printed=True)) == [["14"], *PAGE]


def test_a_table_gives_rows_and_columns_and_leaves_an_empty_cell_empty(examples):
    assert cells(inkdigit.read(examples / "table.jpg")) == TABLE


def test_numbers_with_no_grid_are_set_in_columns_on_request(examples):
    page = inkdigit.read(examples / "page.jpg", mode="table")
    assert cells(page) == {(r, c): text for r, row in enumerate(PAGE) for c, text in enumerate(row)}


def test_a_crossed_out_cell_is_flagged(examples):
    image = Image.open(examples / "table.jpg")
    x, y, width, height = next(n.box for n in inkdigit.read(image).numbers if n.text == "53")
    scribble = [(x + width * (step % 2), y + height * step / 5) for step in range(6)]
    ImageDraw.Draw(image).line(scribble, scenes.PENS[1], 3)
    assert next(n for n in inkdigit.read(image).numbers if (n.row, n.column) == (3, 3)).review


def test_small_digits_in_a_large_photo_are_found(examples):
    number = ImageOps.contain(Image.open(examples / "number.png").convert("L"), (400, 30))
    photo = Image.new("L", (4000, 3000), 255)
    for place in ((300, 400), (3000, 2500)):
        photo.paste(number, place)
    photo.save(file := io.BytesIO(), "JPEG", quality=90)
    page = inkdigit.read(file.getvalue())
    assert page.text == "2048.5\n2048.5"
    assert page.numbers[1].box[:2] == pytest.approx((3006, 2506), abs=6)


def test_a_number_in_a_handwritten_sentence_is_not_taken_for_type(stock):
    sheet, x = scenes.Sheet(stock, Random(2), (1000, 400)), 60
    for text in ("handmade", "1207", "hammers"):
        ink = cv2.resize(sheet.ink(text, 40), (32 * len(text), 40))
        sheet.put(ink, x + ink.shape[1] / 2, 200)
        x += ink.shape[1] + 42
    assert inkdigit.read(sheet.image).text == "1207"


@pytest.mark.parametrize("make", [scenes.notes, scenes.table, scenes.boxes])
def test_generated_pages_by_unseen_writers(stock, make):
    photos = [scenes.photographed(make(stock, Random(seed))) for seed in range(4)]
    first, *others = (tally(inkdigit.read(photo), truths) for photo, truths in photos)
    counts = sum(others, first)
    assert counts["right"] >= 0.85 * counts["numbers"]
    assert counts["silent"] <= 0.07 * counts["numbers"]
    assert counts["placed"] >= 0.95 * counts["cells"]
