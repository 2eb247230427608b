"""What the commands that talk to a server share, and the `--server` side of `train` and `read`."""

import json
import logging
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from inkdigit.errors import InkdigitError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from inkdigit.client import Client
    from inkdigit.data import Samples
    from inkdigit.model import Model
    from inkdigit.training import Recipe

Server = Annotated[
    str | None,
    typer.Option(metavar="URL", help="By default INKDIGIT_SERVER, or the one on this machine."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print a line of JSON for each.")]
_log = logging.getLogger(__name__)


def connect(context: typer.Context, url: str | None) -> Client:
    from inkdigit.client import Client

    return context.with_resource(Client(url or inherited(context, "server")))


def inherited(context: typer.Context, option: str) -> Any:
    """`--server` and `--json` may stand before a subcommand as well as after it."""
    return context.parent.params.get(option) if context.parent else None


def model_from_server(url: str, name: str | None) -> Model:
    """A file or `default` as usual; any other name, or none, from the server or the cache."""
    from inkdigit.client import Client
    from inkdigit.model import load

    if name and Path(name).is_file():
        return load(name)
    with Client(url) as client:
        return client.model(name)


def train_on_server(
    url: str,
    data: Samples | None = None,
    test: Samples | None = None,
    recipe: Recipe | None = None,
    start: str | None = None,
    seed: int = 0,
    name: str | None = None,
    on_progress: Callable[[Any], None] | None = None,
    **settings: Any,
) -> Model:
    """Train as `train` would here. Ctrl-C cancels the job, which can then be resumed."""
    from inkdigit.client import Client
    from inkdigit.model import Model

    with Client(url) as client:
        if start and Path(start).is_file():
            start = _name_on_server(client, Path(start))
        job = client.submit(
            name=name and as_name(name),
            dataset=None if data is None else client.upload_dataset(data).id,
            test=None if test is None else client.upload_dataset(test).id,
            hold_out=0,
            recipe=recipe and recipe.to_dict(),
            start=start,
            seed=seed,
            **settings,
        )
        _log.info("Job %d is queued on %s", job.id, client.url)
        try:
            result = follow(client, job.id, on_progress)
        except KeyboardInterrupt:
            client.cancel(job.id)
            raise _stopped(client, job.id) from None
        _log.info("The server keeps the model as %s", result)
        return Model.from_bytes(client.download(result), result)


def follow(client: Client, id: int, on_progress: Callable[[Any], None] | None) -> str:
    """Pass on a job's progress, with the end of every epoch, and return the name of its model."""
    shown = -1.0
    for job in client.watch(id):
        for point in [*job.curve, job.progress]:
            if on_progress and point and point.fraction > shown:
                on_progress(point)
                shown = point.fraction
    if job.state == "cancelled":
        raise _stopped(client, id)
    if job.model is None:
        raise InkdigitError(f"job {id}: {job.error}")
    return job.model


def as_name(text: str) -> str:
    """A file's name, made fit to be a model's."""
    return re.sub(r"[^\w .+-]+", "-", text).strip(" .+-")[:56] or "model"


def print_json(messages: Iterable[BaseModel]) -> None:
    for message in messages:
        print(json.dumps(message.model_dump(mode="json")))


def _name_on_server(client: Client, file: Path) -> str:
    """The name under which the server has this file, after pushing it if need be."""
    import hashlib

    sha256 = hashlib.sha256(file.read_bytes()).hexdigest()
    known = next((model for model in client.models() if model.sha256 == sha256), None)
    return (known or client.push(file, f"{as_name(file.stem)}-{sha256[:6]}")).name


def _stopped(client: Client, id: int) -> InkdigitError:
    return InkdigitError(
        f"job {id}: cancelled. To go on, run `inkdigit jobs resume {id} --server {client.url}`."
    )
