import pickle
from itertools import combinations_with_replacement, product
from random import Random
from string import ascii_letters, ascii_lowercase

import numpy as np
import pytest
from scipy.linalg import circulant

from onps.automata import InputError, LimitError
from onps.empirical.memory import VARIANTS, Design, Holographic, Memory, dimension_curves, learning
from onps.empirical.predictors import Targets
from onps.formal.events import symbol
from onps.formal.holographic import additive_counts
from support.stories import story

NOISE = Random(0)
TEXT = "".join(Random(0).choices("abcd", k=400))
STORIES = [story(seed) for seed in range(12)]
TARGETS = Targets.of(STORIES, slots=4)
STREAMS = [TARGETS.encode(events) for events in STORIES]


def made(variant, tokens="abcd", **options):
    design = Design({"a": 0, "b": 1}) if variant == "hand-designed" else None
    return Memory(tokens, variant, **{"dimension": 64, "design": design, **options})


@pytest.mark.parametrize("variant", ["cells + summed", "product"])
def test_scores_equal_a_memory_of_matrices(variant):
    memory = made(variant)
    memory.observe(TEXT)
    (first, second, answers), text = memory.codes.vectors, memory.encode(TEXT)

    def key(a, b):
        return circulant(
            circulant(first[a]) @ second[b] if variant == "product" else first[a] + second[b]
        )

    cases = list(zip(text, text[1:], text[2:], strict=False))
    trace = sum(key(a, b) @ answers[y] for a, b, y in cases)
    for a, b in product(range(4), repeat=2):
        probe = key(a, b).T @ trace
        cells = [cases.count((a, b, y)) * (variant != "product") for y in range(4)]
        expected = cells + answers[:4] @ probe / np.linalg.norm(probe)
        assert np.allclose(memory.scores("abcd"[a] + "abcd"[b])[-1], expected, atol=1e-3)
        place = TEXT.index("abcd"[a] + "abcd"[b]) + 2
        assert np.allclose(memory.scores(TEXT)[place], expected, atol=1e-3)


def test_a_wide_summed_memory_scores_the_additive_counts():
    memory = made("summed", dimension=1 << 16)
    memory.observe(TEXT[:60])
    cases = np.lib.stride_tricks.sliding_window_view(memory.encode(TEXT[:60]), 3)
    counts = additive_counts(cases, 4)
    for a, b in product(range(4), repeat=2):
        found = memory.probabilities("abcd"[a] + "abcd"[b])[-1]
        assert np.allclose(found, memory.smoothed(counts[:1, a] + counts[1:, b]), atol=0.03)


@pytest.mark.parametrize("variant", VARIANTS)
def test_only_a_table_grows_with_new_cases(variant):
    tokens, random, sizes = ascii_lowercase, Random(1), []
    memory = made(variant, tokens)
    for _ in range(2):
        memory.observe(random.choices(tokens, k=500))
        sizes.append(len(pickle.dumps(memory)))
    is_trace_alone = variant in ("summed", "product", "commutative product", "hand-designed")
    assert (sizes[1] == sizes[0]) == is_trace_alone


@pytest.mark.parametrize("variant", VARIANTS)
def test_no_memory_grows_once_it_has_seen_each_case(variant):
    memory, random, sizes = made(variant), Random(1), []
    for _ in range(2):
        for _ in range(20):
            memory.observe(random.choices("abcd", k=500))
        memory.generate("ab", 1)
        sizes.append(len(pickle.dumps(memory)))
    assert sizes[1] <= sizes[0]


@pytest.mark.parametrize("variant", VARIANTS)
def test_observing_in_steps_equals_observing_at_once(variant):
    steps, once = made(variant), made(variant)
    documents = [TEXT[:30], "", "ab", TEXT[30:90]]
    assert np.allclose(steps.probabilities("ab"), 1 / 4)
    for document in documents:
        steps.observe(document)
        steps.generate("a", 2)
    once.observe(*documents)
    assert steps.generate("ab", 5) == once.generate("ab", 5)
    assert np.allclose(steps.scores(TEXT), once.scores(TEXT), atol=1e-2)


@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_is_a_causal_predictor_that_its_weights_restore(variant):
    design = Design({TARGETS.symbols[0]: 1.0}) if variant == "hand-designed" else None
    model, twin = (Holographic(TARGETS, variant, 2, 32, design=design) for _ in range(2))
    model.fit(STREAMS[5:])
    model.fit(STREAMS[:2])
    twin.weights = {name: array.copy() for name, array in model.weights.items()}
    for each in (model, twin):
        each.observe(STREAMS[2])
    assert model.memory.totals.sum() == sum(len(stream) - 2 for stream in STREAMS[:3])
    rows = model.predict(STREAMS[3])
    assert rows.min() > 0 and np.allclose(rows.sum(1), 1)
    assert np.allclose(rows, twin.predict(STREAMS[3]), atol=1e-5)
    assert np.allclose(rows[:10], model.predict(STREAMS[3][:9]), atol=1e-5)
    assert len(model.generate(STREAMS[3][:9], 4)) == 4


