import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from inkdigit.model import InputForm
from inkdigit.vision.ink import STROKE, find_ink, ink_box, pen_width
from inkdigit.vision.normalise import WIDEST_LINE, as_digit, as_line

SEVEN = (80, 50, 60, 100)


def seven(pen=6, size=200):
    ink = np.zeros((size, size), np.uint8)
    corners = np.array([[80, 50], [140, 50], [100, 150]]) * size // 200
    return cv2.polylines(ink, [corners], False, 255, pen, cv2.LINE_AA)


def on_paper(ink, paper=(255, 255, 255), pen=(0, 0, 0)):
    share = ink[..., None] / 255
    return (share * pen + (1 - share) * paper).astype(np.uint8)


def finds_the_seven(picture):
    return ink_box(find_ink(picture)) == pytest.approx(SEVEN, abs=9)


@pytest.mark.parametrize(
    ("paper", "pen"),
    [
        ((255, 255, 255), (0, 0, 0)),
        ((0, 0, 0), (255, 255, 255)),
        ((255, 255, 255), (255, 230, 0)),
        ((0, 0, 0), (0, 0, 255)),
        ((30, 90, 50), (240, 240, 240)),
        ((250, 240, 90), (20, 30, 160)),
        ((90, 90, 90), (60, 60, 60)),
    ],
)
def test_colours_do_not_matter(paper, pen):
    difference = find_ink(on_paper(seven(), paper, pen)).astype(int) - seven()
    assert np.percentile(np.abs(difference), 99) < STROKE / 3


def test_a_shadow_is_not_ink():
    picture = on_paper(seven(), (220, 220, 220))
    picture[:, 110:] //= 2
    assert finds_the_seven(picture)


def test_specks_ruling_and_the_edge_of_the_sheet_are_left_out():
    picture = on_paper(seven())
    picture[20::30] = np.minimum(picture[20::30], 120)
    picture[:, :3] = picture[185:187, 20:22] = 0
    assert finds_the_seven(picture)


def test_a_sign_and_a_leading_point_stay_in_the_box():
    ink = seven(3)
    ink[100:103, 20:50] = 255
    assert ink_box(ink)[0] == 20
    ink = seven(3)
    ink[146:150, 60:64] = 255
    assert ink_box(ink)[0] == 60


def test_digits_that_touch_a_rule_are_writing():
    ink = np.zeros((50, 400), np.uint8)
    ink[45:47] = 255
    for x, y in ((30, 20), (200, 30), (300, 30)):
        cv2.circle(ink, (x, y), 15, 255, 2)
    x, _, width, _ = ink_box(ink)
    assert x + width > 315


def test_a_one_at_the_side_of_a_tight_crop_is_writing():
    ink = seven()[45:155, 50:145].copy()
    ink[:, :6] = 255
    assert ink_box(ink)[0] == 0


@pytest.mark.parametrize("noise", [0, 2, 8])
def test_blank_paper_has_no_ink(noise):
    light = np.linspace(150, 200, 300) + np.random.default_rng(0).normal(0, noise, (200, 300))
    assert not find_ink(light.astype(np.uint8)).any()


@pytest.mark.parametrize(("pen", "size"), [(1, 1000), (4, 200), (10, 200), (2, 40)])
def test_size_and_pen_hardly_change_what_a_network_sees(pen, size):
    for prepare in (InputForm().prepare, lambda ink: as_line(ink)[:, :32]):
        usual, other = (cv2.blur(prepare(ink), (5, 5)) for ink in (seven(), seven(pen, size)))
        assert np.corrcoef(usual.ravel(), other.ravel())[0, 1] > 0.85


def test_a_digit_is_boxed_and_centred_as_in_mnist():
    digit = InputForm().prepare(seven())
    mass = cv2.moments(digit)
    assert np.count_nonzero(digit.any(1)) == 20
    assert as_digit(seven(), 8, 8, fill=1).any(1).all()
    assert (mass["m10"] / mass["m00"], mass["m01"] / mass["m00"]) == pytest.approx((14, 14), abs=2)


def test_a_climbing_line_is_levelled():
    ink = np.zeros((200, 400), np.uint8)
    for place in range(8):
        cv2.circle(ink, (40 + 45 * place, 150 - 9 * place), 18, 255, 3)
    assert as_line(ink).shape[1] > 200


def test_pen_width():
    assert pen_width(np.pad(np.full((5, 200), 255, np.uint8), 4)) == pytest.approx(5, abs=0.5)


def test_a_dead_straight_one_keeps_its_height():
    assert np.count_nonzero(as_line(np.pad(np.full((90, 9), 255, np.uint8), 9)).any(1)) == 28


def test_a_very_long_line_is_scaled_to_the_limit():
    assert as_line(np.tile(seven(4)[40:160, 70:150], 400)).shape == (32, WIDEST_LINE)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_any_picture_can_be_prepared(grey):
    for ink in (grey, find_ink(grey), find_ink(np.dstack([grey] * 3))):
        assert ink.shape == grey.shape
        assert as_digit(ink, 20, 12, 0.7).shape == (20, 12)
        height, width = as_line(ink).shape
        assert height == 32 and width >= 32 and width % 8 == 0
