"""The numbers that the span algorithms compute with, and their images modulo primes.

A ring homomorphism can only lower a rank. So what is independent in an image is independent in the
field, and an unlucky prime can cost a second attempt but never a wrong answer.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from random import Random
from typing import Any

import flint

from onps.automata.algebra.matrices import from_polynomial, to_polynomials
from onps.automata.errors import LimitError, UndecidedError
from onps.automata.weights import Field, RationalFunctions, Weight
from onps.automata.weights.real import FLINT, MAX_BITS

PRIME_BITS = 25
"""Thousands of products of two residues can be added in a 64-bit integer."""

MAX_PRIMES = 30
"""How many unlucky primes a question may meet before it is given up."""

MAX_EXACT_BITS = MAX_BITS
"""The largest exact number inside a span. A polynomial counts its terms times its coefficients."""

MAX_EXACT_DEGREE = 20_000
"""The highest total degree of a polynomial inside a span."""

_ROOT_TRIES = 5_000

Scalar = Any
"""An element of a field, with the operators of arithmetic. Its truth value means nothing."""


class Unlucky(Exception):
    """The image lost something that the field has. Another prime will do better."""


def check_size(bits: int) -> int:
    if bits > MAX_EXACT_BITS:
        raise LimitError(
            f"an exact answer needs a number past the limit of {MAX_EXACT_BITS:,} bits"
        )
    return bits


@dataclass(frozen=True)
class Image:
    """Reduction modulo a prime, with a residue put for each parameter."""

    prime: int
    point: tuple[int, ...] = ()

    def __call__(self, weight: Weight) -> int:
        if self.point:
            top, bottom = self.evaluate(weight.numer.items()), self.evaluate(weight.denom.items())
            return self._divide(top, bottom)
        top, bottom = weight.as_integer_ratio()
        return int(top % self.prime) if bottom == 1 else self._divide(top, bottom)

    def evaluate(self, terms: Iterable[tuple[Any, Any]]) -> int:
        """The value of a polynomial, given as exponents and rational coefficients."""
        return sum(
            self._divide(int(c.numerator), int(c.denominator))
            * math.prod(pow(x, int(k), self.prime) for x, k in zip(self.point, powers, strict=True))
            for powers, c in terms
        )

    def _divide(self, top: int, bottom: int) -> int:
        if bottom % self.prime == 0:
            raise Unlucky
        return top * pow(bottom, -1, self.prime) % self.prime


def random_image(random: Random, parameters: int, bits: int = PRIME_BITS) -> Image:
    while not flint.fmpz(prime := random.randrange(1 << bits - 1, 1 << bits)).is_prime():
        pass
    return Image(prime, tuple(random.randrange(prime) for _ in range(parameters)))


class Scalars:
    """The arithmetic of a field. This class serves those that need no images, or have none."""

    parameters = 0
    are_fractions = False

    def __init__(self, field: Field) -> None:
        self.field = field
        self.one: Scalar = self.lift(field.one)

    def lift(self, weight: Weight) -> Scalar:
        return self.field.lift(weight)

    def lower(self, value: Scalar) -> Weight:
        return self.field.lower(self.one * value)

    def effort(self, value: Scalar) -> int:
        """The cost of an operation on this value, in operations on machine words."""
        return 1

    def denominator(self, values: Iterable[Scalar]) -> Scalar:
        """A factor that makes all the values whole numbers or polynomials."""
        return self.one

    def images(self) -> Iterator[Image | None]:
        """The images to try in turn. None stands for the field itself."""
        random = Random(0)
        for _ in range(MAX_PRIMES):
            yield self._image(random)
        raise UndecidedError(f"all of {MAX_PRIMES} primes, which is the limit, were unlucky")

    def _image(self, random: Random) -> Image | None:
        return None


class _Rationals(Scalars):
    are_fractions = True

    def _image(self, random: Random) -> Image:
        return random_image(random, 0)

    def effort(self, value: Scalar) -> int:
        return 1 + check_size(value.height_bits()) // 128

    def denominator(self, values: Iterable[Scalar]) -> Scalar:
        return self.one * _multiple((value.q for value in values), flint.fmpz(1), lambda x: x)


def _multiple(values: Iterable[Any], common: Any, measure: Callable[[Any], Any]) -> Any:
    for value in values:
        if value != 1:
            common *= value / common.gcd(value)
            check_size(measure(common).bit_length())
    return common


class Functions(Scalars):
    """Rational functions: everywhere, or on the zeros of an irreducible polynomial `relation`."""

    field: RationalFunctions

    def __init__(self, field: RationalFunctions, relation: Any = None) -> None:
        self.parameters = len(field.parameters)
        self.context = flint.fmpq_mpoly_ctx.get(("t", self.parameters), "lex")
        self.relation = relation
        super().__init__(field)

    def lift(self, weight: Weight) -> Scalar:
        parts = to_polynomials(weight, self.field)
        top, bottom = (self.context.from_dict(part.to_dict()) for part in parts)
        return Quotient(top, bottom, self.relation)

    def lower(self, value: Scalar) -> Weight:
        scale = _content_denominator([value.top, value.bottom])
        top, bottom = value.top * scale, value.bottom * scale
        return from_polynomial(top, self.field) / from_polynomial(bottom, self.field)

    def effort(self, value: Scalar) -> int:
        return 20 + (_bits(value.top) + _bits(value.bottom)) // 32

    def denominator(self, values: Iterable[Scalar]) -> Scalar:
        values = list(values)
        one = self.one.bottom
        common = _multiple((value.bottom for value in values), one, lambda x: 1 << _bits(x))
        scale = _content_denominator(value.top * (common / value.bottom) for value in values)
        return Quotient(common * scale * _content_denominator([common]), one, self.relation)

    def _image(self, random: Random) -> Image:
        """With a relation, a point of it. It has one modulo a fair share of primes (Frobenius)."""
        if self.relation is None:
            return random_image(random, self.parameters)
        for _ in range(_ROOT_TRIES):
            image = random_image(random, self.parameters)
            index = next(i for i, degree in enumerate(self.relation.degrees()) if degree)
            before, after = image.point[:index], image.point[index + 1 :]
            rest = Image(image.prime, (*before, 1, *after))
            line = flint.nmod_poly([], image.prime)
            for powers, coefficient in self.relation.terms():
                line[int(powers[index])] += rest.evaluate([(powers, coefficient)])
            if line.degree() > 0 and (roots := line.roots()):
                return Image(image.prime, (*before, int(roots[0][0]), *after))
        raise UndecidedError(f"a polynomial has no root modulo any of {_ROOT_TRIES:,} primes")


def _bits(polynomial: Any) -> int:
    if polynomial.total_degree() > MAX_EXACT_DEGREE:
        raise LimitError(f"an exact answer needs a degree past the limit of {MAX_EXACT_DEGREE:,}")
    return check_size(sum(c.height_bits() for c in polynomial.coeffs()))


def _content_denominator(polynomials: Iterable[Any]) -> int:
    return math.lcm(*(int(c.q) for polynomial in polynomials for c in polynomial.coeffs()))


class Quotient:
    """A quotient of FLINT polynomials in lowest terms, many times faster than sympy's."""

    __slots__ = ("bottom", "relation", "top")

    def __init__(self, top: Any, bottom: Any, relation: Any) -> None:
        if relation is not None:
            bottom %= relation
            if relation.context().nvars() == 1 and not bottom.is_constant():
                top, bottom = top * _inverse(bottom, relation), bottom**0
            top %= relation
        common = bottom if bottom.is_constant() else top.gcd(bottom) * bottom.leading_coefficient()
        self.top, self.bottom, self.relation = top / common, bottom / common, relation

    def __add__(self, other: "Quotient") -> "Quotient":
        if self.bottom == other.bottom:
            return Quotient(self.top + other.top, self.bottom, self.relation)
        top = self.top * other.bottom + other.top * self.bottom
        return Quotient(top, self.bottom * other.bottom, self.relation)

    def __neg__(self) -> "Quotient":
        return Quotient(-self.top, self.bottom, self.relation)

    def __mul__(self, other: "Quotient") -> "Quotient":
        return Quotient(self.top * other.top, self.bottom * other.bottom, self.relation)

    def __truediv__(self, other: "Quotient") -> "Quotient":
        return Quotient(self.top * other.bottom, self.bottom * other.top, self.relation)

    def __eq__(self, other: Any) -> bool:
        return bool(self.top == other.top and self.bottom == other.bottom)


def _inverse(value: Any, modulus: Any) -> Any:
    """The inverse of a polynomial in one variable, modulo an irreducible one."""
    left, right = (
        flint.fmpq_poly([terms.get((k,), 0) for k in range(int(modulus.total_degree()) + 1)])
        for terms in (value.to_dict(), modulus.to_dict())
    )
    inverse = left.xgcd(right)[1]
    return modulus.context().from_dict({(k,): c for k, c in enumerate(inverse.coeffs())})


def scalars_of(field: Field) -> Scalars:
    if isinstance(field, RationalFunctions):
        return Functions(field)
    return _Rationals(field) if field.working is FLINT else Scalars(field)
