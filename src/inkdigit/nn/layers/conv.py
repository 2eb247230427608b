"""The convolution layer."""

from dataclasses import dataclass
from math import prod

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.nn.layers import convolving
from inkdigit.nn.layers.base import NO_ERRORS, Backward, Layer, Pair, Signal, Weight, Weights, pair
from inkdigit.nn.layers.pool import MaxPool
from inkdigit.nn.runtime.memory import Shape
from inkdigit.nn.runtime.tape import Tape

_CHUNK_FLOATS = 10_000  # Outputs of about this many floats stay in the first-level cache.


@dataclass(frozen=True)
class Conv(Layer):
    """Slides `channels` small filters over a picture, which `padding` surrounds with zeros."""

    channels: int
    kernel: Pair = 3
    stride: Pair = 1
    padding: Pair = 0
    kind = "conv"

    def __post_init__(self) -> None:
        self._check_count("channels")
        self._check_pair("kernel")
        self._check_pair("stride")
        self._check_pair("padding", least=0)
        if any(np.greater_equal(self.padding, self.kernel)):
            raise InkdigitError(f"conv padding {self.padding} must be less than its kernel.")

    def output_shape(self, shape: Shape) -> Shape:
        sides = list(zip(pair(self.kernel), pair(self.stride), pair(self.padding), strict=True))
        least_height, least_width = (kernel - 2 * padding for kernel, _, padding in sides)
        self._check_picture(shape, (least_height, least_width))
        height = (shape[0] - least_height) // sides[0][1] + 1
        width = (shape[1] - least_width) // sides[1][1] + 1
        return height, width, self.channels

    def weights(self, shape: Shape) -> dict[str, Weight]:
        return {
            "weights": Weight((*pair(self.kernel), shape[2], self.channels), "random"),
            "bias": Weight((self.channels,), "zeros"),
        }

    def record(
        self, tape: Tape, x: Signal, y: Signal, weights: Weights, pool: MaxPool | None = None
    ) -> Backward:
        """With `pool`, `y` is the pooled output, and the one before it never leaves the cache."""
        filters, bias = weights["weights"], weights["bias"]
        if x.values.shape[1] == len(filters.values) == 1 < x.values.shape[2] and pool is None:
            return self._record_upright(tape, x, y, weights)
        shape = self.output_shape(x.values.shape[1:])
        chunk = _chunk_size(shape, filters.values.size)
        method = convolving.forward_method(tape, filters, bias.values, pair(self.stride), shape)
        winners = pool.winners(tape, y) if pool else NO_ERRORS

        def unpooled(pooled: np.ndarray) -> np.ndarray:
            return tape.temporary("unpooled", (len(pooled), *shape)) if pool else pooled

        def forward_chunk(samples: slice) -> None:
            sums = unpooled(y.values[samples])
            method.forward(self._padded(tape, x.values[samples]), sums)
            if pool:
                pool.forward(tape, sums, y.values[samples], winners[samples])

        tape.in_chunks(chunk, forward_chunk, x.values, y.values, winners)

        def backward() -> None:
            area = prod(pair(pool.size)) if pool else 1
            way_back = convolving.backward_method(method, filters, pair(self.stride), area)

            def backward_chunk(samples: slice) -> None:
                errors = unpooled(y.errors[samples])
                if pool:
                    pool.backward(tape, errors, y.errors[samples], winners[samples])
                self._record_back(tape, way_back, x[samples], errors)

            way_back.begin_backward(x.has_errors)
            tape.in_chunks(chunk, backward_chunk, x.values, x.errors, y.errors, winners)
            way_back.end_backward()
            _sum_channels(tape, y.errors, bias.errors)

        return backward

    def _record_upright(self, tape: Tape, x: Signal, y: Signal, weights: Weights) -> Backward:
        """Treat a single row as a single column, since Winograd's method works down columns."""
        kernel, stride, padding = (pair(p)[::-1] for p in (self.kernel, self.stride, self.padding))
        x, y = (s.reshape(len(s.values), -1, 1, s.values.shape[3]) for s in (x, y))
        filters = weights["weights"].reshape(*kernel, -1, self.channels)
        upright = Conv(self.channels, kernel, stride, padding)
        return upright.record(tape, x, y, {**weights, "weights": filters})

    def _record_back(
        self, tape: Tape, method: convolving.Direct, x: Signal, errors: np.ndarray
    ) -> None:
        padded, x_errors = self._padded(tape, x.values), x.errors
        if x.has_errors:
            if padded is not x.values:
                x_errors = tape.temporary("padded errors", padded.shape)
            tape.clear(x_errors)
        method.backward(Signal(padded, x_errors), errors)
        if x_errors is not x.errors:
            tape.copy(self._inside(x_errors), _rows(x.errors))

    def _padded(self, tape: Tape, x: np.ndarray) -> np.ndarray:
        (count, height, width, channels), (top, left) = x.shape, pair(self.padding)
        if top == left == 0:
            return x
        padded = tape.temporary("padded", (count, height + 2 * top, width + 2 * left, channels))
        tape.clear(padded)
        tape.copy(_rows(x), self._inside(padded))
        return padded

    def _inside(self, padded: np.ndarray) -> np.ndarray:
        """The part that is not padding, as (samples, height, width * channels)."""
        (_, height, width, channels), (top, left) = padded.shape, pair(self.padding)
        return _rows(padded)[:, top : height - top, left * channels : (width - left) * channels]


def _rows(pictures: np.ndarray) -> np.ndarray:
    return pictures.reshape(*pictures.shape[:2], -1)


def _chunk_size(output_shape: Shape, filter_floats: int) -> int:
    """Samples to convolve at a time. Large filters are fetched for more, to be worth the trip."""
    samples = max(_CHUNK_FLOATS, filter_floats) // prod(output_shape)
    return 1 << max(samples.bit_length() - 1, 0)


def _sum_channels(tape: Tape, pictures: np.ndarray, out: np.ndarray) -> None:
    """out = pictures.sum((0, 1, 2)), by way of whole rows, which fill more vectors."""
    row = tape.temporary("row sums", pictures.shape[2:])
    tape.sum_rows(pictures.reshape(-1, row.size), row.reshape(-1))
    tape.sum_rows(row, out)
