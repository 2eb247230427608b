"""Importing the libraries that come only with an optional extra."""

from collections.abc import Iterator
from contextlib import contextmanager

from inkdigit.errors import InkdigitError


class MissingExtraError(InkdigitError, ImportError):
    """One line on the command line, and the usual ImportError in Python."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around imports: turns a missing library into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error.name} is not installed. In inkdigit's folder, run: pip install '.[{extra}]'"
        ) from error
