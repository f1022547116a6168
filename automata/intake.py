"""Validation of the parts from which a machine is made."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

from onps.automata.errors import InputError, LimitError
from onps.automata.weights import Semiring, Weight
from onps.automata.words import Alphabet, Kind

MAX_STATES = 10_000_000


class Intake:
    """Checks the parts given to `Machine`, reads their weights and collects their states."""

    def __init__(self, alphabet: Alphabet, ring: Semiring, states: Iterable[Hashable] | None):
        self.alphabet = alphabet
        self.ring = ring
        self.declared = False
        self.states: dict[Hashable, None] = {}
        self.read: dict[str, Weight] = {}
        self.uses_stack = {symbol: bool(alphabet.kind(symbol)) for symbol in alphabet.symbols}
        for state in () if states is None else states:
            if state in self.states:
                raise InputError(f"states: {state!r} is listed twice")
            self._meet(state)
        self.declared = states is not None

    def vector(self, part: str, given: Mapping[Any, object]) -> dict[Hashable, Weight]:
        weights = {}
        for state, weight in given.items():
            try:
                self._meet(state)
                weights[state] = self._weight(weight)
            except (InputError, LimitError) as error:
                raise type(error)(f"{part}[{state!r}]: {error}") from None
        return self._non_zero(weights)

    def arcs(self, transitions: Iterable[Sequence[Any]]) -> dict[Any, Weight]:
        arcs: dict[Any, Weight] = {}
        states, uses_stack = self.states, self.uses_stack
        # The iterable is read outside the `try`: a generator's own errors keep their words.
        for position, given in enumerate(transitions):
            try:
                if not 3 <= (size := len(given)) <= 5:
                    raise InputError("a transition is (source, symbol, target[, weight[, stack]])")
                source, symbol, target = given[0], given[1], given[2]
                stack = given[4] if size == 5 else None
                if uses_stack.get(symbol) is not (stack is not None):
                    raise self._misuse(symbol)
                if source not in states or target not in states:
                    self._meet(source)
                    self._meet(target)
                key = source, symbol, target, stack
                weight = self._weight(given[3] if size > 3 else None)
                arcs[key] = self.ring(self.ring.add(arcs[key], weight)) if key in arcs else weight
            except (InputError, LimitError) as error:
                raise type(error)(f"transitions[{position}]: {error}") from None
        return self._non_zero(arcs)

    def _misuse(self, symbol: str) -> InputError:
        kind = self.alphabet.kind(symbol)
        if kind is None:
            return InputError(f"the symbol {symbol!r} is not among the calls, returns or internals")
        if kind is Kind.INTERNAL:
            return InputError(f"the internal symbol {symbol!r} cannot push or pop")
        verb = "push" if kind is Kind.CALL else "pop"
        return InputError(f"the {kind.name.lower()} {symbol!r} needs a stack symbol to {verb}")

    def _meet(self, state: Hashable) -> None:
        if state not in self.states:
            if self.declared:
                raise InputError(f"unknown state {state!r}")
            if len(self.states) == MAX_STATES:
                raise LimitError(f"the machine has more than the limit of {MAX_STATES:,} states")
            self.states[state] = None

    def _weight(self, given: object) -> Weight:
        if not isinstance(given, str):
            return self.ring.one if given is None else self.ring(given)
        if given not in self.read:
            self.read[given] = self.ring(given)
        return self.read[given]

    def _non_zero(self, weights: dict[Any, Weight]) -> dict[Any, Weight]:
        for key in [*compress(weights, map(self.ring.is_zero, weights.values()))]:
            del weights[key]
        return weights
