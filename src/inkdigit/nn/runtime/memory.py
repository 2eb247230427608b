"""Float32 arrays as vector kernels need them: aligned, and safe to read a little past the end."""

from collections.abc import Hashable, Sequence
from math import prod

import numpy as np

Shape = tuple[int, ...]

LINE = 16  # Floats in a cache line.
SLACK = 512  # Floats after each array. Kernels read whole tiles, and drop the lanes they overshot.


def address_of(array: np.ndarray) -> int:
    return array.ctypes.data


def aligned(shape: Shape, fill: float = 0.0) -> np.ndarray:
    """A new array that starts on a cache line and has slack after it."""
    size = prod(shape)
    block = np.full(size + LINE + SLACK, fill, np.float32)
    start = -address_of(block) // block.itemsize % LINE
    return block[start : start + size].reshape(shape)


def aligned_copy(values: np.ndarray) -> np.ndarray:
    copy = aligned(values.shape)
    copy[...] = values
    return copy


def view(array: np.ndarray, shape: Shape, steps: Sequence[int]) -> np.ndarray:
    """The memory from `array`'s first value on, with other `steps` (in floats) along each axis.

    NumPy refuses a view that leaves the block which `aligned` allocated.
    """
    block = array.base
    assert isinstance(block, np.ndarray)
    strides = [step * array.itemsize for step in steps]
    return np.ndarray(shape, np.float32, block, address_of(array) - address_of(block), strides)


def steps_of(array: np.ndarray) -> Shape:
    return tuple(stride // array.itemsize for stride in array.strides)


def span(array: np.ndarray, extra: int = 0) -> np.ndarray:
    """The flat run of memory from `array`'s first value to its last, and `extra` floats more."""
    last = sum((size - 1) * step for size, step in zip(array.shape, steps_of(array), strict=True))
    return view(array, (last + 1 + extra,), (1,))


class Scratch:
    """One thread's working memory. Programs for different batch shapes take turns in it."""

    def __init__(self) -> None:
        self._arrays: dict[Hashable, np.ndarray] = {}

    def array(self, key: Hashable, shape: Shape) -> np.ndarray:
        """The array kept under `key`. It starts as NaN, so that reading before writing shows."""
        size, kept = prod(shape), self._arrays.get(key)
        if kept is None or kept.size < size:
            # Older programs hold on to the old array, so growth is geometric to bound the total.
            room = size if kept is None else max(size, 2 * kept.size)
            kept = self._arrays[key] = aligned((room,), np.nan)
        return kept[:size].reshape(shape)
