"""The semirings whose weights have a size: numbers, Booleans and costs."""

import math
import operator
import re
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

from onps.automata.errors import InputError, LimitError
from onps.automata.weights.base import Field, Semiring, W, Weight, exact_number
from onps.automata.weights.expression import MAX_DIGITS, Arithmetic, evaluate

if TYPE_CHECKING:
    from flint import fmpq

MAX_BITS = math.ceil(MAX_DIGITS * math.log2(10))

MAX_LOG_COST = 20_000
"""The largest |c| for which the number e^−c is made. Tropical costs have no such limit."""

FLOAT_COST = 690
"""Up to this |c|, e^−c is a float of full precision, with room for parallel arcs to add."""

# These round to 0 and to infinity.
_UNDERFLOW, _OVERFLOW = Fraction(1, 2**1075), 2**1024 - 2**970

_SHORT = 2**64
_SHORT_FRACTION = re.compile(r"(-?[0-9]{1,19})(?:/([1-9][0-9]{0,18}))?")


def to_flint(value: Fraction | float) -> "fmpq":
    import flint

    return flint.fmpq(*value.as_integer_ratio())


def _guard(left: "fmpq", right: "fmpq") -> None:
    if left.height_bits() + right.height_bits() > 2 * MAX_BITS:
        raise LimitError(f"a number is longer than the limit of {MAX_DIGITS:,} digits")


_ARITHMETIC = Arithmetic(to_flint, guard=_guard)


class NumberSemiring(Semiring):
    """Some type of number under its own + and ×, for use inside an algorithm."""

    is_real = True
    add, multiply, power = map(staticmethod, (operator.add, operator.mul, operator.pow))  # type: ignore[assignment]

    def __init__(self, kind: type) -> None:
        self.name, self.zero, self.one = kind.__name__, kind(0), kind(1)

    def __call__(self, value: object) -> Weight:
        return type(self.one)(value)

    def order(self, value: Weight) -> Any:
        return -value

    def number(self, value: Weight) -> Fraction:
        return exact_number(value)


class _Flint(NumberSemiring):
    def __init__(self) -> None:
        self.name = "fmpq"

    zero = cached_property(lambda _: to_flint(0))
    one = cached_property(lambda _: to_flint(1))


class _Greatest(_Flint):
    def add(self, left: Weight, right: Weight) -> Weight:
        return max(left, right)


FLINT = _Flint()
"""FLINT's fractions. Its gcd is quasi-linear and Python's is quadratic, which decides the cost of
a long word."""


class _Fractional(Semiring[W]):
    """Weights that are fractions, and so are summed exactly in FLINT's."""

    is_real = True
    working: Semiring = FLINT

    def lift(self, value: Weight) -> "fmpq":
        return to_flint(value)

    def lower(self, value: "fmpq") -> W:
        return self(exact_number(value))


class Rationals(_Fractional[Fraction], Field[Fraction]):
    """Elements are `Fraction`s."""

    name = "rational"
    zero = Fraction(0)
    one = Fraction(1)

    def __call__(self, value: object) -> Fraction:
        if not isinstance(value, str):
            return value if type(value) is Fraction else exact_number(value)
        if short := _SHORT_FRACTION.fullmatch(value):
            return Fraction(int(short[1]), int(short[2] or 1))
        return exact_number(evaluate(value, _ARITHMETIC))

    def is_zero(self, value: Fraction) -> bool:
        return not value

    def format(self, value: Fraction) -> str:
        if max(map(abs, value.as_integer_ratio())) < _SHORT:
            return str(self(value))
        return str(to_flint(value))  # Python refuses to print integers past 4,300 digits


class FloatWeights(_Fractional[float]):
    """Elements are finite `float`s. They never decide a rank or an equivalence."""

    name = "float"
    zero = 0.0
    one = 1.0

    def __call__(self, value: object) -> float:
        if isinstance(value, float) and math.isfinite(value):
            return float(value)
        if isinstance(value, int) and abs(value) < _SHORT:
            return float(value)
        exact = RATIONAL(value)
        if exact and not _UNDERFLOW < abs(exact) < _OVERFLOW:
            raise LimitError(
                f"a weight near e^{RATIONAL.signed_log(exact)[1]:.6g} is outside the range of "
                "floats; use rational weights, or ask for the log weight"
            )
        return float(exact)

    def from_number(self, number: Fraction | float) -> float:
        return self(number)

    def multiply(self, left: float, right: float) -> float:
        """A product that would round to zero or to infinity is an error."""
        product = left * right
        return product if 0 < abs(product) < math.inf else self(Fraction(left) * Fraction(right))


