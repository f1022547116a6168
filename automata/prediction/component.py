"""The least solution of one strongly connected system x = P(x), P quadratic with weights ≥ 0.

Write μ for the least solution, P' for the Jacobian and ρ for the spectral radius. Each answer
rests on one of these facts, checked in exact or in ball arithmetic.

- Finite. If l ≤ u, l ≤ P(l) and P(u) < u, then μ is the only solution below u, and l ≤ μ.
- Exact. A solution r is μ if it lies below such a u, or if P is not linear and ρ(P'(r)) ≤ 1.
  The second covers the critical point, where no such u exists.
- Infinite. A finite μ has ρ(P'(x)) < 1 at every x < μ. Newton's iterates from 0 stay below μ
  (Etessami and Yannakakis, 2009; Esparza, Kiefer and Luttenberger, 2010), so one with ρ ≥ 1
  shows divergence.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
from flint import arb, fmpq

from onps.automata.budget import Budget
from onps.automata.errors import LimitError
from onps.automata.prediction.elimination import Imprecise, Number, Rows, solve_linear
from onps.automata.prediction.floating import FloatSystem
from onps.automata.prediction.grammar import ABSENT
from onps.automata.prediction.resolvent import Floats, NotFound, Solver

_SMALL = 24  # with more variables than this, a search in floats comes first
_MARGIN = 2.0**-16

Term = tuple[int, Number, int, int]
"""The head, the weight and two factors, of which the second or both may be `ABSENT`."""


class Diverges(Exception):
    """The least solution is infinite."""


class Effort(NamedTuple):
    """What one attempt may use."""

    precision: int
    operations: Budget
    exact_bits: Budget
    """When these run out, balls stand in for fractions."""


class Component:
    """One system. Its weights are fractions, or balls where they hold an earlier solution."""

    def __init__(self, size: int, terms: list[Term], effort: Effort) -> None:
        self.size = size
        self.terms = terms
        self.effort = effort
        self.is_linear = all(term[3] == ABSENT for term in terms)
        self.is_exact = all(isinstance(term[1], fmpq) for term in terms)

    @cached_property
    def balls(self) -> list[Term]:
        return [(head, arb(weight), left, right) for head, weight, left, right in self.terms]

    def solve(self) -> list[Number]:
        """μ, as fractions where they are found. Raises `Diverges` or `Imprecise`."""
        enclosure = self._search() if self.size > _SMALL else None
        if enclosure and (solution := self._rational_solution(enclosure)):
            return solution
        if self.is_linear and self.is_exact:
            with suppress(LimitError):
                return self._step(self.terms, [fmpq(0)] * self.size, self.effort.exact_bits)
        if enclosure:
            return enclosure
        if self.is_linear:
            return self._step(self.balls, [arb(0)] * self.size, self.effort.operations)
        return self._newton()

    def _step(self, terms: list[Term], x: list[Number], budget: Budget) -> list[Number]:
        """Newton's step from an x < μ."""
        step = solve_linear(_jacobian(terms, x), _residual(terms, x), budget)
        if step is None:
            raise Diverges
        return step

    def _newton(self) -> list[Number]:
        precision, operations, _ = self.effort
        negligible = arb(2) ** (16 - precision)
        x = [arb(0)] * self.size
        for count in range(1, precision + self.size):
            operations.spend(len(self.terms) * (4 + precision // 128))
            step = self._step(self.balls, x, operations)
            gains = [max(change.lower(), arb(0)) for change in step]
            x = [(old + gain).lower() for old, gain in zip(x, gains, strict=True)]
            if all(gain <= value * negligible for value, gain in zip(x, gains, strict=True)):
                break
            # At the critical point each step halves the error, so μ is about one step away.
            if count % max(8, precision // 32) == 0 and (solution := self._critical(x, step)):
                return solution
        enclosure = self._enclose(x, lambda side: self._resolve(x, side))
        return self._rational_solution(enclosure) or enclosure

    def _resolve(self, x: list[arb], side: list[arb]) -> list[arb]:
        solution = solve_linear(_jacobian(self.balls, x), side, self.effort.operations)
        if solution is None:
            raise Diverges
        return solution

    def _critical(self, x: list[arb], step: list[arb]) -> list[fmpq] | None:
        """A fraction near x that solves the system with ρ ≤ 1."""
        if not all(value > 0 for value in x):
            return None
        error = 4 * max((change / value).abs_upper() for value, change in zip(x, step, strict=True))
        solution = self._rational_solution([value * arb(1, error) for value in x])
        if solution is None:
            return None
        # ρ ≤ 1 exactly when the paths that first come back to variable 0 weigh at most 1.
        rows = _jacobian(self.terms, solution)
        arrivals = [row.pop(0, fmpq(0)) for row in rows]
        with suppress(LimitError):
            paths = solve_linear(rows, arrivals, self.effort.exact_bits)
            if paths is not None and paths[0] <= 1:
                return solution
        return None

    def _rational_solution(self, region: list[arb]) -> list[fmpq] | None:
        """The simplest fractions in the balls, if they solve the system exactly."""
        if not self.is_exact:
            return None
        guess = []
        for ball in region:
            if (fraction := _simple_fraction(ball, self.effort.precision)) is None:
                return None
            guess.append(fraction)
        return None if any(_residual(self.terms, guess)) else guess

    def _enclose(self, x: list[arb], resolve: Callable[[list[arb]], list[arb]]) -> list[arb]:
        """Balls that hold μ, from an estimate x and an estimate of b ↦ (I − P'(x))⁻¹ b."""
        if not all(value > 0 for value in x):
            raise Imprecise
        errors = [error.abs_upper() for error in _residual(self.balls, x)]
        worst = max((error / value).upper() for error, value in zip(errors, x, strict=True))
        spare = worst * _MARGIN + arb(2) ** (24 - self.effort.precision)
        radii = resolve([error + spare * value for error, value in zip(errors, x, strict=True)])
        lower = [(value - radius).lower() for value, radius in zip(x, radii, strict=True)]
        upper = [(value + radius).upper() for value, radius in zip(x, radii, strict=True)]
        if not (
            all(0 < low <= high for low, high in zip(lower, upper, strict=True))
            and all(change >= 0 for change in _residual(self.balls, lower))
            and all(change < 0 for change in _residual(self.balls, upper))
        ):
            raise Imprecise
        return [low.union(high) for low, high in zip(lower, upper, strict=True)]

    def _search(self) -> list[arb] | None:
        """Let floats propose an enclosure or a proof of divergence, and check it."""
        if self.is_linear:
            self._refute([fmpq(0)] * self.size, [fmpq(1)] * self.size)
        heads, weights, lefts, rights = zip(*self.balls, strict=True)
        floats = np.array([float(weight.lower()) for weight in weights])
        system = FloatSystem(self.size, np.array(heads), floats, np.array(lefts), np.array(rights))
        with suppress(NotFound, Imprecise):
            return self._refine(*system.newton())
        point, vector = system.growth()
        self._refute(_balls(point), _balls(vector))
        return None

    def _refine(self, estimate: Floats, solve: Solver) -> list[arb]:
        """Take residuals in balls and corrections in floats, each worth some 30 bits."""
        x = units = _balls(estimate)

        def resolve(side: list[arb]) -> list[arb]:
            relative = [(entry / unit).mid() for entry, unit in zip(side, units, strict=True)]
            if (norm := max(map(abs, relative))).is_zero():
                return relative
            solution = _balls(solve(np.array([float(entry / norm) for entry in relative])))
            return [entry * unit * norm for entry, unit in zip(solution, units, strict=True)]

        for _ in range(self.effort.precision // 64 - 1):
            self.effort.operations.spend(len(self.terms))
            step = resolve(_residual(self.balls, x))
            x = [(value + change).mid() for value, change in zip(x, step, strict=True)]
        return self._enclose(x, resolve)

    def _refute(self, point: list[Number], vector: list[Number]) -> None:
        """Raise `Diverges` if the vector shows that ρ ≥ 1 at a point below μ."""
        image = [-entry for entry in vector]
        x, v = [*point, 1], [*vector, 0]
        for head, weight, left, right in self.terms:
            if v[head] > 0:
                image[head] += weight * (v[left] * x[right] + x[left] * v[right])
        if any(entry > 0 for entry in vector) and all(excess >= 0 for excess in image):
            raise Diverges


def _balls(values: Floats) -> list[arb]:
    return [arb(value) for value in values.tolist()]


def _residual(terms: list[Term], x: Sequence[Number]) -> list[Number]:
    """P(x) − x."""
    result = [-value for value in x]
    for head, weight, left, right in terms:
        if left == ABSENT:
            result[head] += weight
        elif right == ABSENT:
            result[head] += weight * x[left]
        else:
            result[head] += weight * x[left] * x[right]
    return result


def _jacobian(terms: list[Term], x: Sequence[Number]) -> Rows:
    rows: Rows = [{} for _ in x]
    for head, weight, left, right in terms:
        row = rows[head]
        if right != ABSENT:
            row[left] = row.get(left, 0) + weight * x[right]
            row[right] = row.get(right, 0) + weight * x[left]
        elif left != ABSENT:
            row[left] = row[left] + weight if left in row else weight
    return rows


def _simple_fraction(ball: arb, precision: int) -> fmpq | None:
    """The first convergent of the midpoint that is in the ball, unless chance explains it."""
    mantissa, exponent = ball.mid().man_exp()
    if not ball > 0 or abs(exponent) > 2 * precision:
        return None
    top, bottom = int(mantissa) << max(int(exponent), 0), 1 << max(-int(exponent), 0)
    p, q, last_p, last_q = 1, 0, 0, 1
    while bottom:
        whole, top, bottom = top // bottom, bottom, top % bottom
        p, q, last_p, last_q = whole * p + last_p, whole * q + last_q, p, q
        if not ball.rad() * (4 * q * q) < 1:
            break
        if ball.contains(arb(fmpq(p, q))):
            return fmpq(p, q)
    return None
