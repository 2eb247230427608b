"""The queue of training jobs, and what became of each.

queued -> running -> done or failed
   |         |
   |      stopping
   +---------+-----> cancelled          (failed and cancelled jobs can be queued again)
"""

import json
import sqlite3
from pathlib import Path

from pydantic import TypeAdapter

from inkdigit.model import Model
from inkdigit.protocol import Evaluation, Job, JobRequest, Mistake, Progress, Role
from inkdigit.server.refusals import Busy, Conflict, NotFound
from inkdigit.server.store.database import UNENDED, Database, keep_only, now
from inkdigit.server.store.models import Models

Cell = tuple[str, str]  # of a confusion matrix: truth, answer

MAX_QUEUE = 64
_COLUMNS = (
    "id, state, role, created, request, progress, model, error, evaluation IS NOT NULL AS evaluated"
)
_CURVE = TypeAdapter(list[Progress])


class Jobs:
    def __init__(self, database: Database, folder: Path, models: Models) -> None:
        self._database = database
        self._folder = folder
        self._models = models

    def newest(self, limit: int, offset: int = 0) -> list[Job]:
        query = f"SELECT {_COLUMNS} FROM jobs ORDER BY id DESC LIMIT ? OFFSET ?"
        return [_job(row) for row in self._database.rows(query, limit, offset)]

    def get(self, id: int) -> Job:
        return _job(self._find(f"{_COLUMNS}, curve", id))

    def folder(self, id: int) -> Path:
        """Where a job keeps its checkpoint until it is done."""
        return self._folder / str(id)

    def evaluation(self, id: int) -> Evaluation:
        if (evaluation := self._find("evaluation", id)[0]) is None:
            raise Conflict(f"Job {id} has no evaluation: it is not done, or had no test data.")
        return Evaluation.model_validate_json(evaluation)

    def mistakes(self, id: int, truth: str | None, answer: str | None, limit: int) -> list[Mistake]:
        rows = self._database.rows(
            "SELECT mistake FROM mistakes WHERE job = ? AND truth = coalesce(?, truth)"
            " AND answer = coalesce(?, answer) ORDER BY rowid LIMIT ?",
            *(id, truth, answer, limit),
        )
        return [Mistake.model_validate_json(row["mistake"]) for row in rows]

    # What users do

    def submit(self, request: JobRequest, role: Role) -> Job:
        with self._database.writing() as transaction:
            _check_room(transaction)
            (id,) = transaction.execute(
                "INSERT INTO jobs (state, role, created, queued, request)"
                " VALUES ('queued', :role, :now, :now, :request) RETURNING id",
                {"role": role, "now": now(), "request": request.model_dump_json()},
            ).fetchone()
        return self.get(id)

    def cancel(self, id: int) -> Job:
        with self._database.writing(urgent=True) as transaction:
            if (state := self._find("state", id)[0]) in ("done", "failed"):
                raise Conflict(f"Job {id} has ended already.")
            running = state in ("running", "stopping")
            _update(transaction, id, state="stopping" if running else "cancelled")
        return self.get(id)

    def resume(self, id: int) -> Job:
        with self._database.writing() as transaction:
            if (state := self._find("state", id)[0]) not in ("cancelled", "failed", "stopping"):
                raise Conflict(f"Job {id} is {state}. Only a cancelled or failed job can resume.")
            _check_room(transaction)
            _update(transaction, id, state="queued", queued=now(), error=None)
        return self.get(id)

    def delete(self, id: int) -> None:
        with self._database.writing(urgent=True) as transaction:
            if not self.get(id).ended:
                raise Conflict(f"Job {id} has not ended. Cancel it first.")
            transaction.execute("DELETE FROM jobs WHERE id = ?", [id])

    # What the runner and its worker do

    def claim(self) -> int | None:
        """The job to run next. Call it only while none runs: one marked so was interrupted."""
        if not self._database.row(f"SELECT 1 FROM jobs WHERE state IN {UNENDED} LIMIT 1"):
            return None
        with self._database.writing(urgent=True) as transaction:
            transaction.execute("UPDATE jobs SET state = 'cancelled' WHERE state = 'stopping'")
            row = transaction.execute(
                f"SELECT id FROM jobs WHERE state IN {UNENDED} ORDER BY queued LIMIT 1"
            ).fetchone()
            if row:
                _update(transaction, row["id"], state="running")
        return row["id"] if row else None

    def is_running(self, id: int) -> bool:
        return bool(self._database.row("SELECT 1 FROM jobs WHERE id = ? AND state = 'running'", id))

    def report(self, id: int, progress: Progress, curve: list[Progress]) -> None:
        with self._database.writing() as transaction:
            points = _CURVE.dump_json(curve).decode()
            _update(transaction, id, progress=progress.model_dump_json(), curve=points)

    def finish(
        self,
        id: int,
        name: str,
        model: Model,
        evaluation: Evaluation | None,
        mistakes: list[tuple[Cell, Mistake]],
    ) -> None:
        """Store the model and end the job in one step, so that neither happens twice."""
        with self._database.writing() as transaction:
            if not self.is_running(id):
                return
            name = self._models.add_trained(transaction, name, model, id)
            figures = evaluation.model_dump_json() if evaluation else None
            _update(transaction, id, state="done", model=name, evaluation=figures)
            transaction.executemany(
                "INSERT INTO mistakes VALUES (?, ?, ?, ?)",
                ((id, *cell, mistake.model_dump_json()) for cell, mistake in mistakes),
            )

    def fail(self, id: int, error: str) -> None:
        with self._database.writing(urgent=True) as transaction:
            if self.is_running(id):
                _update(transaction, id, state="failed", error=error)

    def tidy(self) -> None:
        with self._database.writing() as transaction:
            resumable = transaction.execute("SELECT id FROM jobs WHERE state != 'done'")
            keep_only(self._folder, (str(id) for (id,) in resumable))

    def _find(self, columns: str, id: int) -> sqlite3.Row:
        row = self._database.row(f"SELECT {columns} FROM jobs WHERE id = ?", id)
        if row is None:
            raise NotFound(f"The server has no job {id}. `inkdigit jobs` lists them.")
        return row


def _job(row: sqlite3.Row) -> Job:
    fields = dict(row)
    nested = [name for name in ("request", "progress", "curve") if fields.get(name)]
    return Job.model_validate(fields | {name: json.loads(fields[name]) for name in nested})


def _update(transaction: sqlite3.Connection, id: int, **columns: str | None) -> None:
    settings = ", ".join(f"{name} = :{name}" for name in columns)
    transaction.execute(f"UPDATE jobs SET {settings} WHERE id = :id", columns | {"id": id})


def _check_room(transaction: sqlite3.Connection) -> None:
    (length,) = transaction.execute(
        f"SELECT count(*) FROM jobs WHERE state IN {UNENDED}"
    ).fetchone()
    if length >= MAX_QUEUE:
        raise Busy(f"The queue is full, with {MAX_QUEUE} jobs. Wait for one to end, or cancel one.")
