"""The compiled loops that dense and convolution layers share.

Operands are flat arrays. A *table* lists where things start in them: one row for each operand, one
column for each value of an index. `einsum.py` derives the tables from ordinary NumPy views.
"""

import numpy as np

from inkdigit.nn.runtime import tile
from inkdigit.nn.runtime.program import kernel
from inkdigit.nn.runtime.tile import LANES, WORD, at

Floats = np.ndarray
Table = np.ndarray

COPY_VECTORS = 4
DEPTH_BLOCK = 256  # Terms summed in one visit to a tile: few enough that their `b` stays in cache.


@kernel
def product(
    tile_rows: int,
    tile_vectors: int,
    a: Floats,
    b: Floats,
    out: Floats,
    bias: Floats,
    groups: Table,
    rows: Table,
    depth: Table,
    width: int,
    adding: int,
) -> None:
    """out[g, i, j] = bias[j] + the sum over k of a[g, i, k] * b[g, k, j], for j below `width`.

    The tables are groups (a, b, out), rows (a, out) and depth (a, b). `bias` may be empty.
    """
    blank = tile.zeros(tile_rows, tile_vectors)
    height, terms = rows.shape[1], depth.shape[1]
    a_depth, b_depth = depth[0], depth[1]
    block = -(-terms // -(-terms // DEPTH_BLOCK))
    for group in range(groups.shape[1]):
        a_group, b_group, out_group = groups[0, group], groups[1, group], groups[2, group]
        for first in range(0, terms, block):
            for column in range(0, width, tile_vectors * LANES):
                for row in range(0, height, tile_rows):
                    sums = blank
                    if first == 0 and bias.size:
                        sums = tile.load(blank, bias, (0,), column)
                    starts = tile.starts_in(blank, rows[0], row, height - row)
                    for k in range(first, min(first + block, terms)):
                        a_at, b_at = a_group + at(a_depth, k), b_group + column + at(b_depth, k)
                        sums = tile.add_outer(sums, a, starts, a_at, b, b_at)
                    starts = tile.starts_in(blank, rows[1], row, height - row)
                    add = adding != 0 or first > 0
                    tile.store(
                        sums, out, starts, out_group + column, height - row, width - column, add
                    )


@kernel
def sparse_product(
    tile_groups: int,
    tile_vectors: int,
    a: Floats,
    b: Floats,
    out: Floats,
    bias: Floats,
    groups: Table,
    rows: Table,
    depth: Table,
    width: int,
    adding: int,
) -> None:
    """`product`, skipping the zeros of an `a` that is contiguous in k and the same for all g."""
    blank = tile.zeros(tile_groups, tile_vectors)
    count, terms, b_depth = groups.shape[1], depth.shape[1], depth[1]
    # A plain matrix's rows are shared by all of `a`, so a few at a time are kept in cache.
    block = WORD if count == 1 else terms
    for group in range(0, count, tile_groups):
        b_starts = tile.starts_in(blank, groups[1], group, count - group)
        out_starts = tile.starts_in(blank, groups[2], group, count - group)
        for column in range(0, width, tile_vectors * LANES):
            for first in range(0, terms, block):
                for row in range(rows.shape[1]):
                    sums, a_row = blank, rows[0, row]
                    if first == 0 and bias.size:
                        sums = tile.load(blank, bias, (0,), column)
                    for word in range(first, min(first + block, terms), WORD):
                        bits = tile.nonzero_bits(a, a_row + word, terms - word)
                        while bits:
                            k = word + tile.lowest_bit(bits)
                            bits &= bits - 1
                            b_rows = tile.load(blank, b, b_starts, at(b_depth, k) + column)
                            sums = tile.add_scaled(sums, at(a, a_row + k), b_rows)
                    out_at, add = rows[1, row] + column, adding != 0 or first > 0
                    tile.store(sums, out, out_starts, out_at, count - group, width - column, add)


@kernel
def sparse_outer(a: Floats, b: Floats, out: Floats, height: int, width: int, adding: int) -> None:
    """Write or add a[i] * b[j] to out[i, j], but only where a[i] is not zero."""
    blank = tile.zeros(1, 2)
    for word in range(0, height, WORD):
        bits = tile.nonzero_bits(a, word, height - word)
        while bits:
            i = word + tile.lowest_bit(bits)
            bits &= bits - 1
            for j in range(0, width, 2 * LANES):
                row = tile.add_scaled(blank, at(a, i), tile.load(blank, b, (0,), j))
                tile.store(row, out, (i * width,), j, 1, width - j, adding != 0)


@kernel
def transpose(source: Floats, target: Floats, source_rows: Table, target_rows: Table) -> None:
    """target[j, i] = source[i, j], for the matrices whose rows start where the lists say."""
    blank = tile.zeros(LANES, 1)
    height, width = len(source_rows), len(target_rows)
    for j in range(0, width, LANES):
        target_starts = tile.starts_in(blank, target_rows, j, width - j)
        for i in range(0, height, LANES):
            square = tile.load(blank, source, tile.starts_in(blank, source_rows, i, height - i), j)
            square = tile.transposed(square)
            tile.store(square, target, target_starts, i, width - j, height - i, False)


@kernel
def copy(source: Floats, target: Floats, rows: Table, width: int, adding: int) -> None:
    """Copy or add rows of `width` values. The table is (source, target)."""
    blank = tile.zeros(1, COPY_VECTORS)
    for row in range(rows.shape[1]):
        source_start, target_start = (rows[0, row],), (rows[1, row],)
        for column in range(0, width, COPY_VECTORS * LANES):
            values = tile.load(blank, source, source_start, column)
            tile.store(values, target, target_start, column, 1, width - column, adding != 0)


@kernel
def clear(values: Floats) -> None:
    for i in range(values.size):
        values[i] = 0
