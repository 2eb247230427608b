"""The threads that share a training step.

Each takes its part of the batch forward and back, into weight errors of its own. They meet; each
sums all their errors for its part of the weights and updates those; and they meet again. The order
of every sum is fixed, so a run can be repeated exactly.
"""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from inkdigit.nn.losses import Answers, Loss
from inkdigit.nn.network import Network
from inkdigit.nn.optimisers import Optimiser
from inkdigit.nn.passes import Passes, unit_of
from inkdigit.nn.runtime.memory import LINE, Scratch, Shape, aligned
from inkdigit.nn.runtime.program import Program, kernel
from inkdigit.nn.runtime.tape import POSITION, SEED, STEP, TAKEN, Seat, Tape
from inkdigit.nn.runtime.team import Team
from inkdigit.nn.runtime.tile import prefetch

_AHEAD, _LINE_BYTES = 4, 64


class Learner(NamedTuple):
    """What a step works on. `memory` is the optimiser's: (its memories, weights)."""

    network: Network
    loss: Loss
    optimiser: Optimiser
    memory: np.ndarray


class Steps(NamedTuple):
    """Steps of equal size, with a row of `order`, `targets` and `shares` for each sample."""

    inputs: np.ndarray
    order: np.ndarray
    targets: np.ndarray
    shares: np.ndarray
    table: np.ndarray  # The optimiser's, with a row for each step.


class Desk:
    """One thread's own memory, which it keeps whatever the shape of the batch."""

    def __init__(self, network: Network) -> None:
        self.scratch, self.weight_errors = Scratch(), aligned((network.size,))


class Crew:
    """A thread at each desk, with its passes recorded for batches of one shape."""

    def __init__(self, learner: Learner, desks: Sequence[Desk], shape: Shape, sparse: bool) -> None:
        self._learner, self._desks, self._team = learner, desks, Team(len(desks))
        self._seats = [Seat(self._team, index, shape[0]) for index in range(len(desks))]
        self._passes = [
            Passes(
                learner.network,
                Tape(desk.scratch, seat),
                (seat.count, *shape[1:]),
                learner.network.parameters,
                desk.weight_errors,
                sparse=sparse,
            )
            for desk, seat in zip(desks, self._seats, strict=True)
        ]
        self._tallies = np.zeros((len(desks), LINE))  # Rows this long share no cache line.
        self.release()

    def release(self) -> None:
        """Let go of the last run's samples."""
        self._steps: Steps | None = None
        self._programs: list[Program] = []

    def run(self, steps: Steps, taken: int, seed: int) -> np.ndarray:
        """Take these steps after `taken` others, and return their tally."""
        last = self._steps
        if last and last.inputs is steps.inputs and _shapes(last) == _shapes(steps):
            for kept, new in zip(last[1:], steps[1:], strict=True):
                kept[...] = new  # With few samples, recording would cost more than the epoch.
        else:
            self._steps = own = steps._replace(order=steps.order.copy())
            self._programs = [self._record_step(seat, own) for seat in self._seats]
        self._tallies[...] = 0
        for seat in self._seats:
            seat.clock[[STEP, POSITION, TAKEN, SEED]] = 0, 0, taken, seed
        self._team.run(self._programs, len(steps.table))
        return self._tallies.sum(axis=0)

    def _record_step(self, seat: Seat, steps: Steps) -> Program:
        passes, tally = self._passes[seat.index], self._tallies[seat.index]
        tape = Tape(self._desks[seat.index].scratch, seat)
        source = steps.inputs.reshape(len(steps.inputs), -1)
        target = passes.signals[0].values.reshape(seat.count, -1)
        tape.call(_take, source, unit_of(source), steps.order, seat.clock, seat.first, target)
        tape.program.extend(passes.forward)
        answers = Answers(steps.targets, steps.shares, seat.clock, seat.first, tally)
        self._learner.loss.record(tape, passes.signals[-1], answers)
        tape.program.extend(passes.backward)
        self._team.record_barrier(tape.program)
        record_update(tape.program, seat, self._learner, self._desks, steps.table)
        tape.call(_tick, seat.clock, seat.batch)
        self._team.record_barrier(tape.program)
        return tape.program


def record_update(
    program: Program, seat: Seat, learner: Learner, desks: Sequence[Desk], table: np.ndarray
) -> None:
    """Record the update of this thread's part of each array, from every desk's errors."""
    network, own = learner.network, desks[seat.index].weight_errors
    others = [desk.weight_errors for desk in desks if desk.weight_errors is not own]
    for _, _, weight, place in network.slots:
        part = seat.part_of(prod(weight.shape), LINE)
        part = slice(place.start + part.start, place.start + part.stop)
        if weight.trained and part.stop > part.start:
            for other in others:
                program.call(_add, other[part], own[part])
            arrays = network.parameters[part], own[part], *learner.memory[:, part]
            decays = weight.start == "random"
            program.call(type(learner.optimiser).update, *arrays, table, seat.clock, decays)


def _shapes(steps: Steps) -> list[Shape]:
    return [array.shape for array in steps]


@kernel
def _take(
    inputs: np.ndarray, unit: int, order: np.ndarray, clock: np.ndarray, first: int, out: np.ndarray
) -> None:
    scale = np.float32(1 / unit)
    for i in range(len(out)):
        at = clock[POSITION] + first + i
        # Shuffled samples are far apart in memory, where the processor cannot foresee them.
        sample, coming = inputs[order[at]], inputs[order[min(at + _AHEAD, len(order) - 1)]]
        for j in range(0, coming.size, _LINE_BYTES // coming.itemsize):
            prefetch(coming, j)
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
    clock[TAKEN] += 1
