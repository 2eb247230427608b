"""SQLite for many threads and processes, where a commit is on the disk before it returns."""

import shutil
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

from filelock import FileLock

from inkdigit.errors import InkdigitError

# Script n takes a store from version n to n + 1. A released script is never edited.
MIGRATIONS = ("schema.sql",)
UNENDED = "('queued', 'running', 'stopping')"
_LOCK_SECONDS = 30
_RESERVE_BYTES = 2**20


class Database:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._reserve = file.with_name("reserve")
        self._idle: deque[sqlite3.Connection] = deque()
        with FileLock(file.with_suffix(".lock")):
            self._migrate()

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        with self._borrowed() as connection:
            return connection.execute(query, values).fetchall()

    def row(self, query: str, *values: Any) -> sqlite3.Row | None:
        return next(iter(self.rows(query, *values)), None)

    @contextmanager
    def writing(self, urgent: bool = False) -> Iterator[sqlite3.Connection]:
        """A transaction that keeps out every other writer, in any process.

        An `urgent` one, such as a deletion, must work on a full disk, and may use up the reserve.
        """
        with self._borrowed() as connection, connection:
            if urgent and self.free_bytes() < _RESERVE_BYTES:
                self._reserve.unlink(missing_ok=True)
                with suppress(sqlite3.OperationalError):  # lets the log reuse the room that it has
                    connection.execute("PRAGMA wal_checkpoint(RESTART)")
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def used_bytes(self) -> int:
        """Less than the file's size after deletions, as SQLite keeps the pages to use again."""
        return self.rows(
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )[0][0]

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._file.parent).free

    def keep_reserve(self) -> None:
        if not self._reserve.exists() and self.free_bytes() > 2 * _RESERVE_BYTES:
            with suppress(OSError):
                self._reserve.write_bytes(bytes(_RESERVE_BYTES))

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    @contextmanager
    def _borrowed(self) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        try:
            yield connection
        finally:
            self._idle.append(connection)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._file, timeout=_LOCK_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.row_factory = sqlite3.Row
        connection.executescript(
            "PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON"
        )
        return connection

    def _migrate(self) -> None:
        with self._borrowed() as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > len(MIGRATIONS):
                raise InkdigitError(
                    f"{self._file}: a newer inkdigit made this store (version {version}). "
                    "Upgrade inkdigit, or set INKDIGIT_HOME to another folder."
                )
            connection.execute("PRAGMA journal_mode = WAL")
            for number, name in enumerate(MIGRATIONS[version:], version + 1):
                script = files(__package__).joinpath(name).read_text()
                connection.executescript(f"BEGIN; {script} PRAGMA user_version = {number}; COMMIT")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def keep_only(folder: Path, names: Iterable[str]) -> None:
    """Remove the rest of `folder`. Call it while writing, when no file can be awaiting its row."""
    wanted = set(names)
    for path in folder.iterdir():
        if path.name in wanted:
            continue
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            with suppress(OSError):
                path.unlink()


def waiting_job(transaction: sqlite3.Connection, value: str, *fields: str) -> int | None:
    """A job yet to end whose request has `value` in one of these fields."""
    columns = ", ".join(f"json_extract(request, '$.{field}')" for field in fields)
    query = f"SELECT min(id) FROM jobs WHERE state IN {UNENDED} AND ? IN ({columns})"
    return transaction.execute(query, [value]).fetchone()[0]
