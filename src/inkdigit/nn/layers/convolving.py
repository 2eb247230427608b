"""Four ways to compute the same convolution, and the choice between them.

In the formulas n counts samples; y and x are an output's row and column, and o its channel; h is
a row of the filter, and k runs along that row through its columns and input channels.
"""

from functools import cache

import numpy as np

from inkdigit.nn.layers.base import Signal
from inkdigit.nn.runtime.memory import Shape, aligned_copy, steps_of, view
from inkdigit.nn.runtime.tape import Tape
from inkdigit.nn.runtime.tile import LANES

_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)  # With infinity, eight: more would lose float32 accuracy.
_WINOGRAD_RUN = 32  # With a shorter k, its transforms cost more than they save,
_SPARSE_RUN = 32  # and finding the errors that are not zero costs more than using them.
_PAIRED_COLUMNS = 4  # A narrower filter wastes more on its extra column than pairing saves.


class Direct:
    """Each output is a patch of the input times a filter."""

    def __init__(self, tape: Tape, filters: Signal, bias: np.ndarray, stride: Shape) -> None:
        height, self.width, _, outputs = filters.values.shape
        self.tape, self.bias, self.stride = tape, bias, stride
        self.filters = filters.reshape(height, -1, outputs)  # (h, k, o)

    def forward(self, x: np.ndarray, y: np.ndarray) -> None:
        self.tape.einsum(
            "nyxhk,hko->nyxo", self._patches(x), self.filters.values, y, bias=self.bias
        )

    def begin_backward(self, to_inputs: bool) -> None:
        self.tape.clear(self.filters.errors)
        if to_inputs:
            self.flipped = self._flip(self.filters.values)

    def backward(self, x: Signal, errors: np.ndarray) -> None:
        """Add to the errors of the filters, and of `x` if it has any."""
        patches = x.viewed(self._patches)
        self.tape.einsum("nyxhk,nyxo->hko", patches.values, errors, self.filters.errors, add=True)
        if x.has_errors:
            self.tape.einsum("nyxo,ohk->nyxhk", errors, self.flipped, patches.errors, add=True)

    def end_backward(self) -> None:
        pass

    def _flip(self, filters: np.ndarray) -> np.ndarray:
        """(h, k, o) as (o, h, k)."""
        rows, run, outputs = filters.shape
        flipped = self.tape.transposed(filters.reshape(-1, outputs), "weights")
        return flipped.reshape(outputs, rows, run)

    def _patches(self, x: np.ndarray, rows: int = 0, down: int = 0) -> np.ndarray:
        """An overlapping view, (n, y, x, h, k), of patches `rows` high that start `down` apart."""
        (count, height, width, _), (sample, row, column, _) = x.shape, steps_of(x)
        rows, down, across = (
            rows or len(self.filters.values),
            down or self.stride[0],
            self.stride[1],
        )
        places = (height - rows) // down + 1, (width - self.width) // across + 1
        shape = (count, *places, rows, self.filters.values.shape[1])
        return view(x, shape, (sample, down * row, across * column, row, 1))


class Sparse(Direct):
    """A way back for pooled outputs. Only the winners have errors, so it visits only those."""

    def begin_backward(self, to_inputs: bool) -> None:
        rows, run, outputs = self.filters.values.shape
        self.flipped_errors = self.tape.temporary("filter errors", (outputs, rows, run))
        self.tape.clear(self.flipped_errors)
        if to_inputs:
            self.flipped = self._flip(self.filters.values)

    def backward(self, x: Signal, errors: np.ndarray) -> None:
        einsum, patches = self.tape.einsum, x.viewed(self._patches)
        by_channel = self.tape.transposed(errors.reshape(-1, errors.shape[3]), "errors")
        by_channel = by_channel.reshape(-1, *errors.shape[:3])
        totals = self.flipped_errors
        einsum("onyx,nyxhk->ohk", by_channel, patches.values, totals, add=True, sparse=True)
        if x.has_errors:
            einsum("nyxo,ohk->nyxhk", errors, self.flipped, patches.errors, add=True, sparse=True)

    def end_backward(self) -> None:
        outputs = len(self.flipped_errors)
        errors = self.filters.errors.reshape(-1, outputs)
        self.tape.transpose(self.flipped_errors.reshape(outputs, -1), errors)


