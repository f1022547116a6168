"""Which states a well-matched word can join: the search under trimming and shortest words.

A summary (e, q) says that some well-matched word leads from e to q. Only those are found whose e
is initial or is entered by a call that can be reached, as in the tabulation of Reps, Horwitz and
Sagiv (1995). They are settled in order of the shortest prefix that ends in them, by Knuth's (1977)
extension of Dijkstra's algorithm to grammars. The automaton is asked for its moves as the search
meets its states, so a short word is found without building the rest of a subset construction.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import Any

from onps.automata.budget import Budget
from onps.automata.core.automaton import Automaton, Label, Move
from onps.automata.core.machine import Machine
from onps.automata.programs import Program

Summary = tuple[Label | None, Label]
"""The state in which the open frame was entered, or None outside every frame; the current state."""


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
        self.callers: dict[Label, dict[Hashable, list[tuple[Summary, Move]]]] = {}
        """For each entry and pushed symbol, the settled summaries that call it, with the move."""
        self.ends: dict[Label | None, list[Label]] = defaultdict(list)
        """For each entry, the states of its settled summaries."""
        self._offsets: dict[Label | None, int] = {None: 0}
        """For each entry, the length of the shortest prefix that enters it."""
        self._rules: dict[Summary, tuple[Any, ...]] = {}
        self._queue: list[tuple[int, int, Summary]] = []
        self._ticks = count()

    def __iter__(self) -> Iterator[Summary]:
        for state, _ in self.automaton.starts():
            self._offer((None, state), 0, ())
        while self._queue:
            prefix, _, summary = heappop(self._queue)
            length = prefix - self._offsets[summary[0]]
            if length == self.lengths[summary] and self.admits(summary):
                yield summary
                self._extend(summary, length)

    def admits(self, summary: Summary) -> bool:
        """Whether a summary that is about to be settled is wanted. A subclass may prune here."""
        return True

    def _offer(self, summary: Summary, length: int, rule: tuple[Any, ...]) -> None:
        known = self.lengths.get(summary)
        if known is None:
            self.budget.spend()
        elif known <= length:
            return
        self.lengths[summary] = length
        self._rules[summary] = rule
        heappush(self._queue, (self._offsets[summary[0]] + length, next(self._ticks), summary))

    def _extend(self, summary: Summary, length: int) -> None:
        entry, state = summary
        self.ends[entry].append(state)
        steps = 0
        for top, callers in self.callers.get(entry, {}).items():
            backs = self.automaton.leaving(state, top)
            steps += 1 + len(backs) * len(callers)
            for back in backs:
                for outer, call in callers:
                    self._close(outer, call, summary, back)
        for move in self.automaton.leaving(state):
            _, symbol, target, _, top = move
            steps += 1
            if top is None:
                self._offer((entry, target), length + 1, (summary, (symbol,)))
            else:
                self._call(summary, move)
        self.budget.work(steps)

    def _call(self, outer: Summary, call: Move) -> None:
        _, _, entry, _, top = call
        self.budget.spend()
        self.callers.setdefault(entry, {}).setdefault(top, []).append((outer, call))
        self._offsets.setdefault(entry, self._offsets[outer[0]] + self.lengths[outer] + 1)
        self._offer((entry, entry), 0, ())
        steps = 0
        for end in self.ends[entry]:
            backs = self.automaton.leaving(end, top)
            steps += 1 + len(backs)
            for back in backs:
                self._close(outer, call, (entry, end), back)
        self.budget.work(steps)

    def _close(self, outer: Summary, call: Move, inner: Summary, back: Move) -> None:
        length = self.lengths[outer] + self.lengths[inner] + 2
        self._offer((outer[0], back[2]), length, (outer, (call[1], inner, back[1])))

    def shortest_word(self) -> Program | None:
        """Search only as far as a shortest word that has an accepting run."""
        for summary in self:
            if summary[0] is None and self.automaton.ending(summary[1]) is not None:
                return Program.from_derivation(summary, self._rule)
        return None

    def _rule(self, node: tuple[Any, ...]) -> tuple[Any, ...]:
        """Summaries are the pairs. A node of any other size is its own rule."""
        return self._rules[node] if len(node) == 2 else node


def search_machine(machine: Machine, budget: int, task: str) -> Search:
    """A search whose budget counts only what goes beyond the size of the machine itself."""
    meter = Budget(budget, task, "pairs of states")
    meter.spent = -2 * (len(machine.states) + len(machine.transitions))
    return Search(machine, meter)
