"""The shape of a network: its layers, checked against each other, and where their weights lie."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.nn.layers import Dense, Layer
from inkdigit.nn.layers.base import Weight
from inkdigit.nn.runtime.memory import LINE, Shape

InputShape = tuple[int | None, ...]

MOST_WEIGHTS = 50_000_000
MOST_VALUES = 20_000_000  # In all the layers together, for one sample.
MOST_LAYERS = 200
_USUAL_WIDTH = 256  # Stands in for a free width, on which no weight's shape depends.


class Slot(NamedTuple):
    """Where one of a layer's arrays lies in a flat vector of all of them."""

    layer: int
    name: str
    weight: Weight
    place: slice


def check_depth(layers: int) -> None:
    if not 1 <= layers <= MOST_LAYERS:
        raise InkdigitError(f"a network needs from 1 to {MOST_LAYERS} layers.")


class Architecture:
    """Layers that are known to fit an input shape and each other. It holds no weights."""

    def __init__(self, layers: Sequence[Layer], input_shape: InputShape) -> None:
        self.layers, self.input_shape = tuple(layers), tuple(input_shape)
        check_depth(len(self.layers))
        if None in self.input_shape and any(isinstance(layer, Dense) for layer in self.layers):
            raise InkdigitError("a dense layer needs inputs of one size. Use a 1x1 conv layer.")
        self.usual_shapes = self.shapes(tuple(side or _USUAL_WIDTH for side in self.input_shape))
        self.slots = list(self._lay_out())
        self.size = self.slots[-1].place.stop if self.slots else 0
        if self.size > MOST_WEIGHTS:
            raise InkdigitError(
                f"the network has {self.size:,} weights and the limit is {MOST_WEIGHTS:,}. "
                "Make its layers smaller."
            )

    def shapes(self, input_shape: Shape) -> list[Shape]:
        """The shape of one sample at the input, and after each layer."""
        if len(input_shape) != len(self.input_shape) or not all(
            side >= 1 and wanted in (None, side)
            for side, wanted in zip(input_shape, self.input_shape, strict=True)
        ):
            raise InkdigitError(f"samples must have shape {self.input_shape}, not {input_shape}.")
        shapes = [input_shape]
        for layer in self.layers:
            shapes.append(layer.output_shape(shapes[-1]))
        if (values := sum(map(prod, shapes))) > MOST_VALUES:
            raise InkdigitError(
                f"the layers hold {values:,} values for a sample and the limit is {MOST_VALUES:,}. "
                "Make them, or the input, smaller."
            )
        return shapes

    def multiplications(self, input_shape: Shape) -> int:
        """About how many a sample takes going forward."""
        shapes = self.shapes(input_shape)
        return sum(prod(s.weight.shape) * prod(shapes[s.layer + 1][:-1]) for s in self.slots)

    def _lay_out(self) -> Iterator[Slot]:
        end = 0
        for index, layer in enumerate(self.layers):
            for name, weight in layer.weights(self.usual_shapes[index]).items():
                start = end + -end % LINE
                end = start + prod(weight.shape)
                yield Slot(index, name, weight, slice(start, end))

    def views(self, flat: np.ndarray) -> list[dict[str, np.ndarray]]:
        """A flat vector of weights, or of their errors, as each layer's named arrays."""
        arrays: list[dict[str, np.ndarray]] = [{} for _ in self.layers]
        for slot in self.slots:
            arrays[slot.layer][slot.name] = flat[slot.place].reshape(slot.weight.shape)
        return arrays
