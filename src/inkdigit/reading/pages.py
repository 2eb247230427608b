"""Reading a whole page: its numbers in order, with their rows and columns."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from inkdigit.model import Model
from inkdigit.model.pattern import Pattern
from inkdigit.reading.finds import Find, as_one, edges_of, read_words
from inkdigit.reading.orientation import upright
from inkdigit.reading.page import Number
from inkdigit.reading.sifting import sift
from inkdigit.vision.groups import groups_of, level_pairs
from inkdigit.vision.layout import Layout
from inkdigit.vision.tables import Table
from inkdigit.vision.words import find_words, in_lines

Cells = dict[tuple[int, int], list[Find]]  # by row and column

_OUTSIDE = (-1, -1)
# The share of numbers among the other cells of a row or column that shows what it is for.
_LABELS, _NUMBERS = 0.35, 0.6
_CLEAR = 0.85  # a number as sure as this stands even among labels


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
        layout, finds = upright(layout, self.model, self._finds)
        solid = [find for find in finds if not find.scrappiness]
        is_crop = not layout.tables and all(f.is_number for f in solid) and len(_lines(solid)) == 1
        (loose, words), tables = sift(finds, self.printed or is_crop), []
        for table in layout.tables:
            cells = _by_cell(table, loose)
            outside = cells.pop(_OUTSIDE, [])
            if _is_filled_like_a_table(cells):
                loose = outside
                if cells := _without_labels(cells, _by_cell(table, words)):
                    tables.append(_in_rows_of_writing(cells))
        if self.as_table and loose and not tables:
            tables, loose = [_in_columns(loose)], []
        return Findings(layout, finds, _in_order(tables, loose, layout, size))

    def _finds(self, layout: Layout) -> list[Find]:
        return read_words(layout, find_words(layout.marks, layout.rooms), self.model, self.pattern)


def _by_cell(table: Table, finds: list[Find]) -> Cells:
    cells: Cells = defaultdict(list)
    for find, (row, column) in zip(finds, table.cells(_centres(finds)).tolist(), strict=True):
        cells[row, column].append(find)
    return cells


def _centres(finds: list[Find]) -> np.ndarray:
    return edges_of(finds).reshape(-1, 2, 2).mean(1)


def _lines(finds: list[Find]) -> list[list[Find]]:
    return [[finds[each] for each in line] for line in in_lines(edges_of(finds))]


def _is_filled_like_a_table(cells: Cells) -> bool:
    """Lines that only frame the writing, like the margins of ruled paper, make no table."""
    crowded = [len(finds) > 1 and len(_lines(finds)) < len(finds) for finds in cells.values()]
    return sum(crowded) < 0.4 * len(cells)


def _without_labels(numbers: Cells, words: Cells) -> Cells:
    """Among labels, a doubtful number is a label. Among numbers, a word is a doubtful number."""
    cells = {place: own for place, own in (words | numbers).items() if place != _OUTSIDE}
    worth = {
        place: max((f.number_chance for f in numbers.get(place, [])), default=0) for place in cells
    }
    lines: dict[tuple[int, int], list[float]] = defaultdict(list)  # by axis and index
    for place, value in worth.items():
        for line in enumerate(place):
            lines[line].append(value)
    kept: Cells = {}
    for place, own in cells.items():
        shares = {
            line: (sum(lines[line]) - worth[place]) / (len(lines[line]) - 1)
            for line in enumerate(place)
            if len(lines[line]) > 1
        }
        is_heading = any(index == 0 and share < _LABELS for (_, index), share in shares.items())
        least = _NUMBERS if own[0].reading.printed > 0.5 else _LABELS
        values = list(shares.values()) or [0]
        is_among_numbers = max(values) > _NUMBERS and min(values) > least
        may_be_label = place[1] == 0 and own[0].aspect > 1.3
        is_clear = own[0].reading.confidence > _CLEAR and own[0].unread < 0.1 and place not in words
        if place in numbers and (is_clear or not is_heading):
            kept[place] = own
        elif place not in numbers and is_among_numbers and not may_be_label:
            kept[place] = [as_one(own).as_guess()]
    return kept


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
        lines = (
            in_lines(edges_of(finds)) if len(finds) > 1.5 * len(band) else [[*range(len(finds))]]
        )
        for offset, line in enumerate(lines):
            for index in line:
                result[row + added + offset, columns[index]].append(finds[index])
        added += len(lines) - 1
    return result


def _in_columns(finds: list[Find]) -> Cells:
    """A table with no rules: numbers that stand over one another are a column."""
    left, _, right, _ = edges_of(finds).T
    spare = np.median([find.height for find in finds]) * 0.25
    groups = groups_of(len(finds), *level_pairs(left - spare, right + spare))
    groups.sort(key=lambda group: left[group].min())
    columns = {index: column for column, group in enumerate(groups) for index in group.tolist()}
    cells: Cells = defaultdict(list)
    for row, line in enumerate(in_lines(edges_of(finds))):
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
