"""Everything that the server keeps: rows in SQLite, and files beside it.

A file is whole on the disk before its row is committed, and a row goes before its file. So a
crash can leave a file that nothing names, which `tidy` removes, but never a row without its file.
"""

import shutil
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from inkdigit.server.store.corrections import Corrections
from inkdigit.server.store.database import Database
from inkdigit.server.store.datasets import Datasets
from inkdigit.server.store.jobs import Jobs
from inkdigit.server.store.models import Models

_FOLDERS = ("models", "datasets", "jobs", "incoming")
_ABANDONED_SECONDS = 3600


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for folder in _FOLDERS:
            (home / folder).mkdir(mode=0o700, exist_ok=True)
        file = home / "store.sqlite"
        if not file.exists():
            file.touch(mode=0o600)
        self.database = Database(file)
        self.models = Models(self.database, home / "models")
        self.datasets = Datasets(self.database, home / "datasets")
        self.jobs = Jobs(self.database, home / "jobs", self.models)
        self.corrections = Corrections(self.database)

    def scratch(self) -> tempfile.TemporaryDirectory[str]:
        """A folder for an upload on its way in."""
        return tempfile.TemporaryDirectory(dir=self.home / "incoming", ignore_cleanup_errors=True)

    def is_half_full(self) -> bool:
        """Whether it has taken half of the room that the disk had for it."""
        used = self.database.used_bytes()
        for folder in _FOLDERS:
            with suppress(FileNotFoundError):  # an upload or a job has just ended
                for file in (self.home / folder).rglob("*"):
                    used += file.stat().st_size
        return used > self.database.free_bytes()

    def tidy(self) -> None:
        """Remove the files that deletions and crashes have left behind."""
        self.models.tidy()
        self.datasets.tidy()
        self.jobs.tidy()
        for folder in (self.home / "incoming").iterdir():
            with suppress(OSError):  # another server on this store may be using it
                if time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(folder)
        self.database.keep_reserve()

    def close(self) -> None:
        self.database.close()
