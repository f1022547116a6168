"""Learning from queries, against the machines that answer them."""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import count
from pathlib import Path
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import given, settings

from onps import learn
from onps.automata import Alphabet, InputError, LimitError, Machine, dyck, load
from onps.automata.algebra import equivalent, rank, reduce
from onps.automata.learning.table import ObservationTable
from onps.automata.strategies import FLAT, NESTED, machines
from onps.proofs.machines.witnesses import BRACKETS, dense_machines, factorial
from support.algebra import SMALL, over_fields, tower


def assert_learned(target, **options):
    found = learn(target.weight, target.alphabet, teacher=target, **options)
    assert found.status == "proved"
    assert all(found.machine.weight(w) == target.weight(w) for w in target.alphabet.words(3))
    return found


@settings(max_examples=60)
@given(over_fields())
def test_any_field_within_the_bound_on_equivalence_queries(target):
    found = assert_learned(target)
    size = rank(target, "flat" if target.is_wfa else "context").value
    assert found.equivalence_queries <= max(size, 1)
    assert len(found.machine.states) == reduce(found.machine).states <= size


@pytest.mark.parametrize("seed", range(12))
def test_long_counterexamples_alone_are_enough(seed):
    """With no probing, every row comes from the analysis of a counterexample."""
    random, states = Random(seed), range(3)
    moves = [
        (p, a, q, random.choice([1, -1, 2]), random.choice("xy") if SMALL.kind(a) else None)
        for a in SMALL.symbols
        for p in states
        for q in states
        if random.random() < 0.55
    ]
    target = Machine(SMALL, {0: 1}, {seed % 3: 1}, moves, states=states)
    words = [word for word in SMALL.well_matched_words(9) if len(word) == 9]

    def teacher(hypothesis):
        wrong = (w for w in random.sample(words, 40) if hypothesis.weight(w) != target.weight(w))
        return next(wrong, None) or equivalent(hypothesis, target).witness

    with patch.object(ObservationTable, "_probe"):
        found = learn(target.weight, SMALL, teacher=teacher)
    assert found.status == "accepted" and equivalent(found.machine, target)
    assert found.equivalence_queries <= max(rank(target, "context").value, 1)


def test_a_dense_vpa_of_four_states():
    target, asked = next(dense_machines(4, 1)), Counter()

    def function(word):
        asked[word] += 1
        return target.weight(word)

    found = learn(function, target.alphabet, teacher=target)
    assert len(found.machine.states) == 4 and found.queries == len(asked) < 1_000
    assert asked.total() <= len(asked) + 10 and all(map(SMALL.is_well_matched, asked))


def test_one_deep_word_and_no_word():
    assert assert_learned(tower(2)).machine.weight("ccarcarrccarcarr") == 16
    assert assert_learned(Machine(SMALL, {}, {}, [])).machine.states == ()


@settings(max_examples=40)
@given(machines(NESTED, max_states=2) | machines(FLAT))
def test_languages(target):
    assert assert_learned(target.over("boolean")).machine.is_deterministic


def test_aalpys_models_take_no_more_words_than_its_learner(shared, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3])
    peer = pytest.importorskip("benchmarks.peers.aalpy_kv")
    targets = [load(path) for path in (shared / "data" / "aalpy").rglob("*.dot")]
    assert targets
    for target in targets:
        assert assert_learned(target).queries <= peer.queries(target, cache=False)[0]


def test_with_no_teacher_the_result_is_only_tested():
    target = dyck(2, depth=3, symbol_weights={"c1": "1/2"})
    found = learn(target.weight, target.alphabet, tests=1_000)
    assert (found.status, found.tests) == ("tested", 1_000) and "only tested" in repr(found)
    assert equivalent(found.machine, target)
    even = learn(lambda word: word.count("a") % 2 == 0, FLAT, tests=100).machine
    assert even.semiring.is_boolean and len(even.states) == 2


def test_a_function_that_raises_or_gives_no_weight():
    with pytest.raises(InputError, match="word 'a a' the function raised ZeroDivisionError"):
        learn(lambda word: Fraction(1, len(word) - 2), Alphabet(internals="a"))
    with pytest.raises(InputError, match="answer for 'a': None"):
        learn(lambda word: None if word else 1, FLAT)
    with pytest.raises(InputError, match=r"'a' the rounded float 0\.1.*learn_spectral"):
        learn(lambda word: 0.1 ** len(word), FLAT)
    with pytest.raises(InputError, match="learn_spectral"):
        learn(len, FLAT, weights="float")
    assert learn(lambda word: 0.5 ** len(word), FLAT, tests=50).machine.weight("a" * 80) == 2**-80


def test_an_inconsistent_function():
    calls, random = count(), Random(0)
    for function in (lambda _: next(calls), lambda _: random.random() < 0.5):
        with pytest.raises(InputError, match=r"inconsistent: it gave '[ab ]+' the weight"):
            learn(function, FLAT)


@pytest.mark.parametrize("weights", ["rational", "boolean"])
def test_a_teacher_at_fault(weights):
    target = dyck(1, weights=weights)
    for teacher, message in [
        (dyck(1, depth=1, weights=weights), "disagree on '.*c1 c1 r1 r1"),
        (lambda _: ["c1", "r1"], "disagree on 'c1 r1'"),
        (lambda _: ["c1"], "'c1' is not well matched"),
        (lambda _: ["x"], "'x', which is not in the alphabet"),
        (lambda _: True, "counterexample or None"),
        (3, "not int"),
    ]:
        with pytest.raises(InputError, match=message):
            learn(target.weight, target.alphabet, teacher=teacher)


def test_a_function_with_no_machine_meets_a_limit():
    with pytest.raises(LimitError, match=r"max_queries=200 .* no finite machine"):
        learn(factorial, BRACKETS, max_queries=200)
    with pytest.raises(LimitError, match="budget"):
        learn(lambda word: math.factorial(len(word)), Alphabet(internals="a"), budget=20_000)


@pytest.mark.parametrize("seed", range(12))
def test_sparse_languages_whose_steps_pass_contexts_by(seed):
    draw, states = random.Random(seed), range(3 + seed % 4)
    moves = [
        (p, symbol, draw.choice(states), True, top)
        for p in states
        for symbol, top in [("x", None), ("(", p % 2), (")", 0), (")", 1)]
        if draw.random() < 0.9
    ]
    target = Machine(Alphabet("(", ")", "x"), {0}, {1, 2}, moves, weights="boolean")
    found = learn(target.weight, target.alphabet, teacher=target).machine
    assert all(found.weight(w) == target.weight(w) for w in target.alphabet.well_matched_words(7))
