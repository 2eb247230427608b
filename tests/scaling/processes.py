"""A Dask cluster on loopback, started as a user would start it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import distributed

from tests.scaling.tasks import wait_until

ROOT = Path(__file__).parents[2]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class DaskProcesses:
    """A real `dask scheduler` and its `dask worker` processes, in a folder of their own."""

    def __init__(self, folder):
        self.folder, self.workers = folder, []
        note = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", note)
        wait_until(lambda: note.exists() and note.read_text().endswith("}"))
        self.address = json.loads(note.read_text())["address"]

    def _start(self, *arguments):
        paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                [sys.executable, "-m", "dask", *arguments, *LOOPBACK],
                cwd=self.folder,
                env=os.environ | {"PYTHONPATH": paths},
                stderr=log,
            )

    def client(self):
        return distributed.Client(self.address, set_as_default=False)

    def fill(self, count=2):
        while len(self.workers) < count:
            self.workers.append(
                self._start("worker", self.address, "--nthreads", "1", "--no-nanny")
            )
        with self.client() as client:
            wait_until(lambda: len(client.nthreads()) == count)

    def kill_worker(self):
        worker = self.workers.pop(0)
        worker.kill()
        worker.wait()

    def close(self):
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()
