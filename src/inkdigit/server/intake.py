"""Parsing an uploaded data set, in a child process that gives its memory back when it ends."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from inkdigit.data import Samples, load_samples, packed
from inkdigit.data.labels import check_lengths
from inkdigit.protocol import Dataset
from inkdigit.server.child import child, follow_parent, plain_failures
from inkdigit.server.refusals import Refusal, StorageFailure
from inkdigit.server.store import Store


class Upload(BaseModel):
    file: Path
    name: str
    label_column: str | None
    shape: str | None
    transposed: bool


class _Outcome(BaseModel):
    dataset: str | None = None
    error: str = "The server could not parse this file. Check it, or try a smaller one."
    disk_failed: bool = False


def take_in(store: Store, upload: Upload) -> Dataset:
    """Parse `upload` and add it to the store."""
    with child("intake", str(store.home), upload.model_dump_json()) as process:
        assert process.stdout
        outcome = _Outcome.model_validate_json(process.stdout.readline() or "{}")
    if outcome.dataset is None:
        raise (StorageFailure if outcome.disk_failed else Refusal)(outcome.error)
    return store.datasets.get(outcome.dataset)


def _parse(upload: Upload) -> Samples:
    if upload.name.endswith(packed.SUFFIX):
        samples = packed.unpack(upload.file, upload.name.removesuffix(packed.SUFFIX))
        check_lengths(samples.labelled(), samples.name)
        return samples
    return load_samples(upload.file, **upload.model_dump(exclude={"file"}))


def _main(home: str, upload: str) -> None:
    follow_parent()
    try:
        with plain_failures():
            samples = _parse(Upload.model_validate_json(upload))
            outcome = _Outcome(dataset=Store(Path(home)).datasets.add(samples))
    except Refusal as error:
        outcome = _Outcome(error=str(error), disk_failed=isinstance(error, StorageFailure))
    with suppress(BrokenPipeError):  # the server may have died meanwhile
        os.write(sys.stdout.fileno(), outcome.model_dump_json().encode() + b"\n")


if __name__ == "__main__":
    _main(*sys.argv[1:])
