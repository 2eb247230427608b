"""What else is on the paper: rules, boxes, rings, specks, neighbours and crossings-out."""

from random import Random

import cv2
import numpy as np

from inkdigit.data.synthesis.glyphs import Glyph, bounds, polyline
from inkdigit.data.synthesis.pen import bent, moved
from inkdigit.data.synthesis.shapes import curve

Frame = tuple[float, float, float, float]  # left, top, right, bottom, in heights of a digit


def crossing_out(writing: Glyph, random: Random) -> Glyph:
    """Lines, a cross or a scribble over the writing."""
    left, top, right, bottom = bounds(writing)
    left, right = left - random.uniform(0.1, 0.35), right + random.uniform(0.1, 0.35)
    long = right - left > 1.7  # one line through a lone digit may be the bar of a 7 or a 0

    def line(start: float, end: float) -> np.ndarray:
        heights = [y + random.gauss(0, 0.05) for y in (start, (start + end) / 2, end)]
        return curve(np.stack([np.linspace(left, right, 3), heights], 1))

    dice = random.random()
    if dice < 0.35:
        levels = np.linspace(0.2, 0.8, random.randint(1 if long else 2, 3) + 2)[1:-1]
        rise = random.gauss(0, 0.1)
        strokes = [line(y + rise, y - rise) for y in levels * (bottom - top) + top]
    elif dice < 0.6:
        strokes = [line(bottom, top), line(top, bottom)][: random.randint(1 if long else 2, 2)]
    else:
        turns = random.randint(5, 9) + int(2 * (right - left))
        sweep, zigzag = np.linspace(0, 1, turns), np.arange(turns) % 2
        shares = np.stack(random.sample([sweep, zigzag * 0.8 + 0.1], 2), 1)
        shares += [[random.gauss(0, 0.07), random.gauss(0, 0.07)] for _ in range(turns)]
        strokes = [curve(shares * (right - left, bottom - top) + (left, top))]
    return np.concatenate([polyline(stroke, float(writing[0, 4])) for stroke in strokes])


def flourish(writing: Glyph, random: Random) -> Glyph:
    """The writer's own underline, or a ring around the number as markers draw it."""
    left, top, right, bottom = bounds(writing)
    if random.random() < 0.5 and right - left > 0.9:
        xs = np.linspace(left - random.uniform(0, 0.3), right + random.uniform(0, 0.3), 8)
        points = np.stack([xs, bottom + np.linspace(random.uniform(0.1, 0.3), 0.2, 8)])
    else:
        angles = np.linspace(0, random.uniform(5.8, 7), 40) + random.uniform(0, 6.3)
        x = (left + right) / 2 + np.cos(angles) * (0.58 * (right - left) + random.uniform(0.3, 0.5))
        y = (top + bottom) / 2 + np.sin(angles) * (bottom - top) * random.uniform(0.78, 1.0)
        points = np.stack([x, y])
    return bent(polyline(points.T, float(writing[0, 4])), 0.03, random)


def ruling(writing: Glyph, frame: Frame, random: Random) -> tuple[Glyph, float]:
    """Printed lines in the frame, and how dark they are beside the pen."""
    left, top, right, bottom = frame
    first, _, last, foot = bounds(writing)
    tilt, dice = random.gauss(0, 0.012) * (right - left), random.random()
    darkness = random.uniform(0.25, 1.0)
    under = random.uniform(min(foot, 1.0) - 0.22, bottom)
    lines = [(left, under, right, under + tilt)]
    if dice < 0.15:  # dotted
        pitch = random.uniform(0.12, 0.35)
        lines = [(x, under, x + 0.4 * pitch, under) for x in np.arange(left, right, pitch)]
    elif dice < 0.3:  # ruled
        over = random.uniform(top, 0.1)
        lines.append((left, over, right, over + tilt))
    elif dice < 0.48:  # some sides of a box
        over, start = random.uniform(top, 0.0), min(first - 0.1, random.uniform(left, first))
        end = max(last + 0.1, random.uniform(last, right))
        lines = [(left, over, right, over + tilt), *lines][random.randint(0, 1) :]
        lines += random.sample([(x, top, x, bottom) for x in (start, end)], random.randint(1, 2))
        darkness *= 1.0 if bottom - top > 1.6 else 0.5  # a dark side of digit height is a 1
    elif dice < 0.62:  # squared
        pitch, darkness = random.uniform(0.5, 1.4), random.uniform(0.12, 0.5)
        xs = np.arange(left + pitch * random.random(), right, pitch)
        ys = np.arange(top + pitch * random.random(), bottom, pitch)
        lines = [(x, top, x, bottom) for x in xs] + [(left, y, right, y + tilt) for y in ys]
    elif dice < 0.7:  # ruling that the writer took no notice of
        darkness, pitch = min(darkness, random.uniform(0.3, 0.6)), random.uniform(0.5, 1.4)
        ys = np.arange(top + pitch * random.random(), bottom, pitch)
        lines = [(left, y, right, y + tilt) for y in ys]
    radius = random.uniform(0.01, 0.032)
    return np.array([(*line, radius) for line in lines], np.float32).reshape(-1, 5), darkness


def with_rule_erased(ink: np.ndarray, random: Random) -> np.ndarray:
    """Float32 ink with the breaks or the stubs that a page reader leaves of a rule through it."""
    if random.random() < 0.25:
        return np.ascontiguousarray(with_rule_erased(np.ascontiguousarray(ink.T), random).T)
    first = random.randrange(1, len(ink) - 3)
    last = first + random.choice((1, 1, 2))
    dice = random.random()
    if dice < 0.25:
        ink[first:last] = 0
    elif dice < 0.5:  # only strokes that cross it are mended
        ink[first:last] = np.minimum(ink[first - 1], ink[last])
    else:
        stubs = cv2.dilate(ink[first - 1 : last + 1].max(0), np.ones(random.randint(2, 8)))
        ink[first:last] = np.maximum(ink[first:last], random.uniform(0.5, 1) * stubs.ravel())
    return ink


def specks(frame: Frame, random: Random) -> Glyph:
    """Dirt, finer than a decimal point."""
    left, top, right, bottom = frame
    dots = [(random.uniform(left, right), random.uniform(top, bottom)) for _ in range(4)]
    rows = [(x, y, x + random.gauss(0, 0.02), y, random.uniform(0.008, 0.022)) for x, y in dots]
    return np.array(rows[: random.randint(1, 4)], np.float32)


def blot(random: Random) -> Glyph:
    """A stain: a few discs that run together."""
    size = random.uniform(0.04, 0.2)
    centres = [(random.gauss(0.8, size), random.gauss(0.5, size)) for _ in range(6)]
    return np.array([(*xy, *xy, size * random.uniform(0.6, 1.5)) for xy in centres], np.float32)


def neighbour(writing: Glyph, frame: Frame, random: Random) -> Glyph:
    """The tips of the line above or below, reaching into the frame."""
    _, top, _, bottom = bounds(writing)
    reach = random.uniform(0.03, 0.2)
    above = min(frame[1] + reach, top - 0.08) - bottom
    below = max(frame[3] - reach, bottom + 0.08) - top
    return moved(writing, random.uniform(-1.5, 1.5), random.choice((above, below)))
