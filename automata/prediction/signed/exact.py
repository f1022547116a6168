"""X = Σ_w M(w) for rational weights of either sign, and whether that sum converges.

A machine may hold parts that diverge and cancel, so the sum is taken where there are none: for a
WFA in its minimal machine, and for a VPA in the context algebra, whose r coordinates are
combinations of the weights f(u w v). There X converges if Σ |f(w)| does.

If no word is negative, the words span a cone that products and nests keep, so x = P(x) is a
monotone system as it is for non-negative weights. Newton's iterates from 0 then rise to its least
solution with ρ(P′) < 1 all the way, or else there is none. They are followed exactly while they
are short and then in balls, until Kantorovich's theorem encloses their limit.

The basis is made of words, each of which occurs in the sum. So an error of δ in every coordinate
changes no positive quantity by more than a share δ of it, and changes no zero at all.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat

from onps.automata.algebra.scalars import scalars_of
from onps.automata.algebra.spans import Hankel
from onps.automata.algebra.views import SearchView, until_lucky
from onps.automata.budget import Budget
from onps.automata.core.machine import Machine
from onps.automata.errors import UndecidedError
from onps.automata.inside.algebraic import Imprecise
from onps.automata.inside.recognition import fractions
from onps.automata.inside.solver import MAX_PRECISION
from onps.automata.prediction.signed.matrices import (
    ExactMatrices,
    ball_radius_sign,
    charge,
    identity,
    norm,
    radius_sign,
)
from onps.automata.weights import RATIONAL

_PRECISIONS = 512, 2_048, MAX_PRECISION
_ACCURACY = 96  # bits of each coordinate that is not known exactly
_SHORT = 256  # an iterate with more bits than this goes on as a ball
_GUESS_EVERY = 16


class Total(NamedTuple):
    matrix: fmpq_mat
    is_exact: bool


def wfa_total(minimal: ExactMatrices, budget: Budget) -> Total | None:
    """(I − A)⁻¹, or None if the sum diverges (Denis and Esposito, 2008)."""
    if radius_sign(minimal.internal, budget) >= 0:
        return None
    return Total((identity(minimal.size) - minimal.internal).inv(), True)


class ContextBasis(NamedTuple):
    words: list[fmpq_mat]
    """M(b) for r words b whose rows are a basis of the context matrix's, the empty word first."""
    coordinates: fmpq_mat
    """Takes the n² entries of any M(w) to the r coordinates of w."""


def context_basis(machine: Machine, matrices: ExactMatrices, budget: Budget) -> ContextBasis:
    size = matrices.size

    def attempt(search: SearchView) -> tuple[Hankel, Hankel]:
        found = Hankel(search, "context", None)
        exact = Hankel(search.exact(), "context", None, found)
        _ = exact.backward  # confirms both spans, or finds the prime unlucky
        return found, exact

    found, exact = until_lucky(machine, scalars_of(RATIONAL), budget, attempt)
    values: list[fmpq_mat] = []
    for rule in found.summaries.rules:
        charge(budget, size**3 * (1 + len(matrices.brackets)))
        if len(rule) == 3:
            values.append(matrices.nest(values[rule[1]], matrices.pairs(rule[:1], rule[2:])))
        elif len(rule) == 2:
            values.append(values[rule[0]] * values[rule[1]])
        else:
            values.append(matrices.symbols[rule[0]][None] if rule else identity(size))
    words = [values[word] for word in found.summaries.words]
    rows = [row for _, layer in exact.backward.layers for row in layer.values()]
    charge(budget, 4 * len(words) * len(rows) * size**2)
    contexts = fmpq_mat(size**2, len(rows))
    for k, row in enumerate(rows):
        for (i, j), x in row.items():
            contexts[i * size + j, k] = x
    block = flat(words) * contexts
    if not (chosen := _pivots(block.transpose())):
        return ContextBasis([], contexts)
    columns = _pivots(block)
    square = _part(block, chosen, columns)
    return ContextBasis(
        [words[i] for i in chosen], _part(contexts, range(size**2), columns) * square.inv()
    )


def flat(matrices: Sequence[Any]) -> Any:
    """A row for each matrix."""
    return type(matrices[0])([matrix.entries() for matrix in matrices])


def _pivots(matrix: fmpq_mat) -> list[int]:
    echelon, rank = matrix.rref()
    return [next(j for j in range(matrix.ncols()) if echelon[i, j]) for i in range(rank)]


def _part(matrix: fmpq_mat, rows: Sequence[int], columns: Sequence[int]) -> fmpq_mat:
    return fmpq_mat([[matrix[i, j] for j in columns] for i in rows])


