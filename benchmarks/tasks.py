"""What an executor costs for each task that does nothing: python -m benchmarks.tasks

The cluster is a real scheduler and two workers on loopback. Every task passes through the one
client and the one scheduler, so the busier of those sets a floor however many workers there are.
"""

import operator
import os
import tempfile
import time
from contextlib import closing
from itertools import repeat
from pathlib import Path

import psutil

from inkdigit.cluster import Cluster
from inkdigit.executors import Threads
from tests.scaling.processes import DaskProcesses

ITEMS = [("nothing", 0, 1000), ("a 300 kB scan", 300_000, 500), ("a 3 MB photo", 3_000_000, 200)]
PAGES = 1_000_000


def cost(executor, size, count, processes):
    """Seconds for each task: on the clock, and of the busiest process's CPU."""

    def clocks():
        return [time.perf_counter(), *(sum(each.cpu_times()[:2]) for each in processes)]

    item = os.urandom(size)
    list(executor.map(operator.is_, repeat(item, 10), None))
    before = clocks()
    list(executor.map(operator.is_, repeat(item, count), None))
    elapsed, *busy = ((end - start) / count for start, end in zip(before, clocks(), strict=True))
    return elapsed, max(busy)


def main():
    print("| Executor | A task carries | Each task | Of client or scheduler | A million tasks |")
    print("|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, closing(DaskProcesses(Path(folder))) as dask:
        dask.fill()
        processes = psutil.Process(), psutil.Process(dask.scheduler.pid)
        with closing(Cluster(dask.address)) as cluster:
            rows = [("Local cores", Threads(), "anything", 0, 20_000)]
            rows += [("Dask", cluster, *item) for item in ITEMS]
            for name, executor, carried, size, count in rows:
                elapsed, busy = cost(executor, size, count, processes)
                print(
                    f"| {name} | {carried} | {1000 * elapsed:.2f} ms | {1000 * busy:.2f} ms "
                    f"| at least {PAGES * busy / 60:.1f} min |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
