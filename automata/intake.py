"""Validation of the parts from which a machine is made."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from onps.automata.errors import InputError, LimitError
from onps.automata.weights import Semiring, Weight
from onps.automata.words import Alphabet, Kind


class Intake:
    """Checks the parts given to `Machine`, reads their weights and collects their states."""

    def __init__(self, alphabet: Alphabet, ring: Semiring, states: Iterable[Hashable] | None):
        self.alphabet = alphabet
        self.ring = ring
        self.declared = states is not None
        self.states: dict[Hashable, None] = {}
        self.read: dict[str, Weight] = {}
        for state in () if states is None else states:
            if state in self.states:
                raise InputError(f"states: {state!r} is listed twice")
            self.states[state] = None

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
        # The iterable is read outside the `try`: a generator's own errors keep their words.
        for position, given in enumerate(transitions):
            try:
                key, weight = self._arc(given)
                arcs[key] = self.ring(self.ring.add(arcs[key], weight)) if key in arcs else weight
            except (InputError, LimitError) as error:
                raise type(error)(f"transitions[{position}]: {error}") from None
        return self._non_zero(arcs)

    def _arc(self, given: Sequence[Any]) -> tuple[Any, Weight]:
        if not 3 <= len(given) <= 5:
            raise InputError("a transition is (source, symbol, target[, weight[, stack]])")
        source, symbol, target = given[:3]
        weight, stack = (*given[3:], None, None)[:2]
        kind = self.alphabet.kind(symbol)
        if kind is None:
            raise InputError(f"the symbol {symbol!r} is not among the calls, returns or internals")
        if kind is Kind.INTERNAL and stack is not None:
            raise InputError(f"the internal symbol {symbol!r} cannot push or pop")
        if kind is not Kind.INTERNAL and stack is None:
            verb = "push" if kind is Kind.CALL else "pop"
            raise InputError(f"the {kind.name.lower()} {symbol!r} needs a stack symbol to {verb}")
        self._meet(source)
        self._meet(target)
        return (source, symbol, target, stack), self._weight(weight)

    def _meet(self, state: Hashable) -> None:
        if state not in self.states:
            if self.declared:
                raise InputError(f"unknown state {state!r}")
            self.states[state] = None

    def _weight(self, given: object) -> Weight:
        if not isinstance(given, str):
            return self.ring.one if given is None else self.ring(given)
        if given not in self.read:
            self.read[given] = self.ring(given)
        return self.read[given]

    def _non_zero(self, weights: dict[Any, Weight]) -> dict[Any, Weight]:
        return {key: weight for key, weight in weights.items() if not self.ring.is_zero(weight)}
