"""`inkdigit evaluate`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from inkdigit.cli.data_options import LabelColumn, Labels, Shape, Transposed, samples_from
from inkdigit.cli.terminal import percent, print_table
from inkdigit.errors import InkdigitError
from inkdigit.files import write_atomically

if TYPE_CHECKING:
    from inkdigit.training import Evaluation

_MOST_ROWS, _MOST_COLUMNS = 100, 30  # More classes than these would bury a terminal.


def evaluate(
    model: Annotated[str, typer.Argument(help="A model's file, or default.")],
    data: Annotated[
        Path | None,
        typer.Argument(
            help="CSV, IDX, or a folder or zip of pictures. MNIST's test set if left out."
        ),
    ] = None,
    labels: Labels = None,
    report: Annotated[
        Path | None,
        typer.Option(metavar="FILE.html", help="Write a page with curves and the worst mistakes."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    label_column: LabelColumn = None,
    shape: Shape = None,
    transposed: Transposed = False,
) -> None:
    """Score a model on labelled data: accuracy, each class's figures and the confusion matrix."""
    from inkdigit import load, training

    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InkdigitError(f"{report}: the report is a web page. Give a name that ends in .html.")
    loaded = load(model)
    result = training.evaluate(loaded, samples_from(data, labels, label_column, shape, transposed))
    if as_json:
        print(json.dumps(result.to_dict()))
    else:
        _print(result)
    if report:
        from inkdigit.training.report import html_report

        write_atomically(report, html_report(Path(model).name, loaded, result).encode())


def _print(result: Evaluation) -> None:
    wrong = len(result.mistakes)
    print(f"Accuracy: {result.accuracy:.2%} ({wrong:,} wrong of {result.samples:,})")
    if len(result.per_class) <= _MOST_ROWS:
        print()
        rows = [
            [_shown(name), f"{own.samples:,}", percent(own.recall), percent(own.precision)]
            for name, own in result.per_class.items()
        ]
        print_table(["Class", "Samples", "Recall", "Precision"], rows)
    if len(result.classes) <= _MOST_COLUMNS:
        print("\nConfusion: a row for each truth, a column for each answer")
        names = [_shown(name) for name in result.classes]
        counts = zip(names, result.confusion.tolist(), strict=True)
        print_table(["", *names], [[name, *(str(n or ".") for n in row)] for name, row in counts])


def _shown(name: str) -> str:
    return "(none)" if not name else name if name.isprintable() else ascii(name)
