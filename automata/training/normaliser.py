"""The log mass as a function of the arcs' log weights, with its first two derivatives, in floats.

It is convex. Its gradient is the expected count of each arc in a random run, and its Hessian is
their covariance. Each variable of the inside equations is measured in units of its own value, so
that nothing underflows, and at the solution the rules' weights are probabilities.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order

from onps.automata.core.machine import Machine
from onps.automata.inside.rules import START
from onps.automata.linear.resolvent import Floats, Indices, NotFound, Resolvents, Solver
from onps.automata.prediction.arcs import arc_grammar

_ZERO = np.zeros(1)
_NEWTON_STEPS = 80
_LEVELLING_STEPS = 12
_CRITICAL = 5e6  # floats cannot tell a critical system from one that amplifies errors this much


class LogMass(NamedTuple):
    value: float
    counts: Floats
    covariance: Callable[[Floats], Floats]
    """Multiplies a vector by the Hessian."""
    inside: Floats
    """The log of each variable."""


def _padded(logs: Floats) -> Floats:
    """With the log of a factor 1 at the end."""
    return np.concatenate((logs, _ZERO))


class _Terms(NamedTuple):
    """Rules as columns. The variable `size` stands for a factor 1, and the last arc too."""

    size: int
    heads: Indices
    arcs: Indices
    lefts: Indices
    rights: Indices

    def sums(self, variables: Indices, values: Floats) -> Floats:
        return np.bincount(variables, values, self.size + 1)[:-1].astype(np.float64, copy=False)

    def jacobian(self) -> tuple[Indices, Resolvents]:
        """The rule of each use of a variable, and what solves with a value for each use."""
        children = np.concatenate([self.lefts, self.rights])
        (real,) = np.nonzero(children < self.size)
        rules = real % max(len(self.heads), 1)
        return rules, Resolvents(self.size, self.heads[rules], children[real])

    def shifted(self, weights: Floats, logs: Floats) -> Floats:
        """Each rule's log weight, when the variables are measured in units with these logs."""
        logs = _padded(logs)
        return weights + logs[self.lefts] + logs[self.rights] - logs[self.heads]


class PartitionFunction:
    def __init__(self, machine: Machine, budget: int) -> None:
        rules = arc_grammar(machine, budget).rules
        rows = [(head, *rule[:3]) for head, own in enumerate(rules) for rule in own]
        heads, arcs, *children = np.array(rows, np.intp).reshape(-1, 4).T.copy()
        self._all = _Terms(len(rules), heads, arcs, *(c % (len(rules) + 1) for c in children))
        self._terms, self._support = self._all, np.zeros(0, np.bool_)
        self._jacobian = self._terms.jacobian()
        self._starts: list[Floats] = []
        """Solutions for nearby weights, from which Newton's method takes few steps."""

    @np.errstate(all="ignore")
    def at(self, weights: Floats) -> LogMass | None:
        """None if the mass is 0 or diverges, or is too near to diverging for floats to tell."""
        weights = _padded(weights)
        if not np.array_equal(support := weights > -np.inf, self._support):
            self._terms, self._support, self._starts = _useful(self._all, weights), support, []
            self._jacobian = self._terms.jacobian()
        if not len(self._terms.heads):
            return None
        for logs in self._starts:
            with suppress(NotFound):
                return self._solve(weights, logs)
        with suppress(NotFound):
            return self._solve(weights, _lower_bounds(self._terms, weights))
        return None

    @np.errstate(all="ignore")
    def level(self, near: LogMass, weights: Floats, direction: Floats, goal: float) -> float | None:
        """The multiple of `direction` that, added to `weights`, makes the log mass `goal`.

        The mass is held and the multiple is an unknown in its place. Those equations stay regular
        at a critical point, so they are solved even from weights whose own mass diverges.
        """
        if not np.array_equal(weights > -np.inf, self._support[:-1]):
            return None
        terms, (rules, resolvents) = self._terms, self._jacobian
        own, along = (_padded(x)[terms.arcs] for x in (weights, direction))
        logs, multiple = near.inside, 0.0
        if len(logs) != terms.size:
            return None
        with suppress(NotFound):
            for _ in range(_LEVELLING_STEPS):
                shares = np.exp(terms.shifted(own + multiple * along, logs))
                sums = terms.sums(terms.heads, shares)
                shares /= sums[terms.heads]
                solve, _ = resolvents(shares[rules])
                plain, moved = solve(np.log(sums)), solve(terms.sums(terms.heads, shares * along))
                more = float((goal - logs[START] - plain[START]) / moved[START])
                step = plain + more * moved
                logs, multiple = logs + step, multiple + more
                if not (size := max(np.abs(step).max(), abs(more))) < 10:
                    break
                if size < 1e-6:  # the next step would be about its square
                    # This may be a greater solution than the least, which then lies back that way.
                    self._starts = [logs, 2 * near.inside - logs]
                    return multiple
        return None

    def _solve(self, weights: Floats, logs: Floats) -> LogMass:
        """Newton's method. By convexity any step lands below the least solution, if there is one,
        and there the Jacobian's spectral radius is below 1."""
        terms, ones = self._terms, np.ones(self._terms.size)
        own, (rules, resolvents) = weights[terms.arcs], self._jacobian
        for _ in range(_NEWTON_STEPS):
            shares = np.exp(terms.shifted(own, logs))
            solve, transposed = resolvents(shares[rules])
            step, gain = solve(terms.sums(terms.heads, shares) - 1), solve(ones)
            if not (gain.min() > 0.5 and step.min() > -1):
                raise NotFound
            logs = logs + np.log1p(step)
            # The next step would be about gain · step², unless rounding alone is more than that.
            if (size := np.abs(step).max()) > 1e-8:
                continue
            if size < max(1e-15 * gain.max() * (8 + np.abs(logs).max()), 1e-9 / gain.max()):
                if gain.max() > _CRITICAL:
                    raise NotFound
                self._starts = [logs]
                moments = _moments(terms, len(weights), shares, solve, transposed)
                return LogMass(float(logs[START]), *moments, logs)
        raise NotFound


