"""Polynomials in named parameters: weights that remember what they were made of."""

from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction

from onps.automata.errors import InputError, LimitError
from onps.automata.weights.base import Semiring, exact_number

MAX_POLYNOMIAL_TERMS = 100_000
"""The most terms that one product may make."""

Term = tuple[tuple[str, ...], Fraction | int]
"""The sorted names of a product, each as often as it occurs, and its positive coefficient."""


class Polynomial(frozenset[Term]):
    """A sum of terms."""

    __slots__ = ()

    def __repr__(self) -> str:
        factors = ([str(c)] * (c != 1 or not names) + [*names] for names, c in sorted(self))
        return " + ".join(map("*".join, factors)) or "0"


class Polynomials(Semiring[Polynomial]):
    """A string is a parameter's name, a number is a constant, and a tuple is their product.

    Unlike symbolic weights, these need no list of parameters, and a weight costs the same however
    many there are. They cannot be subtracted or divided, and are not stored in files.

    >>> POLYNOMIAL.add(POLYNOMIAL(("stay", "emit a", 0.5)), POLYNOMIAL("leave"))
    1/2*emit a*stay + leave
    """

    name = "polynomial"
    is_positive = True
    zero = Polynomial()
    one = Polynomial([((), 1)])

    def __call__(self, value: object) -> Polynomial:
        if isinstance(value, Polynomial):
            return value
        if isinstance(value, str):
            return Polynomial([((value,), 1)])
        if isinstance(value, tuple):
            return self.product(map(self, value))
        if (number := exact_number(value)) < 0:
            raise InputError(f"a polynomial weight has no negative coefficient, such as {value!r}")
        return Polynomial([((), number)] if number else [])

    def add(self, left: Polynomial, right: Polynomial) -> Polynomial:
        return _collected([*left, *right])

    def multiply(self, left: Polynomial, right: Polynomial) -> Polynomial:
        if len(left) * len(right) > MAX_POLYNOMIAL_TERMS:
            raise LimitError(f"a weight has more than the limit of {MAX_POLYNOMIAL_TERMS:,} terms")
        return _collected((tuple(sorted(x + y)), a * b) for x, a in left for y, b in right)


def _collected(terms: Iterable[Term]) -> Polynomial:
    sums: dict[tuple[str, ...], Fraction | int] = defaultdict(int)
    for names, coefficient in terms:
        sums[names] += coefficient
    return Polynomial(sums.items())


POLYNOMIAL = Polynomials()
