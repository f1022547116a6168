"""Exact real numbers of the form r + Σ r_n log n, with rational r and r_n.

They hold every entropy and log loss of a rational distribution. Logarithms of pairwise coprime
integers are independent over the rationals, and by Lindemann's theorem so is 1 beside them. So
such a number is 0 exactly when all its coefficients are, and otherwise ball arithmetic (Arb) at a
growing precision finds its sign. No tolerance is involved.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from typing import Any

from flint import arb, ctx, fmpz

from onps.automata.errors import InputError
from onps.automata.weights.real import RATIONAL, to_flint

Number = int | Fraction | float | str
"""A rational. Floats and text are read as they are written, so `0.1` is 1/10."""


_FACTORED_BITS = 64
"""Integers up to this size are split into primes. Larger ones may keep a composite cofactor."""

_PRECISION = 128
"""The bits with which ball arithmetic starts."""


def rational(value: Number, what: str = "a number") -> Fraction:
    """The exact value of a number as written."""
    try:
        return RATIONAL(value)
    except InputError:
        raise InputError(f"{what} must be a finite rational number, and is {value!r}") from None


class LogNumber:
    """An exact amount of information, in nats. `log` makes one, and `BIT` is log 2.

    These numbers add, scale by rationals and compare exactly. A plain number beside one counts as
    nats. A quotient of two is a `Fraction` if they are proportional, and otherwise a float.

    >>> log(6) - log(3) == BIT
    True
    >>> entropy = log(4) - log(3) * Fraction(3, 4)
    >>> entropy, round(entropy.bits, 4)
    (2 log 2 - 3/4 log 3, 0.8113)
    >>> log(8) / BIT
    Fraction(3, 1)
    """

    __slots__ = ("_constant", "_logs")

    def __init__(self, constant: Number = 0, logs: Iterable[tuple[int, Fraction]] = ()) -> None:
        """The number `constant` + Σ r log n, over the pairs (n, r) of `logs`."""
        self._constant = rational(constant)
        total: dict[int, Fraction] = defaultdict(Fraction)
        for integer, coefficient in logs:
            for base, exponent in _factors(integer):
                total[base] += exponent * coefficient
        self._logs = {base: total[base] for base in sorted(total) if total[base]}

    @staticmethod
    def sum(terms: "Iterable[LogNumber]") -> "LogNumber":
        """The sum of many numbers, in time linear in their total size."""
        terms = list(terms)
        logs = (item for term in terms for item in term._logs.items())
        return LogNumber(sum(term._constant for term in terms), logs)

    def sign(self) -> int:
        """-1, 0 or 1, exactly."""
        ball = self._ball(1)
        return int(ball > 0) - int(ball < 0)

    @property
    def nats(self) -> float:
        return float(self._ball())

    @property
    def bits(self) -> float:
        return float(self / BIT)

    def _ball(self, accuracy: int = 64) -> Any:
        """A ball around the value, with this many correct leading bits."""
        logs, precision = self._logs, _PRECISION
        while self._constant or logs:
            with ctx.workprec(precision):
                terms = (arb(base).log() * to_flint(factor) for base, factor in logs.items())
                ball = sum(terms, arb(to_flint(self._constant)))
            if ball.rel_accuracy_bits() > accuracy:
                return ball
            # The value may be 0, hidden by cofactors with a common divisor.
            logs = _over_coprime_bases(logs)
            precision *= 2
        return arb(0)

    def __add__(self, other: "LogNumber | int | Fraction") -> "LogNumber":
        if not isinstance(other, LogNumber | int | Fraction):
            return NotImplemented
        return LogNumber.sum([self, other if isinstance(other, LogNumber) else LogNumber(other)])

    def __mul__(self, factor: int | Fraction | float) -> "LogNumber":
        if not isinstance(factor, int | Fraction | float):
            return NotImplemented
        exact = rational(factor)
        return LogNumber(self._constant * exact, ((n, r * exact) for n, r in self._logs.items()))

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "LogNumber":
        return self * -1

    def __abs__(self) -> "LogNumber":
        return self * self.sign()

    def __sub__(self, other: "LogNumber | int | Fraction") -> "LogNumber":
        return self + -other

    def __rsub__(self, other: int | Fraction) -> "LogNumber":
        return -self + other

    def __truediv__(self, other: "LogNumber | int | Fraction | float") -> Any:
        if not isinstance(other, LogNumber):
            return self * (1 / rational(other))
        if not other:
            raise ZeroDivisionError("division by zero")
        if base := next(iter(other._logs), None):
            ratio = self._logs.get(base, 0) / other._logs[base]
        else:
            ratio = self._constant / other._constant
        if self == other * ratio:
            return ratio
        with ctx.workprec(_PRECISION):
            return float(self._ball() / other._ball())

    def _compare(self, other: object, test: Callable[[Any, Any], bool]) -> bool:
        if isinstance(other, float):
            if not math.isfinite(other):
                return test(0, other)
            other = Fraction(other)
        if not isinstance(other, LogNumber | int | Fraction):
            return NotImplemented  # type: ignore[no-any-return]
        return test((self - other).sign(), 0)

    def __eq__(self, other: object) -> bool:
        return self._compare(other, operator.eq)

    def __lt__(self, other: object) -> bool:
        return self._compare(other, operator.lt)

    def __le__(self, other: object) -> bool:
        return self._compare(other, operator.le)

    def __gt__(self, other: object) -> bool:
        return self._compare(other, operator.gt)

    def __ge__(self, other: object) -> bool:
        return self._compare(other, operator.ge)

    def __hash__(self) -> int:
        """Equal numbers agree in the constant and in the coefficients of small primes."""
        small = tuple(item for item in self._logs.items() if item[0] < 100)
        return hash((self._constant, small)) if small else hash(self._constant)

    def __bool__(self) -> bool:
        return self.sign() != 0

    def __float__(self) -> float:
        return self.nats

    def __format__(self, specification: str) -> str:
        return format(self.nats, specification) if specification else repr(self)

    def __repr__(self) -> str:
        terms = [(self._constant, "")] if self._constant else []
        terms += [(factor, f"log {fmpz(base)}") for base, factor in self._logs.items()]
        text = ""
        for factor, name in terms if self else ():
            size = "" if name and abs(factor) == 1 else str(to_flint(abs(factor)))
            text += (" - " if factor < 0 else " + ") + f"{size} {name}".strip()
        return ("-" if text.startswith(" -") else "") + text[3:] or "0"

    def _sympy_(self) -> Any:
        import sympy

        logs = (sympy.Rational(factor) * sympy.log(base) for base, factor in self._logs.items())
        return sympy.Add(sympy.Rational(self._constant), *logs)


def log(value: Number) -> LogNumber:
    """The natural logarithm of a positive rational, exactly.

    >>> log("3/4")
    -2 log 2 + log 3
    """
    exact = rational(value, "the argument of log")
    if exact <= 0:
        raise InputError(f"the argument of log must be positive, and is {value}")
    return LogNumber(0, [(exact.numerator, Fraction(1)), (exact.denominator, Fraction(-1))])


@lru_cache(maxsize=1 << 16)
def _factors(integer: int) -> tuple[tuple[int, int], ...]:
    if integer < 1:
        raise InputError(f"the argument of log must be positive, and is {integer}")
    factors = []
    for part, times in fmpz(integer).factor(trial_limit=1_000):
        pieces = part.factor() if part.bit_length() <= _FACTORED_BITS else [(part, 1)]
        factors += [(base, times * exponent) for base, exponent in pieces]
    return tuple((int(base), int(exponent)) for base, exponent in factors)


def _over_coprime_bases(logs: dict[int, Fraction]) -> dict[int, Fraction]:
    """The same sum over pairwise coprime integers, by splitting off common divisors."""
    done = dict(logs)  # the small bases are primes, or have been through here
    pending = [(base, done.pop(base)) for base in logs if base.bit_length() > _FACTORED_BITS]
    while pending:
        base, factor = pending.pop()
        if base == 1 or not factor:
            continue
        other = next((other for other in done if math.gcd(base, other) > 1), None)
        if other is None:
            done[base] = factor
        else:
            common, theirs = math.gcd(base, other), done.pop(other)
            pending += [(base // common, factor), (other // common, theirs)]
            pending.append((common, factor + theirs))
    return done


BIT = log(2)
"""One bit."""
