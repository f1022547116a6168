"""Spectral learning of a weighted finite automaton from samples.

The words are joined into one sequence with a boundary # between them. With H(u, v) the frequency
of uv in it and H = U S Vᵀ cut at rank n, the operators are A_a = S⁻¹ Uᵀ H_a V, where
H_a(u, v) = H(u, av) (Hsu, Kakade and Zhang, 2009; Balle, Carreras, Luque and Quattoni, 2014). A
word then weighs P(# w #) / P(#). Rows and columns are scaled by their frequencies first, so that
the cut is that of canonical correlation analysis.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from onps.automata import Alphabet, Machine
from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.naming import Numbering
from onps.automata.errors import InputError
from onps.automata.linear.truncation import truncate
from onps.automata.runtime.jit import allocating
from onps.empirical.predictors.base import AnyFloats, Predictor
from onps.empirical.predictors.ngram import hashes
from onps.empirical.predictors.streams import Stream

BASIS = 500
"""The rows and the columns of a Hankel block are this many of the commonest factors."""

_RIDGE = 5
"""Added to a factor's count when scaling, so that the rare ones do not pass for signal."""


class Factors(NamedTuple):
    """Where the commonest factors of a sequence end and start, as 0/1 matrices by position."""

    ends: csr_array
    starts: csr_array

    def scaled(self) -> "Factors":
        scale = 1 / np.sqrt(self.ends.sum(axis=0) + _RIDGE)
        return Factors(csr_array(self.ends * scale), csr_array(self.starts * scale))

    def hankel(self) -> AnyFloats:
        block: AnyFloats = (self.ends.T @ self.starts).toarray()
        return block


def common_factors(
    text: NDArray[Any], length: int, size: int = BASIS, moves: NDArray[Any] | None = None
) -> Factors:
    """The `size` commonest factors of at most this length, the empty one first.

    With `moves`, each position's change in depth, only the well-matched factors are taken.
    """
    shifted = [np.roll(text, -offset) for offset in range(length)]
    depth, matched = np.zeros(len(text), int), np.ones(len(text), bool)
    keys, starts, spans = [], [], []
    for span, key in enumerate(hashes(shifted)):
        if span and moves is not None:
            depth += np.roll(moves, 1 - span)
            matched &= depth >= 0
        found = np.flatnonzero((matched & (depth == 0))[: max(len(text) - span + 1, 0)])
        keys.append(key[found])
        starts.append(found)
        spans.append(np.full(len(found), span))
    _, kinds, counts = np.unique(np.concatenate(keys), return_inverse=True, return_counts=True)
    counts[kinds[0]] += 1  # the empty factor wins any tie
    ranks = np.argsort(np.argsort(-counts, kind="stable"))[kinds]
    kept = ranks < size
    first, last = (
        np.concatenate(starts)[kept],
        (np.concatenate(starts) + np.concatenate(spans))[kept],
    )
    shape = len(text) + 1, min(size, len(counts))
    return Factors(
        *(csr_array((np.ones(len(first)), (at, ranks[kept])), shape) for at in (last, first))
    )


def _operators(
    words: Sequence[NDArray[Any]], symbols: int, states: int, length: int
) -> tuple[AnyFloats, AnyFloats, AnyFloats]:
    """The stationary row, each symbol's operator with the boundary's last, and the unit column."""
    boundary = np.array([symbols])
    text = np.concatenate([boundary, *(part for word in words for part in (word, boundary))])
    factors = common_factors(text, length).scaled()
    block = factors.hankel()
    left, right, _ = cut = truncate(np.asarray(block, np.float64), states, 1e-9)
    operators = np.empty((symbols + 1, cut.rank, cut.rank))
    order = np.argsort(text, kind="stable")
    for symbol, at in enumerate(np.split(order, np.cumsum(np.bincount(text))[:-1])):
        operators[symbol] = (factors.ends[at] @ left).T @ (factors.starts[at + 1] @ right)
    return block[0] @ right, operators, left.T @ block[:, 0]


