"""The epochs of a fit, with MLPClassifier's rules for the rate and for when to stop."""

import math
import warnings
from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split

from inkdigit import nn
from inkdigit.jit import cores
from inkdigit.sklearn.rows import Rows

Settings = Any  # the estimator, read for its parameters

USUAL_BATCH = 200
WORK_FOR_THREADS = 30_000_000  # multiplications in an epoch that repay starting them
ADAPTIVE_CUT, LEAST_RATE = 5, 1e-6


class Descent:
    """A network's trainer, and the record of its training so far."""

    def __init__(self, settings: Settings, network: nn.Network, loss: nn.Loss, seed: int) -> None:
        self.network, self.loss, self.seed = network, loss, seed
        self.epochs = self.samples = self.stalls = 0
        self.losses: list[float] = []
        self.scores: list[float] = []  # on the validation rows
        self.best = -math.inf  # the highest score or, without validation, minus the lowest loss
        self.best_parameters: np.ndarray | None = None
        self.restart(settings)

    def restart(self, settings: Settings) -> None:
        """Keep the weights and the record, and forget the optimiser's state."""
        seed = self.seed + self.samples  # so that a warm start drops out other values
        self.trainer = nn.Trainer(self.network, self.loss, _optimiser(settings), seed=seed)
        self.rate = float(settings.learning_rate_init)

    def run(self, settings: Settings, rows: Rows, random: np.random.RandomState) -> None:
        rows, held = _split(settings, rows, random) if settings.early_stopping else (rows, None)
        try:
            for _ in self._epochs(settings, rows, random, settings.max_iter):
                self._judge(settings, held)
                if self.stalls > settings.n_iter_no_change and not self._slow_down(settings):
                    break
            else:
                message = f"The loss was still falling after max_iter={settings.max_iter} epochs."
                warnings.warn(message, ConvergenceWarning, stacklevel=3)
        except KeyboardInterrupt:
            warnings.warn("Training interrupted by user.", stacklevel=3)
        if held and self.best_parameters is not None:
            self.network.parameters[...] = self.best_parameters
        self.trainer = copy(self.trainer)  # without its recordings, which keep the features alive

    def run_one_epoch(self, settings: Settings, rows: Rows, random: np.random.RandomState) -> None:
        for _ in self._epochs(settings, rows, random, 1):
            self._judge(settings, None)
            if self.stalls > settings.n_iter_no_change:
                self._slow_down(settings)

    def _epochs(
        self, settings: Settings, rows: Rows, random: np.random.RandomState, count: int
    ) -> Iterator[None]:
        samples = len(rows)
        batch = USUAL_BATCH if settings.batch_size == "auto" else int(settings.batch_size)
        steps = math.ceil(samples / batch)
        if steps == 1 and not settings.dropout:
            rows = rows.merged()
        work = samples * self.network.size
        self.trainer.threads = cores() if work >= WORK_FOR_THREADS else 1
        order, squares = np.arange(len(rows)), self._squared_weights()
        penalty = settings.alpha / 2 * steps / rows.weights.sum()
        for self.epochs in range(1, count + 1):
            if settings.shuffle and steps > 1:
                order = order[random.permutation(samples)]
            loss = rows.teach(self.trainer, order, batch, self.rate)
            before, squares = squares, self._squared_weights()
            # The penalty is only reported, so the weights are taken to grow evenly over the steps.
            loss += penalty * (before + (squares - before) * (steps - 1) / (2 * steps))
            if not math.isfinite(loss):
                raise ValueError("Training diverged. Scale the features, or lower the rate.")
            self.losses.append(float(loss))
            self.samples += samples
            if settings.solver == "sgd" and settings.learning_rate == "invscaling":
                self.rate = settings.learning_rate_init / (self.samples + 1) ** settings.power_t
            if settings.verbose:
                print(f"Iteration {self.epochs}, loss = {loss:.8f}")
            yield

    def _squared_weights(self) -> float:
        # Not `dot`: BLAS would leave its threads spinning on the cores that training needs.
        arrays = (layer["weights"] for layer in self.network.weights if layer)
        return sum(float(np.einsum("ij,ij->", array, array)) for array in arrays)

    def _judge(self, settings: Settings, held: Rows | None) -> None:
        """Count the epochs in a row that brought no real improvement."""
        merit = held.accuracy(self.network) if held else -self.losses[-1]
        self.stalls = self.stalls + 1 if merit < self.best + settings.tol else 0
        if held:
            self.scores.append(merit)
            if merit > self.best:
                self.best_parameters = self.network.parameters.copy()
        self.best = max(self.best, merit)

    def _slow_down(self, settings: Settings) -> bool:
        """Go on at a lower rate, if the schedule allows it."""
        adaptive = settings.solver == "sgd" and settings.learning_rate == "adaptive"
        if not adaptive or self.rate <= LEAST_RATE:
            return False
        self.rate, self.stalls = self.rate / ADAPTIVE_CUT, 0
        return True


def _optimiser(settings: Settings) -> nn.Optimiser:
    if settings.solver == "adam":
        return nn.AdamW(0.0, settings.beta_1, settings.beta_2, settings.epsilon, l2=settings.alpha)
    rule: Any = "nesterov" if settings.nesterovs_momentum else "classic"
    return nn.SGD(settings.momentum, rule, l2=settings.alpha)


def _split(settings: Settings, rows: Rows, random: np.random.RandomState) -> tuple[Rows, Rows]:
    two_classes = rows.targets.shape[1:] == (1,)
    kept, held = train_test_split(
        np.arange(len(rows)),
        test_size=settings.validation_fraction,
        random_state=random,
        stratify=rows.targets if two_classes else None,
    )
    if len(held) < 2:
        raise ValueError("The validation set is too small. Raise validation_fraction.")
    return rows.take(kept), rows.take(held)
