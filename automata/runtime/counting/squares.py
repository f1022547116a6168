"""The product of two 4 × 4 matrices, two rows to a vector.

At this size `simd.multiply` waits on its loads, one for each entry of the left factor. Here that
factor is loaded whole, and its entries are spread within the registers.
"""

from functools import partial
from typing import Any

from llvmlite import ir

from onps.automata.runtime.jit import intrinsic
from onps.automata.runtime.pointers import first_item

SIDE = 4

_ROW = ir.VectorType(ir.DoubleType(), SIDE)
_ROWS = ir.VectorType(ir.DoubleType(), 2 * SIDE)  # one register with AVX-512, and else two
_LANES = ir.VectorType(ir.IntType(32), 2 * SIDE)
_FUSED = ("contract",)


@intrinsic
def multiply_squares(
    typing: Any, out: Any, to: Any, left: Any, a: Any, right: Any, b: Any, add: Any
) -> Any:
    """The matrix at `out[to]` is set to, or increased by, that at `left[a]` times `right[b]`."""
    from numba import types
    from numba.core import cgutils

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def places(array: int, kind: Any) -> list[Any]:
            data = first_item(context, builder, signature.args[array], values[array])
            start = builder.bitcast(builder.gep(data, [values[array + 1]]), kind.as_pointer())
            return [cgutils.gep(builder, start, i) for i in range(SIDE**2 // kind.count)]

        def spread(vector: Any, lanes: list[int]) -> Any:
            return builder.shuffle_vector(vector, vector, _LANES(lanes))

        plus = partial(builder.fadd, flags=_FUSED)
        twice = [spread(builder.load(at, align=8), [*range(SIDE)] * 2) for at in places(4, _ROW)]
        halves = []
        for source in places(2, _ROWS):
            rows = builder.load(source, align=8)
            a, b, c, d = (
                builder.fmul(spread(rows, [k] * SIDE + [SIDE + k] * SIDE), row, flags=_FUSED)
                for k, row in enumerate(twice)
            )
            halves.append(plus(plus(a, b), plus(c, d)))
        with builder.if_else(cgutils.is_not_null(builder, values[6])) as (adding, setting):
            with adding:
                for at, half in zip(places(0, _ROWS), halves, strict=True):
                    builder.store(builder.fadd(builder.load(at, align=8), half), at, align=8)
            with setting:
                for at, half in zip(places(0, _ROWS), halves, strict=True):
                    builder.store(half, at, align=8)

    index = types.int64
    return types.void(out, index, left, index, right, index, index), generate
