"""A semiring is right where its declared properties suffice, and is refused elsewhere."""

import math
import pickle
from fractions import Fraction

import pytest
from hypothesis import given, settings, strategies as st

import onps
from onps import Field, InputError, Semiring, operations as ops
from onps.automata.strategies import machines, nested_words
from support.algebra import SMALL
from support.oracles import accepting_runs, brute_force_weight


class MaxTimes(Semiring):
    """It declares a logarithm, and nothing about its sum."""

    name, zero, one, has_logarithm = "max-times", Fraction(0), Fraction(1), True

    def __call__(self, value):
        return Fraction(value)

    def add(self, left, right):
        return max(left, right)

    def signed_log(self, value):
        return (1, math.log(value)) if value else (0, -math.inf)


class DeclaredMaxTimes(MaxTimes):
    is_ordered = True


class MaxMin(Semiring):
    name, zero, one, is_ordered, is_positive = "max-min", 0, 9, True, True
    add, multiply = staticmethod(max), staticmethod(min)

    def __call__(self, value):
        return int(value)


class ModuloSix(Semiring):
    """2 × 3 = 0, so even a word with one run may weigh zero."""

    name, zero, one = "modulo-six", 0, 1

    def __call__(self, value):
        return int(value) % 6

    def add(self, left, right):
        return (left + right) % 6

    def multiply(self, left, right):
        return left * right % 6


class OwnRationals(Field):
    name, zero, one = "own-rationals", Fraction(0), Fraction(1)

    def __call__(self, value):
        return Fraction(value)


HALVES = ["1/2", "1/3", "3/4", 2]
VALUES = {
    MaxTimes(): HALVES,
    DeclaredMaxTimes(): HALVES,
    MaxMin(): [1, 3, 5],
    ModuloSix(): [1, 2, 3, 5],
    OwnRationals(): [*HALVES, -1],
    onps.semiring("viterbi"): HALVES,
    onps.semiring("expectation"): ["1/2, 1", (0, 1), -2, "1/3, -1"],
}
BUILT_IN = {
    "rational": [*HALVES, -1],
    "boolean": [0, 1],
    "tropical": [*HALVES, -1],
    "gf(3^2)": ["x", 2],
    "float": [0.1, -0.3, 7],
    "log": [0.1, -0.3, 700, 2],
}


def over(*rings, **options):
    return st.sampled_from(rings or [*VALUES]).flatmap(
        lambda ring: machines(
            SMALL, weights=ring, values=st.sampled_from(VALUES[ring]), max_states=2, **options
        )
    )


WORDS = st.lists(nested_words(SMALL, 5), min_size=3, max_size=3)


@pytest.mark.parametrize("ring", [*VALUES, *BUILT_IN], ids=str)
def test_the_laws_hold(ring):
    tolerance = 1e-9 * (ring in ("float", "log"))
    onps.check_laws(
        onps.semiring(ring), (VALUES | BUILT_IN)[ring], tolerance=tolerance, examples=60
    )


@pytest.mark.parametrize(
    ("lie", "law"),
    [
        ({"multiply": lambda _, a, b: a}, "×|power"),
        ({"is_ordered": True}, "is_ordered"),
        ({"is_positive": True}, "is_positive"),
        ({"is_real": True}, "has_logarithm|is_real"),
        ({"star": lambda _, a: 1}, "star"),
    ],
)
def test_a_broken_law_or_a_false_declaration_is_found(lie, law):
    with pytest.raises(AssertionError, match=f"break .*({law})"):
        onps.check_laws(type("Broken", (ModuloSix,), lie)(), range(6))


@given(over() | over(deterministic=True), WORDS)
def test_weights_and_operations_follow_the_semiring(machine, words):
    ring, copy = machine.semiring, pickle.loads(pickle.dumps(machine))
    total, square, trimmed = machine + machine, machine * machine, ops.trim(machine)
    for word in words:
        weight = brute_force_weight(machine, word)
        assert machine.weight(word) == copy.weight(word) == trimmed.weight(word) == weight
        assert total.weight(word) == ring.add(weight, weight)
        assert square.weight(word) == ring.multiply(weight, weight)
    of_three = [w for w in SMALL.well_matched_words(3) if len(w) == 3]
    assert ops.length_sums(machine, 3)[3] == ring.sum(map(machine.weight, of_three))


