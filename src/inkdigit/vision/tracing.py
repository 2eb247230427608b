"""Following thin, nearly straight strokes down a picture.

A tracer copes with what a straight-line detector does not: slant, bowed paper, an unsteady hand
and writing across the line. Strokes that run across the picture are traced in its transpose.
"""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inkdigit.jit import compiled

FAINT = 60  # a line below this level fades in and out
_SHORTEST = 18  # pixels
_SLENDER = 8.0  # times its width is the least that a stroke is long
_WIDEST = 16
_STEEPEST = 0.5
_SEED_STEP = 6
_MOST_STROKES = 3000


@dataclass(frozen=True, eq=False)
class Stroke:
    start: int  # its first row
    centres: np.ndarray  # its column in each row from there on
    level: float
    width: float
    gaps: float  # the share of its length with no ink

    def __len__(self) -> int:
        return len(self.centres)

    @property
    def end(self) -> int:
        return self.start + len(self) - 1

    @cached_property
    def slope(self) -> float:
        return float(self.centres[-1] - self.centres[0]) / len(self)

    @cached_property
    def bow(self) -> float:
        """How far it strays from the straight line between its ends."""
        straight = self.centres[0] + self.slope * np.arange(len(self))
        return float(np.abs(self.centres - straight).max())


def trace(ink: np.ndarray, grain: float) -> list[Stroke]:
    """The strokes that run down `ink`, above the paper's `grain`."""
    smooth = cv2.blur(ink, (1, 5))  # along the strokes, so that faint ones rise out of the grain
    facts = np.zeros((_MOST_STROKES, 5))
    centres = np.zeros(ink.size // 4 + len(ink), np.float32)
    count = _trace_all(smooth, np.zeros_like(ink), 0.8 * grain, facts, centres)
    ends = facts[:count, 1].cumsum().astype(int)
    return [
        Stroke(int(start), centres[end - int(length) : end].copy(), level, width, gaps)
        for (start, length, level, width, gaps), end in zip(
            facts[:count].tolist(), ends, strict=True
        )
    ]


@compiled
def _trace_all(
    ink: np.ndarray, taken: np.ndarray, floor: float, facts: np.ndarray, centres: np.ndarray
) -> int:
    height, width = ink.shape
    path, count, used = np.zeros(height, np.float32), 0, 0
    steps = ink.size  # noise would otherwise be followed from every seed
    for y in range(_SEED_STEP // 2, height, _SEED_STEP):
        for x in range(1, width - 1):
            level = float(ink[y, x])
            if level < floor or level < ink[y, x - 1] or level <= ink[y, x + 1] or taken[y, x]:
                continue
            path[y], pen = _ridge(ink, y, x)
            if pen > _WIDEST:
                continue
            # Going down finds the slope, with which the part above the seed is easier to follow.
            last, level, pen, clean, gaps = _follow(ink, path, y, 1, 0.0, level, pen, floor, 0)
            steps -= last - y + 10
            if steps < 0:
                return count
            if last - y < _SEED_STEP:
                continue
            span = min(last - y, 80)
            slope = float(path[y] - path[y + span]) / span
            first, _, _, clean_above, gaps_above = _follow(
                ink, path, y, -1, slope, level, pen, floor, min(clean, span)
            )
            clean, gaps = clean + clean_above, gaps + gaps_above
            length = last - first + 1
            fresh = 0
            for row in range(first, last + 1):
                fresh += taken[row, min(max(int(path[row] + 0.5), 0), width - 1)] == 0
            if (
                length < max(_SHORTEST, _SLENDER * pen)
                or clean < 0.4 * length
                or fresh < 10 + 0.05 * length
            ):
                continue
            for row in range(first, last + 1):
                for column in range(
                    max(int(path[row] - pen / 2), 0), min(int(path[row] + pen / 2) + 2, width)
                ):
                    taken[row, column] = 1
            if count == len(facts) or used + length > len(centres):
                return count
            for index in range(length):
                centres[used + index] = path[first + index]
            for index, fact in enumerate((float(first), float(length), level, pen, gaps / length)):
                facts[count, index] = fact
            count, used = count + 1, used + length
    return count


@compiled
def _follow(
    ink: np.ndarray,
    path: np.ndarray,
    y: int,
    step: int,
    slope: float,
    level: float,
    pen: float,
    floor: float,
    trust: int,
) -> tuple[int, float, float, int, int]:
    """Walk from `path[y]`, filling in `path`, and coast wherever the stroke is hidden or broken.

    `trust` is how many clean rows the given slope rests on.
    Returns the last row, the mean level and width, and the clean and blank rows.
    """
    height, width = ink.shape
    x, last = float(path[y]), y
    levels, pens = level, pen
    clean, blank, gaps, lost, owed = 1, 0, 0, 0.0, 0
    while 0 <= y + step < height and 0 <= x + slope <= width - 1 and abs(slope) < _STEEPEST:
        y, x = y + step, x + slope
        slack = 1.0 + 0.25 * pen + 0.08 * lost
        peak = int(x + 0.5)
        for column in range(max(int(x - slack + 0.5), 0), min(int(x + slack + 1.5), width)):
            if ink[y, column] > ink[y, peak]:
                peak = column
        found = float(ink[y, peak])
        if found < max(0.7 * floor, 0.35 * level):
            blank, owed = blank + 1, min(owed + 2, 40)
            lost += 1 if level < FAINT else 5  # a gap in a dark line is more likely its end
        else:
            centre, across = _ridge(ink, y, peak)
            if across <= 1.5 * pen + 1 and abs(centre - x) <= slack and found < 2 * level + 8:
                clean, lost, owed = clean + 1, 0.0, max(owed - 1, 0)
                slope += (centre - x) * max(0.015, 1 / (clean + trust + 3))
                x += 0.4 * (centre - x)
                levels, pens = levels + found, pens + across
                gain = max(0.02, 1 / (clean + trust))
                level, pen = level + gain * (found - level), pen + gain * (across - pen)
                if not owed:  # what lies beyond a gap must go on for a while to count
                    last, gaps = y, blank
            else:
                lost += 0.2
                if not owed and lost < 2.5:  # a stroke may end in the line that it meets
                    last = y
        path[y] = x
        if lost > min(2 + 0.12 * (clean + trust), 24):
            break
    return last, levels / clean, pens / clean, clean, gaps


@compiled
def _ridge(ink: np.ndarray, y: int, peak: int) -> tuple[float, float]:
    """The centre and width of the run around `peak` that is at least half as dark."""
    half, left, right = ink[y, peak] / 2, peak, peak
    while left > max(0, peak - 2 * _WIDEST) and ink[y, left - 1] > half:
        left -= 1
    while right < min(ink.shape[1] - 1, peak + 2 * _WIDEST) and ink[y, right + 1] > half:
        right += 1
    mass = moment = 0.0
    for column in range(left, right + 1):
        mass += ink[y, column] - half
        moment += (ink[y, column] - half) * column
    return moment / mass, float(right - left + 1)
