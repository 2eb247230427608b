"""Training on all cores.

At each step every thread takes its part of the batch forward and back, into weight errors of its
own. The threads meet; each sums all their errors for its part of the weights and updates those;
and they meet again. The order of every sum is fixed, so a run can be repeated exactly.
"""

from math import prod
from typing import Any, NamedTuple

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.jit import cores
from inkdigit.nn.losses import LOSS, RIGHT, Answers, Loss
from inkdigit.nn.network import Network
from inkdigit.nn.optimisers import Optimiser
from inkdigit.nn.passes import Passes, are_sparse, as_inputs, unit_of
from inkdigit.nn.runtime.memory import LINE, Scratch, Shape, aligned
from inkdigit.nn.runtime.program import Program, kernel
from inkdigit.nn.runtime.tape import DRAW, POSITION, STEP, Seat, Tape
from inkdigit.nn.runtime.team import Team

_WORK_FOR_A_THREAD = 400_000  # Multiplications in a step that repay two meetings,
_USES_OF_A_WEIGHT = 16  # and uses of each weight that repay sending its error to another core.
_MOST_BATCH_VALUES = 500_000_000


class Tally(NamedTuple):
    """The mean loss and the share of right answers, each sample judged just before its step."""

    loss: float
    accuracy: float


class Steps(NamedTuple):
    """Steps of equal size, with a row of `order`, `targets` and `shares` for each sample."""

    inputs: np.ndarray
    order: np.ndarray
    targets: np.ndarray
    shares: np.ndarray
    table: np.ndarray  # The optimiser's, with a row for each step.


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
        self.memory = aligned((optimiser.memories, network.size + -network.size % LINE))
        self.steps = 0
        self._first_draw = int(np.random.default_rng(seed).integers(2**32))
        self._forget_recordings()

    def _forget_recordings(self) -> None:
        self._desks: list[tuple[Scratch, np.ndarray]] = []  # Each thread's, with its weight errors.
        self._recorded: dict[tuple[Shape, bool], list[tuple[Seat, Passes]]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_desks": [], "_recorded": {}}  # Recordings hold addresses.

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
        shares = np.float32(weights / np.repeat(totals, min(batch, len(order)))[: len(order)])
        numbers = self.steps + 1 + np.arange(len(totals))
        table = self.optimiser.table(np.asarray(rates), numbers, totals)

        whole, left = divmod(len(order), batch)
        loss = right = 0.0
        for samples, steps in (
            (slice(whole * batch), slice(whole)),
            (slice(whole * batch, None), slice(whole, None)),
        ):
            if len(order[samples]):
                part = Steps(
                    inputs, order[samples], targets[samples], shares[samples], table[steps]
                )
                tally = self._run(part)
                loss += tally[LOSS] * len(part.order) / len(part.table)
                right += tally[RIGHT]
        return Tally(float(loss / len(order)), float(right / len(order)))

    def _run(self, steps: Steps) -> np.ndarray:
        count = len(steps.table)
        shape = (len(steps.order) // count, *steps.inputs.shape[1:])
        key = shape, are_sparse(self.network, steps.inputs)
        if key not in self._recorded:
            self._recorded[key] = self._record_passes(*key)
        crew = self._recorded[key]
        tallies = np.zeros((len(crew), LINE))  # Rows this long share no cache line.
        programs = [self._record_step(*crew[i], steps, tallies[i]) for i in range(len(crew))]
        try:
            crew[0][0].team.run(programs, count)
        except BaseException:
            self._forget_recordings()
            raise
        self.steps += count
        return tallies.sum(axis=0)

    def _record_passes(self, shape: Shape, sparse: bool) -> list[tuple[Seat, Passes]]:
        network, batch = self.network, shape[0]
        if batch * sum(map(prod, network.shapes(shape[1:]))) > _MOST_BATCH_VALUES:
            raise InkdigitError(f"a batch of {batch:,} needs too much memory. Use a smaller one.")
        work = batch * network.multiplications(shape[1:])
        worthwhile = work // max(_WORK_FOR_A_THREAD, _USES_OF_A_WEIGHT * network.size)
        team = Team(max(min(self.threads, batch, worthwhile), 1))
        while len(self._desks) < team.size:
            self._desks.append((Scratch(), aligned((network.size,))))
        crew = []
        for index, (scratch, errors) in enumerate(self._desks[: team.size]):
            seat = Seat(team, index, batch)
            tape, own_shape = Tape(scratch, seat), (seat.count, *shape[1:])
            passes = Passes(network, tape, own_shape, network.parameters, errors, sparse=sparse)
            crew.append((seat, passes))
        return crew

    def _record_step(self, seat: Seat, passes: Passes, steps: Steps, tally: np.ndarray) -> Program:
        seat.clock[[STEP, POSITION, DRAW]] = 0, 0, self._first_draw + self.steps
        tape = Tape(self._desks[seat.index][0], seat)
        source = steps.inputs.reshape(len(steps.inputs), -1)
        target = passes.signals[0].values.reshape(seat.count, -1)
        tape.call(_take, source, unit_of(source), steps.order, seat.clock, seat.first, target)
        tape.program.extend(passes.forward)
        answers = Answers(steps.targets, steps.shares, seat.clock, seat.first, tally)
        self.loss.record(tape, passes.signals[-1], answers)
        tape.program.extend(passes.backward)
        seat.team.record_barrier(tape.program)
        errors = [errors for _, errors in self._desks[: seat.team.size]]
        record_update(tape.program, seat, self, errors, steps.table)
        tape.call(_tick, seat.clock, seat.batch)
        seat.team.record_barrier(tape.program)
        return tape.program


def record_update(
    program: Program, seat: Seat, trainer: Trainer, errors: list[np.ndarray], table: np.ndarray
) -> None:
    """Record the update of this thread's part of each array, from every thread's `errors`."""
    network, own, update = trainer.network, errors[seat.index], type(trainer.optimiser).update
    for _, _, weight, place in network.slots:
        part = seat.part_of(prod(weight.shape), LINE)
        part = slice(place.start + part.start, place.start + part.stop)
        if weight.trained and part.stop > part.start:
            for other in errors[: seat.index] + errors[seat.index + 1 :]:
                program.call(_add, other[part], own[part])
            arrays = network.parameters[part], own[part], *trainer.memory[:, part]
            program.call(update, *arrays, table, seat.clock, weight.start == "random")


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


@kernel
def _take(
    inputs: np.ndarray, unit: int, order: np.ndarray, clock: np.ndarray, first: int, out: np.ndarray
) -> None:
    scale = np.float32(1 / unit)
    for i in range(len(out)):
        sample = inputs[order[clock[POSITION] + first + i]]
        for j in range(sample.size):
            out[i, j] = sample[j] * scale


@kernel
def _add(terms: np.ndarray, totals: np.ndarray) -> None:
    for i in range(totals.size):
        totals[i] += terms[i]


@kernel
def _tick(clock: np.ndarray, batch: int) -> None:
    clock[STEP] += 1
    clock[POSITION] += batch
    clock[DRAW] += 1
