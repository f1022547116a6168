"""The heaviest run, of a given word or of any word."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.fitted import FittedModel
from onps.automata.machine import Machine, Transition
from onps.automata.prediction.admission import grammar_of_runs, require_order
from onps.automata.prediction.grammar import MAX_LENGTH, derive
from onps.automata.prediction.optimum import best_rules
from onps.automata.prediction.wide import ONE, wide, wide_arithmetic
from onps.automata.weights import BOOLEAN, RATIONAL, TROPICAL, Weight
from onps.automata.weights.real import product_of_powers
from onps.automata.words import Kind, Word


class BestRun(NamedTuple):
    """An accepting run. It has one more state than it has transitions."""

    word: Word
    states: tuple[str, ...]
    transitions: tuple[Transition, ...]
    weight: Weight
    """Initial × transitions × final, exactly: for float weights, a `Fraction`."""
    log_weight: float
    """Its natural log; for tropical weights, minus the cost."""


def best_run(
    machine: Machine,
    word: Iterable[str] | None = None,
    *,
    max_length: int = MAX_LENGTH,
    budget: int = DEFAULT_BUDGET,
) -> BestRun | None:
    """The run of greatest weight, or of least tropical cost; None if there is no accepting run.

    With a `word`, this is Viterbi's algorithm with a matrix for each open frame, at the cost of
    weighing the word. Without, it ranges over all words, and raises `InputError` if their runs
    grow heavier without bound. Costs are compared exactly, and products to 38 digits a step.
    The best run need not be of the heaviest word, whose weight sums over its runs.

    >>> from onps.automata import Alphabet
    >>> moves = [("p", "a", "q", "1/2"), ("p", "a", "r", "1/3"), ("r", "b", "q", 2)]
    >>> machine = Machine(Alphabet(internals="ab"), {"p": 1}, {"q": 1, "r": 1}, moves)
    >>> best_run(machine, "a").states
    ('p', 'q')
    >>> run = best_run(machine)
    >>> run.word, run.weight
    (('a', 'b'), Fraction(2, 3))
    """
    if word is None:
        rules = grammar_of_runs(machine, budget).rules
        chosen = best_rules(rules, budget, costs=machine.semiring == TROPICAL)
        if not chosen:
            return None
        word = derive(chosen.__getitem__, max_length)
    if isinstance(machine, FittedModel):
        return _only_run(machine, tuple(word))
    require_order(machine)
    with wide_arithmetic():
        found = _viterbi(machine, word)
    if found is None:
        return None
    last, path = found
    moves = _flatten(path)
    first = moves[0].source if moves else last
    return _run(machine, machine.initial[first], moves, last, machine.final[last])


def _run(
    machine: Machine, initial: Weight, moves: list[Transition], last: str, final: Weight
) -> BestRun:
    uses = Counter([initial, *(move.weight for move in moves), final])
    ring = machine.semiring
    if ring in (BOOLEAN, TROPICAL):
        weight = ring.product(ring.power(*use) for use in uses.items())
    else:
        ring, weight = RATIONAL, product_of_powers(uses.items())
    word, states = tuple(move.symbol for move in moves), (*(move.source for move in moves), last)
    return BestRun(word, states, tuple(moves), weight, ring.signed_log(weight)[1])


def _only_run(model: FittedModel, word: Word) -> BestRun | None:
    """The run that `model.expand()` has, with each unseen label read as the unknown one."""
    state, stack, moves = model.start, list[str](), []
    for symbol in map(model.known, word):
        kind, caller = model.alphabet.kind(symbol), stack[-1] if stack else ""
        if (target := model.step(state, symbol, stack)) is None:
            return None
        top = None if kind is Kind.INTERNAL else state.frame if kind is Kind.CALL else caller
        weight = model.probability(state, symbol)
        pushed = "root" if top == "" else top
        moves.append(Transition(str(state), symbol, str(target), weight, pushed))
        state = target
    if stack:
        return None
    return _run(model, Fraction(1), moves, str(state), model.probability(state, None))


_Path = Transition | tuple[Any, ...]
"""A transition, or a tuple of paths."""
_Cells = dict[tuple[str | None, str], tuple[Any, _Path]]


def _viterbi(machine: Machine, word: Iterable[str]) -> tuple[str, _Path] | None:
    """The last state and the path of the best run. A cell is an entry state and a current one."""
    costs = machine.semiring == TROPICAL
    score: Callable[[Weight], Any] = operator.neg if costs else wide
    join, unit = (operator.add, 0) if costs else (operator.mul, ONE)
    cells: _Cells = {(None, state): (score(w), ()) for state, w in machine.initial.items()}
    frames: list[dict[tuple[str | None, str | None], _Cells]] = []

    def offer(into: _Cells, cell: tuple[str | None, str], value: Any, path: _Path) -> None:
        if cell not in into or value > into[cell][0]:
            into[cell] = value, path

    for symbol in word:
        kind = machine.alphabet.kind(symbol)
        before, cells = cells, {}
        if not before or (kind is Kind.RETURN and not frames):
            return None
        if kind is Kind.RETURN:
            callers: dict[str | None, list[Any]] = {}
            for (inner, top), calls in frames.pop().items():
                callers.setdefault(inner, []).append((top, calls))
            for (inner, state), (value, path) in before.items():
                for top, calls in callers[inner]:
                    for move in machine.moves(state, symbol, top):
                        closed = join(value, score(move.weight))
                        for (entry, _), (outer, lead) in calls.items():
                            cell = entry, move.target
                            offer(cells, cell, join(outer, closed), (lead, path, move))
            continue
        if kind is Kind.CALL:
            frames.append({})
        for (entry, state), (value, path) in before.items():
            for move in machine.moves(state, symbol):
                into = cells
                if kind is Kind.CALL:
                    into = frames[-1].setdefault((move.target, move.stack), {})
                    cells[move.target, move.target] = unit, ()
                offer(into, (entry, move.target), join(value, score(move.weight)), (path, move))
    ends = [
        (join(value, score(machine.final[state])), state, path)
        for (_, state), (value, path) in cells.items()
        if state in machine.final and not frames
    ]
    return max(ends, key=operator.itemgetter(0))[1:] if ends else None


def _flatten(path: _Path) -> list[Transition]:
    moves, pending = [], [path]
    while pending:
        if isinstance(part := pending.pop(), Transition):
            moves.append(part)
        else:
            pending.extend(reversed(part))
    return moves