def _moments(
    terms: _Terms, arcs: int, shares: Floats, solve: Solver, transposed: Solver
) -> tuple[Floats, Callable[[Floats], Floats]]:
    visits = transposed(np.eye(1, terms.size, START)[0])
    uses = np.maximum(visits, 0)[terms.heads] * shares

    def by_arc(values: Floats) -> Floats:
        return np.bincount(terms.arcs, values, arcs)[:-1].astype(np.float64, copy=False)

    def covariance(direction: Floats) -> Floats:
        own = _padded(direction)[terms.arcs]
        more = uses * terms.shifted(own, solve(terms.sums(terms.heads, shares * own)))
        more_visits = transposed(terms.sums(terms.lefts, more) + terms.sums(terms.rights, more))
        return by_arc(more + more_visits[terms.heads] * shares)

    return by_arc(uses), covariance


def _lower_bounds(terms: _Terms, weights: Floats) -> Floats:
    """The logs of an iterate from 0, at which each variable that derives something is positive."""
    logs, found = np.append(np.full(terms.size, -np.inf), 0.0), -1
    heads, firsts = np.unique(terms.heads, return_index=True)
    own = weights[terms.arcs]
    while found < (found := int((logs > -np.inf).sum())):
        logs[heads] = np.logaddexp.reduceat(own + logs[terms.lefts] + logs[terms.rights], firsts)
    return logs[:-1]


def _useful(terms: _Terms, weights: Floats) -> _Terms:
    """The rules that some derivation of positive weight uses, with their variables renumbered."""
    if (weights > -np.inf).all() or not len(terms.heads):
        return terms
    derives = np.append(_lower_bounds(terms, weights) > -np.inf, True)
    kept = (weights[terms.arcs] > -np.inf) & derives[terms.lefts] & derives[terms.rights]
    edges = np.tile(terms.heads[kept], 2), np.append(terms.lefts[kept], terms.rights[kept])
    graph = sparse.csr_array((np.ones(len(edges[0])), edges), shape=(terms.size + 1,) * 2)
    reached = np.zeros(terms.size + 1, np.bool_)
    reached[breadth_first_order(graph, START, return_predecessors=False)] = reached[-1] = True
    kept &= reached[terms.heads]
    numbers = np.cumsum(reached) - 1
    heads, lefts, rights = (numbers[c[kept]] for c in (terms.heads, terms.lefts, terms.rights))
    return _Terms(int(numbers[-1]), heads, terms.arcs[kept], lefts, rights)
