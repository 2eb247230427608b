"""Optimisers: the rules by which weights follow their errors."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, get_args

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.nn.runtime.memory import LINE, aligned
from inkdigit.nn.runtime.program import kernel
from inkdigit.nn.runtime.tape import STEP

Rule = Literal["classic", "one-step", "nesterov"]


class Optimiser(ABC):
    """Whatever changes from step to step is worked out ahead, as a table with a row a step.

    `update` is a kernel of (weights, errors, *memories, table, clock, decays), where `decays` is
    false for biases and the like.
    """

    memories: ClassVar[int]  # Numbers remembered for each weight.
    update: ClassVar[Any]

    @abstractmethod
    def columns(self, rates: np.ndarray, steps: np.ndarray, batches: np.ndarray) -> list[Any]:
        """The table's columns, from each step's rate, number (from 1) and count of samples."""

    def new_memory(self, weights: int) -> np.ndarray:
        """Zeros, (memories, at least `weights`), with each row starting on a cache line."""
        return aligned((self.memories, weights + -weights % LINE))

    def table(self, rates: np.ndarray, steps: np.ndarray, batches: np.ndarray) -> np.ndarray:
        columns = self.columns(rates, steps, batches)
        table = np.empty((len(steps), len(columns)), np.float32)
        for index, column in enumerate(columns):
            table[:, index] = column
        return table


@dataclass(frozen=True)
class SGD(Optimiser):
    """Gradient descent with momentum. With g = rate * error, a weight moves by:

    - classic: s = g + momentum * previous s
    - one-step: g + momentum * previous g
    - nesterov: g + momentum * s, with s as in classic

    `l2` adds l2 / 2 times the summed squares of the weights to a batch's *summed* loss.
    """

    momentum: float = 0.9
    rule: Rule = "classic"
    l2: float = 0.0
    memories = 1

    def __post_init__(self) -> None:
        if self.rule not in get_args(Rule):
            raise InkdigitError(f"the rule must be one of {get_args(Rule)}, not {self.rule!r}.")

    def columns(self, rates: np.ndarray, steps: np.ndarray, batches: np.ndarray) -> list[Any]:
        m = self.momentum
        # All three are: move by a * g + b * memory, then remember g + c * memory.
        a, b, c = {"classic": (1, m, m), "one-step": (1, m, 0), "nesterov": (1 + m, m * m, m)}[
            self.rule
        ]
        return [rates, self.l2 / batches, a, b, c]

    @staticmethod
    @kernel
    def update(
        weights: np.ndarray,
        errors: np.ndarray,
        memory: np.ndarray,
        table: np.ndarray,
        clock: np.ndarray,
        decays: int,
    ) -> None:
        rate, l2, a, b, c = table[clock[STEP]]
        l2 *= np.float32(decays)
        for i in range(weights.size):
            g, before = rate * (errors[i] - l2 * weights[i]), memory[i]
            weights[i] += a * g + b * before
            memory[i] = g + c * before


@dataclass(frozen=True)
class AdamW(Optimiser):
    """Adam: each weight moves by its mean error over the root of its mean squared error.

    Weights also shrink by `decay` times the rate at each step. `l2` is as for `SGD`.
    """

    decay: float = 0.0
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    l2: float = 0.0
    memories = 2

    def columns(self, rates: np.ndarray, steps: np.ndarray, batches: np.ndarray) -> list[Any]:
        # Both means start at zero, so early steps are scaled up to make good the lack.
        corrected = rates * np.sqrt(1 - self.beta2**steps) / (1 - self.beta1**steps)
        fading = 1 - self.beta1, 1 - self.beta2
        return [corrected, self.l2 / batches, rates * self.decay, *fading, self.epsilon]

    @staticmethod
    @kernel
    def update(
        weights: np.ndarray,
        errors: np.ndarray,
        means: np.ndarray,
        squares: np.ndarray,
        table: np.ndarray,
        clock: np.ndarray,
        decays: int,
    ) -> None:
        rate, l2, shrink, mean_fading, square_fading, epsilon = table[clock[STEP]]
        l2, shrink = l2 * np.float32(decays), shrink * np.float32(decays)
        for i in range(weights.size):
            weight = weights[i]
            error = errors[i] - l2 * weight
            mean = means[i] + mean_fading * (error - means[i])
            square = squares[i] + square_fading * (error * error - squares[i])
            means[i], squares[i] = mean, square
            weights[i] = weight + rate * mean / (np.sqrt(square) + epsilon) - shrink * weight
