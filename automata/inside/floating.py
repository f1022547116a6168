"""The search in floats for large systems x = P(x). What it finds is checked elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from flint import arb

from onps.automata.inside.elimination import SparseRows
from onps.automata.linear.resolvent import Floats, Indices, NotFound, Solver, resolvent

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FLOAT_BITS = 40
"""About how many bits of a linear system's solution floats get right."""

_RANGE = 1e100  # a product of three numbers between 1/_RANGE and _RANGE is a normal float
_SWEEPS = 200
_NEWTON_STEPS = 60


@dataclass(frozen=True)
class FloatSystem:
    """x[head] = Σ weight · x[left] · x[right], over terms. The index −1 stands for a factor 1."""

    size: int
    heads: Indices
    weights: Floats
    lefts: Indices
    rights: Indices

    def __call__(self, x: Floats) -> Floats:
        padded = np.append(x, 1.0)
        terms = self.weights * padded[self.lefts] * padded[self.rights]
        return np.bincount(self.heads, terms, self.size).astype(np.float64, copy=False)

    def jacobian(self, x: Floats) -> "csr_array":
        from scipy.sparse import csr_array

        padded = np.append(x, 1.0)
        columns = np.concatenate([self.lefts, self.rights])
        others = np.concatenate([self.rights, self.lefts])
        kept = columns >= 0
        values = (np.tile(self.weights, 2) * padded[others])[kept]
        places = np.tile(self.heads, 2)[kept], columns[kept]
        return csr_array((values, places), shape=(self.size, self.size))

    @np.errstate(all="ignore")
    def newton(self) -> tuple[Floats, Solver | None]:
        """An estimate x of the least solution, and the map b ↦ (I − P'(x))⁻¹ b.

        The map works in units of x, so that small entries are as accurate as large ones. If the
        steps only halve, or turn back, x is instead a point short of the fold, with no map.
        """
        from scipy.sparse import csr_array, diags_array

        x = np.zeros(self.size)
        for sweep in range(_SWEEPS):
            x = self(x)
            if sweep >= 20 and x.all():
                break
        if not (np.isfinite(x).all() and x.any()):
            raise NotFound
        previous, start = np.inf, None
        for _ in range(_NEWTON_STEPS):
            unit = np.where(x > 0, x, x[x > 0].min())
            scaled = diags_array(1 / unit) @ self.jacobian(x) @ diags_array(unit)
            solve = resolvent(csr_array(scaled))
            step = solve((self(x) - x) / unit)
            change = np.abs(step).max()
            stuck = -step.min() > step.max() or previous / 3 < change < 2e-6
            if stuck and change > 1e-7 and start is not None and (self.rights >= 0).any():
                return start, None
            start, x = x, x + step * unit
            if not (np.isfinite(x).all() and step.min() > -0.5):
                break
            if (change < 1e-12 or previous <= change < 1e-7) and x.min() > 1e-290:
                return x, solve
            previous = change
        raise NotFound

    @np.errstate(all="ignore")
    def growth(self) -> tuple[Floats, Floats]:
        """A point below the least solution, and a guess at a v ≥ 0 with P'(point) v ≥ v.

        The point is an iterate of P from 0 in which each sweep gives up more than rounding can
        have added, so it is a true lower bound, given that the weights are right to 2⁻⁵⁰.
        """
        weights = np.where(self.weights > 1 / _RANGE, np.minimum(self.weights, _RANGE), 0)
        below = FloatSystem(self.size, self.heads, weights, self.lefts, self.rights)
        shrink = 1 - (len(weights) + 16) * 2.0**-51
        x = np.zeros(self.size)
        for _ in range(5 * _SWEEPS if (self.rights >= 0).any() else 0):
            x = np.minimum(below(x) * shrink, _RANGE)
            x[x < 1 / _RANGE] = 0
            if x.max() == _RANGE:
                break
        jacobian = below.jacobian(x)
        vector = np.ones(self.size)
        for _ in range(_SWEEPS):
            vector += jacobian @ vector
            vector /= vector.max()
        for _ in range(_SWEEPS):
            vector[jacobian @ vector < vector * (1 + 1e-12)] = 0
        return x, vector


def balls(values: Floats) -> list[arb]:
    return [arb(value) for value in values.tolist()]


def on_balls(solve: Solver, side: list[arb]) -> list[arb]:
    """A linear map in floats, applied to balls of any magnitude."""
    middles = [entry.mid() for entry in side]
    if (norm := max(map(abs, middles))).is_zero():
        return middles
    solution = solve(np.array([float(entry / norm) for entry in middles]))
    return [entry * norm for entry in balls(solution)]


def invert(rows: SparseRows) -> Callable[[list[arb]], list[arb]]:
    """The map b ↦ (I − A)⁻¹ b on balls, to about `FLOAT_BITS` bits."""
    from scipy.sparse import csr_array

    values = [float(entry) for row in rows for entry in row.values()]
    columns, starts = [j for row in rows for j in row], np.cumsum([0, *map(len, rows)])
    matrix = csr_array((values, columns, starts), shape=(len(rows), len(rows)))
    return partial(on_balls, resolvent(matrix))
