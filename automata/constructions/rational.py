"""Sum, scaling, concatenation, star and reversal. Each is linear in the machines that it takes."""

from collections.abc import Iterator
from typing import Any

from onps.automata.constructions.alignment import aligned
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import InputError
from onps.automata.weights import Weight
from onps.automata.words import Alphabet, Kind

_SEAM = "seam"
"""The state between two pieces of a word. Every other state is a pair."""


@takes_machines
def add(left: Machine, right: Machine) -> Machine:
    """(f + g)(w) = f(w) + g(w), over the union of the alphabets. For Boolean machines, the union.

    The states are those of `left` and then those of `right`, named `(0, state)` and `(1, state)`.

    >>> from onps.automata import dyck
    >>> both = add(dyck(1), dyck(2))
    >>> both.weight(["c1", "r1"]), both.weight(["c2", "r2"])
    (Fraction(2, 1), Fraction(1, 1))
    """
    left, right, alphabet = aligned(left, right)
    sides = list(enumerate((left, right)))
    # No run changes sides, so the two may share stack symbols.
    return Machine(
        alphabet,
        {(side, state): w for side, part in sides for state, w in part.initial.items()},
        {(side, state): w for side, part in sides for state, w in part.final.items()},
        (((i, p), a, (i, q), w, top) for i, part in sides for p, a, q, w, top in part.transitions),
        weights=left.semiring,
        states=[(side, state) for side, part in sides for state in part.states],
    )


def _tagged(side: int, machine: Machine) -> Iterator[tuple[Any, ...]]:
    for source, symbol, target, weight, top in machine.transitions:
        yield (side, source), symbol, (side, target), weight, None if top is None else (side, top)


@takes_machines
def scale(machine: Machine, factor: object) -> Machine:
    """(k f)(w) = k f(w). The factor is read in the machine's semiring.

    >>> from onps.automata import dyck
    >>> scale(dyck(1), "-1/2").weight(["c1", "r1"])
    Fraction(-1, 2)
    """
    ring = machine.semiring
    value = ring(factor)
    return machine.replace(initial={q: ring.multiply(value, w) for q, w in machine.starts()})


@takes_machines
def concatenate(left: Machine, right: Machine) -> Machine:
    """(f g)(w) = Σ f(u) g(v), over the ways to cut w into well-matched words u and v.

    It has one state more than the two machines together. A run that crosses over inside a frame
    dies, because the two sides share no stack symbol.

    >>> from onps.automata import dyck
    >>> twice = concatenate(dyck(1), dyck(1))
    >>> twice.weight("c1 r1 c1 r1".split()), twice.weight("c1 c1 r1 r1".split())
    (Fraction(3, 1), Fraction(2, 1))
    """
    left, right, alphabet = aligned(left, right)
    initial: dict[object, Weight] = {(0, state): weight for state, weight in left.initial.items()}
    final: dict[object, Weight] = {(1, state): weight for state, weight in right.final.items()}
    first, second = list(_tagged(0, left)), list(_tagged(1, right))
    ends = {(0, state): weight for state, weight in left.final.items()}
    starts = {(1, state): weight for state, weight in right.initial.items()}
    return Machine(
        alphabet,
        {**initial, _SEAM: left.weight(())},
        {**final, _SEAM: right.weight(())},
        [*first, *_into_seam(left, first, ends), *_out_of_seam(right, second, starts), *second],
        weights=left.semiring,
    )


@takes_machines
def star(machine: Machine) -> Machine:
    """f*(w) = Σ f(u_1) ⋯ f(u_k), over k ≥ 0 and the ways to cut w into k well-matched words.

    Empty pieces put a factor 1 + f(ε) + f(ε)² + ... at each cut and at both ends, so that series
    must have a sum. Each state has two copies, for outside and inside the frames, and only the
    first may end a piece: 2n + 1 states for a VPA, and n + 1 for a WFA.

    >>> moves = [("p", "x", "q"), ("q", "x", "q")]
    >>> runs = Machine(Alphabet(internals="x"), {"p": 1}, {"q": 1}, moves)
    >>> star(runs).weight("xxxx")  # the compositions of 4
    Fraction(8, 1)
    """
    ring = machine.semiring
    if (gap := ring.star(empty := machine.weight(()))) is None:
        raise InputError(
            f"the star is undefined: the empty word weighs {ring.format(empty)}, "
            f"and the powers of that have no sum in {ring.name} weights: their `star` gives none"
        )
    moves = list(_by_depth(machine))
    starts = {("top", state): weight for state, weight in machine.initial.items()}
    ends = {("top", state): ring.multiply(weight, gap) for state, weight in machine.final.items()}
    moves += list(_out_of_seam(machine, moves, starts))
    moves += list(_into_seam(machine, moves, ends))
    return Machine(machine.alphabet, {_SEAM: gap}, {_SEAM: ring.one}, moves, weights=ring)


def _by_depth(machine: Machine) -> Iterator[tuple[Any, ...]]:
    for source, symbol, target, weight, top in machine.transitions:
        kind = machine.alphabet.kind(symbol)
        for level in ("top", "inner") if machine.alphabet.calls else ("top",):
            before = "inner" if kind is Kind.RETURN else level
            after = "inner" if kind is Kind.CALL else level
            saved = None if top is None else (level, top)
            yield (before, source), symbol, (after, target), weight, saved


def _into_seam(
    machine: Machine, moves: list[tuple[Any, ...]], ends: dict[Any, Weight]
) -> Iterator[tuple[Any, ...]]:
    for source, symbol, target, weight, top in moves:
        if target in ends and machine.alphabet.kind(symbol) is not Kind.CALL:
            yield source, symbol, _SEAM, machine.semiring.multiply(weight, ends[target]), top


def _out_of_seam(
    machine: Machine, moves: list[tuple[Any, ...]], starts: dict[Any, Weight]
) -> Iterator[tuple[Any, ...]]:
    for source, symbol, target, weight, top in moves:
        if source in starts and machine.alphabet.kind(symbol) is not Kind.RETURN:
            yield _SEAM, symbol, target, machine.semiring.multiply(starts[source], weight), top


@takes_machines
def reverse(machine: Machine) -> Machine:
    """The machine that weighs each word as this one weighs its mirror image.

    Calls become returns and returns calls, so that the mirror image is well matched.

    >>> from onps.automata import dyck
    >>> reverse(dyck(2)).weight("r1 r2 c2 c1".split())
    Fraction(1, 1)
    """
    own = machine.alphabet
    alphabet = Alphabet(own.returns, own.calls, own.internals, reading=own.reading)
    return machine.replace(
        alphabet=alphabet,
        initial=machine.final,
        final=machine.initial,
        transitions=machine.transitions.mirrored(alphabet),
    )
