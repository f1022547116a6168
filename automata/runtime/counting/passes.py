"""Chooses the engine for the forward and backward passes."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from onps.automata.core.machine import Machine
from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Indices
from onps.automata.runtime.counting.tape import TapeEngine
from onps.automata.runtime.jit import is_small
from onps.automata.weights import BOOLEAN

if TYPE_CHECKING:
    from onps.automata.runtime.counting.dense import DenseCounter


class PassResult(NamedTuple):
    logs: Floats
    """The log weight of each word."""
    counts: Floats
    """For each arc, Σ factor · ∂ log f(w) / ∂ log weight over the words that have weight."""
    read: Indices
    """For a word of weight 0, how many of its symbols some run reads."""


class Passes:
    """A machine's arcs, ready to be run with any positive weights. It pickles."""

    def __init__(self, machine: Machine) -> None:
        self.arcs = Arcs(machine.over(BOOLEAN))
        self.tape = TapeEngine(self.arcs)
        self._dense: DenseCounter | None = None
        self._is_chosen = self.arcs.deterministic

    def run(self, weights: Floats, batch: Batch, factors: Floats | None = None) -> PassResult:
        """`weights` has the logarithm of each arc's, and `factors` a number for each word."""
        factors = np.ones(len(batch)) if factors is None else factors
        logs, counts = np.full(len(batch), np.nan), np.zeros(len(weights))
        if not (self._is_chosen or is_small(len(batch.codes) * self.tape.steps_a_symbol)):
            from onps.automata.runtime.counting.dense import DenseCounter  # loads Numba

            engine = DenseCounter(self.arcs)
            self._dense, self._is_chosen = engine if engine.suits else None, True
        if self._dense:
            counts = self._dense.run(weights, batch, factors, logs)
        read = np.zeros(len(batch), np.int64)
        if len(left := np.flatnonzero(np.isnan(logs))):
            more, read = self.tape.run(weights, batch, left, factors, logs)
            counts += more
        return PassResult(logs, counts, read)
