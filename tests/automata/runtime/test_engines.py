"""Each engine against the exact evaluator."""

import math
import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, LimitError, Machine, dyck
from onps.automata.runtime.floating import DenseEngine, NestedEngine, SparseEngine, nested
from onps.automata.runtime.general import engine
from onps.automata.runtime.table import BLOCK, TableEngine
from onps.automata.strategies import FLAT, NESTED, SMALL_RATIONALS, machines, nested_words, words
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

COSTS = st.sampled_from([0, 1, -1, Fraction(1, 3), 10**15, -(10**15), 10**40, 1 - 10**40])
FLOATS = st.sampled_from([1.0, 0.1, -0.1, 1e-300, 1e300, 5e-324, -1 - 2**-52])
SEMIRINGS = {
    "rational": st.just(SMALL_RATIONALS) | HARD_WEIGHTS,
    "float": st.just(FLOATS),
    "boolean": st.just(st.just(1)),
    "tropical": st.just(COSTS),
}


@pytest.mark.parametrize("deterministic", [True, False])
@pytest.mark.parametrize("alphabet", [FLAT, NESTED], ids=["WFA", "VPA"])
@pytest.mark.parametrize("weights", SEMIRINGS)
@given(data=st.data())
def test_small_machines(data, weights, alphabet, deterministic):
    values = data.draw(SEMIRINGS[weights])
    shape = machines(alphabet, weights=weights, values=values, deterministic=deterministic)
    machine = data.draw(shape)
    given_words = data.draw(st.lists(nested_words(alphabet, 12) | words(alphabet), max_size=4))
    assert_exact(machine, [*given_words, ["a", "unknown"], []])


SHAPES = [
    (TableEngine, FLAT, 23, 1),
    (TableEngine, NESTED, 23, 1),
    (DenseEngine, FLAT, 3, 3),
    (DenseEngine, FLAT, 7, 3),
    (DenseEngine, FLAT, 17, 2),
    (DenseEngine, FLAT, 23, 2),
    (DenseEngine, FLAT, 27, 4),
    (SparseEngine, FLAT, 67, 2),
    (NestedEngine, NESTED, 3, 2),
    (NestedEngine, NESTED, 17, 3),
]


@pytest.mark.parametrize(("kind", "alphabet", "states", "fan_out"), SHAPES)
def test_fast_engines_answer_ordinary_words_themselves(kind, alphabet, states, fan_out):
    machine = random_machine(alphabet, states, fan_out, weights=(1, Fraction(1, 2**40), 3))
    texts = random_words(alphabet, *((6, 10) if kind is NestedEngine else (70, 45)))
    runner = machine.compile()
    assert type(runner.fast) is kind
    assert declined(runner, texts) == 0
    assert_exact(machine, [*texts, ["a", "unknown", "a"]])


@pytest.mark.parametrize(("kind", "alphabet", "states", "fan_out"), SHAPES)
@given(values=HARD_WEIGHTS, data=st.data())
def test_fast_engines_agree_with_the_general_one(kind, alphabet, states, fan_out, values, data):
    weights = data.draw(st.lists(values, min_size=2, max_size=5))
    seed = data.draw(st.integers(0, 1000))
    runner = random_machine(alphabet, states, fan_out, weights, seed=seed).compile()
    if runner.fast is None:
        return
    count, length = (3, 8) if kind is NestedEngine and states > 8 else (30, 60)
    batch = runner.encode(random_words(alphabet, count, length, seed))
    fast = runner.fast.evaluate(batch)
    general = np.zeros(len(batch), np.int8), np.zeros(len(batch))
    runner.general.evaluate(batch, np.arange(len(batch)), *general)
    for word in np.flatnonzero(~np.isnan(fast[1])):
        expected = general[0][word], general[1][word]
        if np.isnan(expected[1]):  # the signed engine settles words that the general one cannot
            expected = runner.replay.signed_log(batch.word(word), 0)
        assert (fast[0][word], fast[1][word]) == promised(expected)


@pytest.mark.parametrize(("kind", "alphabet", "states", "fan_out"), SHAPES)
def test_empty_batches_and_words(kind, alphabet, states, fan_out):
    machine = random_machine(alphabet, states, fan_out)
    assert results(machine.compile(), []) == []
    assert_exact(machine, [[]] * 9)


