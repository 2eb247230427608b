"""Child processes for heavy work, which can neither slow the server nor outlive it.

A child's standard input is a pipe that the server never writes to. It closes when the server
wants the child to stop, and also when the server dies, however it dies.
"""

import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from inkdigit.errors import InkdigitError
from inkdigit.server.refusals import Refusal, storage_failure

GRACE_SECONDS = 1.5  # for a child to save its checkpoint
_NICENESS = 5


@contextmanager
def child(module: str, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    """Run a module of this package. When the block is left, the child has ended."""
    # -P keeps the working folder off the import path; Ctrl-C is for the server to act on.
    command = [sys.executable, "-P", "-m", f"{__package__}.{module}", *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, process_group=0) as process:
        try:
            yield process
        finally:
            assert process.stdin
            process.stdin.close()
            try:
                process.wait(GRACE_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()


def follow_parent() -> threading.Event:
    """In a child: an event that is set when it should stop, shortly before it is made to."""
    stop = threading.Event()

    def listen() -> None:
        os.read(sys.stdin.fileno(), 1)
        stop.set()
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    if hasattr(os, "nice"):
        os.nice(_NICENESS)
        signal.signal(signal.SIGTTOU, signal.SIG_IGN)  # it may still write to the terminal
    threading.Thread(target=listen, daemon=True).start()
    return stop


@contextmanager
def plain_failures() -> Iterator[None]:
    """Give the failures that a user can act on one type."""
    try:
        yield
    except Refusal:
        raise
    except InkdigitError as error:
        raise Refusal(str(error)) from error
    except (OSError, sqlite3.Error) as error:
        raise storage_failure(error) from error
    except MemoryError as error:
        raise Refusal(
            "The server ran out of memory. Use less data or a smaller network."
        ) from error
