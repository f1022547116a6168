"""Raw pointers for kernels, whose innermost loops are short of registers.

An array and an index take two registers, and a pointer takes one. Nothing here checks a bound, and
nothing runs in the interpreter.
"""

from typing import Any

from llvmlite import ir

from onps.automata.runtime.jit import intrinsic

_INDEX = ir.IntType(64)


@intrinsic
def address(typing: Any, items: Any, index: Any) -> Any:
    """A pointer to `items[index]`, where `items` is a contiguous array or a pointer."""
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(first_item(context, builder, items, values[0]), [values[1]])

    return types.CPointer(items.dtype)(items, types.int64), generate


@intrinsic
def index_of(typing: Any, items: Any, pointer: Any) -> Any:
    """The index from which `address` gives this pointer."""
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.ptrtoint(first_item(context, builder, items, values[0]), _INDEX)
        distance = builder.sub(builder.ptrtoint(values[1], _INDEX), start)
        return builder.sdiv(distance, _INDEX(items.dtype.bitwidth // 8), flags=["exact"])

    return types.int64(items, pointer), generate


@intrinsic
def opaque(typing: Any, counter: Any) -> Any:
    """The same integer, at no cost, but the optimiser no longer knows it.

    A loop that counts through this is compiled as written. Otherwise LLVM unrolls it and gives each
    array its own counter, and they do not fit the registers.
    """
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # No instruction, so any processor will do; its result is tied to its operand's register.
        return builder.asm(ir.FunctionType(_INDEX, [_INDEX]), "", "=r,0", values, False)

    return types.int64(types.int64), generate


def first_item(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """For an intrinsic's code: the pointer to the start of an argument, array or pointer."""
    from numba import types

    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    return value


def call_c(builder: Any, name: str, result: Any, *values: Any) -> Any:
    """For an intrinsic's code: calls a C function, which each process looks up by its name."""
    kind = ir.FunctionType(result, [value.type for value in values])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, values)
