"""Labels of pixel grids: as text, and from a file of their own."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from inkdigit.data.idx import is_idx, read_idx
from inkdigit.data.streams import MAX_SAMPLES, check_limit
from inkdigit.data.tables import (
    DELIMITERS,
    FULL_WIDTH,
    MAX_LINES,
    NUMBER,
    as_text,
    plain_name,
    read_lines,
    split_cells,
)
from inkdigit.errors import InkdigitError

LABEL_NAMES = frozenset(
    {"label", "labels", "text", "class", "digit", "target", "y", "category", "value", "number"}
)
INDEX_NAMES = frozenset(
    {"", "id", "index", "idx", "row", "imageid", "unnamed0", "file", "filename"}
)
MAX_LABEL_LENGTH = 64
MAX_HEAD_LINES = 50  # of title and header above the data
# How NumPy, pandas and MATLAB write a whole number that was held as a float.
WHOLE_FLOAT = re.compile(r"-?\d+[.,]0+|-?\d([.,]\d+)?[eE]\+0?\d", re.ASCII)


def label_array(values: Sequence[object] | np.ndarray, name: object) -> np.ndarray:
    """Labels as text, (n,). Text stays as it is; a number such as 7.0 becomes `7`."""
    if isinstance(values, list) and all(isinstance(value, str) for value in values):
        check_lengths(values, name)  # first, as the longest sets every label's size
    labels = np.asarray(values)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise InkdigitError(
            f"{name}: the labels have shape {labels.shape}. Give one label for each picture."
        )
    if labels.dtype.kind not in "iuf":
        return labels.astype(str)
    if not np.isfinite(labels).all():
        raise InkdigitError(f"{name}: a label is NaN or infinite. Remove those samples.")
    distinct, which = np.unique(labels, return_inverse=True)
    return np.array([str(value).removesuffix(".0") for value in distinct], str)[which]


def check_lengths(labels: Iterable[Any], name: object) -> None:
    check_limit(name, max(map(len, labels), default=0), MAX_LABEL_LENGTH, "characters in a label")


def cell_label(cell: str) -> str:
    """The label that a cell beside pixels stands for: `7.0` is `7`, while `007` stays."""
    cell = cell.translate(FULL_WIDTH)
    if WHOLE_FLOAT.fullmatch(cell) and (value := float(cell.replace(",", "."))).is_integer():
        return str(int(value))
    return cell


def read_labels(path: Path, count: int) -> np.ndarray:
    """`count` labels from an IDX file, or from text with one on each row."""
    labels = label_array(read_idx(path) if is_idx(path) else _text_labels(path, count), path)
    if len(labels) != count:
        raise InkdigitError(
            f"{path}: it has {len(labels):,} labels for {count:,} pictures. "
            "Give the labels of these pictures, one a row, with `label` as the header if any."
        )
    return labels


def _text_labels(path: Path, count: int) -> list[str]:
    rows = _read_rows(path)
    if len(rows) == 1 and len(rows[0][1]) == count:  # all on one line
        return [cell_label(cell) for cell in rows[0][1]]
    start, column = _find_labels([cells for _, cells in rows], count, path)
    for line, cells in rows[start:]:
        if column >= len(cells) or not cells[column]:
            raise InkdigitError(f"{path}: row {line} has no label. Fill it in.")
    return [cell_label(cells[column]) for _, cells in rows[start:]]


def _read_rows(path: Path) -> list[tuple[int, list[str]]]:
    """The number and cells of each row that is not blank."""
    lines, size = [], 0
    for line in islice(read_lines(path), MAX_LINES + 1):
        lines.append(line)
        size += len(line)
        check_limit(path, size, MAX_SAMPLES * MAX_LABEL_LENGTH, "bytes of labels")
    check_limit(path, len(lines), MAX_LINES, "lines")
    texts = {line: as_text(line, path) for line in set(lines)}  # few are distinct
    last = next((texts[line] for line in reversed(lines) if line.strip()), "")
    delimiter = next((mark for mark in DELIMITERS if mark in last), ",")
    cells = {line: split_cells(text, delimiter) for line, text in texts.items()}
    return [(number, cells[line]) for number, line in enumerate(lines, 1) if cells[line]]


def _find_labels(rows: list[list[str]], count: int, path: Path) -> tuple[int, int]:
    """The row at which labels start, and their column."""
    for index, cells in enumerate(rows[:MAX_HEAD_LINES]):
        named = [at for at, cell in enumerate(cells) if plain_name(cell) in LABEL_NAMES]
        # With a row for each picture, a `y` or `text` is a label like those around it.
        if named and (len(rows) != count or all(NUMBER.fullmatch(row[-1]) for row in rows[1:])):
            return index + 1, named[0]
    extra = len(rows) - count
    headed = 0 < extra <= MAX_HEAD_LINES and all(
        not NUMBER.fullmatch(cells[0]) and cells not in rows[extra:] for cells in rows[:extra]
    )
    start = extra if headed and plain_name(rows[extra - 1][-1]) not in INDEX_NAMES else 0
    width = max(map(len, rows[start:]), default=1)
    if width > 2 or (width == 2 and len({cells[0] for cells in rows[start:]}) < len(rows) - start):
        raise InkdigitError(
            f"{path}: it has {width} columns, and any could hold the labels. "
            "Put `label` above the right one."
        )
    return start, width - 1  # of two columns, the first names the picture
