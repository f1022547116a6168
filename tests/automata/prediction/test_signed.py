"""Distributions with signed weights, against the non-negative machines that they came from."""

import math
import pickle
from collections import Counter
from fractions import Fraction
from random import Random

import pytest
from flint import fmpq_mat

from onps import learn, learn_spectral
from onps.automata import Alphabet, InputError, LimitError, Machine, dyck
from onps.automata.algebra import hankel_block, realise, reduce
from onps.automata.budget import Budget
from onps.automata.prediction import Mask, Predictor, mass, sample
from onps.automata.prediction.signed.matrices import radius_sign
from onps.empirical.predictors import fit_spectral
from support.algebra import SMALL, in_random_basis, unary

FLAT = Alphabet(internals="ab")


def probabilistic(alphabet, size, seed, density=0.7):
    """From each state the weights of stopping and of all moves sum to at most 1."""
    random, states, moves, final = Random(seed), range(size), [], {}
    for p in states:
        arcs = [
            (a, q, random.randint(1, 4))
            for a in alphabet.symbols
            for q in states
            if random.random() < density
        ]
        stop = random.randint(2, 5)
        total = stop + sum(count for *_, count in arcs)
        final[p] = Fraction(stop, total)
        moves += [
            (p, a, q, Fraction(n, total), "g" if alphabet.kind(a) else None) for a, q, n in arcs
        ]
    return Machine(alphabet, {0: 1}, final, moves, states=states)


def disguised(machine):
    """The same function, with signed weights and a part that diverges and cancels."""
    endless = Machine(
        machine.alphabet,
        {0: 1},
        {0: 1},
        [(0, a, 0, 3, "g" if machine.alphabet.kind(a) else None) for a in machine.alphabet.symbols],
    )
    return in_random_basis(machine + endless - endless, 1)


def catalan(weight):
    return dyck(1, symbol_weights={"c1": weight})


def assert_same_distribution(signed, plain, tolerance=1e-13):
    assert float(mass(signed)) == pytest.approx(float(mass(plain)), rel=tolerance)
    ours, theirs, exact = Predictor(signed), Predictor(plain), signed.semiring.is_field
    for prefix in [*plain.alphabet.words(2), *sample(plain, 5, seed=0)]:
        one, two = ours.fork().feed(prefix), theirs.fork().feed(prefix)
        assert one.probability == pytest.approx(two.probability, abs=tolerance)
        assert not exact or one.allowed() == two.allowed()
        if two.is_alive:
            assert one.next().end == pytest.approx(two.next().end, abs=tolerance)
            for symbol in plain.alphabet.symbols:
                expected = two.next().next.get(symbol, 0)
                assert one.next().next.get(symbol, 0) == pytest.approx(expected, abs=tolerance)
    assert all(plain.weight(word) > 0 for word in sample(signed, 10, seed=0))


def test_what_is_realised_reduced_or_learned_of_twenty_automata():
    signed = 0
    for seed in range(20):
        plain = probabilistic(FLAT, 3, seed)
        for machine in (
            realise(hankel_block(plain, "flat", 3)),
            reduce(plain + plain).machine / 2,
            learn(plain.weight, FLAT, teacher=plain).machine,
        ):
            signed += not machine.is_positive
            assert mass(machine).exact == 1
            assert_same_distribution(machine, plain)
    assert signed >= 30


@pytest.mark.parametrize("seed", range(1, 5))
def test_what_is_learned_or_reduced_of_a_vpa(seed):
    plain = probabilistic(SMALL, 2 + seed % 2, seed)
    learned = learn(plain.weight, SMALL, teacher=plain).machine
    assert not learned.is_positive
    assert_same_distribution(learned, plain)
    assert_same_distribution(reduce(in_random_basis(plain + plain, seed)).machine / 2, plain)


@pytest.mark.parametrize("alphabet", [FLAT, SMALL])
def test_spectral_machines(alphabet):
    for seed in (1, 2, 4):
        plain = probabilistic(alphabet, 2, seed)
        floats = plain.over("float")
        fitted = learn_spectral(floats.weight, alphabet, length=4, tolerance=1e-11).machine
        assert mass(fitted).approximate and Predictor(fitted).approximate
        assert_same_distribution(fitted, plain, 1e-6)


@pytest.mark.parametrize("states", [2, 3, 12])
def test_spectral_fits_of_samples(states):
    plain = probabilistic(FLAT, 3, 0)
    fitted = fit_spectral(sample(plain, 4_000, seed=0), states)
    assert float(mass(fitted)) == pytest.approx(1, abs=0.05)
    assert Predictor(fitted).next().next == pytest.approx(Predictor(plain).next().next, abs=0.05)
    assert len(list(sample(fitted, 50, seed=0))) == 50


