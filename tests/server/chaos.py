"""Kill a busy server, or its job, at random moments, and check that nothing acknowledged is lost.

The tests make a few kills. For more: python -m tests.server.chaos 50
"""

import random
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

import psutil

import inkdigit
from inkdigit.client import Unreachable
from inkdigit.protocol import Correction
from tests.server.material import digits, drawing
from tests.server.running import ServerProcess, wait_until


class User(threading.Thread):
    """Keeps the server busy, and notes what it acknowledges."""

    def __init__(self, client, model, job):
        super().__init__(daemon=True)
        self.client, self.model, self.job = client, model, job
        self.models, self.corrections, self.jobs, self.datasets = {}, [], [], []
        self.leaving, self.failure = False, None

    def run(self):
        try:
            for step in count():
                if self.leaving:
                    return
                with suppress(Unreachable):
                    self.act(step)
                time.sleep(0.02)
        except Exception as error:
            self.failure = error

    def act(self, step):
        client = self.client
        correction = Correction(id=f"c{step}", picture=drawing(), text=str(step))
        self.corrections.append(client.send_correction(correction))
        if all(job.ended for job in client.jobs(1)):
            self.jobs.append(client.submit(**self.job).id)
        if step % 3 == 0:
            self.model.metrics["step"] = step  # a different file each time
            content = self.model.to_bytes()
            self.models[client.push(content, f"m{step}").name] = content
        if step % 100 == 49:
            self.datasets.append(client.upload_dataset(digits(500, step)))


def has_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def kill_at_random(folder, kills, epochs=15, longest_wait=1.5):
    chance = random.Random(0)
    job = {"recipe": "mlp", "hidden": [64], "epochs": epochs}
    expected = inkdigit.train(**job)
    with ServerProcess(folder / "home") as server, server.client(folder / "cache") as client:
        user = User(client, expected, job)
        user.start()
        for _ in range(kills):
            if chance.random() < 0.6:  # or most kills would come before any training
                server.wait()
                before = newest_progress(client)
                wait_until(lambda seen=before: newest_progress(client) not in (seen, [None], []))
            time.sleep(chance.uniform(0, longest_wait))
            children = psutil.Process(server.process.pid).children()
            workers = [child for child in children if is_worker(child)]
            if workers and chance.random() < 0.4:
                with suppress(psutil.NoSuchProcess):
                    workers[0].kill()
                continue
            server.kill()
            wait_until(lambda gone=children: all(map(has_gone, gone)), seconds=15)
            server.start(wait=chance.random() < 0.8)  # some die as they start
        server.wait()
        wait_until(lambda: user.jobs or user.failure)
        user.leaving = True
        user.join()
        assert user.failure is None
        check(client, user, expected)
    return user


def newest_progress(client):
    return [job.progress for job in client.jobs(1)]


def is_worker(process):
    with suppress(psutil.NoSuchProcess):
        return "inkdigit.server.worker" in process.cmdline()


def check(client, user, expected):
    pages = range(0, client.status().corrections, 1000)
    stored = [row for start in pages for row in client.corrections(1000, start)]
    assert set(user.corrections) <= set(stored)
    assert {dataset.id for dataset in user.datasets} <= {each.id for each in client.datasets()}
    assert all(client.download(name) == content for name, content in user.models.items())
    probe = digits(100).images
    for id in user.jobs:
        job = client.wait(id)
        assert job.state == "done", job.error
        assert [model.job for model in client.models()].count(id) == 1
        assert (client.model(job.model).scores(probe) == expected.scores(probe)).all()
    for model in client.models():
        inkdigit.Model.from_bytes(client.download(model))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        done = kill_at_random(Path(scratch), int(sys.argv[1]))
    print(
        f"Intact: {len(done.corrections)} corrections, {len(done.models)} models, "
        f"{len(done.datasets)} data sets and {len(done.jobs)} jobs"
    )
