import json
import math
import pickle
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError, load, save
from onps.automata.fitted import FittedModel, State
from onps.automata.runtime import Cause
from support.counting import corpora, count_triples, nested_words

SAMPLE = Path(__file__).with_name("model-1.json")

models = corpora.map(lambda words: FittedModel(count_triples(words)))
any_words = nested_words | st.lists(st.sampled_from(["<a", ">a", ">b", "<z", ">z", ".x", "y"]))


def test_probabilities_are_those_of_the_formula():
    model = FittedModel(count_triples([["a", "a", "b"], ["a"]]))
    # Anywhere: a, b and the end, once each. In the root: a after 2 contexts, b 1, the end 2.
    anywhere = Fraction(1, 6)
    in_root = (1 + 3 * anywhere) / (5 + 3)
    assert model.probability(State("", "a"), "b") == (1 + 3 * in_root) / (3 + 3)
    assert model.probability(State("", "b"), "b") == in_root / 2
    assert model.probability(State("", "b"), "new") == Fraction(3, 4) / 6 * Fraction(3, 8) / 2


@given(models)
def test_every_state_has_a_proper_distribution(model):
    for state in model.contexts.states:
        following, stop = model.distribution(state)
        assert sum(following.values()) + stop == 1
        assert min(following.values()) > 0
        assert (stop > 0) == (state.frame == "")
        returns = [symbol for symbol in following if symbol.startswith(">")]
        assert returns == ([">" + state.frame[1:]] if state.frame else [])


@given(models, st.lists(any_words, max_size=5))
def test_the_model_its_expansion_and_its_runner_agree(model, words):
    explicit, runner = model.expand(), model.compile()
    assert explicit.is_deterministic
    for word, log in zip(words, runner.log_weights(words), strict=True):
        known = [model.known(symbol) for symbol in word]
        assert model.weight(word) == explicit.weight(known)
        sign, exact = explicit.signed_log_weight(known)
        stream = runner.stream()
        surprisals = [*stream.feed(word[:2]), *stream.feed(word[2:]), stream.end_surprisal]
        assert model.signed_log_weight(word) == (sign, pytest.approx(exact, abs=1e-10))
        assert [log, stream.log_weight, -sum(surprisals)] == pytest.approx([exact] * 3, abs=1e-10)


@given(models, nested_words)
def test_well_matched_words_have_positive_weight_whatever_their_labels(model, word):
    assert model.weight(["<unseen", *word, "unseen", ">unseen"]) > 0


def mass_by_iteration(machine, rounds):
    """The inside equations of the explicit machine, from below."""
    n, index = len(machine.states), machine.index
    inner, calls, returns = np.zeros((n, n)), {}, {}
    for move in machine.transitions:
        kind = machine.alphabet.kind(move.symbol)
        table = {1: calls, -1: returns}.get(kind)
        matrix = inner if table is None else table.setdefault(move.stack, np.zeros((n, n)))
        matrix[index[move.source], index[move.target]] += move.weight
    total = np.eye(n)
    for _ in range(rounds):
        step = inner + sum(calls[top] @ total @ returns[top] for top in calls)
        total = np.linalg.inv(np.eye(n) - step)
    (start,) = machine.initial
    return sum(total[index[start], index[end]] * w for end, w in machine.final.items())


def test_a_supercritical_model_is_closed_just_enough():
    text = "<b <b <b >b <b <b >b >b >b <b <a <a <b >b <a >a >a >a <b >b >b >b"
    counts = count_triples([text.split()])
    model, raw = FittedModel(counts), FittedModel(counts, closing=Fraction(0))
    assert raw.expected_length == math.inf
    assert mass_by_iteration(raw.expand(), 1500) < 0.99
    assert FittedModel(counts, closing=model.closing / 2).expected_length == math.inf
    assert mass_by_iteration(model.expand(), 1500) == pytest.approx(1, abs=1e-6)


