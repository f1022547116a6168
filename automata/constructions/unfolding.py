"""A VPA as a WFA on pairs of a state and a stack, up to some depth."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any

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
    seen, distance = {each: each for each in frontier}, 0  # so that equal ones are one object
    while frontier and distance != length:
        current, frontier, distance = frontier, [], distance + 1
        for here in current:
            state, stack = here
            below, top, height = stacks.things[stack]
            returns = automaton.leaving(state, top) if stack else ()
            for moves, pops in (automaton.leaving(state), False), (returns, True):
                for _, symbol, target, weight, pushed in moves:
                    if pops or pushed is None:
                        fresh = target, below if pops else stack
                    elif height < depth:
                        fresh = target, stacks[stack, pushed, height + 1]
                    else:
                        continue
                    if (there := seen.setdefault(fresh, fresh)) is fresh:
                        frontier.append(there)
                    yield here, symbol, there, weight


def _descents(machine: Machine, depth: int) -> Iterator[int]:
    """Counts that sum to the configurations and moves that words without returns reach.

    Stacks that leave the machine in the same states are counted together, and none is built.
    """

    @cache
    def explore(entered: frozenset[str]) -> tuple[int, int, list[frozenset[str]]]:
        """On one stack: the states and internal moves, the calls, and what each push enters."""
        states, seen, size, calls = [*entered], set(entered), 0, 0
        targets = defaultdict(set)
        for state in states:
            for _, _, target, _, top in machine.leaving(state):
                if top is not None:
                    calls += 1
                    targets[top].add(target)
                    continue
                size += 1
                if target not in seen:
                    seen.add(target)
                    states.append(target)
        return size + len(states), calls, [*map(frozenset, targets.values())]

    level = Counter([frozenset(machine.initial)])
    for height in range(depth + 1):
        stacks, level = level, Counter()
        for entered, count in stacks.items():
            size, calls, above = explore(entered)
            yield count * (size + calls * (height < depth))
            for each in above:
                level[each] += count
        if not level:
            return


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
    spent, foreseen = (Budget(budget, f"cutting at depth {depth}") for _ in range(2))
    foreseen.spend(-len(machine.initial))  # the initial states are free
    for size in _descents(machine, depth):
        foreseen.spend(size)
    initial = {(state, 0): weight for state, weight in machine.initial.items()}
    # One flat list gives the garbage collector no tuple to visit for each move.
    seen, fields = set(initial), list[Any]()
    for move in unfold(machine, Stacks(), depth):
        spent.spend(1 + (move[2] not in seen))
        seen.add(move[2])
        fields += move
    moves = zip(*[iter(fields)] * 4, strict=True)
    final = {(state, 0): weight for state, weight in machine.final.items() if (state, 0) in seen}
    return Machine(machine.alphabet.flat(), initial, final, moves, weights=machine.semiring)
