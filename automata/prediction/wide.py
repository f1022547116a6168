"""Numbers that neither underflow nor overflow: decimals of 38 digits with an 18-digit exponent."""

import decimal
import math
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal

from flint import arb, ctx

from onps.automata.errors import LimitError
from onps.automata.weights import Weight
from onps.automata.weights.real import Numbers

ZERO = Decimal(0)
ONE = Decimal(1)
WIDE = Numbers(Decimal)

_CONTEXT = decimal.Context(
    prec=38,
    Emin=decimal.MIN_EMIN,
    Emax=decimal.MAX_EMAX,
    traps=[decimal.Overflow, decimal.Underflow, decimal.InvalidOperation, decimal.DivisionByZero],
)


@contextmanager
def wide_arithmetic() -> Iterator[None]:
    """The context in which wide numbers are made and combined."""
    try:
        with decimal.localcontext(_CONTEXT), ctx.workprec(128):
            yield
    except (decimal.Overflow, decimal.Underflow):
        raise LimitError(f"a weight is outside the range 10^±{decimal.MAX_EMAX:,}") from None


def wide(value: Weight) -> Decimal:
    """A weight, a FLINT fraction or the middle of a ball."""
    if isinstance(value, float | int):
        return +Decimal(value)
    if not isinstance(value, arb):
        top, bottom = int(value.numerator), int(value.denominator)
        if max(top, bottom).bit_length() <= 256:
            return Decimal(top) / bottom
        value = arb(top) / bottom
    mantissa, exponent = value.mid().man_exp()
    return int(mantissa) * Decimal(2) ** int(exponent)


def log(value: Decimal) -> float:
    """The natural logarithm, and −∞ for 0."""
    return float(_CONTEXT.ln(value)) if value else -math.inf


class Ones:
    """The inside weights of a grammar in which each is 1."""

    def __getitem__(self, variable: int) -> Decimal:
        return ONE


Inside = list[Decimal] | Ones
"""The inside weight of each variable, and 1 for `ABSENT`."""
