"""Pictures whose true text a user has given."""

import hashlib
from collections.abc import Iterator

from inkdigit.protocol import Correction, CorrectionInfo
from inkdigit.server.refusals import NotFound
from inkdigit.server.store.database import Database, now

_ID_LENGTH = 32


class Corrections:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, correction: Correction) -> CorrectionInfo:
        id = correction.id or hashlib.sha256(correction.picture).hexdigest()[:_ID_LENGTH]
        row = {"id": id, "text": correction.text, "writer": correction.writer, "created": now()}
        with self._database.writing() as transaction:
            transaction.execute(
                "INSERT OR REPLACE INTO corrections"
                " VALUES (:id, :text, :writer, :created, :picture)",
                row | {"picture": correction.picture},
            )
        return CorrectionInfo.model_validate(row)

    def count(self, writer: str | None = None) -> int:
        where, values = _by(writer)
        return self._database.rows(f"SELECT count(*) FROM corrections {where}", *values)[0][0]

    def newest(self, limit: int, offset: int = 0) -> list[CorrectionInfo]:
        query = "SELECT id, text, writer, created FROM corrections ORDER BY created DESC"
        rows = self._database.rows(f"{query} LIMIT ? OFFSET ?", limit, offset)
        return [CorrectionInfo.model_validate(dict(row)) for row in rows]

    def labelled_pictures(self, writer: str | None) -> Iterator[tuple[str, bytes]]:
        """Each correction's text and picture, newest first, one at a time."""
        where, values = _by(writer)
        query = f"SELECT id FROM corrections {where} ORDER BY created DESC"
        for (id,) in self._database.rows(query, *values):
            if row := self._database.row("SELECT text, picture FROM corrections WHERE id = ?", id):
                yield row["text"], row["picture"]

    def picture(self, id: str) -> bytes:
        row = self._database.row("SELECT picture FROM corrections WHERE id = ?", id)
        if row is None:
            raise _missing(id)
        return row["picture"]

    def delete(self, id: str) -> None:
        with self._database.writing(urgent=True) as transaction:
            if not transaction.execute("DELETE FROM corrections WHERE id = ?", [id]).rowcount:
                raise _missing(id)


def _by(writer: str | None) -> tuple[str, list[str]]:
    return ("", []) if writer is None else ("WHERE writer = ?", [writer])


def _missing(id: str) -> NotFound:
    return NotFound(f"{id}: the server has no such correction. Check the id.")
