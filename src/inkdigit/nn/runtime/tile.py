"""The register tile, the one primitive under all the heavy arithmetic.

Numba will not keep a block of sums in registers across a loop. A tile is such a block, of
`rows` x `vectors` SIMD vectors, as a value that compiled Python can pass around. It is generic
LLVM, so one source serves AVX-512, AVX2 and NEON. The functions here exist only in compiled code.

Arrays are flat. `starts` is a tuple with the index at which each row of a tile begins.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, register_model

_settings: Any = config
_features = _settings.CPU_FEATURES
FEATURES = set((codegen.get_host_cpu_features() if _features is None else _features).split(","))
if "+avx512f" in FEATURES:
    LANES, REGISTERS = 16, 32
elif "+avx" in FEATURES:
    LANES, REGISTERS = 8, 16
else:
    LANES, REGISTERS = 4, 32 if "+neon" in FEATURES else 16

WORD = 64  # The values that `nonzero_bits` tests at once.

_INDEX, _INT32 = types.int64, ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_LANE_NUMBERS = ir.VectorType(_INT32, LANES)


class Tile(types.Type):
    """The Numba type of a tile."""

    def __init__(self, rows: int, vectors: int) -> None:
        self.rows, self.vectors = rows, vectors
        super().__init__(f"Tile{rows}x{vectors}")

    def slots(self) -> Iterator[tuple[int, int]]:
        return product(range(self.rows), range(self.vectors))


@register_model(Tile)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, tile: Tile) -> None:
        super().__init__(manager, tile, ir.ArrayType(_VECTOR, tile.rows * tile.vectors))


class _Code:
    """Writes the few kinds of LLVM instruction that tiles need."""

    def __init__(self, context: Any, builder: ir.IRBuilder) -> None:
        self.context, self.builder = context, builder

    def pointer(self, kind: Any, array: Any, *offsets: Any, count: Any = 1) -> Any:
        """The address of array[sum(offsets)], from which `count` values will be touched."""
        fields = self.context.make_array(kind)(self.context, self.builder, array)
        pointer, index = fields.data, _int(0)
        for offset in map(_int, offsets):
            pointer, index = self.builder.gep(pointer, [offset]), self.builder.add(index, offset)
        if _settings.BOUNDSCHECK:
            for edge in index, self.builder.add(index, self.builder.sub(_int(count), _int(1))):
                cgutils.do_boundscheck(self.context, self.builder, edge, fields.nitems)
        return pointer

    def read(self, pointer: Any, vector: ir.VectorType = _VECTOR) -> Any:
        return self.builder.load(self.builder.bitcast(pointer, vector.as_pointer()), align=4)

    def write(self, pointer: Any, value: Any, adding: bool, mask: Any = None) -> None:
        pointer = self.builder.bitcast(pointer, _VECTOR.as_pointer())
        if adding and mask is None:
            value = self.builder.fadd(value, self.read(pointer))
        elif adding:
            old = self._masked("load", _VECTOR, pointer, _INT32(4), mask, _VECTOR(None))
            value = self.builder.fadd(value, old)
        if mask is None:
            self.builder.store(value, pointer, align=4)
        else:
            self._masked("store", ir.VoidType(), value, pointer, _INT32(4), mask)

    def _masked(self, verb: str, result: ir.Type, *arguments: Any) -> Any:
        return self.call(f"llvm.masked.{verb}.v{LANES}f32.p0", result, *arguments)

    def call(self, name: str, result: ir.Type, *arguments: Any) -> Any:
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, arguments)

    def spread(self, scalar: Any) -> Any:
        first = self.builder.insert_element(
            ir.VectorType(scalar.type, LANES)(None), scalar, _int(0)
        )
        return self.builder.shuffle_vector(first, first, _LANE_NUMBERS(None))

    def multiply_add(self, total: Any, a: Any, b: Any) -> Any:
        fused = ["contract"]
        return self.builder.fadd(total, self.builder.fmul(a, b, flags=fused), flags=fused)

    def parts(self, whole: Any) -> list[Any]:
        return cgutils.unpack_tuple(self.builder, whole)

    def whole(self, parts: list[Any]) -> Any:
        return cgutils.pack_array(self.builder, parts)


def _int(value: Any) -> Any:
    return ir.IntType(64)(value) if isinstance(value, int) else value


def _emits(write: Callable[..., Any]) -> Callable[..., Any]:
    """Adapt `write(code, *arguments)` to the form that Numba asks of an intrinsic."""
    return lambda context, builder, _, arguments: write(_Code(context, builder), *arguments)


@intrinsic(prefer_literal=True)
def zeros(_: Any, rows: Any, vectors: Any) -> Any:
    """A tile of zeros. Both sizes must be known when compiling."""
    tile = Tile(rows.literal_value, vectors.literal_value)
    return tile(rows, vectors), lambda context, *_: context.get_value_type(tile)(None)


@intrinsic
def full(_: Any, like: Tile, value: Any) -> Any:
    """A tile with `value` everywhere."""

    def write(code: _Code, _: Any, scalar: Any) -> Any:
        return code.whole([code.spread(scalar)] * (like.rows * like.vectors))

    return like(like, types.float32), _emits(write)


@intrinsic
def starts_in(_: Any, like: Tile, table: Any, first: Any, count: Any) -> Any:
    """The starts table[first:], as many as `like` has rows. Past `count`, the last repeats."""

    def write(code: _Code, _: Any, array: Any, first: Any, count: Any) -> Any:
        builder, starts = code.builder, []
        last = builder.sub(count, _int(1))
        for row in map(_int, range(like.rows)):
            row = builder.select(builder.icmp_signed("<", row, last), row, last)
            starts.append(builder.load(code.pointer(table, array, first, row)))
        return code.whole(starts)

    return types.UniTuple(_INDEX, like.rows)(like, table, _INDEX, _INDEX), _emits(write)


@intrinsic
def load(_: Any, like: Tile, source: Any, starts: Any, offset: Any) -> Any:
    """The tile whose row r is source[starts[r] + offset:]. A single start serves every row."""

    def write(code: _Code, _: Any, array: Any, rows: Any, offset: Any) -> Any:
        rows = code.parts(rows) * (like.rows // len(starts))
        pointers = [
            code.pointer(source, array, rows[row], offset, vector * LANES, count=LANES)
            for row, vector in like.slots()
        ]
        return code.whole([code.read(pointer) for pointer in pointers])

    return like(like, source, types.UniTuple(_INDEX, len(starts)), _INDEX), _emits(write)


@intrinsic
def store(
    _: Any, tile: Tile, target: Any, starts: Any, offset: Any, rows: Any, columns: Any, adding: Any
) -> Any:
    """Write, or add, the tile's first `rows` and `columns` to target[starts[r] + offset:]."""
    width = tile.vectors * LANES

    def write(code: _Code, *arguments: Any) -> None:
        sums, array, starts, offset, rows, columns, adding = arguments
        builder, sums = code.builder, code.parts(sums)

        def write_rows(adding: bool, masks: list[Any], count: Any) -> None:
            for row, start in enumerate(code.parts(starts)):
                with builder.if_then(builder.icmp_signed("<", _int(row), rows), likely=True):
                    first = code.pointer(target, array, start, offset, count=count)
                    for vector, mask in enumerate(masks):
                        pointer = builder.gep(first, [_int(vector * LANES)])
                        code.write(pointer, sums[row * tile.vectors + vector], adding, mask)

        def write_either_way(masks: list[Any], count: Any) -> None:
            with builder.if_else(adding) as (add, replace):
                with add:
                    write_rows(True, masks, count)
                with replace:
                    write_rows(False, masks, count)

        with builder.if_else(builder.icmp_signed(">=", columns, _int(width))) as (whole, ragged):
            with whole:
                write_either_way([None] * tile.vectors, width)
            with ragged:
                limit = code.spread(builder.trunc(columns, _INT32))
                lanes = [list(range(first, first + LANES)) for first in range(0, width, LANES)]
                masks = [builder.icmp_signed("<", _LANE_NUMBERS(each), limit) for each in lanes]
                write_either_way(masks, columns)

    return types.void(tile, target, starts, _INDEX, _INDEX, _INDEX, types.boolean), _emits(write)


