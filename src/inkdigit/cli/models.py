"""`inkdigit models`"""

from pathlib import Path
from typing import Annotated

import typer

from inkdigit.cli.remote import AsJson, Server, as_name, connect, inherited, print_json
from inkdigit.cli.terminal import percent, print_table
from inkdigit.errors import InkdigitError
from inkdigit.files import write_atomically

models = typer.Typer(name="models")
Name = Annotated[str, typer.Argument(help="The model's name on the server.")]


@models.callback(invoke_without_command=True)
def _models(context: typer.Context, server: Server = None, as_json: AsJson = False) -> None:
    """List, pull, push, promote and delete a server's models."""
    if context.invoked_subcommand is None:
        list_models(context, server, as_json)


@models.command("list")
def list_models(context: typer.Context, server: Server = None, as_json: AsJson = False) -> None:
    """List the models, newest first. This is the default."""
    found = connect(context, server).models()
    if as_json or inherited(context, "as_json"):
        return print_json(found)
    rows = (
        [
            model.name,
            "yes" if model.promoted else "",
            "numbers" if model.is_line else "digits",
            model.recipe,
            percent(model.metrics.get("test_accuracy")),
            f"{model.weights:,}",
            f"{model.created.astimezone():%Y-%m-%d %H:%M}",
        ]
        for model in found
    )
    return print_table(
        ["Name", "Promoted", "Reads", "Recipe", "Accuracy", "Weights", "Added"], rows
    )


@models.command()
def pull(
    context: typer.Context,
    name: Annotated[str | None, typer.Argument(help="The promoted model if left out.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default NAME.safetensors.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
    server: Server = None,
) -> None:
    """Download a model to a file."""
    client = connect(context, server)
    model = client.model_info(name) if name else client.status().promoted
    file = out or Path(f"{as_name(model.name)}.safetensors")
    if file.exists() and not force:
        raise InkdigitError(f"{file}: this file exists. Choose another --out, or add --force.")
    write_atomically(file, client.download(model))
    print(file)


@models.command()
def push(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A model file.")],
    name: Annotated[str | None, typer.Option(help="By default the file's name.")] = None,
    promote: Annotated[bool, typer.Option("--promote", help="Promote it too.")] = False,
    server: Server = None,
) -> None:
    """Upload a model file."""
    client = connect(context, server)
    model = client.push(file, name or as_name(file.stem))
    if promote:
        client.promote(model.name)
    print(model.name)


@models.command()
def promote(context: typer.Context, name: Name, server: Server = None) -> None:
    """Make a model the one that clients read with."""
    print(f"{connect(context, server).promote(name).name} is promoted")


@models.command()
def rollback(context: typer.Context, server: Server = None) -> None:
    """Undo the last promotion."""
    print(f"{connect(context, server).roll_back().name} is promoted")


@models.command()
def delete(context: typer.Context, name: Name, server: Server = None) -> None:
    """Delete a model from the server."""
    connect(context, server).delete_model(name)
    print(f"{name} is deleted")
