"""Guesses at the exact numbers that narrow balls hold. They are checked elsewhere."""

import operator
from collections.abc import Iterable

from flint import arb, ctx, fmpq, fmpz, fmpz_mat

from onps.automata.budget import Budget
from onps.automata.inside.algebraic import MAX_DEGREE, Imprecise, InsideValue, NumberField, ball

_CHANCE_BITS = 24  # a relation must be this much shorter than chance would make it
_LEAST_HEIGHT = 8  # no relation is sought among so many numbers that each has fewer bits


def fractions(balls: Iterable[arb]) -> list[InsideValue] | None:
    """The simplest fraction in each positive ball, if each has one."""
    numbers = []
    for value in balls:
        if not value > 0 or (number := _fraction(value)) is None:
            return None
        numbers.append(number)
    return numbers


def algebraics(
    balls: list[arb], field: NumberField, operations: Budget
) -> list[InsideValue] | None:
    """A member of the field near each ball, if each has one. The field grows to hold them."""
    bits = min(ctx.prec, *(value.rel_accuracy_bits() for value in balls)) - 8
    most = min(MAX_DEGREE, bits // _LEAST_HEIGHT)
    numbers: list[InsideValue] = []
    basis: list[InsideValue] = []
    for value in balls:
        if len(field.monomials) > most:
            return None
        if len(basis) != len(field.monomials):
            basis = field.dual_basis()
            elements = [ball(element) for element in basis]
            known = _Lattice(bits, [], []).including(elements, operations)
        lattice, size = known, len(basis)
        for degree in range(1, most // size + 1):
            power = value**degree
            if shares := lattice.including([power], operations).last_from_others():
                break
            if size * (degree + 1) <= most:
                lattice = lattice.including([power * element for element in elements], operations)
        else:
            return None
        parts = [sum(map(operator.mul, shares[k * size :], basis)) for k in range(degree)]
        numbers.append(parts[0] if degree == 1 else field.adjoin([-p for p in parts], value))
    return numbers


def _fraction(value: arb) -> fmpq | None:
    """The first convergent of the midpoint that is in the ball, unless chance explains it."""
    mantissa, exponent = value.mid().man_exp()
    if abs(exponent) > 2 * ctx.prec:
        return None
    top, bottom = int(mantissa) << max(int(exponent), 0), 1 << max(-int(exponent), 0)
    p, q, last_p, last_q = 1, 0, 0, 1
    while bottom:
        whole, top, bottom = top // bottom, bottom, top % bottom
        p, q, last_p, last_q = whole * p + last_p, whole * q + last_q, p, q
        if not value.rad() * (4 * q * q) < 1:
            break
        if value.contains(arb(fmpq(p, q))):
            return fmpq(p, q)
    return None


class _Lattice:
    """A reduced basis of the integer combinations of some numbers, each taken to `bits` bits.

    A row is a combination's value and then its coefficients, so a short row is a relation (Lenstra,
    Lenstra and Lovász, 1982). Each number is first scaled by a power of 2 to about 1.
    """

    def __init__(self, bits: int, rows: list[list[fmpz]], scales: list[fmpq]) -> None:
        self.bits, self.rows, self.scales = bits, rows, scales

    def including(self, numbers: list[arb], operations: Budget) -> "_Lattice":
        """The lattice of these numbers too."""
        rows, scales = [row + [0] * len(numbers) for row in self.rows], list(self.scales)
        size = len(rows) + len(numbers)
        for number in numbers:
            mantissa, exponent = number.mid().man_exp()
            if abs(magnitude := int(exponent) + mantissa.bit_length()) > 2 * ctx.prec:
                raise Imprecise
            value = (mantissa << self.bits) >> mantissa.bit_length()
            rows.append([value, *(int(i == len(scales)) for i in range(size))])
            scales.append(fmpq(2) ** -magnitude)
        operations.spend(len(numbers) * size * self.bits // 4)
        return _Lattice(self.bits, fmpz_mat(rows).lll().tolist(), scales)

    def last_from_others(self) -> list[fmpq] | None:
        """Short fractions c with which the last number is Σ c · the others."""
        shortest = self.rows[0]
        height = max(entry.bit_length() for entry in shortest)
        if not shortest[-1] or (height + 1) * len(self.rows) + _CHANCE_BITS > self.bits:
            return None
        *others, last = map(operator.mul, shortest[1:], self.scales)
        return [-other / last for other in others]
