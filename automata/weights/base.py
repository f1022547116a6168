"""What machines and algorithms may assume of their weights."""

import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from functools import reduce
from typing import Any, cast

from flint import fmpq, fmpz

from onps.automata.errors import InputError

Weight = Any
"""An element of some semiring. Its type is known only with the `Semiring` that goes with it."""


class Semiring(ABC):
    """A commutative semiring, carried beside its elements. Elements are immutable and hashable."""

    name: str
    zero: Weight
    one: Weight
    has_logarithm = False
    """Whether weights have a sign and a size, so that they can be compared and run compiled."""

    def add(self, left: Weight, right: Weight) -> Weight:
        return left + right

    def multiply(self, left: Weight, right: Weight) -> Weight:
        return left * right

    def power(self, base: Weight, exponent: int) -> Weight:
        return base**exponent

    def is_zero(self, value: Weight) -> bool:
        return bool(value == self.zero)

    def sum(self, values: Iterable[Weight]) -> Weight:
        return reduce(self.add, values, self.zero)

    def product(self, values: Iterable[Weight]) -> Weight:
        return reduce(self.multiply, values, self.one)

    @abstractmethod
    def __call__(self, value: object) -> Weight:
        """The element that a number or a piece of text stands for."""

    def format(self, value: Weight) -> str:
        """Text that reads back as the same element."""
        return str(value)

    def signed_log(self, value: Weight) -> tuple[int, float]:
        """The sign of a weight and the natural log of its absolute value."""
        raise InputError(f"{self.name} weights have no logarithm; ask for the exact weight")

    @property
    def header(self) -> dict[str, Any]:
        """The keys of a machine file that declare this semiring."""
        return {"weights": self.name}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Semiring) and self.header == other.header

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<{self.name} weights>"


class Field(Semiring):
    """An exact field. Its elements also take `+`, `-`, `*`, `/`, `**` and `==`."""

    characteristic: int = 0


def exact_number(value: object) -> Fraction:
    """A number as a fraction. A float counts as the decimal that it prints as: 0.1 is 1/10."""
    if isinstance(value, Fraction):
        return value
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, fmpz):
        return Fraction(int(value))
    if isinstance(value, fmpq):
        return Fraction(cast(numbers.Rational, _LowestTerms(int(value.p), int(value.q))))
    if isinstance(value, numbers.Real | Decimal) and Decimal(str(value)).is_finite():
        return Fraction(str(value))
    raise InputError(f"{value!r} is not a finite number")


@numbers.Rational.register
class _LowestTerms:
    """`Fraction` copies a `Rational` as it is, which saves a quadratic gcd on huge weights."""

    def __init__(self, numerator: int, denominator: int) -> None:
        self.numerator = numerator
        self.denominator = denominator
