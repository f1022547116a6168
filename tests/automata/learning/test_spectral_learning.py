"""Float blocks and spectral machines, against exact ones and NumPy."""

import math
from random import Random

import numpy as np
import pytest

from onps import learn_spectral
from onps.automata import InputError, UndecidedError, dyck
from onps.automata.algebra import hankel_block, rank, realise
from onps.automata.strategies import FLAT
from onps.proofs.machines.witnesses import dense_machines

TARGET = next(dense_machines(2, 1)).map_weights(lambda weight: weight / 3, "rational")


def rounded(word):
    return float(TARGET.weight(word))


@pytest.mark.parametrize("kind", [float, np.float32, lambda x: round(x, 3), np.array])
def test_rounded_floats_have_singular_values_and_no_rank(kind):
    block = hankel_block(lambda word: kind(rounded(word)), "context", 3, alphabet=TARGET.alphabet)
    exact = hankel_block(TARGET, "context", 3)
    assert block.approximate and "approximate" in repr(block) and not exact.approximate
    assert block.singular_values() == pytest.approx(exact.singular_values(), abs=1e-2)
    assert np.count_nonzero(exact.singular_values() > 1e-9) == exact.rank()
    for ask in (block.rank, lambda: realise(block)):
        with pytest.raises(InputError, match=r"rounded floats.*learn_spectral"):
            ask()


def test_every_way_to_an_exact_rank_of_floats_points_here():
    for ask in (
        lambda: hankel_block(rounded, "nested", 2, alphabet=TARGET.alphabet, weights="rational"),
        lambda: hankel_block(TARGET.over("float"), "nested", 2).rank(),
        lambda: rank(TARGET.over("float")),
    ):
        with pytest.raises(InputError, match="learn_spectral"):
            ask()
    assert hankel_block(lambda word: 0.5 ** (9 * len(word)), length=3, alphabet=FLAT).rank() == 1


def test_a_vpa_is_recovered_and_goes_on_to_longer_words():
    found = learn_spectral(rounded, TARGET.alphabet, length=4)
    assert found.approximate and "Approximate" in repr(found)
    assert len(found.machine.states) == rank(TARGET, "context").value
    assert found.truncation_error < 1e-12 and found.error < 1e-10
    word = "acacarcrarccrar"
    assert found.machine.weight(word) == pytest.approx(rounded(word), rel=1e-6)


def test_the_size_or_the_tolerance_is_chosen():
    noise = Random(0)

    def noisy(word):
        return math.cos(len(word)) * 0.8 ** word.count("a") + noise.gauss(0, 1e-5)

    found = learn_spectral(noisy, FLAT, tolerance=1e-3, length=4)
    assert len(found.machine.states) == 2 and 1e-6 < found.error < 1e-4
    smaller = learn_spectral(noisy, FLAT, states=1, length=4)
    block = hankel_block(noisy, "flat", 4, alphabet=FLAT).array()
    u, s, v = np.linalg.svd(block)
    lost = np.linalg.norm(block - s[0] * np.outer(u[:, 0], v[0])) / np.linalg.norm(block)
    assert len(smaller.machine.states) == 1 and smaller.error > 0.1
    assert smaller.truncation_error == pytest.approx(lost, rel=1e-3)


def test_a_batched_function():
    target, batches = dyck(2, symbol_weights={"c1": 0.3}, weights="float"), []

    def weigh(words):
        batches.append(len(words))
        return np.array([target.weight(word) for word in words])

    found = learn_spectral(weigh, target.alphabet, batched=True, length=4)
    assert len(found.machine.states) == 1 and sum(batches) == found.queries > 20 * len(batches)


def test_bad_functions_and_requests():
    for function, options, message in [
        (lambda word: math.nan if word == ("b",) else 1.0, {}, "answer for 'b'"),
        (lambda words: [1 / (len(w) - 1) for w in words], {"batched": True}, "word 'a' the"),
        (lambda _: [1.0], {"batched": True}, "gave 1 weights for"),
        (len, {"states": 0}, "at least 1 state"),
        (len, {"tolerance": 2}, "tolerance"),
    ]:
        with pytest.raises(InputError, match=message):
            learn_spectral(function, FLAT, length=2, **options)
    with pytest.raises(UndecidedError, match="greater length"):
        learn_spectral(lambda _: 0.0, FLAT, length=2)
