"""Both engines against the enumeration of runs, finite differences and extreme weights."""

import math
import pickle
import random
from collections import Counter

import numpy as np
import pytest

from onps import Alphabet, InputError, Machine, dyck
from onps.automata.constructions.numbering import with_arc_weights
from onps.automata.runtime import Batch
from onps.automata.runtime.counting.dense import DenseCounter
from onps.automata.runtime.counting.passes import Passes
from onps.automata.training import expected_counts, torch_log_weights
from onps.automata.training.counts import log_arc_weights
from support.training import FLAT, NESTED, dense_machine, runs_of


def both_engines(machine, words, factors=None):
    passes, weights = Passes(machine), log_arc_weights(machine)
    batch = machine.compile().encode(words)
    factors = np.ones(len(words)) if factors is None else factors
    logs = np.zeros((2, len(words)))
    tape, _ = passes.tape.run(weights, batch, np.arange(len(words)), factors, logs[0])
    return (logs[0], tape), (
        logs[1],
        DenseCounter(passes.arcs).run(weights, batch, factors, logs[1]),
    )


@pytest.mark.parametrize("alphabet", [FLAT, NESTED], ids=["flat", "nested"])
@pytest.mark.parametrize("share", [1, 0.5])
def test_counts_are_those_of_the_enumerated_runs(alphabet, share):
    machine = dense_machine(alphabet, 2, share=share, seed=3)
    words = [word for word in alphabet.well_matched_words(4) if machine.weight(word)]
    factors = np.random.default_rng(0).normal(size=len(words))
    expected, logs = Counter(), []
    for word, factor in zip(words, factors, strict=True):
        runs = runs_of(machine, word)
        total = sum(weight for weight, _ in runs)
        logs.append(math.log(total))
        for weight, arcs in runs:
            for arc in arcs:
                expected[arc] += factor * weight / total
    assert len(words) > 10
    for found, counts in both_engines(machine, words, factors):
        assert found == pytest.approx(logs, abs=1e-12)
        assert counts == pytest.approx([expected[i] for i in range(len(counts))], abs=1e-12)


@pytest.mark.parametrize("states", [3, 7])
def test_counts_are_the_finite_differences_of_long_words(states):
    machine, draw = dense_machine(NESTED, states), random.Random(1)
    words = [
        ["(", *draw.choices(["x", "( )", "( x [ ) ]", "[ [ x ] x )"], k=k), ")"] for k in (9, 400)
    ]
    words = [" ".join(word).split() for word in words]
    weights = log_arc_weights(machine)
    direction = np.random.default_rng(0).normal(size=len(weights))

    def total(step):
        moved = with_arc_weights(machine, np.exp(weights + step * direction).tolist(), "float")
        return moved.compile().log_weights(words).sum()

    slope = (total(1e-5) - total(-1e-5)) / 2e-5
    for logs, counts in both_engines(machine, words):
        assert logs.sum() == pytest.approx(total(0), rel=1e-10)
        assert counts @ direction == pytest.approx(slope, rel=1e-5)


def test_a_run_that_underflows_beside_its_rival_and_then_wins_is_kept():
    moves = [(0, "a", 0, 0.9), (1, "a", 1, 1e-3), (0, "b", 0, 1e-3), (1, "b", 1, 0.9)]
    machine = Machine(FLAT, {0, 1}, {0, 1}, moves, weights="float")
    hard = "a" * 20_000 + "b" * 30_000
    _, (logs, counts) = both_engines(machine, ["ab", hard])
    assert math.isnan(logs[1]) and counts[:4] == pytest.approx([0.5] * 4)
    found = expected_counts(machine, ["ab", hard])
    assert found.arcs[:4] == pytest.approx([0.5, 20_000.5, 0.5, 30_000.5])
    exact = 20_000 * math.log(1e-3) + 30_000 * math.log(0.9) + math.log(2 * 0.9e-3)
    assert found.log_weight == pytest.approx(exact, rel=1e-11)


def test_deep_words_and_weights_past_floats():
    machine = dyck(1, symbol_weights={"c1": "1e-500"})
    found = expected_counts(machine, [["c1"] * 50_000 + ["r1"] * 50_000])
    assert found.arcs == pytest.approx([50_000, 50_000, 1, 1])
    assert found.log_weight == pytest.approx(-50_000 * 500 * math.log(10))


