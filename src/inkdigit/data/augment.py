"""Random distortions, which make new handwriting out of old."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from inkdigit.jit import compiled, cores, in_parallel

_KNOTS = 5  # A distortion is a mesh of this many points a side, with straight lines between.


@dataclass(frozen=True)
class Augmentation:
    """The most that each picture is changed, either way. Lengths are shares of its size."""

    rotate: float = 0.0  # In degrees.
    scale: float = 0.0  # Of the height and of the width, separately.
    shear: float = 0.0
    shift: float = 0.0
    elastic: float = 0.0  # How far each point of the mesh strays on its own.

    def applied(
        self, images: np.ndarray, random: np.random.Generator, threads: int | None = None
    ) -> np.ndarray:
        """A distorted copy of images (count, height, width)."""
        meshes, warped = self._meshes(images.shape, random), np.empty(images.shape, np.uint8)
        parts = (np.array_split(each, threads or cores()) for each in (images, meshes, warped))
        in_parallel([partial(_warp, *part) for part in zip(*parts, strict=True)])
        return warped

    def _meshes(self, shape: tuple[int, ...], random: np.random.Generator) -> np.ndarray:
        """Where in its picture each knot looks: (count, y or x, knot row, knot column)."""
        count, height, width = shape

        def within(most: float, *shape: int) -> np.ndarray:
            return (2 * random.random((count, *shape), np.float32) - 1) * np.float32(most)

        size = np.array([[height - 1], [width - 1]], np.float32)
        knots = np.indices((_KNOTS, _KNOTS), np.float32).reshape(2, -1) / (_KNOTS - 1) - 0.5
        angle, shear = within(np.radians(self.rotate)), within(self.shear)
        cos, sin = np.cos(angle), np.sin(angle)
        turn = np.stack([cos, -sin, sin + shear, cos], 1).reshape(count, 2, 2)
        turn *= np.exp(within(self.scale, 1, 2))
        strays = within(self.shift, 2, 1) + within(self.elastic, 2, _KNOTS**2)
        meshes = (turn.reshape(-1, 2) @ (knots * size)).reshape(count, 2, -1) + (
            strays + 0.5
        ) * size
        return meshes.reshape(count, 2, _KNOTS, _KNOTS)


@compiled(fastmath=True)
def _warp(images: np.ndarray, meshes: np.ndarray, warped: np.ndarray) -> None:
    count, height, width = images.shape
    down, across = _blend(height), _blend(width)
    framed = np.zeros((height + 3, width + 3), np.float32)  # Paper all round spares edge cases.
    along, place = np.empty((2, _KNOTS, width), np.float32), np.empty((2, width), np.float32)
    for n in range(count):
        for y in range(height):
            for x in range(width):
                framed[y + 1, x + 1] = images[n, y, x]
        for axis in range(2):
            for knot in range(_KNOTS):
                _mix(meshes[n, axis, knot], across, along[axis, knot])
        for y in range(height):
            for axis in range(2):
                _mix(down[:, y], along[axis], place[axis])
            for x in range(width):
                warped[n, y, x] = _sample(framed, place[0, x], place[1, x])


@compiled
def _blend(length: int) -> np.ndarray:
    """Each knot's say at each pixel along a side: (knots, length)."""
    say = np.empty((_KNOTS, length), np.float32)
    for knot in range(_KNOTS):
        for pixel in range(length):
            say[knot, pixel] = max(1 - abs(pixel * (_KNOTS - 1) / max(length - 1, 1) - knot), 0)
    return say


@compiled(inline="always")
def _mix(weights: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for x in range(out.size):
        total = np.float32(0)
        for knot in range(_KNOTS):
            total += weights[knot] * rows[knot, x]
        out[x] = total


@compiled(inline="always")
def _sample(framed: np.ndarray, y: np.float32, x: np.float32) -> np.float32:
    """The ink between four pixels, rounded."""
    one, zero = np.float32(1), np.float32(0)
    y = min(max(y + one, zero), np.float32(framed.shape[0] - 2))
    x = min(max(x + one, zero), np.float32(framed.shape[1] - 2))
    top, left, step = np.uint32(y), np.uint32(x), np.uint32(1)
    y, x = y - np.float32(top), x - np.float32(left)
    upper = framed[top, left] * (one - x) + framed[top, left + step] * x
    lower = framed[top + step, left] * (one - x) + framed[top + step, left + step] * x
    return upper * (one - y) + lower * y + np.float32(0.5)