class Winograd(Direct):
    """Winograd's minimal filtering, down the columns: 2 to 2.5 times fewer multiplications.

    A band (t) of m output rows needs a = m + h - 1 input rows. Mix those rows, and the filter's,
    into p = a others. Then each mixed row meets only its own row of the mixed filter, and the p
    results mix back into the m outputs. That is p row products where the direct way takes m * h.
    """

    def __init__(
        self, tape: Tape, filters: Signal, bias: np.ndarray, stride: Shape, band: int
    ) -> None:
        super().__init__(tape, filters, bias, stride)
        rows, run, outputs = self.filters.values.shape
        self.band, self.points = band, band + rows - 1
        self.mix_inputs, self.mix_filters, self.mix_back = _mixers(band, rows)
        self.mixed = tape.prepared("mixed filters", (self.points, run, outputs))
        plain, mixed = _flat_rows(self.filters.values), _flat_rows(self.mixed)
        tape.prepare(lambda: tape.einsum("ph,hj->pj", self.mix_filters, plain, mixed))

    def forward(self, x: np.ndarray, y: np.ndarray) -> None:
        runs, sums = self._mixed_runs(x), self._sums(y)
        self.tape.einsum("ntxpk,pko->ntpxo", runs, self.mixed, sums)
        sums = sums.reshape(*sums.shape[:3], -1)
        self.tape.einsum(
            "pm,ntpj->ntmj", self.mix_back, sums, self._output_bands(y), bias=self.bias
        )

    def begin_backward(self, to_inputs: bool) -> None:
        self.mixed_errors = self.tape.temporary("filter errors", self.mixed.shape)
        self.tape.clear(self.mixed_errors)
        if to_inputs:
            self.flipped = self._flip(self.mixed)

    def backward(self, x: Signal, errors: np.ndarray) -> None:
        einsum, runs, sums = self.tape.einsum, self._mixed_runs(x.values), self._sums(errors)
        flat_sums = sums.reshape(*sums.shape[:3], -1)
        einsum("pm,ntmj->ntpj", self.mix_back, self._output_bands(errors), flat_sums)
        einsum("ntxpk,ntpxo->pko", runs, sums, self.mixed_errors, add=True)
        if x.has_errors:
            bands = self._input_bands(x.errors)
            mixed = self.tape.temporary("mixed inputs", bands.shape)  # The memory under `runs`.
            self.tape.clear(mixed)
            einsum("ntpxo,opk->ntxpk", sums, self.flipped, runs, add=True)
            einsum("pa,ntpj->ntaj", self.mix_inputs, mixed, bands, add=True)

    def end_backward(self) -> None:
        mixed, plain = _flat_rows(self.mixed_errors), _flat_rows(self.filters.errors)
        self.tape.einsum("ph,pj->hj", self.mix_filters, mixed, plain)

    def _mixed_runs(self, x: np.ndarray) -> np.ndarray:
        """Mix the rows of each band, and view the result as patches (n, t, x, p, k)."""
        bands = self._input_bands(x)
        mixed = self.tape.temporary("mixed inputs", bands.shape)
        self.tape.einsum("pa,ntaj->ntpj", self.mix_inputs, bands, mixed)
        return self._patches(mixed.reshape(len(x), -1, *x.shape[2:]), self.points, self.points)

    def _input_bands(self, x: np.ndarray) -> np.ndarray:
        """An overlapping view, (n, t, a, j), where j runs along a whole row."""
        (count, height, width, channels), (sample, row, _, _) = x.shape, steps_of(x)
        shape = count, (height - self.points) // self.band + 1, self.points, width * channels
        return view(x, shape, (sample, self.band * row, row, 1))

    def _output_bands(self, y: np.ndarray) -> np.ndarray:
        return y.reshape(len(y), y.shape[1] // self.band, self.band, -1)

    def _sums(self, y: np.ndarray) -> np.ndarray:
        count, height, width, outputs = y.shape
        return self.tape.temporary(
            "sums", (count, height // self.band, self.points, width, outputs)
        )


class Paired(Direct):
    """For filters so few that they fill only one vector, which leaves a core waiting on loads.

    Two outputs side by side are one output of twice the channels, from a filter a little wider.
    """

    def __init__(self, tape: Tape, filters: Signal, bias: np.ndarray, stride: Shape) -> None:
        rows, columns, inputs, outputs = filters.values.shape
        shape = rows, columns + stride[1], inputs, 2 * outputs
        wide = Signal(tape.prepared("paired filters", shape), tape.kept("paired errors", shape))
        super().__init__(tape, wide, _repeated(tape, bias, 2), (stride[0], 2 * stride[1]))
        self.single = filters
        self.left, self.right = wide[:, :columns, :, :outputs], wide[:, stride[1] :, :, outputs:]

        def pair_up() -> None:
            tape.clear(wide.values)
            tape.copy(filters.values, self.left.values)
            tape.copy(filters.values, self.right.values)

        tape.prepare(pair_up)

    def forward(self, x: np.ndarray, y: np.ndarray) -> None:
        super().forward(x, y.reshape(*y.shape[:2], -1, 2 * y.shape[3]))

    def backward(self, x: Signal, errors: np.ndarray) -> None:
        super().backward(x, errors.reshape(*errors.shape[:2], -1, 2 * errors.shape[3]))

    def end_backward(self) -> None:
        self.tape.copy(self.left.errors, self.single.errors)
        self.tape.copy(self.right.errors, self.single.errors, add=True)


def forward_method(
    tape: Tape, filters: Signal, bias: np.ndarray, stride: Shape, output_shape: Shape
) -> Direct:
    """The quickest way forward for filters (height, width, inputs, outputs)."""
    (rows, columns, inputs, _), (height, width, outputs) = filters.values.shape, output_shape
    bands = [m for m in range(2, len(_POINTS) + 3 - rows) if height % m == 0]
    if bands and rows >= 3 and stride[0] == 1 and columns * inputs >= _WINOGRAD_RUN:
        return Winograd(tape, filters, _repeated(tape, bias, width), stride, max(bands))
    if outputs <= LANES and width % 2 == 0 and columns >= _PAIRED_COLUMNS * stride[1]:
        return Paired(tape, filters, bias, stride)
    return Direct(tape, filters, bias, stride)


def backward_method(forward: Direct, filters: Signal, stride: Shape, pooled_area: int) -> Direct:
    """The quickest way back, when one output in each `pooled_area` has an error."""
    _, columns, inputs, _ = filters.values.shape
    if pooled_area >= 4 and columns * inputs >= _SPARSE_RUN:
        return Sparse(forward.tape, filters, forward.bias, stride)
    return forward


def _repeated(tape: Tape, bias: np.ndarray, times: int) -> np.ndarray:
    repeated = tape.prepared("biases", (times, bias.size))
    tape.prepare(lambda: tape.copy(view(bias, repeated.shape, (0, 1)), repeated))
    return repeated


def _flat_rows(array: np.ndarray) -> np.ndarray:
    return array.reshape(len(array), -1)


@cache
def _mixers(band: int, rows: int) -> tuple[np.ndarray, ...]:
    """Matrices (p, a), (p, h) and (p, m) that mix inputs, filters and results.

    Filtering is the transpose of multiplying polynomials, which is done by evaluating both at p
    points, multiplying there, and interpolating.
    """
    points = band + rows - 1

    def evaluation(terms: int) -> np.ndarray:
        at_infinity = np.eye(terms)[-1]
        return np.vstack([np.vander(_POINTS[: points - 1], terms, increasing=True), at_infinity])

    matrices = np.linalg.inv(evaluation(points)).T, evaluation(rows), evaluation(band)
    return tuple(map(aligned_copy, matrices))