class SumEquations:
    """P(x) = 1 + (A + Φ(x)) x on row vectors of coordinates, in fractions or in balls."""

    def __init__(self, matrices: ExactMatrices, basis: ContextBasis, kind: type) -> None:
        self.kind, self.size = kind, matrices.size
        self.words = [kind(word) for word in basis.words]
        self.nests = [kind(matrices.nest(word)) for word in basis.words]
        self.flat_words, self.flat_nests = flat(self.words), flat(self.nests)
        self.coordinates, self.internal = kind(basis.coordinates), kind(matrices.internal)
        self.unit = kind(identity(len(self.words)))

    def matrix(self, x: Any) -> Any:
        return self.kind(self.size, self.size, (x * self.flat_words).entries())

    def linearise(self, x: Any, budget: Budget) -> tuple[Any, Any]:
        """P(x) − x and P′(x)."""
        size, rank = self.size, len(self.words)
        charge(budget, 8 * rank * (2 * size**3 + rank * size**2 + rank**2))
        total = self.matrix(x)
        letters = self.internal + self.kind(size, size, (x * self.flat_nests).entries())
        slopes = [letters * w + n * total for w, n in zip(self.words, self.nests, strict=True)]
        image = flat([self.words[0] + letters * total]) * self.coordinates
        return image - x, flat(slopes) * self.coordinates


def vpa_total(matrices: ExactMatrices, basis: ContextBasis, budget: Budget) -> Total | None:
    """A matrix that acts as X does in every context, or None if the sum diverges."""
    exact, x = SumEquations(matrices, basis, fmpq_mat), fmpq_mat(1, len(basis.words))
    for _ in range(_SHORT):
        residual, slope = exact.linearise(x, budget)
        if radius_sign(slope, budget) >= 0:
            return None
        if not any(residual.entries()):
            return Total(exact.matrix(x), True)
        if max(entry.height_bits() for entry in x.entries()) > _SHORT:
            break
        x += (exact.unit - slope).transpose().solve(residual.transpose()).transpose()
    for precision in _PRECISIONS:
        with ctx.workprec(precision), suppress(Imprecise):
            return _newton(exact, SumEquations(matrices, basis, arb_mat), arb_mat(x), budget)
    raise UndecidedError(
        f"the mass of this signed machine is not settled by {MAX_PRECISION:,} bits of precision, "
        "nor by a search for a rational solution; it may lie at the very point where it begins "
        "to diverge"
    )


def _newton(exact: SumEquations, balls: SumEquations, x: arb_mat, budget: Budget) -> Total | None:
    lipschitz = 2 * norm(balls.coordinates) * norm(balls.flat_nests) * norm(balls.flat_words)
    for count in range(1, ctx.prec):
        residual, slope = balls.linearise(x, budget)
        if (sign := ball_radius_sign(slope, budget)) is None:
            break
        if sign > 0:
            return None
        inverse = (balls.unit - slope).inv(nonstop=True)
        if not all(entry.is_finite() for entry in inverse.entries()):
            break
        x += (step := residual * inverse)
        reach = 2 * norm(step)
        widest = max(entry.rad() for entry in x.entries())
        is_enclosed = norm(inverse) * lipschitz * reach < 0.5 and reach + widest < 2.0**-_ACCURACY
        is_last = not 2**_GUESS_EVERY * widest < reach
        # At a critical point each step only halves the error, so the limit is guessed.
        is_due = (is_last or count % _GUESS_EVERY == 0) and reach < 2.0**-_GUESS_EVERY
        guess = _solution_near(exact, x, 4 * reach, budget) if is_enclosed or is_due else None
        if guess is not None:
            return Total(exact.matrix(guess), True)
        if is_enclosed:
            scale = 2**_ACCURACY
            rounded = [
                fmpq((entry.mid() * scale).mid().fmpq().floor(), scale) for entry in x.entries()
            ]
            return Total(exact.matrix(fmpq_mat([rounded])), False)
        if is_last:
            break
    raise Imprecise


def _solution_near(exact: SumEquations, x: arb_mat, reach: arb, budget: Budget) -> fmpq_mat | None:
    """The simplest fractions near x, if they solve the equations with ρ(P′) ≤ 1.

    So near to an iterate they lie in the cone, where only the least solution does both.
    """
    shift = 2 + int(norm(x).fmpq().ceil())  # `fractions` takes positive balls
    if (found := fractions(entry + shift + arb(0, reach) for entry in x.entries())) is None:
        return None
    guess = fmpq_mat([[number - shift for number in found]])
    residual, slope = exact.linearise(guess, budget)
    return None if any(residual.entries()) or radius_sign(slope, budget) > 0 else guess
