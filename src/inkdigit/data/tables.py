"""Delimited text as people save it: its pieces, lines and cells."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from inkdigit.data.streams import MAX_SAMPLES, MAX_UNPACKED_BYTES, check_limit, unpacked
from inkdigit.errors import InkdigitError

DELIMITERS = "\t;|,"  # the comma is last, because the others' files use it as a decimal mark
BLOCK_BYTES = 1 << 20
MAX_ROW_BYTES = 4 << 20
MAX_LINES = 2 * MAX_SAMPLES  # every other one may be blank
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
# Digits and signs as a Chinese or Japanese keyboard types them, to their plain forms.
FULL_WIDTH = {ord(plain) + 0xFEE0: plain for plain in "0123456789+-.,:/"}


class Piece(NamedTuple):
    text: bytes  # ends with a line's end
    share: float  # of the file, as it is on the disk, up to there


def read_pieces(path: Path) -> Iterator[Piece]:
    """The file in pieces of about a megabyte."""
    rest, total, size = b"", 0, max(path.stat().st_size, 1)
    with path.open("rb") as file, unpacked(file) as stream:
        while more := stream.read(BLOCK_BYTES):
            total, share = total + len(more), file.tell() / size
            check_limit(path, total, MAX_UNPACKED_BYTES, "bytes of text", share)
            check_limit(path, len(rest), MAX_ROW_BYTES, "bytes in a row")
            # A final CR stays behind, as its LF may open the next piece.
            end = more.rfind(b"\n") + 1 or more.rfind(b"\r", 0, -1) + 1
            if end:
                yield Piece(rest + memoryview(more)[:end], share)
                rest = b""
            rest += more[end:]
    if rest:
        yield Piece(rest + b"\n", 1)


def read_lines(path: Path) -> Iterator[bytes]:
    return chain.from_iterable(piece.text.splitlines() for piece in read_pieces(path))


def as_text(content: bytes, name: object) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InkdigitError(f"{name}: this is not UTF-8 text. Save it as CSV UTF-8.") from error


def split_cells(line: str, delimiter: str) -> list[str]:
    """The cells of a line, without quotes, padding or empty cells at the end."""
    try:
        (row,) = csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True)
    except csv.Error:  # a cell of absurd length: this is not the line's delimiter
        return [line]
    return trimmed(row)


def trimmed(row: list[str]) -> list[str]:
    cells = [cell.strip() for cell in row]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def plain_name(cell: str) -> str:
    """A column's name without case, spaces or punctuation: `Image ID` is `imageid`."""
    return re.sub(r"[\W_]+", "", cell.casefold())
