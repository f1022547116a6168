"""The least solution of one strongly connected system x = P(x), P quadratic with weights ≥ 0.

Write μ for the least solution, P' for the Jacobian and ρ for the spectral radius. Each answer
rests on one of these facts, checked in exact or in ball arithmetic.

- Finite. If l ≤ u, l ≤ P(l) and P(u) < u, then μ is the only solution below u, and l ≤ μ.
- Exact. A solution r > 0 is μ if it lies below such a u, or if P is not linear and ρ(P'(r)) ≤ 1.
  The second covers the critical point, where no such u exists.
- Infinite. A finite μ has ρ(P'(x)) < 1 at every x < μ. Newton's iterates from 0 stay below μ
  (Etessami and Yannakakis, 2009; Esparza, Kiefer and Luttenberger, 2010), so one with ρ ≥ 1
  shows divergence.
- Infinite, just past the critical point. Let x, v > 0 and 1 < P'(x) v / v < P(x) / x in each entry.
  Then ρ(P'(x)) > 1, and x ≤ μ. For if θ = max (x − μ) / v were positive, convexity would give
  μ ≥ P(x) − θ P'(x) v. In the entry where θ v = x − μ ≤ x, that is more than μ.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import arb, ctx, fmpq

from onps.automata.budget import Budget
from onps.automata.errors import LimitError
from onps.automata.inside.algebraic import Imprecise, InsideValue, NumberField, ball
from onps.automata.inside.elimination import SparseRows, solve_linear
from onps.automata.inside.floating import FLOAT_BITS, FloatSystem, balls, invert, on_balls
from onps.automata.inside.fold import Balls, Fold, Resolve
from onps.automata.inside.quadratic import Monomial, cost, jacobian, residual, stretch
from onps.automata.inside.recognition import algebraics, fractions
from onps.automata.inside.rules import ABSENT
from onps.automata.linear.resolvent import Floats, NotFound, Solver

_SMALL = 24  # with more variables than this, a search in floats comes first
_MARGIN = 2.0**-16


class Diverges(Exception):
    """The least solution is infinite."""


class Effort(NamedTuple):
    """What one attempt may use, at the working precision."""

    operations: Budget
    exact_bits: Budget
    """When these run out, balls stand in for exact numbers."""
    field: NumberField


class Component:
    """One system. Its weights are exact, or balls where they hold an earlier solution.

    An irrational solution is sought exactly only at a critical point, or with `algebraic`.
    """

    def __init__(self, size: int, terms: list[Monomial], effort: Effort, algebraic: bool) -> None:
        self.size = size
        self.terms = terms
        self.effort = effort
        self.is_linear = all(term[3] == ABSENT for term in terms)
        self.is_exact = are_exact([term[1] for term in terms])
        self.algebraic = algebraic and not self.is_linear

    @cached_property
    def balls(self) -> list[Monomial]:
        return [(head, ball(weight), left, right) for head, weight, left, right in self.terms]

    def solve(self) -> list[InsideValue]:
        """μ, as exact numbers where they are found. Raises `Diverges` or `Imprecise`."""
        found = self._search() if self.size > _SMALL else None
        if not self.is_linear:
            return found or self._newton()
        if self.is_exact and not (found and are_exact(found)):
            with suppress(LimitError):
                return self._step(self.terms, [fmpq(0)] * self.size, self.effort.exact_bits)
        return found or self._step(self.balls, [arb(0)] * self.size, self.effort.operations)

    def _step(
        self, terms: list[Monomial], x: list[InsideValue], budget: Budget
    ) -> list[InsideValue]:
        """Newton's step from an x < μ."""
        step = solve_linear(jacobian(terms, x), residual(terms, x), budget)
        if step is None:
            raise Diverges
        return step

    def _newton(self) -> list[InsideValue]:
        negligible = arb(2) ** (16 - ctx.prec)
        x = [arb(0)] * self.size
        for count in range(1, ctx.prec + self.size):
            self.effort.operations.spend(5 * cost(self.terms))
            step = self._step(self.balls, x, self.effort.operations)
            gains = [max(change.lower(), arb(0)) for change in step]
            start, x = x, [(old + gain).lower() for old, gain in zip(x, gains, strict=True)]
            if all(gain <= value * negligible for value, gain in zip(x, gains, strict=True)):
                break
            # At the critical point each step only halves the error.
            slow = any(gain > value / 4**count for value, gain in zip(x, gains, strict=True))
            due = count >= 8 and count.bit_count() == 1
            if slow and due and (found := self._fold(start, self._invert, ctx.prec)):
                return found
        try:
            return self._enclose(x, self._invert(jacobian(self.balls, x)))
        except NotFound:
            raise Diverges from None

    def _invert(self, rows: SparseRows) -> Resolve:
        def resolve(side: Balls) -> Balls:
            solution = solve_linear([*map(dict, rows)], [*side], self.effort.operations)
            if solution is None:
                raise NotFound
            return solution

        return resolve

    def _search(self) -> list[InsideValue] | None:
        """Let floats propose a solution or a proof of divergence, and check it."""
        if self.is_linear:
            self._refute([fmpq(0)] * self.size, [fmpq(1)] * self.size)
        heads, weights, lefts, rights = zip(*self.balls, strict=True)
        floats = np.array([float(weight.lower()) for weight in weights])
        system = FloatSystem(self.size, np.array(heads), floats, np.array(lefts), np.array(rights))
        estimate = None
        with suppress(NotFound, Imprecise):
            estimate, solve = system.newton()
            if solve:
                return self._refine(estimate, solve)
        point, vector = system.growth()
        self._refute(balls(point), balls(vector))
        if estimate is None or self.is_linear:
            return None
        return self._fold(balls(estimate), invert, FLOAT_BITS)

    def _refine(self, estimate: Floats, solve: Solver) -> list[InsideValue]:
        """Take residuals in balls and corrections in floats, each worth some 30 bits."""
        x = units = balls(estimate)

        def resolve(side: Balls) -> Balls:
            solution = on_balls(solve, [a / unit for a, unit in zip(side, units, strict=True)])
            return [entry * unit for entry, unit in zip(solution, units, strict=True)]

        self.effort.operations.spend(cost(self.terms) * (steps := (ctx.prec - 88) // FLOAT_BITS))
        for _ in range(steps):
            step = resolve(residual(self.balls, x))
            x = [(value + change).mid() for value, change in zip(x, step, strict=True)]
        return self._enclose(x, resolve)

    def _refute(self, point: list[InsideValue], vector: list[InsideValue]) -> None:
        """Raise `Diverges` if the vector shows that ρ ≥ 1 at a point below μ."""
        terms = [term for term in self.terms if vector[term[0]] > 0]
        if terms and all(excess >= 0 for excess in stretch(terms, point, vector)):
            raise Diverges

    def _fold(
        self, start: Balls, invert: Callable[[SparseRows], Resolve], bits: int
    ) -> list[InsideValue] | None:
        """Settle a system that is nearly critical. None if the search from this start fails."""
        if not all(value > 0 for value in start):
            return None
        try:
            fold = Fold(self.balls, start, invert, bits, self.effort.operations)
            if fold.side < 0:
                return self._between(*fold.bounds())
        except (NotFound, Imprecise):
            return None
        x, v = fold.point, fold.direction
        if fold.side == 0:
            return self._critical(x, v, fold.noise ** arb(0.75))
        entries = zip(x, v, residual(self.balls, x), stretch(self.balls, x, v), strict=True)
        if all(a > 0 and b > 0 and 0 < db / b < da / a for a, b, da, db in entries):
            raise Diverges
        return None

    def _critical(self, x: Balls, v: Balls, error: arb) -> list[InsideValue]:
        """The exact solution near x with ρ ≤ 1, given an estimate v of its Perron vector."""
        blur = arb(1, error)
        for solution in self._solutions([value * blur for value in x], True):
            for vector in self._guesses([entry / v[0] * blur for entry in v], self.size > _SMALL):
                if all(excess <= 0 for excess in stretch(self.terms, solution, vector)):
                    return solution
            # ρ ≤ 1 exactly when the paths that first come back to variable 0 weigh at most 1.
            rows = jacobian(self.terms, solution)
            arrivals = [row.pop(0, fmpq(0)) for row in rows]
            with suppress(LimitError):
                # Half the variables of a dense VPA go at this fill, which halves the dense core.
                paths = solve_linear(
                    rows, arrivals, self.effort.exact_bits, self.size // 2 + _SMALL
                )
                if paths is not None and paths[0] <= 1:
                    return solution
        raise Imprecise

    def _enclose(self, x: Balls, resolve: Resolve) -> list[InsideValue]:
        """μ, from an estimate x and an estimate of b ↦ (I − P'(x))⁻¹ b."""
        if not all(value > 0 for value in x):
            raise Imprecise
        errors = [error.abs_upper() for error in residual(self.balls, x)]
        worst = max((error / value).upper() for error, value in zip(errors, x, strict=True))
        spare = worst * _MARGIN + arb(2) ** (24 - ctx.prec)
        radii = resolve([error + spare * value for error, value in zip(errors, x, strict=True)])
        lower = [(value - radius).lower() for value, radius in zip(x, radii, strict=True)]
        upper = [(value + radius).upper() for value, radius in zip(x, radii, strict=True)]
        return self._between(lower, upper)

    def _between(self, lower: Balls, upper: Balls) -> list[InsideValue]:
        """μ, from two points that should bound it."""
        if not (
            all(0 < low <= high for low, high in zip(lower, upper, strict=True))
            and all(change >= 0 for change in residual(self.balls, lower))
            and all(change < 0 for change in residual(self.balls, upper))
        ):
            raise Imprecise
        enclosure = [low.union(high) for low, high in zip(lower, upper, strict=True)]
        for solution in self._solutions(enclosure, self.algebraic):
            if all(ball(value) <= high for value, high in zip(solution, upper, strict=True)):
                return solution
        return enclosure

    def _solutions(self, region: Balls, irrational: bool) -> Iterator[list[InsideValue]]:
        """Positive exact solutions, guessed from the balls."""
        for guess in self._guesses(region, irrational) if self.is_exact else ():
            if all(error == 0 for error in residual(self.terms, guess)):
                yield guess

    def _guesses(self, region: Balls, irrational: bool) -> Iterator[list[InsideValue]]:
        """Positive exact vectors near the balls."""
        if guess := fractions(region):
            yield guess
        if irrational:
            guess = algebraics(region, self.effort.field, self.effort.operations)
            if guess and all(value > 0 for value in guess):
                yield guess


def are_exact(values: list[InsideValue]) -> bool:
    return not any(isinstance(value, arb) for value in values)