@intrinsic
def add_outer(_: Any, tile: Tile, a: Any, starts: Any, a_offset: Any, b: Any, b_start: Any) -> Any:
    """tile + outer(a[starts + a_offset], b[b_start:]): the step of a matrix product."""

    def write(code: _Code, *arguments: Any) -> Any:
        sums, a_array, starts, a_offset, b_array, b_start = arguments
        b_row = [
            code.read(code.pointer(b, b_array, b_start, vector * LANES, count=LANES))
            for vector in range(tile.vectors)
        ]
        old, new = iter(code.parts(sums)), []
        for start in code.parts(starts):
            scalar = code.spread(code.builder.load(code.pointer(a, a_array, start, a_offset)))
            new += [code.multiply_add(next(old), scalar, vector) for vector in b_row]
        return code.whole(new)

    return tile(tile, a, starts, _INDEX, b, _INDEX), _emits(write)


@intrinsic
def add_scaled(_: Any, tile: Tile, scale: Any, other: Tile) -> Any:
    """tile + scale * other."""

    def write(code: _Code, sums: Any, scale: Any, terms: Any) -> Any:
        pairs = zip(code.parts(sums), code.parts(terms), strict=True)
        scale = code.spread(scale)
        return code.whole([code.multiply_add(total, scale, term) for total, term in pairs])

    return tile(tile, types.float32, tile), _emits(write)


