import errno
import os
import sqlite3
import sys
from contextlib import closing
from random import Random

import psutil
import pytest

from inkdigit import InkdigitError
from inkdigit.client import Client, Refused
from inkdigit.protocol import Correction
from inkdigit.server.launch import embedded_server
from inkdigit.server.refusals import storage_failure
from inkdigit.server.runner import MAX_CRASHES
from inkdigit.server.store import Store
from inkdigit.server.store.database import Database
from inkdigit.server.tokens import load_tokens
from tests.server.chaos import has_gone, is_worker, kill_at_random
from tests.server.material import digits, drawing
from tests.server.running import ServerProcess, wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's process limits")
ENDLESS = {"recipe": "mlp", "epochs": 1000}


def worker_of(server):
    parent = psutil.Process(server.process.pid)
    return wait_until(lambda: next(filter(is_worker, parent.children()), None))


def test_kills_at_random_moments_lose_nothing(tmp_path):
    user = kill_at_random(tmp_path, kills=3, epochs=5, longest_wait=0.5)
    assert user.corrections and user.models and user.jobs


def test_a_second_server_on_the_store_takes_over_the_job(own_server, tmp_path):
    with ServerProcess(own_server.home) as second:
        client = second.client(tmp_path / "cache")
        id = client.submit(**ENDLESS).id
        wait_until(lambda: (progress := client.job(id).progress) and progress.epoch > 2)
        assert not psutil.Process(second.process.pid).children()
        worker = worker_of(own_server)
        own_server.kill()
        wait_until(lambda: has_gone(worker), seconds=15)
        stopped = client.job(id).progress
        resumed = next(job for job in client.watch(id) if job.progress != stopped)
        assert resumed.progress.fraction >= stopped.fraction
        assert (second.home / "address").read_text() == second.url
        worker = worker_of(second)
    assert has_gone(worker)


def test_a_job_that_keeps_crashing_lets_the_next_one_run(client, server, dataset):
    doomed, following = client.submit(**ENDLESS), client.submit(dataset=dataset, recipe="classic")
    for _ in range(MAX_CRASHES):
        worker = worker_of(server)
        worker.kill()
        wait_until(lambda gone=worker: has_gone(gone))
    assert "crashed" in client.wait(doomed.id).error
    assert client.wait(following.id).state == "done"


def test_with_no_room_to_write_it_says_so_and_goes_on_reading(own_server, digit_model, tmp_path):
    client, process = own_server.client(tmp_path / "cache"), psutil.Process(own_server.process.pid)
    unlimited = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (len(digit_model.to_bytes()) - 1, unlimited[1]))
    with pytest.raises(Refused, match="disk is full") as refusal:
        client.push(digit_model, "large")
    assert refusal.value.status == 507
    with pytest.raises(Refused, match="disk is full"):
        client.upload_dataset(digits(10_000))
    job = client.wait(client.submit(recipe="mlp", hidden=[1024], epochs=1).id)
    assert "disk is full" in job.error
    assert own_server.http().post("/v1/read", content=drawing("7")).json()["text"] == "7"
    assert [model.name for model in client.models()] == ["default"]

    process.rlimit(psutil.RLIMIT_FSIZE, unlimited)
    assert client.wait(client.resume(job.id).id).state == "done"
    assert not list(own_server.home.rglob("*.part"))


def test_guests_may_take_only_half_of_the_room(tmp_path, monkeypatch):
    monkeypatch.setattr(Database, "free_bytes", lambda _: 10_000_000)
    with (
        embedded_server(home := tmp_path / "home") as (url, token),
        Client(url, token, tmp_path / "owner") as owner,
        Client(url, load_tokens(home).guest, tmp_path / "guest") as guest,
    ):
        (large := home / "incoming" / "large").write_bytes(bytes(10_000_000))
        for add in guest.submit, lambda: guest.upload_dataset(digits(20)):
            with pytest.raises(Refused, match="no more room for guests") as refusal:
                add()
            assert refusal.value.status == 507
        guest.correct(drawing("4"), "4")
        assert guest.waiting == 1
        owner.upload_dataset(digits(20))
        large.unlink()
        guest.sync()
        assert guest.waiting == 0


def test_a_deleted_correction_leaves_no_picture_on_the_disk(tmp_path):
    picture, file = Random(0).randbytes(20_000), tmp_path / "store.sqlite"
    with closing(Store(tmp_path)) as store:
        store.corrections.add(Correction.model_construct(id="secret", picture=picture, text="7"))
    assert picture[-100:] in file.read_bytes()
    with closing(Store(tmp_path)) as store:
        store.corrections.delete("secret")
    assert picture[-100:] not in file.read_bytes()


def test_a_full_database_is_a_full_disk():
    with closing(sqlite3.connect(":memory:")) as database, pytest.raises(sqlite3.Error) as full:
        database.executescript("PRAGMA max_page_count = 1; CREATE TABLE overflowing (x)")
    for error in (full.value, OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))):
        assert "disk is full" in str(storage_failure(error))


def test_a_store_that_cannot_be_opened_is_left_as_it_is(tmp_path):
    Store(tmp_path).close()
    with closing(sqlite3.connect(file := tmp_path / "store.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InkdigitError, match="newer inkdigit"), embedded_server(tmp_path):
        pass
    file.write_text("not a database" * 100)
    with pytest.raises(InkdigitError, match="not a database"), embedded_server(tmp_path):
        pass
    assert file.read_text() == "not a database" * 100
