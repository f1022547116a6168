"""Exact real algebraic numbers, which mix with fractions and with balls.

A field is a tower: each generator is a real root, held in a ball, of a monic polynomial over the
earlier ones. A number is a polynomial in the generators, reduced by those. What reduces to a
constant is that fraction, and every other comparison is left to balls. So nothing rests on the
polynomials being irreducible: if one is not, a true equality may go unproved, and that is all.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from flint import arb, arb_poly, ctx, fmpq, fmpq_mat, fmpq_mpoly, fmpq_mpoly_ctx

MAX_DEGREE = 32
"""The greatest degree over the rationals of the field in which a critical point is sought."""

_RING = fmpq_mpoly_ctx.get(("y", MAX_DEGREE.bit_length() - 1), "lex")
_OVERHEAD_BITS = 1024  # a coefficient costs an operation as much time as this many bits do

InsideValue = Any
"""An `fmpq`, an `Algebraic`, or an `arb`: a ball, whose comparisons hold only if they hold for all
its points."""


class Imprecise(Exception):
    """The balls are too wide to settle a comparison."""


def ball(value: InsideValue) -> arb:
    """A ball that holds the number."""
    return value.field.evaluate(value.polynomial) if isinstance(value, Algebraic) else arb(value)


class NumberField:
    """The rationals, and what has been adjoined to them. Its balls have twice the working bits."""

    def __init__(self) -> None:
        self.precision = 2 * ctx.prec
        self.moduli: list[fmpq_mpoly] = []
        self.monomials: dict[tuple[int, ...], arb] = {(0,) * _RING.nvars(): arb(1)}

    @property
    def basis(self) -> list[InsideValue]:
        """A basis over the rationals."""
        return [self.reduce(_RING.term(1, powers)) for powers in self.monomials]

    def dual_basis(self) -> list[InsideValue]:
        """The basis over the product of the moduli's derivatives, in which numbers are shorter."""
        slopes = (m.derivative(_RING.nvars() - 1 - k) for k, m in enumerate(self.moduli))
        scale = 1 / self.reduce(math.prod(slopes, start=_RING.constant(1)))
        return [element * scale for element in self.basis]

    def adjoin(self, coefficients: list[InsideValue], estimate: arb) -> InsideValue:
        """A root near the estimate of y^n + Σ coefficients[k] y^k, for k < n."""
        degree, place = len(coefficients), _RING.nvars() - 1 - len(self.moduli)
        with ctx.workprec(self.precision):
            root = _root(arb_poly([*map(ball, coefficients), 1]), estimate)
            self.monomials = {
                (*powers[:place], k, *powers[place + 1 :]): value * root**k
                for k in range(degree)
                for powers, value in self.monomials.items()
            }
        y = _RING.gen(place)
        self.moduli.append(y**degree + sum(y**k * _lift(c) for k, c in enumerate(coefficients)))
        return Algebraic(self, y)

    def reduce(self, polynomial: fmpq_mpoly) -> InsideValue:
        """The number that a polynomial in the generators is."""
        for modulus in reversed(self.moduli):
            polynomial %= modulus
        if polynomial.is_constant():
            return sum(polynomial.coeffs(), fmpq(0))
        return Algebraic(self, polynomial)

    def evaluate(self, polynomial: fmpq_mpoly) -> arb:
        """A ball around a reduced polynomial's value."""
        with ctx.workprec(self.precision):
            return sum(self.monomials[powers] * c for powers, c in polynomial.terms())

    def invert(self, number: "Algebraic") -> InsideValue:
        """1 / number, from the linear map that multiplies by it."""
        basis = self.basis
        images = [_lift(number * element) for element in basis]
        matrix = fmpq_mat([[image[powers] for image in images] for powers in self.monomials])
        try:
            shares = matrix.solve(fmpq_mat([[1]] + [[0]] * (len(basis) - 1))).entries()
        except ZeroDivisionError:
            raise Imprecise from None
        return sum(map(operator.mul, shares, basis))


def _root(polynomial: arb_poly, estimate: arb) -> arb:
    """A narrow ball at whose ends the polynomial has opposite signs."""
    slope, y = polynomial.derivative(), estimate.mid()
    for _ in range(ctx.prec.bit_length()):
        y = (y - polynomial(y) / slope(y)).mid()
    radius = 4 * (polynomial(y) / slope(y)).abs_upper() + abs(y) * arb(2) ** (8 - ctx.prec)
    low, high = (y - radius).lower(), (y + radius).upper()
    if not polynomial(low) * polynomial(high) < 0:
        raise Imprecise
    return low.union(high)


def _lift(value: InsideValue) -> fmpq_mpoly:
    return value.polynomial if isinstance(value, Algebraic) else _RING.constant(value)


def _arithmetic(
    operation: Callable[[Any, Any], Any],
) -> Callable[["Algebraic", InsideValue], InsideValue]:
    def method(self: "Algebraic", other: InsideValue) -> InsideValue:
        if isinstance(other, arb):
            return operation(ball(self), other)
        return self.field.reduce(operation(self.polynomial, _lift(other)))

    return method


def _comparison(operation: Callable[[Any, Any], Any]) -> Callable[["Algebraic", InsideValue], bool]:
    return lambda self, other: bool(operation(ball(self - other), 0))


class Algebraic:
    """A member of a field that does not reduce to a fraction."""

    def __init__(self, field: NumberField, polynomial: fmpq_mpoly) -> None:
        self.field = field
        self.polynomial = polynomial

    __add__ = __radd__ = _arithmetic(operator.add)
    __mul__ = __rmul__ = _arithmetic(operator.mul)
    __sub__ = _arithmetic(operator.sub)
    __rsub__ = _arithmetic(lambda own, other: other - own)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)

    def __neg__(self) -> "Algebraic":
        return Algebraic(self.field, -self.polynomial)

    def __truediv__(self, other: InsideValue) -> InsideValue:
        return self * (fmpq(1) / other)

    def __rtruediv__(self, other: InsideValue) -> InsideValue:
        return self.field.invert(self) * other

    def height_bits(self) -> int:
        """What an operation on the number is charged, as a fraction is for its height."""
        return sum(_OVERHEAD_BITS + int(c.height_bits()) for c in self.polynomial.coeffs())
