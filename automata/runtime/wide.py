"""Numbers of about 106 bits that neither underflow nor overflow, made of four floats.

`(high, low, size, scale)` is (high + low) · 2^(256 scale). The pair is a double-double (Dekker
1971). `size` is what the same calculation gives on absolute values: it bounds the rounding error,
and is kept between 2^-128 and 2^128.

With `best` the semiring is max and +. Then high + low is a log weight, `size` is the largest sum
of absolute terms on any path, and `scale` is unused.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from onps.automata.runtime.jit import helper

Wide = tuple[float, float, float, float]

TOLERANCE = 5e-10
"""The error that a fast answer may have, by a proven bound. It is half of what we promise."""

ROUNDING = 2.0**-53
"""The relative error of one operation on floats."""

WIDE_ROUNDING = 2.0**-100
"""A bound, relative to `size`, on the error of reading a weight, multiplying by it and adding."""

SCALE_BITS = 256
LOG_SCALE = SCALE_BITS * math.log(2)
_UP, _DOWN = 2.0**SCALE_BITS, 2.0**-SCALE_BITS
_LARGE, _SMALL = 2.0**128, 2.0**-128


def widen(value: Fraction | float, best: bool) -> Wide:
    """An exact number, rounded to a wide one."""
    top, bottom = value.as_integer_ratio()
    scale = 0 if best else round((top.bit_length() - bottom.bit_length()) / SCALE_BITS)
    top, bottom = top << max(-scale * SCALE_BITS, 0), bottom << max(scale * SCALE_BITS, 0)
    high = top / bottom
    above, below = high.as_integer_ratio()
    number = high, (top * below - above * bottom) / (bottom * below), abs(high), float(scale)
    return number if best else _normal(number)


def widen_all(values: Any, exponent: int) -> Any:
    """An array of positive floats, times 2^exponent, as rows of wide numbers."""
    fractions, exponents = np.frexp(values)
    scales, rest = np.divmod(exponents.astype(np.int64) + exponent + 127, SCALE_BITS)
    high = np.ldexp(fractions, (rest - 127).astype(np.int32))
    return np.column_stack((high, np.zeros_like(high), high, scales))


@helper
def load(array: Any, row: int, column: int) -> Wide:
    return (
        array[row, column],
        array[row, column + 1],
        array[row, column + 2],
        array[row, column + 3],
    )


@helper
def store(array: Any, row: int, column: int, number: Wide) -> None:
    array[row, column], array[row, column + 1] = number[0], number[1]
    array[row, column + 2], array[row, column + 3] = number[2], number[3]


@helper
def one(best: bool) -> Wide:
    return (0.0, 0.0, 0.0, 0.0) if best else (1.0, 0.0, 1.0, 0.0)


@helper
def from_float(value: float, scale: int) -> Wide:
    """value · 2^(256 scale), for a value between 2^-640 and 2^640."""
    return _normal(_normal((value, 0.0, value, float(scale))))


@helper
def magnitude(number: Wide, best: bool) -> Wide:
    """The number that the same calculation gives on absolute weights."""
    return number if best else (number[2], 0.0, number[2], number[3])


@helper
def times(a: Wide, b: Wide, best: bool) -> Wide:
    if best:
        return _add(a, b)
    high = a[0] * b[0]
    a_top, a_rest = _split(a[0])
    b_top, b_rest = _split(b[0])
    low = ((a_top * b_top - high) + a_top * b_rest + a_rest * b_top) + a_rest * b_rest
    low += a[0] * b[1] + a[1] * b[0]
    total = high + low
    return _normal((total, low - (total - high), a[2] * b[2], a[3] + b[3]))


@helper
def plus(a: Wide, b: Wide, best: bool) -> Wide:
    if best:
        winner = a if a[0] > b[0] or (a[0] == b[0] and a[1] > b[1]) else b
        return winner[0], winner[1], max(a[2], b[2]), 0.0
    if a[3] < b[3]:
        a, b = b, a
    if a[3] > b[3]:
        if a[3] > b[3] + 1:
            return a
        b = b[0] * _DOWN, b[1] * _DOWN, b[2] * _DOWN, a[3]
    return _normal(_add(a, b))


@helper
def log_ratio(a: Wide, b: Wide, best: bool) -> float:
    """log |a / b|, which stays accurate however large the two logs are."""
    if best:
        return (a[0] - b[0]) + (a[1] - b[1])
    return math.log(abs(a[0] / b[0])) + (a[3] - b[3]) * LOG_SCALE


@helper
def signed_log(number: Wide, operations: int, best: bool, cancels: bool) -> tuple[int, float]:
    """The sign and log of a result. The log is NaN if cancellation may have spoilt it."""
    room = max(1.0, abs(number[0])) if best else abs(number[0])
    if cancels and operations * WIDE_ROUNDING * number[2] > TOLERANCE * room:
        return 0, math.nan
    return (1 if best or number[0] > 0 else -1), log_ratio(number, one(best), best)


@helper
def two_sum(a: float, b: float) -> tuple[float, float]:
    """The rounded sum and its exact error (Knuth)."""
    total = a + b
    share = total - a
    return total, (a - (total - share)) + (b - share)


@helper
def _add(a: Wide, b: Wide) -> Wide:
    high, low = two_sum(a[0], b[0])
    high, low = two_sum(high, low + (a[1] + b[1]))
    return high, low, a[2] + b[2], a[3]


@helper
def _split(value: float) -> tuple[float, float]:
    """Two halves of 26 bits, whose products are exact (Veltkamp)."""
    spread = (2.0**27 + 1) * value
    top = spread - (spread - value)
    return top, value - top


@helper
def _normal(a: Wide) -> Wide:
    if a[2] < _SMALL:
        return a[0] * _UP, a[1] * _UP, a[2] * _UP, a[3] - 1
    if a[2] >= _LARGE:
        return a[0] * _DOWN, a[1] * _DOWN, a[2] * _DOWN, a[3] + 1
    return a
