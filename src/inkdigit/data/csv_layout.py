"""Working out how a CSV of pixels is laid out: its delimiter, header, label column and shape."""

import codecs
import math
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path

from inkdigit.data.labels import INDEX_NAMES, LABEL_NAMES, MAX_HEAD_LINES
from inkdigit.data.streams import MAX_PIXELS, MAX_SAMPLES
from inkdigit.data.tables import DELIMITERS, NUMBER, as_text, plain_name, read_lines, split_cells
from inkdigit.errors import InkdigitError

FEWEST_PIXELS = 9
ROWS_TO_AGREE = 5  # the width is that of most of the first rows, so that a bad one gets the blame
HEADER_SHARE = 0.9  # of that width: a header that does not quite fit is still no title
COUNTING_SHARE = 0.75  # of a numbered header's cells are one more than the cell before
MISSING = frozenset({"nan", "na", "null", "none"})  # a row of these is a bad picture, not a header
# An end column holds labels if it differs from its neighbour this many times as often as the other
# end does, and in this share of the rows. With so many such rows, the rest need not be seen.
LABEL_ODDS, LABEL_SHARE, ENOUGH_ROWS = 3, 0.05, 500


@dataclass(frozen=True)
class Layout:
    delimiter: str
    head_lines: int  # title and header, above the first picture
    width: int  # cells in a row
    pixels: range  # the columns that hold them
    label: int | None  # the column that holds it
    shape: tuple[int, int]
    order: list[int] | None  # which of those columns holds each pixel, if they are out of order


@dataclass(frozen=True)
class Head:
    """What the top of the file shows."""

    path: Path
    delimiter: str
    lines: int
    width: int
    names: list[str]  # one for each column, or none


def find_layout(
    path: Path, label_column: str | int | None, shape: tuple[int, int] | None
) -> Layout:
    head = _read_head(path)
    pixels, others = _columns_by_name(head)
    if label_column is not None:
        label = _chosen_column(head, str(label_column), pixels, others)
    elif others:
        label = _named_label(head, others)
    elif _shape_of(len(pixels) - 1, shape):
        label = _label_end(head, pixels)
    else:
        label = None
    if label is not None and label in pixels:
        pixels = max(range(pixels.start, label), range(label + 1, pixels.stop), key=len)
    found = _shape_of(len(pixels), shape)
    if found is None:
        wanted = f"a picture of {shape[0]} by {shape[1]}" if shape else "a square picture"
        raise InkdigitError(
            f"{path}: rows have {head.width} cells, and {len(pixels)} pixels do not make {wanted}. "
            "Give the size with --shape HEIGHTxWIDTH, or the label with --label-column."
        )
    return Layout(
        head.delimiter, head.lines, head.width, pixels, label, found, _order(head, pixels)
    )


def _order(head: Head, pixels: range) -> list[int] | None:
    """Sorting columns by name, as some tools do, puts `pixel10` before `pixel2`."""
    numbers = [re.findall(r"\d{1,9}", name) for name in head.names[pixels.start : pixels.stop]]
    if any(len(found) != 1 for found in numbers):
        return None
    order = sorted(range(len(numbers)), key=lambda column: int(numbers[column][0]))
    return None if order == sorted(order) else order


def _shape_of(pixels: int, shape: tuple[int, int] | None) -> tuple[int, int] | None:
    shape = shape or (math.isqrt(pixels), math.isqrt(pixels))
    return shape if shape[0] * shape[1] == pixels > 0 else None


def _read_head(path: Path) -> Head:
    lines = (as_text(line, path) for line in islice(read_lines(path), MAX_HEAD_LINES))
    above: list[str] = []
    for line in lines:
        for delimiter in DELIMITERS + " ":
            if _is_picture(split_cells(line, delimiter)):
                return _head(path, delimiter, above, chain([line], lines))
        above.append(line)
    raise InkdigitError(
        f"{path}: found no rows of pixels. Give a CSV with a picture on each row, "
        "an IDX file, or a folder or zip of pictures."
    )


