"""The subset construction for VPAs (Alur and Madhusudan, 2004), made on demand.

A deterministic state is a set of summaries: pairs of the state in which the open frame was
entered and the current state. A call saves the set and the symbol on the stack, and the return
joins the saved set to the one that the frame's contents reached. A VPA with n states has at most
2^(n(n+1)) such sets. A WFA never opens a frame, so this is then Rabin and Scott's construction.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from onps.automata.budget import Budget
from onps.automata.machine import Machine
from onps.automata.operations.products import Construction
from onps.automata.operations.summaries import Explicit, Move, State, Summary
from onps.automata.words import Alphabet, Kind

Saved = tuple[int, str]
"""A deterministic stack symbol: the number of the set before a call, and the call."""

EMPTY = 0
"""The number of the empty set, from which nothing is accepted."""


class Subsets:
    """Numbers the sets of summaries of a Boolean machine as they are met."""

    def __init__(self, machine: Machine, budget: Budget) -> None:
        self._machine = machine
        self._explicit = Explicit(machine)
        self._budget = budget
        self._sets: list[frozenset[Summary]] = [frozenset()]
        self._numbers = {self._sets[EMPTY]: EMPTY}
        self._steps: dict[tuple[int, Saved | None], dict[str, int]] = {}
        self._calls: dict[Saved, dict[State, dict[str | None, set[State | None]]]] = {}
        self.start = self._number((None, state) for state in machine.initial)

    def accepts(self, number: int) -> bool:
        return any(state in self._machine.final for _, state in self._sets[number])

    def steps(self, number: int, saved: Saved | None) -> dict[str, int]:
        """The next set for each return, or with nothing `saved` for each other symbol.

        A symbol that is left out leads to the empty set.
        """
        if (number, saved) not in self._steps:
            images: dict[str, set[Summary]] = defaultdict(set)
            members = self._sets[number]
            for symbol, summary in self._back(members, saved) if saved else self._on(members):
                images[symbol].add(summary)
            self._budget.spend(1 + len(images))
            # Sorted, so that the numbers do not depend on the order in which sets are stored.
            self._steps[number, saved] = {s: self._number(images[s]) for s in sorted(images)}
        return self._steps[number, saved]

    def _on(self, members: Iterable[Summary]) -> Iterator[tuple[str, Summary]]:
        for entry, state in members:
            moves = self._explicit.moves(state)
            self._budget.work(1 + len(moves))
            for _, symbol, target, _, top in moves:
                yield symbol, (entry if top is None else target, target)

    def _back(self, members: Iterable[Summary], saved: Saved) -> Iterator[tuple[str, Summary]]:
        callers = self._callers(saved)
        for entry, state in members:
            steps = 1
            for top, outer_entries in callers.get(entry, {}).items():
                for _, symbol, target, _, _ in self._explicit.moves(state, top):
                    steps += len(outer_entries)
                    yield from ((symbol, (outer, target)) for outer in outer_entries)
            self._budget.work(steps)

    def _callers(self, saved: Saved) -> dict[State, dict[str | None, set[State | None]]]:
        """For each state that the call enters and symbol that it pushes, the entries outside."""
        if saved not in self._calls:
            table = self._calls[saved] = {}
            for entry, state in self._sets[saved[0]]:
                moves = self._machine.moves(state, saved[1])
                self._budget.work(1 + len(moves))
                for move in moves:
                    table.setdefault(move.target, {}).setdefault(move.stack, set()).add(entry)
        return self._calls[saved]

    def _number(self, summaries: Iterable[Summary]) -> int:
        members = frozenset(summaries)
        if members not in self._numbers:
            self._budget.spend(len(members))
            self._numbers[members] = len(self._sets)
            self._sets.append(members)
        return self._numbers[members]


class Deterministic(Construction):
    """The subset construction. Its complement keeps the empty set, and flips acceptance."""

    def __init__(self, machine: Machine, budget: Budget, *, complement: bool) -> None:
        super().__init__(budget)
        self.subsets = Subsets(machine, budget)
        self.alphabet: Alphabet = machine.alphabet
        self.complement = complement

    def initial(self) -> list[tuple[State, bool]]:
        return [(self.subsets.start, True)]

    def final(self, state: State) -> bool | None:
        return self.subsets.accepts(state) != self.complement or None

    def make(self, state: State, top: Any) -> Iterator[Move]:
        steps, alphabet = self.subsets.steps(state, top), self.alphabet
        possible = alphabet.returns if top else alphabet.calls + alphabet.internals
        for symbol in possible if self.complement else steps:
            stack = (state, symbol) if alphabet.kind(symbol) is Kind.CALL else top
            yield state, symbol, steps.get(symbol, EMPTY), True, stack


class Differences(Construction):
    """The union of A − B over pairs (A, B). Only B is determinised, and only along A's runs."""

    def __init__(self, pairs: Sequence[tuple[Machine, Machine]], budget: Budget) -> None:
        super().__init__(budget)
        self.sides = [(Explicit(left), Subsets(right, budget)) for left, right in pairs]

    def initial(self) -> Iterator[tuple[State, bool]]:
        for side, (left, right) in enumerate(self.sides):
            yield from (((side, state, right.start), True) for state, _ in left.initial())

    def final(self, state: State) -> bool | None:
        left, right = self.sides[state[0]]
        return (left.final(state[1]) and not right.accepts(state[2])) or None

    def make(self, state: State, top: Any) -> Iterator[Move]:
        side, source, number = state
        left, right = self.sides[side]
        popped, saved = top or (None, None)
        for _, symbol, target, _, pushed in left.moves(source, popped):
            after = right.steps(number, saved).get(symbol, EMPTY)
            stack = top if top or pushed is None else (pushed, (number, symbol))
            yield state, symbol, (side, target, after), True, stack