def fit_spectral(
    words: Iterable[Sequence[str]], states: int, *, length: int = 3, budget: int = DEFAULT_BUDGET
) -> Machine:
    """A WFA with float weights and at most this many states, from a sample of words.

    If the words come from a WFA of that size whose states the factors of up to `length` symbols
    tell apart, the weights tend to its probabilities. At any finite sample some may be negative,
    and prediction takes the machine as approximate. States are dropped until its mass is finite.
    Every symbol is internal. The cost is linear in the sample.

    >>> machine = fit_spectral([["a", "b"]] * 3000 + [["c"]] * 1000, states=3)
    >>> [round(abs(machine.weight(word)), 2) for word in ("ab", "c", "a")]
    [0.75, 0.25, 0.0]
    """
    if not 1 <= states <= BASIS or length < 1:
        raise InputError(f"a spectral WFA needs 1 to {BASIS} states, and a length of at least 1")
    numbers: Numbering[str] = Numbering()
    sample = [np.array([numbers[s] for s in word], int) for word in words]
    if not sample:
        raise InputError("there are no words to learn from")
    Budget(budget, "a spectral WFA", "transitions").spend(len(numbers) * states**2)
    start, operators, unit = _operators(sample, len(numbers), states, length)
    # The last states fit the most noise, which can make the weights' sum diverge.
    while len(start) > 1 and abs(np.linalg.eigvals(operators[:-1].sum(axis=0))).max() >= 1:
        start, operators, unit = start[:-1], operators[:, :-1, :-1], unit[:-1]
    initial, final = start @ operators[-1], operators[-1] @ unit
    if not (boundaries := initial @ unit):
        raise InputError("the sample is too small to tell where words end; ask for more states")
    transitions = (
        (i, symbol, j, float(weight))
        for symbol, number in numbers.items()
        for (i, j), weight in np.ndenumerate(operators[number])
    )
    ends = (dict(enumerate(vector.tolist())) for vector in (initial / boundaries, final))
    return Machine(
        Alphabet(internals=numbers), next(ends), next(ends), transitions, weights="float"
    )


@dataclass
class Spectral(Predictor):
    """The spectral WFA as a predictor.

    Its weights can be negative, so they are cut at 0, and the share `floor` of each prediction goes
    to the symbols' frequencies. That share of the state is also reset at each step, which keeps
    the filter stable.
    """

    states: int = 24
    length: int = 2
    floor: float = 0.05

    def fit(self, streams: Sequence[Stream]) -> None:
        words, size = [stream.symbols for stream in streams], len(self.targets)
        start, operators, unit = _operators(words, size, self.states, self.length)
        counts = np.bincount(np.concatenate(words), minlength=size) + 0.5
        self.weights = {
            "start": start / (start @ unit),
            "operators": operators[:-1],
            "unit": unit,
            "frequencies": counts / counts.sum(),
        }

    def predict(self, stream: Stream) -> AnyFloats:
        start, operators, unit, frequencies = (
            self.weights[name] for name in ("start", "operators", "unit", "frequencies")
        )
        states = _filter(stream.symbols, start, operators, unit, self.floor)
        rows: AnyFloats = np.maximum(states @ (operators @ unit).T, 0)
        rows *= (1 - self.floor) / np.maximum(rows.sum(1, keepdims=True), 1e-12)
        rows += self.floor * frequencies
        rows /= rows.sum(1, keepdims=True)
        return rows

    def state_bits(self, stream: Stream) -> float:
        return 64.0 * len(self.weights["start"])


@allocating()
def _filter(symbols: Any, start: Any, operators: Any, unit: Any, floor: float) -> Any:
    states = np.empty((len(symbols) + 1, len(start)))
    states[0] = start
    for t, symbol in enumerate(symbols):
        remembered, afresh = states[t] @ operators[symbol], start @ operators[symbol]
        state = floor * afresh + (1 - floor) * remembered * (remembered @ unit > 0)
        states[t + 1] = state / (state @ unit) if state @ unit > 1e-9 else start
    return states
