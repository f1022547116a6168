"""The heaviest run of a given word, and the heaviest runs of all."""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from flint import fmpq

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.constructions.numbering import arc_weights
from onps.automata.core.forward import Forward, product_of_powers
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.core.transitions import Transition
from onps.automata.errors import InputError
from onps.automata.inside.rules import START, Rule, Rules
from onps.automata.prediction.admission import require_positive
from onps.automata.prediction.arcs import arc_grammar
from onps.automata.prediction.grammar import END, MAX_LENGTH, derive, rule_weight
from onps.automata.prediction.optimum import Ranking, best_rules
from onps.automata.prediction.wide import WIDE, wide, wide_arithmetic
from onps.automata.weights import Semiring, Weight
from onps.automata.weights.base import exact_number
from onps.automata.words import Text, Word, show


class BestRun(NamedTuple):
    """An accepting run. It has one more state than it has transitions."""

    word: Word
    states: tuple[str, ...]
    transitions: tuple[Transition, ...]
    weight: Weight
    """Initial × transitions × final, exactly: for float weights, a `Fraction`."""
    log_weight: float | None
    """Its natural log; for costs, minus the cost; None if the semiring has no logarithm."""

    def __repr__(self) -> str:
        word = show(self.word[:40]) + " …" * (len(self.word) > 40)
        size = (
            f"weight {self.weight}"
            if self.log_weight is None
            else f"log weight {self.log_weight:.6g}"
        )
        return f"<BestRun: {word}; {size}>"


@takes_machines
def best_run(
    machine: Machine,
    word: Text | None = None,
    *,
    max_length: int = MAX_LENGTH,
    budget: int = DEFAULT_BUDGET,
) -> BestRun | None:
    """The accepting run of greatest weight, or the best in an ordered semiring; or else None.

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
    require_positive(machine)
    ring = machine.semiring
    ring.require("runs cannot be compared", "is_real", "is_ordered")
    if word is None:
        chosen = best_rules(machine.inside_grammar(budget).rules, ring, budget)
        if not chosen:
            return None
        word = derive(chosen.__getitem__, max_length)

    def score(weight: Weight, path: Any = ()) -> _Scored:
        return wide(ring.number(weight)) if ring.is_real else weight, path

    runs = _Runs(WIDE if ring.is_real else ring)
    forward = Forward(machine, runs, lambda move: score(move[3], move))
    symbols = map(machine.alphabet.known, machine.alphabet.split(word))
    with wide_arithmetic():
        ends = forward.endings(forward.read(forward.start(score), symbols))
        found = runs.sum(runs.multiply(run, score(final, state)) for state, run, final in ends)
    if found is runs.zero:
        return None
    return _run(machine, _flatten(found[1][0]), found[1][1])


@takes_machines
def best_runs(
    machine: Machine, count: int, *, max_length: int = MAX_LENGTH, budget: int = DEFAULT_BUDGET
) -> Iterator[BestRun]:
    """The `count` heaviest accepting runs, heaviest first, or all of them if there are fewer.

    A word comes once for each of its runs. A Boolean machine's runs come shortest first.

    >>> from onps.automata import dyck
    >>> [show(run.word) for run in best_runs(dyck(1, symbol_weights={"c1": "1/4"}), 2)]
    ['ε', 'c1 r1']
    """
    if count < 0:
        raise InputError(f"the number of runs is at least 0, not {count}")
    require_positive(machine)
    machine.semiring.require("runs cannot be compared", "is_real", "is_ordered")
    ranked = _ranked_words if machine.is_deterministic else _ranked_runs
    return islice(ranked(machine, max_length, budget), min(count, sys.maxsize))


def _ranking(rules: Rules, ring: Semiring, budget: int) -> Ranking:
    if ring.is_boolean:
        rules = [
            [rule._replace(weight=fmpq(1, 2 ** sum(map(bool, rule[3:])))) for rule in own]
            for own in rules
        ]
    return Ranking(rules, ring, budget)


def _ranked_words(machine: Machine, max_length: int, budget: int) -> Iterator[BestRun]:
    """A word has one run, so the grammar of words ranks the runs."""
    for choose in _ranking(machine.inside_grammar(budget).rules, machine.semiring, budget):
        if run := best_run(machine, derive(choose, max_length)):
            yield run


def _ranked_runs(machine: Machine, max_length: int, budget: int) -> Iterator[BestRun]:
    """The grammar spells a run by the numbers of its transitions."""
    ring, table = machine.semiring, machine.transitions
    weights = [rule_weight(ring, weight) for weight in (*arc_weights(machine), ring.one)]
    grammar = arc_grammar(machine, budget)
    rules = [
        [
            Rule(weights[arc], left, right, before and str(arc), after and str(arc))
            for arc, left, right, before, after in own
        ]
        for own in grammar.rules
    ]
    states = {ways[END]: state for state, ways in grammar.rests.items() if END in ways}
    for choose in _ranking(rules, ring, budget):
        moves = [table[int(arc)] for arc in derive(choose, max_length)]
        last = moves[-1].target if moves else states[choose(START).left % len(rules)]
        yield _run(machine, moves, last)


def _run(machine: Machine, moves: list[Transition], last: str) -> BestRun:
    ring = machine.semiring
    states = (*(move.source for move in moves), last)
    uses = [machine.initial[states[0]], *(move.weight for move in moves), machine.ending(last)]
    total = product_of_powers(ring, Counter(uses))
    log = ring.working.signed_log(total)[1] if ring.has_logarithm else None
    weight = exact_number(total) if isinstance(total, fmpq) else total
    return BestRun(tuple(move.symbol for move in moves), states, tuple(moves), weight, log)


_Scored = tuple[Weight, Any]
"""A run's weight and its path, which is a transition or a tuple of paths."""


class _Runs(Semiring[_Scored]):
    """A sum is the better run, or the earlier of equals, and a product is one after the other."""

    name = "runs"
    zero = None, ()

    def __init__(self, scores: Semiring) -> None:
        self.scores, self.one = scores, (scores.one, ())

    def __call__(self, value: Any) -> _Scored:
        return value, ()

    def add(self, left: _Scored, right: _Scored) -> _Scored:
        order = self.scores.order
        return right if left is self.zero or order(right[0]) < order(left[0]) else left

    def multiply(self, left: _Scored, right: _Scored) -> _Scored:
        return self.scores.multiply(left[0], right[0]), (left[1], right[1])


def _flatten(path: Any) -> list[Transition]:
    moves, pending = [], [path]
    while pending:
        if isinstance(part := pending.pop(), Transition):
            moves.append(part)
        else:
            pending.extend(reversed(part))
    return moves
