"""The forward and backward pass through a whole network, recorded for one shape of batch."""

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.nn.architecture import Architecture
from inkdigit.nn.layers import Conv, Dense, MaxPool
from inkdigit.nn.layers.base import NO_ERRORS, Backward, Signal
from inkdigit.nn.runtime.memory import Shape
from inkdigit.nn.runtime.program import Program
from inkdigit.nn.runtime.tape import Tape

_SPARSE_BELOW = 0.35  # The share of inputs that are not zero, below which skipping zeros pays.


class Passes:
    """Programs that lead from `signals[0]` to `signals[-1]`, and back if `weight_errors` is given.

    For speed, layers share arrays, and a convolution does the pooling that follows it. With
    `plain` they do not, and `signals[i + 1]` is layer i's own.
    """

    def __init__(
        self,
        network: Architecture,
        tape: Tape,
        batch_shape: Shape,
        parameters: np.ndarray,
        weight_errors: np.ndarray | None = None,
        *,
        sparse: bool = False,
        plain: bool = False,
    ) -> None:
        self._tape, self._count, self._learning = tape, batch_shape[0], weight_errors is not None
        self._layers, self._shapes = network.layers, network.shapes(batch_shape[1:])
        values = network.views(parameters)
        errors = None if weight_errors is None else network.views(weight_errors)
        self._weights = [
            {name: Signal(own[name], errors[i][name] if errors else NO_ERRORS) for name in own}
            for i, own in enumerate(values)
        ]
        tape.layer = -1
        inputs = self._new_signal(self._shapes[0])
        self.signals = [Signal(inputs.values, inputs.errors if plain else NO_ERRORS, sparse)]
        ways_back = self._record_forward(plain)
        self.forward, self.backward = tape.program, Program()
        if self._learning:
            tape.program = self.backward
            for tape.layer, record in reversed(ways_back):
                record()

    def _record_forward(self, plain: bool) -> list[tuple[int, Backward]]:
        tape, ways_back, index = self._tape, [], 0
        reusable = False  # Whether the next layer may write over the last signal.
        while index < len(self._layers):
            layer, weights, x = self._layers[index], self._weights[index], self.signals[-1]
            following = self._layers[index + 1 : index + 2] or (None,)
            tape.layer = index
            if isinstance(layer, Conv) and isinstance(following[0], MaxPool) and not plain:
                index += 1
                y = self._new_signal(self._shapes[index + 1])
                way_back = layer.record(tape, x, y, weights, pool=following[0])
            else:
                y = x if layer.in_place and reusable else self._new_signal(self._shapes[index + 1])
                way_back = layer.record(tape, x, y, weights)
            self.signals.append(y)
            ways_back.append((tape.layer, way_back))
            reusable = not plain and not (layer.rereads_outputs and self._learning)
            index += 1
        return ways_back

    def _new_signal(self, shape: Shape) -> Signal:
        shape = (self._count, *shape)
        errors = self._tape.kept("errors", shape) if self._learning else NO_ERRORS
        return Signal(self._tape.kept("values", shape), errors)


def as_inputs(inputs: np.ndarray) -> np.ndarray:
    """Samples as the kernels take them: bytes, which stand for 0 to 1, or else float32."""
    inputs = np.asarray(inputs)
    if inputs.ndim < 2:
        raise InkdigitError(
            f"inputs need an axis of samples first; these have shape {inputs.shape}."
        )
    return np.ascontiguousarray(inputs, None if inputs.dtype == np.uint8 else np.float32)


def unit_of(inputs: np.ndarray) -> int:
    """The input that stands for 1."""
    return 255 if inputs.dtype == np.uint8 else 1


def are_sparse(network: Architecture, inputs: np.ndarray) -> bool:
    """Whether the first layer would gain by skipping the zeros of inputs like these."""
    if not isinstance(network.layers[0], Dense):
        return False
    some = inputs[:64]
    return int(np.count_nonzero(some)) < _SPARSE_BELOW * some.size
