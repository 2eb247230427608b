"""Named models, and which of them is promoted."""

import hashlib
import sqlite3
from itertools import count
from pathlib import Path

from inkdigit.files import write_atomically
from inkdigit.model import Model, load
from inkdigit.model.model import BUNDLED
from inkdigit.protocol import BUNDLED_MODEL, ModelInfo
from inkdigit.server.refusals import Conflict, NotFound
from inkdigit.server.store.database import Database, keep_only, now, waiting_job

_PROMOTED = f"coalesce((SELECT model FROM promotions ORDER BY id DESC LIMIT 1), '{BUNDLED_MODEL}')"
_SELECT = f"SELECT info, name = {_PROMOTED} AS promoted FROM models"
_STEM_LENGTH = 56  # leaves room in a name for its number


class Models:
    def __init__(self, database: Database, folder: Path) -> None:
        self._database = database
        self._folder = folder

    def all(self) -> list[ModelInfo]:
        order = f"ORDER BY name = '{BUNDLED_MODEL}', rowid DESC"
        return [_info(row) for row in self._database.rows(f"{_SELECT} {order}")]

    def get(self, name: str | None) -> ModelInfo:
        """The model called `name`, or the promoted one."""
        return _info(self._find(_SELECT, name))

    def sha256(self, name: str | None) -> str:
        return self._find("SELECT sha256 FROM models", name)[0]

    def file(self, sha256: str) -> Path:
        return self._folder / f"{sha256}.safetensors"

    def previous(self) -> str | None:
        """The model that a roll-back would promote."""
        history = self._database.rows("SELECT model FROM promotions ORDER BY id DESC")
        names = [row["model"] for row in history] + [BUNDLED_MODEL]
        return next((name for name in names if name != names[0]), None)

    def add(self, name: str, content: bytes) -> ModelInfo:
        model = Model.from_bytes(content, name)
        with self._database.writing() as transaction:
            if _taken(transaction, name):
                raise Conflict(f"{name}: a model has this name already. Choose another.")
            self._insert(transaction, name, model, content)
        return self.get(name)

    def add_trained(
        self, transaction: sqlite3.Connection, name: str, model: Model, job: int
    ) -> str:
        """Add a job's result as part of its last transaction, numbering a name that is taken."""
        numbers = count(2)
        stem = name[:_STEM_LENGTH]
        while _taken(transaction, name):
            name = f"{stem}-{next(numbers)}"
        self._insert(transaction, name, model, model.to_bytes(), job)
        return name

    def add_bundled(self) -> None:
        """Keep `default` equal to the installed release's model."""
        model, content = load(), BUNDLED.read_bytes()
        sha256 = hashlib.sha256(content).hexdigest()
        with self._database.writing() as transaction:
            current = _taken(transaction, BUNDLED_MODEL) and self.sha256(BUNDLED_MODEL) == sha256
            if not (current and self.file(sha256).exists()):
                self._insert(transaction, BUNDLED_MODEL, model, content)

    def promote(self, name: str) -> ModelInfo:
        with self._database.writing(urgent=True) as transaction:
            if not self.get(name).promoted:
                transaction.execute("INSERT INTO promotions (model) VALUES (?)", [name])
        return self.get(name)

    def roll_back(self) -> ModelInfo:
        with self._database.writing(urgent=True) as transaction:
            if (name := self.previous()) is None:
                raise Conflict("No other model was promoted before this one. Promote one by name.")
            transaction.execute(
                "DELETE FROM promotions"
                " WHERE id > (SELECT coalesce(max(id), 0) FROM promotions WHERE model = ?)",
                [name],
            )
        return self.get(name)

    def delete(self, name: str) -> None:
        with self._database.writing(urgent=True) as transaction:
            if name == BUNDLED_MODEL:
                raise Conflict(f"{name}: the bundled model cannot be deleted.")
            if self.get(name).promoted:
                raise Conflict(f"{name}: this is the promoted model. Promote another first.")
            if job := waiting_job(transaction, name, "start"):
                raise Conflict(f"{name}: job {job} starts from it. Cancel that job first.")
            transaction.execute("DELETE FROM models WHERE name = ?", [name])

    def tidy(self) -> None:
        with self._database.writing() as transaction:
            hashes = transaction.execute("SELECT sha256 FROM models")
            keep_only(self._folder, (self.file(sha256).name for (sha256,) in hashes))

    def _find(self, select: str, name: str | None) -> sqlite3.Row:
        row = self._database.row(f"{select} WHERE name = coalesce(?, {_PROMOTED})", name)
        if row is None:
            raise NotFound(f"{name}: the server has no such model. `inkdigit models` lists them.")
        return row

    def _insert(
        self,
        transaction: sqlite3.Connection,
        name: str,
        model: Model,
        content: bytes,
        job: int | None = None,
    ) -> None:
        info = _describe(name, model, content, job)
        write_atomically(self.file(info.sha256), content)
        transaction.execute(
            "INSERT INTO models VALUES (?, ?, ?)"
            " ON CONFLICT (name) DO UPDATE SET sha256 = excluded.sha256, info = excluded.info",
            [name, info.sha256, info.model_dump_json()],
        )


def _describe(name: str, model: Model, content: bytes, job: int | None) -> ModelInfo:
    return ModelInfo(
        name=name,
        sha256=hashlib.sha256(content).hexdigest(),
        size=len(content),
        created=now(),  # type: ignore[arg-type]
        is_line=model.form.is_line,
        alphabet=list(model.alphabet),
        weights=model.network.size,
        recipe=str(model.recipe.get("name", "")),
        metrics={key: value for key, value in model.metrics.items() if key != "history"},
        job=job,
    )


def _info(row: sqlite3.Row) -> ModelInfo:
    info = ModelInfo.model_validate_json(row["info"])
    return info.model_copy(update={"promoted": True}) if row["promoted"] else info


def _taken(transaction: sqlite3.Connection, name: str) -> bool:
    return bool(transaction.execute("SELECT 1 FROM models WHERE name = ?", [name]).fetchone())
