"""Bringing two machines to one alphabet, so that an operation on both keeps each one's weights.

Two things can stand in the way. A machine that reads unknown symbols must be given moves for those
that only the other one knows. And a WFA may read a VPA's calls and returns as ordinary symbols.
Its function is then the sum of two parts. On well-matched words it is that of a VPA which ignores
its stack. On the other words every VPA is zero, so what matters is only whether the WFA is too.
"""

from collections import defaultdict
from collections.abc import Iterator

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.automaton import Label, Move
from onps.automata.core.construction import Construction
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.weights import Weight
from onps.automata.words import UNKNOWN, Alphabet, Kind

_BROKEN = -1
"""The height after a return that no call matches."""


def widened(left: Machine, right: Machine, budget: int = DEFAULT_BUDGET) -> tuple[Machine, Machine]:
    """The same two functions, where neither machine reads one of the other's symbols as unknown."""
    _ = left.reading | right.reading  # refuses a conflict before any work is done
    return _widened(left, right.alphabet, budget), _widened(right, left.alphabet, budget)


def _widened(machine: Machine, theirs: Alphabet, budget: int) -> Machine:
    own = machine.alphabet
    if theirs.reading.unknown > own.reading.unknown and own.index.keys() & UNKNOWN.values():
        raise InputError(
            "both machines have symbols such as .%?, and only one reads unseen labels as those; "
            "make the other again from its model, or use `with_reading(unknown=True)`"
        )
    copies = defaultdict(list)
    for symbol in theirs.symbols:
        if (unknown := own.known(symbol)) != symbol:
            copies[unknown].append(symbol)
    if not copies:
        return machine
    machine, meter = machine.expand(budget), Budget(budget, "joining the alphabets")
    moves: list[Move] = [*machine.transitions]
    for source, unknown, *rest in machine.transitions:
        meter.spend(len(copies.get(unknown, ())))
        moves += [(source, symbol, *rest) for symbol in copies.get(unknown, ())]  # type: ignore[misc]
    parts = own.calls, own.returns, own.internals
    wider = ([*part, *(s for unknown in part for s in copies.get(unknown, ()))] for part in parts)
    return machine.replace(alphabet=Alphabet(*wider, reading=own.reading), transitions=moves)


def aligned(
    left: Machine, right: Machine, budget: int = DEFAULT_BUDGET
) -> tuple[Machine, Machine, Alphabet]:
    """Two machines with the same weights, `widened`, and the alphabet of a machine made of both."""
    if left.semiring != right.semiring:
        first, second = (" ".join(map(str, m.semiring.header.values())) for m in (left, right))
        raise InputError(
            f"one machine has {first} weights and the other {second}; "
            "convert one of them with `over`"
        )
    left, right = widened(left, right, budget)
    return left, right, left.alphabet | right.alphabet


def reads_flat(machine: Machine, other: Machine) -> bool:
    """Whether the machine is a WFA, and has a symbol that is a call or a return of the other."""
    return machine.is_wfa and any(map(other.alphabet.kind, machine.alphabet.symbols))


def well_matched_part(machine: Machine, other: Machine) -> Machine:
    """The machine as it is, or if it `reads_flat`, the VPA with its weights on the words that are
    well matched in the other's alphabet. The two must be `widened`.

    >>> from onps.automata import dyck
    >>> well_matched_part(dyck(2, depth=1), dyck(2))
    <VPA, rational: 3 states, 1 stack symbol, 4 symbols, 4 transitions>
    """
    if not reads_flat(machine, other):
        return machine
    theirs, symbols = other.alphabet, machine.alphabet.symbols
    parts = ([s for s in symbols if (theirs.kind(s) or 0) == kind] for kind in Kind)
    alphabet = Alphabet(*parts, reading=machine.reading)
    moves = ((*m[:4], "frame" if theirs.kind(m.symbol) else None) for m in machine.transitions)
    return machine.replace(alphabet=alphabet, transitions=moves)


class IllMatched(Construction):
    """A WFA on the words that are ill matched in an alphabet and stay below height 2n.

    That is high enough. Prefixes u and suffixes v shorter than n span the Hankel matrix, or for
    Boolean weights reach every useful state. If all the words u v and u a v that have weight are
    well matched, each basis vector or state has one height, which every symbol changes as its kind
    says. Then no ill-matched word has weight.
    """

    def __init__(self, machine: Machine, brackets: Alphabet, budget: Budget) -> None:
        super().__init__(machine.alphabet, machine.semiring, budget)
        self.machine, self.brackets = machine, brackets

    def starts(self) -> Iterator[tuple[Label, Weight]]:
        return (((state, 0), weight) for state, weight in self.machine.starts())

    def ending(self, state: Label) -> Weight | None:
        return self.machine.ending(state[0]) if state[1] else None

    def make(self, state: Label, top: Label) -> Iterator[Move]:
        source, height = state
        for _, symbol, target, weight, _ in self.machine.leaving(source):
            after = height if height == _BROKEN else height + (self.brackets.kind(symbol) or 0)
            if after < 2 * len(self.machine.states):
                yield state, symbol, (target, after), weight, None
