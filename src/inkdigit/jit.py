"""How inkdigit compiles its inner loops with Numba, and runs them on all cores."""

import hashlib
import logging
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import numba
import platformdirs
from numba.core import event

_config: Any = numba.config  # Its settings are made at run time.


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Numba's `njit`, free of the interpreter lock, with a cache that is never stale.

    Numba does not notice an edit to a callee in another file. So the cache's folder is named
    after all the source of the function's package, and callees must be in that package.
    """
    if function is None:
        return partial(compiled, **options)
    options = {"nogil": True, "error_model": "numpy"} | options
    project, _, module = function.__module__.partition(".")
    folder = _cache_folder(module.partition(".")[0]) if project == __package__ else None
    if folder is None:
        return numba.njit(**options)(function)
    users_choice, _config.CACHE_DIR = _config.CACHE_DIR, str(folder)
    try:
        dispatcher = numba.njit(cache=True, **options)(function)
    finally:
        _config.CACHE_DIR = users_choice
    # Numba numbers these files, so two processes compiling at once could claim the same one.
    dispatcher._cache._cache_file._data_name = lambda _: f"{uuid4().hex}.nbc"
    return dispatcher


@cache
def _cache_folder(package: str) -> Path | None:
    """None if it cannot be written, and then each process compiles for itself."""
    root = Path(_config.CACHE_DIR or platformdirs.user_cache_dir("inkdigit"))
    folder = root / "compiled" / _fingerprint(package)
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
    return folder if os.access(folder, os.W_OK) else None


def _fingerprint(package: str) -> str:
    here = Path(__file__)
    digest = hashlib.sha256(f"{numba.__version__} {_config.BOUNDSCHECK}".encode())
    for source in [here, *sorted((here.parent / package).rglob("*.py"))]:
        digest.update(source.read_bytes())
    return f"{package}-{digest.hexdigest()[:16]}"


class _CompileNotice(event.Listener):
    """Explains the pause, the first time that something is missing from the cache."""

    told = False

    def on_start(self, started: event.Event) -> None:
        if not self.told and started.data["dispatcher"].__module__.startswith("inkdigit."):
            self.told = True
            logging.getLogger("inkdigit").info(
                "Compiling for this processor; later runs skip this."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())


def cores() -> int:
    """The threads to use by default: the cores open to this process, or NUMBA_NUM_THREADS."""
    return int(_config.NUMBA_NUM_THREADS)


def in_parallel[T](tasks: Sequence[Callable[[], T]]) -> list[T]:
    """Run every task at once, a thread each, and return their results in order.

    Unlike Numba's own thread pools, plain threads are safe beside other threads and `fork`.
    """
    others = [_pool().submit(task) for task in tasks[1:]]
    return [task() for task in tasks[:1]] + [other.result() for other in others]


@cache
def _pool() -> ThreadPoolExecutor:
    """Starts a thread whenever none is idle: tasks may wait for each other, so none may queue."""
    return ThreadPoolExecutor(sys.maxsize, "inkdigit")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
