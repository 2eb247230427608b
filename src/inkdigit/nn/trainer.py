"""Training a network on arrays of samples, on all cores."""

from collections import deque
from math import prod
from typing import Any, NamedTuple

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.jit import cores
from inkdigit.nn.crew import Crew, Desk, Learner, Steps
from inkdigit.nn.losses import LOSS, RIGHT, Loss
from inkdigit.nn.network import Network
from inkdigit.nn.optimisers import Optimiser
from inkdigit.nn.passes import are_sparse, as_inputs
from inkdigit.nn.runtime.memory import Shape

_WORK_FOR_A_THREAD = 400_000  # Multiplications in a step that repay two meetings,
_USES_OF_A_WEIGHT = 16  # and uses of each weight that repay sending its error to another core.
_MOST_BATCH_VALUES = 500_000_000


class Tally(NamedTuple):
    """The mean loss and the share of right answers, each sample judged just before its step."""

    loss: float
    accuracy: float


class Trainer:
    """Trains a network in place. `memory` and `steps` are all the state that it adds.

    >>> from inkdigit import nn
    >>> network = nn.Network([nn.Dense(8), nn.Tanh(), nn.Dense(2)], input_shape=(2,))
    >>> inputs, exclusive_or = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    >>> trainer = nn.Trainer(network, nn.CrossEntropy(), nn.AdamW())
    >>> for epoch in range(200):
    ...     tally = trainer.fit(inputs, exclusive_or, batch=4, rates=0.05)
    >>> tally.accuracy
    1.0
    """

    def __init__(
        self,
        network: Network,
        loss: Loss,
        optimiser: Optimiser,
        threads: int | None = None,
        seed: int = 0,
    ) -> None:
        self.network, self.loss, self.optimiser = network, loss, optimiser
        self.threads = threads or cores()
        self.memory = optimiser.new_memory(network.size)
        self.steps = 0
        self._seed = int(np.random.default_rng(seed).integers(2**32))
        self._forget_recordings()

    def _forget_recordings(self) -> None:
        self._desks: list[Desk] = []
        self._crews: dict[tuple[Shape, bool], Crew] = {}
        self._recent: deque[Crew] = deque()

    def __getstate__(self) -> dict[str, Any]:
        # Recordings hold addresses, which mean nothing to a copy.
        return self.__dict__ | {"_desks": [], "_crews": {}, "_recent": deque()}

    def fit(
        self,
        inputs: np.ndarray,
        targets: np.ndarray,
        batch: int = 128,
        rates: float | np.ndarray = 0.001,
        order: np.ndarray | None = None,
        sample_weights: np.ndarray | None = None,
    ) -> Tally:
        """Take a step for each `batch` of the samples listed in `order`, by default all in turn.

        `inputs` is (samples, *input_shape), where bytes stand for 0 to 1. `rates` is one learning
        rate, or one for each step. The last batch may be short.
        """
        inputs, targets = as_inputs(inputs), np.asarray(targets)
        order = _checked_order(order, inputs, targets, batch)
        output_shape = self.network.shapes(inputs.shape[1:])[-1]
        targets = self.loss.encode(targets[order], output_shape)
        weights = np.ones(len(order)) if sample_weights is None else sample_weights[order]
        totals = np.add.reduceat(weights, np.arange(0, len(order), batch), dtype=float)
        totals[totals == 0] = 1
        shares = weights / np.repeat(totals, min(batch, len(order)))[: len(order)]
        numbers = self.steps + 1 + np.arange(len(totals))
        table = self.optimiser.table(np.asarray(rates), numbers, totals)

        # The whole batches, then the short one.
        whole, rows = len(order) // batch, (order, targets, shares.astype(np.float32))
        loss = right = 0.0
        for steps in slice(0, whole), slice(whole, len(table)):
            if steps.stop > steps.start:
                own = (each[steps.start * batch : steps.stop * batch] for each in rows)
                part = Steps._make([inputs, *own, table[steps]])
                tally = self._run(part)
                loss += tally[LOSS] * len(part.order) / len(part.table)
                right += tally[RIGHT]
        return Tally(float(loss / len(order)), float(right / len(order)))

    def _run(self, steps: Steps) -> np.ndarray:
        shape = (len(steps.order) // len(steps.table), *steps.inputs.shape[1:])
        crew = self._crew(shape, are_sparse(self.network, steps.inputs))
        try:
            tally = crew.run(steps, self.steps, self._seed)
        except BaseException:
            self._forget_recordings()
            raise
        self.steps += len(steps.table)
        return tally

    def _crew(self, shape: Shape, sparse: bool) -> Crew:
        key = shape, sparse
        if key not in self._crews:
            threads = self._threads_for(shape)
            self._desks += [Desk(self.network) for _ in range(len(self._desks), threads)]
            learner = Learner(self.network, self.loss, self.optimiser, self.memory)
            self._crews[key] = Crew(learner, self._desks[:threads], shape, sparse)
        crew = self._crews[key]
        if crew not in self._recent:
            self._recent.append(crew)
            if len(self._recent) > 2:  # One for the whole batches, one for the short.
                self._recent.popleft().release()
        return crew

    def _threads_for(self, shape: Shape) -> int:
        network, batch = self.network, shape[0]
        if batch * sum(map(prod, network.shapes(shape[1:]))) > _MOST_BATCH_VALUES:
            raise InkdigitError(f"a batch of {batch:,} needs too much memory. Use a smaller one.")
        work = batch * network.multiplications(shape[1:])
        worthwhile = work // max(_WORK_FOR_A_THREAD, _USES_OF_A_WEIGHT * network.size)
        return max(min(self.threads, batch, worthwhile), 1)


def _checked_order(
    order: np.ndarray | None, inputs: np.ndarray, targets: np.ndarray, batch: int
) -> np.ndarray:
    if len(targets) != len(inputs):
        raise InkdigitError(f"there are {len(inputs):,} inputs but {len(targets):,} targets.")
    order = np.arange(len(inputs)) if order is None else np.ascontiguousarray(order, np.int64)
    if batch < 1 or order.ndim != 1 or not len(order):
        raise InkdigitError("training needs at least one sample, and a batch of at least one.")
    if order.min() < 0 or order.max() >= len(inputs):
        raise InkdigitError(f"the order must list samples from 0 to {len(inputs) - 1}.")
    return order
