"""The exact weight of a word: the reference to which every faster path is held.

Inside an open frame the evaluator keeps a sparse matrix, whose row is the state in which the
frame was entered and whose column is the current state. A call saves that matrix and starts a
new one, and a return combines the two, so a step costs at most O(n) times the symbol's
transitions and no set of stacks is ever built. Only the states that the word reaches are touched.
"""

import operator
from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import NamedTuple

from flint import fmpq

from onps.automata.machine import Machine
from onps.automata.weights import FLOAT, RATIONAL, Weight
from onps.automata.weights.base import exact_number
from onps.automata.words import Kind

_Cells = dict[tuple[str | None, str], Weight]


class _Ring(NamedTuple):
    """The arithmetic of an evaluation, with the maps into it and back."""

    lift: Callable[[Weight], Weight]
    lower: Callable[[Weight], Weight]
    add: Callable[[Weight, Weight], Weight]
    multiply: Callable[[Weight, Weight], Weight]
    power: Callable[[Weight, int], Weight]
    zero: Weight
    one: Weight


# FLINT's gcd is quasi-linear and Python's is quadratic, which decides the cost of a long word.
_FLINT = _Ring(
    lambda weight: fmpq(*weight.as_integer_ratio()),
    exact_number,
    operator.add,
    operator.mul,
    operator.pow,
    fmpq(0),
    fmpq(1),
)


def exact_weight(machine: Machine, word: Iterable[str]) -> Weight | Fraction:
    """α M(w) η. For float weights it is a `Fraction`, with no rounding at all."""
    own = machine.semiring
    ring = _FLINT
    if own not in (RATIONAL, FLOAT):
        ring = _Ring(_same, _same, own.add, own.multiply, own.power, own.zero, own.one)
    evaluate = _only_run if machine.is_deterministic else _all_runs
    return ring.lower(evaluate(machine, word, ring))


def _same(weight: Weight) -> Weight:
    return weight


def _only_run(machine: Machine, word: Iterable[str], ring: _Ring) -> Weight:
    """Count the uses of each move and raise its weight to that power: the product commutes."""
    if not machine.initial:
        return ring.zero
    (start,) = machine.initial
    state = start
    stack: list[str | None] = []
    uses: Counter[tuple[str, str, str | None]] = Counter()
    for symbol in word:
        kind = machine.alphabet.kind(symbol)
        key = state, symbol, stack.pop() if kind is Kind.RETURN and stack else None
        if not (moves := machine.moves(*key)):
            return ring.zero
        uses[key] += 1
        state = moves[0].target
        if kind is Kind.CALL:
            stack.append(moves[0].stack)
    if stack or state not in machine.final:
        return ring.zero
    total = ring.multiply(ring.lift(machine.initial[start]), ring.lift(machine.final[state]))
    for key, count in uses.items():
        total = ring.multiply(total, ring.power(ring.lift(machine.moves(*key)[0].weight), count))
    return total


def _all_runs(machine: Machine, word: Iterable[str], ring: _Ring) -> Weight:
    cells: _Cells = {(None, state): ring.lift(w) for state, w in machine.initial.items()}
    frames: list[tuple[_Cells, str]] = []
    for symbol in word:
        kind = machine.alphabet.kind(symbol)
        if kind is Kind.CALL:
            frames.append((cells, symbol))
            entered = (move.target for _, state in cells for move in machine.moves(state, symbol))
            cells = {(state, state): ring.one for state in entered}
        elif kind is Kind.INTERNAL:
            cells = _step(machine, cells, symbol, ring)
        elif kind is Kind.RETURN and frames:
            cells = _close(machine, *frames.pop(), cells, symbol, ring)
        else:
            return ring.zero
    total = ring.zero
    for (_, state), weight in cells.items():
        if state in machine.final:
            total = ring.add(total, ring.multiply(weight, ring.lift(machine.final[state])))
    return ring.zero if frames else total


def _step(
    machine: Machine, cells: _Cells, symbol: str, ring: _Ring, top: str | None = None
) -> _Cells:
    """The matrix times that of one symbol."""
    after: _Cells = {}
    for (entry, state), weight in cells.items():
        for move in machine.moves(state, symbol, top):
            _accumulate(after, (entry, move.target), weight, ring.lift(move.weight), ring)
    return after


def _close(
    machine: Machine, outer: _Cells, call: str, inner: _Cells, symbol: str, ring: _Ring
) -> _Cells:
    """outer · Σ_γ C_γ · inner · R_γ."""
    exits: dict[str | None, dict[str | None, list[tuple[str, Weight]]]] = {}
    after: _Cells = {}
    for (entry, state), weight in outer.items():
        for move in machine.moves(state, call):
            if move.stack not in exits:
                rows = exits[move.stack] = {}
                for (row, end), value in _step(machine, inner, symbol, ring, move.stack).items():
                    rows.setdefault(row, []).append((end, value))
            entered = ring.multiply(weight, ring.lift(move.weight))
            for end, value in exits[move.stack].get(move.target, ()):
                _accumulate(after, (entry, end), entered, value, ring)
    return after


def _accumulate(
    cells: _Cells, key: tuple[str | None, str], left: Weight, right: Weight, ring: _Ring
) -> None:
    term = ring.multiply(left, right)
    cells[key] = ring.add(cells[key], term) if key in cells else term
