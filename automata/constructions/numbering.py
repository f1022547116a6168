"""Following each weight of a machine through a construction, by putting its number in its place.

A machine's *arcs* are its transitions, then its initial weights, then its final weights.
"""

from collections.abc import Iterable
from itertools import count

from onps.automata.core.machine import Machine
from onps.automata.weights import POLYNOMIAL, Semiring, Weight
from onps.automata.weights.polynomial import Polynomial


def arc_weights(machine: Machine) -> list[Weight]:
    """The weight of each arc."""
    table = machine.transitions
    moves = map(table.weights.__getitem__, table.columns[3])
    return [*moves, *machine.initial.values(), *machine.final.values()]


def with_arc_weights(machine: Machine, weights: Iterable[object], ring: str | Semiring) -> Machine:
    """The machine with one of these weights on each arc. Those that get zero are dropped."""
    given = iter(weights)
    moves = [(*move[:3], next(given), move.stack) for move in machine.transitions]
    initial, final = ({q: next(given) for q in ends} for ends in (machine.initial, machine.final))
    return machine.replace(initial=initial, final=final, transitions=moves, weights=ring)


def numbered(machine: Machine, first: int = 0) -> Machine:
    """The machine in which each arc weighs a parameter of its own, numbered from `first`."""
    return with_arc_weights(machine, (POLYNOMIAL(str(i)) for i in count(first)), POLYNOMIAL)


def arcs_in(weight: Polynomial) -> list[int]:
    """The numbers, in order, of the arcs whose product a weight is."""
    ((names, _),) = weight
    return sorted(map(int, names))
