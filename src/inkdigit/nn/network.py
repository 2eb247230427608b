"""A network: a list of layers and their weights."""

from collections.abc import Sequence
from math import prod
from typing import Any, Literal

import numpy as np

from inkdigit.nn.architecture import Architecture, InputShape
from inkdigit.nn.layers import Layer
from inkdigit.nn.predictor import Predictor
from inkdigit.nn.runtime.memory import aligned

Start = Literal["scaled", "uniform", "zeros"]


class Network(Architecture):
    """Layers with weights.

    `input_shape` is (features,) or (height, width, channels); a width of None admits any.
    `start` is "scaled", uniform within 1 / sqrt(a unit's inputs); the textbook's "uniform", within
    1 and with biases too; or "zeros", to be filled in. `weights[i]` holds layer i's arrays, which
    are views of the flat `parameters`: change them in place.

    >>> from inkdigit import nn
    >>> network = nn.Network([nn.Dense(3), nn.Sigmoid(), nn.Dense(2)], input_shape=(4,))
    >>> network.weights[0]["weights"].shape
    (4, 3)
    >>> network.predict(np.ones((5, 4))).shape
    (5, 2)
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        input_shape: InputShape,
        seed: int = 0,
        start: Start = "scaled",
    ) -> None:
        super().__init__(layers, input_shape)
        self.parameters = aligned((self.size,))
        self.weights = self.views(self.parameters)
        random = np.random.default_rng(seed)
        for layer, name, weight, _ in self.slots if start != "zeros" else ():
            array = self.weights[layer][name]
            if start == "uniform" and name in ("weights", "bias"):
                array[...] = random.uniform(-1, 1, array.shape)
            elif weight.start == "random":
                array[...] = random.uniform(-1, 1, array.shape) / np.sqrt(prod(array.shape[:-1]))
            else:
                array[...] = weight.start == "ones"

    def copy(self) -> Network:
        return _restore(self.layers, self.input_shape, self.parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling the arrays one by one would part the views from the vector.
        return _restore, (self.layers, self.input_shape, self.parameters)

    def frozen(self) -> Predictor:
        """A predictor with a copy of the weights as they are now."""
        return Predictor(self, self.parameters)

    def predict(self, inputs: np.ndarray, threads: int | None = None) -> np.ndarray:
        """The last layer's values. To predict often with the same weights, keep `frozen()`."""
        return self.frozen().predict(inputs, threads)


def _restore(layers: Sequence[Layer], input_shape: InputShape, parameters: np.ndarray) -> Network:
    network = Network(layers, input_shape, start="zeros")
    network.parameters[...] = parameters
    return network
