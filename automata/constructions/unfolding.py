"""A VPA as a WFA on pairs of a state and a stack, up to some depth."""

from collections.abc import Iterator

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.automaton import Automaton, Label
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.core.naming import Numbering
from onps.automata.errors import InputError
from onps.automata.weights import Weight

Configuration = tuple[Label, int]
"""A state, and the number of a stack."""


class Stacks(Numbering[tuple[int, Label, int]]):
    """Numbers each stack as the one below it, its top and its height. 0 is the empty stack.

    So a deep stack takes no more room than a shallow one.
    """

    def __init__(self) -> None:
        super().__init__([(0, None, 0)])

    def symbols(self, stack: int) -> list[Label]:
        """From the bottom."""
        symbols = []
        while stack:
            stack, top, _ = self.things[stack]
            symbols.append(top)
        return symbols[::-1]


def unfold(
    automaton: Automaton, stacks: Stacks, depth: int, length: int | None = None
) -> Iterator[tuple[Configuration, str, Configuration, Weight]]:
    """The moves between configurations, breadth first, up to `length` symbols from the start."""
    frontier = [(state, 0) for state, _ in automaton.starts()]
    seen, distance = set(frontier), 0
    while frontier and distance != length:
        current, frontier, distance = frontier, [], distance + 1
        for state, stack in current:
            below, top, height = stacks.things[stack]
            steps = [
                (move, stack if move[4] is None else stacks[stack, move[4], height + 1])
                for move in automaton.leaving(state)
                if move[4] is None or height < depth
            ]
            steps += [(move, below) for move in automaton.leaving(state, top)] if stack else []
            for (_, symbol, target, weight, _), after in steps:
                yield (state, stack), symbol, (target, after), weight
                if (target, after) not in seen:
                    seen.add((target, after))
                    frontier.append((target, after))


@takes_machines
def cut(machine: Machine, depth: int, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The WFA that agrees with a machine on words of at most this depth, and is zero elsewhere.

    Its states are the reachable pairs of a state and a stack, at most n Σ_{j≤d} |Γ|^j of them,
    and all its symbols are internal.

    >>> from onps.automata import dyck
    >>> shallow = cut(dyck(1), 1)
    >>> [int(shallow.weight(word.split())) for word in ("c1 r1 c1 r1", "c1 c1 r1 r1")]
    [1, 0]
    """
    if depth < 0:
        raise InputError(f"a depth is at least 0, not {depth}")
    spent = Budget(budget, f"cutting at depth {depth}")
    initial = {(state, 0): weight for state, weight in machine.initial.items()}
    seen, moves = set(initial), []
    for move in unfold(machine, Stacks(), depth):
        spent.spend(1 + (move[2] not in seen))
        seen.add(move[2])
        moves.append(move)
    final = {(state, 0): weight for state, weight in machine.final.items() if (state, 0) in seen}
    return Machine(machine.alphabet.flat(), initial, final, moves, weights=machine.semiring)
