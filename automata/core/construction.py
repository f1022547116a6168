"""Automata that are made on demand, such as products and subset constructions."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from onps.automata.budget import Budget
from onps.automata.core.automaton import Automaton, Label, Move
from onps.automata.core.machine import Machine
from onps.automata.core.search import Search
from onps.automata.weights import Semiring
from onps.automata.words import Alphabet


class Construction(Automaton):
    """An `Automaton` that makes each move once, when it is first asked for, and pays for it."""

    def __init__(self, alphabet: Alphabet, semiring: Semiring, budget: Budget) -> None:
        self.alphabet, self.semiring, self.budget = alphabet, semiring, budget
        self._made: dict[tuple[Label, Label | None], list[Move]] = {}

    @abstractmethod
    def make(self, state: Label, top: Label | None) -> Iterator[Move]:
        """The moves that `leaving` gives."""

    def leaving(self, state: Label, top: Label | None = None) -> Sequence[Move]:
        if (moves := self._made.get((state, top))) is None:
            self.budget.spend()
            moves = self._made[state, top] = []
            for move in self.make(state, top):
                self.budget.spend()
                moves.append(move)
        return moves

    def outermost(self) -> list[Label]:
        """The states that well-matched words lead to. Finding them makes every reachable move."""
        return [state for entry, state in Search(self, self.budget) if entry is None]

    def build(self) -> Machine:
        """The states and moves that some prefix of a well-matched word reaches."""
        outermost = self.outermost()
        return Machine(
            self.alphabet,
            dict(self.starts()),
            {state: weight for state in outermost if (weight := self.ending(state)) is not None},
            (move for moves in self._made.values() for move in moves),
            weights=self.semiring,
        )
