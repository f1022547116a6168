"""A machine as columns of numbers, from which each engine builds its own tables."""

from fractions import Fraction

import numpy as np

from onps.automata.errors import InputError, LimitError
from onps.automata.machine import Machine
from onps.automata.runtime.batch import Floats
from onps.automata.runtime.wide import LOG_SCALE, widen
from onps.automata.weights import BOOLEAN, TROPICAL, Weight

MAX_COST = 10**100
"""The largest absolute value of a tropical weight. Sums of such costs cannot overflow."""


class Arcs:
    """The transitions, followed by the initial and final weights as arcs on two more codes.

    An arc on `start` leads from state 0 to an initial state, and one on `end` from a final state
    to state 0. Stack symbols count from 1, and 0 means none.
    """

    def __init__(self, machine: Machine) -> None:
        ring, alphabet, index = machine.semiring, machine.alphabet, machine.index
        if not ring.has_logarithm:
            raise InputError(
                f"{ring.name} weights have no logarithm, so they do not run compiled; "
                "ask for the exact weight, with Machine.weight or --exact"
            )
        self.states = max(len(index), 1)
        self.tops = len(machine.stack_symbols) + 1
        self.first_return = len(alphabet.calls)
        self.first_internal = self.first_return + len(alphabet.returns)
        self.unknown = len(alphabet.symbols)
        self.start, self.end = self.unknown + 1, self.unknown + 2
        codes = {symbol: code for code, symbol in enumerate(alphabet.symbols)}
        tops = {top: number for number, top in enumerate((None, *machine.stack_symbols))}
        rows = [
            (index[p], codes[a], index[q], tops[top]) for p, a, q, _, top in machine.transitions
        ]
        rows += [(0, self.start, index[state], 0) for state in machine.initial]
        rows += [(index[state], self.end, 0, 0) for state in machine.final]
        columns = np.array(rows, np.int64).reshape(-1, 4).T.copy()
        self.source, self.code, self.target, self.top = columns
        self.pops = (self.first_return <= self.code) & (self.code < self.first_internal)
        self.labels = self.code * self.tops + self.top * self.pops
        """What an arc needs in order to be taken: its code, and for a return the stack's top."""
        rows_in_use = len(np.unique(self.labels * self.states + self.source))
        self.deterministic = rows_in_use == len(self.code)

        self.exact: list[Weight] = [move.weight for move in machine.transitions]
        self.exact += [*machine.initial.values(), *machine.final.values()]
        self.boolean = ring == BOOLEAN
        self.best = ring in (BOOLEAN, TROPICAL)
        """Whether a word has the weight of its best run, not the sum of all."""
        self.weights = _widen_all(_log_weights(self.exact) if self.best else self.exact, self.best)
        negative, positive = (self.weights[:, 0] < 0).any(), (self.weights[:, 0] > 0).any()
        self.cancels = bool(negative and (positive if self.best else not self.deterministic))
        """Whether terms of opposite signs may be added."""

    def logs(self) -> Floats:
        """The log of each absolute weight, to within a few roundings even when it is near 0."""
        high, low, size, scale = self.weights.T
        logs: Floats = high if self.best else np.log(size) + low / high + scale * LOG_SCALE
        return logs


def _log_weights(weights: list[Weight]) -> list[Fraction | float]:
    logs = [0 if weight is True else -weight for weight in weights]
    if any(abs(log) > MAX_COST for log in logs):
        raise LimitError(f"a cost is past the limit of {MAX_COST:.0e}; ask for the exact weight")
    return logs


def _widen_all(weights: list[Fraction | float], best: bool) -> Floats:
    """Most large machines have few distinct weights, and each is converted once."""
    distinct: dict[Fraction | float, int] = {}
    places = [distinct.setdefault(weight, len(distinct)) for weight in weights]
    return np.array([widen(weight, best) for weight in distinct]).reshape(-1, 4)[places]
