"""The search in floats for large systems x = P(x). What it finds is checked elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import linalg

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

_RANGE = 1e100  # a product of three numbers between 1/_RANGE and _RANGE is a normal float
_SWEEPS = 200
_NEWTON_STEPS = 60
_KRYLOV_STEPS = 300
_DIRECT_SIZE = 2_000


class NotFound(Exception):
    """The search failed, which says nothing about the system."""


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

    def jacobian(self, x: Floats) -> sparse.csr_array:
        padded = np.append(x, 1.0)
        columns = np.concatenate([self.lefts, self.rights])
        others = np.concatenate([self.rights, self.lefts])
        kept = columns >= 0
        values = (np.tile(self.weights, 2) * padded[others])[kept]
        places = np.tile(self.heads, 2)[kept], columns[kept]
        return sparse.csr_array((values, places), shape=(self.size, self.size))

    @np.errstate(all="ignore")
    def newton(self) -> tuple[Floats, Callable[[Floats], Floats]]:
        """An estimate x of the least solution, and the map b ↦ (I − P'(x))⁻¹ b.

        The map works in units of x, so that small entries are as accurate as large ones.
        """
        x = np.zeros(self.size)
        for sweep in range(_SWEEPS):
            x = self(x)
            if sweep >= 20 and x.all():
                break
        if not (np.isfinite(x).all() and x.any()):
            raise NotFound
        previous = np.inf
        for _ in range(_NEWTON_STEPS):
            unit = np.where(x > 0, x, x[x > 0].min())
            solve = _Resolvent(self.jacobian(x), unit)
            step = solve((self(x) - x) / unit)
            x = x + step * unit
            change = np.abs(step).max()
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


class _Resolvent:
    """Solves (I − J) y = b in the given units.

    Factoring suits graphs with small separators and Krylov iteration those that mix quickly, so
    a large system tries iteration, then adds an incomplete factorisation of bounded size.
    """

    def __init__(self, jacobian: sparse.csr_array, unit: Floats) -> None:
        scaled = sparse.diags_array(1 / unit) @ jacobian @ sparse.diags_array(unit)
        self.matrix = sparse.csr_array(sparse.eye_array(len(unit)) - scaled)
        self.guide: linalg.LinearOperator[np.float64] | None = None
        if not np.isfinite(self.matrix.data).all():
            raise NotFound
        if len(unit) <= _DIRECT_SIZE:
            self._factor(exactly=True)

    def _factor(self, *, exactly: bool) -> None:
        factor = linalg.splu if exactly else partial(linalg.spilu, drop_tol=1e-6, fill_factor=10)
        try:
            factors = factor(self.matrix.tocsc(), diag_pivot_thresh=0)
        except RuntimeError:
            raise NotFound from None
        self.guide = linalg.LinearOperator(self.matrix.shape, factors.solve, dtype=np.float64)

    @np.errstate(all="ignore")
    def __call__(self, side: Floats) -> Floats:
        if not (norm := np.abs(side).max()):
            return side
        solution, failed = linalg.gmres(
            self.matrix,
            side / norm,
            rtol=1e-9,
            restart=30,
            maxiter=_KRYLOV_STEPS // 30,
            M=self.guide,
        )
        if failed and self.guide is None:
            self._factor(exactly=False)
            return self(side)
        if failed and not np.abs(self.matrix @ solution - side / norm).max() < 1e-3:
            raise NotFound
        return np.asarray(solution * norm, dtype=np.float64)
