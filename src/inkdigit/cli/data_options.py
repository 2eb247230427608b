"""Options that say where samples are and how they are laid out, shared by the commands.

Each goes to `inkdigit.data.load_samples` under its own name.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from inkdigit.data import Samples

PANEL = "Data layout"

TrainingData = Annotated[
    Path | None,
    typer.Argument(help="CSV, IDX, or a folder or zip of pictures. MNIST if left out."),
]
Labels = Annotated[
    Path | None,
    typer.Option(
        "--labels",
        metavar="FILE",
        help="Labels kept apart from the pictures: IDX, or text with one on each line.",
        rich_help_panel=PANEL,
    ),
]
LabelColumn = Annotated[
    str | None,
    typer.Option(
        "--label-column",
        metavar="COLUMN",
        help="A CSV's label column: first, last, none, its name or its number. "
        "Needed only when the file does not show it.",
        rich_help_panel=PANEL,
    ),
]
Shape = Annotated[
    str | None,
    typer.Option(
        "--shape",
        metavar="HEIGHTxWIDTH",
        help="The size of a CSV's pictures, if they are not square.",
        rich_help_panel=PANEL,
    ),
]
Transposed = Annotated[
    bool,
    typer.Option(
        "--transposed",
        help="Pixels are stored column by column, as in EMNIST and MATLAB's files.",
        rich_help_panel=PANEL,
    ),
]


def samples_from(
    data: Path | None,
    labels: Path | None,
    label_column: str | None,
    shape: str | None,
    transposed: bool,
) -> Samples | None:
    """None if no data was named, which means MNIST."""
    from inkdigit.data import load_samples

    if data is None and labels is not None:
        raise typer.BadParameter(
            f"the labels in {labels} came with no pictures. Name the data too."
        )
    if data is None:
        return None
    return load_samples(data, labels, label_column=label_column, shape=shape, transposed=transposed)
