"""`inkdigit export`."""

from pathlib import Path
from typing import Annotated

import typer

from inkdigit.errors import InkdigitError
from inkdigit.files import write_atomically


def export(
    model: Annotated[str, typer.Argument(help="A model's file, or default.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.onnx", help="By default, named after the model."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace --out if it exists.")] = False,
) -> None:
    """Write a model as ONNX, to run it in another language or on another device."""
    from inkdigit.model import load
    from inkdigit.model.onnx import to_onnx

    content = to_onnx(load(model))
    out = out or Path(f"{Path(model).stem}.onnx")
    if out.exists() and not force:
        raise InkdigitError(f"{out}: it exists already. Choose another --out, or add --force.")
    out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(out, content)
    print(f"Saved {out}")
