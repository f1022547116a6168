"""A WFA beside a VPA, whose calls and returns the WFA reads as ordinary symbols.

The WFA's function is the sum of two parts. On well-matched words it is that of a VPA which ignores
its stack. On the other words every VPA is zero, so what matters is only whether the WFA is too.
"""

from collections.abc import Iterator
from typing import Any

from onps.automata.budget import Budget
from onps.automata.machine import Machine
from onps.automata.operations.products import Construction
from onps.automata.operations.summaries import Explicit, Move, State
from onps.automata.weights import Weight
from onps.automata.words import Alphabet

_BROKEN = -1
"""The height after a return that no call matches."""


def reads_flat(machine: Machine, other: Machine) -> bool:
    """Whether the machine is a WFA, and has a symbol that is a call or a return of the other."""
    return machine.is_wfa and any(map(other.alphabet.kind, machine.alphabet.symbols))


def well_matched_part(machine: Machine, other: Machine) -> Machine:
    """The machine as it is, or if it `reads_flat`, the VPA with its weights on the words that are
    well matched in the other's alphabet.

    >>> from onps.automata import dyck
    >>> well_matched_part(dyck(2, depth=1), dyck(2))
    <VPA, rational: 3 states, 1 stack symbol, 4 symbols, 4 transitions>
    """
    if not reads_flat(machine, other):
        return machine
    theirs = other.alphabet
    internals = (symbol for symbol in machine.alphabet.symbols if not theirs.kind(symbol))
    return Machine(
        Alphabet(theirs.calls, theirs.returns, internals),
        machine.initial,
        machine.final,
        [
            (*move[:4], "frame" if theirs.kind(move.symbol) else None)
            for move in machine.transitions
        ],
        weights=machine.semiring,
        states=machine.states,
    )


class IllMatched(Construction):
    """A WFA on the words that are ill matched in an alphabet and stay below height 2n.

    That is high enough. Prefixes u and suffixes v shorter than n span the Hankel matrix, or for
    Boolean weights reach every useful state. If all the words u v and u a v that have weight are
    well matched, each basis vector or state has one height, which every symbol changes as its kind
    says. Then no ill-matched word has weight.
    """

    def __init__(self, machine: Machine, alphabet: Alphabet, budget: Budget) -> None:
        super().__init__(budget)
        self.machine, self.alphabet = Explicit(machine), alphabet
        self.ceiling = 2 * len(machine.states)

    def initial(self) -> Iterator[tuple[State, Weight]]:
        return (((state, 0), weight) for state, weight in self.machine.initial())

    def final(self, state: State) -> Weight | None:
        return self.machine.final(state[0]) if state[1] else None

    def make(self, state: State, top: Any) -> Iterator[Move]:
        source, height = state
        for _, symbol, target, weight, _ in self.machine.moves(source):
            after = height if height == _BROKEN else height + (self.alphabet.kind(symbol) or 0)
            if after < self.ceiling:
                yield state, symbol, (target, after), weight, None
