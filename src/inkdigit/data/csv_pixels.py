"""CSV with a picture on each row, parsed block by block on all cores."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from inkdigit.data import csv_parser
from inkdigit.data.csv_layout import Layout, find_layout
from inkdigit.data.grids import SLACK
from inkdigit.data.labels import cell_label, check_lengths, label_array
from inkdigit.data.streams import check_limit, check_size
from inkdigit.data.tables import MAX_LINES, Piece, as_text, read_pieces
from inkdigit.errors import InkdigitError
from inkdigit.executors import Threads

SHOWN_BYTES = 20  # of a bad cell, in its message


@dataclass(frozen=True)
class Block:
    """A parsed piece of the file, up to its first fault."""

    pixels: np.ndarray  # (rows, pixels) uint8
    rows: np.ndarray  # (rows,) csv_parser.ROW
    labels: list[bytes]
    lines: int
    share: float  # of the file, up to its end
    fault: str | None  # what is wrong with the line after those


def read_csv(
    path: Path, label_column: str | int | None = None, shape: tuple[int, int] | None = None
) -> tuple[np.ndarray, np.ndarray | None]:
    """The pictures, (n, height, width) uint8, and their labels if the file has them."""
    layout = find_layout(path, label_column, shape)
    pixels = bytearray()  # grows in place, where joining the blocks would double the memory
    row_notes, line = [], layout.head_lines + 1
    labels: list[str] = []
    texts: dict[bytes, str] = {}
    for block in Threads().map(_parse_block, _body(path, layout.head_lines), layout):
        if block.fault:
            raise InkdigitError(f"{path}: row {line + block.lines}{block.fault}")
        pixels += block.pixels.data
        check_size(path, len(pixels) // len(layout.pixels), len(pixels), block.share)
        block.rows["line"] += line
        row_notes.append(block.rows)
        line += block.lines
        check_limit(path, line - 1, MAX_LINES, "lines")
        new_cells = set(block.labels) - texts.keys()
        for cell in new_cells:
            texts[cell] = cell_label(as_text(cell, path).strip().replace('""', '"'))
        check_lengths(map(texts.__getitem__, new_cells), path)
        labels += map(texts.__getitem__, block.labels)
    grid, rows = (
        np.frombuffer(pixels, np.uint8).reshape(-1, *layout.shape),
        np.concatenate(row_notes),
    )
    _settle_scale(grid, rows, path)
    if layout.label is None or not any(labels):
        return grid, None
    if "" in labels:
        raise InkdigitError(
            f"{path}: row {rows['line'][labels.index('')]}, column {layout.label + 1}: "
            "the label is missing. Fill it in, or remove the row."
        )
    return grid, label_array(labels, path)


def _body(path: Path, head_lines: int) -> Iterator[Piece]:
    pieces = read_pieces(path)
    for text, share in pieces:
        lines = text.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)
        if len(lines) > head_lines:
            yield Piece(b"".join(lines[head_lines:]), share)
            break
        head_lines -= len(lines)
    yield from pieces


def _parse_block(layout: Layout, piece: Piece) -> Block:
    text = piece.text
    most = len(text) // (2 * len(layout.pixels)) + 1  # a pixel takes a digit and a delimiter
    pixels, rows = np.empty((most, len(layout.pixels)), np.uint8), np.zeros(most, csv_parser.ROW)
    label = -1 if layout.label is None else layout.label
    count, lines, fault, column, start, end = csv_parser.parse_rows(
        np.frombuffer(text, np.uint8),
        ord(layout.delimiter),
        layout.width,
        layout.pixels.start,
        label,
        pixels,
        rows,
    )
    rows = rows[:count].copy()
    labels = [text[start:end] for start, end in rows[["label_start", "label_end"]].tolist()]
    cell = text[start:end][:SHOWN_BYTES].decode(errors="replace")
    faults = {
        csv_parser.BAD_PIXEL: f", column {column + 1}: {repr(cell) if cell else 'an empty cell'} "
        "is not a pixel. Give a number from 0 to 255.",
        csv_parser.TOO_FEW_CELLS: f" ends after column {column} of {layout.width}. "
        "Complete the row, or remove it.",
        csv_parser.TOO_MANY_CELLS: f", column {column + 1}: {cell!r} lies beyond the other rows' "
        f"{layout.width} columns. Remove what is extra.",
    }
    pixels = pixels[:count] if layout.order is None else pixels[:count].take(layout.order, axis=1)
    return Block(pixels, rows, labels, lines, piece.share, faults.get(fault))


def _settle_scale(grid: np.ndarray, rows: np.ndarray, path: Path) -> None:
    """The parser scaled up each row that lay within 0-1. Undo that if the file runs to 255."""
    large = rows["peak"] > 1 + SLACK
    small = ~large & (rows["peak"] > 0)
    if not large.any():
        return
    if small.sum() >= large.sum():  # one slip must not turn every other picture blank
        odd = rows[large.argmax()]
        raise InkdigitError(
            f"{path}: row {odd['line']}, column {odd['peak_column'] + 1}: {odd['peak']:g} is too "
            "large, as most rows run from 0 to 1. Use one scale for the whole file."
        )
    grid[small] = grid[small] > 127
