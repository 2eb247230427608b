"""A folder's labels.csv, which gives the text of each picture."""

import csv
import io
import logging
import posixpath
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from inkdigit.data.labels import LABEL_NAMES, MAX_HEAD_LINES
from inkdigit.data.tables import DELIMITERS, FULL_WIDTH, as_text, plain_name, trimmed
from inkdigit.errors import InkdigitError
from inkdigit.vision.pictures import PICTURE_SUFFIXES

LISTING = "labels.csv"
HEAD_LENGTH = 1 << 16  # characters in which to look for the header
FILE_NAMES = frozenset({"file", "filename", "filepath", "path", "image", "picture", "img"})

log = logging.getLogger(__name__)


def is_picture(name: str) -> bool:
    return posixpath.splitext(name)[1].lower() in PICTURE_SUFFIXES


def read_listing(content: bytes, root: Path, listing: str, pictures: list[str]) -> dict[str, str]:
    """The text of each listed picture, in the listing's order. Paths are relative to `root`."""
    name, text = root / listing, as_text(content, root / listing)
    known = _spellings(pictures, posixpath.dirname(listing))
    labels: dict[str, str] = {}
    for line, file, label in _entries(text, name):
        picture = known.get(_spelling(file))
        if picture is None:
            raise InkdigitError(
                f"{name}: row {line}: there is no picture {file[:100]!r} in the folder. "
                "Correct the name, or remove the row."
            )
        if labels.setdefault(picture, label) != label:
            raise InkdigitError(
                f"{name}: row {line}: {file} is labelled both {labels[picture]!r} and {label!r}. "
                "Remove the wrong row."
            )
    if not labels:
        raise InkdigitError(f"{name}: it lists no pictures. Add a row of `file,text` for each.")
    if unlisted := [picture for picture in pictures if picture not in labels]:
        log.warning(
            "%s: %d pictures, such as %s, are not listed and are left out.",
            name,
            len(unlisted),
            unlisted[0],
        )
    return labels


def _spelling(file: str) -> str:
    """A path as any system may have written it: macOS splits accents off, Windows uses `\\`."""
    return posixpath.normpath(unicodedata.normalize("NFC", file).replace("\\", "/"))


def _spellings(pictures: list[str], folder: str) -> dict[str, str]:
    """Pictures by their path from `folder`, and by bare or lower-case name where that is unique."""
    exact = {_spelling(name.removeprefix(f"{folder}/")): name for name in pictures}
    loose = [
        (key, name)
        for path, name in exact.items()
        for key in {posixpath.basename(path), path.lower()}
    ]
    counts = Counter(key for key, _ in loose)
    return {key: name for key, name in loose if counts[key] == 1} | exact


def _entries(text: str, name: Path) -> Iterator[tuple[int, str, str]]:
    """Each row's number, file and label."""
    delimiter, start, width, file, label = _find_columns(text, name)
    for line, cells in _rows(text, delimiter, name):
        if line >= start and cells:
            if len(cells) > width:
                raise InkdigitError(
                    f"{name}: row {line} has {len(cells)} cells, not {width}. "
                    f"Put quotes around a text that has {delimiter!r} in it."
                )
            cells += [""] * (width - len(cells))
            yield line, cells[file], cells[label].translate(FULL_WIDTH)


def _find_columns(text: str, name: Path) -> tuple[str, int, int, int, int]:
    """The delimiter, the first row of pictures, the width, and the columns of file and label."""
    top = [
        (delimiter, line, cells)
        for delimiter in DELIMITERS
        for line, cells in islice(_rows(text[:HEAD_LENGTH], delimiter, name), MAX_HEAD_LINES)
    ]
    for delimiter, line, cells in top:
        names = [plain_name(cell) for cell in cells]
        files = [at for at, cell in enumerate(names) if cell in FILE_NAMES]
        labels = [at for at, cell in enumerate(names) if cell in LABEL_NAMES]
        if files and labels:
            label = names.index("text") if "text" in names else labels[0]
            return delimiter, line + 1, len(cells), files[0], label
    # With no header that we know, the file comes first and its text second.
    listed = [row for row in top if row[2] and is_picture(row[2][0])]
    for delimiter, line, _ in listed:
        if any(mark == delimiter and len(cells) > 1 for mark, _, cells in listed):
            return delimiter, line, 2, 0, 1
    raise InkdigitError(f"{name}: its columns are unclear. Start it with the header `file,text`.")


def _rows(text: str, delimiter: str, name: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        yield from enumerate(map(trimmed, reader), 1)
    except csv.Error as error:
        raise InkdigitError(f"{name}: row {reader.line_num}: {error}. Check its quotes.") from error
