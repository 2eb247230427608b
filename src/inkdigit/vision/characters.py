"""Cutting a number into single characters, for networks that classify one at a time."""

from itertools import pairwise

import cv2
import numpy as np

from inkdigit.vision.ink import ink_box, pen_width, strokes_of

_WIDEST_DIGIT = 1.25  # of the number's height: wider ink is digits that touch
_WIDEST_ALONE = 1.7  # a digit with no others beside it may sprawl
_USUAL_DIGIT = 0.75
_LOWEST_DIGIT = 0.45


def cut_characters(ink: np.ndarray) -> list[np.ndarray | str]:
    """From left to right, the ink of each digit, or the point or dash that a small mark is."""
    box = ink_box(ink)
    if box is None:
        return []
    x, y, width, height = box
    ink = ink[y : y + height, x : x + width]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(strokes_of(ink))
    if len(stats) == 2 and width < _WIDEST_ALONE * height:
        return [ink]
    characters: list[np.ndarray | str] = []
    for members in _columns(stats):
        own = cv2.dilate(np.isin(labels, members).view(np.uint8), np.ones((3, 3), np.uint8))
        left, top, wide, high = cv2.boundingRect(own)
        if wide > 2 * high and high < 3 * pen_width(ink * own):
            characters += ["-"] * (top + high < 0.8 * height or not characters)
        elif high >= _LOWEST_DIGIT * height or (high > 2 * wide and top < 0.4 * height):
            characters += _parted((ink * own)[top : top + high, left : left + wide])
        elif wide > 1.5 * high and top + high < 0.8 * height:
            characters.append("-")
        elif top > 0.5 * height and characters:
            characters.append("," if high > 1.6 * wide else ".")
    while characters and isinstance(characters[-1], str):
        characters.pop()
    return characters


def _columns(stats: np.ndarray) -> list[list[int]]:
    """Labels of the pieces of ink that stand over one another, as a 5 and its loose bar do."""
    height = (stats[1:, 1] + stats[1:, 3]).max(initial=0)
    columns: list[list[int]] = []
    start = end = 0
    for label in (1 + np.argsort(stats[1:, 0])).tolist():
        left, top, width, high, _ = stats[label].tolist()
        is_bar = high < _LOWEST_DIGIT * height and top < 0.2 * height
        overlap = min(end, left + width) - left
        is_half = overlap > -0.07 * height and max(end, left + width) - start < 0.8 * height
        if columns and (
            is_half or overlap > (-0.2 * height if is_bar else 0.5 * min(width, end - start))
        ):
            columns[-1].append(label)
            end = max(end, left + width)
        else:
            columns.append([label])
            start, end = left, left + width
    return columns


def _parted(ink: np.ndarray) -> list[np.ndarray]:
    """Touching digits, cut where there is least ink near their likely joints."""
    height, width = ink.shape
    if width < _WIDEST_DIGIT * height or height < 8:
        return [ink]
    count, weight = max(2, round(width / (_USUAL_DIGIT * height))), ink.sum(0)
    reach = max(1, width // count // 4)
    joints = [width * index // count - reach for index in range(1, count)]
    cuts = [joint + int(weight[joint : joint + 2 * reach].argmin()) for joint in joints]
    return [ink[:, left:right] for left, right in pairwise([0, *cuts, width])]
