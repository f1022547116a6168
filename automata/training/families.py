"""The machines among which training chooses: the arcs' weights as functions of parameters.

Parameters are positive or zero. A *point* holds their logarithms, and weights are logarithms too.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy import sparse

from onps.automata.constructions.numbering import arc_weights
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.errors import InputError, errors_in
from onps.automata.linear.resolvent import Floats, Indices
from onps.automata.runtime.arcs import Arcs
from onps.automata.training.counts import log_arc_weights
from onps.automata.weights import FLOAT, RATIONAL, RationalFunctions, Weight
from onps.automata.weights.polynomial import Polynomial, Term

_HALVINGS = 40


class Slopes(NamedTuple):
    """The derivative of the arcs' log weights by the point."""

    forward: Callable[[Floats], Floats]
    backward: Callable[[Floats], Floats]
    """Its transpose."""
    squares: Callable[[Floats], Floats]
    """Roughly the transpose with each entry squared."""


class Family(ABC):
    names: Sequence[str] = ()
    start: Floats
    guess_is_best = False
    """Whether `guess` maximises the expected likelihood, and has the mass 1."""

    @abstractmethod
    def weights(self, point: Floats) -> Floats | None:
        """The log weight of each arc, or None if one would be negative."""

    @abstractmethod
    def slopes(self, point: Floats) -> Slopes:
        """The derivative of `weights`."""

    @abstractmethod
    def guess(self, point: Floats, counts: Floats) -> Floats:
        """The point of relative frequencies, which is the best wherever the mass is constant."""

    def normalised(self, point: Floats) -> Floats:
        """The point that obeys the family's constraints and has the same ratios."""
        return point

    def other_starts(self, point: Floats) -> Iterator[Floats]:
        """Points to try when the mass diverges at this one."""
        return (point - k * math.log(2) for k in range(1, _HALVINGS))


class FreeWeights(Family):
    """Each arc's weight is a parameter of its own."""

    def __init__(self, machine: Machine, arcs: Arcs) -> None:
        self.start, self.guess_is_best = log_arc_weights(machine), arcs.tops == 1
        self._sources = np.where(arcs.code == arcs.start, arcs.states, arcs.source)
        self._leaves = arcs.pops | (arcs.code == arcs.end)
        keys = (self._sources * arcs.tops + arcs.top)[self._leaves]
        self._tops = np.unique(keys, return_inverse=True)[1]

    def weights(self, point: Floats) -> Floats:
        return point

    def slopes(self, point: Floats) -> Slopes:
        return Slopes(np.asarray, np.asarray, np.asarray)

    @np.errstate(all="ignore")
    def guess(self, point: Floats, counts: Floats) -> Floats:
        """A state stays in its frame or leaves it. How it leaves depends on the stack's top."""
        shares, sources = _shares(counts, self._sources), self._sources[self._leaves]
        leaving = np.bincount(sources, shares[self._leaves])[sources]
        shares[self._leaves] = leaving * _shares(counts[self._leaves], self._tops)
        return np.log(np.where(counts > 0, shares, 0))


