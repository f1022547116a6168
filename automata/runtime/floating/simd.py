"""Small products, with the sums held in vector registers (Goto and van de Geijn 2008).

Numba does not find these forms from plain loops, so they are written in LLVM's generic vector
types, which LLVM maps to whatever the processor has.
"""

from typing import Any

import numpy as np
from llvmlite import ir

from onps.automata.runtime.batch import Floats
from onps.automata.runtime.jit import helper, intrinsic
from onps.automata.runtime.pointers import first_item

VECTOR = 4
"""Floats in a vector. Rows are padded with zeros to a multiple of it."""

NARROW = 4 * VECTOR

_VECTOR = ir.VectorType(ir.DoubleType(), VECTOR)
_PAIR = ir.VectorType(ir.DoubleType(), 2 * VECTOR)  # one register with AVX-512, and else two
_INDEX = ir.IntType(64)
_LANE = ir.IntType(32)


def padded(size: int) -> int:
    return size + -size % VECTOR


def unrolled(states: int) -> tuple[int, ...]:
    """A tuple as long as a narrow matrix is wide, and empty for any other.

    A tuple's length is part of its type. So Numba compiles a kernel anew for each narrow width,
    with that width as a constant, and the loops over it vanish.
    """
    return (0,) * padded(states) if states <= NARROW else ()


@helper
def dimensions(tables: Any) -> tuple[int, int]:
    """The height and padded width of the matrices."""
    width = len(tables.unrolled) or len(tables.final)
    return VECTOR if len(tables.unrolled) == VECTOR else tables.states, width


