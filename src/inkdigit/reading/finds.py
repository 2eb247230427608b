"""Reading the words of a layout, and deciding which of them are handwritten numbers."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from inkdigit.model import Model
from inkdigit.model.decoding import Reading
from inkdigit.model.pattern import Pattern
from inkdigit.reading.recognise import recognise
from inkdigit.vision.groups import bounds_of
from inkdigit.vision.layout import Layout
from inkdigit.vision.marks import Marks
from inkdigit.vision.sheet import corners_of
from inkdigit.vision.words import squeezed

_LOWEST = 7  # pixels: no digit is legible with fewer
_SPECK = 0.2  # of the usual character: lower words are not read at all
_SLIGHT = 0.42  # of the usual height or darkness: such a word counts only if it is clearly a number
_PRINTED, _PERHAPS_PRINTED = 0.6, 0.35
_UPRIGHT = 0.8  # of the writing reads as sure numbers, so that no other way up is tried
_FAVOUR = 1.3  # how much better a page must read when turned


@dataclass(frozen=True)
class Find:
    """A word of a layout and what it says."""

    marks: np.ndarray  # indices
    edges: np.ndarray  # left, top, right, bottom
    reading: Reading
    is_slight: bool = False  # tiny, faint or at the sheet's edge

    @property
    def is_number(self) -> bool:
        return bool(self.reading.text or self.reading.review)

    @property
    def height(self) -> int:
        return int(self.edges[3] - self.edges[1])

    def flagged(self) -> "Find":
        return replace(self, reading=replace(self.reading, review=True))


def read_words(
    layout: Layout, words: list[np.ndarray], model: Model, pattern: Pattern | None
) -> list[Find]:
    """Read the words that are tall enough. Where a number clings to a label, they are parted."""
    marks, size, peak = layout.marks, layout.marks.usual_size, layout.marks.usual_peak
    heights = np.diff(bounds_of(marks.edges, words)[:, 1::2]).ravel()
    words = [words[each] for each in np.flatnonzero(heights >= max(_LOWEST, _SPECK * size))]
    readings = recognise(model, [squeezed(marks.crop(word)) for word in words], pattern)
    parts = [part for pair in zip(words, readings, strict=True) for part in _parts(marks, *pair)]
    finds = []
    for (word, reading), edges in zip(
        parts, bounds_of(marks.edges, [part[0] for part in parts]), strict=True
    ):
        left, top, right, bottom = edges.tolist()
        is_slight = (
            bottom - top < _SLIGHT * size
            or marks.peaks[word].max() < _SLIGHT * peak
            or layout.view.clearance(corners_of(left, top, right - left, bottom - top)) < 2
        )
        finds.append(Find(word, edges, reading, is_slight))
    return finds


def numbers_among(finds: list[Find], printed: bool) -> list[Find]:
    """The finds that are numbers, without scraps and, unless it is wanted, without type."""
    numbers = [
        find
        for find in finds
        if find.is_number
        and not (find.is_slight and (find.reading.review or not find.reading.text.strip("1")))
    ]
    if printed:
        return numbers
    chances = _printed_chances(numbers)
    return [
        find.flagged() if chance > _PERHAPS_PRINTED else find
        for find, chance in zip(numbers, chances, strict=True)
        if chance < _PRINTED
    ]


def as_one(finds: list[Find]) -> Find:
    """What stands in one cell. If that is several numbers, a person must choose."""
    if len(finds) == 1:
        return finds[0]
    finds = sorted(finds, key=lambda find: find.edges[0])
    text = " ".join(find.reading.text for find in finds if find.reading.text)
    confidence = math.prod(find.reading.confidence for find in finds) / len(finds)
    edges = bounds_of(np.array([find.edges for find in finds]), [np.arange(len(finds))])[0]
    return Find(
        np.concatenate([find.marks for find in finds]), edges, Reading(text, confidence, True)
    )


def upright(layout: Layout, read: Callable[[Layout], list[Find]]) -> tuple[Layout, list[Find]]:
    """Whichever quarter turn of the layout reads best, with what `read` finds there."""
    best = layout, read(layout)
    evidence = _evidence(best[1])
    if evidence >= _UPRIGHT * sum(max(1, len(f.reading.text)) for f in best[1] if not f.is_slight):
        return best
    needed, lie = _FAVOUR * evidence + 1.5, _lie(layout.marks)
    for _ in range(3):
        layout, lie = layout.turned(), -lie
        if lie > -0.3 and (evidence := _evidence(finds := read(layout))) > needed:
            best, needed = (layout, finds), evidence
    return best


def _evidence(finds: list[Find]) -> float:
    """How many digits are read with certainty. A turned dash is a 1, so 1s count less."""
    return sum(
        find.reading.confidence**4 * (0.3 if digit == "1" else 1)
        for find in finds
        if not find.is_slight
        for digit in find.reading.text
        if digit.isdigit()
    )


def _lie(marks: Marks) -> float:
    """From 1 if marks have their nearest neighbours beside them, to -1 if above or below."""
    centres = marks.centres[marks.sizes.max(1) > 0.6 * marks.usual_size][:300]
    if len(centres) < 12:
        return 0.0
    offsets = np.abs(centres - centres[:, None])
    distances = offsets.sum(2) + np.diag(np.full(len(centres), np.inf))
    x, y = offsets[np.arange(len(centres)), distances.argmin(1)].T
    return float(np.mean(np.sign(x - y) * (x + y < 1.5 * marks.usual_size)))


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


def _printed_chances(numbers: list[Find]) -> np.ndarray:
    """Type comes in rows and columns of one height, so neighbours have a say in each other."""
    if not numbers:
        return np.empty(0)
    own = np.array([find.reading.printed for find in numbers])
    left, top, right, bottom = np.array([find.edges for find in numbers]).T
    heights = bottom - top
    slack = 1 + 0.08 * heights[:, None]
    in_line = (np.abs(top - top[:, None]) < 4 * slack) | (
        np.abs(left + right - (left + right)[:, None]) < 4 * slack
    )
    alike = in_line & (np.abs(heights - heights[:, None]) <= slack)
    return 0.4 * own + 0.6 * (alike @ own) / alike.sum(1)
