"""The separate marks of ink on a page whose rules are gone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from inkdigit.vision.groups import level_pairs, weighted_median

GAIN = 300  # what a mark's darkest pixel is scaled to, so that its whole core is full ink
_MOST_MARKS = 15_000
_SHOW_THROUGH = 0.25  # of the writing's level: fainter marks are stains or the other side
_FAINTEST = 22
_PALEST = 0.13  # of the darkest writing: paler pixels belong to no mark
_SKIRT = 0.4  # of the darkest pixel nearby: paler ones are blur or the remains of a rule
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Marks:
    ink: np.ndarray
    labels: np.ndarray  # (h, w): the mark that each pixel belongs to, as one of `ids`
    ids: np.ndarray  # (n,)
    edges: np.ndarray  # (n, 4): left, top, right, bottom
    areas: np.ndarray  # (n,)
    peaks: np.ndarray  # (n,)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def sizes(self) -> np.ndarray:
        """Width and height. (n, 2)"""
        return self.edges[:, 2:] - self.edges[:, :2]

    @cached_property
    def centres(self) -> np.ndarray:
        return (self.edges[:, 2:] + self.edges[:, :2]) / 2

    @cached_property
    def usual_size(self) -> float:
        """The longer side of a usual character, whichever way up it is; 0 if there are none."""
        long, short = self.sizes.max(1), self.sizes.min(1)
        weights = (long < 5 * short) * np.sqrt(self.areas) * self.peaks.astype(float) ** 2
        return weighted_median(np.minimum(long, 1.7 * short), weights)

    @cached_property
    def usual_peak(self) -> float:
        """How dark the writing is."""
        return weighted_median(self.peaks, np.sqrt(self.areas) * self.peaks.astype(float) ** 2)

    def unsifted(self) -> Marks:
        """These marks and all that were left out of them."""
        inked = np.flatnonzero(self.labels > 0)
        count = int(self.labels.ravel()[inked].max(initial=0)) + 1
        return _measured(self.ink, self.labels, count, inked).take(np.arange(1, count))

    def turned(self) -> Marks:
        """The marks after a quarter turn anticlockwise."""
        (left, top, right, bottom), width = self.edges.T, self.ink.shape[1]
        edges = np.stack([top, width - right, bottom, width - left], 1)
        return replace(self, ink=np.rot90(self.ink), labels=np.rot90(self.labels), edges=edges)

    def take(self, which: np.ndarray) -> Marks:
        return replace(
            self,
            ids=self.ids[which],
            edges=self.edges[which],
            areas=self.areas[which],
            peaks=self.peaks[which],
        )

    def inside(self, edges: Sequence[float]) -> Marks:
        """Those whose centres lie within left, top, right and bottom."""
        return self.take(np.minimum(self.centres - edges[:2], edges[2:] - self.centres).min(1) > 0)

    def crop(self, which: np.ndarray) -> np.ndarray:
        """The ink of some marks alone, each at full strength."""
        left, top = np.maximum(self.edges[which, :2].min(0) - 1, 0)
        right, bottom = self.edges[which, 2:].max(0) + 1
        window = np.s_[top:bottom, left:right]
        labels, peaks = self.labels[window], self.peaks[which]
        gains = np.zeros(max(labels.max(), self.ids[which].max()) + 1, np.float32)
        gains[self.ids[which]] = GAIN / np.maximum(peaks, 0.6 * peaks.max())
        return cv2.convertScaleAbs(self.ink[window] * cv2.dilate(gains[labels], _SQUARE))


def find_marks(ink: np.ndarray, grain: float) -> Marks:
    """Connected ink that stands clear of the paper's grain and is not far fainter than the rest."""
    floor = max(grain, _PALEST * dark_level(ink, grain))
    nearby = cv2.convertScaleAbs(cv2.dilate(ink, np.ones((7, 7), np.uint8)), alpha=_SKIRT)
    mask = cv2.compare(ink, cv2.max(nearby, np.full_like(ink, int(floor))), cv2.CMP_GT)
    count, labels = cv2.connectedComponents(mask)
    marks = _measured(ink, labels, count, np.flatnonzero(mask > 0))  # quickest on bools
    marks = marks.take(marks.peaks >= max(_FAINTEST, 1.5 * floor))
    marks = marks.take(np.sort(np.argsort(-marks.areas)[:_MOST_MARKS]))
    marks = marks.take(~_dotted(marks))
    is_speck = marks.areas < min(3, marks.usual_size / 20)  # in small writing, a point is one pixel
    marks = marks.take(~is_speck & (marks.peaks >= _SHOW_THROUGH * marks.usual_peak))
    return marks.take(~_frames(marks))


