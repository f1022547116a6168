"""The forward step, in any semiring: the one place where exact code moves a set of runs.

Inside an open frame the runs are summed in a sparse matrix, whose row is the state in which the
frame was entered and whose column is the current state. A call saves the runs that reach it and
starts a new matrix, and a return combines the two. So a step costs at most O(n) times the symbol's
transitions, and no set of stacks is ever built.

The semiring decides what is computed: a weight, the best run, a prefix's probability, or the set
of states of the subset construction. Products keep the order of the word.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any, Generic, NamedTuple

from onps.automata.budget import Budget
from onps.automata.core.automaton import Automaton, Label, Move
from onps.automata.weights.base import Semiring, W, Weight
from onps.automata.words import Kind

Cells = dict[tuple[Label | None, Label], W]
"""By entry and current state. Outside every frame the entry is None."""

Callers = dict[Label, dict[Label, dict[Label | None, W]]]
"""The runs up to a call, by the state that it enters, the symbol that it pushes and their entry."""


class Position(NamedTuple, Generic[W]):
    """The runs on a prefix. A step never changes one, so positions may share what is `below`."""

    cells: Cells[W]
    callers: Callers[W]
    """Those of the open frame."""
    below: "Position[W] | None" = None
    """The position at its call, less the cells; None outside every frame."""


class Forward(Generic[W]):
    """Steps an automaton in `ring`. `weigh` gives a move's weight there, by default its own."""

    def __init__(
        self,
        automaton: Automaton,
        ring: Semiring[W],
        weigh: Callable[[Move], W] = itemgetter(3),
        budget: Budget | None = None,
    ) -> None:
        self.automaton, self.ring, self.weigh, self.budget = automaton, ring, weigh, budget

    def start(self, lift: Callable[[Weight], W]) -> Position[W]:
        """The position before the first symbol. `lift` takes the initial weights into the ring."""
        return Position({(None, state): lift(w) for state, w in self.automaton.starts()}, {})

    def step(self, position: Position[W], symbol: str) -> Position[W] | None:
        """The position after a symbol of the alphabet, or None if no run reads it."""
        move = self.back if self.automaton.alphabet.kind(symbol) is Kind.RETURN else self.onward
        return move(position, symbol).get(symbol)

    def onward(self, position: Position[W], only: str | None = None) -> dict[str, Position[W]]:
        """The position after each call and internal symbol that some run reads, or `only` one."""
        add, multiply, weigh = self.ring.add, self.ring.multiply, self.weigh
        cells, callers, below = position
        after: dict[str, Position[W]] = {}
        for (entry, state), weight in cells.items():
            for move in self._moves(state, only, None):
                _, symbol, target, _, pushed = move
                if (ahead := after.get(symbol)) is None:
                    ahead = Position({}, callers, below)
                    ahead = after[symbol] = ahead if pushed is None else Position({}, {}, ahead)
                sums: dict[Any, W] = ahead.cells
                key: Any = entry, target
                if pushed is not None:
                    sums[target, target] = self.ring.one
                    sums, key = ahead.callers.setdefault(target, {}).setdefault(pushed, {}), entry
                term = multiply(weight, weigh(move))
                sums[key] = add(sums[key], term) if key in sums else term
        return after

    def back(self, position: Position[W], only: str | None = None) -> dict[str, Position[W]]:
        """The same for the returns: outer · Σ_γ C_γ · inner · R_γ, from the right."""
        add, multiply, weigh = self.ring.add, self.ring.multiply, self.weigh
        cells, callers, below = position
        if below is None:
            return {}
        exits: dict[tuple[str, Label, Label, Label], W] = {}
        for (entry, state), weight in cells.items():
            for top in callers.get(entry, ()):
                for move in self._moves(state, only, top):
                    way, term = (move[1], entry, top, move[2]), multiply(weight, weigh(move))
                    exits[way] = add(exits[way], term) if way in exits else term
        after: dict[str, Cells[W]] = defaultdict(dict)
        for (symbol, entry, top, target), weight in exits.items():
            sums, outers = after[symbol], callers[entry][top]
            if self.budget:
                self.budget.work(len(outers))
            for outer, before in outers.items():
                key, term = (outer, target), multiply(before, weight)
                sums[key] = add(sums[key], term) if key in sums else term
        return {symbol: Position(sums, *below[1:]) for symbol, sums in after.items()}

    def _moves(self, state: Label, only: str | None, top: Label | None) -> Sequence[Move]:
        automaton = self.automaton
        moves = automaton.leaving(state, top) if only is None else automaton.moves(state, only, top)
        if self.budget:
            self.budget.work(1 + len(moves))
        return moves

    def endings(self, position: Position[W]) -> Iterator[tuple[Label, W, Weight]]:
        """Each final state in which runs can stop, with their sum and its own final weight."""
        for (entry, state), weight in position.cells.items():
            if entry is None and (final := self.automaton.ending(state)) is not None:
                yield state, weight, final

    def total(self, position: Position[W], lift: Callable[[Weight], W]) -> W:
        """The weight of the word, were it to end here."""
        terms = (self.ring.multiply(w, lift(final)) for _, w, final in self.endings(position))
        return self.ring.sum(terms)

    def read(self, position: Position[W], word: Iterable[str]) -> Position[W]:
        """The position after some symbols. It has no cells if no run reads them."""
        for symbol in word:
            if (after := self.step(position, symbol)) is None:
                return Position({}, {})
            position = after
        return position


def sum_of_runs(automaton: Automaton, word: Iterable[str]) -> Weight:
    """α M(w) η, in the semiring's `working` one."""
    lift = automaton.semiring.lift
    forward = Forward(automaton, automaton.semiring.working, lambda move: lift(move[3]))
    return forward.total(forward.read(forward.start(lift), word), lift)


def only_run(automaton: Automaton, word: Iterable[str]) -> Counter[Weight] | None:
    """How often a deterministic automaton's accepting run uses each weight, if there is a run.

    With one run there is nothing to add, and powers are far cheaper than a product for each step.
    """
    uses: Counter[tuple[Label, str, Label | None]] = Counter()
    for state, initial in automaton.starts():
        stack: list[Label] = []
        for symbol in word:
            kind = automaton.alphabet.kind(symbol)
            key = state, symbol, stack.pop() if kind is Kind.RETURN and stack else None
            if not (moves := automaton.moves(*key)):
                return None
            uses[key] += 1
            state = moves[0][2]
            if kind is Kind.CALL:
                stack.append(moves[0][4])
        if not stack and (final := automaton.ending(state)) is not None:
            weights = Counter([initial, final])
            for key, count in uses.items():
                weights[automaton.moves(*key)[0][3]] += count
            return weights
    return None


def product_of_powers(ring: Semiring[W], powers: Mapping[W, int]) -> Weight:
    """Π weight^exponent, in the semiring's `working` one."""
    return ring.working.product(ring.working.power(ring.lift(w), n) for w, n in powers.items())
