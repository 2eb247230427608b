"""The ways in which a request can be turned down, each with its HTTP status."""

import errno
import sqlite3
from http import HTTPStatus

from inkdigit.errors import InkdigitError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Refusal(InkdigitError):
    status = HTTPStatus.UNPROCESSABLE_ENTITY


class Forbidden(Refusal):
    status = HTTPStatus.FORBIDDEN


class NotFound(Refusal):
    status = HTTPStatus.NOT_FOUND


class Conflict(Refusal):
    status = HTTPStatus.CONFLICT


class Busy(Refusal):
    status = HTTPStatus.TOO_MANY_REQUESTS


class StorageFailure(Refusal):
    status = HTTPStatus.INSUFFICIENT_STORAGE


def storage_failure(error: OSError | sqlite3.Error) -> StorageFailure:
    """A failure of the disk in plain words, without the server's paths."""
    if isinstance(error, OSError):
        full, cause = error.errno in _NO_ROOM, error.strerror
    else:
        full, cause = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL, str(error)
    if full:
        return StorageFailure(
            "The server's disk is full. Free some space, or delete models and data sets, "
            "and try again."
        )
    return StorageFailure(f"The server cannot use its store ({cause}). Check its disk.")
