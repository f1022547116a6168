"""What machines and algorithms may assume of their weights."""

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, cmp_to_key, reduce
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from onps.automata.errors import InputError

Weight = Any
"""An element of a semiring that is known only when the program runs, such as a machine's."""

if TYPE_CHECKING:
    import typing_extensions

    W = typing_extensions.TypeVar("W", default=Weight)
else:
    W = TypeVar("W")


class Semiring(ABC, Generic[W]):
    """A commutative semiring of immutable, hashable elements.

    A subclass gives `name`, `zero`, `one` and `__call__`, and `add` and `multiply` unless they are
    `+` and `*`. That is enough to weigh words and to combine machines. Other algorithms ask for the
    properties below, and refuse a semiring that does not declare them. `onps.check_laws` tests
    both the laws and the declarations.

    >>> class Bottleneck(Semiring):
    ...     name, zero, one, is_ordered = "bottleneck", 0, 9, True
    ...     add, multiply = staticmethod(max), staticmethod(min)
    ...     def __call__(self, value):
    ...         return int(value)
    >>> Bottleneck().power(3, 100), Bottleneck().is_idempotent
    (3, True)
    """

    name: str
    zero: W
    one: W

    is_field = False
    """Exact subtraction and division, as every subclass of `Field` has."""
    is_ordered = False
    """A sum is always one of its two terms: the better, as with max, min and `or`."""
    is_real = False
    """Each weight stands for a real `number`, and a product for the product of the numbers. A sum
    stands for their sum or, if the semiring is idempotent, for the greater."""
    is_boolean = False
    """`zero` and `one` are the only elements, and one + one = one."""
    pickles = True
    """If not, elements go to other processes as the text that `format` writes."""

    @cached_property
    def is_idempotent(self) -> bool:
        """a + a = a. It holds for every a if it holds for one, so it needs no declaring."""
        return self.add(self.one, self.one) == self.one

    @cached_property
    def has_logarithm(self) -> bool:
        """`signed_log` turns products into sums, and better weights have greater logarithms."""
        return self.is_real

    @cached_property
    def is_positive(self) -> bool:
        """No sum or product of non-zero weights is zero, so that runs never cancel."""
        return self.is_ordered and self.has_logarithm

    @cached_property
    def has_division(self) -> bool:
        """`divide` undoes a product by any non-zero weight, exactly, and products do not round."""
        return self.is_field or (self.is_real and self.is_ordered)

    def require(self, refusal: str, *properties: str) -> None:
        """Unless the semiring has one of these properties, give this refusal and their names."""
        if not any(getattr(self, name) for name in properties):
            missing = " or ".join(properties)
            raise InputError(f"{refusal} (the {self.name} semiring does not declare {missing})")

    @property
    def has_floats(self) -> bool:
        """Whether weights behave as floating-point numbers do, under + or under max."""
        return self.has_logarithm and (self.is_ordered if self.is_idempotent else self.is_real)

    def require_floats(self, refusal: str) -> None:
        """The same unless the semiring `has_floats`, with the property that it lacks."""
        self.require(refusal, "has_logarithm")
        self.require(refusal, "is_ordered" if self.is_idempotent else "is_real")

    @abstractmethod
    def __call__(self, value: object) -> W:
        """The element that a number, a piece of text or an element stands for."""

    def add(self, left: W, right: W) -> W:
        return left + right  # type: ignore[operator, no-any-return]

    def multiply(self, left: W, right: W) -> W:
        return left * right  # type: ignore[operator, no-any-return]

    def divide(self, left: W, right: W) -> W:
        """The x with right · x = left, if it `has_division`; or nearly so, if it `is_real`."""
        if self.is_field:
            return left / right  # type: ignore[operator, no-any-return]
        return self.from_number(Fraction(self.number(left)) / Fraction(self.number(right)))

    def star(self, value: W) -> W | None:
        """1 + x + x² + …, or None where that series has no sum."""
        if self.is_zero(value) or (self.is_idempotent and self.add(self.one, value) == self.one):
            return self.one
        if self.is_real and abs(number := Fraction(self.number(value))) < 1:
            return self.from_number(1 / (1 - number))
        return None

    def power(self, base: W, exponent: int) -> W:
        result = self.one
        for bit in f"{exponent:b}":
            result = self.multiply(result, result)
            result = self.multiply(result, base) if bit == "1" else result
        return result

    def is_zero(self, value: W) -> bool:
        return bool(value == self.zero)

    def sum(self, values: Iterable[W]) -> W:
        return reduce(self.add, values, self.zero)

    def product(self, values: Iterable[W]) -> W:
        """The factors are paired off, so that long numbers are multiplied only a few times."""
        factors = [*values] or [self.one]
        while len(factors) > 1:
            factors = [reduce(self.multiply, factors[i : i + 2]) for i in range(0, len(factors), 2)]
        return factors[0]

    def order(self, value: W) -> Any:
        """In an ordered semiring: a key that sorts the best weight first."""

        def compare(left: W, right: W) -> int:
            return 0 if left == right else -1 if self.add(left, right) == left else 1

        return cmp_to_key(compare)(value)

    def number(self, value: W) -> Fraction | float:
        """In a real semiring: the number that a weight stands for. A float is its binary value."""
        return cast(Fraction, value)

    def from_number(self, number: Fraction | float) -> W:
        """The weight that stands for a number."""
        return self(Fraction(number))

    def signed_log(self, value: W) -> tuple[int, float]:
        """The sign of a weight and the natural log of its absolute value."""
        self.require(f"{self.name} weights have no logarithm; ask for the exact weight", "is_real")
        top, bottom = map(int, self.number(value).as_integer_ratio())
        if not top:
            return 0, -math.inf
        shift = top.bit_length() - bottom.bit_length()
        ratio = top / (bottom << shift) if shift > 0 else (top << -shift) / bottom
        return (1 if top > 0 else -1), math.log(abs(ratio)) + shift * math.log(2)

    def cost(self, value: W) -> Fraction | float:
        """Minus the logarithm of a positive weight, as exactly as the semiring knows it."""
        return 0.0 - self.signed_log(value)[1]

    @property
    def working(self) -> "Semiring":
        """The semiring in which long sums are computed, if another is faster or rounds less."""
        return self

    def lift(self, value: W) -> Weight:
        """A weight as an element of `working`."""
        return value

    def lower(self, value: Weight) -> W:
        """The inverse of `lift`. It is the only step that may round."""
        return cast(W, value)

    def format(self, value: W) -> str:
        """Text that reads back as the same element."""
        return str(value)

    @property
    def header(self) -> dict[str, Any]:
        """The keys of a machine file that declare this semiring."""
        return {"weights": self.name}

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.header == other.header

    def __hash__(self) -> int:
        return hash(self.name)

    def __repr__(self) -> str:
        return f"<{self.name} weights>"


class Field(Semiring[W]):
    """An exact field. Its elements also take `+`, `-`, `*`, `/` and `==`."""

    is_field = True
    characteristic: int = 0


def exact_number(value: object) -> Fraction:
    """A number as a fraction. A float counts as the decimal that it prints as: 0.1 is 1/10."""
    if isinstance(value, Fraction):
        return value
    if type(value) is float and math.isfinite(value):
        return Fraction(*Decimal(repr(value)).as_integer_ratio())
    if isinstance(value, numbers.Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if isinstance(value, (numbers.Real, Decimal)) and Decimal(str(value)).is_finite():
        return Fraction(str(value))
    import flint

    if isinstance(value, flint.fmpz):
        return Fraction(int(value))
    if isinstance(value, flint.fmpq):
        return Fraction(cast(numbers.Rational, _LowestTerms(int(value.p), int(value.q))))
    raise InputError(f"{value!r} is not a finite number")


@numbers.Rational.register
class _LowestTerms:
    """`Fraction` copies a `Rational` as it is, which saves a quadratic gcd on huge weights."""

    def __init__(self, numerator: int, denominator: int) -> None:
        self.numerator = numerator
        self.denominator = denominator
