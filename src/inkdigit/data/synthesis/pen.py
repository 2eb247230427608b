"""Bending glyphs and drawing them."""

import math
from random import Random

import numpy as np

from inkdigit.data.synthesis.glyphs import Glyph
from inkdigit.jit import compiled


def moved(glyph: Glyph, x: float = 0, y: float = 0, wide: float = 1, tall: float = 1) -> Glyph:
    """Scaled about the origin, then shifted."""
    return mapped(glyph, float(wide), 0.0, float(x), 0.0, float(tall), float(y))


@compiled
def mapped(glyph: Glyph, xx: float, xy: float, x: float, yx: float, yy: float, y: float) -> Glyph:
    """Under an affine map, given row by row. Radii follow the change of height."""
    result = np.empty_like(glyph)
    for i in range(len(glyph)):
        for end in (0, 2):
            result[i, end] = xx * glyph[i, end] + xy * glyph[i, end + 1] + x
            result[i, end + 1] = yx * glyph[i, end] + yy * glyph[i, end + 1] + y
        result[i, 4] = glyph[i, 4] * abs(yy)
    return result


def throw(count: int, random: Random) -> np.ndarray:
    """Dice from 0 to 1 for compiled code."""
    return np.frombuffer(random.randbytes(2 * count), "<u2") / 2**16


def bent(glyph: Glyph, amount: float, random: Random) -> Glyph:
    """Pushed about by a smooth random field, as no hand forms a character twice alike."""
    return _bent(glyph, amount, throw(16, random))


@compiled
def _bent(glyph: Glyph, amount: float, dice: np.ndarray) -> Glyph:
    result = glyph.copy()
    for each in range(4):  # two waves displace x, and two y
        strength = amount * (2 * dice[4 * each] - 1)
        along_x, along_y = 9 * dice[4 * each + 1] - 4.5, 6 * dice[4 * each + 2]
        for i in range(len(glyph)):
            for end in (0, 2):
                phase = along_x * glyph[i, end] + along_y * glyph[i, end + 1]
                result[i, end + each % 2] += strength * wave(phase / math.tau + dice[4 * each + 3])
    return result


@compiled
def wave(turns: float) -> float:
    """Much like a sine of `turns` revolutions, and several times quicker."""
    part = 2 * (turns - np.floor(turns)) - 1
    return 4 * part * (1 - abs(part))


@compiled
def draw(canvas: np.ndarray, glyph: Glyph, darkness: float, fading: float, phase: float) -> None:
    """Add segments, in pixels, to float32 ink. `fading` from 0 to 1 lets the pressure vary."""
    height, width = canvas.shape
    for x0, y0, x1, y1, full_radius in glyph:
        lift = wave(phase + (1.3 * x0 + 0.5 * y0) / height) * wave(3 * phase + 0.8 * y0 / height)
        pressure = 1 - fading * (0.5 + 0.5 * lift) * (x0 != x1 or y0 != y1)
        reach = full_radius * (0.6 + 0.4 * pressure) + 0.5
        dx, dy = x1 - x0, y1 - y0
        inverse = 1 / max(dx * dx + dy * dy, 1e-6)
        columns = max(int(min(x0, x1) - reach) + 1, 0), min(int(max(x0, x1) + reach) + 1, width)
        rows = max(int(min(y0, y1) - reach) + 1, 0), min(int(max(y0, y1) + reach) + 1, height)
        for y in range(rows[0], rows[1]):
            for x in range(columns[0], columns[1]):
                along = min(max(((x - x0) * dx + (y - y0) * dy) * inverse, 0.0), 1.0)
                distance = math.sqrt((x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2)
                ink = darkness * pressure * min(reach - distance, 1.0)
                canvas[y, x] = max(canvas[y, x], ink)
