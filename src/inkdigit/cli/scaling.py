"""The option that moves a command's work from this machine's cores to a Dask cluster."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from inkdigit.executors import Executor

Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        metavar="ADDRESS",
        help="Run on the Dask cluster with this scheduler, not on this machine's cores.",
    ),
]


@contextmanager
def open_executor(scheduler: str | None) -> Iterator[Executor]:
    if not scheduler:
        from inkdigit.executors import Threads

        yield Threads()
    else:
        from inkdigit.cluster import Cluster

        with closing(Cluster(scheduler)) as cluster:
            yield cluster