@given(over(DeclaredMaxTimes(), onps.semiring("viterbi")), WORDS)
def test_an_ordered_semiring_with_a_logarithm_runs_compiled(machine, words):
    expected = [machine.semiring.signed_log(brute_force_weight(machine, w))[1] for w in words]
    assert machine.compile().log_weights(words).tolist() == pytest.approx(expected)


@given(over(DeclaredMaxTimes(), MaxMin(), onps.semiring("viterbi")), WORDS)
def test_the_best_run_is_the_best_of_the_runs(machine, words):
    for word in words:
        run, weights = onps.best_run(machine, word), [w for w, _ in accepting_runs(machine, word)]
        assert (run and run.weight) == max(weights, default=None)


@given(over(MaxMin()))
def test_the_best_run_of_all_needs_only_an_order(machine):
    run = onps.best_run(machine)
    best = max(map(machine.weight, SMALL.well_matched_words(4)))
    assert not best if run is None else best <= run.weight == machine.weight(run.word)


@settings(max_examples=20)
@given(over(OwnRationals()))
def test_a_field_of_your_own_has_ranks_and_equivalence(machine):
    plain = machine.map_weights(Fraction, "rational")
    assert onps.rank(machine, "context").value == onps.rank(plain, "context").value
    assert onps.hankel_block(machine, "nested", 2).rank() == onps.rank(plain, "nested", 2).value
    assert onps.equivalent(machine, onps.reduce(machine).machine)
    assert bool(onps.equivalent(machine, 2 * machine)) == bool(onps.equivalent(plain, 2 * plain))


def loop(ring, weight):
    return onps.dyck(1, symbol_weights={"c1": weight}, weights=ring)


@pytest.mark.parametrize(
    ("ask", "machine", "missing"),
    [
        (onps.Machine.compile, loop(MaxTimes(), "1/2"), "is_ordered"),
        (onps.Machine.compile, loop(MaxMin(), 3), "has_logarithm"),
        (onps.rank, loop(MaxTimes(), "1/2"), "is_field"),
        (onps.mass, loop(ModuloSix(), 2), "is_real"),
        (onps.mass, loop("viterbi", "1/2"), "is_idempotent"),
        (onps.best_run, loop("expectation", 1), "is_real"),
        (ops.complement, loop(MaxMin(), 3), "is_boolean"),
        (ops.support, loop(ModuloSix(), 2), "is_positive"),
        (ops.star, loop(ModuloSix(), 2), "star"),
    ],
)
def test_a_refusal_names_the_missing_property(ask, machine, missing):
    with pytest.raises(InputError, match=missing):
        ask(machine)


def test_what_is_saved_loads(tmp_path):
    for ring, weight in {"log": 0.25, "viterbi": "1/3", "expectation": "1/2, -3"}.items():
        onps.save(loop(ring, weight), tmp_path / "m.json")
        assert onps.load(tmp_path / "m.json") == loop(ring, weight)
    with pytest.raises(InputError, match="not built in"):
        onps.save(loop(MaxMin(), 3), tmp_path / "own.json")
    assert not (tmp_path / "own.json").exists()


def test_log_weights_are_numbers_that_do_not_underflow():
    machine = loop("rational", "1/8").over("log")
    assert machine.weight(["c1", "r1"] * 1000) == pytest.approx(1000 * math.log(8))
    assert float(onps.mass(machine)) == pytest.approx(4 - 2 * math.sqrt(2))


def test_the_expectation_semiring_gives_an_expected_value():
    moves = [("p", "a", "q", "1/4, 1/4"), ("p", "a", "r", "3/4, 9/4")]  # the values 1 and 3
    machine = onps.Machine(SMALL, {"p"}, {"q", "r"}, moves, weights="expectation")
    assert machine.weight("a") == (1, Fraction(5, 2))


def test_subtraction_needs_a_negative():
    assert not (loop(ModuloSix(), 2) - loop(ModuloSix(), 2)).weight("c1 r1")
    with pytest.raises(InputError, match="cannot be subtracted"):
        -loop(MaxTimes(), 2)
