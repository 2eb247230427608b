"""Reading the words of a layout."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from inkdigit.model import Model
from inkdigit.model.decoding import Reading
from inkdigit.model.pattern import Pattern
from inkdigit.reading.recognise import pooled, recognise
from inkdigit.vision.cutouts import ruled_ink, word_ink
from inkdigit.vision.groups import bounds_of
from inkdigit.vision.layout import Layout
from inkdigit.vision.marks import Marks
from inkdigit.vision.sheet import corners_of
from inkdigit.vision.words import at_spaces, loose_pieces, may_be_two

_LOWEST = 7  # pixels: no digit is legible with fewer
_SPECK = 0.2  # of the usual character: lower words are not read at all
_SMALL, _FAINT = 0.45, 0.42  # of the usual height and darkness
_SPACE = 0.55  # of their height: numbers that are closer are one, whatever the network says
_WHOLE = 0.9  # a number as sure as this is no piece of another
_SLIVER = 0.15  # of its height: a word this thin and this near the edge is the edge's shadow
_SOLID = 0.72  # of its box: a word with more ink than this, and not thin, is a blot or an icon


@dataclass(frozen=True)
class Find:
    """A word of a layout and what it says."""

    marks: np.ndarray  # indices
    edges: np.ndarray  # left, top, right, bottom
    reading: Reading
    scrappiness: int = 0  # how much it looks like dirt: small, faint, solid, at the edge
    aspect: float = 1.0  # its width over its height, without wide gaps

    @property
    def is_number(self) -> bool:
        return bool(self.reading.text or self.reading.review)

    @property
    def is_sure(self) -> bool:
        return bool(self.reading.text) and not self.reading.review

    @property
    def number_chance(self) -> float:
        """The chance that it is some number, whichever that may be."""
        if self.reading.text and self.reading.nothing < 0.05:  # no part of it is like a letter
            return 1 - self.reading.nothing
        others = sum(each.confidence for each in self.reading.alternatives)
        return others + self.reading.confidence * bool(self.reading.text)

    @property
    def unread(self) -> float:
        """The width of ink, in heights, that its digits do not account for."""
        return self.aspect - 1.1 * len(self.reading.text)

    @property
    def height(self) -> int:
        return int(self.edges[3] - self.edges[1])

    def flagged(self, **changes: Any) -> Find:
        return replace(self, reading=replace(self.reading, review=True, **changes))

    def as_guess(self) -> Find:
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
    tall = np.flatnonzero(is_tall).tolist()
    read = dict(
        zip(tall, _read(layout, [words[each] for each in tall], model, pattern), strict=True)
    )
    whole, mixed = [], []
    for find in _mended(layout, words, read, model, pattern):
        pieces = at_spaces(marks, find.marks) if _is_mixed(find) else []
        if len(pieces) > 1:
            mixed += pieces
        else:
            whole.append(find)
    finds = whole + _read(layout, mixed, model, pattern)
    return [part for find in finds for part in _parted(layout, find)]


def _mended(
    layout: Layout,
    words: list[np.ndarray],
    finds: dict[int, Find],
    model: Model,
    pattern: Pattern | None,
) -> list[Find]:
    """The finds of some of the words, with those joined that read better together than apart."""

    def sureness(index: int) -> float:
        find = finds.get(index)
        return find.reading.confidence if find and find.reading.text.strip("1") else 0.0

    edges, rooms = bounds_of(layout.marks.edges, words), layout.rooms[[word[0] for word in words]]
    pairs = [
        (a, b)
        for a, b in (loose_pieces(edges, rooms) if model.form.is_line else [])
        if a in finds and sureness(b) < _WHOLE and (sureness(a) < _WHOLE or b in finds)
        if finds[a].aspect < 2 or finds[a].is_number
    ]
    joined = _read(layout, [np.concatenate([words[a], words[b]]) for a, b in pairs], model, pattern)
    finds = dict(finds)
    used: set[int] = set()
    for (a, b), find in zip(pairs, joined, strict=True):
        is_better = find.reading.confidence > max(min(sureness(a), _WHOLE), sureness(b), 0.6)
        if find.reading.text and is_better and not used & {a, b}:
            finds[a], used = find, used | {a, b}
            finds.pop(b, None)
    return list(finds.values())


def _read(
    layout: Layout, words: list[np.ndarray], model: Model, pattern: Pattern | None
) -> list[Find]:
    marks = layout.marks
    inks = [word_ink(marks, word, layout.rooms) for word in words]
    readings = recognise(model, inks, pattern)
    readings = _with_second_look(readings, words, layout, model, pattern)
    return [
        _find(layout, word, reading, ink.shape[1] / len(ink))
        for word, ink, reading in zip(words, inks, readings, strict=True)
    ]


def _find(layout: Layout, word: np.ndarray, reading: Reading, aspect: float) -> Find:
    (edges,) = bounds_of(layout.marks.edges, [word])
    find = Find(word, edges, reading, _scrappiness(layout, word, edges), aspect)
    is_unclear = reading.text and not reading.parts and may_be_two(layout.marks, word, layout.rooms)
    return find.flagged() if is_unclear else find


def _is_mixed(find: Find) -> bool:
    """Whether it holds digits and also much else."""
    return bool(find.reading.text) and find.unread > 1.5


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


def _with_second_look(
    readings: list[Reading],
    words: list[np.ndarray],
    layout: Layout,
    model: Model,
    pattern: Pattern | None,
) -> list[Reading]:
    """Numbers that a rule ran through are read with it too, and the two readings pooled."""
    inks = {
        index: ink
        for index, (word, reading) in enumerate(zip(words, readings, strict=True))
        if model.form.is_line and not reading.parts
        if reading.text or reading.alternatives or layout.ruling
        if np.ptp(layout.rooms[word]) == 0  # the boxes of a row would read as 1s
        if (ink := ruled_ink(layout.marks, word, layout.view.ink)) is not None
    }
    seconds = dict(zip(inks, recognise(model, [*inks.values()], pattern), strict=True))
    return [
        pooled(reading, seconds[index], model, pattern) if index in seconds else reading
        for index, reading in enumerate(readings)
    ]


def _scrappiness(layout: Layout, word: np.ndarray, edges: np.ndarray) -> int:
    marks, (left, top, right, bottom) = layout.marks, edges.tolist()
    width, height = right - left, bottom - top
    is_small = height < _SMALL * marks.usual_size
    is_faint = marks.peaks[word].max() < _FAINT * marks.usual_peak
    is_solid = marks.areas[word].sum() > _SOLID * width * height and width > 0.4 * height
    fills_frame = height > 0.6 * len(marks.ink)
    reach = _SLIVER * height if width < _SLIVER * height else 2
    clearance = layout.view.clearance(corners_of(left, top, width, height))
    is_at_edge = not fills_frame and clearance < reach
    return (
        int(is_small)
        + int(is_faint)
        + int(is_solid)
        + is_at_edge * (1 + int(width < height or is_small))
    )


def _parted(layout: Layout, find: Find) -> list[Find]:
    """A word's marks, shared out among the parts that the network saw in it."""
    reading, word, (left, _, right, _) = find.reading, find.marks, find.edges
    numbers = [part for part in reading.parts if part.text or part.review]
    if not numbers:
        return [find]
    places = (layout.marks.centres[word, 0] - left) / (right - left)
    owns = [word[(part.span[0] <= places) & (places < part.span[1])] for part in reading.parts]
    if all(map(len, owns)) and (len(numbers) < len(owns) or _are_apart(layout.marks, owns)):
        return [
            _find(layout, own, part, find.aspect * (part.span[1] - part.span[0]))
            for own, part in zip(owns, reading.parts, strict=True)
        ]
    return [find.flagged(text=reading.text.replace(" ", "")) if len(numbers) > 1 else find]


def _are_apart(marks: Marks, words: list[np.ndarray]) -> bool:
    left, top, right, bottom = bounds_of(marks.edges, words).T
    return bool((left[1:] - right[:-1] > _SPACE * (bottom - top).max()).all())
