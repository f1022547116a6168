"""Short, printable text for pictures."""

from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext
from fractions import Fraction

from onps.automata.weights import RATIONAL, Semiring, Weight

_LONGEST_EXACT = 12


def printable(text: str, width: int) -> str:
    """The text with its unprintable characters escaped, and its middle left out if it is long."""
    if len(text) > width:
        text = f"{text[: width // 2]}…{text[len(text) - (width - 1) // 2 :]}"
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def weight_caption(ring: Semiring, weight: Weight, width: int) -> str:
    """A weight as it is written, or to three digits after `≈` if it is a long number."""
    text = ring.format(weight)
    if len(text) > min(width, _LONGEST_EXACT) and isinstance(weight, Fraction | float):
        sign, log = RATIONAL.signed_log(Fraction(weight))
        with localcontext(prec=3, Emax=MAX_EMAX, Emin=MIN_EMIN):
            return f"≈{sign * Decimal(log).exp():g}"
    return printable(text, width)
