"""Max pooling."""

from dataclasses import dataclass
from math import prod

import numpy as np

from inkdigit.nn.layers.base import NO_ERRORS, Backward, Layer, Pair, Signal, Weights, pair
from inkdigit.nn.runtime import tile
from inkdigit.nn.runtime.einsum import offsets
from inkdigit.nn.runtime.memory import Shape, span, steps_of
from inkdigit.nn.runtime.program import Constant, kernel
from inkdigit.nn.runtime.tape import Tape
from inkdigit.nn.runtime.tile import LANES

_AT_ONCE = 4  # Windows in a tile.


@dataclass(frozen=True)
class MaxPool(Layer):
    """Keeps the largest value of each window. Rows and columns that fill no window are dropped."""

    size: Pair = 2
    kind = "max_pool"

    def __post_init__(self) -> None:
        self._check_pair("size")

    def output_shape(self, shape: Shape) -> Shape:
        down, across = pair(self.size)
        self._check_picture(shape, (down, across))
        return shape[0] // down, shape[1] // across, shape[2]

    def record(self, tape: Tape, x: Signal, y: Signal, weights: Weights) -> Backward:
        winners = self.winners(tape, y)
        self.forward(tape, x.values, y.values, winners)

        def backward() -> None:
            if x.has_errors:
                self.backward(tape, x.errors, y.errors, winners)

        return backward

    def winners(self, tape: Tape, y: Signal) -> np.ndarray:
        """Room to note which place in its window each output came from, if errors will return."""
        return tape.kept("winners", y.values.shape) if y.has_errors else NO_ERRORS

    def forward(self, tape: Tape, x: np.ndarray, y: np.ndarray, winners: np.ndarray) -> None:
        arrays, noting = (span(x, LANES), span(y), winners.reshape(-1)), int(winners.size > 0)
        tape.call(_pool, self._area, Constant(noting), *arrays, *self._tables(x, y))

    def backward(self, tape: Tape, x: np.ndarray, y: np.ndarray, winners: np.ndarray) -> None:
        """Send each error of `y` to its winner in `x`, and zero to the rest."""
        if x.size != y.size * self._area.value:
            tape.clear(x)
        arrays = span(x), span(y, LANES), span(winners, LANES)
        tape.call(_unpool, self._area, *arrays, *self._tables(x, y))

    @property
    def _area(self) -> Constant:
        """The kernels are compiled for it, so that their loops over a window unroll."""
        return Constant(prod(pair(self.size)))

    def _tables(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
        """Where each window starts in (x, y), where its places lie in x, and the channels."""
        (down, across), (sample, row, channels, _) = pair(self.size), steps_of(x)
        x_steps = sample, down * row, across * channels
        windows = offsets(y.shape[:3], x_steps, steps_of(y)[:3])
        return windows, offsets((down, across), (row, channels))[0], channels


@kernel
def _pool(
    area: int,
    noting: int,
    x: np.ndarray,
    y: np.ndarray,
    winners: np.ndarray,
    windows: np.ndarray,
    places: np.ndarray,
    channels: int,
) -> None:
    blank = tile.zeros(_AT_ONCE, 1)
    for first in range(0, windows.shape[1], _AT_ONCE):
        left = windows.shape[1] - first
        x_starts = tile.starts_in(blank, windows[0], first, left)
        y_starts = tile.starts_in(blank, windows[1], first, left)
        for channel in range(0, channels, LANES):
            best, winner = tile.load(blank, x, x_starts, channel), blank
            for place in range(1, area):
                value = tile.load(blank, x, x_starts, places[place] + channel)
                winner = tile.if_greater(value, best, tile.full(blank, place), winner)
                best = tile.if_greater(value, best, value, best)
            tile.store(best, y, y_starts, channel, left, channels - channel, False)
            if noting:
                tile.store(winner, winners, y_starts, channel, left, channels - channel, False)


@kernel
def _unpool(
    area: int,
    x: np.ndarray,
    y: np.ndarray,
    winners: np.ndarray,
    windows: np.ndarray,
    places: np.ndarray,
    channels: int,
) -> None:
    blank = tile.zeros(1, 1)
    for window in range(windows.shape[1]):
        x_start, y_start = (windows[0, window],), (windows[1, window],)
        for channel in range(0, channels, LANES):
            error = tile.load(blank, y, y_start, channel)
            winner = tile.load(blank, winners, y_start, channel)
            for place in range(area):
                share = tile.if_equal(winner, tile.full(blank, place), error, blank)
                tile.store(share, x, x_start, places[place] + channel, 1, channels - channel, False)
