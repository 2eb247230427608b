"""Stacks of pixel values, whatever their scale and polarity, as ink."""

from collections.abc import Iterator

import numpy as np

from inkdigit.data.streams import check_size
from inkdigit.errors import InkdigitError

SLACK = 0.001  # by which rounding may carry a pixel past the end of its scale
FEW_LEVELS = 16  # the 8 by 8 digits of UCI and scikit-learn run from 0 to this
CHUNK_PIXELS = 1 << 20  # converted at a time, so that no float copy of everything is made
POLARITY_SAMPLES = 1000


def as_bytes(values: np.ndarray, name: object) -> np.ndarray:
    """Pixels from 0 to 255, or from 0 to 1, as uint8 from 0 to 255. Both are (n, height, width)."""
    check_size(name, len(values), values.size)
    low, high = float(values.min()), float(values.max())
    if not -SLACK <= low <= high <= 255 + SLACK:
        raise InkdigitError(
            f"{name}: the pixels run from {low:g} to {high:g}. Scale them to 0-255 or 0-1."
        )
    scale = 255 if high <= 1 + SLACK else 1
    if values.dtype == np.uint8 and scale == 1:
        return np.ascontiguousarray(values)
    grid = np.empty(values.shape, np.uint8)
    for chunk in _chunks(values):
        grid[chunk] = np.rint(values[chunk].astype(np.float32) * scale)
    return grid


def as_ink(grid: np.ndarray, in_place: bool = False) -> np.ndarray:
    """A uint8 grid with paper at 0 and full ink at 255. It is copied only if it must change."""
    if 0 < grid.max() <= FEW_LEVELS:
        levels = np.rint(np.linspace(0, 255, FEW_LEVELS + 1)).astype(np.uint8)
        grid, in_place = grid if in_place else grid.copy(), True
        for chunk in _chunks(grid):
            grid[chunk] = levels[grid[chunk]]
    some = grid[:: max(1, len(grid) // POLARITY_SAMPLES)]
    border = np.concatenate([some[:, 0], some[:, -1], some[:, :, 0], some[:, :, -1]], axis=1)
    is_light_paper = border.mean() > max(127, some.mean())
    return np.subtract(255, grid, out=grid if in_place else None) if is_light_paper else grid


def _chunks(grid: np.ndarray) -> Iterator[slice]:
    step = max(1, CHUNK_PIXELS // grid[0].size)
    return (slice(at, at + step) for at in range(0, len(grid), step))
