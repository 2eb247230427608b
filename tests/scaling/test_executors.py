import socket
import subprocess
import sys
from contextlib import closing
from itertools import count, islice

import pytest

from inkdigit import InkdigitError
from inkdigit.cluster import Cluster
from inkdigit.executors import AHEAD, Threads, abandoned
from tests.scaling import tasks


@pytest.fixture(params=["threads", "cluster"])
def executor(request):
    return Threads(2) if request.param == "threads" else request.getfixturevalue("cluster")


def test_results_come_in_order(executor):
    naps = [0.2, 0, 0.05, 0, 0, 0.01, 0, 0]
    assert [seconds for seconds, _ in executor.map(tasks.nap, naps, None)] == naps
    assert list(executor.map(tasks.nap, [], None)) == []


def test_items_arrive_as_they_were(executor):
    items = [(len, "abc"), {"a": [1]}, b"x", b"x", None]
    assert list(executor.map(tasks.pair, items, "s")) == [("s", item) for item in items]


def test_work_in_flight_is_bounded(executor):
    items = count()
    with closing(executor.map(tasks.pair, items, None)) as results:
        assert len(list(islice(results, 20))) == 20
    assert next(items) <= 20 + 2 * AHEAD


def test_an_error_is_raised_at_its_turn(executor):
    results = executor.map(tasks.refuse_three, range(9), None)
    assert list(islice(results, 3)) == [0, 1, 2]
    with pytest.raises(InkdigitError, match="three"):
        next(results)


def test_a_running_task_learns_that_it_was_abandoned(executor, tmp_path):
    with closing(executor.map(tasks.linger, range(2), tmp_path)) as results:
        next(results)
        assert not (tmp_path / "stopped").exists()
    tasks.wait_until((tmp_path / "stopped").exists)
    assert not abandoned()


def test_shared_data_travels_once_to_each_worker(dask, cluster, tmp_path):
    results = list(cluster.map(tasks.nap, [0.01] * 60, tasks.Parcel(tmp_path / "log")))
    workers = sorted(worker.pid for worker in dask.workers)
    assert sorted({pid for _, pid in results}) == workers
    assert sorted(map(int, (tmp_path / "log").read_text().split())) == workers


def test_killing_workers_loses_and_repeats_nothing(dask, cluster):
    naps, results = [0.01 + index * 1e-6 for index in range(90)], []
    for seconds, _ in cluster.map(tasks.nap, naps, None):
        results.append(seconds)
        if len(results) in (20, 50):  # the second time, only a newcomer is left
            dask.kill_worker()
        if len(results) == 30:
            dask.fill()
    assert results == naps


def test_a_killed_client_leaves_nothing_on_the_workers(dask):
    def jobs():
        held = client.run(lambda dask_worker: [n for n in dask_worker.plugins if "/" in n])
        return sum(map(len, held.values()))

    program = (
        "from inkdigit.cluster import Cluster; from tests.scaling.tasks import nap;"
        f"list(Cluster({dask.address!r}).map(nap, [0.1] * 1000, None))"
    )
    with dask.client() as client, subprocess.Popen([sys.executable, "-c", program]) as process:
        try:
            tasks.wait_until(lambda: jobs() == 2)
        finally:
            process.kill()
        tasks.wait_until(lambda: jobs() == 0)


def test_no_workers_and_then_no_scheduler(bare_dask):
    with pytest.raises(InkdigitError, match="no workers"):
        Cluster(bare_dask.address, patience=1)
    bare_dask.fill(1)
    with closing(Cluster(bare_dask.address, patience=1)) as cluster:
        results = cluster.map(tasks.nap, [0.05] * 100, None)
        next(results)
        bare_dask.scheduler.kill()
        with pytest.raises(InkdigitError, match="scheduler went away"):
            list(results)


def test_an_address_where_nothing_listens():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(InkdigitError, match="no Dask scheduler answers"):
            Cluster(f"127.0.0.1:{reserved.getsockname()[1]}", patience=0.3)
