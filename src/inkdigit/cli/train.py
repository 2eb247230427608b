"""`inkdigit train`."""

import json
import sys
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from inkdigit.cli.data_options import (
    LabelColumn,
    Labels,
    Shape,
    TrainingData,
    Transposed,
    samples_from,
)
from inkdigit.cli.terminal import INTERRUPTED, tell
from inkdigit.errors import InkdigitError

if TYPE_CHECKING:
    from inkdigit.model import Model
    from inkdigit.training import Progress


class _Claim(NamedTuple):
    """A file that the model may be saved as."""

    file: Path
    replacing: bool


def _setting(help: str, metavar: str) -> Any:
    return typer.Option(help=help, metavar=metavar, rich_help_panel="Changes to the recipe")


def train(
    data: TrainingData = None,
    labels: Labels = None,
    test: Annotated[Path | None, typer.Option(metavar="DATA", help="Data to score on.")] = None,
    test_labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="As --labels, for --test.")
    ] = None,
    recipe: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="fast (the default), best, mlp, classic, one-step or a TOML file.",
        ),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Fine-tune this model, such as default."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Fixes all that is random.")] = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The model's file. By default, named after the recipe."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace --out if it exists.")] = False,
    threads: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="By default, all cores.")
    ] = None,
    server: Annotated[str | None, typer.Option(metavar="URL", help="Train on this server.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
    hidden: Annotated[
        str | None,
        _setting("Hidden sizes, as 128,64; or mean, half, log2, log2+10, none.", "SIZES"),
    ] = None,
    rate: Annotated[float | None, _setting("The learning rate, at its highest.", "R")] = None,
    momentum: Annotated[float | None, _setting("From 0 to below 1.", "M")] = None,
    epochs: Annotated[int | None, _setting("Passes through the data.", "N")] = None,
    batch: Annotated[int | None, _setting("Samples in each step.", "N")] = None,
    label_column: LabelColumn = None,
    shape: Shape = None,
    transposed: Transposed = False,
) -> None:
    """Train a model. Ctrl-C keeps the model so far, and the same command then resumes."""
    from inkdigit import training

    chosen = training.Recipe.load(recipe) if recipe else None
    stem = "tuned" if start else chosen.name if chosen else "fast"
    claims = (_claim(name, force) for name in ([out] if out else _unused_names(stem)))
    claim = next(claims)
    layout = label_column, shape, transposed
    run: dict[str, Any] = {
        "data": samples_from(data, labels, *layout),
        "test": samples_from(test, test_labels, *layout),
        "recipe": chosen,
        "start": start,
        "seed": seed,
        "on_progress": _show,
    }
    changes = {
        "hidden": hidden,
        "rate": rate,
        "momentum": momentum,
        "epochs": epochs,
        "batch": batch,
    }
    run |= {name: value for name, value in changes.items() if value is not None}
    if server:
        from inkdigit.cli.remote import train_on_server

        model = train_on_server(server, name=claim.file.stem, **run)
        if warning := model.metrics.get("warning"):
            tell(warning)
    else:
        model, claim = _train_here(run | {"threads": threads}, claim, claims, force)
    _save(model, claim)
    out = claim.file
    print(json.dumps({"model": str(out), **model.metrics}) if as_json else _summary(model, out))
    if not model.metrics["finished"]:
        tell("Stopped early. Run the same command again to go on.")
        raise typer.Exit(INTERRUPTED)


def _train_here(
    run: dict[str, Any], claim: _Claim, others: Iterator[_Claim], force: bool
) -> tuple[Model, _Claim]:
    """The model and where it goes: elsewhere, if it may, than beside another run's checkpoint."""
    from inkdigit.training import train
    from inkdigit.training.checkpoint import OtherRun

    while True:
        checkpoint = _checkpoint_of(claim.file)
        try:
            return train(checkpoint=checkpoint, **run), claim
        except OtherRun:
            if other := next(others, None):
                claim = other
            elif force:
                checkpoint.unlink()
            else:
                raise


def _checkpoint_of(out: Path) -> Path:
    return out.with_name(out.name + ".checkpoint")


def _is_stopped_run(out: Path) -> bool:
    """Whether `out` is the model of a run that waits to be resumed."""
    from inkdigit.model import load

    try:
        return _checkpoint_of(out).exists() and load(out).metrics.get("finished") is False
    except InkdigitError:
        return False


def _unused_names(stem: str) -> Iterator[Path]:
    stem = Path(stem).name or "model"
    names = (Path(f"{stem}-{n}.safetensors" if n > 1 else f"{stem}.safetensors") for n in count(1))
    return (name for name in names if not name.exists() or _is_stopped_run(name))


def _claim(out: Path, force: bool) -> _Claim:
    """Find out now, not after training, if `out` can be written."""
    from tempfile import TemporaryFile

    if out.is_dir():
        raise InkdigitError(f"{out}: it is a folder. Give --out a file's name.")
    if out.exists() and not (force or _is_stopped_run(out)):
        raise InkdigitError(f"{out}: it exists already. Choose another --out, or add --force.")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out.parent).close()
    except OSError as error:
        raise InkdigitError(f"{out}: {error.strerror}. Choose another --out.") from None
    return _Claim(out, replacing=out.exists())


def _save(model: Model, claim: _Claim) -> None:
    out, replacing = claim
    if out.exists() and not replacing:
        spare = out.with_name(f"{out.stem}-{time.time_ns()}{out.suffix}")
        model.save(spare)
        raise InkdigitError(f"{out}: something else wrote it meanwhile. This model is {spare}.")
    model.save(out, overwrite=replacing)


def _show(progress: Progress) -> None:
    """A line for each epoch and, on a terminal, a live one between them."""
    from inkdigit.training.loop import is_milestone

    line = (
        f"epoch {progress.epoch}/{progress.epochs}  {progress.fraction:4.0%}  "
        f"loss {progress.loss:.4f}  accuracy {progress.accuracy:.2%}  {progress.seconds:.1f} s"
    )
    if progress.test_accuracy is not None:
        line += f"  test {progress.test_accuracy:.2%}"
    stays = progress.epoch_done and is_milestone(progress.epoch, progress.epochs)
    if sys.stderr.isatty():
        tell(f"\r{line:76}", end="\n" if stays else "\r")
    elif stays:
        tell(line)


def _summary(model: Model, out: Path) -> str:
    metrics, lines = model.metrics, []
    for prefix, samples in ("", "the samples set aside"), ("mnist_", "MNIST"):
        before, after = metrics.get(f"{prefix}before"), metrics.get(f"{prefix}after")
        if before is not None and after is not None:
            lines.append(f"On {samples}: {before:.2%} before, {after:.2%} after")
    if metrics["test_accuracy"] is not None:
        lines.append(f"Test accuracy: {metrics['test_accuracy']:.2%}")
    lines.append(f"Saved {out} after {metrics['train_seconds']:.1f} s of training")
    return "\n".join(lines)
