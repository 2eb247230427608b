"""Delimited text as people save it: its blocks, lines and cells."""

import csv
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from inkdigit.data.streams import MAX_SAMPLES, MAX_UNPACKED_BYTES, check_limit, open_stream
from inkdigit.errors import InkdigitError

DELIMITERS = "\t;|,"  # the comma is last, because the others' files use it as a decimal mark
BLOCK_BYTES = 1 << 20
MAX_ROW_BYTES = 4 << 20
MAX_LINES = 2 * MAX_SAMPLES  # every other one may be blank
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
# Digits and signs as a Chinese or Japanese keyboard types them, to their plain forms.
FULL_WIDTH = {ord(plain) + 0xFEE0: plain for plain in "0123456789+-.,:/"}


def read_blocks(path: Path) -> Iterator[bytes]:
    """The file in pieces of about a megabyte, each ending with a line's end."""
    rest, total = b"", 0
    with open_stream(path) as stream:
        while more := stream.read(BLOCK_BYTES):
            total += len(more)
            check_limit(path, total, MAX_UNPACKED_BYTES, "bytes of text")
            check_limit(path, len(rest), MAX_ROW_BYTES, "bytes in a row")
            # A final CR stays behind, as its LF may open the next piece.
            end = more.rfind(b"\n") + 1 or more.rfind(b"\r", 0, -1) + 1
            if end:
                yield rest + memoryview(more)[:end]
                rest = b""
            rest += more[end:]
    if rest:
        yield rest + b"\n"


def read_lines(path: Path) -> Iterator[bytes]:
    return chain.from_iterable(block.splitlines() for block in read_blocks(path))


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
