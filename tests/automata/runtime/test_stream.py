import copy
import math
import pickle
import random
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, Machine, dyck
from onps.automata.runtime import Cause, Death
from onps.automata.runtime.dispatch import MachineStream
from onps.automata.runtime.floating import streaming
from onps.automata.runtime.table_stream import TableStream
from onps.automata.strategies import NESTED, machines, nested_words, words
from support.runtime import (
    HARD_WEIGHTS,
    native,  # noqa: F401
    promised,
    random_machine,
    random_word,
    random_words,
    rivals,
)

pytestmark = pytest.mark.usefixtures("native")


def prefix_weights(machine, word):
    """For each prefix, the absolute weight of its runs by state. Each run has its own stack."""
    runs = [(state, (), abs(weight)) for state, weight in machine.initial.items()]
    for symbol in word:
        pops = symbol in machine.alphabet.returns
        runs = [
            (move.target, stack[:-1] if pops else stack + pushed, weight * abs(move.weight))
            for state, stack, weight in runs
            for move in machine.moves(state, symbol, stack[-1] if pops and stack else None)
            for pushed in [(move.stack,) if move.stack else ()]
        ]
        totals = {}
        for state, _, weight in runs:
            totals[state] = totals.get(state, 0) + weight
        yield totals


@given(machines(), nested_words(max_length=6) | words(max_length=6))
def test_surprisals_and_states_against_every_run(machine, word):
    stream, before = machine.compile().stream(), 1
    for symbol, totals in zip(word, prefix_weights(machine, word), strict=True):
        (surprisal,), after = stream.feed([symbol]), sum(totals.values())
        expected = math.log(before / after) if after else math.inf if before else 0
        assert surprisal == pytest.approx(expected, abs=1e-12)
        assert stream.state == pytest.approx({q: math.log(w) for q, w in totals.items()}, abs=1e-12)
        assert stream.alive == bool(after)
        before = after


@given(
    HARD_WEIGHTS.flatmap(lambda values: machines(values=values)) | machines(weights="tropical"),
    nested_words(max_length=10) | words(),
    st.integers(0, 10),
    st.sampled_from([copy.copy, lambda stream: pickle.loads(pickle.dumps(stream))]),
)
def test_a_resumed_stream_sums_to_the_exact_weight(machine, word, cut, duplicate):
    first = machine.compile().stream()
    head = first.feed(word[:cut])
    second = duplicate(first)
    first.feed(["c1", "a", "unknown"])
    surprisals = [*head, *second.feed(iter(word[cut:])), second.end_surprisal]
    sign, log = machine.signed_log_weight(word)
    assert second.signed_log_weight == promised((sign, log))
    assert -math.fsum(surprisals) == pytest.approx(log, rel=1e-9, abs=1e-9)
    assert (second.death is None, second.position) == (bool(sign), len(word))


def test_a_normalised_machine_gives_conditional_probabilities():
    moves = [("p", "a", "p", "1/2"), ("p", "a", "q", "1/4"), ("q", "b", "q", "2/3")]
    machine = Machine(Alphabet(internals="ab"), {"p": 1}, {"p": "1/4", "q": "1/3"}, moves)
    stream = machine.compile().stream()
    assert np.exp(-stream.feed("ab")) == pytest.approx([3 / 4, 2 / 9])
    assert math.exp(-stream.end_surprisal) == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("machine", "word", "death"),
    [
        (dyck(2), "c1 é r1", Death(1, Cause.UNKNOWN_SYMBOL, "é")),
        (dyck(2), "c1 r1 r1 é", Death(2, Cause.STRAY_RETURN, "r1")),
        (dyck(2), "c1 c2 r1 r2", Death(2, Cause.NO_TRANSITION, "r1")),
        (dyck(2), "c1 c2 r2", Death(3, Cause.OPEN_FRAMES)),
        (dyck(2, depth=2), "c1", Death(1, Cause.NOT_FINAL)),
        (rivals("1/3", "1/3", ends=(1, -1)), "a a", Death(2, Cause.CANCELLATION)),
        (Machine(NESTED, {}, {}, []), "a", Death(0, Cause.NO_TRANSITION, "a")),
        (Machine(NESTED, {}, {}, []), "", Death(0, Cause.NOT_FINAL)),
    ],
)
def test_where_and_why_a_word_dies(machine, word, death):
    stream, symbols = machine.compile().stream(), word.split()
    surprisals = [*stream.feed(symbols[:1]), *stream.feed(symbols[1:]), stream.end_surprisal]
    assert (stream.death, stream.signed_log_weight) == (death, (0, -math.inf))
    assert np.flatnonzero(np.isinf(surprisals)).tolist() == [death.position]


