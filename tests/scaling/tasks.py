"""Work for executors to do, in a module that a Dask worker can import."""

import os
import time
from pathlib import Path

from inkdigit import InkdigitError
from inkdigit.executors import abandoned


class Parcel:
    """Shared data that notes in a file each process that it arrives in."""

    def __init__(self, log):
        self.log = log

    def __setstate__(self, state):
        self.__dict__ = state
        with Path(self.log).open("a") as file:
            print(os.getpid(), file=file)


def pair(shared, item):
    return shared, item


def nap(_, seconds):
    time.sleep(seconds)
    return seconds, os.getpid()


def refuse_three(_, item):
    if item == 3:
        raise InkdigitError("three")
    return item


def linger(folder, item):
    """Item 0 ends once another has started; the others go on until they are abandoned."""
    if item == 0:
        wait_until((folder / "started").exists)
    else:
        (folder / "started").touch()
        wait_until(abandoned)
        (folder / "stopped").touch()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
