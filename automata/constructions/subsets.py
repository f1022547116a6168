"""The subset construction for VPAs (Alur and Madhusudan, 2004), made on demand.

A deterministic state is a set of summaries: pairs of the state in which the open frame was
entered and the current state. A call saves the set and the symbol on the stack, and the return
joins the saved set to the one that the frame's contents reached. A VPA with n states has at most
2^(n(n+1)) such sets. A WFA never opens a frame, so this is then Rabin and Scott's construction.
"""

from collections.abc import Iterator

from onps.automata.budget import Budget
from onps.automata.core.automaton import Automaton, Label, Move
from onps.automata.core.construction import Construction
from onps.automata.core.forward import Cells, Forward, Position
from onps.automata.core.naming import Numbering
from onps.automata.core.search import Summary
from onps.automata.weights import BOOLEAN
from onps.automata.words import Alphabet, Kind

SavedCall = tuple[int, str]
"""A deterministic stack symbol: the number of the set before a call, and the call."""

EMPTY = 0
"""The number of the empty set, from which nothing is accepted."""


class Subsets:
    """Numbers the sets of summaries of a Boolean automaton, which are its `Forward` cells."""

    def __init__(self, automaton: Automaton, budget: Budget) -> None:
        self._forward = Forward(automaton, BOOLEAN, budget=budget)
        self._budget = budget
        self._sets: Numbering[frozenset[Summary]] = Numbering([frozenset()])
        self._steps: dict[tuple[int, SavedCall | None], dict[str, int]] = {}
        self._calls: dict[SavedCall, Position[bool] | None] = {}
        self.start = self._number(self._forward.start(bool).cells)

    def accepts(self, number: int) -> bool:
        return self._forward.total(self._position(number), bool)

    def steps(self, number: int, saved: SavedCall | None) -> dict[str, int]:
        """The next set for each return, or with nothing `saved` for each other symbol.

        A symbol that is left out leads to the empty set.
        """
        if (number, saved) not in self._steps:
            forward, here = self._forward, self._position(number)
            if saved is None:
                after = forward.onward(here)
            else:
                if saved not in self._calls:
                    self._calls[saved] = forward.step(self._position(saved[0]), saved[1])
                called = self._calls[saved]
                after = forward.back(called._replace(cells=here.cells)) if called else {}
            self._budget.spend(1 + len(after))
            # Sorted, so that the numbers do not depend on the order in which sets are stored.
            self._steps[number, saved] = {s: self._number(after[s].cells) for s in sorted(after)}
        return self._steps[number, saved]

    def _position(self, number: int) -> Position[bool]:
        return Position(dict.fromkeys(self._sets.things[number], True), {})

    def _number(self, cells: Cells[bool]) -> int:
        if (members := frozenset(cells)) not in self._sets:
            self._budget.spend(len(members))
        return self._sets[members]


class Deterministic(Construction):
    """The subset construction. Its complement keeps the empty set, and flips acceptance."""

    def __init__(self, automaton: Automaton, budget: Budget, *, complement: bool) -> None:
        super().__init__(automaton.alphabet, BOOLEAN, budget)
        self.subsets, self.complement = Subsets(automaton, budget), complement

    def starts(self) -> list[tuple[Label, bool]]:
        return [(self.subsets.start, True)]

    def ending(self, state: Label) -> bool | None:
        return self.subsets.accepts(state) != self.complement or None

    def make(self, state: Label, top: Label) -> Iterator[Move]:
        steps, alphabet = self.subsets.steps(state, top), self.alphabet
        possible = alphabet.returns if top else alphabet.calls + alphabet.internals
        for symbol in possible if self.complement else steps:
            stack = (state, symbol) if alphabet.kind(symbol) is Kind.CALL else top
            yield state, symbol, steps.get(symbol, EMPTY), True, stack


class Difference(Construction):
    """A − B. Only B is determinised, and only along A's runs."""

    def __init__(
        self, left: Automaton, right: Automaton, alphabet: Alphabet, budget: Budget
    ) -> None:
        super().__init__(alphabet, BOOLEAN, budget)
        self.left, self.right = left, Subsets(right, budget)

    def starts(self) -> Iterator[tuple[Label, bool]]:
        return (((state, self.right.start), True) for state, _ in self.left.starts())

    def ending(self, state: Label) -> bool | None:
        return (self.left.ending(state[0]) and not self.right.accepts(state[1])) or None

    def make(self, state: Label, top: Label) -> Iterator[Move]:
        source, number = state
        popped, saved = top or (None, None)
        for _, symbol, target, _, pushed in self.left.leaving(source, popped):
            after = self.right.steps(number, saved).get(symbol, EMPTY)
            stack = top if top or pushed is None else (pushed, (number, symbol))
            yield state, symbol, (target, after), True, stack
