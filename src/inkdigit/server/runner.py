"""The thread that takes jobs from the queue, one at a time, and runs each in a child process."""

import logging
import sqlite3
import threading
from collections import Counter
from contextlib import suppress
from typing import Self

from filelock import FileLock, Timeout

from inkdigit.files import write_atomically
from inkdigit.home import ADDRESS_FILE
from inkdigit.server.child import child
from inkdigit.server.refusals import storage_failure
from inkdigit.server.store import Store

MAX_CRASHES = 5  # at one point of one job
_IDLE_SECONDS = 1.0  # another server on the same store cannot wake this one
_BUSY_SECONDS = 0.1
_log = logging.getLogger(__name__)


class Runner:
    """Of all the servers on one store, the one that holds the lock runs the jobs.

    The system frees the lock of a process that dies, and another then takes over.
    """

    def __init__(self, store: Store, url: str) -> None:
        self._store = store
        self._url = url
        self._lock = FileLock(store.home / "runner.lock", thread_local=False)
        self._woken = threading.Event()
        self._closing = False
        self._crashes: Counter[tuple[int, float]] = Counter()
        self._thread = threading.Thread(target=self._run, name="runner", daemon=True)

    def __enter__(self) -> Self:
        self._take_over()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        self.wake()
        self._thread.join()
        if self._lock.is_locked:
            (self._store.home / ADDRESS_FILE).unlink(missing_ok=True)
            self._lock.release()

    def wake(self) -> None:
        """Look at the queue now."""
        self._woken.set()

    def _run(self) -> None:
        while not self._closing:
            try:
                if self._take_over() and (job := self._store.jobs.claim()):
                    self._supervise(job)
                    self._store.tidy()
                    continue
            except (OSError, sqlite3.Error) as error:
                _log.error("%s", storage_failure(error))
            self._sleep(_IDLE_SECONDS)

    def _take_over(self) -> bool:
        if not self._lock.is_locked:
            with suppress(Timeout, OSError):
                self._lock.acquire(blocking=False)
                write_atomically(self._store.home / ADDRESS_FILE, self._url.encode())
        return self._lock.is_locked

    def _supervise(self, job: int) -> None:
        jobs = self._store.jobs
        with child("worker", str(self._store.home), str(job)) as worker:
            while worker.poll() is None and jobs.is_running(job) and not self._closing:
                self._sleep(_BUSY_SECONDS)
        if jobs.is_running(job) and not self._closing:
            self._count_crash(job, worker.returncode)

    def _count_crash(self, job: int, status: int) -> None:
        """A job that is still marked as running starts again from its checkpoint, within reason."""
        progress = self._store.jobs.get(job).progress
        point = (job, progress.fraction if progress else 0.0)
        self._crashes[point] += 1
        if self._crashes[point] >= MAX_CRASHES:
            del self._crashes[point]
            self._store.jobs.fail(
                job,
                f"Training crashed {MAX_CRASHES} times at one point (exit status {status}). "
                "The server may be short of memory: use less data or a smaller network.",
            )

    def _sleep(self, seconds: float) -> None:
        self._woken.wait(seconds)
        self._woken.clear()
