"""Long words on WFAs whose weights cancel, against exact arithmetic."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

from onps.automata import Alphabet, Machine
from onps.automata.runtime.floating import DenseEngine, signed
from support.runtime import (
    ZERO,
    assert_exact,
    declined,
    native,  # noqa: F401
    random_machine,
    random_words,
    results,
    rivals,
)

pytestmark = pytest.mark.usefixtures("native")

FLAT = Alphabet(internals="abc")
WEIGHTS = "1/3", "-2/7", "5/11", "-1/2", "3/13"


@pytest.mark.parametrize("states", [3, 7, 18])
def test_long_words_stay_in_floats(states):
    machine = random_machine(FLAT, states, 2 * states, WEIGHTS)
    runner, words = machine.compile(), random_words(FLAT, 4, 400)
    assert np.isnan(DenseEngine.evaluate(runner.fast, runner.encode(words))[1]).any()
    assert declined(runner, words) == 0
    assert_exact(machine, [*words, ["a", "unknown"], []])


@pytest.mark.parametrize("seed", range(10))
def test_the_bound_covers_the_true_error(seed):
    """The two halves of the machine differ by a little, so most digits of its weights cancel."""
    draw = random.Random(seed)
    half = random_machine(FLAT, 3, 6, WEIGHTS, seed=seed)
    nudge = 1 + Fraction(1, 10 ** draw.randint(4, 12))
    machine = half - half.map_weights(lambda weight: weight * nudge, "rational")
    runner, words = machine.compile(), random_words(FLAT, 20, 60, seed)
    engine, batch = runner.fast, runner.encode(words)
    values, errors = np.empty((2, len(words)))
    exponents = np.zeros(len(words), np.int64)
    given = batch.codes, batch.offsets, np.arange(len(words)), np.empty(2 * 8 * 9)
    signed._run(engine._matrices, *given, values, errors, exponents)
    exponents += engine.shifts.start + engine.shifts.step * batch.lengths + engine.shifts.end
    assert np.isfinite(values).sum() > 10
    for word, value, error, exponent in zip(words, values, errors, exponents.tolist(), strict=True):
        if math.isfinite(value):
            assert abs(machine.weight(word) / Fraction(2) ** exponent - Fraction(value)) <= error
    assert_exact(machine, words)


def test_an_exact_zero_is_not_taken_for_a_small_weight():
    half = random_machine(FLAT, 3, 6, WEIGHTS)
    assert results((half - half).compile(), ["abc" * 40]) == [ZERO]


def test_a_run_that_underflows_beside_another_is_not_lost():
    assert_exact(rivals(1, "1/2", ends=(1, -1)), ["a" * 3000 + "z"])


def test_an_error_that_grows_faster_than_the_weight_is_noticed():
    """(1, -1/3) shrinks at each step, while what rounding adds to it is tripled."""
    machine = Machine.from_matrices([1, "-1/3"], [1, 0], {"a": [["1/2", 0], [0, "1/2"]]})
    drift = Machine.from_matrices([1, "-1/3"], [1, 0], {"a": [[3, "1/6"], ["15/2", 1]]})
    words = ["a" * length for length in (1, 10, 30, 200)]
    assert [drift.weight(word) for word in words] == [machine.weight(word) for word in words]
    assert_exact(drift, words)
