"""A machine's columns in NumPy, from which each engine builds its own tables."""

import numpy as np

from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.errors import LimitError
from onps.automata.runtime.batch import Floats
from onps.automata.runtime.wide import LOG_SCALE, widen

MAX_COST = 10**100
"""The largest absolute value of a cost. Sums of such costs cannot overflow."""


class Arcs:
    """The transitions, followed by the initial and final weights as arcs on two more codes.

    An arc on `start` leads from state 0 to an initial state, and one on `end` from a final state
    to state 0. Stack symbols count from 1, and 0 means none.
    """

    def __init__(self, machine: Machine) -> None:
        ring, alphabet, table = machine.semiring, machine.alphabet, machine.transitions
        ring.require_floats(
            f"{ring.name} weights have no logarithm that native code can sum; "
            "ask for the exact weight, with Machine.weight or --exact"
        )
        self.states = max(len(machine.states), 1)
        self.tops = len(machine.stack_symbols) + 1
        self.first_return = len(alphabet.calls)
        self.first_internal = self.first_return + len(alphabet.returns)
        self.unknown = len(alphabet.symbols)
        self.start, self.end = self.unknown + 1, self.unknown + 2

        values, index = Numbering(table.weights), machine.index
        ends = [(0, self.start, index[q], values[w], 0) for q, w in machine.initial.items()]
        ends += [(index[q], self.end, 0, values[w], 0) for q, w in machine.final.items()]
        columns = np.hstack(
            [np.array(table.columns, np.int64), np.array(ends, np.int64).reshape(-1, 5).T]
        )
        self.source, self.code, self.target, self.value, self.top = np.ascontiguousarray(columns)
        self.pops = (self.first_return <= self.code) & (self.code < self.first_internal)
        self.labels = self.code * self.tops + self.top * self.pops
        """What an arc needs in order to be taken: its code, and for a return the stack's top."""
        rows_in_use = len(np.unique(self.labels * self.states + self.source))
        self.deterministic = rows_in_use == len(self.code)

        self.boolean, self.best = ring.is_boolean, ring.is_idempotent
        """With `best`, a word has the weight of its best run, not the sum of all."""
        self.numbers = [-ring.cost(w) if self.best else ring.number(w) for w in values]
        """What each `value` stands for: a distinct weight as a number, or with `best` its log."""
        if self.best and any(not -MAX_COST <= log <= MAX_COST for log in self.numbers):
            raise LimitError(
                f"a cost is past the limit of {MAX_COST:.0e}; ask for the exact weight"
            )
        distinct = np.array([widen(number, self.best) for number in self.numbers])
        self.weights: Floats = distinct.reshape(-1, 4)[self.value]
        negative, positive = (self.weights[:, 0] < 0).any(), (self.weights[:, 0] > 0).any()
        self.cancels = bool(negative and (positive if self.best else not self.deterministic))
        """Whether terms of opposite signs may be added."""

    def logs(self) -> Floats:
        """The log of each absolute weight, to within a few roundings even when it is near 0."""
        high, low, size, scale = self.weights.T
        logs: Floats = high if self.best else np.log(size) + low / high + scale * LOG_SCALE
        return logs
