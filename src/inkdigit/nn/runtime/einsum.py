"""From a product written as in `numpy.einsum` to the tables and the tile that its kernel needs."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import product
from math import ceil
from typing import NamedTuple

import numpy as np

from inkdigit.nn.runtime.memory import Shape
from inkdigit.nn.runtime.tile import LANES, REGISTERS

Layout = tuple[Shape, Shape]  # An operand's shape, and its steps in floats.

# Each tile is compiled separately, so the choice is kept small.
_DENSE_TILES = [(1, 4), (8, 1), (9, 1), (4, 2), (6, 2), (8, 2), (4, 3), (8, 3), (4, 4), (6, 4)]
_SPARSE_TILES = list(product((1, 2, 3, 5), (1, 2, 3, 4, 5, 6, 7, 8, 12, 16)))


class Plan(NamedTuple):
    """The arguments of `kernels.product` that depend only on layout."""

    tile: tuple[int, int]
    groups: np.ndarray
    rows: np.ndarray
    depth: np.ndarray
    width: int

    @property
    def overshoot(self) -> int:
        """How far the last tile of a row reads past the end of `b` and the bias."""
        return -self.width % (self.tile[1] * LANES)


def offsets(shape: Shape, *steps: Sequence[int]) -> np.ndarray:
    """A table, (operands, indices), of where each index of `shape` falls in each operand."""
    table = np.zeros((len(steps), 1), np.int64)
    for size, step in zip(shape, np.transpose(steps), strict=True):
        table = (table[:, :, None] + np.outer(step, range(size))[:, None]).reshape(len(steps), -1)
    return table


@lru_cache(maxsize=1024)
def plan(formula: str, layouts: tuple[Layout, Layout, Layout], sparse: bool) -> Plan:
    """Plan a formula such as "nk,ko->no". Its last letter must be contiguous in `b` and `out`."""
    names = formula.replace("->", ",").split(",")
    sizes: dict[str, int] = {}
    steps: list[dict[str, int]] = []
    for letters, (shape, operand_steps) in zip(names, layouts, strict=True):
        for letter, size in zip(letters, shape, strict=True):
            assert sizes.setdefault(letter, size) == size, f"{formula} does not fit {layouts}"
        steps.append(dict(zip(letters, operand_steps, strict=True)))
    a, b, out = steps
    *outer, column = out
    width = sizes[column]
    assert width == 1 or b[column] == out[column] == 1

    def table(letters: list[str], *operands: dict[str, int]) -> np.ndarray:
        shape = tuple(sizes[letter] for letter in letters)
        return offsets(shape, *([each.get(letter, 0) for letter in letters] for each in operands))

    groups = table([letter for letter in outer if letter in b], a, b, out)
    rows = table([letter for letter in outer if letter not in b], a, out)
    depth = table([letter for letter in a if letter not in out], a, b)
    if sparse:
        assert not groups[0].any() and (np.diff(depth[0]) == 1).all()
    height = (groups if sparse else rows).shape[1]
    return Plan(_best_tile(height, width, sparse), groups, rows, depth, width)


def _best_tile(height: int, width: int, sparse: bool) -> tuple[int, int]:
    """The tile that fits the registers and covers (height, width) in the fewest cycles."""

    def registers(rows: int, vectors: int) -> int:
        return rows * vectors + 1 + (0 if sparse else vectors)

    def cycles(shape: tuple[int, int]) -> float:
        rows, vectors = shape
        loads = rows * vectors + 2 if sparse else rows + vectors + 2
        # A core starts two multiply-adds a cycle, and each takes four.
        step = max(rows * vectors / 2, 4) + loads / 4
        return ceil(height / rows) * ceil(width / (vectors * LANES)) * step

    tiles = _SPARSE_TILES if sparse else _DENSE_TILES
    return min((shape for shape in tiles if registers(*shape) <= REGISTERS), key=cycles)
