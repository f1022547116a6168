from collections import Counter
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, strategies as st

from onps.empirical.predictors import (
    Decoder,
    Gru,
    Hybrid,
    NGram,
    Onps,
    Spectral,
    Targets,
    Transformer,
    Vpa,
    cross_entropy,
    surprisals,
)
from onps.empirical.study.interventions import rename
from onps.formal.events import EventKind, name, symbol
from onps.formal.registers import Code, canonicalize
from support.stories import story

STORIES = [story(seed) for seed in range(40)]
TARGETS = Targets.of(STORIES, slots=4, lexicon=250)
TRAIN = [TARGETS.encode(events) for events in STORIES]
HELD_OUT = [TARGETS.encode(story(seed)) for seed in range(100, 110)]
ONPS = Onps(TARGETS, size=6000, epochs=3)

MODELS = {
    "ngram": NGram(TARGETS, 3, words=True),
    "spectral": Spectral(TARGETS, 6),
    "vpa": Vpa(TARGETS),
    "onps": ONPS,
    "shallow": replace(ONPS, depth=1),
    "shuffled": replace(ONPS, control="shuffled"),
    "random": replace(ONPS, control="random"),
    "spellings": replace(ONPS, spellings=True),
    "gru": Gru(TARGETS, size=6000, rate=0.05, epochs=4),
    "transformer": Transformer(TARGETS, size=6000, rate=0.05, epochs=6, window=16),
}


def fitted(kind):
    if kind in ("gru", "transformer"):
        pytest.importorskip("torch")
    if kind == "hybrid":
        MODELS.setdefault(kind, Hybrid(TARGETS, (fitted("onps"), fitted("ngram"))))
    if not MODELS[kind].weights:
        MODELS[kind].fit(HELD_OUT if kind == "hybrid" else TRAIN)
    return MODELS[kind]


@pytest.fixture(params=[*MODELS, "hybrid"])
def model(request):
    return fitted(request.param)


def leaks(model):
    """Whether another future, or none, changes a prediction or a loss that comes before it."""
    past, other = story(200, 60), story(201, 60)
    whole = TARGETS.encode(past)
    for cut in (0, 1, 7, 8, 15, 16, 17, 33, len(past) - 1):
        for future in ([], other, past[cut + 1 :]):
            changed = TARGETS.encode(past[:cut] + future)
            pairs = [(model.predict(whole)[: cut + 1], model.predict(changed)[: cut + 1])]
            for a, b in zip(model.losses(whole), model.losses(changed), strict=True):
                pairs += [] if a is None else [(a[:cut], b[:cut])]
            if not all(np.allclose(a, b, rtol=1e-4, atol=1e-6) for a, b in pairs):
                return True
    return False


def test_changing_the_future_changes_no_earlier_prediction(model):
    assert not leaks(model)


def test_the_check_of_causality_catches_a_peek():
    class Peeking(NGram):
        def _columns(self, stream):
            return [np.append(stream.words, 0)]

    model = Peeking(TARGETS)
    model.fit(TRAIN)
    assert leaks(model)


def test_changing_the_future_changes_no_earlier_loss_of_the_decoder():
    decoder, past = Decoder(TARGETS), story(200, 60)
    decoder.fit(TRAIN)
    whole = decoder.losses(TARGETS.encode(past))
    for cut in range(len(past)):
        changed = decoder.losses(TARGETS.encode(past[:cut] + story(201, 60)))
        np.testing.assert_array_equal(changed[:cut], whole[:cut])


def test_rows_are_distributions_that_give_the_losses(model):
    rows = model.predict(HELD_OUT[0])
    assert rows.shape == (len(HELD_OUT[0]) + 1, len(TARGETS))
    assert rows.min() >= 0
    np.testing.assert_allclose(rows.sum(1), 1, rtol=1e-5)
    np.testing.assert_allclose(model.losses(HELD_OUT[0])[0], surprisals(rows, HELD_OUT[0]), 1e-5)


def test_every_model_beats_the_frequencies_of_the_symbols(model):
    frequencies = NGram(TARGETS, 1)
    frequencies.fit(TRAIN)
    assert cross_entropy(model, HELD_OUT) < cross_entropy(frequencies, HELD_OUT) - 0.05


