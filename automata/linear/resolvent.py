"""Large sparse systems (I − J) y = b in floats, by a method that suits the shape of J.

A factorisation fills in without bound on a graph that mixes quickly, and Krylov iteration crawls
on one that mixes slowly. So chains and trees are first eliminated, many variables at a time. What
remains is factored if it is small or narrow, and iterated on otherwise.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Solver = Callable[[Floats], Floats]

_BLOCK_SIZE = 100
_DENSE_SIZE = 400
_DIRECT_SIZE = 1_000
_ENVELOPE_PRODUCTS = 2e10
_ROUNDS = 40  # each takes a third of every chain
_BICG_STEPS = 2_000
_RESTART = 30
_RESTARTS = 20


class NotFound(Exception):
    """A search in floats failed, which says nothing about the system."""


@np.errstate(all="ignore")
def resolvent(jacobian: "csr_array") -> Solver:
    """The map b ↦ (I − J)⁻¹ b, roughly."""
    from scipy.sparse import csr_array, diags_array, eye_array

    matrix = csr_array(eye_array(jacobian.shape[0]) - jacobian)
    rounds: list[tuple[Any, ...]] = []
    generator = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        if matrix.shape[0] <= _DIRECT_SIZE or (cheap := _cheap(matrix, generator)).sum() < 3:
            break
        inverse = diags_array(1 / matrix.diagonal()[cheap])
        onward, inward = inverse @ matrix[cheap][:, ~cheap], matrix[~cheap][:, cheap]
        rounds.append((cheap, inverse, onward, inward))
        matrix = csr_array(matrix[~cheap][:, ~cheap] - inward @ onward)
    if not np.isfinite(matrix.data).all():
        raise NotFound
    core = _factored(matrix) if _is_narrow(matrix) else _iterated(matrix)

    @np.errstate(all="ignore")
    def solve(side: Floats) -> Floats:
        owns = []
        for cheap, inverse, _, inward in rounds:
            owns.append(inverse @ side[cheap])
            side = side[~cheap] - inward @ owns[-1]
        solution = core(side)
        for cheap, _, onward, _ in reversed(rounds):
            kept, solution = solution, np.empty(len(cheap))
            solution[~cheap], solution[cheap] = kept, owns.pop() - onward @ kept
        if not np.isfinite(solution).all():
            raise NotFound
        return solution

    return solve


def solve_once(jacobian: "csr_array", side: Floats, tolerance: float) -> Floats:
    """(I − J)⁻¹ b for one b, with a residual of about this share of b.

    Where J has an eigenvalue very near 1, restarted GMRES stalls and BiCGSTAB mostly does not.
    """
    if len(side) > _DIRECT_SIZE:
        from scipy.sparse import eye_array
        from scipy.sparse.linalg import bicgstab

        matrix = eye_array(len(side)) - jacobian
        with np.errstate(all="ignore"):
            solution, failure = bicgstab(matrix, side, rtol=tolerance, maxiter=_BICG_STEPS)
        if not failure and np.isfinite(solution).all():
            return np.asarray(solution, dtype=np.float64)
    return resolvent(jacobian)(side)


class Resolvents:
    """For many matrices J with entries in the same places, which are added where they coincide.

    A small J is factored as a dense matrix, which takes a fraction of the time. Variables that do
    not depend on one another are first eliminated together, by a product of blocks.
    """

    def __init__(self, size: int, rows: Indices, columns: Indices) -> None:
        self._size, self._rows, self._columns = size, rows, columns
        self._cuts: list[int] = []
        self._order = self._places = np.arange(size)
        if _BLOCK_SIZE < size <= _DENSE_SIZE:
            linked = np.zeros((size, size), np.bool_)
            linked[rows, columns] = True
            self._order, self._cuts = _independent_sets(linked)
            self._places = np.argsort(self._order)
        self._cells = self._places[columns] * size + self._places[rows]
        self._identity = np.eye(size - sum(self._cuts) if size <= _DENSE_SIZE else 0)

    def __call__(self, values: Floats) -> tuple[Solver, Solver]:
        """The maps b ↦ (I − J)⁻¹ b and b ↦ (I − Jᵀ)⁻¹ b, where J has these entries."""
        from scipy.linalg import lapack

        if (size := self._size) > _DENSE_SIZE:
            from scipy.sparse import csr_array

            jacobian = csr_array((values, (self._rows, self._columns)), shape=(size, size))
            transposed = cache(lambda: resolvent(csr_array(jacobian.T)))
            return resolvent(jacobian), lambda side: transposed()(side)
        entries = np.bincount(self._cells, values, size**2).astype(np.float64, copy=False)
        matrix, blocks = entries.reshape(size, size), []  # Jᵀ, which is J to LAPACK
        for cut in self._cuts:
            blocks.append((matrix[:cut, cut:], matrix[cut:, :cut]))
            matrix = matrix[cut:, cut:] + matrix[cut:, :cut] @ matrix[:cut, cut:]
        factors, pivots, singular = lapack.dgetrf((self._identity - matrix).T, True)
        if singular:
            raise NotFound

        def solve(side: Floats, transposed: bool) -> Floats:
            if not blocks:
                return lapack.dgetrs(factors, pivots, side, transposed)[0]  # type: ignore[no-any-return]
            side, steps = side[self._order], []
            for above, below in blocks:
                onward, inward = (above, below) if transposed else (below.T, above.T)
                own, side = side[: len(onward)], side[len(onward) :]
                side += inward @ own
                steps.append((own, onward))
            side = lapack.dgetrs(factors, pivots, side, transposed)[0]
            for own, onward in reversed(steps):
                side = np.concatenate([own + onward @ side, side])
            return side[self._places]

        return partial(solve, transposed=False), partial(solve, transposed=True)


def _independent_sets(linked: NDArray[np.bool_]) -> tuple[Indices, list[int]]:
    """An order of the variables, and the sizes of the sets at its start. Once the earlier sets are
    eliminated, no variable of a set depends on itself or on another of it."""
    left = np.arange(len(linked))
    sets: list[Indices] = []
    while True:
        near, chosen = linked | linked.T, np.zeros(len(left), np.bool_)
        barred = linked.diagonal().copy()
        for variable in np.argsort(near.sum(1), kind="stable")[:-1]:
            if not barred[variable]:
                chosen[variable], barred = True, barred | near[variable]
        if 4 * chosen.sum() < len(left) or len(left) <= _BLOCK_SIZE:
            return np.concatenate([*sets, left]), [*map(len, sets)]
        sets.append(left[chosen])
        through = linked[~chosen][:, chosen].astype(np.float32) @ linked[chosen][:, ~chosen]
        left, linked = left[~chosen], linked[~chosen][:, ~chosen] | (through > 0)


def _cheap(matrix: "csr_array", generator: "np.random.Generator") -> NDArray[np.bool_]:
    """Variables, no two of them neighbours, whose elimination leaves no more entries."""
    size, entries = matrix.shape[0], matrix.tocoo()
    rows, columns = (index[entries.row != entries.col] for index in (entries.row, entries.col))
    leaving, arriving = np.bincount(rows, minlength=size), np.bincount(columns, minlength=size)
    cheap = leaving * arriving <= leaving + arriving
    clash = cheap[rows] & cheap[columns]
    rank = generator.permutation(size)
    cheap[np.where(rank[rows] < rank[columns], rows, columns)[clash]] = False
    cheap[0] = False
    return cheap


def _is_narrow(matrix: "csr_array") -> bool:
    """Whether some order keeps the entries so near the diagonal that factoring is affordable."""
    if matrix.shape[0] <= _DIRECT_SIZE:
        return True
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    order = reverse_cuthill_mckee(matrix)
    entries = matrix[order][:, order].tocoo()
    widths = np.zeros(len(order))
    np.maximum.at(widths, np.maximum(entries.row, entries.col), abs(entries.row - entries.col))
    return bool(widths @ widths < _ENVELOPE_PRODUCTS and widths.mean() < len(order) / 20)


def _factored(matrix: "csr_array") -> Solver:
    from scipy.sparse.linalg import splu

    try:
        return splu(matrix.tocsc(), diag_pivot_thresh=0).solve
    except RuntimeError:
        raise NotFound from None


def _iterated(matrix: "csr_array") -> Solver:
    from scipy.sparse.linalg import gmres

    def solve(side: Floats) -> Floats:
        if not (norm := np.abs(side).max()):
            return side
        unit = side / norm
        solution, _ = gmres(matrix, unit, rtol=1e-9, restart=_RESTART, maxiter=_RESTARTS)
        if not np.abs(matrix @ solution - unit).max() < 1e-3:
            raise NotFound
        return np.asarray(solution * norm, dtype=np.float64)

    return solve
