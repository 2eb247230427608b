"""Back-propagation by hand, one stage at a time, with everything on show."""

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.nn.crew import Desk, Learner, record_update
from inkdigit.nn.losses import LOSS, Answers, Loss
from inkdigit.nn.network import Network
from inkdigit.nn.optimisers import Optimiser
from inkdigit.nn.passes import Passes, as_inputs, unit_of
from inkdigit.nn.runtime.program import Program
from inkdigit.nn.runtime.tape import TAKEN, Seat, Tape
from inkdigit.nn.runtime.team import Team


class Stepper:
    """Runs the three stages of a training step when told to, with the kernels that `Trainer` uses.

    After `forward`, `values[i]` is layer i's output. After `backward`, `errors[i]` holds the errors
    of those values, and `weight_errors[i]` those of `network.weights[i]`. An error is how fast the
    loss falls as the number rises.

    >>> from inkdigit import nn
    >>> network = nn.Network([nn.Dense(1), nn.Sigmoid()], input_shape=(2,))
    >>> network.weights[0]["weights"][...] = 0
    >>> stepper = nn.Stepper(network, nn.SquaredError(), nn.SGD())
    >>> stepper.forward([[1, 0]])
    array([[0.5]], dtype=float32)
    >>> stepper.backward([[1.0]])
    0.125
    >>> stepper.errors[0]  # o (1 - o) (target - o)
    array([[0.125]], dtype=float32)
    >>> stepper.update(rate=0.25)
    >>> network.weights[0]["weights"].ravel()
    array([0.03125, 0.     ], dtype=float32)
    """

    def __init__(self, network: Network, loss: Loss, optimiser: Optimiser) -> None:
        self.network = network
        self.values: list[np.ndarray] = []
        self.errors: list[np.ndarray] = []
        self.input_errors = np.empty(0)
        self.steps = 0
        self._desk = Desk(network)
        self.weight_errors = network.views(self._desk.weight_errors)
        self._learner = Learner(network, loss, optimiser, optimiser.new_memory(network.size))

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        """Take a batch (samples, *input_shape) through the layers, and return the last's values."""
        inputs, network = as_inputs(inputs), self.network
        self._seat = Seat(Team(1), 0, len(inputs))
        self._seat.clock[TAKEN] = self.steps
        tape, weights = (
            Tape(self._desk.scratch, self._seat),
            (network.parameters, self._desk.weight_errors),
        )
        self._passes = Passes(network, tape, inputs.shape, *weights, plain=True)
        self._passes.signals[0].values[...] = inputs / unit_of(inputs)
        self._passes.forward.run()
        self.values = [signal.values.copy() for signal in self._passes.signals[1:]]
        self.errors = []
        return self.values[-1]

    def backward(self, targets: np.ndarray) -> float:
        """Find every error for the batch that went forward, and return its loss."""
        if not self.values or len(targets) != self._seat.batch:
            raise InkdigitError("call forward first, then backward with a target for each sample.")
        loss, seat, signals = self._learner.loss, self._seat, self._passes.signals
        targets = loss.encode(np.asarray(targets), self.values[-1].shape[1:])
        shares, tally = np.full(seat.batch, 1 / seat.batch, np.float32), np.zeros(2)
        tape = Tape(self._desk.scratch, seat)
        loss.record(tape, signals[-1], Answers(targets, shares, seat.clock, 0, tally))
        tape.program.run()
        self._passes.backward.run()
        self.input_errors, *self.errors = (signal.errors.copy() for signal in signals)
        return float(tally[LOSS])

    def update(self, rate: float) -> None:
        """Move the weights by their errors, as the optimiser says."""
        if not self.errors:
            raise InkdigitError("call forward and backward before update.")
        self.steps += 1
        program, step = Program(), np.array([[rate], [self.steps], [self._seat.batch]])
        table = self._learner.optimiser.table(*step)
        record_update(program, self._seat, self._learner, [self._desk], table)
        program.run()
