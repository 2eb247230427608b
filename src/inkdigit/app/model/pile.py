"""The pages under review, in SQLite, so that no reload or restart loses any work."""

import json
import re
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from inkdigit.errors import InkdigitError
from inkdigit.reading import Number, Page, Template

VERSION = 1
# Large values have tables of their own, since SQLite rewrites a whole row to change any of it.
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS manner (name TEXT, template BLOB, printed INTEGER);
CREATE TABLE IF NOT EXISTS uploads (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, done INTEGER);
CREATE TABLE IF NOT EXISTS contents (
    upload INTEGER PRIMARY KEY REFERENCES uploads ON DELETE CASCADE, content BLOB);
CREATE TABLE IF NOT EXISTS sheets (
    id INTEGER PRIMARY KEY AUTOINCREMENT, rank TEXT, troubled INTEGER, page TEXT, checked TEXT);
CREATE TABLE IF NOT EXISTS pictures (
    sheet INTEGER PRIMARY KEY REFERENCES sheets ON DELETE CASCADE, jpeg BLOB);
CREATE TABLE IF NOT EXISTS doubts (
    sheet INTEGER REFERENCES sheets ON DELETE CASCADE, place INTEGER, key TEXT, confidence REAL,
    PRIMARY KEY (sheet, place));
