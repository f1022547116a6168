import math
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError, Machine, dyck, load
from onps.automata.prediction import best_run
from onps.automata.strategies import FLAT, machines, nested_words
from support.distributions import SMALL, catalan
from support.oracles import accepting_runs

PRODUCTS = machines(SMALL, values=st.sampled_from(["1/2", "1/3", "2/3", 1, "1/5", "3/2"]))
COSTS = machines(SMALL, weights="tropical", values=st.sampled_from([1, 2, "1/2", 0, 5, -1]))


def merit(machine, weight):
    return -weight if machine.semiring.name == "tropical" else weight


@given(PRODUCTS | COSTS, nested_words(SMALL, 5))
def test_the_best_run_of_a_word(machine, word):
    runs, best = accepting_runs(machine, word), best_run(machine, word)
    if not runs:
        assert best is None
        return
    assert (best.weight, best.transitions) in runs
    assert merit(machine, best.weight) == max(merit(machine, weight) for weight, _ in runs)
    assert (best.word, best.states[1:]) == (word, tuple(move.target for move in best.transitions))


def best_by_height(machine, rounds):
    """The best weight among runs whose derivations are at most this high, by plain iteration."""
    ring, kind = machine.semiring, machine.alphabet.kind
    best = {(state, state): ring.one for state in machine.states}
    calls, returns, internals = (
        [move for move in machine.transitions if kind(move.symbol) == k] for k in (1, -1, 0)
    )
    for _ in range(rounds):
        steps = [(move.source, move.target, move.weight) for move in internals] + [
            (c.source, r.target, ring.product([c.weight, best[c.target, r.source], r.weight]))
            for c in calls
            for r in returns
            if c.stack == r.stack and (c.target, r.source) in best
        ]
        for (middle, end), rest in list(best.items()):
            for start, target, weight in steps:
                if target == middle:
                    rivals = ring.multiply(weight, rest), best.get((start, end), ring.zero)
                    best[start, end] = max(rivals, key=lambda w: merit(machine, w))
    ends = [
        ring.product([machine.initial[p], weight, machine.final[q]])
        for (p, q), weight in best.items()
        if p in machine.initial and q in machine.final
    ]
    return max(ends, key=lambda w: merit(machine, w), default=None)


@given(PRODUCTS | COSTS)
def test_the_best_run_of_all(machine):
    try:
        best = best_run(machine)
    except InputError:
        # A cycle of small gain may take many turns to pay for the way to it.
        rounds = ((best_by_height(machine, n), best_by_height(machine, 2 * n)) for n in (4, 8, 32))
        assert any(fewer != more for fewer, more in rounds)
    else:
        assert (best and best.weight) == best_by_height(machine, 9)


def test_a_cycle_that_gains_nothing_is_told_from_one_that_gains_a_little():
    def cycle(back):
        return Machine(FLAT, {"p": 1}, {"q": 1}, [("p", "a", "q", 3), ("q", "b", "p", back)])

    assert best_run(cycle("1/3")).word == ("a",)
    with pytest.raises(InputError, match="no best run"):
        best_run(cycle("1/3 + 1e-60"))


def test_a_long_deep_word():
    run = best_run(catalan(1e-300, weights="float"), ["c1"] * 2000 + ["r1"] * 2000)
    assert run.weight == Fraction(1e-300) ** 2000
    assert run.log_weight == pytest.approx(2000 * math.log(1e-300))


@pytest.mark.parametrize("word", ["r1", "c1", "c1 r2", "y"])
def test_a_word_without_a_run(word):
    assert best_run(dyck(2, weights="boolean"), word.split()) is None


def test_a_best_word_that_is_too_long_to_write(shared):
    machine = load(shared / "reference" / "tower-40.json")
    with pytest.raises(LimitError, match="limit of 1,000 symbols"):
        best_run(machine.over("boolean"), max_length=1000)
    with pytest.raises(LimitError, match="budget"):
        best_run(machine, budget=1000)