def test_counts_merge():
    machine, words = dense_machine(NESTED, 2), [*NESTED.well_matched_words(3)]
    parts = [pickle.loads(pickle.dumps(expected_counts(machine, words[i::2]))) for i in (0, 1)]
    merged, whole = parts[0] + parts[1], expected_counts(machine, words)
    assert merged.arcs == pytest.approx(whole.arcs)
    assert (merged.words, merged.log_weight) == (len(words), pytest.approx(whole.log_weight))
    with pytest.raises(InputError, match="different machines"):
        merged + expected_counts(dyck(1), [])


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("c1 r2", "no run reads its symbol 2, 'r2'"),
        ("r1", "no run reads its symbol 1"),
        ("c1 c1 r1", "no run can stop at its end"),
        ("c1 what", "its symbol 2 is not in the alphabet"),
    ],
)
def test_an_impossible_word_is_named(word, cause):
    with pytest.raises(InputError, match=f"word 2: the word {word[:2]}.*{cause}"):
        expected_counts(dyck(2), [["c1", "r1"], word.split()])


def test_the_dense_engine_declines_what_is_ill_matched():
    _, (logs, counts) = both_engines(dense_machine(NESTED, 2), ["(", ")", "x)(", "?", "((x)"])
    assert np.isnan(logs).all() and not counts.any()


def test_an_alphabet_whose_brackets_are_never_read():
    machine = Machine(Alphabet("(", ")", "x"), {0, 1}, {0}, [(0, "x", 0), (1, "x", 0)])
    batch = Batch(machine.alphabet, [2] * 40_000 + [0, 1], [0, 40_000, 40_002])
    logs = Passes(machine).run(log_arc_weights(machine), batch).logs
    assert logs.tolist() == [pytest.approx(math.log(2)), -math.inf]


@pytest.mark.parametrize("factors", [(0.0, 0.0, 0.0), (0.0, 2.0, 0.0)])
def test_a_word_of_factor_zero_is_weighed_and_adds_nothing(factors):
    machine, words = dense_machine(NESTED, 2), ["(x)", "xx", "[()x]x"]
    (_, expected), _ = both_engines(machine, ["xx"], np.array(factors[1:2]))
    for logs, counts in both_engines(machine, words, np.array(factors)):
        assert logs == pytest.approx([math.log(machine.weight(word)) for word in words])
        assert counts == pytest.approx(expected, rel=1e-12, abs=0)


def test_torch_differentiates_the_passes():
    torch = pytest.importorskip("torch")
    machine, words = dense_machine(NESTED, 2), ["(x)", "", "[()x]x"]
    log_weights = torch_log_weights(machine)
    weights = torch.tensor(log_arc_weights(machine), requires_grad=True)
    assert log_weights(weights, words).tolist() == pytest.approx(
        [math.log(machine.weight(word)) for word in words]
    )
    assert torch.autograd.gradcheck(lambda w: log_weights(w, words), [weights])
    assert log_weights(weights.float(), ["("]).tolist() == [-math.inf]
    with pytest.raises(InputError, match="one for each arc"):
        log_weights(weights[1:], words)


@pytest.mark.parametrize(("alphabet", "states"), [(FLAT, 3), (NESTED, 3), (NESTED, 7)])
def test_frequent_phrases_change_no_count(alphabet, states):
    machine, draw = dense_machine(alphabet, states), random.Random(2)
    parts = [*alphabet.well_matched_words(4)]
    words = [sum(draw.choices(parts, k=k), ()) for k in [0, 300, *range(40)] * 3]
    words += [alphabet.internals[:1] * 2_000, alphabet.symbols[::-1]]
    batch = machine.compile().encode(words)
    short = DenseCounter(Passes(machine).arcs).phrases.shorten(batch, 24)
    assert short.offsets[-1] < 0.7 * len(batch.codes)
    factors = np.random.default_rng(0).normal(size=len(words))
    (logs, counts), (dense_logs, dense_counts) = both_engines(machine, words, factors)
    assert np.nan_to_num(dense_logs, nan=-math.inf) == pytest.approx(logs, rel=1e-11)
    assert dense_counts == pytest.approx(counts, rel=1e-8, abs=1e-8)
