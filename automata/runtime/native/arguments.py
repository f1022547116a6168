"""The types of a kernel's arguments, told without Numba. Each set of types has its own code."""

from collections.abc import Iterator
from typing import Any

import numpy as np

_NUMBERS = {bool, int, float, np.bool_, np.float32, np.float64} | {
    np.dtype(code).type for code in np.typecodes["AllInteger"]
}


def walk(value: Any) -> Iterator[Any]:
    """The value and, if it is a tuple, all that it holds, each tuple before its items."""
    yield value
    if isinstance(value, tuple):
        for item in value:
            yield from walk(item)


def is_plain(value: Any) -> bool:
    """Whether an entry can take this: None, a tuple, a 64-bit number, or a C-contiguous array."""
    if type(value) is np.ndarray:
        return value.ndim > 0 and value.flags.c_contiguous and value.flags.aligned
    if type(value) is int:
        return -(2**63) <= value < 2**63
    return value is None or isinstance(value, tuple) or type(value) in _NUMBERS


def describe(value: Any) -> str:
    """All that the code for a plain value depends on."""
    if isinstance(value, np.ndarray):
        return f"{value.dtype!r} {value.ndim} {value.flags.writeable}"
    if isinstance(value, tuple):
        return f"{type(value).__name__} {getattr(value, '_fields', len(value))}"
    return repr(type(value))


def expected(arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    """The objects that an entry refers to by position.

    They are what it returns on a mismatch, None, the type of arrays, and then the type of each
    value of `walk`. An array has its dtype there instead.
    """
    kinds = (value.dtype if type(value) is np.ndarray else type(value) for value in walk(arguments))
    return NotImplemented, None, np.ndarray, *kinds


MISMATCH, NONE, NDARRAY, FIRST_TYPE = range(4)
