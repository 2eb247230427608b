"""Losses: how wrong the outputs are, and the errors from which back-propagation starts."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.nn.layers.base import Signal
from inkdigit.nn.runtime.functions import exp, helper, sigmoid
from inkdigit.nn.runtime.memory import Shape
from inkdigit.nn.runtime.program import kernel
from inkdigit.nn.runtime.tape import POSITION, Tape

LOSS, RIGHT = 0, 1  # A tally sums the loss, and counts the right answers.


class Answers(NamedTuple):
    """What every loss kernel takes after the outputs and their errors.

    The thread's sample i has `targets[at + i]`, where `at` is `clock[POSITION] + first`. It counts
    for `shares[at + i]` of its batch.
    """

    targets: np.ndarray
    shares: np.ndarray
    clock: np.ndarray
    first: int
    tally: np.ndarray


class Loss(ABC):
    """A batch's loss is the mean of its samples'."""

    @abstractmethod
    def encode(self, targets: np.ndarray, output_shape: Shape) -> np.ndarray:
        """Check the targets, and give them the form that the kernel takes."""

    @abstractmethod
    def record(self, tape: Tape, outputs: Signal, answers: Answers) -> None:
        """Record the step from outputs.values to outputs.errors."""


@dataclass(frozen=True)
class CrossEntropy(Loss):
    """Softmax, then minus the logarithm of the right class's chance. Targets are class numbers.

    `smoothing` is the share of each target that is spread over all the classes.
    """

    smoothing: float = 0.0

    def encode(self, targets: np.ndarray, output_shape: Shape) -> np.ndarray:
        return class_numbers(targets, 1, prod(output_shape))

    def record(self, tape: Tape, outputs: Signal, answers: Answers) -> None:
        y = outputs.reshape(len(outputs.values), -1)
        tape.call(
            _cross_entropy, y.values, y.errors, *answers, np.array([self.smoothing], np.float32)
        )


@dataclass(frozen=True)
class SquaredError(Loss):
    """Half the sum of (target - output) squared. Targets are class numbers, or outputs to match."""

    _logistic = False

    def encode(self, targets: np.ndarray, output_shape: Shape) -> np.ndarray:
        size = prod(output_shape)
        if targets.ndim == 1 and targets.dtype.kind in "iu" and size > 1:
            targets = class_numbers(targets, 1, size)[:, None] == np.arange(size)
        if targets.size != len(targets) * size:
            raise InkdigitError(f"each target needs {size} values, not {targets.shape[1:] or 1}.")
        return np.ascontiguousarray(targets, np.float32).reshape(-1, size)

    def record(self, tape: Tape, outputs: Signal, answers: Answers) -> None:
        y = outputs.reshape(len(outputs.values), -1)
        tape.call(_each_output, y.values, y.errors, *answers, self._logistic)


class BinaryCrossEntropy(SquaredError):
    """Cross-entropy for outputs that each answer yes or no: a sigmoid on each, with no softmax."""

    _logistic = True


def class_numbers(targets: np.ndarray, axes: int, classes: int) -> np.ndarray:
    whole = targets.ndim == axes and targets.dtype.kind in "iu"
    if not whole or (targets.size and not 0 <= targets.min() <= targets.max() < classes):
        raise InkdigitError(
            f"targets must be a {axes}-D array of integers from 0 to {classes - 1}."
        )
    return np.ascontiguousarray(targets, np.int32)


@helper
def largest(values: np.ndarray) -> int:
    best = 0
    for i in range(1, values.size):
        if values[i] > values[best]:
            best = i
    return best


@helper
def softmax(scores: np.ndarray, chances: np.ndarray) -> float:
    """Fill `chances`, and return the logarithm of the sum of exp(scores)."""
    top, total = scores[largest(scores)], np.float32(0)
    for i in range(scores.size):
        chances[i] = exp(scores[i] - top)
        total += chances[i]
    for i in range(scores.size):
        chances[i] /= total
    return top + np.log(total)


@kernel
def _cross_entropy(
    outputs: np.ndarray,
    errors: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    clock: np.ndarray,
    first: int,
    tally: np.ndarray,
    smoothing: np.ndarray,
) -> None:
    count, classes = outputs.shape
    for i in range(count):
        at = clock[POSITION] + first + i
        loss = softmax(outputs[i], errors[i])
        for j in range(classes):
            target = smoothing[0] / classes + (1 - smoothing[0]) * (j == targets[at])
            errors[i, j] = shares[at] * (target - errors[i, j])
            loss -= target * outputs[i, j]
        tally[LOSS] += shares[at] * loss
        tally[RIGHT] += largest(outputs[i]) == targets[at]


@kernel
def _each_output(
    outputs: np.ndarray,
    errors: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    clock: np.ndarray,
    first: int,
    tally: np.ndarray,
    logistic: int,
) -> None:
    count, size = outputs.shape
    for i in range(count):
        at = clock[POSITION] + first + i
        loss, all_right = 0.0, True
        for j in range(size):
            output, target = outputs[i, j], targets[at, j]
            if logistic:
                loss += max(output, 0) - output * target + np.log1p(exp(-abs(output)))
                output = sigmoid(output)
            else:
                loss += (target - output) ** 2 / 2
            errors[i, j] = shares[at] * (target - output)
            all_right &= abs(target - output) < 0.5
        tally[LOSS] += shares[at] * loss
        one_of_many = size > 1 and not logistic
        tally[RIGHT] += largest(outputs[i]) == largest(targets[at]) if one_of_many else all_right
