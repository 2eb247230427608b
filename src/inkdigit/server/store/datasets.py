"""Uploaded data sets, each parsed once and kept packed, and the bundled MNIST."""

import hashlib
from dataclasses import replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from inkdigit.data import Samples, mnist, packed
from inkdigit.files import write_atomically
from inkdigit.protocol import BUNDLED_DATASET, Dataset, Sample
from inkdigit.server.previews import summarise
from inkdigit.server.refusals import Conflict, NotFound
from inkdigit.server.store.database import Database, keep_only, waiting_job

_PREVIEW = TypeAdapter(list[Sample])
_ID_LENGTH = 16


class Datasets:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder

    def all(self) -> list[Dataset]:
        rows = self._database.rows("SELECT info FROM datasets ORDER BY rowid DESC")
        return [_bundled()[0], *(Dataset.model_validate_json(row["info"]) for row in rows)]

    def get(self, id: str) -> Dataset:
        if id == BUNDLED_DATASET:
            return _bundled()[0]
        return Dataset.model_validate_json(self._column("info", id))

    def preview(self, id: str) -> list[Sample]:
        if id == BUNDLED_DATASET:
            return _bundled()[1]
        return _PREVIEW.validate_json(self._column("preview", id))

    def samples(self, id: str) -> Samples:
        if id == BUNDLED_DATASET:
            return mnist("train")
        return packed.unpack(self._folder / id, self.get(id).name)

    def add(self, samples: Samples) -> str:
        """The id comes from the content, so the same samples sent twice are kept once."""
        content = packed.pack(samples)
        id = hashlib.sha256(content).hexdigest()[:_ID_LENGTH]
        dataset, preview = summarise(id, samples)
        with self._database.writing() as transaction:
            write_atomically(self._folder / id, content)
            row = [id, dataset.model_dump_json(), _PREVIEW.dump_json(preview)]
            transaction.execute("INSERT OR REPLACE INTO datasets VALUES (?, ?, ?)", row)
        return id

    def delete(self, id: str) -> None:
        with self._database.writing(urgent=True) as transaction:
            if id == BUNDLED_DATASET:
                raise Conflict(f"{id}: the bundled data set cannot be deleted.")
            name = self.get(id).name
            if job := waiting_job(transaction, id, "dataset", "test"):
                raise Conflict(f"{name}: job {job} uses it. Cancel that job first.")
            transaction.execute("DELETE FROM datasets WHERE id = ?", [id])

    def tidy(self) -> None:
        with self._database.writing() as transaction:
            keep_only(
                self._folder, (id for (id,) in transaction.execute("SELECT id FROM datasets"))
            )

    def _column(self, column: str, id: str) -> str | bytes:
        row = self._database.row(f"SELECT {column} FROM datasets WHERE id = ?", id)
        if row is None:
            raise NotFound(f"{id}: the server has no such data set. Upload it again.")
        return row[0]


@cache
def _bundled() -> tuple[Dataset, list[Sample]]:
    return summarise(BUNDLED_DATASET, replace(mnist("train"), name="MNIST"))