@pytest.mark.parametrize(
    "plain",
    [
        *(catalan(w) for w in ("1/8", "2/9", "1/4", "1/4 - 1e-20", "1/4 + 1e-20", "1/3", 1)),
        *(unary({0: 1}, {0: 1}, [(0, 0, w)]) for w in ("1 - 1e-200", 1, "1 + 1e-200")),
        unary({0: 1}, {0: 1}, [(0, 1, 2), (1, 2, "1/2"), (2, 0, 1)]),
        Machine(SMALL, {0: 1}, {0: 1}, [(0, "a", 0, 1), (0, "c", 1, 1, "g"), (1, "r", 0, 1, "g")]),
        Machine(SMALL, {0: 1}, {}, []),
        Machine(FLAT, {0: 1}, {}, []),
    ],
)
def test_convergence_is_decided_whatever_cancels(plain):
    ours, theirs = mass(disguised(plain)), mass(plain)
    assert (ours.diverges, ours.approximate) == (theirs.diverges, False)
    assert float(ours) == pytest.approx(float(theirs), rel=1e-15)
    assert ours.exact == theirs.exact
    assert Mask(disguised(plain)).allowed() == Mask(plain).allowed()


@pytest.mark.parametrize(
    ("rows", "sign"),
    [([["3/5", "-4/5"], ["4/5", "3/5"]], 0), ([[1, 1], [0, 1]], 0), ([[2, 1], [1, 1]], 1)],
)
def test_eigenvalues_on_the_unit_circle(rows, sign):
    assert radius_sign(fmpq_mat(rows), Budget(10**6, "testing")) == sign


@pytest.mark.parametrize("length", [None, 4])
@pytest.mark.parametrize("alphabet", [FLAT, SMALL])
def test_samples_have_the_right_frequencies(alphabet, length):
    plain, count = probabilistic(alphabet, 2, 1), 1_500
    words = [w for w in alphabet.well_matched_words(4) if length in (None, len(w))]
    total = sum(map(plain.weight, words)) if length else float(mass(plain))
    seen = Counter(sample(in_random_basis(plain, 0), count, seed=0, length=length))
    assert length is None or set(seen) <= set(words)
    for word in words:
        expected = count * float(plain.weight(word) / total)
        assert abs(seen[word] - expected) <= 4 * math.sqrt(expected) + (expected > 0)


def test_depth_loses_nothing_and_pickles():
    theirs = Predictor(catalan("1/8")).feed(["c1"] * 1_200)
    signed = Predictor(dyck(1, symbol_weights={"c1": "-1/8", "r1": -1})).feed(["c1"] * 1_200)
    assert not signed.machine.is_positive
    assert pickle.loads(pickle.dumps(signed)).next().next == pytest.approx(theirs.next().next)
    assert signed.log_probability == pytest.approx(theirs.log_probability, rel=1e-14)


def test_a_negative_word_is_named():
    late = unary({0: 1, 1: "-1e-3"}, {0: 1, 1: 1}, [(0, 0, "1/4"), (1, 1, "1/2")])
    for ask in (mass, Predictor, Mask, sample):
        with pytest.raises(InputError, match="word 'c1 r1' has a negative weight -1/8"):
            ask(catalan("-1/8"))
        with pytest.raises(InputError, match=f"word '{' '.join('a' * 10)}' has a negative"):
            ask(late)


def test_a_negative_word_past_the_search_is_named_when_it_is_met():
    moves = [(0, "a", 0, "1/4"), (0, "b", 0, "1/4"), (1, "b", 1, "1/2")]
    predictor = Predictor(Machine(FLAT, {0: 1, 1: "-1e-6"}, {0: 1, 1: 1}, moves))
    with pytest.raises(InputError, match=r"the word 'b b b b .*' has a negative weight"):
        predictor.feed("b" * 30)


def test_an_approximate_machine_is_cut_at_zero():
    moves = [(0, "a", 1, 0.5), (0, "b", 1, -0.01)]
    machine = Machine(FLAT, {0: 1}, {0: 0.5, 1: 1}, moves, weights="float")
    total, predictor = mass(machine), Predictor(machine)
    assert (float(total), total.negative_word, total.exact) == (pytest.approx(0.99), ("b",), None)
    assert predictor.next() == ({"a": 0.5}, 0.5) and predictor.clipped == pytest.approx(0.01)
    assert predictor.fork().feed("a").probability == 0.5
    assert set(sample(machine, 50, seed=0)) == {(), ("a",)}
    with pytest.raises(InputError, match="'b', has no positive weight in this approximate"):
        predictor.feed("b").next()
    with pytest.raises(InputError, match="no distribution: the word 'b'"):
        mass(machine.replace(transitions=[("0", "b", "1", -0.4)]))


def test_divergence_and_limits():
    for weights in ("rational", "float"):
        endless = dyck(1, symbol_weights={"c1": -1, "r1": -1}, weights=weights)
        assert mass(endless).diverges
        with pytest.raises(InputError, match="diverges"):
            Predictor(endless)
        assert len(set(sample(endless, 60, seed=0, length=6))) == 5
        with pytest.raises(InputError, match="length 3 weighs 0"):
            sample(endless, length=3)
        with pytest.raises(LimitError, match="budget"):
            sample(endless, length=100_000)
    critical = dyck(1, symbol_weights={"c1": -0.25, "r1": -1}, weights="float")
    assert float(mass(critical)) == pytest.approx(2, abs=1e-6)
    with pytest.raises(LimitError, match="longer than the limit of 10"):
        list(sample(critical, 100, seed=0, max_length=10))
