"""Running one function over many items, on this machine's cores or (cluster.py) on Dask.

Both give results in the items' order, and draw items only a few ahead of the results taken, so
memory stays flat however many there are.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass, field
from threading import Event
from typing import Any, Protocol

from inkdigit.jit import cores

AHEAD = 3  # items in flight for each worker: enough that one slow item leaves nobody idle


class Executor(Protocol):
    def map[Shared, Item, Result](
        self, function: Callable[[Shared, Item], Result], items: Iterable[Item], shared: Shared
    ) -> Generator[Result]:
        """`function(shared, item)` for each item. An exception is raised at its item's turn."""


@dataclass(frozen=True)
class Threads:
    """This machine's cores. Kernels and picture codecs release the GIL, and nothing is copied."""

    workers: int = field(default_factory=cores)

    def map[Shared, Item, Result](
        self, function: Callable[[Shared, Item], Result], items: Iterable[Item], shared: Shared
    ) -> Generator[Result]:
        job, pool = Job(function, shared), ThreadPoolExecutor(self.workers)
        try:
            yield from in_order((pool.submit(job, item) for item in items), lambda: self.workers)
        finally:
            job.abandoned.set()
            pool.shutdown()


class Job:
    """A function and its shared data, as a worker holds them for the length of one `map`."""

    def __init__(self, function: Callable[[Any, Any], Any], shared: Any) -> None:
        self.function, self.shared, self.abandoned = function, shared, Event()

    def __call__(self, item: Any) -> Any:
        token = _running.set(self)
        try:
            return self.function(self.shared, item)
        finally:
            _running.reset(token)


_running: ContextVar[Job] = ContextVar("running")


def abandoned() -> bool:
    """Whether nobody waits any more for the calling task, as after Ctrl-C. Long tasks poll it."""
    job = _running.get(None)
    return job is not None and job.abandoned.is_set()


def in_order[Result](
    futures: Iterator[Future[Result]], workers: Callable[[], int]
) -> Iterator[Result]:
    """Results of lazily submitted `futures`, with a bounded number of them in flight."""
    flying: deque[Future[Result]] = deque()
    try:
        for future in futures:
            flying.append(future)
            while len(flying) >= AHEAD * workers():
                yield flying.popleft().result()
        while flying:
            yield flying.popleft().result()
    finally:
        for future in flying:
            future.cancel()
