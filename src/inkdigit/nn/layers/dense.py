"""The fully connected layer."""

from dataclasses import dataclass
from math import prod

import numpy as np

from inkdigit.nn.layers.base import Backward, Layer, Signal, Weight, Weights
from inkdigit.nn.runtime.memory import LINE, Shape
from inkdigit.nn.runtime.tape import Tape

_MANY = 8  # Fewer sparse samples than this do not repay rearranging any matrix.


@dataclass(frozen=True)
class Dense(Layer):
    """Each of `units` outputs is a weighted sum of all the inputs, plus a bias."""

    units: int
    kind = "dense"

    def __post_init__(self) -> None:
        self._check_count("units")

    def output_shape(self, shape: Shape) -> Shape:
        return (self.units,)

    def weights(self, shape: Shape) -> dict[str, Weight]:
        return {
            "weights": Weight((prod(shape), self.units), "random"),
            "bias": Weight((self.units,), "zeros"),
        }

    def record(self, tape: Tape, x: Signal, y: Signal, weights: Weights) -> Backward:
        # n counts samples, i inputs and o outputs.
        w, bias, count = weights["weights"], weights["bias"], len(x.values)
        x = x.reshape(count, -1)
        many_sparse = x.sparse and count >= _MANY
        rows = _lined_up(tape, w.values, "rows") if many_sparse else w.values
        tape.einsum("ni,io->no", x.values, rows, y.values, bias=bias.values, sparse=x.sparse)

        def backward() -> None:
            tape.sum_rows(y.errors, bias.errors)
            if many_sparse:
                inputs, errors = (
                    tape.transposed(x.values, "inputs"),
                    _lined_up(tape, y.errors, "error rows"),
                )
                tape.einsum("in,no->io", inputs, errors, w.errors, sparse=True)
            elif x.sparse:
                tape.sum_outers(x.values, y.errors, w.errors)
            else:
                tape.einsum("ni,no->io", x.values, y.errors, w.errors)
            if x.has_errors:
                tape.einsum("no,oi->ni", y.errors, tape.transposed(w.values, "weights"), x.errors)

        return backward


def _lined_up(tape: Tape, matrix: np.ndarray, name: str) -> np.ndarray:
    """The matrix with each row on a cache line, as a sparse product does little but load."""
    height, width = matrix.shape
    if width % LINE == 0:
        return matrix
    copy = tape.prepared(name, (height, width + -width % LINE))[:, :width]
    tape.prepare(lambda: tape.copy(matrix, copy))
    return copy