def test_asking_for_the_weight_does_not_end_the_word():
    stream = rivals(1, 2, ends=(2, -1)).compile().stream()
    weights = []
    for _ in range(4):
        sign, log = stream.signed_log_weight
        weights.append(sign * math.exp(log))
        stream.feed(b"a")
    assert weights == pytest.approx([1, 0, -2, -6])


def test_a_late_surprisal_is_as_accurate_as_an_early_one():
    weights = {"c1": Fraction(1, 10**5000), "r1": "1/3"}
    stream = dyck(1, symbol_weights=weights).compile().stream()
    assert stream.feed(["c1", "r1"] * 100_000)[-1] == pytest.approx(math.log(3), abs=1e-12)


def test_a_stream_remembers_its_stack_and_not_its_input():
    stream = rivals("1/2", "1/3", nested=True).compile().stream()
    sizes = []
    for repeats in 100, 100_000:
        stream.feed("(a)" * repeats)
        sizes.append(len(pickle.dumps(stream)))
    assert sizes[1] < sizes[0] + 16


def test_codes_are_checked():
    runner = dyck(1).compile()
    stream = runner.stream()
    assert stream.feed(runner.encode([["c1", "r1"]]).word(0)).tolist() == [0, 0]
    with pytest.raises(InputError, match="between 0 and 2"):
        stream.feed(np.array([0, 3]))
    assert (stream.position, stream.log_weight) == (2, 0)


def observed(stream):
    logs = stream.log_prefix_weight, stream.log_weight, stream.end_surprisal, *stream.state.values()
    return (stream.depth, stream.death, stream.signed_log_weight[0], [*stream.state]), logs


@pytest.mark.parametrize("weights", [(1,), ("1/2", "-1/3", 1), (2, 7)])
@pytest.mark.parametrize("seed", range(3))
def test_a_table_stream_is_the_general_one(weights, seed):
    whole = random_machine(NESTED, 4, 1, weights, seed=seed)
    holed = whole.replace(transitions=whole.transitions[1:], final={"1", "2", "3"})
    words = [*random_words(NESTED, 10, 30, seed), ["r1"], ["c1", "?"], ["c1"] * 700 + ["r1"] * 700]
    for machine, word in product((whole, holed, whole.replace(initial={})), words):
        runner = machine.compile()
        ours, general = runner.stream(), MachineStream(runner)
        assert isinstance(ours, TableStream)
        for chunk in [], word[:1], word[1:-3], word[1:][-3:]:
            assert ours.feed(chunk).tolist() == pytest.approx(general.feed(chunk).tolist())
            (facts, logs), (expected_facts, expected_logs) = observed(ours), observed(general)
            assert (facts, logs) == (expected_facts, pytest.approx(expected_logs))
            ours = ours.fork()


FLAT = Alphabet(internals="az")


@pytest.mark.parametrize(
    ("machine", "word"),
    [
        (random_machine(FLAT, 7, 7, ("1/9", "1/30", "1e-40")), "aaz" * 3000),
        (random_machine(FLAT, 20, 9, ("1/11", "1/30")), "aaz" * 300 + "?aa"),
        (random_machine(FLAT, 3, 3, ("1/4", "1/5")), "?" * 3000),
        # One run falls ever further below the other, and is then the only one left.
        (rivals(1, "1/2").map_weights(lambda w: w / 2, "rational"), "a" * 20_000 + "za"),
    ],
)
def test_long_chunks_in_floats_agree_with_short_ones_in_wide_numbers(machine, word):
    runner = machine.compile()
    assert runner.float_steps
    ours, general, half = runner.stream(), runner.stream(), len(word) // 2
    expected = np.concatenate([general.feed(word[i : i + 20]) for i in range(0, len(word), 20)])
    found = np.append(ours.feed(word[:half]), ours.feed(word[half:]))
    assert found.tolist() == pytest.approx(expected.tolist(), abs=1e-12)
    (facts, logs), (expected_facts, expected_logs) = observed(ours), observed(general)
    assert (facts, logs) == (expected_facts, pytest.approx(expected_logs, rel=1e-9))
    assert not general.alive or ours._progress.work < general._progress.work


