"""Long words, extreme weights and cancellation, against closed forms and the exact evaluator."""

import math
import tracemalloc
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, LimitError, Machine, dyck
from onps.automata.runtime import replay
from onps.automata.strategies import FLAT, NESTED, machines, nested_words
from support.runtime import (
    HARD_WEIGHTS,
    ZERO,
    assert_exact,
    declined,
    native,  # noqa: F401
    promised,
    random_machine,
    random_words,
    results,
    rivals,
)

pytestmark = pytest.mark.usefixtures("native")

MILLION = 10**6


def assert_weighs(machine, word, expected):
    runner = machine.compile()
    stream = runner.stream()
    stream.feed(word)
    assert [*results(runner, [word]), stream.signed_log_weight] == [promised(expected)] * 2


@pytest.mark.parametrize("exponent", [1, 300, 5000])
def test_depth_of_a_million(exponent):
    weight = Fraction(1, 10**exponent)
    log = -MILLION * exponent * math.log(10)
    machine = dyck(1, symbol_weights={"c1": weight})
    assert_weighs(machine, ["c1"] * MILLION + ["r1"] * MILLION, (1, log))
    word = "(a" * (MILLION // 2) + ")" * (MILLION // 2)
    assert_weighs(rivals(weight, weight, nested=True), word, (1, log + math.log(2)))


@pytest.mark.parametrize("weight", [3, 10**300, Fraction(10**17 + 1, 10**17)])
@pytest.mark.parametrize("initial", [{"p": 1}, {"p": "1/3", "q": "2/3"}])
def test_rounding_does_not_pile_up(weight, initial):
    moves = [(q, a, q, w) for q in "pq" for a, w in (("a", weight), ("b", 1 / Fraction(weight)))]
    machine = Machine(FLAT, initial, {"p": 1, "q": 1}, moves)
    assert_weighs(machine, "a" * MILLION + "b" * MILLION, (1, 0.0))


def test_a_long_word_of_a_stochastic_machine_weighs_one():
    moves = [(p, "a", q, "1/7") for p in range(7) for q in range(7)]
    assert_weighs(Machine(FLAT, {0: 1}, dict.fromkeys(range(7), 1), moves), "a" * MILLION, (1, 0.0))


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("steps", [400, 990, 1080, 1990, 2000, 2100, 100_000])
def test_a_path_far_below_its_rival_alone_survives(steps, nested):
    word = "(" * steps + ")" * steps if nested else "a" * steps
    assert_weighs(rivals(1, "1/2", nested=nested), word + "z", (1, -steps * math.log(2)))


def test_a_far_path_survives_in_a_sparse_machine():
    moves = [(i, "a", (i + j) % 99, "1/2") for i in range(99) for j in (1, 5)]
    moves += [("low", "a", "low", "1/2"), ("low", "b", "low")]
    machine = Machine(FLAT, {0: 1, "low": 1}, {0: 1, "low": 1}, moves)
    assert declined(machine.compile(), ["a" * 1500 + "b", "a" * 2500 + "b"]) == 1
    assert_exact(machine, ["a" * 1500 + "b", "a" * 2500 + "b"])


@pytest.mark.parametrize("bits", [10, 40, 70, 100, 200, 3000])
@pytest.mark.parametrize("nested", [False, True])
def test_runs_that_nearly_cancel(bits, nested):
    machine = rivals("1/3", Fraction(1, 3) + Fraction(1, 2**bits), ends=(1, -1), nested=nested)
    word = "(a" * 20 + ")a" * 20 if nested else "a" * 60
    assert_weighs(machine, word, machine.signed_log_weight(word))


def test_a_million_symbols_that_cancel():
    assert_weighs(rivals("3/7", "3/7", ends=(1, -1)), "a" * MILLION, ZERO)
    machine = rivals("3/7", "3/7", ends=(1, -1 - Fraction(1, 2**500)))
    log = MILLION * math.log(3 / 7) - 500 * math.log(2)
    assert results(machine.compile(), ["a" * MILLION]) == [promised((-1, log))]


def test_a_rotation_loses_no_digits():
    """Absolute weights grow by 7/5 a step while the weight stays near 1."""
    moves = [(0, "a", 0, "3/5"), (0, "a", 1, "4/5"), (1, "a", 0, "-4/5"), (1, "a", 1, "3/5")]
    cosine = math.cos(100_000 * math.atan2(4, 3))
    expected = int(math.copysign(1, cosine)), math.log(abs(cosine))
    assert_weighs(Machine(FLAT, {0: 1}, {0: 1}, moves), "a" * 100_000, expected)


@pytest.mark.parametrize(
    ("alphabet", "states", "length"), [(FLAT, 3, 600), (NESTED, 2, 300), (FLAT, 150, 25)]
)
def test_a_machine_minus_itself_is_exactly_zero(alphabet, states, length):
    half = random_machine(alphabet, states, 2, weights=("1/3", "-2/7", 5))
    machine = Machine(
        alphabet,
        {(q, sign): sign * w for q, w in half.initial.items() for sign in (1, -1)},
        {(q, sign): w for q, w in half.final.items() for sign in (1, -1)},
        [((p, s), a, (q, s), w, top) for p, a, q, w, top in half.transitions for s in (1, -1)],
    )
    assert results(machine.compile(), random_words(alphabet, 4, length)) == [ZERO] * 4


@pytest.mark.parametrize("alphabet", [FLAT, NESTED], ids=["WFA", "VPA"])
@given(data=st.data())
def test_repeated_words_with_hard_weights(data, alphabet):
    machine = data.draw(machines(alphabet, values=data.draw(HARD_WEIGHTS)))
    head, loop, tail = (data.draw(nested_words(alphabet, 3)) for _ in range(3))
    ratios = [move.weight.as_integer_ratio() for move in machine.transitions]
    height = max(((top * bottom).bit_length() for top, bottom in ratios), default=0)
    repeats = data.draw(st.integers(0, int(4000 / (height + 30))))
    word = head + loop * repeats + tail
    assert_weighs(machine, word, machine.signed_log_weight(word))


@pytest.mark.parametrize("alphabet", [FLAT, NESTED], ids=["WFA", "VPA"])
@given(seed=st.integers(0, 10**6), states=st.integers(1, 3))
def test_the_replay_is_right_on_any_word(alphabet, seed, states):
    machine = random_machine(alphabet, states, 2, weights=("1/3", "-2/7", 5, -1), seed=seed)
    runner, (word,) = machine.compile(), random_words(alphabet, 1, 200, seed)
    stream = runner.stream()
    stream.feed(word)
    if stream.alive and set(stream.state) & set(machine.final):
        replayed = runner.replay.signed_log(runner.encode([word]).word(0), 0)
        assert replayed == promised(machine.signed_log_weight(word))


def test_the_replay_has_a_budget(monkeypatch):
    monkeypatch.setattr(replay, "REPLAY_BUDGET", 10**6)
    runner = rivals("3/7", "3/7", ends=(1, -1), nested=True).compile()
    assert results(runner, ["(a)"]) == [ZERO]
    with pytest.raises(LimitError, match="a word whose weights cancel"):
        runner.log_weights(["(" * 1000 + ")" * 1000])


def test_costs_that_cancel():
    weights = {"c1": 10**40, "r1": Fraction(1, 3) - 10**40}
    machine = dyck(1, weights="tropical", symbol_weights=weights)
    assert_weighs(machine, ["c1"] * 3000 + ["r1"] * 3000, (1, -1000.0))


@pytest.mark.parametrize(("fan_out", "nests"), [(1, False), (2, False), (2, True)])
def test_large_machines_take_memory_for_their_transitions_alone(fan_out, nests):
    states, symbols = 6000, [f"s{i}" for i in range(3000)]
    moves = [
        (state, symbols[state % 3000], (state + 1 + 3000 * i) % states, "1/2")
        for state in range(states)
        for i in range(fan_out)
    ]
    word = symbols[:2000]
    if nests:
        moves += [(q, bracket, q, 1, q % 3000) for q in range(states) for bracket in "()"]
        word = [*word[:5], *"(" * 2000, *")" * 2000]
    alphabet = Alphabet("(" * nests, ")" * nests, symbols)
    machine = Machine(alphabet, {0: 1}, dict.fromkeys(range(states), 1), moves)
    assert_exact(machine, [word])
    tracemalloc.start()
    try:
        assert results(machine.compile(), [word]) != [ZERO]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < states * len(symbols)
