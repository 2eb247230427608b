"""Pictures with their labels: what every format loads into, and what training takes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from inkdigit.errors import InkdigitError


class Form(Protocol):
    """The part of a model's input form that samples need."""

    @property
    def height(self) -> int: ...
    @property
    def width(self) -> int | None: ...
    def prepare(self, ink: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Samples:
    """Ink (uint8: 0 is paper, 255 full ink), with a text for each picture where it is known."""

    images: np.ndarray | list[np.ndarray]  # an (n, height, width) grid, or a list of any sizes
    labels: np.ndarray | None = None  # (n,) str
    name: str = "samples"  # what messages call them

    def __post_init__(self) -> None:
        if self.labels is not None and len(self.labels) != len(self.images):
            raise InkdigitError(
                f"{self.name}: {len(self.images):,} pictures have {len(self.labels):,} labels. "
                "Give one label for each picture."
            )

    def __len__(self) -> int:
        return len(self.images)

    def labelled(self) -> np.ndarray:
        """The labels, for work that cannot do without them."""
        if self.labels is None:
            raise InkdigitError(
                f"{self.name}: the pictures have no labels. Give them with --labels FILE or "
                "--label-column, or in a folder with a labels.csv or a subfolder for each label."
            )
        return self.labels

    def take(self, indices: Sequence[int] | np.ndarray) -> Samples:
        """The samples at `indices`, in that order."""
        chosen = np.asarray(indices, dtype=np.intp)
        labels = None if self.labels is None else self.labels[chosen]
        if isinstance(self.images, list):
            return replace(self, images=[self.images[i] for i in chosen], labels=labels)
        return replace(self, images=self.images[chosen], labels=labels)

    def split(self, share: float, seed: int = 0) -> tuple[Samples, Samples]:
        """The rest, and a random `share` set aside with each label in proportion."""
        held = choose_share(
            np.zeros(len(self)) if self.labels is None else self.labels, share, seed
        )
        return self.take(np.flatnonzero(~held)), self.take(np.flatnonzero(held))

    def prepared(self, form: Form) -> np.ndarray | list[np.ndarray]:
        """The images as a model of this form takes them: a grid, or a list for a line reader."""
        if form.width is None:
            return [form.prepare(ink) for ink in self.images]
        shape = (len(self), form.height, form.width)
        if isinstance(self.images, np.ndarray) and self.images.shape == shape:
            return self.images
        grid = np.empty(shape, np.uint8)
        for index, ink in enumerate(self.images):
            grid[index] = form.prepare(ink)
        return grid


def choose_share(labels: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A mask over `labels` that is true for `share` of them, to within one for each label.

    Of two or more samples, at least one is chosen and one left, unless the share is 0.
    """
    if not 0 <= share < 1:
        raise InkdigitError(f"The share to set aside is {share}. Give one from 0 to under 1.")
    total = len(labels)
    mask = np.zeros(total, bool)
    if share == 0 or total < 2:
        return mask
    count = min(max(round(share * total), 1), total - 1)
    random = np.random.default_rng(seed)
    shuffled = random.permutation(total)
    by_label = shuffled[np.argsort(labels[shuffled], kind="stable")]
    # Even steps along the sorted labels serve ten big classes and a thousand lone numbers alike.
    mask[by_label[(np.arange(count) * total + random.integers(total)) // count]] = True
    return mask
