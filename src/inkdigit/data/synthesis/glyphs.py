"""One form for characters from pen traces, scans and fonts, so that one pen can draw them all.

A glyph is a float32 array (segments, 5) of x0, y0, x1, y1 and radius. The top of a digit is at
y = 0 and its foot at y = 1.
"""

from collections.abc import Iterable

import cv2
import numpy as np

from inkdigit.jit import compiled

Glyph = np.ndarray

RADIUS = 0.04  # of a pen trace, which has no width of its own
_STEP = 0.08  # a trace is cut into segments this long, which bend smoothly enough
_TRACED_SIDE = 48  # small scans are enlarged to this before they are thinned


def polyline(points: np.ndarray, radius: float = RADIUS) -> Glyph:
    """The segments through (n, 2) points."""
    glyph = np.empty((len(points) - 1, 5), np.float32)
    glyph[:, :2], glyph[:, 2:4], glyph[:, 4] = points[:-1], points[1:], radius
    return glyph


def from_strokes(strokes: Iterable[Iterable[Iterable[float]]]) -> Glyph:
    """Pen traces in any unit, in the order of writing, with their longer side scaled to 1."""
    traces = [np.array(stroke, np.float32) for stroke in strokes]
    every = np.concatenate(traces)
    corner, size = every.min(0), max(float(np.ptp(every, axis=0).max()), 1e-6)
    return np.concatenate([polyline(_evenly((trace - corner) / size)) for trace in traces])


def from_scan(ink: np.ndarray) -> Glyph:
    """The centre lines of scanned writing with their widths, in the scan's pixels."""
    zoom = max(1.0, _TRACED_SIDE / max(ink.shape))
    large = cv2.resize(ink, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    mask = cv2.threshold(large, 0.45 * int(large.max()), 1, cv2.THRESH_BINARY)[1]
    mask = cv2.copyMakeBorder(mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=0)
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
    _thin(mask)
    return _links(mask, depth) / np.float32(zoom)


def from_print(ink: np.ndarray) -> Glyph:
    """Type with its exact outline, as one segment for each run of pixels in a row."""
    rows, columns = np.diff(ink > 127, prepend=False, append=False).nonzero()
    y, radius = rows[::2], np.full(len(rows) // 2, 0.6)
    return np.stack([columns[::2], y, columns[1::2] - 1, y, radius], 1).astype(np.float32)


@compiled
def bounds(glyph: Glyph) -> tuple[float, float, float, float]:
    """Left, top, right and bottom of the centre lines."""
    left = top = np.inf
    right = bottom = -np.inf
    for x0, y0, x1, y1, _ in glyph:
        left, right = min(left, x0, x1), max(right, x0, x1)
        top, bottom = min(top, y0, y1), max(bottom, y0, y1)
    return left, top, right, bottom


@compiled
def slant_of(glyph: Glyph) -> float:
    """How far it leans to the right for each unit of height."""
    total = x = y = xy = yy = 0.0
    for x0, y0, x1, y1, _ in glyph:
        length, across, down = np.hypot(x1 - x0, y1 - y0) + 1e-6, (x0 + x1) / 2, (y0 + y1) / 2
        total, x, y = total + length, x + length * across, y + length * down
        xy, yy = xy + length * across * down, yy + length * down * down
    return (x * y - xy * total) / max(yy * total - y * y, 0.01 * total * total)


def fitted(glyph: Glyph, top: float = 0.0, bottom: float = 1.0, widest: float = 1.6) -> Glyph:
    """Scaled to reach from `top` to `bottom` or, if it is too flat for that, centred there."""
    left, upper, right, lower = bounds(glyph)
    scale = (bottom - top) / max(lower - upper, (right - left) / widest, 1e-3)
    y = (top + bottom - (upper + lower) * scale) / 2
    return glyph * np.float32(scale) + np.array([-left * scale, y] * 2 + [0], np.float32)


def _evenly(trace: np.ndarray) -> np.ndarray:
    along = np.concatenate([[0], np.hypot(*np.diff(trace, axis=0).T).cumsum()])
    stops = np.linspace(0, along[-1], 2 + int(along[-1] / _STEP))
    return np.stack([np.interp(stops, along, axis) for axis in trace.T], 1)


@compiled
def _thin(mask: np.ndarray) -> None:
    """Guo and Hall's thinning, in place. The mask's border must be empty."""
    rows, columns = np.nonzero(mask)
    doomed = np.zeros(len(rows), np.bool_)
    side, idle = 1, 0
    while idle < 2:
        for i in range(len(rows)):
            y, x = rows[i], columns[i]
            doomed[i] = mask[y, x] != 0 and _is_spare(mask, y, x, side)
        for pixel in np.flatnonzero(doomed):
            mask[rows[pixel], columns[pixel]] = 0
        side, idle = -side, 0 if doomed.any() else idle + 1


@compiled
def _is_spare(mask: np.ndarray, y: int, x: int, side: int) -> bool:
    """Whether a pixel on the given side of a stroke can go without cutting or shortening it."""
    n, ne, e = mask[y - side, x], mask[y - side, x + side], mask[y, x + side]
    se, s, sw = mask[y + side, x + side], mask[y + side, x], mask[y + side, x - side]
    w, nw = mask[y, x - side], mask[y - side, x - side]
    pieces = (ne | e) * (n ^ 1) + (se | s) * (e ^ 1) + (sw | w) * (s ^ 1) + (nw | n) * (w ^ 1)
    neighbours = min(
        (nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw)
    )
    return pieces == 1 and 2 <= neighbours <= 3 and (s | sw | (nw ^ 1)) & w == 0


@compiled
def _links(skeleton: np.ndarray, depth: np.ndarray) -> Glyph:
    """A segment from each pixel of a skeleton to each later neighbour, or a dot if it has none."""
    rows, columns = np.nonzero(skeleton)
    glyph = np.empty((4 * len(rows), 5), np.float32)
    count = 0
    for i in range(len(rows)):
        y, x, before = rows[i], columns[i], count
        for down, right in ((0, 1), (1, -1), (1, 0), (1, 1), (0, 0)):
            if skeleton[y + down, x + right] and (down or right or count == before):
                glyph[count, 0], glyph[count, 1] = x, y
                glyph[count, 2], glyph[count, 3] = x + right, y + down
                glyph[count, 4] = depth[y, x] - 0.2
                count += 1
    return glyph[:count].copy()
