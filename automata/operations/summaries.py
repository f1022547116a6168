"""Which states a well-matched word can join: the search under trimming and shortest words.

A summary (e, q) says that some well-matched word leads from e to q. Only those are found whose e
is initial or is entered by a call that can be reached, as in the tabulation of Reps, Horwitz and
Sagiv (1995). They are settled in order of length, by Knuth's (1977) extension of Dijkstra's
algorithm to grammars. The automaton is asked for its moves as the search meets its states, so a
product or a subset construction is never built beyond what is reachable.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import Any, Protocol

from onps.automata.budget import Budget
from onps.automata.machine import Machine
from onps.automata.programs import Program
from onps.automata.weights import Weight
from onps.automata.words import Kind

State = Any
"""Any hashable value but None."""

Move = tuple[State, str, State, Weight, Hashable]
"""Source, symbol, target, weight, and the stack symbol or None: as `Machine` takes them."""

Summary = tuple[State | None, State]
"""The state in which the open frame was entered, or None outside every frame; the current state."""


class Automaton(Protocol):
    """A VPA whose moves are made on demand."""

    def initial(self) -> Iterable[tuple[State, Weight]]: ...

    def final(self, state: State) -> Weight | None:
        """The final weight, or None for zero."""

    def leaving(self, state: State) -> Iterable[Move]:
        """The moves on calls and on internal symbols."""

    def returning(self, state: State, top: Hashable) -> Iterable[Move]: ...


class Explicit:
    """A `Machine` as an `Automaton`."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._moves: dict[tuple[State, Hashable], list[Move]] = defaultdict(list)
        for move in machine.transitions:
            pops = machine.alphabet.kind(move.symbol) is Kind.RETURN
            self._moves[move.source, move.stack if pops else None].append(move)

    def initial(self) -> Iterable[tuple[State, Weight]]:
        return self.machine.initial.items()

    def final(self, state: State) -> Weight | None:
        return self.machine.final.get(state)

    def leaving(self, state: State) -> Iterable[Move]:
        return self._moves.get((state, None), ())

    def returning(self, state: State, top: Hashable) -> Iterable[Move]:
        return self._moves.get((state, top), ())


class Search:
    """Iterating yields each reachable summary once; those outside every frame, shortest first.

    With n states there are at most n(n + 1) summaries, and n for a WFA. Each is paid for from
    the budget.
    """

    def __init__(self, automaton: Automaton, budget: Budget) -> None:
        self.automaton = automaton
        self.budget = budget
        self.lengths: dict[Summary, int] = {}
        """The length of the shortest word known for each summary."""
        self.callers: dict[State, dict[Hashable, list[tuple[Summary, Move]]]] = {}
        """For each entry and pushed symbol, the settled summaries that call it, with the move."""
        self.ends: dict[State | None, list[State]] = defaultdict(list)
        """For each entry, the states of its settled summaries."""
        self._rules: dict[Summary, tuple[Any, ...]] = {}
        self._queue: list[tuple[int, int, Summary]] = []
        self._ticks = count()

    def __iter__(self) -> Iterator[Summary]:
        for state, _ in self.automaton.initial():
            self._offer((None, state), 0, ())
        while self._queue:
            length, _, summary = heappop(self._queue)
            if length == self.lengths[summary]:
                yield summary
                self._extend(summary, length)

    def _offer(self, summary: Summary, length: int, rule: tuple[Any, ...]) -> None:
        known = self.lengths.get(summary)
        if known is None:
            self.budget.spend()
        elif known <= length:
            return
        self.lengths[summary] = length
        self._rules[summary] = rule
        heappush(self._queue, (length, next(self._ticks), summary))

    def _extend(self, summary: Summary, length: int) -> None:
        entry, state = summary
        self.ends[entry].append(state)
        for top, callers in self.callers.get(entry, {}).items():
            for back in self.automaton.returning(state, top):
                for outer, call in callers:
                    self._close(outer, call, summary, back)
        for move in self.automaton.leaving(state):
            _, symbol, target, _, top = move
            if top is None:
                self._offer((entry, target), length + 1, (summary, (symbol,)))
                continue
            self.budget.spend()
            self.callers.setdefault(target, {}).setdefault(top, []).append((summary, move))
            self._offer((target, target), 0, ())
            for end in self.ends[target]:
                for back in self.automaton.returning(end, top):
                    self._close(summary, move, (target, end), back)

    def _close(self, outer: Summary, call: Move, inner: Summary, back: Move) -> None:
        length = self.lengths[outer] + self.lengths[inner] + 2
        self._offer((outer[0], back[2]), length, (outer, (call[1], inner, back[1])))

    def program(self, summary: Summary) -> Program:
        """A shortest word for a summary that has been yielded."""
        # Summaries are the pairs. A node of any other size is its own rule.
        return Program.from_derivation(
            summary, lambda node: self._rules[node] if len(node) == 2 else node
        )
