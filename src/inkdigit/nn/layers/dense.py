"""The fully connected layer."""

from dataclasses import dataclass
from math import prod

from inkdigit.nn.layers.base import Backward, Layer, Signal, Weight, Weights
from inkdigit.nn.runtime.memory import Shape
from inkdigit.nn.runtime.tape import Tape

_FEWEST_TO_TRANSPOSE = 8  # Fewer sparse samples are quicker added one by one.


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
        tape.einsum("ni,io->no", x.values, w.values, y.values, bias=bias.values, sparse=x.sparse)

        def backward() -> None:
            tape.sum_rows(y.errors, bias.errors)
            if x.sparse and count >= _FEWEST_TO_TRANSPOSE:
                inputs = tape.transposed(x.values, "inputs")
                tape.einsum("in,no->io", inputs, y.errors, w.errors, sparse=True)
            elif x.sparse:
                tape.sum_outers(x.values, y.errors, w.errors)
            else:
                tape.einsum("ni,no->io", x.values, y.errors, w.errors)
            if x.has_errors:
                tape.einsum("no,oi->ni", y.errors, tape.transposed(w.values, "weights"), x.errors)

        return backward
