"""Removing the silent arcs that empty rules, unit rules and repetitions leave.

Where silent arcs lead from p to q, either p gets a copy of q's arcs, or each arc into p also goes
to q. Copying keeps a deterministic grammar's machine deterministic, so it is chosen unless q has
many more arcs than come into p. Either way alone makes some common grammars quadratic.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from onps.automata.budget import Budget
from onps.automata.core.automaton import Move
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.errors import InputError
from onps.automata.linear.elimination import LinearSystem
from onps.automata.weights import Semiring, Weight
from onps.automata.words import Alphabet

END = 0
"""The state in which every frame ends, and the whole word."""

_ALWAYS_COPIED = 32  # arcs

_Sum = dict[int, Weight]
_DraftState = tuple[int, bool]
"""A state of the draft, and whether it has the copies or only its own arcs."""


class DraftArc(NamedTuple):
    """A silent arc has no symbol. A call pushes its return, and the state that follows that."""

    symbol: str | None
    target: int
    weight: Weight
    top: tuple[str, int] | None = None


class Draft:
    """A machine with silent arcs and without returns, which all leave `END`."""

    def __init__(self, alphabet: Alphabet, ring: Semiring, budget: Budget) -> None:
        self.alphabet, self.ring, self.budget = alphabet, ring, budget
        self.names: list[str] = []
        self.arcs: list[list[DraftArc]] = []
        self._shortcuts: dict[int, tuple[int, Weight]] = {}

    def add(self, name: str, arcs: list[DraftArc]) -> None:
        """Adds the next state."""
        self.budget.spend(1 + len(arcs))
        self.names.append(name)
        self.arcs.append(arcs)

    def machine(self, start: int) -> Machine:
        ring = self.ring
        start, factor = self._skip(start)
        arcs = [[*map(self._shortened, own)] for own in self.arcs]
        spoken = [[arc for arc in own if arc.symbol] for own in arcs]
        tops = dict.fromkeys(arc.top for own in spoken for arc in own if arc.top)
        spoken[END] = [DraftArc(top[0], top[1], ring.one, top) for top in tops]
        arriving = Counter([start, *(arc.target for own in spoken for arc in own)])
        copied: dict[_DraftState, _Sum] = {}
        entries: dict[int, list[tuple[_DraftState, Weight]]] = {}
        for state, closure in self._closures(arcs, [*arriving]).items():
            most = _ALWAYS_COPIED + 2 * arriving[state]
            parts = {q: w for q, w in closure.items() if q == state or len(spoken[q]) <= most}
            entries[state] = [((q, False), w) for q, w in closure.items() if q not in parts]
            if parts:
                is_plain = parts == {state: ring.one}
                copied[state, not is_plain] = parts
                entries[state].append(((state, not is_plain), ring.one))
        states: Numbering[_DraftState] = Numbering(state for state, _ in entries[start])
        final: _Sum = {}
        moves: list[Move] = []
        for source, key in enumerate(states.things):  # the list grows as states are met
            for part, weight in copied.get(key, {key[0]: ring.one}).items():
                if part == END:
                    final[source] = weight
                for arc in spoken[part]:
                    self.budget.spend(len(entries[arc.target]))
                    so_far = ring.multiply(weight, arc.weight)
                    for target, last in entries[arc.target]:
                        total = ring.multiply(so_far, last)
                        moves.append((source, arc.symbol or "", states[target], total, arc.top))
        names = [*self._distinct_names(states.things)]
        return Machine(
            self.alphabet,
            {names[states[state]]: ring.multiply(factor, w) for state, w in entries[start]},
            {names[state]: weight for state, weight in final.items()},
            ((names[p], symbol, names[q], w, top) for p, symbol, q, w, top in moves),
            weights=ring,
        )

    def _distinct_names(self, states: list[_DraftState]) -> Iterator[str]:
        counts: Counter[str] = Counter()
        for state, _ in states:
            counts[name := self.names[state]] += 1
            yield name if counts[name] == 1 else f"{name}.{counts[name]}"

    def _skip(self, state: int) -> tuple[int, Weight]:
        """Where a chain of states that have just one silent arc each ends, and its weight."""
        chain, arcs = [], self.arcs
        while state not in self._shortcuts and len(arcs[state]) == 1 and not arcs[state][0].symbol:
            chain.append(state)
            state = arcs[state][0].target
        state, weight = self._shortcuts.get(state, (state, self.ring.one))
        for link in reversed(chain):
            weight = self.ring.multiply(arcs[link][0].weight, weight)
            self._shortcuts[link] = state, weight
        return state, weight

    def _shortened(self, arc: DraftArc) -> DraftArc:
        multiply, (target, weight) = self.ring.multiply, self._skip(arc.target)
        if arc.top is None:
            return DraftArc(arc.symbol, target, multiply(arc.weight, weight))
        after, later = self._skip(arc.top[1])
        weight = multiply(multiply(arc.weight, weight), later)
        return DraftArc(arc.symbol, target, weight, (arc.top[0], after))

    def _closures(self, arcs: list[list[DraftArc]], wanted: list[int]) -> dict[int, _Sum]:
        """The sum of the silent paths from each wanted state to each that reads or ends.

        The constant term ~q stands for stopping at q. The answers are rows of their own, so that
        those of the other states are never worked out.
        """
        ring, size = self.ring, len(arcs)
        rows: dict[int, _Sum] = {size + state: {state: ring.one} for state in wanted}
        for state, own in enumerate(arcs):
            stops = state == END or any(arc.symbol for arc in own)
            row = rows[state] = {~state: ring.one} if stops else {}
            for symbol, target, weight, _ in own:
                if symbol is None:
                    row[target] = ring.add(row[target], weight) if target in row else weight
        system = LinearSystem(rows, ring)
        system.watch(size + state for state in wanted)
        for state, fill in system.pivots():
            self.budget.work(fill)
            if not system.eliminate(state):
                raise InputError(
                    f"{self.names[state]} can repeat without reading a symbol, and the {ring.name} "
                    "weights of those derivations have no finite sum; lower the weights of its "
                    "empty and unit rules, or use %weights boolean"
                )
            self.budget.spend(system.created)
            system.created = 0
        return {p: {~q: weight for q, weight in rows[size + p].items()} for p in wanted}