def test_the_weights_are_all_that_is_learnt(model):
    copy = replace(model)
    copy.weights = model.weights
    np.testing.assert_array_equal(copy.predict(HELD_OUT[1]), model.predict(HELD_OUT[1]))


@pytest.mark.parametrize("kind", ["onps", "shuffled", "random", "gru", "transformer"])
def test_sizes_match_and_fitting_is_seeded(kind):
    assert 3600 < fitted(kind).parameters <= 1.02 * 6000
    first, second = replace(fitted(kind), epochs=1), replace(fitted(kind), epochs=1)
    first.fit(TRAIN[:3])
    second.fit(TRAIN[:3])
    np.testing.assert_array_equal(first.predict(HELD_OUT[0]), second.predict(HELD_OUT[0]))


@pytest.mark.parametrize("rival", ["ngram", "vpa", "shallow", "shuffled", "random"])
def test_the_onps_finds_what_its_stack_and_registers_hold(rival):
    assert cross_entropy(fitted("onps"), HELD_OUT) < cross_entropy(fitted(rival), HELD_OUT)


def test_renaming_changes_the_onps_by_exactly_nothing_and_a_reader_of_spellings_by_something():
    events = story(300)
    before, after = TARGETS.encode(events), TARGETS.encode(rename(events, TARGETS, Random(1)))
    np.testing.assert_array_equal(fitted("onps").predict(before), fitted("onps").predict(after))
    assert (fitted("spellings").predict(before) != fitted("spellings").predict(after)).any()


@given(st.lists(st.sampled_from("abcdef"), max_size=20))
def test_a_repeat_is_coded_by_the_names_used_since(spellings):
    events = [name(spelling, "person") for spelling in spellings]
    stream = TARGETS.encode(events)
    for t, step in enumerate(canonicalize(events, TARGETS.slots)):
        recent = list(dict.fromkeys(reversed(spellings[:t])))
        expected = f"eq{recent.index(spellings[t])}" if step.code is Code.EQ else "new:person"
        assert (TARGETS.symbols[stream.symbols[t]], stream.slots[t]) == (expected, step.slot)


def test_the_numbers_that_annotators_give_to_entities_are_not_words():
    targets = Targets.of(STORIES, spelled=False)
    stream = targets.encode(STORIES[0])
    assert not stream.words[stream.slots >= 0].any()
    assert not targets.lexical[stream.symbols[stream.slots >= 0]].any()


def test_the_bigram_is_kneser_neys():
    text = "abracadabra"
    targets = Targets.of([map(symbol, text)])
    model, stream = NGram(targets, 2, discount=0.5), targets.encode(map(symbol, text))
    model.fit([stream])
    pairs = Counter(zip("^" + text, text, strict=False))
    lower = (sum(b == "b" for _, b in pairs) - 0.5 + 0.5 * 5 / len(targets)) / len(pairs)
    expected = (pairs["a", "b"] - 0.5 + 0.5 * 3 * lower) / 4
    assert model.predict(stream)[1, targets.symbols.index(".b")] == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["decoder", "gru"])
def test_the_probabilities_of_all_words_sum_to_one(kind):
    decoder = Decoder(TARGETS)
    decoder.fit(TRAIN)
    losses = decoder.losses if kind == "decoder" else lambda s: fitted(kind).losses(s)[1]
    past = [event for event in STORIES[0][:9] if event.kind is EventKind.SYMBOL]
    streams = [TARGETS.encode([*past, symbol(word or "unseen")]) for word in TARGETS.lexicon]
    assert sum(np.exp(-losses(stream)[-1]) for stream in streams) == pytest.approx(1, rel=1e-4)


def test_the_compiled_gru_is_torchs():
    network = fitted("gru")._network
    from onps.empirical.predictors.networks import _inputs

    expected, _ = network.body(network.embed(_inputs(HELD_OUT[0]))[None], None)
    np.testing.assert_allclose(network.states(HELD_OUT[0]), expected[0], atol=1e-4)
