"""The form in which a model takes its pictures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inkdigit.errors import InkdigitError

Images = np.ndarray | Sequence[np.ndarray]  # Each (height, width) uint8, from `form.prepare`.

_LONGEST_SIDE = 1024


@dataclass(frozen=True)
class InputForm:
    """One character in a box of fixed size or, with no `width`, a line of any length."""

    height: int = 28
    width: int | None = 28
    threshold: int | None = None  # If given, pixels above it are full ink and the rest paper.
    fill: float = 20 / 28  # The share of its box that a character's longer side takes, as in MNIST.

    def __post_init__(self) -> None:
        for side in (self.height,) if self.width is None else (self.height, self.width):
            if type(side) is not int or not 1 <= side <= _LONGEST_SIDE:
                raise InkdigitError(f"a picture's side must be from 1 to {_LONGEST_SIDE} pixels.")
        if self.threshold is not None and self.threshold not in range(255):
            raise InkdigitError("the threshold must be a whole number from 0 to 254.")
        if not isinstance(self.fill, int | float) or not 0 < self.fill <= 1:
            raise InkdigitError("the fill must be above 0 and at most 1.")

    @property
    def is_line(self) -> bool:
        return self.width is None

    @property
    def input_shape(self) -> tuple[int, int | None, int]:
        return self.height, self.width, 1

    def prepare(self, ink: np.ndarray) -> np.ndarray:
        """Ink of any size, cropped, scaled and centred to this form."""
        from inkdigit.vision import normalise  # OpenCV is slow to start, and MNIST needs none.

        if self.width is None:
            return normalise.as_line(ink, self.height)
        return normalise.as_digit(ink, self.height, self.width, self.fill)

    def inputs(self, images: np.ndarray) -> np.ndarray:
        """Prepared images (..., height, width) as the network takes them, with a channel axis."""
        if self.threshold is not None:
            images = (images > self.threshold) * np.uint8(255)
        return images[..., None]