def _head(path: Path, delimiter: str, above: list[str], body: Iterator[str]) -> Head:
    """Of the lines above the pictures, a header is as wide as they are; the rest is a title."""
    rows = filter(None, (split_cells(line, delimiter) for line in body))
    width = Counter(map(len, islice(rows, ROWS_TO_AGREE))).most_common(1)[0][0]
    for line in reversed(above):
        names = split_cells(line.removeprefix("# "), delimiter)  # NumPy writes it as a comment
        if len(names) >= HEADER_SHARE * width:
            return Head(path, delimiter, len(above), len(names), names)
    return Head(path, delimiter, len(above), width, [])


def _is_picture(cells: list[str]) -> bool:
    """Whether a row is mostly numbers, and not the header 0, 1, 2... that pandas writes."""
    numbers = [cell for cell in cells if NUMBER.fullmatch(cell) or plain_name(cell) in MISSING]
    counting = sum(a.isdecimal() and b == str(int(a[:9]) + 1) for a, b in pairwise(numbers))
    mostly_numbers = len(numbers) >= max(FEWEST_PIXELS - 1, len(cells) / 2)
    return mostly_numbers and counting < COUNTING_SHARE * len(numbers)


def _columns_by_name(head: Head) -> tuple[range, list[int]]:
    """The columns named like pixels (`pixel7`, `3x12`), and the others that are no mere index."""
    kinds = [re.sub(r"\d+", "#", name.casefold()) for name in head.names]
    usual, count = Counter(kinds).most_common(1)[0] if kinds else ("", 0)
    if count > head.width / 2:
        alike = [column for column, kind in enumerate(kinds) if kind == usual]
    else:
        known = LABEL_NAMES - {"y"} | INDEX_NAMES  # Y is also one of a spreadsheet's columns
        named = {column for column, name in enumerate(head.names) if plain_name(name) in known}
        alike = [column for column in range(head.width) if column not in named]
    pixels = range(alike[0], alike[-1] + 1) if alike else range(head.width)
    return pixels, [
        column
        for column, name in enumerate(head.names)
        if column not in pixels and plain_name(name) not in INDEX_NAMES
    ]


def _chosen_column(head: Head, choice: str, pixels: range, others: list[int]) -> int | None:
    columns = [pixels[0], pixels[-1], *others]
    choices: dict[str, int | None] = {str(column + 1): column for column in range(head.width)}
    choices |= {
        name.casefold(): column for column, name in enumerate(head.names) if not name.isdigit()
    }
    choices |= {"first": min(columns), "last": max(columns), "none": None}
    if choice.casefold() not in choices:
        raise InkdigitError(
            f"{head.path}: there is no column {choice!r}. Give --label-column first, last, none, "
            f"a name from the header or a number from 1 to {head.width}."
        )
    return choices[choice.casefold()]


def _named_label(head: Head, others: list[int]) -> int:
    likely = [column for column in others if plain_name(head.names[column]) in LABEL_NAMES]
    candidates = likely or others
    if len(candidates) > 1:
        names = " or ".join(repr(head.names[column]) for column in candidates[:4])
        raise InkdigitError(
            f"{head.path}: the label could be in column {names}. Say which with --label-column."
        )
    return candidates[0]


def _label_end(head: Head, columns: range) -> int:
    """The end that holds labels. A corner pixel is paper, like its neighbour; a label is not."""
    delimiter = None if head.delimiter == " " else head.delimiter.encode()
    rows = first = last = 0
    most = min(MAX_SAMPLES, MAX_PIXELS // head.width)
    for line in islice(read_lines(head.path), head.lines, most):
        left = line.split(delimiter, columns.start + 2)[columns.start : -1]
        right = line.rstrip(b' \t;|,"').rsplit(delimiter, head.width - columns.stop + 2)[1:3]
        if len(left) == len(right) == 2:
            rows += 1
            first += _value(left[0]) != _value(left[1])
            last += _value(right[0]) != _value(right[1])
            if abs(first - last) >= max(ENOUGH_ROWS, rows / 2):
                break
    if max(first, last) > max(LABEL_ODDS * min(first, last), LABEL_SHARE * rows):
        return columns[0] if first > last else columns[-1]
    raise InkdigitError(
        f"{head.path}: the rows do not show whether the label comes first or last. "
        "Say which with --label-column first or --label-column last."
    )


def _value(cell: bytes) -> float | bytes:
    bare = cell.removeprefix(codecs.BOM_UTF8).strip(b' \t"')
    try:
        return float(bare.replace(b",", b"."))
    except ValueError:
        return bare