@pytest.mark.parametrize(
    "machine",
    [
        Machine(Alphabet(), {}, {}, []),
        Machine(FLAT, {}, {"q": 1}, [("q", "a", "q")]),
        Machine(FLAT, {"p": 1, "q": 2}, {"q": 1}, []),
        Machine(FLAT, {"p": 1, "q": 2}, {}, [("q", "a", "q")]),
        Machine(Alphabet(returns="a"), {"p": 1, "q": 1}, {"q": 1}, [("q", "a", "q", 1, "g")]),
        Machine(Alphabet(calls="a"), {"p": 1, "q": 1}, {"q": 1}, [("q", "a", "q", 1, "g")]),
    ],
)
def test_degenerate_machines(machine):
    assert_exact(machine, [[], ["a"], ["a", "a"]])


def test_dead_lanes_leave_their_neighbours_alone():
    good, popping, pushing = ["c1", "r1"] * 3000, ["r1"] * 5000, ["c2"] * 9000
    texts = [popping, good, pushing, good, ["c1", "r2"] * 4000, popping, good] * 2
    assert_exact(dyck(2, symbol_weights={"c1": "-1/3"}), texts)
    assert_exact(dyck(2), texts)


@pytest.mark.parametrize("plain", [True, False])
@pytest.mark.parametrize("count", [1, 2, 3, 4, 12])
def test_lanes_at_the_edges_of_blocks_and_of_the_stack(plain, count):
    weights, tops = ((1, -1), 1) if plain else ((1, -1, 2), 2)
    machine = random_machine(NESTED, 5, 1, weights, tops)
    assert machine.compile().fast.table.plain == plain
    call, return_ = NESTED.calls[0], NESTED.returns[0]
    texts = [[call] * depth + [return_] * depth for depth in (BLOCK // 2, BLOCK, 4 * BLOCK)]
    texts += [["a"] * length for length in (0, BLOCK - 1, BLOCK, BLOCK + 1)]
    texts += [[return_] * 2 * BLOCK, [call] * 3 * BLOCK, *random_words(NESTED, 3, 3 * BLOCK)]
    for seed in range(3):
        assert_exact(machine, random.Random(seed).sample(texts, count))


def test_words_that_keep_to_few_states_leave_the_sweep():
    ring = [(state, a, (state + 1) % 500) for state in range(500) for a in "ab"]
    machine = Machine(FLAT, {0: 1, 7: 2}, dict.fromkeys(range(500), 3), ring)
    texts = random_words(FLAT, 30, 20)
    runner = machine.compile()
    assert type(runner.fast) is SparseEngine
    assert declined(runner, texts) > 20
    assert_exact(machine, texts)


def test_a_word_too_deep_for_dense_matrices_goes_to_the_general_engine(monkeypatch):
    monkeypatch.setattr(nested, "STACK_ENTRIES", 1000)
    machine, texts = rivals(2, 3, nested=True), ["(a)", "(a" * 200 + ")" * 200, "a(a)"]
    assert declined(machine.compile(), texts) == 1
    assert_exact(machine, texts)


def test_the_stack_has_a_limit(monkeypatch):
    monkeypatch.setattr(engine, "MAX_CELLS", 1024)
    stream = dyck(1).compile().stream()
    with pytest.raises(LimitError, match="1,024 weights"):
        stream.feed(["c1"] * 2000)
    with pytest.raises(InputError, match="part way through a chunk"):
        stream.feed(["r1"])


def test_threads_share_a_runner():
    runner = random_machine(FLAT, 7, 3, weights=(1, -2, 3)).compile()
    batch = runner.encode(random_words(FLAT, 400, 40))
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(runner.log_weights, batch.split(7)))
    assert np.concatenate(parts) == pytest.approx(runner.log_weights(batch), rel=1e-9, abs=1e-9)


def test_weights_with_no_logarithm_are_refused():
    with pytest.raises(InputError, match="ask for the exact weight"):
        dyck(1, weights="gf(5)").compile()


def test_costs_have_a_limit():
    with pytest.raises(LimitError, match="a cost is past"):
        dyck(1, weights="tropical", symbol_weights={"c1": "1e101"}).compile()


def test_a_boolean_machine_does_not_count_its_runs():
    runner = rivals(1, 1).over("boolean").compile()
    assert results(runner, ["aa", "b"]) == [(1, 0.0), ZERO]
    assert rivals(1, 1).compile().log_weights(["aa"]) == pytest.approx([math.log(2)])
