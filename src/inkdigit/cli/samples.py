"""From a command's data arguments to samples."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from inkdigit.data import Samples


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
