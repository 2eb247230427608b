"""Batch normalisation.

The kernels see a batch as rows, each holding one or more whole sets of channels. Long rows keep
the vectors full however few the channels, so per-channel factors are repeated along a row.
"""

from dataclasses import dataclass
from math import gcd

import numpy as np

from inkdigit.nn.layers.base import Backward, Layer, Signal, Weight, Weights
from inkdigit.nn.runtime.memory import Shape
from inkdigit.nn.runtime.program import kernel
from inkdigit.nn.runtime.tape import TAKEN, Seat, Tape

EPSILON = 1e-5
_ROW_FLOATS = 512
_EARLY_STEPS = 4  # Early on, the running figures reflect about the last 1 / this of the steps.


@dataclass(frozen=True)
class BatchNorm(Layer):
    """Gives each channel mean 0 and variance 1 over the batch, then a learned scale and shift.

    Prediction uses running figures instead, which move `momentum` of the way to each batch's;
    further in a run's first steps, so that even a short run leaves figures that fit its weights.
    """

    momentum: float = 0.1
    kind = "batch_norm"

    def __post_init__(self) -> None:
        self._check_share("momentum")

    def weights(self, shape: Shape) -> dict[str, Weight]:
        channels = shape[-1:]
        return {
            "scale": Weight(channels, "ones"),
            "shift": Weight(channels, "zeros"),
            "mean": Weight(channels, "zeros", trained=False),
            "variance": Weight(channels, "ones", trained=False),
        }

    def record(self, tape: Tape, x: Signal, y: Signal, weights: Weights) -> Backward:
        scale, shift, seat = weights["scale"], weights["shift"], tape.seat
        running = weights["mean"].values, weights["variance"].values
        channels = scale.values.size
        places = x.values[0].size // channels
        width = channels * gcd(places, 1 << (_ROW_FLOATS // channels).bit_length())
        x, y = x.reshape(-1, width), y.reshape(-1, width)
        factors = tape.prepared("factors", (4, width))
        if seat is None:
            tape.prepare(
                lambda: tape.call(_set_factors, *running, scale.values, shift.values, factors)
            )
            tape.call(_normalise, x.values, factors, y.values)
            return lambda: None

        total = seat.batch * places
        mean, variance = tape.kept("mean", (channels,)), tape.kept("variance", (channels,))
        moments = _share(tape, seat, "moments", (3, channels))
        tape.call(_measure, x.values, tape.temporary("sums", (2, width)), moments[seat.index])
        seat.team.record_barrier(tape.program)
        tape.call(_pool_moments, moments, mean, variance)
        if seat.index == 0 and total > 1:
            momentum = np.array([self.momentum])
            tape.call(_follow, *running, mean, variance, total, momentum, seat.clock)
        tape.call(_set_factors, mean, variance, scale.values, shift.values, factors)
        tape.call(_normalise, x.values, factors, y.values)

        def backward() -> None:
            sums, mine = tape.temporary("sums", (2, width)), (shift.errors, scale.errors)
            errors = _share(tape, seat, "errors", (2, channels))
            tape.call(_weight_errors, x.values, y.errors, factors, sums, errors[seat.index])
            for own, target in zip(errors[seat.index], mine, strict=True):
                tape.copy(own, target)
            if x.has_errors:
                seat.team.record_barrier(tape.program)
                tape.call(_input_errors, x.values, y.errors, factors, errors, total, sums, x.errors)

        return backward


def _share(tape: Tape, seat: Seat, name: str, shape: Shape) -> np.ndarray:
    """An array with a part for each thread, so that the figures cover the whole batch."""
    return seat.team.shared.array((tape.layer, name), (seat.team.size, *shape))


@kernel
def _measure(x: np.ndarray, sums: np.ndarray, moments: np.ndarray) -> None:
    """Set `moments` (3, channels) to the count, the mean and the variance."""
    rows, width = x.shape
    channels = moments.shape[1]
    # Distances from the first row are small, so their squares keep their digits.
    for j in range(width):
        sums[0, j] = sums[1, j] = 0
    for i in range(rows):
        for j in range(width):
            distance = x[i, j] - x[0, j]
            sums[0, j] += distance
            sums[1, j] += distance * distance
    for channel in range(channels):
        total = squares = 0.0
        for j in range(channel, width, channels):
            origin = np.float64(x[0, j])
            total += sums[0, j] + rows * origin
            squares += sums[1, j] + origin * (2.0 * sums[0, j] + rows * origin)
        count = x.size // channels
        moments[0, channel], moments[1, channel] = count, total / count
        moments[2, channel] = max(squares / count - (total / count) ** 2, 0.0)


@kernel
def _pool_moments(moments: np.ndarray, mean: np.ndarray, variance: np.ndarray) -> None:
    for channel in range(mean.size):
        count = total = squares = 0.0
        for part in moments:
            own_count, own_mean = part[0, channel], np.float64(part[1, channel])
            count += own_count
            total += own_count * own_mean
            squares += own_count * (part[2, channel] + own_mean * own_mean)
        mean[channel] = total / count
        variance[channel] = max(squares / count - (total / count) ** 2, 0.0)


@kernel
def _follow(
    running_mean: np.ndarray,
    running_variance: np.ndarray,
    mean: np.ndarray,
    variance: np.ndarray,
    count: int,
    momentum: np.ndarray,
    clock: np.ndarray,
) -> None:
    share = max(momentum[0], _EARLY_STEPS / (_EARLY_STEPS + clock[TAKEN])) if momentum[0] else 0.0
    for channel in range(mean.size):
        unbiased = variance[channel] * count / (count - 1)
        running_mean[channel] += share * (mean[channel] - running_mean[channel])
        running_variance[channel] += share * (unbiased - running_variance[channel])


@kernel
def _set_factors(
    mean: np.ndarray,
    variance: np.ndarray,
    scale: np.ndarray,
    shift: np.ndarray,
    factors: np.ndarray,
) -> None:
    """Fill the rows of `factors` with the mean, 1 / deviation, scale / deviation and shift."""
    for channel in range(mean.size):
        narrowing = 1 / np.sqrt(variance[channel] + EPSILON)
        for j in range(channel, factors.shape[1], mean.size):
            factors[0, j], factors[1, j] = mean[channel], narrowing
            factors[2, j], factors[3, j] = scale[channel] * narrowing, shift[channel]


@kernel
def _normalise(x: np.ndarray, factors: np.ndarray, y: np.ndarray) -> None:
    for i in range(len(x)):
        for j in range(x.shape[1]):
            y[i, j] = (x[i, j] - factors[0, j]) * factors[2, j] + factors[3, j]


@kernel
def _weight_errors(
    x: np.ndarray, y_errors: np.ndarray, factors: np.ndarray, sums: np.ndarray, errors: np.ndarray
) -> None:
    """Set `errors` (2, channels) to those of the shift and of the scale."""
    width, channels = x.shape[1], errors.shape[1]
    for j in range(width):
        sums[0, j] = sums[1, j] = 0
    for i in range(len(x)):
        for j in range(width):
            sums[0, j] += y_errors[i, j]
            sums[1, j] += y_errors[i, j] * (x[i, j] - factors[0, j])
    for channel in range(channels):
        shift = scale = 0.0
        for j in range(channel, width, channels):
            shift += sums[0, j]
            scale += sums[1, j] * factors[1, j]
        errors[0, channel], errors[1, channel] = shift, scale


@kernel
def _input_errors(
    x: np.ndarray,
    y_errors: np.ndarray,
    factors: np.ndarray,
    errors: np.ndarray,
    total: int,
    means: np.ndarray,
    x_errors: np.ndarray,
) -> None:
    """Pass errors back, less the parts that would only move the batch's mean and variance."""
    width, channels = x.shape[1], errors.shape[2]
    for channel in range(channels):
        shift = scale = 0.0
        for part in errors:
            shift += part[0, channel]
            scale += part[1, channel]
        for j in range(channel, width, channels):
            means[0, j], means[1, j] = shift / total, scale / total * factors[1, j]
    for i in range(len(x)):
        for j in range(width):
            shared = means[0, j] + means[1, j] * (x[i, j] - factors[0, j])
            x_errors[i, j] = factors[2, j] * (y_errors[i, j] - shared)
