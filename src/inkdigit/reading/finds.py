"""Reading the words of a layout."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from inkdigit.model import Model
from inkdigit.model.decoding import Reading
from inkdigit.model.pattern import Pattern
from inkdigit.reading.recognise import recognise
from inkdigit.vision.groups import bounds_of
from inkdigit.vision.layout import Layout
from inkdigit.vision.marks import Marks
from inkdigit.vision.sheet import corners_of
from inkdigit.vision.words import word_ink

_LOWEST = 7  # pixels: no digit is legible with fewer
_SPECK = 0.2  # of the usual character: lower words are not read at all
_SMALL, _FAINT = 0.45, 0.42  # of the usual height and darkness
_SOLID = 0.72  # of its box: a word with more ink than this, and not thin, is a blot or an icon


@dataclass(frozen=True)
class Find:
    """A word of a layout and what it says."""

    marks: np.ndarray  # indices
    edges: np.ndarray  # left, top, right, bottom
    reading: Reading
    scrappiness: int = 0  # in how many ways it looks like dirt: small, faint, solid, at the edge

    @property
    def is_number(self) -> bool:
        return bool(self.reading.text or self.reading.review)

    @property
    def is_sure(self) -> bool:
        return bool(self.reading.text) and not self.reading.review

    @property
    def number_chance(self) -> float:
        """The chance that it is some number, whichever that may be."""
        others = sum(each.confidence for each in self.reading.alternatives)
        return others + self.reading.confidence * bool(self.reading.text)

    @property
    def height(self) -> int:
        return int(self.edges[3] - self.edges[1])

    def flagged(self, **changes: Any) -> "Find":
        return replace(self, reading=replace(self.reading, review=True, **changes))

    def as_guess(self) -> "Find":
        """For review: the number that it is most like, if it was not read as one."""
        if self.is_number:
            return self.flagged()
        if not self.reading.alternatives:
            return self.flagged(confidence=0.0)
        best, *others = self.reading.alternatives
        return self.flagged(text=best.text, confidence=best.confidence, alternatives=tuple(others))


def edges_of(finds: list[Find]) -> np.ndarray:
    return np.array([find.edges for find in finds]).reshape(-1, 4)


def read_words(
    layout: Layout, words: list[np.ndarray], model: Model, pattern: Pattern | None
) -> list[Find]:
    """Read the words that are tall enough. Where a number clings to a label, they are parted."""
    marks = layout.marks
    heights = np.diff(bounds_of(marks.edges, words)[:, 1::2]).ravel()
    is_tall = heights >= max(_LOWEST, _SPECK * marks.usual_size)
    words = [words[each] for each in np.flatnonzero(is_tall)]
    readings = recognise(model, [word_ink(marks, word, layout.rooms) for word in words], pattern)
    parts = [part for pair in zip(words, readings, strict=True) for part in _parts(marks, *pair)]
    bounds = bounds_of(marks.edges, [word for word, _ in parts])
    return [
        Find(word, edges, reading, _scrappiness(layout, word, edges))
        for (word, reading), edges in zip(parts, bounds, strict=True)
    ]


def as_one(finds: list[Find]) -> Find:
    """What stands in one cell. If that is several numbers, a person must choose."""
    if len(finds) == 1:
        return finds[0]
    finds = sorted(finds, key=lambda find: find.edges[0])
    text = " ".join(find.reading.text for find in finds if find.reading.text)
    confidence = math.prod(find.reading.confidence for find in finds) / len(finds)
    (edges,) = bounds_of(edges_of(finds), [np.arange(len(finds))])
    marks = np.concatenate([find.marks for find in finds])
    return Find(marks, edges, Reading(text, confidence, True))


def _scrappiness(layout: Layout, word: np.ndarray, edges: np.ndarray) -> int:
    marks, (left, top, right, bottom) = layout.marks, edges.tolist()
    width, height = right - left, bottom - top
    return sum(
        map(
            bool,
            (
                height < _SMALL * marks.usual_size,
                marks.peaks[word].max() < _FAINT * marks.usual_peak,
                marks.areas[word].sum() > _SOLID * width * height and width > 0.4 * height,
                layout.view.clearance(corners_of(left, top, width, height)) < 2,
            ),
        )
    )


def _parts(
    marks: Marks, word: np.ndarray, reading: Reading
) -> Iterator[tuple[np.ndarray, Reading]]:
    """The word's marks, shared out among the parts that the network saw in it."""
    numbers = [part for part in reading.parts if part.text or part.review]
    if not numbers:
        yield word, reading
        return
    x, left, right = marks.centres[word, 0], marks.edges[word, 0].min(), marks.edges[word, 2].max()
    places = (x - left) / (right - left)
    owns = [word[(part.span[0] <= places) & (places < part.span[1])] for part in reading.parts]
    if all(map(len, owns)):
        yield from zip(owns, reading.parts, strict=True)
    else:
        yield word, replace(reading, review=reading.review or len(numbers) > 1)
