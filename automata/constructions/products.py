"""The pointwise product."""

from collections.abc import Iterator

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.constructions.alignment import aligned, well_matched_part, widened
from onps.automata.constructions.subsets import Deterministic
from onps.automata.core.automaton import Automaton, Label, Move
from onps.automata.core.construction import Construction
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.weights import Semiring, Weight
from onps.automata.words import Alphabet


class _ProductConstruction(Construction):
    def __init__(
        self, left: Automaton, right: Automaton, alphabet: Alphabet, budget: Budget
    ) -> None:
        super().__init__(alphabet, left.semiring, budget)
        self.left, self.right, self.times = left, right, left.semiring.multiply

    def starts(self) -> Iterator[tuple[Label, Weight]]:
        for first, weight in self.left.starts():
            for second, other in self.right.starts():
                yield (first, second), self.times(weight, other)

    def ending(self, state: Label) -> Weight | None:
        weight, other = self.left.ending(state[0]), self.right.ending(state[1])
        return None if weight is None or other is None else self.times(weight, other)

    def make(self, state: Label, top: Label) -> Iterator[Move]:
        tops = top or (None, None)
        moves = self.left.leaving(state[0], tops[0])
        self.budget.work(len(moves))
        for _, symbol, target, weight, stack in moves:
            for _, _, other, factor, beside in self.right.moves(state[1], symbol, tops[1]):
                both = None if stack is None else (stack, beside)
                yield state, symbol, (target, other), self.times(weight, factor), both


@takes_machines
def product(left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The pointwise (Hadamard) product, (f ⊙ g)(w) = f(w) g(w).

    The two machines push and pop at the same places, so a state is a pair of states and a stack
    symbol a pair of stack symbols. Only reachable pairs are built. One side may be a constraint: a
    Boolean machine weighs its words one, and a WFA may read the other's brackets as symbols.

    >>> from onps.automata import dyck
    >>> halves = dyck(1, symbol_weights={"c1": "1/2"})
    >>> product(halves, halves).weight("c1 c1 r1 r1")
    Fraction(1, 16)
    >>> product(halves, dyck(1, depth=1, weights="boolean")).weight("c1 c1 r1 r1")
    Fraction(0, 1)
    """
    left = as_weights(left, right.semiring, budget)
    right = as_weights(right, left.semiring, budget)
    left, right = widened(left, right, budget)
    parts = aligned(well_matched_part(left, right), well_matched_part(right, left), budget)
    return _ProductConstruction(*parts, Budget(budget, "the product")).build()


def as_weights(machine: Machine, ring: Semiring, budget: int) -> Machine:
    """A Boolean machine as one that weighs each of its words one in `ring`; any other as it is."""
    if not machine.semiring.is_boolean or machine.semiring == ring:
        return machine
    if not (ring.is_idempotent or machine.is_deterministic):  # or its runs would be counted
        machine = Deterministic(machine, Budget(budget, "determinising"), complement=False).build()
    return machine.over(ring)
