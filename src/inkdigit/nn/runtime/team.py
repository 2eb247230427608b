"""Threads that share each batch, and the barrier at which they wait for one another."""

import ctypes
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from inkdigit.jit import in_parallel
from inkdigit.nn.runtime.memory import Scratch
from inkdigit.nn.runtime.program import Program, kernel

_ARRIVED, _ABANDONED = 0, 1
# Waiting spins for some tens of microseconds. A longer wait means that another thread has lost its
# core, so this one naps. Merely yielding would hand a whole time slice to another program.
_SPINS = 200_000
if sys.platform == "win32":
    _nap = ctypes.windll.kernel32.SwitchToThread
else:
    _nap = ctypes.CDLL(None).usleep
_NAP_ADDRESS = ctypes.cast(_nap, ctypes.c_void_p).value or 0


class Team:
    """`size` threads, each running a program of its own with the same barriers in it."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.shared = Scratch()
        self._gate = np.zeros(2, np.int64)

    def record_barrier(self, program: Program) -> None:
        if self.size > 1:
            program.call(_wait, self._gate, self.size, _NAP_ADDRESS)

    def run(self, programs: Sequence[Program], times: int) -> None:
        """Run the programs side by side. After an exception the team cannot be used again."""
        try:
            in_parallel([partial(self._run_one, program, times) for program in programs])
        except BaseException:
            self._gate[_ABANDONED] = 1
            raise

    def _run_one(self, program: Program, times: int) -> None:
        try:
            program.run(times)
        except _Abandoned:
            pass  # The thread that failed has the exception worth telling.
        except BaseException:
            self._gate[_ABANDONED] = 1
            raise


class _Abandoned(Exception):
    pass


@intrinsic
def fetch_and_add(_: Any, counters: Any, amount: Any) -> Any:
    """Add to counters[0] in one indivisible step, and return what it held."""

    def write(context: Any, builder: ir.IRBuilder, _: Any, arguments: Any) -> Any:
        data = context.make_array(counters)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", data, arguments[1], "seq_cst")

    return types.int64(counters, types.int64), write


@intrinsic
def _latest(_: Any, counters: Any, index: Any) -> Any:
    """counters[index], with all that the thread which set it wrote before."""

    def write(context: Any, builder: ir.IRBuilder, _: Any, arguments: Any) -> Any:
        data = context.make_array(counters)(context, builder, arguments[0]).data
        return builder.load_atomic(builder.gep(data, [arguments[1]]), "acquire", 8)

    return types.int64(counters, types.int64), write


@intrinsic
def _call(_: Any, address: Any) -> Any:
    """Call the C function at `address` with the argument 1."""

    def write(context: Any, builder: ir.IRBuilder, _: Any, arguments: Any) -> Any:
        one = ir.IntType(32)(1)
        function = ir.FunctionType(one.type, [one.type]).as_pointer()
        return builder.call(builder.inttoptr(arguments[0], function), [one])

    return types.int32(types.int64), write


@kernel
def _wait(gate: np.ndarray, size: int, nap_address: int) -> None:
    everyone = (fetch_and_add(gate, 1) // size + 1) * size
    spins = 0
    while _latest(gate, _ARRIVED) < everyone:
        spins += 1
        if _latest(gate, _ABANDONED):
            raise _Abandoned
        if spins > _SPINS:
            _call(nap_address)
