"""The deterministic machine that a signed one stands for, if there is a small one.

A state is the open call, if any, and a class of the well-matched words that may follow it: those
whose weights are in proportion however the word goes on and whatever came before the call (Mohri,
1997, for a WFA). If no word is negative, each such proportion is positive, as is each new weight.
"""

from collections.abc import Iterator
from fractions import Fraction

from flint import fmpq, fmpq_mat

from onps.automata.budget import Budget
from onps.automata.core.automaton import Label, Move
from onps.automata.core.construction import Construction
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.errors import LimitError
from onps.automata.prediction.signed.distribution import SignedDistribution
from onps.automata.prediction.signed.exact import flat
from onps.automata.prediction.signed.matrices import charge, identity
from onps.automata.weights import RATIONAL
from onps.automata.weights.base import exact_number

MAX_EXTRA_CLASSES = 200
"""How many more states than the signed machine its deterministic form may have."""


def deterministic_form(signed: SignedDistribution) -> Machine | None:
    """An equivalent machine with positive weights and one run for each word, if one is found."""
    if signed.approximate:
        return None
    try:
        machine = _Classes(signed).build()
    except LimitError:
        return None
    return machine if machine.is_positive else None


class _Classes(Construction):
    """A state is the number of a class, and a stack symbol is the state that a call left."""

    def __init__(self, signed: SignedDistribution) -> None:
        budget = Budget(signed.budget.limit, "determinising a signed machine")
        super().__init__(signed.machine.alphabet, RATIONAL, budget)
        self._signed, self._matrices, size = signed, signed.matrices, signed.matrices.size
        self._final = fmpq_mat(size, 1, signed.matrices.final)
        self._keys = Numbering[tuple[str | None, tuple[fmpq, ...]]]()
        self._values: list[fmpq_mat] = []
        """For each class, a multiple of M(w) for one of its words; of α M(w) with no open call."""

    def _futures(self, call: str | None, value: fmpq_mat) -> list[fmpq]:
        """Numbers that determine the weights of all the ways to complete a word, and no more."""
        matrices, size = self._matrices, self._matrices.size
        if self._signed.machine.is_wfa:  # it is minimal
            charge(self.budget, size**2 * (1 + value[0, 0].height_bits() // 64))
            return list(value.entries())
        words, coordinates = self._signed.basis
        charge(self.budget, len(words) * size**3 * (1 + 3 * len(matrices.brackets)))
        if call is None:
            return [(value * word * self._final)[0, 0] for word in words]
        ends = [matrices.pairs([call], [symbol]) for symbol in self.alphabet.returns]
        nests = [matrices.nest(value * word, pairs) for pairs in ends if pairs for word in words]
        return list((flat(nests) * coordinates).entries()) if nests else []

    def _class(self, call: str | None, value: fmpq_mat) -> tuple[int, Fraction] | None:
        """The class, and the value's ratio to that of the class; None if it has no future."""
        futures = self._futures(call, value)
        if (ratio := next((abs(each) for each in futures if each), None)) is None:
            return None
        if (state := self._keys[call, tuple(x / ratio for x in futures)]) == len(self._values):
            if state >= self._matrices.size + MAX_EXTRA_CLASSES:
                raise LimitError("the machine has no small deterministic form")
            self._values.append(value / ratio)
        return state, exact_number(ratio)

    def starts(self) -> list[tuple[int, Fraction]]:
        found = self._class(None, fmpq_mat(1, self._matrices.size, self._matrices.initial))
        return [found] if found else []

    def ending(self, state: int) -> Fraction | None:
        return exact_number((self._values[state] * self._final)[0, 0]) or None

    def make(self, state: int, top: Label | None) -> Iterator[Move]:
        matrices, alphabet = self._matrices, self.alphabet
        (call, _), value = self._keys.things[state], self._values[state]
        if top is None:
            for symbol in filter(matrices.symbols.__contains__, alphabet.internals):
                if found := self._class(call, value * matrices.symbols[symbol][None]):
                    yield state, symbol, *found, None
            for symbol in alphabet.calls:
                if found := self._class(symbol, identity(matrices.size)):
                    yield state, symbol, *found, state
        elif call is not None:
            for symbol in alphabet.returns:
                nest = matrices.nest(value, matrices.pairs([call], [symbol]))
                if found := self._class(self._keys.things[top][0], self._values[top] * nest):
                    yield state, symbol, *found, top
