"""The training loop, for any kind of model: progress, checkpoints, stopping and divergence."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from math import ceil, isfinite
from time import perf_counter
from typing import Any, NamedTuple, Protocol

import numpy as np

from inkdigit import nn
from inkdigit.errors import InkdigitError
from inkdigit.training.checkpoint import Checkpoint, State
from inkdigit.training.recipe import Recipe

_STRETCH_WORK = 8_000_000_000  # Multiplications between pauses: about a tenth of a second.
_STRETCH_STEPS = 20_000
_CURVE_POINTS = 40
_MOST_MILESTONES = 30
_EXPLOSION = 30  # A loss this many times the first step's will not come back,
_COLLAPSE = 0.25  # nor an accuracy that has fallen to this share of a good one,
_ENOUGH_TO_JUDGE = 1000  # over this many samples.


@dataclass(frozen=True)
class Progress:
    """`loss` and `accuracy` are over the latest steps or, when `epoch_done`, the whole epoch."""

    epoch: int
    epochs: int
    fraction: float
    loss: float
    accuracy: float
    test_accuracy: float | None
    seconds: float
    epoch_done: bool


def is_milestone(epoch: int, epochs: int) -> bool:
    """Whether an epoch, counted from 1, is tested and shown. In a long run only some are."""
    return (epochs - epoch) % ceil(epochs / _MOST_MILESTONES) == 0


class Block(NamedTuple):
    """Samples of one shape, and the order in which to train on them."""

    inputs: np.ndarray
    targets: np.ndarray
    order: np.ndarray


class Feed(Protocol):
    """Where the samples come from. To resume exactly, an epoch must be the same every time."""

    @property
    def size(self) -> int:
        """The samples in each epoch."""

    def blocks(self, epoch: int) -> Iterable[Block]: ...


@dataclass
class Loop:
    """One run of `trainer` over `feed`, at the recipe's batch size, rates and epochs."""

    trainer: nn.Trainer
    recipe: Recipe
    feed: Feed
    test: Callable[[], float] | None = None  # Scores the network as it stands.
    checkpoint: Checkpoint | None = None
    on_progress: Callable[[Progress], None] | None = None
    should_stop: Callable[[], bool] | None = None
    _state: State = field(default_factory=State, init=False)

    @property
    def epochs(self) -> int:
        return self.recipe.epochs_for(self.feed.size)

    def run(self) -> dict[str, Any]:
        """Train to the end, or until Ctrl-C or `should_stop`, and return the run's metrics."""
        state = self._state = self.checkpoint.restore(self.trainer) if self.checkpoint else State()
        with _interruption() as interrupted:
            for _ in self._stretches():
                stop = interrupted.is_set() or bool(self.should_stop and self.should_stop())
                if self.checkpoint and (stop or self.checkpoint.is_due()):
                    self.checkpoint.save(self.trainer, state)
                if stop:
                    break
        finished = len(state.history) == self.epochs
        if finished and self.checkpoint:
            self.checkpoint.remove()
        return {
            "test_accuracy": state.history[-1]["test_accuracy"] if finished else self._tested(),
            "epochs": len(state.history),
            "train_seconds": state.seconds,
            "history": state.history,
            "curve": state.curve,
            "finished": finished,
        }

    def _stretches(self) -> Iterator[None]:
        """Train, pausing every so often. Only the time between the pauses is counted."""
        state = self._state
        for epoch in range(len(state.history), self.epochs):
            started = perf_counter()
            for block in self._left_of(epoch):
                tally = self._fit(block)
                state.seconds += perf_counter() - started
                self._check(tally, len(block.order))
                state.count(tally, len(block.order))
                self._plot(tally)
                if state.samples < self.feed.size:
                    self._report(epoch, tally)
                else:
                    self._end_epoch(epoch)
                yield
                started = perf_counter()

    def _left_of(self, epoch: int) -> Iterator[Block]:
        """What remains of an epoch, in stretches of whole batches."""
        batch, skip = self.recipe.batch, self._state.samples
        for inputs, targets, order in self.feed.blocks(epoch):
            order, skip = order[skip:], max(skip - len(order), 0)
            work = batch * self.trainer.network.multiplications(inputs.shape[1:])
            between_points = ceil(self.epochs * self.feed.size / batch / _CURVE_POINTS)
            steps = min(ceil(_STRETCH_WORK / max(work, 1)), _STRETCH_STEPS, between_points)
            while len(order):
                length = batch * (steps if self.trainer.steps else 1)  # The first sets the bar.
                yield Block(inputs, targets, order[:length])
                order = order[length:]

    def _fit(self, block: Block) -> nn.Tally:
        batch = self.recipe.batch
        starts = np.arange(0, len(block.order), batch)
        middles = (starts + np.minimum(starts + batch, len(block.order))) / 2
        rates = self.recipe.rates(self._fraction(middles))
        return self.trainer.fit(block.inputs, block.targets, batch, rates, block.order)

    def _fraction(self, more_samples: Any = 0) -> Any:
        done = len(self._state.history) * self.feed.size + self._state.samples
        return (done + more_samples) / (self.epochs * self.feed.size)

    def _plot(self, tally: nn.Tally) -> None:
        curve, fraction = self._state.curve, self._fraction()
        if fraction >= (len(curve) + 1) / _CURVE_POINTS:
            point = {"epoch": fraction * self.epochs, **tally._asdict()}
            curve.append({name: round(value, 5) for name, value in point.items()})

    def _check(self, tally: nn.Tally, samples: int) -> None:
        state = self._state
        state.first_loss = state.first_loss or max(tally.loss, 1.0)
        if not (isfinite(tally.loss) and np.isfinite(self.trainer.network.parameters).all()):
            self._diverged("the weights overflowed")
        if tally.loss > _EXPLOSION * state.first_loss:
            self._diverged(f"the loss rose to {tally.loss:.3g}")
        if samples >= _ENOUGH_TO_JUDGE and not isinstance(self.trainer.loss, nn.CTC):
            state.best_accuracy = max(state.best_accuracy, tally.accuracy)
            if state.best_accuracy > 0.5 and tally.accuracy < _COLLAPSE * state.best_accuracy:
                self._diverged(
                    f"accuracy fell from {state.best_accuracy:.0%} to {tally.accuracy:.0%}"
                )

    def _diverged(self, sign: str) -> None:
        if self.checkpoint:
            self.checkpoint.remove()
        raise InkdigitError(
            f"{self.recipe.name}: training diverged in epoch {len(self._state.history) + 1}: "
            f"{sign}. Lower the learning rate: try --rate {self.recipe.rate / 10:g} or less."
        )

    def _end_epoch(self, epoch: int) -> None:
        test_accuracy = self._tested() if is_milestone(epoch + 1, self.epochs) else None
        self._report(epoch, self._state.end_epoch(test_accuracy), test_accuracy, done=True)

    def _tested(self) -> float | None:
        return self.test() if self.test else None

    def _report(
        self, epoch: int, tally: nn.Tally, test_accuracy: float | None = None, done: bool = False
    ) -> None:
        if self.on_progress:
            place = epoch + 1, self.epochs, self._fraction()
            self.on_progress(Progress(*place, *tally, test_accuracy, self._state.seconds, done))


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Turn Ctrl-C into a flag, so that the step under way ends and the weights stay whole."""
    interrupted = threading.Event()
    ours = threading.current_thread() is threading.main_thread()
    if not ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield interrupted
        return
    signal.signal(signal.SIGINT, lambda *_: interrupted.set())
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
