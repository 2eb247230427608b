"""Taking pages apart, which needs no network."""

from itertools import product
from random import Random

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import scenes
from inkdigit.data.synthesis import Stock
from inkdigit.vision.groups import bounds_of, groups_of, level_pairs
from inkdigit.vision.layout import lay_out
from inkdigit.vision.pictures import load_picture
from inkdigit.vision.sheet import moved
from inkdigit.vision.words import find_words, in_lines


@pytest.fixture(scope="module")
def stock():
    return Stock.bundled("test", digits=300)


def words_of(source):
    layout = lay_out(load_picture(source, 1000))
    return layout, bounds_of(layout.marks.edges, find_words(layout.marks, layout.rooms))


def written(*lines, size=(900, 500), scale=1.6):
    page = np.full(size[::-1], 240, np.uint8)
    for text, x, y in lines:
        cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, scale, (30,), 1, cv2.LINE_AA)
    return page


@pytest.mark.parametrize("make", [scenes.notes, scenes.table, scenes.boxes])
def test_numbers_are_cut_out_whole_and_in_their_cells(stock, make):
    found = []
    for seed in range(4):
        photo, truths = scenes.photographed(make(stock, Random(seed)), turn=0)
        layout, words = words_of(photo)
        for truth in truths:
            corners = moved(truth.corners, np.linalg.inv(layout.view.to_picture))
            edges = np.concatenate([corners.min(0), corners.max(0)])
            cells = [tuple(table.cells(corners.mean(0)[None])[0]) for table in layout.tables]
            is_whole = np.abs(words - edges).max(1).min() < 0.35 * (edges[3] - edges[1])
            found.append(is_whole and (truth.cell in cells if truth.cell else not cells))
    assert np.mean(found) > 0.92


def test_a_border_leaves_no_mark_and_a_digit_across_it_stays_whole():
    page = written(("8", 250, 215))
    for x in range(100, 801, 100):
        cv2.line(page, (x, 100), (x, 400), (30,), 2)
    for y in range(100, 401, 100):
        cv2.line(page, (100, y), (800, y), (30,), 2)
    layout, words = words_of(page)
    ((_, top, _, bottom),) = words
    assert top < 190 < 210 < bottom
    assert [(len(table.across), len(table.down)) for table in layout.tables] == [(4, 8)]


def test_strokes_that_fill_the_frame_are_not_rules():
    page = np.full((600, 600), 250, np.uint8)
    for x in (150, 300, 450):
        cv2.line(page, (x, 80), (x + 10, 520), (20,), 5)
    assert len(words_of(page)[0].marks) == 3


def test_a_ring_around_a_mark_is_left_out():
    page = written(("47", 200, 200), ("12", 500, 200), ("36", 700, 200))
    ((left, top, right, bottom), *_) = plain = words_of(page)[1]
    cv2.ellipse(page, ((left + right) // 2, (top + bottom) // 2), (55, 45), 0, 0, 360, (30,), 2)
    assert sorted(words_of(page)[1].tolist()) == sorted(plain.tolist())


def test_chalk_on_a_board_is_found_like_ink_on_paper():
    page = written(("12", 100, 150), ("345", 400, 150), ("6", 100, 350))
    assert len(words_of(page)[1]) == 3
    assert np.abs(words_of(255 - page)[1] - words_of(page)[1]).max() <= 2


def test_the_dark_rim_of_a_scan_does_not_outweigh_pencil():
    page = written(("12", 100, 150), ("345", 400, 150), ("6", 100, 350)) // 2 + 120
    plain = words_of(page)[1]
    page[:, :7] = page[-9:] = 20
    assert len(plain) == 3
    assert np.abs(words_of(page)[1] - plain).max() <= 2


def test_highlighting_hides_nothing():
    page = cv2.cvtColor(written(("12", 100, 150), ("345", 400, 150)), cv2.COLOR_GRAY2RGB)
    plain = words_of(page)[1]
    page[100:165, 380:520, 2] //= 4
    assert np.abs(words_of(page)[1] - plain).max() <= 2


def test_a_stroke_that_lies_along_a_rule_is_kept():
    page = np.full((500, 900), 240, np.uint8)
    for y in range(100, 401, 100):
        cv2.line(page, (0, y), (900, y), (30,), 2)
    two = np.array([(300, 160), (315, 150), (330, 162), (300, 198), (345, 198)])
    cv2.polylines(page, [two], False, (30,), 3)
    ((left, _, right, _),) = words_of(page)[1]
    assert (left, right) == pytest.approx((298, 347), abs=4)


def test_dashed_borders_make_a_table_and_leave_no_marks():
    page = written(("47", 230, 170))
    for at, start in product(range(100, 401, 100), range(100, 400, 14)):
        page[at : at + 2, start : start + 8] = page[start : start + 8, at : at + 2] = 30
    layout, words = words_of(page)
    assert len(words) == 1
    assert [(len(table.across), len(table.down)) for table in layout.tables] == [(4, 4)]


def test_the_teeth_of_a_comb_are_no_marks():
    page = written(*((digit, 212 + 52 * place, 190) for place, digit in enumerate("47302")))
    page[200:202, 200:462] = 30
    for x in range(200, 461, 52):
        page[184:200, x : x + 2] = 30
    assert len(words_of(page)[0].marks) == 5


def test_digits_of_two_lines_that_touch_are_cut_apart():
    page = written(("4723", 100, 150), ("5608", 100, 192), ("23", 500, 150))
    cv2.line(page, (175, 148), (175, 160), (30,), 2)
    assert len(in_lines(words_of(page)[1])) == 2


def test_blue_squares_do_not_swallow_pencil():
    page = np.full((600, 900, 3), 245, np.uint8)
    for x, y in product((100, 400, 700), (150, 400)):
        cv2.putText(page, "2735", (x, y), cv2.FONT_HERSHEY_SIMPLEX, 1.2, (160,) * 3, 1, cv2.LINE_AA)
    plain = words_of(page)[1]
    for at in range(12, 900, 25):
        for line in page[at : at + 2], page[:, at : at + 2]:
            np.minimum(line, np.uint8([160, 190, 230]), out=line)
    assert len(plain) == 6
    assert np.abs(np.sort(words_of(page)[1], 0) - np.sort(plain, 0)).max() <= 3


def test_lines_go_down_the_page_and_follow_a_slope():
    edges = np.array(
        [(x, y + x // 10, x + 30, y + x // 10 + 40) for x in (300, 0, 150) for y in (70, 0)]
    )
    assert in_lines(edges) == [[3, 5, 1], [2, 4, 0]]


@settings(derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 20)), max_size=12))
def test_level_pairs_are_all_the_overlapping_ones(spans):
    tops, heights = np.array(spans, int).reshape(-1, 2).T
    bottoms = tops + heights
    pairs = sorted(map(sorted, zip(*level_pairs(tops, bottoms), strict=True)))
    assert pairs == [
        [a, b]
        for a in range(len(tops))
        for b in range(a + 1, len(tops))
        if tops[a] < bottoms[b] and tops[b] < bottoms[a]
    ]


def test_groups_follow_chains_of_links():
    groups = groups_of(6, np.array([4, 1, 5]), np.array([1, 0, 3]))
    assert [group.tolist() for group in groups] == [[0, 1, 4], [2], [3, 5]]
