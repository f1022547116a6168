"""The search near a critical point, where Newton's method on x = P(x) gains only a bit a step.

The solutions of P(x) = (1 + e) x form a curve, on which the excess e falls to a least value and
rises again. That turn is the fold. The least solution of x = P(x) is finite if e ≤ 0 there, and it
is the fold itself if e = 0. With one variable held still the equations are regular on the whole
curve, and with P'(x) v = (1 + e/2) v added they are regular at the fold (after Moore and Spence,
1980). Halving e there leaves room on both sides for the proof of divergence.

Residuals are taken at the working precision, so the linear solver may be a rough one. What is
found here is checked elsewhere.
"""

from collections.abc import Callable, Iterator
from functools import partial

from flint import arb, ctx

from onps.automata.budget import Budget
from onps.automata.inside.elimination import SparseRows
from onps.automata.inside.quadratic import Monomial, cost, jacobian, residual, stretch
from onps.automata.inside.rules import ABSENT
from onps.automata.linear.resolvent import NotFound

Balls = list[arb]
Resolve = Callable[[Balls], Balls]
"""An estimate of b ↦ (I − A)⁻¹ b."""

_PATIENCE = 4  # steps in which the error may fail to halve


class Fold:
    """A point on the curve, first moved to the fold. `NotFound` is raised if that fails.

    The start is a positive point with ρ(P'(start)) a little under 1, and x is kept in units of it.
    `invert` gives the `Resolve` of a matrix, and is good to about `bits` bits.
    """

    def __init__(
        self,
        terms: list[Monomial],
        start: Balls,
        invert: Callable[[SparseRows], Resolve],
        bits: int,
        operations: Budget,
    ) -> None:
        self.units, self.invert, self.operations = start, invert, operations
        self.drift = arb(2) ** -bits
        self.noise = arb(2) ** (16 - min(ctx.prec, *(t[1].rel_accuracy_bits() + 12 for t in terms)))
        """Relative residuals below this mean nothing."""
        units = [*start, 1]
        self.terms = [(i, (w * units[j] * units[k] / units[i]).mid(), j, k) for i, w, j, k in terms]
        self.products = [term for term in self.terms if term[3] != ABSENT]
        self.x, self.excess = [arb(1)] * len(start), arb(0)
        self.v, self.pivot = self._perron()
        self._linearise()
        # Paid for in advance, so that a precision beyond the budget is refused at once.
        operations.spend(3 * cost(terms) * (8 + ctx.prec // bits))
        for error in self._converging(lambda: max(self._relax(), self._turn())):
            if error < self.noise or error < abs(self.excess) / 256:
                break

    @property
    def point(self) -> Balls:
        return [(value * unit).mid() for value, unit in zip(self.x, self.units, strict=True)]

    @property
    def direction(self) -> Balls:
        return [(value * unit).mid() for value, unit in zip(self.v, self.units, strict=True)]

    @property
    def side(self) -> int:
        """The sign of the excess, or 0 if the precision does not show it."""
        return int(self.excess > 4096 * self.noise) - int(self.excess < -4096 * self.noise)

    def bounds(self) -> Iterator[Balls]:
        """From a fold with e < 0, walk down to the points where e is just above 0 and just below.

        The excess is nearly linear in the square of the distance, so the secant method is used.
        """
        self._settle()
        slope = self.resolve(self._curvature())[self.pivot] / self.resolve(self.x)[self.pivot] / 2
        distance = arb(0)

        def approach(target: arb) -> arb:
            nonlocal slope, distance
            before, excess = distance, self.excess
            distance = (before**2 + (target - excess) / slope).sqrt().mid()
            self.x = _moved(self.x, before - distance, self.v)
            self._settle()
            if abs(self.excess - excess) > 1024 * self.noise:
                slope = ((self.excess - excess) / (distance**2 - before**2)).mid()
            return abs(self.excess - target)

        for target in 16 * self.noise, -16 * self.noise:
            for error in self._converging(partial(approach, target)):
                if error < 4 * self.noise:
                    break
            yield self.point

    def _converging(self, step: Callable[[], arb]) -> Iterator[arb]:
        """The errors that the steps report, for as long as they shrink."""
        least, failures = arb("inf"), 0
        while failures < _PATIENCE:
            error = step()
            if not (error.is_finite() and all(value > 0 for value in (*self.x, *self.v))):
                break
            yield error
            failures += not error < least / 2
            least = min(least, error)
        raise NotFound

    def _perron(self) -> tuple[Balls, int]:
        """Roughly the Perron vector of P'(x), and the variable that its cycles visit most."""
        rows = jacobian(self.terms, self.x)
        columns: SparseRows = [{} for _ in rows]
        for i, row in enumerate(rows):
            for j, entry in row.items():
                columns[j][i] = entry
        v, u = (resolve(resolve(self.x)) for resolve in map(self.invert, (rows, columns)))
        pivot = max(range(len(v)), key=lambda i: (u[i] * v[i]).mid())
        return [(entry / v[pivot]).mid() for entry in v], pivot

    def _linearise(self) -> None:
        rows = jacobian(self.terms, self.x)
        for row in rows:
            row.pop(self.pivot, None)
        self.resolve, self.anchor = self.invert(rows), self.x

    def _relax(self) -> arb:
        """Newton's step towards the curve, in e and all of x but the pivot. Gives the old error."""
        if _relative(_moved(self.x, arb(-1), self.anchor), self.x) > self.drift:
            self._linearise()
        errors = _moved(residual(self.terms, self.x), -self.excess, self.x)
        step, shift = self.resolve(errors), self.resolve(self.x)
        change = step[self.pivot] / shift[self.pivot]
        self.x = _moved(_moved(step, -change, shift), arb(1), self.x)
        self.excess = (self.excess + change).mid()
        return _relative(errors, self.x)

    def _settle(self) -> None:
        for error in self._converging(self._relax):
            self.operations.spend(cost(self.terms))
            if error < self.noise:
                break

    def _turn(self) -> arb:
        """Newton's step towards the fold, in v and along the curve. Gives the old error."""
        errors = _moved(stretch(self.terms, self.x, self.v), -self.excess / 2, self.v)
        step, bend = self.resolve(errors), self.resolve(self._curvature())
        distance = -step[self.pivot] / bend[self.pivot]
        self.x = _moved(self.x, distance, self.v)
        self.v = _moved(_moved(step, distance, bend), arb(1), self.v)
        return _relative(errors, self.v)

    def _curvature(self) -> Balls:
        """P''(v, v)."""
        result = [arb(0)] * len(self.v)
        for head, weight, left, right in self.products:
            result[head] += weight * self.v[left] * self.v[right]
        return [2 * entry for entry in result]


def _moved(point: Balls, distance: arb, direction: Balls) -> Balls:
    return [(a + distance * b).mid() for a, b in zip(point, direction, strict=True)]


def _relative(errors: Balls, values: Balls) -> arb:
    return max(abs(error / value).mid() for error, value in zip(errors, values, strict=True))
