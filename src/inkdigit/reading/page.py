"""What reading gives: a page of numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

from inkdigit.model.decoding import Alternative, Reading
from inkdigit.vision.ink import Box

_PLACES = ("table", "row", "column", "field")
_DECIMALS = 4


@dataclass(frozen=True)
class Number:
    """One number. Writing that could not be read has empty `text` and `review` set."""

    text: str
    confidence: float
    review: bool
    line: int
    box: Box  # x, y, width, height in the picture as displayed
    alternatives: tuple[Alternative, ...] = ()
    table: int | None = None
    row: int | None = None
    column: int | None = None
    field: str | None = None  # its name in a template

    @classmethod
    def of(cls, reading: Reading, box: Box, line: int = 0, **place: Any) -> Number:
        return cls(
            reading.text,
            reading.confidence,
            reading.review,
            line,
            box,
            reading.alternatives,
            **place,
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "confidence": round(self.confidence, _DECIMALS),
            "review": self.review,
            "line": self.line,
            "box": list(self.box),
            "alternatives": [
                {"text": other.text, "confidence": round(other.confidence, _DECIMALS)}
                for other in self.alternatives
            ],
        } | {name: value for name in _PLACES if (value := getattr(self, name)) is not None}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Number:
        alternatives = tuple(Alternative(**other) for other in data.get("alternatives", ()))
        typed: dict[str, Any] = {"box": tuple(data["box"]), "alternatives": alternatives}
        return cls(**data | typed)


class Row(NamedTuple):
    """A line of a page as a spreadsheet has it. `row` is the table's row, or else the line."""

    table: int | None
    row: int
    cells: list[Number | None]


@dataclass(frozen=True)
class Page:
    """The numbers of one picture, in reading order."""

    file: str
    page: int = 1
    numbers: tuple[Number, ...] = ()
    error: str | None = None
    size: tuple[int, int] = (0, 0)  # width and height as displayed
    turn: int = 0  # degrees anticlockwise that set the writing upright
    fields: tuple[str, ...] = ()  # the template's, if one was used
    problems: tuple[str, ...] = ()  # with the template: no match, or sums that do not add up

    @property
    def text(self) -> str:
        """A line of text for each line of numbers. Tabs divide cells, so empty ones show."""
        return "\n".join(
            "\t".join(cell.text if cell else "" for cell in cells).rstrip("\t")
            if self.fields or table is not None
            else " ".join(cell.text for cell in cells if cell and cell.text)
            for table, _, cells in self.grid()
        )

    def rows(self) -> list[list[Number | None]]:
        """The page as rows of cells, with None for an empty one."""
        return [row.cells for row in self.grid()]

    def grid(self) -> Iterator[Row]:
        """The same rows with their places. With a template there is one, in its fields' order."""
        if self.fields:
            by_field = {number.field: number for number in self.numbers}
            yield Row(None, 0, [by_field.get(name) for name in self.fields])
            return
        above = Row(None, 0, [])
        for line, group in groupby(self.numbers, lambda number: number.line):
            numbers = list(group)
            table, row = numbers[0].table, numbers[0].row
            if row is None:
                yield Row(None, line, [*numbers])
                continue
            if above.table == table:
                yield from (Row(table, empty, []) for empty in range(above.row + 1, row))
            by_column = {number.column or 0: number for number in numbers}
            above = Row(table, row, [by_column.get(each) for each in range(max(by_column) + 1)])
            yield above

    def with_number(self, text: str, box: Box, field: str | None = None) -> Page:
        """The page with a number that reading missed, put in its line, cell or field."""
        new = Number(text, 1.0, False, 0, box, field=field)
        others = [number for number in self.numbers if field is None or number.field != field]
        if not self.fields:
            new, others = self._placed(new)
        numbers = sorted(
            [*others, new], key=lambda each: (each.line, each.column or 0, self._centre(each)[0])
        )
        return replace(self, numbers=tuple(numbers))

    def _placed(self, new: Number) -> tuple[Number, list[Number]]:
        """`new` with its place, taken from its neighbours, and the numbers that make way for it."""
        (x, y), size = self._centre(new), new.box[2 if self.turn % 180 else 3]
        others = list(self.numbers)
        beside = [each for each in others if abs(self._centre(each)[1] - y) < 0.6 * size]
        if not beside:
            line = 1 + max((each.line for each in others if self._centre(each)[1] < y), default=-1)
            moved = [replace(each, line=each.line + (each.line >= line)) for each in others]
            return replace(new, line=line), moved
        mate = min(beside, key=lambda each: abs(self._centre(each)[0] - x))
        new = replace(new, line=mate.line, table=mate.table, row=mate.row)
        if mate.table is None:
            return new, others
        table = [each for each in others if each.table == mate.table]
        nearest = min(table, key=lambda each: abs(self._centre(each)[0] - x))
        column, taken = nearest.column or 0, {each.column for each in table if each.row == mate.row}
        step = -1 if x < self._centre(nearest)[0] and column and column - 1 not in taken else 1
        while column in taken:
            column += step
        return replace(new, column=column), others

    def _centre(self, number: Number) -> tuple[float, float]:
        """The middle of a number's box once the page is upright."""
        x, y, width, height = turned_box(number.box, self.size, self.turn)
        return x + width / 2, y + height / 2

    def to_dict(self) -> dict[str, Any]:
        """The page as `inkdigit read --format json` prints it."""
        form = {"fields": list(self.fields), "problems": list(self.problems)}
        return {
            "file": self.file,
            "page": self.page,
            "text": self.text,
            "error": self.error,
            "numbers": [number.to_dict() for number in self.numbers],
            "size": list(self.size),
            "turn": self.turn,
        } | (form if self.fields else {})

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Page:
        return cls(
            data["file"],
            data["page"],
            tuple(map(Number.from_dict, data["numbers"])),
            data["error"],
            tuple(data.get("size", (0, 0))),
            data.get("turn", 0),
            tuple(data.get("fields", ())),
            tuple(data.get("problems", ())),
        )


def turned_box(box: Box, size: tuple[int, int], turn: int) -> Box:
    """Where a box goes when a picture of this width and height is turned anticlockwise."""
    (x, y, width, height), (across, down) = box, size
    for _ in range(turn // 90 % 4):
        x, y, width, height, across, down = y, across - x - width, height, width, down, across
    return x, y, width, height
