"""`inkdigit read`: pictures in, numbers out."""

import io
import sys
from collections.abc import Iterable, Iterator
from enum import StrEnum
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from inkdigit.cli.data_options import LabelColumn, Shape, Transposed
from inkdigit.cli.scaling import Scheduler, open_executor
from inkdigit.errors import InkdigitError
from inkdigit.files import write_atomically

if TYPE_CHECKING:
    from inkdigit.model import Model
    from inkdigit.reading import Number, Page

STDIN = Path("-")
_MANY_PAGES = (".pdf", ".tif", ".tiff")
_OTHER_SUFFIXES = {"jsonl": "json"}  # besides each format's own name
_FOREIGN_SUFFIXES = ("xls", "ods", "numbers")
_ROWS_AT_ONCE = 4096


class Mode(StrEnum):
    auto = "auto"
    digit = "digit"
    number = "number"
    page = "page"
    table = "table"


def read(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            help="Pictures, PDFs, folders of them, a CSV of pixels, or - for standard input.",
            readable=False,
        ),
    ],
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="A model's file, default, or with --server its name there.",
        ),
    ] = None,
    server: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Fetch the model from this server. Pictures stay here."),
    ] = None,
    mode: Annotated[Mode, typer.Option("--as", help="What each picture shows.")] = Mode.auto,
    pattern: Annotated[
        str | None,
        typer.Option(
            metavar="P",
            help="What numbers should look like: digits, integer, decimal, ##/##/####, 0..100, "
            "or several joined by |. Those that do not fit are marked for review.",
        ),
    ] = None,
    template: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Read this form's fields, a row for each page. Make one in the app.",
        ),
    ] = None,
    printed: Annotated[
        bool, typer.Option("--printed", help="Read a page's printed numbers too.")
    ] = False,
    format: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="Such as json, csv or xlsx. By default text, or what the name of --out suggests.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the results here.")
    ] = None,
    annotate: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save each picture with its readings drawn on."),
    ] = None,
    stages: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save a picture of each stage, to find faults."),
    ] = None,
    scheduler: Scheduler = None,
    label_column: LabelColumn = None,
    shape: Shape = None,
    transposed: Transposed = False,
) -> None:
    """Read the handwritten numbers in pictures, pages and tables."""
    from inkdigit.data import holds_samples
    from inkdigit.reading import read_all

    format = _chosen_format(format, out)
    _check_destination(out, format, [*paths, *map(Path, filter(None, [template, model]))])
    if (template or annotate or stages) and any(map(holds_samples, paths)):
        raise typer.BadParameter(
            "--template, --annotate and --stages are for pictures, not CSV or IDX."
        )
    chosen = _model(model, server)
    rows_of = partial(
        _rows,
        model=chosen,
        pattern=pattern,
        label_column=label_column,
        shape=shape,
        transposed=transposed,
    )

    def pages() -> Iterator[Page]:
        with open_executor(scheduler) as executor:
            for are_samples, group in groupby(paths, holds_samples):
                if are_samples:
                    yield from (page for path in group for page in rows_of(path))
                else:
                    yield from read_all(
                        (sys.stdin.buffer.read() if path == STDIN else path for path in group),
                        chosen,
                        mode.value,
                        pattern=pattern,
                        template=template,
                        printed=printed,
                        executor=executor,
                        annotate=annotate,
                        stages=stages,
                    )

    first = paths[0]
    is_stack = len(paths) > 1 or first.is_dir() or first.suffix.lower() in _MANY_PAGES
    prints_results = out is None and sys.stdout.isatty()
    shows_progress = is_stack and sys.stderr.isatty() and not prints_results
    if is_stack:
        import cv2

        cv2.setNumThreads(1)  # each core has a page already, and OpenCV's helpers would only spin
    report = _Report(tells_doubts=format == "text")
    results = report.watching(_with_progress(pages(), paths) if shows_progress else pages())
    _write(results, format, (waiting := io.BytesIO()) if out else sys.stdout.buffer, is_stack)
    if out and report.successes:  # a mistyped path must not cost the last run's results
        write_atomically(out, waiting.getvalue())
    if report.failures:
        raise typer.Exit(1)


