"""From rules to tables, and from a point to its row and column."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from inkdigit.vision.grids import crossings, grids_of
from inkdigit.vision.groups import groups_of, weighted_median
from inkdigit.vision.marks import Marks
from inkdigit.vision.strokes import Rules
from inkdigit.vision.tracing import Stroke

_FAR = 100_000
_BREAK = 14  # pixels from each side of a break in a line that count as drawn
SQUARES = 14  # in a row: with more, it may be squared paper
_NARROWEST = 0.7  # of a character: lines that lie closer are one border, drawn twice


@dataclass(frozen=True)
class Line:
    """A border, perhaps in several pieces. `along` is x for one that runs across, else y."""

    pieces: list[Stroke]

    @cached_property
    def _course(self) -> tuple[np.ndarray, np.ndarray]:
        """Points along it, the first and last far beyond its ends."""
        steps = np.concatenate([np.arange(each.start, each.end + 1, 4) for each in self.pieces])
        centres = np.concatenate([each.centres[::4] for each in self.pieces])
        order, rise = np.argsort(steps), _FAR * max(self.pieces, key=len).slope
        steps, centres = steps[order], centres[order]
        return (
            np.concatenate([steps[:1] - _FAR, steps, steps[-1:] + _FAR]),
            np.concatenate([centres[:1] - rise, centres, centres[-1:] + rise]),
        )

    def at(self, along: np.ndarray) -> np.ndarray:
        """Where it is, or would be if it went on."""
        return np.interp(along, *self._course)

    def covers(self, along: np.ndarray) -> np.ndarray:
        """Whether it is drawn there, as it is not through a merged cell."""
        reaches = [(each.start - _BREAK, each.end + _BREAK) for each in self.pieces]
        return np.any([(start <= along) & (along <= end) for start, end in reaches], 0)


@dataclass(frozen=True)
class Table:
    across: list[Line]  # from top to bottom, with the outer borders even if none is drawn
    down: list[Line]

    def cells(self, points: np.ndarray) -> np.ndarray:
        """The row and column of each x, y; both -1 outside the table. (n, 2)"""
        x, y = points.T
        rows = np.sum([line.at(x) < y for line in self.across], 0) - 1
        columns = np.sum([line.at(y) < x for line in self.down], 0) - 1
        cells = np.stack([rows, columns], 1)
        inside = (
            (cells.min(1) >= 0) & (rows < len(self.across) - 1) & (columns < len(self.down) - 1)
        )
        return np.where(inside[:, None], cells, -1)

    def rooms(self, points: np.ndarray) -> np.ndarray:
        """A number for each point's cell, in which merged cells count as one; 0 outside. (n,)"""
        x, y = points.T
        walls = np.sum([line.covers(y) & (line.at(y) < x) for line in self.down], 0)
        rows = self.cells(points)[:, 0]
        return np.where(rows < 0, 0, 1 + rows * (len(self.down) + 1) + walls)


def find_tables(rules: Rules, ruling: Rules, marks: Marks) -> list[Table]:
    """The tables that rules, and perhaps the paper's ruling, make. The highest is first."""
    lines, has_lent_rows = _table_lines(rules, ruling, marks.usual_size)
    tables = []
    for grid in sorted(_grids(lines), key=lambda each: each.edges[1]):
        grid = grid if has_lent_rows else _without_ghosts(grid)
        if not grid.across or not grid.down:
            continue
        left, _, right, _ = grid.edges
        size = marks.inside(grid.edges).usual_size or marks.usual_size
        across = _with_open_sides(_lines(grid.across, size), grid.down, size)
        down = _lines(grid.down, size)
        down = down if has_lent_rows else _with_open_sides(down, grid.across, size)
        is_column = len(across) > 2 and not has_lent_rows and size < right - left < 8 * size
        if len(across) > 1 and len(down) > (1 if is_column else 2) and right - left > 2 * size:
            tables.append(Table(across, down))
    return [table for table in tables if not _is_ignored(table, marks)]


def _is_ignored(table: Table, marks: Marks) -> bool:
    """Whether writing runs over many small cells. Beside pencil, squared paper is not faint."""
    if max(len(table.across), len(table.down)) <= SQUARES:
        return False
    characters = marks.take(marks.sizes.max(1) > 0.6 * marks.usual_size)
    first, last = (table.cells(characters.centres + s * characters.sizes) for s in (-0.3, 0.3))
    share = 0.25 if min(len(table.across), len(table.down)) > SQUARES else 0.45
    return bool((first != last).any(1).sum() > share * len(characters))


def _without_ghosts(grid: Rules) -> Rules:
    least = grid.level / 4
    return grid.where(lambda each: each.level > least)