def aligned_zeros(size: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    room = np.zeros(size + 8)
    skip = -room.ctypes.data % 64 // 8
    return room[skip : skip + size]


@intrinsic
def multiply(
    typing: Any, out: Any, targets: Any, left: Any, rows: Any, right: Any, at: Any, shape: Any
) -> Any:
    """Multiplies the rows of `left` that start at `rows` by the matrix at `right[at]`.

    The results go to `out`, at `targets`, and must not overlap the rest. `shape` is the matrix's
    height, its padded width, and whether to add to what `out` holds.
    """
    from numba import types
    from numba.core import cgutils

    starts = types.UniTuple(types.int64, len(rows))
    sizes = types.UniTuple(types.int64, 3)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def pointers(array: int, offsets: Any) -> list[Any]:
            data = first_item(context, builder, signature.args[array], values[array])
            return [builder.gep(data, [offset]) for offset in offsets]

        results = pointers(0, cgutils.unpack_tuple(builder, values[1]))
        sources = pointers(2, cgutils.unpack_tuple(builder, values[3]))
        (matrix,) = pointers(4, [values[5]])
        height, width, add = cgutils.unpack_tuple(builder, values[6])
        _Product(builder, results, sources, matrix, height, width, add).emit()

    return types.void(out, starts, left, starts, right, types.int64, sizes), generate


@helper
def multiply_rows(
    out: Any, to: int, left: Any, at: int, right: Any, by: int, rows: int, shape: Any
) -> None:
    """`multiply` for so many rows that follow each other, rounded up to a multiple of four."""
    width = shape[1]
    for row in range(0, rows, VECTOR):
        a, b = to + row * width, at + row * width
        targets = a, a + width, a + 2 * width, a + 3 * width
        sources = b, b + width, b + 2 * width, b + 3 * width
        multiply(out, targets, left, sources, right, by, shape)


@intrinsic
def gather(typing: Any, vector: Any, sources: Any, weights: Any, start: Any, stop: Any) -> Any:
    """Sums of `vector[source i] * weights[i]` from `start` to `stop`, by i modulo `VECTOR`.

    Each integer of `sources` holds two, the earlier in its low half.
    """
    from numba import types
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = zip(signature.args[:3], values[:3], strict=True)
        entries, pairs, factors = (first_item(context, builder, *array) for array in arrays)
        total = cgutils.alloca_once_value(builder, _VECTOR(None))
        with cgutils.for_range_slice(builder, *values[3:], _INDEX(VECTOR)) as (at, _):
            first, found = builder.gep(pairs, [builder.lshr(at, _INDEX(1))]), _VECTOR(ir.Undefined)
            for i in range(VECTOR):
                pair = builder.load(builder.gep(first, [_INDEX(i // 2)]))
                source = builder.and_(builder.lshr(pair, _INDEX(i % 2 * 32)), _INDEX(2**32 - 1))
                entry = builder.load(builder.gep(entries, [source]))
                found = builder.insert_element(found, entry, _LANE(i))
            weight = builder.load(_vector(builder, factors, at), align=8)
            _add_product(builder, total, found, weight)
        sums = [builder.extract_element(builder.load(total), _LANE(i)) for i in range(VECTOR)]
        return context.make_tuple(builder, signature.return_type, sums)

    result = types.UniTuple(types.float64, VECTOR)
    return result(vector, sources, weights, types.int64, types.int64), generate


def _vector(builder: Any, row: Any, column: Any, kind: Any = _VECTOR) -> Any:
    return builder.bitcast(builder.gep(row, [column]), kind.as_pointer())


def _add_product(builder: Any, total: Any, left: Any, right: Any) -> None:
    from numba.core import cgutils

    name, kind = f"llvm.fmuladd.v{left.type.count}f64", ir.FunctionType(left.type, [left.type] * 3)
    multiply_add = cgutils.get_or_insert_function(builder.module, kind, name)
    builder.store(builder.call(multiply_add, (left, right, builder.load(total))), total)


class _Product:
    """Writes the code of `multiply`, as a loop over panels of one to three vectors of columns."""

    def __init__(self, builder: Any, results: Any, sources: Any, matrix: Any, *shape: Any) -> None:
        self.builder, self.results, self.sources, self.matrix = builder, results, sources, matrix
        self.height, self.width, self.add = shape

    def emit(self) -> None:
        """Three counted loops, so that a constant width leaves only the panels that it needs."""
        from numba.core import cgutils

        builder = self.builder
        vectors = builder.udiv(self.width, _INDEX(VECTOR))
        # A panel of one has too few sums to keep the units busy, so four vectors go as two and two.
        is_single = builder.icmp_unsigned("==", vectors, _INDEX(1))
        pairs = builder.urem(builder.add(vectors, vectors), _INDEX(3))
        paired = builder.select(is_single, _INDEX(0), builder.mul(pairs, _INDEX(2 * VECTOR)))
        rest = builder.select(is_single, self.width, paired)
        for size, start, stop in (2, _INDEX(0), paired), (1, paired, rest), (3, rest, self.width):
            with cgutils.for_range_slice(builder, start, stop, _INDEX(size * VECTOR)) as (first, _):
                kind = _PAIR if size == 2 and len(self.results) > 1 else _VECTOR
                offsets = range(0, size * VECTOR, kind.count)
                self._panel([builder.add(first, _INDEX(i)) for i in offsets], kind)

    def _panel(self, columns: list[Any], kind: Any) -> None:
        from numba.core import cgutils

        builder = self.builder
        places = [[_vector(builder, row, at, kind) for at in columns] for row in self.results]
        sums = [[cgutils.alloca_once_value(builder, kind(None)) for _ in row] for row in places]
        pairs = [
            pair for rows in zip(places, sums, strict=True) for pair in zip(*rows, strict=True)
        ]
        with builder.if_then(cgutils.is_not_null(builder, self.add)):
            for place, total in pairs:
                builder.store(builder.load(place, align=8), total)
        with cgutils.for_range(builder, self.height) as loop:
            line = builder.gep(self.matrix, [builder.mul(loop.index, self.width)])
            weights = [builder.load(_vector(builder, line, at, kind), align=8) for at in columns]
            for source, totals in zip(self.sources, sums, strict=True):
                factor = self._broadcast(builder.load(builder.gep(source, [loop.index])), kind)
                for weight, total in zip(weights, totals, strict=True):
                    _add_product(builder, total, factor, weight)
        for place, total in pairs:
            builder.store(builder.load(total), place, align=8)

    def _broadcast(self, value: Any, kind: Any) -> Any:
        first = self.builder.insert_element(kind(ir.Undefined), value, _LANE(0))
        return self.builder.shuffle_vector(first, first, ir.VectorType(_LANE, kind.count)(None))