def _chooser(comparison: str) -> Any:
    @intrinsic
    def choose(_: Any, a: Tile, b: Tile, then: Tile, otherwise: Tile) -> Any:
        def write(code: _Code, *tiles: Any) -> Any:
            compare, select = code.builder.fcmp_ordered, code.builder.select
            slots = zip(*map(code.parts, tiles), strict=True)
            return code.whole([select(compare(comparison, p, q), x, y) for p, q, x, y in slots])

        return a(a, a, a, a), _emits(write)

    return choose


# Lane by lane, `then if a > b else otherwise`, and the same for a == b.
if_greater, if_equal = _chooser(">"), _chooser("==")


@intrinsic
def transposed(_: Any, square: Tile) -> Any:
    """A tile of LANES x 1 vectors, with its rows as columns."""
    half = LANES // 2
    zipped = [lane // 2 + lane % 2 * LANES for lane in range(LANES)]
    halves = [_LANE_NUMBERS([lane + first for lane in zipped]) for first in (0, half)]

    def write(code: _Code, tile: Any) -> Any:
        rows, shuffle = code.parts(tile), code.builder.shuffle_vector
        for _ in range(LANES.bit_length() - 1):  # That many perfect shuffles make a transpose.
            rows = [shuffle(rows[r], rows[r + half], part) for r in range(half) for part in halves]
        return code.whole(rows)

    return square(square), _emits(write)


@intrinsic
def nonzero_bits(_: Any, source: Any, start: Any, count: Any) -> Any:
    """An integer whose bit i tells if source[start + i] is not 0, for i below `count` and WORD."""
    values = ir.VectorType(ir.FloatType(), WORD)

    def write(code: _Code, array: Any, start: Any, count: Any) -> Any:
        builder = code.builder
        found = code.read(code.pointer(source, array, start, count=WORD), values)
        bits = builder.bitcast(builder.fcmp_unordered("!=", found, values(None)), ir.IntType(WORD))
        wanted = builder.and_(bits, builder.not_(builder.shl(_int(-1), count)))
        return builder.select(builder.icmp_signed("<", count, _int(WORD)), wanted, bits)

    return _INDEX(source, _INDEX, _INDEX), _emits(write)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set."""
    return _INDEX(_INDEX), _emits(lambda code, bits: code.builder.cttz(bits, cgutils.true_bit))


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start array[index] on its way to the cache."""

    def write(code: _Code, values: Any, index: Any) -> None:
        pointer = code.builder.bitcast(code.pointer(array, values, index), cgutils.voidptr_t)
        for_reading, keep, as_data = _INT32(0), _INT32(3), _INT32(1)
        code.call("llvm.prefetch.p0", ir.VoidType(), pointer, for_reading, keep, as_data)

    return types.void(array, _INDEX), _emits(write)


@intrinsic
def at(_: Any, array: Any, index: Any) -> Any:
    """array[index], without the cost of allowing for a negative index."""

    def write(code: _Code, values: Any, index: Any) -> Any:
        return code.builder.load(code.pointer(array, values, index))

    return array.dtype(array, _INDEX), _emits(write)