def dark_level(ink: np.ndarray, grain: float) -> float:
    """How dark the cores of the strongest strokes are."""
    counts = cv2.calcHist([np.ascontiguousarray(ink[::2])], [0], None, [256], [0, 256]).ravel()
    levels = np.arange(256)
    below = (counts * (levels > 2 * grain) * levels**3).cumsum()
    return float(below.searchsorted(0.7 * below[-1]))


def _dotted(marks: Marks) -> np.ndarray:
    """The dots and dashes of dotted lines and dotted paper: many, alike and exactly level."""
    (widths, heights), (x, y) = marks.sizes.T, marks.centres.T
    is_flat = (heights <= 1.5 * widths) & (heights < max(6, max(marks.ink.shape) / 150))
    dots = np.flatnonzero(is_flat & (marks.areas > 0.55 * widths * heights))
    a, b = (dots[each] for each in level_pairs(y[dots] - 3, y[dots] + 3))
    across = np.abs(x[a] - x[b])
    is_alike = np.abs(np.log(marks.areas[a] / marks.areas[b])) < 0.8
    is_level = np.abs(y[a] - y[b]) <= 1 + 0.02 * across
    mates = is_alike & is_level & (across < np.maximum(45 * heights[a], 12 * widths[a]))
    a, b = a[mates], b[mates]
    is_dotted = np.bincount(np.concatenate([a, b]), minlength=len(marks)) >= 5
    is_dotted[np.concatenate([a[is_dotted[b]], b[is_dotted[a]]])] = True  # the ends of a line
    return is_dotted


def _frames(marks: Marks) -> np.ndarray:
    """Marks that go around writing: a teacher's ring, a rounded box, the edge of the sheet."""
    size, sizes, frames = marks.usual_size, marks.sizes, np.zeros(len(marks), bool)
    for index in np.flatnonzero(sizes.min(1) > 0.9 * size)[:500]:
        left, top, right, bottom = edges = marks.edges[index]
        within = ((marks.edges[:, :2] > edges[:2]) & (marks.edges[:, 2:] < edges[2:])).all(1)
        heights = sizes[within & (sizes.max(1) > 0.3 * size), 1]
        if (heights > 0.5 * size).sum() >= 3 and bottom - top > 3 * size:
            frames[index] = True
        elif (heights > 0.22 * (bottom - top)).any():
            dx, dy = sizes[index] // 4
            middle = marks.labels[top + dy : bottom - dy, left + dx : right - dx]
            is_hollow = not (middle == marks.ids[index]).any()
            frames[index] = is_hollow and np.isin(middle, marks.ids[within]).any()
    return frames


def _measured(ink: np.ndarray, labels: np.ndarray, count: int, inked: np.ndarray) -> Marks:
    """Visiting only the inked pixels is several times quicker than OpenCV's own statistics."""
    owners, levels = labels.ravel()[inked], ink.ravel()[inked]
    edges, peaks = np.zeros((4, count), np.intp), np.zeros(count, np.uint8)
    np.maximum.at(peaks, owners, levels)
    is_core = levels >= peaks[owners] // 4  # a pale trail, as of a ruled line, does not count
    owners, (y, x) = owners[is_core], np.divmod(inked[is_core], ink.shape[1])
    edges[:2] = ink.size
    for edge, extreme, values in zip(
        edges, 2 * [np.minimum] + 2 * [np.maximum], (x, y, x + 1, y + 1), strict=True
    ):
        extreme.at(edge, owners, values)
    return Marks(
        ink, labels, np.arange(count), edges.T, np.bincount(owners, minlength=count), peaks
    )
