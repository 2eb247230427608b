"""The teeth that divide a form's line into places for digits. They would read as commas."""

import numpy as np

from inkdigit.vision.marks import Marks
from inkdigit.vision.strokes import Rules
from inkdigit.vision.tracing import Stroke

_FEWEST = 4
_EVEN = 2  # pixels by which printed teeth differ in length and pitch


def teeth_of(rules: Rules, marks: Marks) -> Rules:
    down = [tooth for rule in rules.across for tooth in _teeth(rule, marks, 0)]
    return Rules([tooth for rule in rules.down for tooth in _teeth(rule, marks, 1)], down)


def _teeth(rule: Stroke, marks: Marks, axis: int) -> list[Stroke]:
    """Those on a rule along x (axis 0) or y (axis 1), with any that writing has hidden."""
    widths, lengths = marks.sizes[:, axis], marks.sizes[:, 1 - axis]
    thin = np.flatnonzero((widths <= rule.width + 3) & (lengths > 2 * rule.width + 2))
    along, across = marks.centres[thin, axis] - rule.start, marks.centres[thin, 1 - axis]
    offsets = across - rule.centres[along.astype(int).clip(0, len(rule) - 1)]
    stands = np.abs(np.abs(offsets) - lengths[thin] / 2) < rule.width + 2
    stands &= np.abs(along - len(rule) / 2) < len(rule) / 2 + 4
    if stands.sum() < _FEWEST:
        return []
    offset, length = np.median(offsets[stands]), np.median(lengths[thin[stands]])
    places = np.sort(along[stands & (np.abs(offsets - offset) < _EVEN)])
    if len(places) < _FEWEST or (pitch := np.diff(places).min()) < 1.3 * length:
        return []
    beats = np.append(0, (np.diff(places) / pitch).round().cumsum())
    pitch, first = np.polyfit(beats, places, 1)
    if np.abs(first + pitch * beats - places).max() > _EVEN:
        return []
    every = np.arange((first + 4) % pitch - 4, len(rule) + 4, pitch)
    starts = rule.centres[every.astype(int).clip(0, len(rule) - 1)] + offset - length / 2
    centres = np.ones(round(length), np.float32)
    return [
        Stroke(
            int(start), centres * np.float32(rule.start + place - 0.5), rule.level, rule.width, 0.0
        )
        for start, place in zip(starts, every, strict=True)
    ]
