"""The pointwise product, and the scaffold of every construction that is built on demand."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.machine import Machine
from onps.automata.operations.scalars import common_semiring, times
from onps.automata.operations.summaries import Explicit, Move, Search, State
from onps.automata.weights import Semiring, Weight
from onps.automata.words import Alphabet


class Construction(ABC):
    """An `Automaton` that makes each move once, when it is first asked for, and pays for it."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._made: dict[tuple[State, Hashable], list[Move]] = {}

    @abstractmethod
    def initial(self) -> Iterable[tuple[State, Weight]]: ...

    @abstractmethod
    def final(self, state: State) -> Weight | None: ...

    @abstractmethod
    def make(self, state: State, top: Hashable) -> Iterator[Move]:
        """The returns that pop `top`; if it is None, the calls and the internal moves."""

    def moves(self, state: State, top: Hashable = None) -> Sequence[Move]:
        if (moves := self._made.get((state, top))) is None:
            self.budget.spend()
            moves = self._made[state, top] = []
            for move in self.make(state, top):
                self.budget.spend()
                moves.append(move)
        return moves

    def build(self, alphabet: Alphabet, ring: Semiring) -> Machine:
        """The states and moves that some prefix of a well-matched word reaches."""
        outermost = [state for entry, state in Search(self, self.budget) if entry is None]
        return Machine(
            alphabet,
            dict(self.initial()),
            {state: weight for state in outermost if (weight := self.final(state)) is not None},
            (move for moves in self._made.values() for move in moves),
            weights=ring,
        )


class _Product(Construction):
    def __init__(self, left: Machine, right: Machine, budget: Budget) -> None:
        super().__init__(budget)
        self.ring = common_semiring(left, right)
        self.left = Explicit(left)
        self.right = right

    def initial(self) -> Iterator[tuple[State, Weight]]:
        for first, weight in self.left.initial():
            for second, other in self.right.initial.items():
                yield (first, second), times(self.ring, weight, other)

    def final(self, state: State) -> Weight | None:
        weight, other = self.left.final(state[0]), self.right.final.get(state[1])
        return None if weight is None or other is None else times(self.ring, weight, other)

    def make(self, state: State, top: Any) -> Iterator[Move]:
        tops = top or (None, None)
        moves = self.left.moves(state[0], tops[0])
        self.budget.work(len(moves))
        for _, symbol, target, weight, stack in moves:
            for other in self.right.moves(state[1], symbol, tops[1]):
                both = None if stack is None else (stack, other.stack)
                value = times(self.ring, weight, other.weight)
                yield state, symbol, (target, other.target), value, both


def product(left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The pointwise (Hadamard) product, (f ⊙ g)(w) = f(w) g(w).

    The two machines push and pop at the same places, so a state is a pair of states and a stack
    symbol a pair of stack symbols. Only reachable pairs are built.

    >>> from onps.automata import dyck
    >>> halves = dyck(1, symbol_weights={"c1": "1/2"})
    >>> product(halves, halves).weight("c1 c1 r1 r1".split())
    Fraction(1, 16)
    """
    alphabet = left.alphabet | right.alphabet
    return _Product(left, right, Budget(budget, "the product")).build(alphabet, left.semiring)
