"""Options that say where samples are and how they are laid out, shared by the commands.

Each goes to `inkdigit.data.load_samples` under its own name.
"""

from pathlib import Path
from typing import Annotated

import typer

PANEL = "Data layout"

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
