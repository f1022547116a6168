"""The expectation semiring (Eisner, 2002), whose weights carry a first moment."""

from fractions import Fraction

from onps.automata.errors import InputError
from onps.automata.weights.base import Semiring
from onps.automata.weights.real import RATIONAL

Pair = tuple[Fraction, Fraction]


class Expectation(Semiring[Pair]):
    """Pairs (p, p·v) of a weight and that weight times a value, where values add along a run.

    A word then weighs (Σ p, Σ p·v) over its runs, and the ratio is the expected value. A lone
    number p is (p, 0).

    >>> EXPECTATION.format(EXPECTATION.multiply(EXPECTATION("1/2, 1/2"), EXPECTATION((3, 6))))
    '3/2, 9/2'
    """

    name = "expectation"
    zero = Fraction(0), Fraction(0)
    one = Fraction(1), Fraction(0)

    def __call__(self, value: object) -> Pair:
        parts = value.split(",") if isinstance(value, str) else value
        parts = parts if isinstance(parts, tuple | list) else [parts]
        if not 1 <= len(parts) <= 2:
            raise InputError(f'an expectation weight is a pair, such as "1/2, 3", not {value!r}')
        return RATIONAL(parts[0]), RATIONAL(parts[1] if len(parts) == 2 else 0)

    def add(self, left: Pair, right: Pair) -> Pair:
        return left[0] + right[0], left[1] + right[1]

    def multiply(self, left: Pair, right: Pair) -> Pair:
        return left[0] * right[0], left[0] * right[1] + left[1] * right[0]

    def star(self, value: Pair) -> Pair | None:
        total = RATIONAL.star(value[0])
        return None if total is None else (total, total * value[1] * total)

    def format(self, value: Pair) -> str:
        return ", ".join(map(RATIONAL.format, value))


EXPECTATION = Expectation()