class NamedParameters(Family):
    """The weights are polynomials or rational functions of named parameters.

    Each of the `groups` is a distribution. With `is_constrained` it must stay one; otherwise that
    is only the form of the first guess, and `start` may have parameters that no arc uses.
    """

    def __init__(
        self,
        machine: Machine,
        start: Mapping[str, object],
        groups: Iterable[Iterable[str]],
        *,
        is_constrained: bool = True,
    ) -> None:
        ring, distinct = machine.semiring, Numbering[Weight]()
        self._values = np.array([distinct[w] for w in arc_weights(machine)], np.intp)
        symbolic = ring.parameters if isinstance(ring, RationalFunctions) else ()
        fractions = [_terms(weight, symbolic) for weight in distinct.things]
        used = sorted({name for top, _ in fractions for names, _ in top for name in names})
        listed = [[*group] for group in groups]
        # A member of a distribution that no arc uses takes up the rest of it.
        names = Numbering([*(symbolic or used), *(name for group in listed for name in group)])
        names = names if is_constrained else Numbering([*names, *start])
        self.names = [*names.things]
        self._above, self._below = (_Polynomials([f[i] for f in fractions], names) for i in (0, 1))
        self._groups = np.full(len(names), -1, np.intp)
        for number, group in enumerate(listed):
            for name in group:
                if self._groups[names[name]] >= 0:
                    raise InputError(f"the parameter {name!r} is listed twice in the distributions")
                if symbolic and name not in symbolic:
                    raise InputError(f"the machine has no parameter {name!r}")
                self._groups[names[name]] = number
        self._grouped = self._groups >= 0
        self._bound = self._grouped & is_constrained
        self._is_constrained = is_constrained
        self._is_increasing = self._above.is_positive and not self._below.powers.nnz
        point = np.full(len(names), math.log(0.5))
        for name, given in start.items():
            if name not in names:
                raise InputError(f"the machine has no parameter {name!r}")
            with errors_in(f"the parameter {name!r}"):
                if (value := FLOAT(given)) < 0:
                    raise InputError(f"it cannot start at {given}, which is negative")
            point[names[name]] = math.log(value) if value else -math.inf
        self.start = self.normalised(point)

    @np.errstate(all="ignore")
    def weights(self, point: Floats) -> Floats | None:
        (above, top), (below, bottom) = self._above.at(point)[:2], self._below.at(point)[:2]
        if (above * below < 0).any() or not below.all() or not (top - bottom < np.inf).all():
            return None
        return (top - bottom)[self._values]

    def slopes(self, point: Floats) -> Slopes:
        matrix, values = self._above.slopes(point) - self._below.slopes(point), self._values
        transposed, squared = matrix.T, matrix.power(2).T
        groups = np.where(self._bound, self._groups + 1, 0)
        shares = np.exp(np.where(self._bound, point, -np.inf))

        def backward(by_arc: Floats) -> Floats:
            free = transposed @ np.bincount(values, by_arc, matrix.shape[0])
            return np.asarray(free - shares * np.bincount(groups, free)[groups])

        return Slopes(
            lambda step: (matrix @ (step - np.bincount(groups, shares * step)[groups]))[values],
            backward,
            lambda by_arc: squared @ np.bincount(values, by_arc, matrix.shape[0]),
        )

    @np.errstate(all="ignore")
    def guess(self, point: Floats, counts: Floats) -> Floats:
        if self._is_constrained and not self._is_increasing:
            return point
        matrix = self._above.slopes(point) - self._below.slopes(point)
        uses = np.maximum(matrix.T @ np.bincount(self._values, counts, matrix.shape[0]), 0)
        shares = _shares(uses, self._groups + 1)
        kept = np.where(self._grouped | (uses > 0), point, -np.inf)
        return np.where(self._grouped & ~np.isnan(shares), np.log(shares), kept)

    @np.errstate(all="ignore")
    def normalised(self, point: Floats) -> Floats:
        return np.where(self._bound, np.log(_shares(np.exp(point), self._groups + 1)), point)

    def other_starts(self, point: Floats) -> Iterator[Floats]:
        """Smaller values first. Weights such as 1 − p and 1/t fall the other way."""
        yield from map(self.normalised, super().other_starts(point))
        random = np.random.default_rng(0)
        for k in range(1, _HALVINGS):
            yield self.normalised(np.full(len(point), math.log1p(-(2.0**-k))))
            yield self.normalised(point + random.normal(0, k / 4, len(point)))


def _shares(values: Floats, groups: Indices) -> Floats:
    return values / np.bincount(groups, values)[groups]


def _terms(weight: Weight, names: Sequence[str]) -> tuple[Iterable[Term], Iterable[Term]]:
    """The terms of a weight's numerator and denominator."""
    if isinstance(weight, Polynomial):
        return sorted(weight), [((), 1)]
    above, below = (
        [
            (
                tuple(name for name, k in zip(names, powers, strict=True) for _ in range(k)),
                Fraction(int(c.numerator), int(c.denominator)),
            )
            for powers, c in side.items()
        ]
        for side in (weight.numer, weight.denom)
    )
    return above, below


class _Polynomials:
    """Some polynomials, none of them zero, to be evaluated in logarithms."""

    def __init__(self, given: Sequence[Iterable[Term]], numbers: Mapping[str, int]) -> None:
        terms = [(owner, *term) for owner, own in enumerate(given) for term in own]
        self.owners = np.array([owner for owner, _, _ in terms], np.intp)
        self.firsts = np.searchsorted(self.owners, np.arange(len(given)))
        constants = [RATIONAL.signed_log(Fraction(c)) for _, _, c in terms]
        self.signs, self.logs = np.reshape(constants, (-1, 2)).T.copy()
        places = [(i, numbers[name]) for i, (_, names, _) in enumerate(terms) for name in names]
        rows, columns = np.array(places, np.intp).reshape(-1, 2).T
        shape = len(terms), len(numbers)
        self.powers = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
        self.is_positive = bool((self.signs > 0).all())

    @np.errstate(all="ignore")
    def at(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        """The sign and log of each polynomial, and each term's share of its own."""
        logs = self.logs + self.powers @ point
        units = np.nan_to_num(np.maximum.reduceat(logs, self.firsts), neginf=0.0)
        terms = self.signs * np.exp(logs - units[self.owners])
        sums = np.add.reduceat(terms, self.firsts)
        shares = terms / np.where(sums, sums, np.inf)[self.owners]
        return np.sign(sums), np.log(np.abs(sums)) + units, shares

    def slopes(self, point: Floats) -> sparse.csr_array:
        """The derivative of each logarithm by each parameter's."""
        count = len(self.owners)
        rows = self.at(point)[2], np.arange(count), np.append(self.firsts, count)
        shares = sparse.csr_array(rows, shape=(len(self.firsts), count))
        return sparse.csr_array(shares @ self.powers)