class Viterbi(_Fractional[Fraction]):
    """Non-negative `Fraction`s under max and ×: a word weighs what its likeliest run does."""

    name = "viterbi"
    is_ordered = True
    working = _Greatest()
    zero = Fraction(0)
    one = Fraction(1)

    def __call__(self, value: object) -> Fraction:
        if (number := RATIONAL(value)) < 0:
            raise InputError(f"a Viterbi weight is not negative, and {value!r} is")
        return number

    def add(self, left: Fraction, right: Fraction) -> Fraction:
        return max(left, right)

    def cost(self, value: Fraction) -> Fraction:
        import flint

        with flint.ctx.workprec(128):
            return -exact_number(flint.arb(to_flint(value)).log().mid().fmpq())

    def format(self, value: Fraction) -> str:
        return RATIONAL.format(value)


class Booleans(Semiring[bool]):
    """Elements are `bool`s: a word is accepted or not."""

    name = "boolean"
    is_boolean = is_ordered = is_real = True
    zero = False
    one = True
    add, multiply = map(staticmethod, (operator.or_, operator.and_))  # type: ignore[assignment]

    def __call__(self, value: object) -> bool:
        if isinstance(value, bool):
            return value
        number = {"true": 1, "false": 0}.get(value, value) if isinstance(value, str) else value
        if (number := RATIONAL(number)) not in (0, 1):
            raise InputError(f"a Boolean weight is true, false, 1 or 0, not {value!r}")
        return bool(number)

    def divide(self, left: bool, right: bool) -> bool:
        return left

    def format(self, value: bool) -> str:
        return "1" if value else "0"


class _Costs(Semiring):
    """A cost c stands for the weight e^−c. Costs add where weights multiply, and ∞ is the zero."""

    has_logarithm = is_positive = True
    zero = math.inf
    _finite: Semiring

    def __call__(self, value: object) -> Weight:
        if type(value) is Fraction:  # which is slow to compare with a float or a string
            return self._finite(value)
        return math.inf if value in (math.inf, "inf", "Infinity") else self._finite(value)

    def multiply(self, left: Weight, right: Weight) -> Weight:
        return math.inf if self.is_zero(left) or self.is_zero(right) else left + right

    def divide(self, left: Weight, right: Weight) -> Weight:
        return self.multiply(left, -right)

    def is_zero(self, value: Weight) -> bool:
        return isinstance(value, float) and value == math.inf

    def order(self, value: Weight) -> Any:
        return value

    def signed_log(self, value: Weight) -> tuple[int, float]:
        return (0, -math.inf) if self.is_zero(value) else (1, FLOAT(-value))

    def cost(self, value: Fraction | float) -> Fraction | float:
        return value


class Tropical(_Costs):
    """`Fraction` costs under min and +, so the log weight of a word is minus its least cost."""

    name = "tropical"
    is_ordered = has_division = True
    one, _finite = Fraction(0), Rationals()

    def add(self, left: Weight, right: Weight) -> Weight:
        return min(left, right)

    def from_number(self, number: Fraction | float) -> Weight:
        raise InputError("numbers cannot be read as tropical weights, whose costs are exact")

    def format(self, value: Weight) -> str:
        return "inf" if self.is_zero(value) else RATIONAL.format(value)


class Log(_Costs):
    """`float` costs that add as their weights e^−c do, as in OpenFst. Nothing underflows."""

    name = "log"
    is_real = True
    one, _finite = 0.0, FloatWeights()

    def add(self, left: float, right: float) -> float:
        least, most = sorted((left, right))
        return least if most == math.inf else least - math.log1p(math.exp(least - most))

    def multiply(self, left: float, right: float) -> float:
        if math.isinf(left + right) and math.inf not in (left, right):
            self.number(max(left, right, key=abs))  # refuses a cost so large that the sum overflows
        return left + right

    def star(self, value: float) -> float | None:
        return math.log(-math.expm1(-value)) if value > 0 else None

    def number(self, value: float) -> Fraction | float:
        """e^−c to a float's precision, with an exponent of any size."""
        if abs(value) <= FLOAT_COST or value == math.inf:
            return math.exp(-value)
        if not abs(value) <= MAX_LOG_COST:  # a sum that overflowed may be NaN
            raise LimitError(f"the log cost {value:g} is beyond the limit of ±{MAX_LOG_COST:,}")
        twos = round(-value / math.log(2))
        return Fraction(math.exp(-value - twos * math.log(2))) * Fraction(2) ** twos

    def from_number(self, number: Fraction | float) -> float:
        if number < 0:
            raise InputError("a negative number has no log weight")
        return float(RATIONAL.cost(Fraction(number)))


RATIONAL = Rationals()
FLOAT = FloatWeights()
VITERBI = Viterbi()
BOOLEAN = Booleans()
TROPICAL = Tropical()
LOG = Log()
