"""The samples of each epoch, for a classifier."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from inkdigit.data.augment import Augmentation
from inkdigit.model import InputForm
from inkdigit.training.loop import Block
from inkdigit.training.recipe import Recipe


@dataclass(frozen=True)
class GridFeed:
    """Pictures of one size, shuffled and distorted anew each epoch as the recipe asks."""

    images: np.ndarray  # (count, height, width)
    targets: np.ndarray  # (count,) class numbers
    form: InputForm
    recipe: Recipe
    seed: int
    threads: int | None = None

    @property
    def size(self) -> int:
        return len(self.images)

    def blocks(self, epoch: int) -> Iterator[Block]:
        random, images = np.random.default_rng([self.seed, epoch, 1]), self.images
        order = random.permutation(self.size) if self.recipe.shuffle else np.arange(self.size)
        if self.recipe.augment:
            images = Augmentation(**self.recipe.augment).applied(images, random, self.threads)
        yield Block(self.form.inputs(images), self.targets, order)


def class_numbers(labels: np.ndarray, alphabet: tuple[str, ...]) -> np.ndarray:
    """Each label's place in an alphabet that holds them all."""
    by_text = np.argsort(alphabet)
    return by_text[np.searchsorted(alphabet, labels, sorter=by_text)]
