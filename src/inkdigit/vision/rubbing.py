"""Rubbing out lines that run down a picture, and sparing the writing that meets them."""

import numpy as np

from inkdigit.jit import compiled
from inkdigit.vision.tracing import Stroke

_SWELLING = 0.4  # a line with this much more ink than usual has a pen's stroke along it,
_UNEVENNESS = 5  # unless that is within so many of its own usual deviations


def rub_out(ink: np.ndarray, strokes: list[Stroke]) -> None:
    """Remove strokes from `ink` in place, but keep the writing that crosses or touches them."""
    for stroke in strokes:
        _rub_out(ink, stroke.start, stroke.centres, stroke.level, stroke.width)


@compiled
def _rub_out(ink: np.ndarray, start: int, centres: np.ndarray, level: float, pen: float) -> None:
    height, width = ink.shape
    darkest = 1.5 * level
    reach, overrun, pace = 0.7 * pen + 1.2, int(pen) + 2, level / 120
    is_overlaid = _overlaid(ink, start, centres, reach)
    for y in range(max(start - overrun, 0), min(start + len(centres) + overrun, height)):
        if 0 <= y - start < len(centres) and is_overlaid[y - start]:
            continue
        centre = centres[min(max(y - start, 0), len(centres) - 1)]
        left, right = int(np.floor(centre - reach)), int(np.ceil(centre + reach))
        # Ink that reaches the line's side is writing. A slanted stroke comes out on other rows.
        beside = max(_at(ink, y, left), _at(ink, y, right))
        for slant in range(-int(reach), int(reach) + 1):
            beside = max(beside, min(_at(ink, y - slant, left), _at(ink, y + slant, right)))
        kept = beside if beside > 0.2 * level + 12 else 0
        level += pace * np.sign(_at(ink, y, int(centre + 0.5)) - level)  # a running median
        level = min(level, darkest)
        for x in range(max(left + 1, 0), min(right, width)):
            # Where a pen runs along a faint line, what it adds to the line is left.
            if ink[y, x] < 2 * level + 25:
                ink[y, x] = max(min(ink[y, x], kept), int(ink[y, x] - 1.3 * level - 6))


@compiled
def _overlaid(ink: np.ndarray, start: int, centres: np.ndarray, reach: float) -> np.ndarray:
    """For each row of a line, whether writing runs along it there, as the foot of a 2 may."""
    masses = np.zeros(len(centres))
    for row, centre in enumerate(centres):
        for x in range(int(centre - reach), int(centre + reach) + 2):
            masses[row] += _at(ink, start + row, x)
    usual = np.median(masses)
    most = usual + max(_SWELLING * usual, _UNEVENNESS * np.median(np.abs(masses - usual)), 60)
    is_overlaid, run = np.zeros(len(centres), np.bool_), 0
    for row in range(len(masses) + 1):
        if row < len(masses) and masses[row] > most:
            run += 1
            continue
        if run > 2 * reach + 2:  # or else it only crosses
            is_overlaid[row - run : row] = True
        run = 0
    return is_overlaid


@compiled
def _at(ink: np.ndarray, y: int, x: int) -> int:
    return int(ink[y, x]) if 0 <= y < ink.shape[0] and 0 <= x < ink.shape[1] else 0
