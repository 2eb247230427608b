"""Gathering marks into characters, words and lines. A number is a word here."""

from collections.abc import Callable

import numpy as np

from inkdigit.vision.groups import bounds_of, groups_of, level_pairs, roots_of
from inkdigit.vision.marks import Marks
from inkdigit.vision.punctuation import SMALL, attachments

# Gaps are measured in the height of the writing on either side.
_WIDEST_GAP = 0.85  # inside a word
_WIDEST_IN_CELL = 2.5
_SURE_GAP = 0.45  # narrower ones never part words


def rooms_of(marks: Marks, room_at: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """The cell or field of each mark, given that of any point.

    It is where the mark's middle is, unless the mark is the end of a number that ran over a border.
    """
    rooms, (left, top, right, bottom) = room_at(marks.centres), marks.edges.T
    middle, heights = (top + bottom) / 2, bottom - top
    starts, ends = (room_at(np.stack([x, middle], 1)) for x in (left, right))
    for index in np.flatnonzero(starts != ends):
        height = heights[index]
        gaps = np.maximum(left - right[index], left[index] - right) / height
        gaps[(np.abs(middle - middle[index]) > 0.5 * height) | (heights < 0.5 * height)] = np.inf
        gaps[index] = np.inf
        mate = int(gaps.argmin())
        inwards = marks.centres[index].copy()
        inwards[0] += 2.3 * height * np.sign(left[mate] - left[index])
        is_wide = room_at(inwards[None])[0] == rooms[mate]  # as a one-digit box is not
        is_astride = room_at((0.92 * marks.centres[index] + 0.08 * inwards)[None])[0] == rooms[mate]
        if (
            gaps[mate] < (0.35 if is_astride else 0.12)
            and is_wide
            and not (gaps[(rooms == rooms[index])] < 0.6).any()  # it has no company at home
            and rooms[mate] in (starts[index], ends[index])
        ):
            rooms[index] = rooms[mate]
    return rooms


def find_words(marks: Marks, rooms: np.ndarray) -> list[np.ndarray]:
    """The marks of each word. None joins marks of different `rooms`; room 0 is the open page."""
    if not len(marks):
        return []
    characters = groups_of(len(marks), *_stacked(marks, rooms))
    edges = bounds_of(marks.edges, characters)
    rooms = rooms[[each[marks.areas[each].argmax()] for each in characters]]
    left, right, gaps = _neighbours(edges, rooms, marks.usual_size)
    limits = np.where(rooms[left] > 0, _WIDEST_IN_CELL, _gap_limits(edges, left, right, gaps))
    joined = gaps < limits
    runs = groups_of(len(characters), left[joined], right[joined])
    run_edges, run_rooms = bounds_of(edges, runs), rooms[[each[0] for each in runs]]
    words = groups_of(len(runs), *attachments(run_edges, run_rooms, marks.usual_size))
    return [
        np.concatenate([characters[each] for run in word for each in runs[run]]) for word in words
    ]


def loose_pieces(edges: np.ndarray, rooms: np.ndarray) -> list[tuple[int, int]]:
    """Pairs of words, the taller first, that may be one: a 5 under its flag, a digit in halves."""
    (left, top, right, bottom), heights = edges.T, edges[:, 3] - edges[:, 1]
    a, b = level_pairs(top - 0.3 * heights, bottom + 0.3 * heights)
    a, b = np.where(heights[a] >= heights[b], (a, b), (b, a))
    shared, width = np.minimum(right[a], right[b]) - np.maximum(left[a], left[b]), (right - left)[b]
    joint = np.maximum(bottom[a], bottom[b]) - np.minimum(top[a], top[b])
    is_piece = (width < 1.2 * joint) & (np.maximum(width, heights[b]) > 0.2 * joint)
    fit = (rooms[a] == rooms[b]) & is_piece & (shared > 0.15 * width)
    return list(zip(a[fit].tolist(), b[fit].tolist(), strict=True))


def may_be_two(marks: Marks, word: np.ndarray, rooms: np.ndarray) -> bool:
    """Whether it has characters over one another or, on the open page, one gap unlike the rest."""
    if len(word) < 3 or np.ptp(rooms[word]):
        return False
    left, top, right, bottom = marks.edges[word[np.argsort(marks.edges[word, 0])]].T
    is_whole = bottom - top > 0.75 * marks.usual_size
    if is_whole.sum() > 2 and top[is_whole].max() > bottom[is_whole].min():
        return True
    gaps = np.sort(left[1:] - np.maximum.accumulate(right)[:-1]) / (bottom - top).max()
    return bool(not rooms[word[0]] and gaps[-1] > max(0.7, 2 * gaps[:-1].min()))


def at_spaces(marks: Marks, word: np.ndarray) -> list[np.ndarray]:
    """A phrase that was taken for one word, cut at its wider gaps."""
    word = word[np.argsort(marks.edges[word, 0])]
    left, top, right, bottom = marks.edges[word].T
    gaps = left[1:] - np.maximum.accumulate(right)[:-1]
    least = max(0.25 * (bottom.max() - top.min()), 0.6 * gaps.max(initial=0))
    return np.split(word, np.flatnonzero(gaps > least) + 1)


def in_lines(edges: np.ndarray) -> list[list[int]]:
    """The boxes on each line from left to right, with the lines from top to bottom."""
    lines: list[list[int]] = []
    ends = np.empty((0, 2))  # the top and bottom that each line has come to
    for index in np.argsort(edges[:, 0], kind="stable").tolist():
        top, bottom = span = edges[index, 1::2]
        shared = np.minimum(ends[:, 1], bottom) - np.maximum(ends[:, 0], top)
        shares = shared / np.minimum(ends[:, 1] - ends[:, 0], bottom - top)
        if lines and shares.max() > 0.3:
            line = int(shares.argmax())
            lines[line].append(index)
            ends[line] = 0.7 * span + 0.3 * ends[line]
        else:
            lines.append([index])
            ends = np.vstack([ends, span])
    return sorted(lines, key=lambda line: edges[line, 1::2].mean())


def _stacked(marks: Marks, rooms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of marks that are pieces of one character, such as a 5 and its bar."""
    (left, top, right, bottom), (widths, heights) = marks.edges.T, marks.sizes.T
    size = marks.usual_size
    a, b = level_pairs(top, bottom + 0.25 * marks.sizes.max(1).clip(size, 2 * size))
    shared = np.minimum(right[a], right[b]) - np.maximum(left[a], left[b])
    a, b, shared = (each[shared > -2] for each in (a, b, shared))
    joint = np.maximum(bottom[a], bottom[b]) - np.minimum(top[a], top[b])
    taller, lower = np.maximum(heights[a], heights[b]), np.minimum(heights[a], heights[b])
    is_stroke = joint < 1.3 * taller
    is_half = (joint < 1.25 * size) & (lower > 0.2 * joint)
    is_broken_off = (joint < np.minimum(1.7 * size, taller + lower + 0.12 * size)) & (
        lower < 0.6 * size
    )
    is_broken_off |= (joint < taller + lower + 2) & (len(marks) < 4)  # too few to show a size
    is_piece = is_stroke | is_half | is_broken_off
    is_frame = (taller > 2.5 * size) & (lower > 0.5 * size)
    is_frame |= np.where(heights[a] < heights[b], widths[a], widths[b]) > 1.8 * size  # or underline
    joined = is_piece & ~is_frame & (shared + 2 > 0.3 * np.minimum(widths[a], widths[b]))
    at_home = joined & (rooms[a] == rooms[b])
    # A scrap that is alone on its side of a border is the tail of a character on the other.
    smaller = np.where(heights[a] < heights[b], a, b)
    is_alone = ~np.isin(smaller, [a[at_home], b[at_home]])
    joined = at_home | (joined & is_alone & (lower < 0.35 * taller) & (joint < taller + lower + 4))
    # A piece belongs to one character, or dirt between two lines would tie them together.
    order = np.flatnonzero(joined)[np.argsort((joint - taller)[joined], kind="stable")]
    nearest = order[np.unique(smaller[order], return_index=True)[1]]
    return a[nearest], b[nearest]


def _neighbours(
    edges: np.ndarray, rooms: np.ndarray, size: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each character, the next of about its size to its right, and the gap between them."""
    (left, top, right, bottom), heights = edges.T, edges[:, 3] - edges[:, 1]
    a, b = level_pairs(top, bottom)
    a, b = np.where(left[a] + right[a] < left[b] + right[b], (a, b), (b, a))
    taller, lower = np.maximum(heights[a], heights[b]), np.minimum(heights[a], heights[b])
    shared = np.minimum(bottom[a], bottom[b]) - np.maximum(top[a], top[b])
    # A 1 is narrower than the room that it is given.
    spare = np.maximum(0.45 * heights - (right - left), 0) / 2
    gaps = (left[b] - right[a] - spare[a] - spare[b]) / (0.75 * taller + 0.25 * lower)
    is_short_digit = lower > np.maximum(np.maximum(0.35, gaps / 0.55) * taller, 0.5 * size)
    is_lower_below = (top[a] > top[b]) == (heights[a] < heights[b])
    hangs = is_lower_below & (np.abs(top[a] - top[b]) > 0.55 * taller)
    is_alike = ((lower >= SMALL * taller) | is_short_digit) & ~hangs  # as a comma does
    fit = (rooms[a] == rooms[b]) & (shared > 0.35 * lower) & is_alike & (gaps < 3)
    order = np.flatnonzero(fit)[np.argsort(gaps[fit])]
    nearest = np.union1d(*(order[np.unique(side[order], return_index=True)[1]] for side in (a, b)))
    return a[nearest], b[nearest], gaps[nearest]


def _gap_limits(
    edges: np.ndarray, left: np.ndarray, right: np.ndarray, gaps: np.ndarray
) -> np.ndarray:
    """For each gap, the width from which it parts two words, judged by the others on its line."""
    lines = roots_of(len(edges), left, right)[left]
    limits = np.full(len(gaps), _WIDEST_GAP)
    heights = (edges[:, 3] - edges[:, 1])[left]
    for line in np.unique(lines[gaps > 0.38]):
        own, height = np.sort(gaps[lines == line]), np.median(heights[lines == line])
        limit = _parting(np.sort(gaps[np.abs(heights - height) < 0.3 * height]))
        if limit == _WIDEST_GAP and own[0] > _SURE_GAP and own[-1] < 2.4 * own[0]:
            limit = np.inf if np.median(own) < _WIDEST_GAP else 0  # even: one word, or all apart
        elif own[0] > 0.6 and len(own) > 3 and np.median(own) > _WIDEST_GAP:
            limit = 0
        limits[lines == line] = limit
    return limits


def _parting(gaps: np.ndarray) -> float:
    """Where sorted gaps fall into narrow and wide ones, as in a close list of numbers."""
    gaps = gaps[gaps < 1.2].clip(0)
    if len(gaps) < 8:
        return _WIDEST_GAP
    below = np.arange(1, len(gaps))
    narrow = gaps.cumsum()[:-1] / below
    wide = (gaps.sum() - gaps.cumsum()[:-1]) / below[::-1]
    best = int(np.argmax(below * below[::-1] * (wide - narrow) ** 2))
    if len(gaps) - best < max(4, 0.3 * len(gaps)) or wide[best] < max(2.5 * narrow[best], 0.55):
        return _WIDEST_GAP
    return float(np.clip((narrow[best] + wide[best]) / 2, 0.38, _WIDEST_GAP))
