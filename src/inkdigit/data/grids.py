"""Stacks of pixel values, whatever their scale and polarity, as ink."""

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
    step = max(1, CHUNK_PIXELS // values[0].size)
    for at in range(0, len(values), step):
        grid[at : at + step] = np.rint(values[at : at + step].astype(np.float32) * scale)
    return grid


def as_ink(grid: np.ndarray) -> np.ndarray:
    """A uint8 grid with paper at 0 and full ink at 255. It is copied only if it must change."""
    if 0 < grid.max() <= FEW_LEVELS:
        grid = np.rint(np.linspace(0, 255, FEW_LEVELS + 1)).astype(np.uint8)[grid]
    some = grid[:: max(1, len(grid) // POLARITY_SAMPLES)]
    border = np.concatenate([some[:, 0], some[:, -1], some[:, :, 0], some[:, :, -1]], axis=1)
    is_light_paper = border.mean() > max(127, some.mean())
    return 255 - grid if is_light_paper else grid
