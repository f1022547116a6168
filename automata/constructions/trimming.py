"""Removing what no accepting run uses."""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.automaton import Label, Move
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.core.search import Search, Summary, search_machine

_ends = itemgetter(0, 1, 2, 4)
"""What tells one transition from another: all but its weight."""


@takes_machines
def trim(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The states and transitions that lie on some accepting run, with their names and order.

    The stack is taken into account, so a return whose symbol is never on top goes too. Weights
    that cancel are not noticed. The cost is linear for a WFA, and O(n³) for a sparse VPA. The
    budget counts what the search stores beyond the size of the machine.

    >>> from onps.automata import Alphabet
    >>> moves = [("p", "(", "p", 1, "A"), ("p", ")", "p", 1, "A"), ("p", ")", "q", 1, "B")]
    >>> trim(Machine(Alphabet("(", ")"), {"p": 1}, {"p": 1, "q": 1}, moves))
    <VPA, rational: 1 state, 1 stack symbol, 2 symbols, 2 transitions>
    """
    machine = machine.expand(budget)
    search = search_machine(machine, budget, "trimming")
    accepted = [pair for pair in search if pair[0] is None and pair[1] in machine.final]
    useful, used = _backward(machine, search, accepted)
    states = {state for _, state in useful}
    return machine.replace(
        initial={state: w for state, w in machine.initial.items() if (None, state) in useful},
        final={state: w for state, w in machine.final.items() if (None, state) in useful},
        transitions=[move for move in machine.transitions if _ends(move) in used],
        states=[state for state in machine.states if state in states],
    )


def _backward(
    machine: Machine, search: Search, accepted: list[Summary]
) -> tuple[set[Summary], set[object]]:
    """The summaries from which the accepted ones derive, and the `_ends` of the moves between."""
    arriving: dict[Label, list[Move]] = defaultdict(list)
    calls: dict[tuple[Label | None, object], list[tuple[Summary, Move]]] = defaultdict(list)
    pushes = set(machine.alphabet.calls)
    for transition in machine.transitions:
        if transition.symbol not in pushes:
            arriving[transition.target].append(transition)
    for by_top in search.callers.values():
        for top, callers in by_top.items():
            for outer, call in callers:
                calls[outer[0], top].append((outer, call))

    def derivations(entry: Label, state: Label) -> Iterator[tuple[list[Summary], list[Move]]]:
        for move in arriving[state]:
            source, _, _, _, top = move
            search.budget.work(1 + len(calls.get((entry, top), ())))
            if top is None and (entry, source) in search.lengths:
                yield [(entry, source)], [move]
            for outer, call in calls.get((entry, top), ()):
                if (inner := (call[2], source)) in search.lengths:
                    yield [outer, inner], [call, move]

    useful, pending = set(accepted), list(accepted)
    used: set[object] = set()
    while pending:
        for parts, moves in derivations(*pending.pop()):
            used.update(map(_ends, moves))
            pending += (part for part in parts if part not in useful)
            useful.update(parts)
    return useful, used
