"""Pages as text, JSON Lines, CSV or XLSX. To add a format, add a function to WRITERS."""

import csv
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from inkdigit.errors import InkdigitError
from inkdigit.reading.page import Page, Row

UNREADABLE = "?"
_DOUBTFUL_COLOUR = "#FFE08A"
_XLSX_ROWS = 1_048_576
_SIGNED_NUMBER = re.compile(r"[+-]\d*[.,]?\d+")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Only what a spreadsheet shows exactly as it was written: no 007, no 1,5, no long identifier.
_PLAIN_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9]\d{0,8})(?:\.(\d{1,6}))?|\.(\d{1,6}))")


class Cell(NamedTuple):
    value: str | int
    doubtful: bool = False
    is_reading: bool = False


def write(pages: Iterable[Page], format: str, stream: IO[bytes]) -> None:
    """Write `pages` in one of the formats of WRITERS, without holding them all in memory."""
    if format not in WRITERS:
        raise InkdigitError(f"Format {format!r}: not known. Use one of {', '.join(WRITERS)}.")
    WRITERS[format](pages, stream)


def write_text(pages: Iterable[Page], stream: IO[bytes], named: bool = True) -> None:
    """Each page's numbers, after its name if `named`. Pages that failed are left out."""
    for page in pages:
        if page.error:
            continue
        text = page.text
        if named:
            lines = "\n  " + text.replace("\n", "\n  ") if "\n" in text else f" {text}"
            text = f"{title(page)}:{lines}"
        stream.write(_encoded(f"{text}\n"))


def write_json(pages: Iterable[Page], stream: IO[bytes]) -> None:
    for page in pages:
        stream.write(json.dumps(page.to_dict()).encode() + b"\n")


def write_csv(pages: Iterable[Page], stream: IO[bytes]) -> None:
    with _sheet(pages) as rows:
        for row in rows:
            csv.writer(line := io.StringIO()).writerow(_defused(str(cell.value)) for cell in row)
            stream.write(_encoded(line.getvalue()))


def write_xlsx(pages: Iterable[Page], stream: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    with _sheet(pages) as rows, Workbook(stream, {"constant_memory": True}) as book:
        header, styles = next(rows), _Styles(book)
        for index, row in enumerate(rows):
            if index % (_XLSX_ROWS - 1) == 0:
                sheet = _new_worksheet(book, header)
            for column, cell in enumerate(row):
                value, number_format = _typed(cell)
                put = sheet.write_string if isinstance(value, str) else sheet.write_number
                if value != "" or cell.doubtful:
                    style = styles[number_format, cell.doubtful]
                    put(1 + index % (_XLSX_ROWS - 1), column, value, style)


def is_edited_workbook(path: Path) -> bool:
    """Whether a spreadsheet program has saved it, and so it may hold someone's corrections."""
    try:
        with ZipFile(path) as book:
            facts = ElementTree.fromstring(book.read("docProps/core.xml"))
    except OSError, BadZipFile, KeyError, ElementTree.ParseError:
        return False
    return facts.findtext("{*}created") != facts.findtext("{*}modified")


WRITERS: dict[str, Callable[[Iterable[Page], IO[bytes]], None]] = {
    "text": write_text,
    "json": write_json,
    "csv": write_csv,
    "xlsx": write_xlsx,
}


def title(page: Page) -> str:
    return page.file if page.page == 1 else f"{page.file}, page {page.page}"


@contextmanager
def _sheet(pages: Iterable[Page]) -> Iterator[Iterator[list[Cell]]]:
    """A header and then rows. Pages wait on disk until the widest row is known."""
    with tempfile.TemporaryFile("w+") as waiting:
        fields: dict[str, None] = {}
        width = 0
        for page in pages:
            fields |= dict.fromkeys(page.fields)
            width = max(width, *map(len, page.rows()), 0)
            print(json.dumps(page.to_dict()), file=waiting)
        waiting.seek(0)
        names = [*fields, *map(str, range(len(fields) + 1, width + 1))]
        yield _rows((Page.from_dict(json.loads(line)) for line in waiting), names, bool(fields))


def _rows(pages: Iterable[Page], names: list[str], is_form: bool) -> Iterator[list[Cell]]:
    yield [*map(Cell, ["file", "page", *([] if is_form else ["table", "row"]), *names, "review"])]
    for page in pages:
        for table, row, numbers in list(page.grid()) or [Row(None, 0, [])]:
            cells = [
                Cell(number.text or UNREADABLE, number.review, True) if number else Cell("")
                for number in numbers + [None] * (len(names) - len(numbers))
            ]
            doubtful = [name for name, cell in zip(names, cells, strict=True) if cell.doubtful]
            notes = [page.error, *page.problems, doubtful and f"check {', '.join(doubtful)}"]
            note = "; ".join(str(each) for each in notes if each)
            place = [] if is_form else [Cell("" if table is None else table + 1), Cell(row + 1)]
            yield [Cell(page.file), Cell(page.page), *place, *cells, Cell(note, bool(note))]


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")  # a file's name need not be valid Unicode


def _defused(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    risky = text.lstrip(" ").startswith(_FORMULA_STARTS) and not _SIGNED_NUMBER.fullmatch(text)
    return f"'{text}" if risky else text


def _typed(cell: Cell) -> tuple[str | float, str]:
    """A cell's value and the number format that shows it as it was written."""
    if isinstance(cell.value, int):
        return cell.value, "0"
    if cell.is_reading and (plain := _PLAIN_NUMBER.fullmatch(cell.value)):
        decimals = plain[1] or plain[2]
        return float(cell.value), f"0.{'0' * len(decimals)}" if decimals else "General"
    return _encoded(cell.value).decode(), "@"


def _new_worksheet(book: Any, header: list[Cell]) -> Any:
    sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for column, cell in enumerate(header):
        is_prose = column in (0, len(header) - 1)
        sheet.set_column(column, column, 32 if is_prose else max(10, len(str(cell.value)) + 3))
        sheet.write_string(0, column, cell.value, bold)
    return sheet


class _Styles(dict[tuple[str, bool], Any]):
    """A workbook's cell formats, by number format and doubt, each made when first needed."""

    def __init__(self, book: Any) -> None:
        self.book = book

    def __missing__(self, key: tuple[str, bool]) -> Any:
        number_format, doubtful = key
        colour = {"bg_color": _DOUBTFUL_COLOUR} if doubtful else {}
        return self.setdefault(key, self.book.add_format({"num_format": number_format} | colour))
