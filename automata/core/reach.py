"""Which states some history of an automaton reaches, when no word is wanted.

It finds the summaries of `Search`, but keeps all those that end in one state as the bits of an
integer. So a move is taken once for many entries, and the order of lengths is lost.
"""

from collections import deque
from collections.abc import Iterator

from onps.automata.budget import Budget
from onps.automata.core.automaton import Automaton, Label
from onps.automata.core.naming import Numbering

_OUTERMOST = 1
_BITS_A_UNIT = 1024


class Reach:
    """Iterating yields once each state that a well-matched word leads to from an initial one.

    The automaton is asked for just the moves that some prefix can take.
    """

    def __init__(self, automaton: Automaton, budget: Budget) -> None:
        self.automaton, self.budget = automaton, budget
        self._numbers = Numbering[Label | None]([None])
        self._entries: dict[Label, int] = {}
        """For each state, the set of entries from which it is reached."""
        self._entered: dict[Label, int] = {}
        """For each stack symbol, the entries of the calls that push it."""
        self._outers: dict[tuple[Label, int], int] = {}
        """For each stack symbol and entry, the entries of the frames that make such a call."""
        self._waiting: deque[Label] = deque()
        self._queued: set[Label] = set()

    def __iter__(self) -> Iterator[Label]:
        for state, _ in self.automaton.starts():
            self._add(state, _OUTERMOST)
        found = set()
        while self._waiting:
            # The states and the stack symbols that have changed since returns were last taken.
            states: dict[Label, None] = {}
            tops: set[Label] = set()
            while self._waiting:
                self._queued.remove(state := self._waiting.popleft())
                states[state] = None
                if self._entries[state] & _OUTERMOST and state not in found:
                    found.add(state)
                    yield state
                self._go_on(state, tops)
            for top in self._entered:
                self._go_back(top, list(self._entries if top in tops else states))

    def _add(self, state: Label, entries: int) -> None:
        known = self._entries.get(state, 0)
        if (grown := known | entries) != known:
            units = (each.bit_length() // _BITS_A_UNIT for each in (grown, known))
            self.budget.spend((not known) + next(units) - next(units))
            self._entries[state] = grown
            if state not in self._queued:
                self._queued.add(state)
                self._waiting.append(state)

    def _go_on(self, state: Label, tops: set[Label]) -> None:
        entries, moves = self._entries[state], self.automaton.leaving(state)
        self.budget.work(1 + len(moves) // 4)
        for _, _, target, _, top in moves:
            if top is None:
                self._add(target, entries)
                continue
            entry = self._numbers[target]
            known = self._outers.get((top, entry), 0)
            if entries & ~known:
                self._outers[top, entry] = known | entries
                self._entered[top] = self._entered.get(top, 0) | 1 << entry
                tops.add(top)
                self._add(target, 1 << entry)

    def _go_back(self, top: Label, states: list[Label]) -> None:
        entered, outers = self._entered[top], dict[int, int]()
        self.budget.work(1 + len(states) // 8)
        for state in states:
            if inner := self._entries[state] & entered:
                for move in self.automaton.leaving(state, top):
                    if inner not in outers:
                        outers[inner] = self._callers(top, inner)
                    self._add(move[2], outers[inner])

    def _callers(self, top: Label, entries: int) -> int:
        self.budget.work(entries.bit_count())
        outers = 0
        while entries:
            entry = entries.bit_length() - 1
            outers |= self._outers[top, entry]
            entries ^= 1 << entry
        return outers