def test_eta_and_the_excess_loss_vanish_as_the_dimension_grows():
    events = [*map(symbol, "".join(Random(0).choices(["abc", "acd", "db"], k=400)))]
    targets = Targets.of([events], slots=1)
    train, held_out = [targets.encode(events[:600])], [targets.encode(events[600:])]
    for curve in dimension_curves(targets, train, held_out, (16, 1024, 65536)).values():
        etas = [point["eta"] for point in curve]
        assert etas == sorted(etas, reverse=True) and etas[-1] < etas[0] / 3
        assert abs(curve[-1]["excess"]) < curve[0]["excess"] / 3


def test_whitening_keeps_two_cliques_apart_where_the_plain_update_merges_them():
    documents = ["abcacbabc", "defdfedef"] * 200 + ["cde"]
    plain, whitened = (made(variant, "abcdef") for variant in ("hebbian", "whitened"))
    plain.observe(*["abcdefa" * 2] * 200)
    whitened.observe(*documents)
    assert plain.likeness > 0.999 and abs(whitened.likeness) < 0.3
    links = np.kron(np.eye(2), np.ones((3, 3))) + 0.01
    features = learning.whitened(links, np.random.default_rng(0))
    assert np.allclose(features.T @ features, np.eye(3))
    sides = np.repeat([1, -1], 3) / 6**0.5
    assert np.isclose(np.linalg.norm(sides @ features), 1)


@pytest.mark.parametrize("variant", ["contrastive", "spectral"])
def test_learnt_codes_complete_a_group_that_no_task_has(variant):
    random = Random(0)
    labels = dict(zip(range(1, 13), random.sample(ascii_lowercase, 12), strict=True))
    hidden = [{a, b} for a, b in random.sample([*combinations_with_replacement(labels, 2)], 16)]
    shown, asked = [], []
    for a, b in product(labels, repeat=2):
        (asked if {a, b} in hidden else shown).append([labels[x] for x in (a, b, a * b % 13)])
    memory = made(variant, ascii_letters, dimension=512)
    memory.observe(*shown)
    assert [memory.generate(case[:2], 1) for case in asked] == [case[2:] for case in asked]


@pytest.mark.parametrize(
    ("rule", "blocks"),
    [
        (lambda a, b, c: (a + c) % 5, ((0, 2),)),
        (lambda a, b, c: (a - b) % 5, ((0,), (1,))),
        (lambda a, b, c: (a * b - c) % 5, ((0, 1), (2,))),
        (lambda a, b, c: b, ((1,),)),
        (lambda a, b, c: NOISE.randrange(5), ()),
    ],
)
def test_the_slots_that_matter_and_commute_are_discovered(rule, blocks):
    memory = made("discovered", range(5), window=3)
    memory.observe(*([*window, rule(*window)] for window in [*product(range(5), repeat=3)] * 2))
    assert memory.blocks == blocks
    assert len(memory.generate([0, 1, 2], 2)) == 2


def test_an_unknown_token_is_named_and_nothing_is_stored():
    memory = made("cells + summed")
    for work in (memory.scores, lambda text: memory.generate(text, 1)):
        with pytest.raises(InputError, match="'z' is not among the 4 tokens"):
            work("zab")
    with pytest.raises(InputError, match="'z'"):
        memory.observe("abcd", "abz")
    assert not memory.totals.any() and not memory.trace.norms


@pytest.mark.parametrize(
    ("error", "variant", "options"),
    [
        (InputError, "holo", {}),
        (InputError, "cells", {"tokens": ""}),
        (InputError, "cells", {"dimension": -1}),
        (InputError, "product", {"window": 0}),
        (InputError, "spectral", {"window": 3}),
        (InputError, "hand-designed", {"design": None}),
        (InputError, "contrastive", {"design": Design({"a": 1})}),
        (LimitError, "product", {"window": 65}),
        (LimitError, "product", {"dimension": 10**12}),
        (LimitError, "discovered", {"window": 7}),
        (LimitError, "hebbian", {"tokens": range(257)}),
    ],
)
def test_bad_settings_are_refused(error, variant, options):
    with pytest.raises(error):
        made(variant, **options)