CREATE INDEX IF NOT EXISTS sheets_in_order ON sheets (rank, id, troubled);
CREATE INDEX IF NOT EXISTS doubts_in_order ON doubts (confidence, sheet, place);
PRAGMA user_version = {VERSION};
COMMIT;
"""

_parsed = lru_cache(1)(Template.from_bytes)


@dataclass(frozen=True)
class Manner:
    """How a pile is read. It has only one, so that a column means the same in every row."""

    name: str = "auto"  # a mode of reading, or the template's name
    template: bytes | None = None
    printed: bool = False

    @property
    def form(self) -> Template | None:
        return _parsed(self.template, self.name) if self.template else None


@dataclass(frozen=True)
class Upload:
    id: int
    name: str
    done: int  # pages of it that are already in the pile
    content: bytes


@dataclass(frozen=True)
class Sheet:
    id: int
    page: Page
    checked: frozenset[str] = frozenset()  # keys of the numbers that a person has vouched for

    def is_checked(self, number: Number) -> bool:
        return key(number) in self.checked


def key(number: Number) -> str:
    """What tells a number from the others on its page, whatever its text becomes."""
    return number.field or str(number.box)


class Pile:
    """Thread-safe. Nothing is held in memory, so several apps may share one file."""

    def __init__(self, file: Path) -> None:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = file
        self._lock = threading.RLock()
        with self._guarded():
            self._db = sqlite3.connect(file, isolation_level=None, check_same_thread=False)
            # Only some builds of SQLite erase what is deleted, unless asked.
            self._db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
            version = self._rows("PRAGMA user_version")[0][0]
            if version > VERSION:
                raise InkdigitError(f"{file}: made by a newer inkdigit. Upgrade this one.")
            if version == 0:
                self._db.executescript(_SCHEMA)

    @property
    def revision(self) -> tuple[int, int]:
        """Differs after any change, made here or by another process."""
        return self._db.total_changes, self._rows("PRAGMA data_version")[0][0]

    @property
    def manner(self) -> Manner:
        rows = self._rows("SELECT name, template, printed FROM manner")
        return next((Manner(name, form, bool(printed)) for name, form, printed in rows), Manner())

    def clear(self) -> None:
        with self._transaction() as run:
            run("DELETE FROM uploads")
            run("DELETE FROM sheets")

    # Files that wait to be read

    def add_upload(self, name: str, content: bytes, manner: Manner) -> None:
        """The first file's manner holds until the pile is empty again."""
        with self._transaction() as run:
            if not run("SELECT 1 FROM uploads UNION ALL SELECT 1 FROM sheets LIMIT 1"):
                run("DELETE FROM manner")
                run("INSERT INTO manner VALUES (?, ?, ?)", *astuple(manner))
            run("INSERT INTO uploads (name, done) VALUES (?, 0)", name)
            run("INSERT INTO contents VALUES (last_insert_rowid(), ?)", content)

    def waiting(self) -> int:
        return self._rows("SELECT count(*) FROM uploads")[0][0]

    def next_upload(self) -> Upload | None:
        query = "SELECT id, name, done, content FROM uploads JOIN contents ON upload = id"
        return next((Upload(*row) for row in self._rows(f"{query} ORDER BY id LIMIT 1")), None)

    def add_sheet(self, upload: Upload, page: Page, jpeg: bytes | None) -> bool:
        """False if the upload has been cleared away, or another app has read this page."""
        with self._transaction() as run:
            advance = "UPDATE uploads SET done = done + 1 WHERE id = ? AND done = ? RETURNING id"
            if not run(advance, upload.id, page.page - 1):
                return False
            # By name with numbers in order, as a file manager has them: scan 2 before scan 10.
            rank = re.sub(r"\d+", lambda digits: digits[0].zfill(20), upload.name.casefold())
            ((sheet,),) = run("INSERT INTO sheets (rank) VALUES (?) RETURNING id", rank)
            run("INSERT INTO pictures VALUES (?, ?)", sheet, jpeg)
            self._write(Sheet(sheet, page))
            return True

    def finish_upload(self, upload: Upload) -> None:
        self._rows("DELETE FROM uploads WHERE id = ?", upload.id)

    # Pages that have been read

    def order(self) -> dict[int, bool]:
        """Every sheet's id, and whether it failed or does not fit its template."""
        return dict(self._rows("SELECT id, troubled FROM sheets ORDER BY rank, id"))

    def doubts(self) -> list[tuple[int, str]]:
        """Each doubtful number's sheet and key, least sure first."""
        return self._rows("SELECT sheet, key FROM doubts ORDER BY confidence, sheet, place")

    def sheet(self, id: int) -> Sheet:
        for page, checked in self._rows("SELECT page, checked FROM sheets WHERE id = ?", id):
            return Sheet(id, Page.from_dict(json.loads(page)), frozenset(json.loads(checked)))
        raise InkdigitError("This page has been removed in another window.")

    def picture(self, sheet: int) -> bytes | None:
        """The upright page as a JPEG."""
        rows = self._rows("SELECT jpeg FROM pictures WHERE sheet = ?", sheet)
        return rows[0][0] if rows else None

    def change(self, before: Sheet, page: Page, checked: frozenset[str]) -> Sheet:
        """Replace a sheet's content, unless someone else got there first."""
        with self._transaction():
            if self.sheet(before.id) != before:
                raise InkdigitError("This page has been changed in another window. Look again.")
            self._write(replace(before, page=page, checked=checked))
            return self.sheet(before.id)

    def remove(self, sheet: int) -> None:
        self._rows("DELETE FROM sheets WHERE id = ?", sheet)

    def _write(self, sheet: Sheet) -> None:
        page = sheet.page
        self._rows(
            "UPDATE sheets SET troubled = ?, page = ?, checked = ? WHERE id = ?",
            bool(page.error or page.problems),
            json.dumps(page.to_dict()),
            json.dumps(sorted(sheet.checked)),
            sheet.id,
        )
        self._rows("DELETE FROM doubts WHERE sheet = ?", sheet.id)
        for place, number in enumerate(page.numbers):
            if number.review:
                sureness = number.confidence if number.text else 0
                doubt = (sheet.id, place, key(number), sureness)
                self._rows("INSERT INTO doubts VALUES (?, ?, ?, ?)", *doubt)

    def _rows(self, query: str, *values: Any) -> list[Any]:
        with self._guarded():
            return self._db.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[Callable[..., list[Any]]]:
        with self._guarded(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._rows

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.DatabaseError as error:
            raise InkdigitError(
                f"{self._file}: {error}. "
                "Free some disk space or, if the file is damaged, move it away."
            ) from error