def assert_as_in_wide_numbers(machine, word, chunks=3):
    """Gives the share of the general engine's work that is left to it."""
    runner, wide = machine.compile(), machine.compile()
    assert runner.float_steps
    wide.float_steps = None
    ours, general = runner.stream(), wide.stream()
    for chunk in np.array_split(runner.encode([word]).codes, chunks):
        assert ours.feed(chunk).tolist() == pytest.approx(general.feed(chunk).tolist(), abs=1e-11)
        (facts, logs), (expected_facts, expected_logs) = observed(ours), observed(general)
        assert (facts, logs) == (expected_facts, pytest.approx(expected_logs, rel=1e-9))
        ours = ours.fork()
    return ours._progress.work / general._progress.work


LONG = random_word(NESTED, 6000, random.Random(0))


@pytest.mark.parametrize("states", [3, 7])
@pytest.mark.parametrize("weights", [("1/9", "1/30"), (1, 2, 5), ("1/9", "1e-12"), "boolean"])
def test_a_vpa_reads_well_matched_stretches_in_floats(states, weights):
    machine = random_machine(NESTED, states, 4, (1,) if weights == "boolean" else weights)
    machine = machine.over("boolean") if weights == "boolean" else machine
    assert assert_as_in_wide_numbers(machine, LONG) < 0.2
    for word in (
        [*LONG[:2500], "?", *LONG[2500:]],
        [*LONG, "r1", *LONG],
        ["c1"] * 3000 + ["r2"] * 3000,
        ["c1", "a", "a", "c2", "r1"] * 500,
    ):
        assert_as_in_wide_numbers(machine, word, 1)
        assert_as_in_wide_numbers(machine, word)


@pytest.mark.parametrize("seed", range(10))
def test_a_sparse_vpa_dies_in_floats_where_it_does_in_wide_numbers(seed):
    whole = random_machine(NESTED, 3, 2, ("1/2", "1/3", "1e-30"), seed=seed)
    machine = whole.replace(transitions=whole.transitions[seed:])
    assert_as_in_wide_numbers(machine, LONG[:3000], 2)


@pytest.mark.parametrize("word", ["a" * 9000, "(" * 3000 + "z" + ")" * 3000, "(a)" * 3000])
@pytest.mark.parametrize("chunks", [1, 7])
def test_a_run_that_falls_too_far_behind_for_floats_is_kept(word, chunks):
    assert_as_in_wide_numbers(rivals("1/2", "1/4", nested=True), word + "zaaa", chunks)


@pytest.mark.parametrize("nested", [False, True])
def test_a_stream_whose_log_may_return_to_zero_leaves_floats_in_time(nested, monkeypatch):
    monkeypatch.setattr(streaming, "TOLERANCE", 1e-11)
    assert 0.5 < assert_as_in_wide_numbers(rivals(2, 2, nested=nested), "a" * 60_000) < 0.9
    assert assert_as_in_wide_numbers(rivals("1/2", "1/2", nested=nested), "a" * 60_000) < 0.1


@pytest.mark.parametrize(("excess", "may_rise"), [(0, False), (Fraction(1, 2**80), True)])
def test_weights_that_sum_to_one_cannot_raise_the_prefix_weight(excess, may_rise):
    moves = [("p", "a", "p", "1/3"), ("p", "a", "q", Fraction(2, 3) + excess), ("q", "z", "p", 1)]
    assert Machine(FLAT, {"p": 1}, {"p": 1}, moves).compile().float_steps.may_rise == may_rise


@pytest.mark.parametrize("alphabet", [FLAT, NESTED])
def test_a_stream_whose_weights_cancel_keeps_to_wide_numbers(alphabet):
    assert random_machine(alphabet, 4, 4, ("1/9", "-1/9")).compile().float_steps is None
