"""What haste does to the path of a pen.

Bending moves all that lies in one place together. These changes follow the order of writing
instead, so loops fail to close, strokes overshoot and corners wear away.
"""

from itertools import pairwise
from random import Random

import numpy as np

from inkdigit.data.synthesis.glyphs import Glyph, polyline
from inkdigit.data.synthesis.pen import throw, wave
from inkdigit.jit import compiled

_MOST_STROKES = 5  # a glyph with more is a scan, which has no order of writing
_DRIFT = 0.075  # in heights of a digit, at a haste of 1
_SLIP = 0.07  # of where the pen lands again
_SHORTFALL = 0.1  # of a stroke's length, at either end
_OVERSHOOT = 3  # segments
_UNLIFTED = 0.15  # the chance of a trail from one stroke to the next


def scrawled(glyph: Glyph, haste: float, random: Random) -> Glyph:
    """A pen trace as if written again, in a `haste` from 0 to about 1.5."""
    landings = _landings(glyph)
    if len(landings) >= _MOST_STROKES:
        return glyph
    pieces: list[Glyph] = []
    radius, wear = float(glyph[0, 4]), min(haste * random.random() ** 2, 1)
    for start, end in pairwise([0, *landings.tolist(), len(glyph)]):
        points = _rewritten(glyph[start:end], haste, wear, throw(12, random))
        if pieces and random.random() < _UNLIFTED * haste:
            pieces.append(polyline(np.array([pieces[-1][-1, 2:4], points[0]]), radius))
        pieces.append(polyline(points, radius))
    return np.concatenate(pieces)


@compiled
def _landings(glyph: Glyph) -> np.ndarray:
    """The segments that do not start where the last one ended."""
    jumps = np.abs(glyph[1:, 0] - glyph[:-1, 2]) + np.abs(glyph[1:, 1] - glyph[:-1, 3])
    return np.flatnonzero(jumps > 1e-4) + 1


@compiled
def _rewritten(stroke: Glyph, haste: float, wear: float, dice: np.ndarray) -> np.ndarray:
    """The (n, 2) points of one stroke."""
    count, dice = len(stroke), 2 * dice - 1
    first, short = (min(haste, 1.0) * _SHORTFALL * count * np.maximum(dice[:2], 0)).astype(np.int64)
    extra = int(max(-dice[1], 0) ** 2 * min(haste, 1.0) * (_OVERSHOOT + 1)) if count > 8 else 0
    known = count - short - first + 1
    points = np.empty((known + extra, 2), np.float32)
    for axis in range(2):
        path = points[:, axis]
        for i in range(known):
            path[i] = stroke[first + i, axis] if i == 0 else stroke[first + i - 1, axis + 2]
        for i in range(known, len(path)):
            path[i] = (
                path[i - 1] + 0.7 * (path[i - 1] - path[i - 2]) + 0.1 * (path[i - 1] - path[i - 4])
            )
        for _ in range(4):
            before = path[0]
            for i in range(1, len(path) - 1):
                pull = before + path[i + 1] - 2 * path[i]
                before, path[i] = path[i], path[i] + 0.25 * wear * pull
        slip, slow, quick, phase, other_phase = dice[2 + 5 * axis : 7 + 5 * axis]
        for i in range(len(path)):
            drift = slow * wave(i / 45 + phase) + 0.45 * quick * wave(i / 17 + other_phase)
            path[i] += haste * (_SLIP * slip + _DRIFT * drift)
    return points
