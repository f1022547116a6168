"""The semirings whose weights have a size: rationals, floats, Booleans and tropical costs."""

import math
from collections.abc import Iterable
from fractions import Fraction

from flint import fmpq

from onps.automata.errors import InputError, LimitError
from onps.automata.weights.base import Field, Semiring, Weight, exact_number
from onps.automata.weights.expression import MAX_DIGITS, Arithmetic, evaluate

MAX_BITS = math.ceil(MAX_DIGITS * math.log2(10))

# These round to 0 and to infinity.
_UNDERFLOW, _OVERFLOW = Fraction(1, 2**1075), 2**1024 - 2**970


def to_flint(value: Fraction) -> fmpq:
    return fmpq(value.numerator, value.denominator)


def product_of_powers(powers: Iterable[tuple[Fraction | float, int]]) -> Fraction:
    """Π base^exponent, exactly. The product is balanced, so its cost is near linear in its size.

    >>> product_of_powers([(Fraction(2, 3), 2), (0.5, 1)])
    Fraction(2, 9)
    """
    factors = [fmpq(*base.as_integer_ratio()) ** exponent for base, exponent in powers]
    while len(factors) > 1:
        factors = [math.prod(factors[i : i + 2]) for i in range(0, len(factors), 2)]
    return exact_number(math.prod(factors))


def _guard(left: fmpq, right: fmpq) -> None:
    if left.height_bits() + right.height_bits() > 2 * MAX_BITS:
        raise LimitError(f"a number is longer than the limit of {MAX_DIGITS:,} digits")


_ARITHMETIC = Arithmetic(to_flint, guard=_guard)


class Rationals(Field):
    """Elements are `Fraction`s."""

    name = "rational"
    has_logarithm = True
    zero = Fraction(0)
    one = Fraction(1)

    def __call__(self, value: object) -> Fraction:
        return exact_number(evaluate(value, _ARITHMETIC) if isinstance(value, str) else value)

    def is_zero(self, value: Weight) -> bool:
        return not value

    def format(self, value: Weight) -> str:
        return str(to_flint(value))  # Python refuses to print integers past 4,300 digits

    def signed_log(self, value: Weight) -> tuple[int, float]:
        if not value:
            return 0, -math.inf
        top, bottom = abs(value.numerator), value.denominator
        shift = top.bit_length() - bottom.bit_length()
        ratio = top / (bottom << shift) if shift > 0 else (top << -shift) / bottom
        return (1 if value > 0 else -1), math.log(ratio) + shift * math.log(2)


class Floats(Semiring):
    """Elements are finite `float`s. They never decide a rank or an equivalence."""

    name = "float"
    has_logarithm = True
    zero = 0.0
    one = 1.0

    def __call__(self, value: object) -> float:
        if isinstance(value, float) and math.isfinite(value):
            return float(value)
        exact = RATIONAL(value)
        if exact and not _UNDERFLOW < abs(exact) < _OVERFLOW:
            raise LimitError(
                f"a weight near e^{RATIONAL.signed_log(exact)[1]:.6g} is outside the range of "
                "floats; use rational weights, or ask for the log weight"
            )
        return float(exact)

    def signed_log(self, value: Weight) -> tuple[int, float]:
        return RATIONAL.signed_log(Fraction(value))


class Booleans(Semiring):
    """Elements are `bool`s: a word is accepted or not."""

    name = "boolean"
    has_logarithm = True
    zero = False
    one = True

    def __call__(self, value: object) -> bool:
        number = {"true": 1, "false": 0}.get(value, value) if isinstance(value, str) else value
        if (number := RATIONAL(number)) not in (0, 1):
            raise InputError(f"a Boolean weight is true, false, 1 or 0, not {value!r}")
        return bool(number)

    def add(self, left: Weight, right: Weight) -> Weight:
        return left or right

    def multiply(self, left: Weight, right: Weight) -> Weight:
        return left and right

    def power(self, base: Weight, exponent: int) -> Weight:
        return base or not exponent

    def format(self, value: Weight) -> str:
        return "1" if value else "0"

    def signed_log(self, value: Weight) -> tuple[int, float]:
        return (1, 0.0) if value else (0, -math.inf)


class Tropical(Semiring):
    """Costs under min and +. Elements are `Fraction`s, and `math.inf` is the zero.

    A cost c stands for the weight e^−c, so the log weight of a word is minus its least cost.
    """

    name = "tropical"
    has_logarithm = True
    zero = math.inf
    one = Fraction(0)

    def __call__(self, value: object) -> Fraction | float:
        return math.inf if value in (math.inf, "inf", "Infinity") else RATIONAL(value)

    def add(self, left: Weight, right: Weight) -> Weight:
        return min(left, right)

    def multiply(self, left: Weight, right: Weight) -> Weight:
        return math.inf if self.is_zero(left) or self.is_zero(right) else left + right

    def power(self, base: Weight, exponent: int) -> Weight:
        return base * exponent if exponent else self.one

    def is_zero(self, value: Weight) -> bool:
        return isinstance(value, float)

    def format(self, value: Weight) -> str:
        return "inf" if self.is_zero(value) else RATIONAL.format(value)

    def signed_log(self, value: Weight) -> tuple[int, float]:
        return (0, -math.inf) if self.is_zero(value) else (1, FLOAT(-value))


RATIONAL = Rationals()
FLOAT = Floats()
BOOLEAN = Booleans()
TROPICAL = Tropical()
