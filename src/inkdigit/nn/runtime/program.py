"""Calls to compiled functions, recorded once and replayed with no Python in between."""

import platform
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic

from inkdigit.jit import compiled
from inkdigit.nn.runtime.memory import address_of

# Numba passes integers and arrays as a flat list of machine words, and a function ignores words
# past its own. So every recorded call can have one form: an address, then this many words.
ARGUMENT_WORDS = 71
_DATA_WORD = 4  # Where the address of an array's values stands among its words.

# A kernel is called only by programs. It allocates nothing, so it needs no reference counts.
kernel = compiled(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, fastmath={"contract"})


class Constant(NamedTuple):
    """An integer argument that the kernel is compiled for, such as the size of its tile."""

    value: int


Argument = int | Constant | np.ndarray


class Program:
    """A list of kernel calls. It keeps their arrays alive, and sees later changes to them."""

    def __init__(self) -> None:
        self._blocks: list[np.ndarray] = []  # Each (calls, 1 + ARGUMENT_WORDS).
        self._pointers: list[tuple[int, int]] = []  # The (call, word) of each array's address.
        self._held: list[object] = []
        self._length = 0

    def call(self, function: Any, *arguments: Argument) -> None:
        """Record `function(*arguments)`, compiling it for their types if need be."""
        words = [_address(function, tuple(map(_kind, arguments)))]
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                self._pointers.append((self._length, len(words) + _DATA_WORD))
            words += _words(argument)
        block = np.zeros((1, 1 + ARGUMENT_WORDS), np.int64)
        block[0, : len(words)] = words
        self._append(block, arguments)

    def extend(self, other: Program, times: int = 1, moving: Sequence[np.ndarray] = ()) -> None:
        """Append `other`, `times` over. Any inside a `moving` one shift by its size each time."""
        calls = other.calls
        shift = np.zeros_like(calls)
        if moving and other._pointers:
            slots = tuple(np.transpose(other._pointers))
            for array in moving:
                offsets = calls[slots] - address_of(array)
                shift[slots] |= ((offsets >= 0) & (offsets < array.nbytes)) * array.nbytes
        repeats = calls + np.arange(times)[:, None, None] * shift
        self._append(repeats.reshape(-1, 1 + ARGUMENT_WORDS), other)

    def _append(self, block: np.ndarray, owner: object) -> None:
        self._blocks.append(block)
        self._held.append(owner)
        self._length += len(block)

    @property
    def calls(self) -> np.ndarray:
        """The recording, as `replay` takes it."""
        if len(self._blocks) != 1:
            empty = np.empty((0, 1 + ARGUMENT_WORDS), np.int64)
            self._blocks = [np.concatenate([empty, *self._blocks])]
        return self._blocks[0]

    def run(self, times: int = 1) -> None:
        replay(self.calls, times)


def _kind(argument: Argument) -> object:
    if isinstance(argument, np.ndarray):
        assert argument.flags.c_contiguous
        return argument.dtype, argument.ndim
    return argument if isinstance(argument, Constant) else int


def _words(argument: Argument) -> Iterator[int]:
    if isinstance(argument, np.ndarray):
        yield from (0, 0, argument.size, argument.itemsize, address_of(argument))  # No owner.
        yield from argument.shape + argument.strides
    else:
        yield argument.value if isinstance(argument, Constant) else int(argument)


@cache
def _address(function: Any, kinds: tuple[Any, ...]) -> int:
    def numba_type(kind: Any) -> types.Type:
        if isinstance(kind, Constant):
            return types.literal(kind.value)
        return types.int64 if kind is int else types.Array(from_dtype(kind[0]), kind[1], "C")

    result = function.get_compile_result(types.none(*map(numba_type, kinds)))
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@intrinsic
def _invoke(_: Any, call: Any) -> Any:
    """Make one recorded call, and pass on any exception that it raises."""
    kinds = [types.int64] * ARGUMENT_WORDS

    def write(context: Any, builder: ir.IRBuilder, _: Any, arguments: Any) -> None:
        data, convention = (
            context.make_array(call)(context, builder, *arguments).data,
            context.call_conv,
        )
        address, *words = (
            builder.load(cgutils.gep(builder, data, word)) for word in range(1 + ARGUMENT_WORDS)
        )
        function = convention.get_function_type(types.none, kinds).as_pointer()
        callee = builder.inttoptr(address, function)
        status, _ = convention.call_function(builder, callee, types.none, kinds, words)
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)

    return types.void(call), write


@intrinsic
def _swap_float_mode(_: Any, mode: Any) -> Any:
    """Set an x86 processor's floating-point mode and return the old one. Others need none."""

    def write(context: Any, builder: ir.IRBuilder, _: Any, arguments: Any) -> Any:
        old, new = (cgutils.alloca_once_value(builder, arguments[0]) for _ in range(2))
        if platform.machine() in ("x86_64", "AMD64"):
            for name, slot in ("stmxcsr", old), ("ldmxcsr", new):
                kind = ir.FunctionType(ir.VoidType(), [slot.type])
                name = f"llvm.x86.sse.{name}"
                builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [slot])
        return builder.load(old)

    return types.uint32(types.uint32), write


# Momentum decays into denormal numbers, which some processors handle a hundred times slower.
_DENORMALS_ARE_ZERO = 0x9FC0


@compiled
def replay(calls: np.ndarray, times: int) -> None:
    """Run a program's calls in order, `times` over."""
    mode = _swap_float_mode(_DENORMALS_ARE_ZERO)
    for _ in range(times):
        for index in range(len(calls)):
            _invoke(calls[index])
    _swap_float_mode(mode)
