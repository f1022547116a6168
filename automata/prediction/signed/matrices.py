"""A machine's matrices, summed over its symbols, and how a spectral radius compares with 1."""

from collections.abc import Iterable
from typing import Any

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from onps.automata.budget import Budget
from onps.automata.core.machine import Machine
from onps.automata.weights.real import to_flint

PRODUCTS_PER_BUDGET = 200
"""Products inside dense matrix operations that each unit of the budget pays for."""


def charge(budget: Budget, products: int) -> None:
    budget.spend(1 + products // PRODUCTS_PER_BUDGET)


def identity(size: int) -> fmpq_mat:
    return fmpq_mat(size, size, [int(i == j) for i in range(size) for j in range(size)])


class ExactMatrices:
    """α, η and every symbol's matrices, as fractions. A float is its binary value."""

    def __init__(self, machine: Machine, budget: Budget) -> None:
        self.size = size = len(machine.states)
        self.alphabet, number = machine.alphabet, machine.semiring.number
        groups = machine.transitions.matrices(lambda weight: to_flint(number(weight)))
        charge(budget, size**3 + 8 * size**2 * sum(map(len, groups.values())))
        self.initial, self.final = (
            [to_flint(number(vector[q])) if q in vector else fmpq(0) for q in machine.states]
            for vector in (machine.initial, machine.final)
        )
        self.symbols: dict[str, dict[str | None, fmpq_mat]] = {}
        for symbol, by_top in groups.items():
            for top, cells in by_top.items():
                matrix = self.symbols.setdefault(symbol, {})[top] = fmpq_mat(size, size)
                for cell, weight in cells.items():
                    matrix[cell] = weight
        self.internal = self._summed(self.alphabet.internals).get(None, fmpq_mat(size, size))
        """A = Σ_a M(a)."""
        self.brackets = self.pairs(self.alphabet.calls, self.alphabet.returns)
        """Φ(X) = Σ C X R over these pairs is the sum of all nests around X."""
        self.returns = self._summed(self.alphabet.returns)

    def _summed(self, symbols: Iterable[str]) -> dict[str | None, fmpq_mat]:
        sums: dict[str | None, fmpq_mat] = {}
        for symbol in symbols:
            for top, matrix in self.symbols.get(symbol, {}).items():
                sums[top] = sums[top] + matrix if top in sums else matrix
        return sums

    def pairs(self, calls: Iterable[str], returns: Iterable[str]) -> list[tuple[Any, Any]]:
        """For each stack symbol, the matrices that push it and those that pop it, summed."""
        pushes, pops = self._summed(calls), self._summed(returns)
        return [(matrix, pops[top]) for top, matrix in pushes.items() if top in pops]

    def nest(self, inner: fmpq_mat, pairs: list[tuple[Any, Any]] | None = None) -> fmpq_mat:
        terms = (c * inner * r for c, r in (self.brackets if pairs is None else pairs))
        return sum(terms, fmpq_mat(self.size, self.size))

    def weight(self, matrix: fmpq_mat) -> fmpq:
        """α X η."""
        row, column = fmpq_mat(1, self.size, self.initial), fmpq_mat(self.size, 1, self.final)
        return (row * matrix * column)[0, 0]


def norm(matrix: arb_mat) -> arb:
    """An upper bound on the greatest sum of a row's absolute values."""
    return max(sum(map(abs, row), arb(0)).upper() for row in matrix.tolist())


def ball_radius_sign(matrix: arb_mat, budget: Budget) -> int | None:
    """The sign of ρ − 1 by repeated squaring, or None if the balls do not show it.

    A power of norm below 1 shows ρ < 1, and one whose trace exceeds the size shows ρ > 1.
    """
    size = matrix.nrows()
    for _ in range(ctx.prec // 2):
        if (bound := norm(matrix)) < 1:
            return -1
        if abs(trace := matrix.trace()) > size:
            return 1
        if not (bound.is_finite() and trace.rad() < size):
            break
        charge(budget, size**3 * (1 + ctx.prec // 512))
        matrix = matrix * matrix
    return None


def radius_sign(matrix: fmpq_mat, budget: Budget) -> int:
    """The sign of ρ − 1, exactly. Where balls fail, the eigenvalues are isolated."""
    with ctx.workprec(256):
        if (sign := ball_radius_sign(arb_mat(matrix), budget)) is not None:
            return sign
    charge(budget, matrix.nrows() ** 4)
    return max(_roots_sign(factor, budget) for factor, _ in matrix.charpoly().factor()[1])


def _roots_sign(polynomial: Any, budget: Budget) -> int:
    """The same for the roots of an irreducible polynomial.

    One can lie on the unit circle only if the roots are closed under reflection in it. Then a root
    is on the circle when its reflection can be no other root.
    """
    coefficients, precision = polynomial.coeffs(), 64
    reflects = coefficients[::-1] in (coefficients, [-c for c in coefficients])
    while True:
        charge(budget, len(coefficients) ** 2 * precision)
        with ctx.workprec(precision):
            roots = [root for root, _ in polynomial.complex_roots()]
            if any(abs(root) > 1 for root in roots):
                return 1
            if all(abs(root) < 1 for root in roots):
                return -1
            if reflects and all(
                [i] == [j for j, other in enumerate(roots) if other.overlaps(1 / root.conjugate())]
                for i, root in enumerate(roots)
            ):
                return 0
        precision *= 2
