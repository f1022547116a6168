"""Sum, scaling and reversal. Each is linear in the machines that it is given."""

from collections.abc import Iterator
from typing import Any

from onps.automata.errors import InputError
from onps.automata.machine import Machine
from onps.automata.weights import Semiring
from onps.automata.words import Alphabet


def common_semiring(left: Machine, right: Machine) -> Semiring:
    """The semiring of two machines, which must be the same."""
    if left.semiring != right.semiring:
        first, second = (", ".join(map(str, m.semiring.header.values())) for m in (left, right))
        raise InputError(
            f"one machine has {first} weights and the other {second}; "
            "convert one of them with `over`"
        )
    return left.semiring


def add(left: Machine, right: Machine) -> Machine:
    """(f + g)(w) = f(w) + g(w), over the union of the alphabets. For Boolean machines, the union.

    The states are those of `left` and then those of `right`, named `(0, state)` and `(1, state)`.

    >>> from onps.automata import dyck
    >>> both = add(dyck(1), dyck(2))
    >>> both.weight(["c1", "r1"]), both.weight(["c2", "r2"])
    (Fraction(2, 1), Fraction(1, 1))
    """
    sides = list(enumerate((left, right)))
    return Machine(
        left.alphabet | right.alphabet,
        {(side, state): w for side, part in sides for state, w in part.initial.items()},
        {(side, state): w for side, part in sides for state, w in part.final.items()},
        (move for side, part in sides for move in _tagged(side, part)),
        weights=common_semiring(left, right),
        states=[(side, state) for side, part in sides for state in part.states],
    )


def _tagged(side: int, machine: Machine) -> Iterator[tuple[Any, ...]]:
    # No run changes sides inside a frame, so the two can share their stack symbols.
    for source, symbol, target, weight, top in machine.transitions:
        yield (side, source), symbol, (side, target), weight, top


def scale(machine: Machine, factor: object) -> Machine:
    """(k f)(w) = k f(w). The factor is read in the machine's semiring.

    >>> from onps.automata import dyck
    >>> scale(dyck(1), "-1/2").weight(["c1", "r1"])
    Fraction(-1, 2)
    """
    ring = machine.semiring
    value = ring(factor)
    initial = {state: ring.multiply(value, weight) for state, weight in machine.initial.items()}
    return Machine(
        machine.alphabet,
        initial,
        machine.final,
        machine.transitions,
        weights=ring,
        states=machine.states,
    )


def reverse(machine: Machine) -> Machine:
    """The machine that weighs each word as this one weighs its mirror image.

    Calls become returns and returns calls, so that the mirror image is well matched.

    >>> from onps.automata import dyck
    >>> reverse(dyck(2)).weight("r1 r2 c2 c1".split())
    Fraction(1, 1)
    """
    alphabet = machine.alphabet
    return Machine(
        Alphabet(alphabet.returns, alphabet.calls, alphabet.internals),
        machine.final,
        machine.initial,
        (move._replace(source=move.target, target=move.source) for move in machine.transitions),
        weights=machine.semiring,
        states=machine.states,
    )
