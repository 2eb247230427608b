"""The executor that runs on a Dask cluster, whose machines need inkdigit but no shared disk."""

import asyncio
import pickle
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from time import monotonic
from typing import Any
from uuid import uuid4

from inkdigit.errors import InkdigitError
from inkdigit.executors import Job, in_order
from inkdigit.extras import needs_extra

with needs_extra("dask"):
    import dask
    import distributed

PATIENCE_SECONDS = 10  # for the scheduler to answer, and for a first worker to join it
RECOUNT_SECONDS = 2  # between looks at how many workers there are


class Cluster:
    """A connection to a Dask scheduler, which places tasks and reruns those of a lost worker."""

    def __init__(self, address: str, patience: float = PATIENCE_SECONDS) -> None:
        self.address, self._threads, self._counted = address, 1, -float(RECOUNT_SECONDS)
        try:
            self._client = distributed.Client(address, timeout=patience, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InkdigitError(
                f"{address}: no Dask scheduler answers. Give the address that it printed."
            ) from error
        try:
            self._client.wait_for_workers(1, timeout=patience)
        except TimeoutError as error:
            self.close()
            raise InkdigitError(
                f"{address}: the cluster has no workers. Start one with `dask worker {address}`."
            ) from error
        self._client.register_plugin(_Janitor())

    def close(self) -> None:
        self._client.close()

    def map[Shared, Item, Result](
        self, function: Callable[[Shared, Item], Result], items: Iterable[Item], shared: Shared
    ) -> Generator[Result]:
        name = f"{self._client.id}/{uuid4().hex}"
        try:
            self._client.register_plugin(_Resident(function, shared), name)
            yield from in_order((self._submit(name, item) for item in items), self._count_threads)
        except distributed.KilledWorker as error:
            raise InkdigitError(
                f"{self.address}: one task killed several workers. See their logs for why."
            ) from error
        except (CancelledError, distributed.comm.CommClosedError) as error:
            raise InkdigitError(
                f"{self.address}: the scheduler went away. Start it, and run this again."
            ) from error
        finally:
            if self._client.status == "running":
                with suppress(OSError, ValueError):  # it was never registered, or nobody is left
                    self._client.unregister_worker_plugin(name)

    def _submit(self, name: str, item: object) -> Any:
        if self._client.status != "running":
            raise CancelledError
        # As bytes, so that Dask does not search the item for tasks. A large photo is no mistake.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 GB"}):
            return self._client.submit(_run, name, pickle.dumps(item), pure=False)

    def _count_threads(self) -> int:
        if monotonic() > self._counted + RECOUNT_SECONDS and self._client.status == "running":
            self._threads, self._counted = sum(self._client.nthreads().values()), monotonic()
        return max(1, self._threads)


class _Resident(distributed.WorkerPlugin):
    """Keeps a job on every worker, also on one that joins or restarts later.

    Scattered data would not do: Dask drops its spare copies, and it dies with its last holder.
    """

    def __init__(self, function: Callable[[Any, Any], Any], shared: object) -> None:
        self.function, self.shared = function, shared

    def setup(self, worker: distributed.Worker) -> None:
        self.job = Job(self.function, self.shared)

    def teardown(self, worker: distributed.Worker) -> None:
        self.job.abandoned.set()


class _Janitor(distributed.SchedulerPlugin):
    """Frees the workers of a job whose client was killed before it could do so."""

    name, idempotent = "inkdigit-janitor", True

    def remove_client(self, scheduler: distributed.Scheduler, client: str) -> None:
        names = [name for name in scheduler.worker_plugins if name.startswith(f"{client}/")]
        asyncio.gather(*(scheduler.unregister_worker_plugin(None, name) for name in names))


def _run(name: str, item: bytes) -> Any:
    resident: Any = distributed.get_worker().plugins[name]
    return resident.job(pickle.loads(item))
