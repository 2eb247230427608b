"""Read handwritten digits and numbers offline, with networks that train in seconds on a CPU."""

from importlib import import_module
from typing import Any

from inkdigit.errors import InkdigitError as InkdigitError

__version__ = "0.1.0"

# Imported on first use, so that each command pays only for what it runs.
_HOMES = {
    "read": "inkdigit.reading",
    "read_all": "inkdigit.reading",
    "Page": "inkdigit.reading",
    "train": "inkdigit.training",
    "evaluate": "inkdigit.training",
    "load": "inkdigit.model",
    "Model": "inkdigit.model",
    "Samples": "inkdigit.data",
    "Client": "inkdigit.client",
}
__all__ = ["InkdigitError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in ("nn", "sklearn"):
        return import_module(f"inkdigit.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'inkdigit' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