def _chosen_format(name: str | None, out: Path | None) -> str:
    """Checked here and not by Typer, as importing the writers would slow every command's start."""
    from inkdigit.reading import WRITERS

    if name is None:
        suffix = out.suffix.lower().removeprefix(".") if out else ""
        if suffix in _FOREIGN_SUFFIXES:
            raise typer.BadParameter("spreadsheets are .xlsx or .csv.", param_hint="--out")
        return suffix if suffix in WRITERS else _OTHER_SUFFIXES.get(suffix, "text")
    if name not in WRITERS:
        raise typer.BadParameter(f"give one of {', '.join(WRITERS)}.", param_hint="--format")
    return name


def _check_destination(out: Path | None, format: str, inputs: list[Path]) -> None:
    """Refuse now what could only fail, or do harm, after all the reading."""
    from inkdigit.reading.writers import is_edited_workbook
    from inkdigit.vision.pictures import PICTURE_SUFFIXES

    if out is None:
        if format == "xlsx" and sys.stdout.isatty():
            raise typer.BadParameter("XLSX cannot be shown here. Add --out FILE.xlsx.")
    elif (out.exists() and not out.is_file()) or not out.parent.is_dir():
        raise InkdigitError(f"{out}: cannot be written. Name a file in a folder that exists.")
    elif (
        out.suffix.lower() in {*PICTURE_SUFFIXES, ".safetensors", ".toml"}
        or (out.name.lower() == "labels.csv" and out.exists())
        or out.resolve() in map(Path.resolve, inputs)
    ):
        raise InkdigitError(f"{out}: results would replace an input. Give --out another name.")
    elif is_edited_workbook(out):
        raise InkdigitError(f"{out}: it was edited, so it is kept. Give --out another name.")


def _model(name: str | None, server: str | None) -> Model:
    if server:
        from inkdigit.cli.remote import model_from_server

        return model_from_server(server, name)
    from inkdigit.model import load

    return load(name or "default")


def _rows(
    path: Path,
    model: Model,
    pattern: str | None,
    label_column: str | None,
    shape: str | None,
    transposed: bool,
) -> Iterator[Page]:
    """A page for each picture of a CSV or IDX file."""
    from inkdigit.data import load_samples
    from inkdigit.model.pattern import Pattern
    from inkdigit.reading import Number, Page

    guide = None if pattern is None else Pattern.parse(pattern)
    try:
        samples = load_samples(path, label_column=label_column, shape=shape, transposed=transposed)
    except (InkdigitError, OSError) as error:
        yield Page(
            str(path),
            error=f"{path}: {error.strerror}." if isinstance(error, OSError) else str(error),
        )
        return
    images = samples.prepared(model.form)
    for start in range(0, len(images), _ROWS_AT_ONCE):
        for index, reading in enumerate(
            model.read(images[start : start + _ROWS_AT_ONCE], guide), start
        ):
            height, width = samples.images[index].shape
            is_number = (reading.text or reading.review) and samples.images[index].any()
            numbers = (Number.of(reading, (0, 0, width, height)),) if is_number else ()
            yield Page(str(path), index + 1, numbers, size=(width, height))


def _write(pages: Iterable[Page], format: str, stream: IO[bytes], named: bool) -> None:
    from inkdigit.reading.writers import write, write_text

    if format == "text":
        write_text(pages, stream, named)
    else:
        write(pages, format, stream)


def _with_progress(pages: Iterable[Page], paths: list[Path]) -> Iterator[Page]:
    from rich.console import Console
    from rich.progress import track

    from inkdigit.reading.stacks import count_pages

    total = count_pages(paths)
    yield from track(pages, "Reading", total, console=Console(stderr=True), transient=True)


class _Report:
    """Tells standard error about failures, and about doubts that plain text cannot show."""

    def __init__(self, tells_doubts: bool) -> None:
        self.tells_doubts, self.successes, self.failures = tells_doubts, 0, 0

    def watching(self, pages: Iterable[Page]) -> Iterator[Page]:
        from inkdigit.reading.writers import title

        for page in pages:
            yield page
            sys.stdout.flush()
            self.successes += not page.error
            if page.error:
                self.failures += 1
                print(f"error: {page.error}", file=sys.stderr)
            doubts = [_doubt(each) for each in page.numbers if each.review and self.tells_doubts]
            if notes := page.problems or doubts:
                print(f"check {title(page)}: {', '.join(notes)}", file=sys.stderr)


def _doubt(number: Number) -> str:
    place = number.field or f"line {number.line + 1}"
    return f"{number.text or 'unreadable writing'} ({place})"