def _table_lines(rules: Rules, ruling: Rules, size: float) -> tuple[Rules, bool]:
    """The lines that tables are made of, and whether their rows are lent by ruled paper."""
    ruling = Rules(*(_long(side) for side in (ruling.across, ruling.down)))
    row, column, width = _pitch(ruling.across), _pitch(ruling.down), _extent(ruling.across)
    is_squared = 0.85 * row < column < min(1.18 * row, max(2.2 * size, width / SQUARES))
    both = rules + ruling
    if is_squared or not ruling or not both.down or not both.across:
        return rules, False
    left, top, right, bottom = both.edges
    if width < right - left + size and _extent(ruling.down) < bottom - top + size:
        return both, False  # the faint lines end at the outer borders: they are the table's own
    if len(rules.across) > 2 and len(rules.down) > 1:
        return rules, False
    down = [each for each in rules.down if len(each) < 0.9 * (bottom - top)]
    return Rules(both.across, both.down if len(both.down) - len(down) > 3 else down), True


def _long(strokes: list[Stroke]) -> list[Stroke]:
    least = max(0.25 * _extent(strokes), 100)
    return [each for each in strokes if len(each) > least]


def _extent(strokes: list[Stroke]) -> float:
    lengths = np.array([len(each) for each in strokes])
    return weighted_median(lengths, lengths)


def _pitch(strokes: list[Stroke]) -> float:
    """The usual distance from line to line; 0 if they are few."""
    longest = max(map(len, strokes), default=0)
    places = sorted(each.centres.mean() for each in strokes if len(each) > 0.4 * longest)
    steps = np.diff(places)
    return float(np.median(steps[steps > 5])) if (steps > 5).sum() >= 7 else 0.0


def _grids(rules: Rules) -> list[Rules]:
    """Lines that hang together, and rows of separate boxes of one size."""
    grids = [rules.part(*each) for each in grids_of(crossings(rules))]
    if not grids:
        return []
    edges = np.array([grid.edges for grid in grids])
    heights = edges[:, 3] - edges[:, 1]
    is_strip = np.array([_is_one_row(grid) for grid in grids])
    gaps = edges[:, 0] - edges[:, None, 2]
    level = (np.abs(edges[:, 1::2] - edges[:, None, 1::2]) < 0.3 * heights[:, None]).all(2)
    beside = (is_strip | is_strip[:, None]) & level & (gaps > 0) & (gaps < 0.7 * heights)
    return [
        Rules(
            [s for i in group for s in grids[i].across], [s for i in group for s in grids[i].down]
        )
        for group in groups_of(len(grids), *np.nonzero(beside))
    ]


def _is_one_row(grid: Rules) -> bool:
    places = np.array([each.centres.mean() for each in grid.across])
    return len(grid.down) > 1 and np.diff(np.sort(places)).max(initial=0) >= 0.7 * np.ptp(places)


def _lines(strokes: list[Stroke], size: float) -> list[Line]:
    """The borders that strokes make, in order."""
    starts, ends = np.array([(each.start, each.end) for each in strokes]).T
    middles, centres = (starts + ends) / 2, np.array([s.centres[len(s) // 2] for s in strokes])
    # Each stroke is compared with the longer ones, whose slopes can be trusted further.
    apart = np.abs([Line([each]).at(middles) - centres for each in strokes])
    reach = max(_NARROWEST * size, min(0.4 * min(map(len, strokes)), size))  # as between boxes
    same = np.nonzero((apart < reach) & ((ends - starts)[:, None] >= ends - starts))
    lines = [Line([strokes[each] for each in group]) for group in groups_of(len(strokes), *same)]
    lengths = [sum(map(len, line.pieces)) for line in lines]
    lines = [
        line
        for line, length in zip(lines, lengths, strict=True)
        if length > 0.3 * np.median(lengths)
    ]
    middle = np.array([(starts.min() + ends.max()) / 2])
    return sorted(lines, key=lambda line: line.at(middle)[0])


def _with_open_sides(lines: list[Line], others: list[Stroke], size: float) -> list[Line]:
    """With an outer border wherever `others` reach well beyond the outermost line."""
    longest = max(map(len, others))
    long = [each for each in others if len(each) > 0.6 * longest]
    first, last, middle = np.median([(s.start, s.end, s.centres.mean()) for s in long], 0)
    places = np.array([line.at(np.array([middle]))[0] for line in lines])
    room = max(1.2 * size, 0.45 * np.diff(places).min() if len(lines) > 1 else 0)
    before = [_shifted(lines[0], first - places[0] - size / 2)] * bool(places[0] - first > room)
    after = [_shifted(lines[-1], last - places[-1] + size / 2)] * bool(last - places[-1] > room)
    return before + lines + after


def _shifted(line: Line, shift: float) -> Line:
    return Line([replace(s, centres=s.centres + shift) for s in line.pieces])