def test_the_expected_length_is_the_derivative_of_the_mass():
    model = FittedModel(count_triples([["<a", ".x", "<b", ">b", ">a"], ["y"], []]))
    step = Fraction(1, 10**7)
    shrunk = model.expand().map_weights(lambda weight: weight * (1 - step), "rational")
    # The final weight shrinks too, which adds 1.
    slope = (1 - mass_by_iteration(shrunk, 300)) / step
    assert model.expected_length == pytest.approx(slope - 1, rel=1e-4)


def test_a_long_chain_is_not_mistaken_for_divergence():
    word = ["<o", *(symbol for key in range(600) for symbol in (f"<{key}", f">{key}")), ">o"]
    model = FittedModel({key: 10**6 * count for key, count in count_triples([word]).items()})
    assert (model.closing, model.expected_length) == (0, pytest.approx(len(word), rel=0.01))


@given(models)
def test_every_fitted_model_dies_out(model):
    assert model.expected_length < math.inf


@given(corpora, corpora)
def test_merging_is_fitting_on_both(left, right):
    merged = FittedModel(count_triples(left)).merge(FittedModel(count_triples(right)))
    assert merged == FittedModel(count_triples(right + left))


def test_models_with_other_registers_do_not_merge():
    with pytest.raises(InputError, match="same slots"):
        FittedModel({}, slots=2).merge(FittedModel({}, slots=3))


def test_a_model_is_an_immutable_machine():
    model = load(SAMPLE)
    assert pickle.loads(pickle.dumps(model)) == model
    assert len({model, load(SAMPLE)}) == 1
    assert model.transitions == model.expand().transitions
    with pytest.raises(AttributeError):
        model.closing = 0
    with pytest.raises(LimitError, match="budget of 10 "):
        model.expand(10)


def test_a_deep_stream_forks_pickles_and_dies():
    model = load(SAMPLE)
    stream = model.compile().stream()
    stream.feed(["<a"] * 10**6)
    resumed, wrong = pickle.loads(pickle.dumps(stream)), stream.fork()
    wrong.feed([">b"])
    assert wrong.death == (10**6, Cause.NO_TRANSITION, ">b")
    assert stream.death.cause == Cause.OPEN_FRAMES
    resumed.feed([">a"] * 10**6)
    logs = [model.signed_log_weight(["<a"] * n + [">a"] * n)[1] for n in (3, 4)]
    assert resumed.log_weight == pytest.approx(logs[0] + (10**6 - 3) * np.diff(logs)[0], rel=1e-12)


def test_the_version_1_sample_keeps_its_weights(tmp_path):
    model = load(SAMPLE)
    assert (model.slots, model.policy) == (4, "fifo")
    assert model.weight(["<a", ".x", "new", ">a"]) == Fraction("3069825/1101463552")
    save(model, tmp_path / "copy.json")
    assert load(tmp_path / "copy.json") == model


def context(frame, previous, following):
    return {"frame": frame, "previous": previous, "next": following}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 4}, "version 3"),
        ({"order": {"path": 2}}, "needs version 3"),
        ({"version": 3, "order": {"path": 0}}, "positive integer"),
        ({"contexts": [context("", "a b", {"": 1})]}, "at most 1"),
        ({"closeing": "0"}, "closeing"),
        ({"closing": "3/4"}, "closing"),
        ({"closing": "1/0"}, "closing"),
        ({"registers": {"slots": 1, "policy": "best"}}, "policy"),
        ({"contexts": [context("", "", {"a": 0})]}, "positive integer"),
        ({"contexts": [context("", "", {"a": 1.5})]}, "contexts"),
        ({"contexts": [context("", "", {">a": 1})]}, "not as its return"),
        ({"contexts": [context("", "", {"a b": 1})]}, "white space"),
        ({"contexts": [context("<a", "", {"": 1})]}, "no counted call"),
        ({"contexts": [context("", "a", {"": 1})]}, "previous symbol"),
        ({"contexts": [context("", "", {"": 1})] * 2}, "twice"),
    ],
)
def test_a_bad_model_file_is_refused(tmp_path, change, message):
    path = tmp_path / "bad.json"
    path.write_text(json.dumps(json.loads(SAMPLE.read_text("utf-8")) | change))
    with pytest.raises(InputError, match=f"bad.json.*{message}"):
        load(path)
