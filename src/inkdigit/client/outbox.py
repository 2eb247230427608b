"""Corrections that wait on the client's disk until the server has stored them."""

import logging
import time
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from inkdigit.client.connection import Refused
from inkdigit.files import write_atomically
from inkdigit.protocol import Correction

_HOPELESS = (HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
_log = logging.getLogger(__name__)


class Outbox:
    """A file for each correction, removed only once the server has answered.

    A crash between the two sends it again, and the server then replaces it by its id.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __len__(self) -> int:
        return len(self._files())

    def add(self, correction: Correction) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = self._folder / f"{time.time_ns()}-{correction.id}.json"
        write_atomically(file, correction.model_dump_json().encode())

    def flush(self, send: Callable[[Correction], object]) -> None:
        """Send the oldest first, so that a change of mind wins."""
        if not self._files():
            return
        with FileLock(self._folder / "lock"):
            for file in self._files():
                try:
                    send(Correction.model_validate_json(file.read_bytes()))
                except (Refused, ValidationError) as error:
                    if isinstance(error, Refused) and error.status not in _HOPELESS:
                        raise
                    kept = file.replace(file.with_suffix(".refused"))
                    _log.warning("%s: this correction was set aside. %s", kept, error)
                else:
                    file.unlink()

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob("*.json"))
