"""The tape on which layers write their work, in terms of NumPy views."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from inkdigit.nn.runtime import einsum, kernels
from inkdigit.nn.runtime.memory import Scratch, Shape, address_of, aligned, span, steps_of, view
from inkdigit.nn.runtime.program import Argument, Constant, Program
from inkdigit.nn.runtime.team import Team
from inkdigit.nn.runtime.tile import LANES, WORD

STEP, POSITION = 0, 1  # A clock counts the steps and the samples since the program was started,
TAKEN, SEED = 2, 3  # and holds the steps of the whole run so far, and the run's seed.

_ONE = aligned((1,), 1.0)
_NO_BIAS = np.empty(0, np.float32)


@dataclass
class Seat:
    """One thread's place in a training step: it takes `count` samples of `batch`, from `first`."""

    team: Team
    index: int
    batch: int
    clock: np.ndarray = field(default_factory=lambda: np.zeros(4, np.int64))

    def part_of(self, total: int, unit: int = 1) -> slice:
        """This thread's even part of range(total), cut at multiples of `unit`."""
        units = -(-total // unit)
        start, stop = (units * i // self.team.size * unit for i in (self.index, self.index + 1))
        return slice(min(start, total), min(stop, total))

    @property
    def first(self) -> int:
        return self.part_of(self.batch).start

    @property
    def count(self) -> int:
        return self.part_of(self.batch).stop - self.first


class Tape:
    """Records array operations into `program`. Nothing is computed until that runs.

    `seat` is None when predicting. `layer` keeps the scratch arrays of different layers apart.
    """

    def __init__(self, scratch: Scratch, seat: Seat | None = None) -> None:
        self.program = Program()
        self.seat = seat
        self.layer = 0
        self.preparation = Program()
        self._scratch = scratch

    def kept(self, name: Hashable, shape: Shape) -> np.ndarray:
        """An array that only this layer uses."""
        return self._scratch.array((self.layer, name), shape)

    def prepared(self, name: str, shape: Shape) -> np.ndarray:
        """An array for `prepare` to fill. It must outlast programs for other shapes of batch."""
        return self.kept((name, shape), shape)

    def temporary(self, name: str, shape: Shape) -> np.ndarray:
        """An array that the next layer may overwrite, which is why it tends to be in cache."""
        return self._scratch.array(name, shape)

    def prepare(self, record: Callable[[], None]) -> None:
        """Record work that depends only on weights. When predicting it is needed just once."""
        self._record_into(self.program if self.seat else self.preparation, record)

    def in_chunks(self, size: int, record: Callable[[slice], None], *batches: np.ndarray) -> None:
        """Call for `record(samples)` on `size` samples at a time. It may slice only `batches`."""
        times, left = divmod(len(batches[0]), size)
        if times:
            chunk = Program()
            self._record_into(chunk, lambda: record(slice(size)))
            self.program.extend(chunk, times, [array[:size] for array in batches])
        if left:
            record(slice(times * size, None))

    def _record_into(self, program: Program, record: Callable[[], None]) -> None:
        usual, self.program = self.program, program
        record()
        self.program = usual

    def call(self, kernel: Any, *arguments: Argument) -> None:
        self.program.call(kernel, *arguments)

    def einsum(
        self,
        formula: str,
        a: np.ndarray,
        b: np.ndarray,
        out: np.ndarray,
        *,
        bias: np.ndarray | None = None,
        add: bool = False,
        sparse: bool = False,
    ) -> None:
        """out = numpy.einsum(formula, a, b) + bias; or with `add`, out += that.

        `out` may overlap itself when adding. `sparse` says that `a` is mostly zeros.
        """
        plan = einsum.plan(formula, tuple((x.shape, steps_of(x)) for x in (a, b, out)), sparse)
        self.call(
            kernels.sparse_product if sparse else kernels.product,
            *map(Constant, plan.tile),
            span(a, WORD if sparse else 0),
            span(b, plan.overshoot),
            span(out),
            _NO_BIAS if bias is None else span(bias, plan.overshoot),
            *(plan.groups, plan.rows, plan.depth, plan.width, add),
        )

    def sum_outers(self, a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
        """out = a.T @ b, for an `a` of very few rows that is mostly zeros."""
        self.clear(out)
        for row in range(len(a)):
            rows = span(a[row], WORD), span(b[row], 2 * LANES)
            self.call(kernels.sparse_outer, *rows, span(out), *out.shape, row > 0)

    def sum_rows(self, matrix: np.ndarray, out: np.ndarray, add: bool = False) -> None:
        """out = matrix.sum(axis=0)."""
        self.einsum("r,rc->c", view(_ONE, matrix.shape[:1], [0]), matrix, out, add=add)

    def transpose(self, source: np.ndarray, target: np.ndarray) -> None:
        """target = source.T, for matrices with contiguous rows."""
        rows: Sequence[np.ndarray] = [np.arange(len(x)) * steps_of(x)[0] for x in (source, target)]
        self.call(kernels.transpose, span(source, LANES), span(target), *rows)

    def transposed(self, matrix: np.ndarray, name: str) -> np.ndarray:
        """A temporary array that will hold matrix.T."""
        target = self.temporary(f"transposed {name}", matrix.shape[::-1])
        self.transpose(matrix, target)
        return target

    def copy(self, source: np.ndarray, target: np.ndarray, add: bool = False) -> None:
        """target[...] = source, or +=, for arrays whose last axis is contiguous."""
        if address_of(source) == address_of(target) and not add:
            return
        *outer, width = target.shape
        rows = einsum.offsets(tuple(outer), steps_of(source)[:-1], steps_of(target)[:-1])
        self.call(
            kernels.copy, span(source, kernels.COPY_VECTORS * LANES), span(target), rows, width, add
        )

    def clear(self, array: np.ndarray) -> None:
        self.call(kernels.clear, array.reshape(-1))
