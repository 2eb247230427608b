"""Reading a whole page: its numbers in order, with their rows and columns."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from inkdigit.model import Model
from inkdigit.model.pattern import Pattern
from inkdigit.reading.finds import Find, as_one, numbers_among, read_words, upright
from inkdigit.reading.page import Number
from inkdigit.vision.groups import groups_of, level_pairs
from inkdigit.vision.layout import Layout
from inkdigit.vision.words import find_words, in_lines

Cells = dict[tuple[int, int], list[Find]]  # by row and column


class Findings(NamedTuple):
    layout: Layout  # upright
    finds: list[Find]  # every word that was read
    numbers: tuple[Number, ...]


@dataclass(frozen=True)
class PageReader:
    model: Model
    pattern: Pattern | None
    printed: bool  # whether type is wanted too
    as_table: bool  # whether numbers outside any grid are set in columns too

    def read(self, layout: Layout, size: tuple[int, int]) -> Findings:
        """`size` is the picture's width and height."""
        layout, finds = upright(layout, self._finds)
        is_crop = (
            all(find.is_number or find.is_slight for find in finds) and len(_lines(finds)) == 1
        )
        loose = numbers_among(finds, self.printed or (is_crop and not layout.tables))
        tables = []
        for table in layout.tables:
            cells: Cells = defaultdict(list)
            for find, (row, column) in zip(
                loose, table.cells(_centres(loose)).tolist(), strict=True
            ):
                cells[row, column].append(find)
            outside = cells.pop((-1, -1), [])
            if _is_filled_like_a_table(cells):
                words = [find for find in finds if not find.is_number and not find.is_slight]
                _flag_words_among_numbers(cells, words, table.cells(_centres(words)))
                tables.append(_in_rows_of_writing(cells))
                loose = outside
        if self.as_table and loose and not tables:
            tables, loose = [_in_columns(loose)], []
        return Findings(layout, finds, _in_order(tables, loose, layout, size))

    def _finds(self, layout: Layout) -> list[Find]:
        rooms = np.zeros(len(layout.marks), int)
        for table in layout.tables:
            own = table.rooms(layout.marks.centres)
            rooms = np.where(own > 0, own + rooms.max(initial=0), rooms)
        return read_words(layout, find_words(layout.marks, rooms), self.model, self.pattern)


def _edges(finds: list[Find]) -> np.ndarray:
    return np.array([find.edges for find in finds]).reshape(-1, 4)


def _centres(finds: list[Find]) -> np.ndarray:
    return _edges(finds).reshape(-1, 2, 2).mean(1)


def _lines(finds: list[Find]) -> list[list[Find]]:
    return [[finds[each] for each in line] for line in in_lines(_edges(finds))]


def _is_filled_like_a_table(cells: Cells) -> bool:
    """Lines that only frame the writing, like the margins of ruled paper, make no table."""
    crowded = [len(finds) > 1 and len(_lines(finds)) < len(finds) for finds in cells.values()]
    return sum(crowded) < 0.4 * len(cells)


def _flag_words_among_numbers(cells: Cells, words: list[Find], places: np.ndarray) -> None:
    """Writing with numbers above it and to its left is more likely a bad number than a label."""
    filled = set(cells)
    for word, (row, column) in zip(words, places.tolist(), strict=True):
        above = sum(r < row and c == column for r, c in filled)
        below = sum(r > row and c == column for r, c in filled)
        beside = sum(r == row for r, _ in filled)
        is_among = beside and (above or below or any(r == row and c < column for r, c in filled))
        if (row, column) not in filled and is_among and word.reading.printed < 0.5:
            cells[row, column] = [
                replace(word, reading=replace(word.reading, confidence=0.0)).flagged()
            ]


def _in_rows_of_writing(cells: Cells) -> Cells:
    """Where columns are ruled and rows are not, each line of writing is a row."""
    bands: dict[int, dict[int, list[Find]]] = defaultdict(dict)
    for (row, column), finds in sorted(cells.items()):
        bands[row][column] = finds
    result: Cells = defaultdict(list)
    added = 0
    for row, band in bands.items():
        finds = [find for cell in band.values() for find in cell]
        columns = [column for column, cell in band.items() for _ in cell]
        lines = in_lines(_edges(finds)) if len(finds) > 1.5 * len(band) else [[*range(len(finds))]]
        for offset, line in enumerate(lines):
            for index in line:
                result[row + added + offset, columns[index]].append(finds[index])
        added += len(lines) - 1
    return result


def _in_columns(finds: list[Find]) -> Cells:
    """A table with no rules: numbers that stand over one another are a column."""
    left, _, right, _ = _edges(finds).T
    spare = np.median([find.height for find in finds]) * 0.25
    groups = groups_of(len(finds), *level_pairs(left - spare, right + spare))
    groups.sort(key=lambda group: left[group].min())
    columns = {index: column for column, group in enumerate(groups) for index in group.tolist()}
    cells: Cells = defaultdict(list)
    for row, line in enumerate(in_lines(_edges(finds))):
        for index in line:
            cells[row, columns[index]].append(finds[index])
    return cells


def _in_order(
    tables: list[Cells], loose: list[Find], layout: Layout, size: tuple[int, int]
) -> tuple[Number, ...]:
    """Lines and whole tables from the top down."""
    Line = list[tuple[Find, dict[str, int]]]
    blocks: list[tuple[float, list[Line]]] = [
        (_centres(line)[:, 1].mean(), [[(find, {}) for find in line]]) for line in _lines(loose)
    ]
    for index, cells in enumerate(tables):
        rows: dict[int, Line] = defaultdict(list)
        for (row, column), finds in sorted(cells.items()):
            rows[row].append((as_one(finds), {"table": index, "row": row, "column": column}))
        blocks.append((_centres(cells[min(cells)])[0, 1], list(rows.values())))
    lines = [line for _, block in sorted(blocks, key=lambda block: block[0]) for line in block]
    return tuple(
        Number.of(find.reading, layout.view.box_in_picture(find.edges, size), index, **place)
        for index, line in enumerate(lines)
        for find, place in line
    )
