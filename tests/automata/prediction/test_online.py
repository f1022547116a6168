import math
import pickle

import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, Machine, dyck
from onps.automata.prediction import Mask, Predictor
from onps.automata.strategies import FLAT, nested_words
from support.distributions import SMALL, catalan, light_machines, prefix_weight, tower

prefixes = st.builds(lambda word, n: word[:n], nested_words(SMALL, 8), st.integers(0, 5))


@given(light_machines, prefixes)
def test_agrees_with_the_sum_over_runs(machine, prefix):
    total, here = prefix_weight(machine, (), 30), prefix_weight(machine, prefix, 30)
    following = {symbol: prefix_weight(machine, (*prefix, symbol), 30) for symbol in SMALL.symbols}
    following = {symbol: weight / here for symbol, weight in following.items() if weight}
    allowed = tuple(following), machine.weight(prefix) > 0
    for twin in (
        machine,
        machine.over("boolean"),
        machine.map_weights(lambda w: w - 1, "tropical"),
    ):
        assert Mask(twin).feed(prefix).allowed() == allowed
    if total:
        predictor = Predictor(machine).feed(prefix)
        assert predictor.probability == pytest.approx(here / total, rel=1e-9, abs=0)
        assert predictor.allowed() == allowed
    if here:
        assert predictor.next().next == pytest.approx(following, rel=1e-9, abs=0)
        assert predictor.next().end == pytest.approx(machine.weight(prefix) / here, rel=1e-9, abs=0)


def test_the_critical_walk_is_fair_at_every_depth():
    predictor = Predictor(catalan("1/4")).feed(["c1"] * 20_000)
    assert predictor.next() == ({"c1": 0.5, "r1": 0.5}, 0)
    assert predictor.log_probability == pytest.approx(-20_000 * math.log(2), rel=1e-14)
    resumed = pickle.loads(pickle.dumps(predictor)).feed(["r1"] * 20_000)
    assert resumed.next() == ({"c1": 0.5}, 0.5)
    assert Predictor(tower(5)).next() == ({"(": 0.5}, 0.5)


def test_a_path_far_below_its_rival_survives():
    moves = [("p", "a", "p", 0.5), ("q", "a", "q", 1e-300), ("q", "b", "end", 1)]
    machine = Machine(FLAT, {"p": 1, "q": 1}, {"p": 1, "end": 1}, moves, weights="float")
    predictor = Predictor(machine).feed("a" * 5000)
    assert predictor.next() == ({"a": 0.5, "b": 0}, 0.5)
    expected = 5000 * math.log(2e-300) - math.log(2)
    assert predictor.next(logarithms=True).next["b"] == pytest.approx(expected, rel=1e-14)
    assert predictor.feed("b").next() == ({}, 1)


def test_a_fork_goes_its_own_way():
    first = Mask(dyck(2)).feed(["c1"])
    second = first.fork().feed(["r1", "c2"])
    assert (first.allowed().next[-1], first.position) == ("r1", 1)
    assert (second.allowed().next[-1], second.position) == ("r2", 3)


def test_the_mask_sees_that_a_stack_can_never_be_emptied():
    moves = [("p", "(", "p", 1, "A"), ("p", "[", "p", 1, "B"), ("p", ")", "p", 1, "A")]
    machine = Machine(Alphabet("([", ")"), {"p": 1}, {"p": 1}, moves)
    assert Mask(machine).feed("(").allowed() == (("(", ")"), False)
    assert not Mask(machine).feed("([").is_alive


@pytest.mark.parametrize(
    ("prefix", "cause"),
    [("c1 r1 r1 c1", "symbol 3 .*'r1', leads to no word"), ("c1 y", "'y', is not in the alphabet")],
)
def test_a_dead_prefix_says_where_it_died(prefix, cause):
    predictor = Predictor(catalan("1/8")).feed(prefix.split())
    assert (predictor.log_probability, predictor.allowed()) == (-math.inf, ((), False))
    with pytest.raises(InputError, match=cause):
        predictor.next()


def test_no_distribution_without_a_finite_positive_mass():
    with pytest.raises(InputError, match="diverges"):
        Predictor(dyck(1))
    with pytest.raises(InputError, match="every word weighs 0"):
        Predictor(Machine(FLAT, {"p": 1}, {}, []))
