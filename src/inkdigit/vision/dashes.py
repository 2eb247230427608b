"""Dashed and dotted lines. Drawn through, they are rules like any other, and no column of 1s."""

from collections.abc import Iterator
from statistics import median, quantiles  # on a few values, far quicker than NumPy's

import cv2
import numpy as np

from inkdigit.vision.groups import groups_of, level_pairs
from inkdigit.vision.marks import Marks

_FEWEST = 4
_THICKEST, _LONGEST = 1 / 150, 1 / 35  # of the page's longer side
_EVEN = 1.3  # pixels by which print varies in length, pitch and course; no hand is so steady


def with_dashes_joined(ink: np.ndarray, marks: Marks) -> np.ndarray | None:
    """A copy of `ink` in which the dashed lines among `marks` are solid; None if there are none."""
    lines = [(axis, *line) for axis in (0, 1) for line in _dashed_lines(ink, marks, axis)]
    if not lines:
        return None
    solid = np.zeros_like(ink)
    for axis, course, level, width in lines:
        points = (16 * course[:, :: 1 - 2 * axis]).astype(np.int32)
        cv2.polylines(solid, [points], False, (level,), max(round(width) - 1, 1), cv2.LINE_AA, 4)
    return cv2.max(ink, solid)


def _dashed_lines(
    ink: np.ndarray, marks: Marks, axis: int
) -> Iterator[tuple[np.ndarray, int, float]]:
    """The course, darkness and width of each line along x (axis 0) or y (axis 1).

    A course is (points, 2), with the place along the axis first.
    """
    side = max(ink.shape)
    lengths, widths = marks.sizes[:, axis], marks.sizes[:, 1 - axis]
    is_thin = (widths <= max(6, _THICKEST * side)) & (widths <= lengths + 1)
    is_solid = marks.areas > 0.55 * lengths * widths
    dashes = marks.take(is_thin & is_solid & (lengths < _LONGEST * side))
    along, across = dashes.centres[:, axis], dashes.centres[:, 1 - axis]
    lengths = dashes.sizes[:, axis]
    a, b = level_pairs(across - 3, across + 3)
    apart = np.abs(along[a] - along[b])
    mates = (np.abs(lengths[a] - lengths[b]) <= 2) & (apart < 40 + 6 * lengths[a])
    mates &= np.abs(across[a] - across[b]) <= 1 + 0.1 * apart
    for group in groups_of(len(dashes), a[mates], b[mates], fewest=_FEWEST):
        own = group[np.argsort(along[group])]
        steps, length = np.diff(along[own]), median(lengths[own].tolist())
        short = quantiles(steps.tolist(), n=5, method="inclusive")[0]
        pitch = median(steps[steps < 1.4 * short + 1].tolist())
        if not length < pitch < 2 * length + 7:
            continue
        beats = (steps / pitch).round().clip(1)  # dashes that touch other ink are missing
        if not (_is_even(steps / beats - pitch) and _is_even(lengths[own] - length)):
            continue
        curve = np.polynomial.Polynomial.fit(along[own], across[own], 1 + (len(own) > 15))
        if _is_even(curve(along[own]) - across[own]):
            level = int(np.median(dashes.peaks[own]))
            course = np.stack([places := np.arange(ink.shape[1 - axis]), curve(places) - 0.5], 1)
            first, last = along[own[[0, -1]]].astype(int)
            course = _inked(ink if axis else ink.T, course, first, last, pitch - length, level)
            yield course, level, float(np.median(dashes.areas[own] / lengths[own]))


def _is_even(errors: np.ndarray) -> bool:
    return bool(quantiles(np.abs(errors).tolist(), n=4, method="inclusive")[-1] < _EVEN)


def _inked(
    ink: np.ndarray, course: np.ndarray, first: int, last: int, gap: float, level: int
) -> np.ndarray:
    """A course down `ink` as far as its dashes go on, for those that touch others were not seen."""
    columns = course[:, 1].round().astype(int).clip(0, ink.shape[1] - 1)
    is_inked = ink[np.arange(len(ink)), columns] > 0.3 * level
    is_inked[first : last + 1] = True
    rows = np.flatnonzero(is_inked)
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > gap + 4) + 1)
    run = next(run for run in runs if run[-1] >= first)
    return course[np.linspace(run[0], run[-1], 12).astype(int)]
