"""The transitions that a machine's paths take, when the stack is ignored."""

from collections import defaultdict
from collections.abc import Iterator

from onps.automata.core.machine import Machine
from onps.automata.core.transitions import Transition


def reachable_moves(machine: Machine, *, backward: bool = False) -> Iterator[Transition]:
    """Those on a path from an initial state or, `backward`, on a path to a final state."""
    near, far = (2, 0) if backward else (0, 2)  # the places of a move's source and target
    touching: dict[object, list[Transition]] = defaultdict(list)
    for move in machine.transitions:
        touching[move[near]].append(move)
    pending: list[object] = [*(machine.final if backward else machine.initial)]
    while pending:
        for move in touching.pop(pending.pop(), ()):
            pending.append(move[far])
            yield move
