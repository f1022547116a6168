"""Keeps a model's total mass at 1.

Generating a word is a branching process: a call starts a frame, and leaves the rest of its own
frame to do. Relative frequencies always give one that dies out (Chi and Geman, 1998), but smoothing
can make it supercritical, and then some of the mass goes to words that never end.

Let M be the mean offspring matrix. If some v > 0 has M v < v, the process dies out and the mass
is 1. The expected numbers of steps to the end of a frame, v = 1 + M v, are such a vector. They are
found by a sparse solver, and the inequality is then tested with room for rounding. If that fails,
every state ends its frame with an added probability δ, which scales M by 1 − δ. A row of M sums to
less than 2, so δ = 1/2 always suffices.
"""

import math
from bisect import bisect_left
from fractions import Fraction
from typing import Any

import numpy as np
from scipy import sparse

from onps.automata.fitted.arrays import Arrays
from onps.automata.linear.resolvent import NotFound, resolvent
from onps.automata.runtime.batch import Floats, Indices

_CANDIDATES = [Fraction(1, 2**power) for power in range(32, 0, -1)]
_ROUNDING = 1e-13


def least_closing(arrays: Arrays) -> Fraction:
    """0 if the process dies out as it is, and else the least power of 1/2 that makes it."""
    process = Process(arrays)

    def dies_out(closing: Fraction) -> bool:
        return process.expected_length(closing) < math.inf

    if dies_out(Fraction(0)):
        return Fraction(0)
    return _CANDIDATES[bisect_left(_CANDIDATES, True, hi=len(_CANDIDATES) - 1, key=dies_out)]


class Process:
    """M is dense, so it is kept as the sparse system a = D v + S a, whose solution has a = M v.

    `a` has an entry for each state, and a last one for the frames that the empty context opens.
    S leads from a context to the next shorter one, so S³ = 0.
    """

    def __init__(self, arrays: Arrays) -> None:
        escape, shorter, anywhere, entry, source, outcome, share, target = arrays
        self.start = entry[0]
        self.size = len(escape) + 1
        states = np.arange(len(escape))
        frames = states[shorter == states]
        goes_on = outcome > 0
        calls = goes_on & (entry[outcome] >= 0)
        # Through the empty context, an outcome leads to its own state if the frame has seen it.
        known = goes_on & (shorter[source] == source)
        known_mass = np.bincount(source[known], anywhere[outcome[known]], len(escape))
        unknown_mass = np.maximum(anywhere[1:].sum() - known_mass[frames], 0)
        openers = np.flatnonzero(entry >= 0)[1:]
        self.direct = self._matrix(
            (source[goes_on], target[goes_on], share[goes_on]),
            (source[calls], entry[outcome[calls]], share[calls]),
            (source[known], target[known], escape[source[known]] * anywhere[outcome[known]]),
            (frames, frames, escape[frames] * unknown_mass),
            (np.full(len(openers), len(escape)), entry[openers], anywhere[openers]),
        )
        self.backoff = self._matrix(
            (states, np.where(shorter == states, len(escape), shorter), escape)
        )

    def _matrix(self, *parts: tuple[Indices, Indices, Floats]) -> Any:
        rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
        return sparse.csr_array((values, (rows, columns)), shape=(self.size, self.size))

    def expected_length(self, closing: Fraction) -> float:
        """The mean length of a word, or infinity if it could not be shown finite."""
        keep = float(1 - closing)
        try:
            solve = resolvent(self.backoff + keep * self.direct)
            steps = 1 + keep * solve(self.direct @ np.ones(self.size))
        except NotFound:
            return math.inf
        with np.errstate(all="ignore"):
            direct = self.direct @ steps
            offspring = keep * (direct + self.backoff @ (direct + self.backoff @ direct))
            dies_out = (steps > 0).all() and (offspring * (1 + _ROUNDING) + 0.5 < steps).all()
        return float(steps[self.start] - 1) if dies_out else math.inf
