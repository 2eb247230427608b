"""A word's ink, cut out of its page for a network to read."""

import cv2
import numpy as np

from inkdigit.vision.marks import GAIN, Marks

_WIDEST_GAP = 0.25  # of the word's height
_NUB = 0.08  # of a boxed digit's area: a smaller mark is a scrap of the box


def word_ink(marks: Marks, word: np.ndarray, rooms: np.ndarray) -> np.ndarray:
    """A word's own ink, with wide gaps narrowed so that a network does not take it for two."""
    boxes = [word[rooms[word] == room] for room in np.unique(rooms[word])]
    heights = [np.ptp(marks.edges[box, 1::2]) for box in boxes]
    if len(boxes) > 1 and min(heights) > 0.4 * max(heights):
        boxes.sort(key=lambda box: marks.centres[box, 0].mean())
        digits = (box[marks.areas[box] > _NUB * marks.areas[box].max()] for box in boxes)
        return _in_a_row([*map(marks.crop, digits)])
    ink = marks.crop(word)
    columns = np.arange(ink.shape[1])
    last_inked = np.maximum.accumulate(columns * ink.any(0))
    return np.ascontiguousarray(ink[:, columns - last_inked <= _WIDEST_GAP * len(ink)])


def ruled_ink(marks: Marks, word: np.ndarray, page: np.ndarray) -> np.ndarray | None:
    """A word as it stood on the `page`, with the rules through it; None if there were none.

    Rubbing a rule out also takes the strokes that lie along it, such as the foot of a 2.
    """
    (left, top), (right, bottom) = marks.edges[word, :2].min(0), marks.edges[word, 2:].max(0)
    margin, peak = max(3, (bottom - top) // 10), int(marks.peaks[word].max())
    window = np.s_[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin]
    ink, labels = page[window], marks.labels[window]
    if not (rubbed := ink > marks.ink[window] + 0.15 * peak).any():
        return None
    own = np.isin(labels, marks.ids[word])
    near = cv2.dilate(own.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
    if np.count_nonzero(rubbed & near) < 0.015 * marks.areas[word].sum():
        return None
    others = cv2.dilate(((labels > 0) & ~own).view(np.uint8), np.ones((3, 3), np.uint8))
    return cv2.convertScaleAbs(ink * (own | (others == 0)), alpha=GAIN / peak)


def _in_a_row(digits: list[np.ndarray]) -> np.ndarray:
    """Digits from one-digit boxes, which stand at any height, set level and at one size."""
    height = max(map(len, digits))
    widths = (max(1, round(each.shape[1] * height / len(each))) for each in digits)
    scaled = (cv2.resize(each, (width, height)) for each, width in zip(digits, widths, strict=True))
    return np.hstack([np.pad(each, ((0, 0), (height // 8,) * 2)) for each in scaled])
