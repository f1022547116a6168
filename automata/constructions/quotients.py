"""Merging the states, and the stack symbols, that behave alike."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence

from onps.automata.budget import Budget
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering


def quotient(machine: Machine, budget: Budget, overlook: Collection[str] = ()) -> Machine:
    """The machine on the classes of its coarsest bisimulation, each named as its first member.

    For a trim DFA that is the minimal one. Equal moves are merged into one, so the machine must be
    deterministic or its semiring idempotent.

    In a VPA, some differences never show: a state may never meet a stack symbol that another pops,
    or never occur outside every frame. To `overlook` "tops" is to take stack symbols that are alike
    for the same, and to overlook "ends" is to ignore final weights. That merges far more, but the
    result may weigh other words, and must be compared with the original.
    """
    size, first_return = len(machine.states), len(machine.alphabet.calls)
    columns = machine.transitions.columns
    # The nodes are the states, then no stack symbol, then the stack symbols. An arc has a label
    # and two nodes whose classes matter.
    arcs: list[list[tuple[Hashable, int, int]]] = [
        [] for _ in range(size + 1 + len(machine.stack_symbols))
    ]
    for source, symbol, target, weight, top in zip(*columns, strict=True):
        if not top or symbol < first_return:
            arcs[source].append(((symbol, weight), size + top, target))
        elif "tops" in overlook:
            arcs[source].append(((symbol, weight), size + top, target))
            arcs[size + top].append(((symbol, weight), source, target))
        else:
            arcs[source].append(((symbol, weight, top), size, target))
            arcs[size + top].append(((symbol, weight, source), size, target))
    kinds: Numbering[Hashable] = Numbering()
    ends = {} if "ends" in overlook else machine.final
    classes = [kinds["state", ends.get(state)] for state in machine.states]
    classes += [kinds["none"], *(kinds["stack"] for _ in machine.stack_symbols)]
    users: list[set[int]] = [set() for _ in arcs]
    for node, own in enumerate(arcs):
        for _, one, other in own:
            users[one].add(node)
            users[other].add(node)

    def signature(node: int) -> Hashable:
        budget.work(2 + len(arcs[node]))
        return frozenset((label, classes[one], classes[other]) for label, one, other in arcs[node])

    _refine(classes, signature, users)
    leaders: dict[int, str | None] = {}
    nodes = zip(classes, (*machine.states, *machine.transitions.names[4]), strict=True)
    names = [leaders.setdefault(number, name) for number, name in nodes]
    ring, symbols, weights = machine.semiring, machine.alphabet.symbols, machine.transitions.weights
    initial = defaultdict(list)
    for state, weight in machine.initial.items():
        initial[names[machine.index[state]]].append(weight)
    moves = dict.fromkeys(
        (names[source], symbol, names[target], weight, names[size + top])
        for source, symbol, target, weight, top in zip(*columns, strict=True)
    )
    return machine.replace(
        initial={state: ring.sum(terms) for state, terms in initial.items()},
        final={names[machine.index[state]]: weight for state, weight in machine.final.items()},
        transitions=((p, symbols[a], q, weights[w], top) for p, a, q, w, top in moves),
        states=dict.fromkeys(names[:size]),
    )


def _refine(
    classes: list[int], signature: Callable[[int], Hashable], users: Sequence[set[int]]
) -> None:
    """Splits the classes until each has one signature. The largest part keeps the number, as in
    Hopcroft's algorithm, so a node changes class O(log n) times."""
    members: list[set[int]] = [set() for _ in range(max(classes) + 1)]
    for node, number in enumerate(classes):
        members[number].add(node)
    touched = set(range(len(classes)))
    while touched:
        splits: dict[int, dict[Hashable, set[int]]] = defaultdict(lambda: defaultdict(set))
        for node in touched:
            splits[classes[node]][signature(node)].add(node)
        touched = set()
        for number, by_signature in splits.items():
            # The untouched nodes stay together: only the others lead to a class that is new.
            members[number].difference_update(*by_signature.values())
            *parts, members[number] = sorted([members[number], *by_signature.values()], key=len)
            for part in filter(None, parts):
                for node in part:
                    classes[node] = len(members)
                    touched |= users[node]
                members.append(part)
