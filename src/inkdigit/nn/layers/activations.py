"""Layers that change each value on its own. Their kernels work in place."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from inkdigit.nn.layers.base import Backward, Layer, Signal, Weights
from inkdigit.nn.runtime.functions import helper, sigmoid
from inkdigit.nn.runtime.program import kernel
from inkdigit.nn.runtime.tape import SEED, TAKEN, Tape

ZERO, ONE, TWO = map(np.float32, range(3))


@dataclass(frozen=True)
class _Activation(Layer):
    """A function whose slope can be told from its output."""

    in_place = True
    rereads_outputs = True
    apply: ClassVar[Any]  # kernel(values)
    apply_slope: ClassVar[Any]  # kernel(outputs, errors)

    def record(self, tape: Tape, x: Signal, y: Signal, weights: Weights) -> Backward:
        x, y = x.reshape(-1), y.reshape(-1)
        tape.copy(x.values, y.values)
        tape.call(type(self).apply, y.values)

        def backward() -> None:
            if x.has_errors:
                tape.copy(y.errors, x.errors)
                tape.call(type(self).apply_slope, y.values, x.errors)

        return backward


class Sigmoid(_Activation):
    """1 / (1 + exp(-x)), from 0 to 1."""

    kind = "sigmoid"

    @staticmethod
    @kernel
    def apply(values: np.ndarray) -> None:
        for i in range(values.size):
            values[i] = sigmoid(values[i])

    @staticmethod
    @kernel
    def apply_slope(outputs: np.ndarray, errors: np.ndarray) -> None:
        for i in range(errors.size):
            errors[i] *= outputs[i] * (ONE - outputs[i])


class Tanh(_Activation):
    """The hyperbolic tangent, from -1 to 1."""

    kind = "tanh"

    @staticmethod
    @kernel
    def apply(values: np.ndarray) -> None:
        for i in range(values.size):
            values[i] = TWO * sigmoid(TWO * values[i]) - ONE

    @staticmethod
    @kernel
    def apply_slope(outputs: np.ndarray, errors: np.ndarray) -> None:
        for i in range(errors.size):
            errors[i] *= ONE - outputs[i] * outputs[i]


class ReLU(_Activation):
    """max(x, 0)."""

    kind = "relu"

    @staticmethod
    @kernel
    def apply(values: np.ndarray) -> None:
        for i in range(values.size):
            values[i] = ZERO if values[i] < ZERO else values[i]

    @staticmethod
    @kernel
    def apply_slope(outputs: np.ndarray, errors: np.ndarray) -> None:
        for i in range(errors.size):
            errors[i] *= np.float32(outputs[i] > ZERO)


@dataclass(frozen=True)
class Dropout(Layer):
    """While training, zeroes a random `rate` of the values and scales up the rest to make up."""

    rate: float = 0.5
    kind = "dropout"
    in_place = True

    def __post_init__(self) -> None:
        self._check_share("rate")

    def record(self, tape: Tape, x: Signal, y: Signal, weights: Weights) -> Backward:
        def drop(source: np.ndarray, target: np.ndarray) -> None:
            tape.copy(source.reshape(-1), target.reshape(-1))
            if seat := tape.seat:
                first, below = seat.first * target[0].size, int(self.rate * 2**32)
                tape.call(_drop, target.reshape(-1), first, below, tape.layer, seat.clock)

        drop(x.values, y.values)
        return lambda: drop(y.errors, x.errors) if x.has_errors else None


@kernel
def _drop(values: np.ndarray, first: int, below: int, layer: int, clock: np.ndarray) -> None:
    # Each value's luck is a hash of the step, the layer and its place in the whole batch. So the
    # way back finds the same mask, and so does any number of threads.
    scale = np.float32(2.0**32 / (2.0**32 - below))
    salt = _scramble(_scramble(clock[SEED] + clock[TAKEN]) + layer)
    for i in range(values.size):
        values[i] *= np.float32(_scramble(salt + first + i) >= np.uint32(below)) * scale


@helper
def _scramble(number: int) -> np.uint32:
    """A 32-bit hash: multiply and shift, with MurmurHash3's constants."""
    bits = np.uint32(number)
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(bits ^ (bits >> np.uint32(16)))
