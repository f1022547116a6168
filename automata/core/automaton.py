"""What an algorithm may ask of any automaton, whether it is written out or made on demand."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from onps.automata.weights import Semiring, Weight
from onps.automata.words import Alphabet

Label = Any
"""A state or a stack symbol: any hashable value but None."""

Move = tuple[Label, str, Label, Weight, Label | None]
"""A transition's source, symbol, target and weight, and the stack symbol that it pushes or pops."""


class Automaton(ABC):
    """A weighted VPA, given by where its runs start, how they move and where they end."""

    alphabet: Alphabet
    semiring: Semiring
    room = 1 << 16
    """How many moves a cache of them may hold, if they are made on demand."""

    @abstractmethod
    def starts(self) -> Iterable[tuple[Label, Weight]]:
        """The initial states, with their weights."""

    @abstractmethod
    def ending(self, state: Label) -> Weight | None:
        """The final weight of a state, or None for zero."""

    @abstractmethod
    def leaving(self, state: Label, top: Label | None = None) -> Sequence[Move]:
        """The returns from a state that pop `top`; with no `top`, its calls and internal moves."""

    def moves(self, state: Label, symbol: str, top: Label | None = None) -> Sequence[Move]:
        """Those of `leaving` that read this symbol."""
        return [move for move in self.leaving(state, top) if move[1] == symbol]
