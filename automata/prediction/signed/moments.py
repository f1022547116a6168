"""The expected number of each symbol, from the weights of words alone.

Multiply a symbol's matrices by t. Its count is then the derivative of the log mass at t = 1. Since
X = P(X), that of X solves the linear system δ = P′(δ) + (∂P / ∂t)(X).
"""

import math

import numpy as np
from flint import fmpq, fmpq_mat

from onps.automata import algebra
from onps.automata.budget import Budget
from onps.automata.core.machine import Machine
from onps.automata.prediction.signed.distribution import SignedDistribution
from onps.automata.prediction.signed.exact import ContextBasis, SumEquations, flat, wfa_total
from onps.automata.prediction.signed.matrices import ExactMatrices, charge, identity, radius_sign
from onps.automata.weights.base import exact_number
from onps.automata.words import Kind


def symbol_counts(signed: SignedDistribution) -> dict[str, float]:
    """At a critical point some are `math.inf`. An approximate machine's are cut off at 0."""
    total, matrices, budget = signed.finite_total(), signed.matrices, signed.budget
    whole, size, alphabet = total.matrix, matrices.size, signed.machine.alphabet
    mass, counts = matrices.weight(whole), dict.fromkeys(alphabet.symbols, 0.0)
    charge(budget, len(matrices.symbols) * size**3 * (2 + 2 * len(matrices.brackets)))
    changes = {symbol: _letter(matrices, symbol, whole) * whole for symbol in matrices.symbols}
    if signed.machine.is_wfa:
        found = [matrices.weight(whole * change) for change in changes.values()]
    else:
        basis = _entries(size, budget) if signed.approximate else signed.basis
        sides = [flat([change]) * basis.coordinates for change in changes.values()]
        point = flat([whole]) * basis.coordinates
        _, slope = SumEquations(matrices, basis, fmpq_mat).linearise(point, budget)
        ends = fmpq_mat([[matrices.weight(word)] for word in basis.words])
        # A total that is not exact was shown to be short of critical when it was found.
        if total.is_exact and radius_sign(slope, budget) >= 0:
            found = [_power_sum(side, slope, ends, budget) for side in sides]
        else:
            solution = (identity(slope.nrows()) - slope).solve(ends)
            found = [(side * solution)[0, 0] for side in sides]
    for symbol, weight in zip(changes, found, strict=True):
        counts[symbol] = math.inf if weight is None else max(0.0, float(weight / mass))
    return counts


def _letter(matrices: ExactMatrices, symbol: str, inner: fmpq_mat) -> fmpq_mat:
    """The part of A + Φ(X) that has this symbol outside X."""
    alphabet = matrices.alphabet
    if (kind := alphabet.kind(symbol)) is Kind.INTERNAL:
        return matrices.symbols[symbol][None]
    ends = ([symbol], alphabet.returns) if kind is Kind.CALL else (alphabet.calls, [symbol])
    return matrices.nest(inner, matrices.pairs(*ends))


def _entries(size: int, budget: Budget) -> ContextBasis:
    """A matrix's entries as its coordinates, since rounding hides any smaller basis."""
    charge(budget, size**6)
    unit = identity(size**2)
    return ContextBasis([fmpq_mat(size, size, row) for row in unit.tolist()], unit)


def _power_sum(row: fmpq_mat, matrix: fmpq_mat, column: fmpq_mat, budget: Budget) -> fmpq | None:
    """Σ row · matrixᵏ · column, or None if it diverges. It is the mass of a WFA of one symbol."""
    fractions = np.vectorize(exact_number, [object])
    initial, final = fractions(row.entries()), fractions(column.entries())
    steps = {"a": fractions(matrix.tolist())}
    machine = algebra.reduce(
        Machine.from_matrices(initial, final, steps), budget=budget.limit
    ).machine
    if not machine.states:
        return fmpq(0)
    minimal = ExactMatrices(machine, budget)
    return None if (total := wfa_total(minimal, budget)) is None else minimal.weight(total.matrix)
