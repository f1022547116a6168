"""Keeps a model's total mass at 1.

Generating a word is a branching process: a call starts a frame, and leaves the rest of its own
frame to do. Relative frequencies always give one that dies out (Chi and Geman, 1998), but smoothing
can make it supercritical, and then some of the mass goes to words that never end.

Let M be the mean offspring matrix. If some v > 0 has M v < v, the process dies out and the mass
is 1. The expected numbers of steps to the end of a frame, v = 1 + M v, are such a vector. They are
approached by iterating that equation, or if that is slow by a sparse solver, and the inequality is
then tested with room for rounding. If that fails, every state ends its frame with an added
probability δ, which scales M by 1 − δ. A row of M sums to less than 2, so δ = 1/2 always suffices.
"""

import math
from bisect import bisect_left
from fractions import Fraction

import numpy as np

from onps.automata.fitted.contexts import END, NONE, Contexts
from onps.automata.runtime.batch import Floats, Indices

_MARGIN = 0.01
_ITERATIONS, _ITERATED_TERMS = 500, 5_000_000  # less work than importing the solver
_CANDIDATES = [Fraction(1, 2**power) for power in range(32, 0, -1)]

_Entries = tuple[Indices, Indices, Floats]
"""The rows, columns and values of a sparse matrix."""


def least_closing(contexts: Contexts) -> Fraction:
    """0 if the process dies out as it is, and else the least power of 1/2 that makes it."""
    dies_out = Process(contexts).dies_out
    if dies_out(Fraction(0)):
        return Fraction(0)
    return _CANDIDATES[bisect_left(_CANDIDATES, True, hi=len(_CANDIDATES) - 1, key=dies_out)]


class Process:
    """M is dense, so it is kept as the sparse system a = D v + S a, whose solution has a = M v.

    `a` has an entry for each state, and a last one for the frames that the empty context opens.
    S leads from a context to the next shorter one, so a power of it is 0. Through S a context
    takes all the moves of the shorter one, so D takes back those for which it has its own arc.
    """

    def __init__(self, contexts: Contexts) -> None:
        escape, _, anywhere, chance, borrowed = contexts.rounded
        self.start, self.levels = contexts.entry[END], len(contexts.levels)
        self.size = len(escape) + 1
        states, frames = np.arange(len(escape)), np.arange(len(contexts.paths.kinds))
        arcs = np.flatnonzero(contexts.outcome != END)
        source, below = contexts.source[arcs], contexts.below[arcs]
        is_alone = below == NONE
        shorter_target = np.where(is_alone, source, contexts.target[below])
        entry = contexts.entry[contexts.outcome[arcs]]
        shorter_child = np.where(is_alone, entry, contexts.child[below])
        openers = np.flatnonzero(contexts.is_call)
        self.direct = _entries(
            (source, contexts.target[arcs], chance[arcs]),
            (source, contexts.child[arcs], chance[arcs]),
            (source, shorter_target, -borrowed[arcs]),
            (source, shorter_child, -borrowed[arcs]),
            (frames, frames, escape[frames] * anywhere[1:].sum()),
            (np.full(len(openers), len(escape)), contexts.entry[openers], anywhere[openers]),
        )
        shorter = np.where(contexts.shorter == states, len(escape), contexts.shorter)
        self.backoff = _entries((states, shorter, escape))
        # A sum of n terms is off by at most n roundings of the sum of their absolute values.
        # A row of D has at most 4 terms for each outcome, and their absolute values sum to 5.
        self.rounding = 5 * self.levels * (4 * len(anywhere) + 64) * np.finfo(float).eps

    def dies_out(self, closing: Fraction) -> bool:
        """Whether the process could be shown to."""
        keep, steps = float(1 - closing), np.ones(self.size)
        for _ in range(min(_ITERATIONS, _ITERATED_TERMS // len(self.direct[0]))):
            offspring = keep * self._offspring(steps)
            if self._is_bound(steps, offspring):
                return True
            if (steps := 1 + offspring).max() > 1 / self.rounding:
                break
        return self.expected_length(closing) < math.inf

    def expected_length(self, closing: Fraction) -> float:
        """The mean length of a word, or infinity if it could not be shown finite."""
        from scipy import sparse

        from onps.automata.linear.resolvent import NotFound, resolvent

        direct, backoff = (
            sparse.csr_array((values, (rows, columns)), shape=(self.size, self.size))
            for rows, columns, values in (self.direct, self.backoff)
        )
        keep = float(1 - closing)
        try:
            steps = 1 + keep * resolvent(backoff + keep * direct)(
                self._times(self.direct, np.ones(self.size))
            )
        except NotFound:
            return math.inf
        with np.errstate(all="ignore"):
            is_finite = self._is_bound(steps, keep * self._offspring(steps))
        return float(steps[self.start] - 1) if is_finite else math.inf

    def _offspring(self, steps: Floats) -> Floats:
        """M v, for δ = 0."""
        offspring = direct = self._times(self.direct, steps)
        for _ in range(self.levels):
            offspring = direct + self._times(self.backoff, offspring)
        return offspring

    def _times(self, matrix: _Entries, vector: Floats) -> Floats:
        rows, columns, values = matrix
        return np.bincount(rows, values * vector[columns], self.size).astype(np.float64, copy=False)

    def _is_bound(self, steps: Floats, offspring: Floats) -> bool:
        error = self.rounding * steps.max()
        return bool((steps > 0).all() and (offspring + error + _MARGIN < steps).all())


def _entries(*parts: _Entries) -> _Entries:
    rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
    return rows[columns != NONE], columns[columns != NONE], values[columns != NONE]
