"""Each operation against its definition, on every short word."""

from fractions import Fraction
from functools import cache

import pytest
from hypothesis import assume, given, strategies as st

from onps.automata import (
    Alphabet,
    InputError,
    LimitError,
    Machine,
    cut,
    dyck,
    operations as ops,
    semiring,
)
from onps.automata.strategies import FLAT, machines
from support.oracles import brute_force_weight

SMALL = Alphabet(["c"], ["r", "s"], ["a"])
WORDS = list(SMALL.well_matched_words(5))
RINGS = st.shared(st.sampled_from(["rational", "rational", "gf(5)", "tropical", "boolean"]))
MACHINES = RINGS.flatmap(
    lambda ring: machines(
        SMALL, weights=ring, **{"values": st.just(1)} if ring == "boolean" else {}
    )
)


def function(machine):
    return cache(lambda word: brute_force_weight(machine, word))


def constant(weight, ring):
    return Machine(FLAT, {"q": None}, {"q": weight}, [], weights=ring)


@given(MACHINES, MACHINES)
def test_sum_product_and_concatenation(left, right):
    ring, f, g = left.semiring, function(left), function(right)
    total, both, joined = (op(left, right) for op in (ops.add, ops.product, ops.concatenate))
    for word in WORDS:
        assert total.weight(word) == ring.add(f(word), g(word))
        assert both.weight(word) == ring.multiply(f(word), g(word))
        cuts = (ring.multiply(f(word[:i]), g(word[i:])) for i in range(len(word) + 1))
        assert joined.weight(word) == ring.sum(cuts)


@given(MACHINES)
def test_scaling_reversal_and_trimming(machine):
    ring, f = machine.semiring, function(machine)
    factor = 1 if ring.name == "boolean" else 3
    scaled, mirrored, trimmed = ops.scale(machine, factor), ops.reverse(machine), ops.trim(machine)
    for word in WORDS:
        assert scaled.weight(word) == ring.multiply(ring(factor), f(word))
        assert mirrored.weight(word[::-1]) == trimmed.weight(word) == f(word)
    assert ops.reverse(mirrored) == machine


@given(machines(SMALL, weights="boolean", values=st.just(1), max_states=4, deterministic=True))
def test_trimming_keeps_exactly_the_moves_that_some_word_needs(machine):
    def without(move):
        rest = [other for other in machine.transitions if other != move]
        return Machine(SMALL, machine.initial, machine.final, rest, weights="boolean")

    needed = [m for m in machine.transitions if ops.inclusion_witness(machine, without(m))]
    assert list(ops.trim(machine).transitions) == needed


@given(MACHINES)
def test_the_star_solves_its_equation(machine):
    ring, f = machine.semiring, function(machine)
    if ring.name == "rational" and f(()):
        machine = ops.scale(machine, 1 / (3 * f(())))
        f = function(machine)
    assume(ring.name != "gf(5)" or f(()) == 0)
    assume(ring.name != "tropical" or f(()) >= 0)
    starred = cache(ops.star(machine).weight)
    for word in WORDS:
        terms = [ring.multiply(f(word[:i]), starred(word[i:])) for i in range(len(word) + 1)]
        assert starred(word) == ring.sum(terms if word else [*terms, ring.one])


def test_the_star_does_not_cut_inside_a_frame():
    moves = [
        (0, "c", 1, 1, "g"),
        (1, "r", 2, 1, "g"),
        (0, "a", 2),
        (0, "a", 1),
        (0, "r", 2, 1, "g"),
    ]
    starred = ops.star(Machine(SMALL, {0: 1}, {1: 1, 2: 1}, moves, weights="boolean"))
    assert starred.weight("craacr")
    assert not starred.weight("car")
    assert not starred.weight("ccrr")


@pytest.mark.parametrize(
    ("weight", "ring"),
    [
        (1, "rational"),
        (-1, "rational"),
        (2.0, "float"),
        (2, "gf(5)"),
        (-1, "tropical"),
        (2, semiring("symbolic", parameters=["t"])),
    ],
)
def test_a_star_whose_series_has_no_sum_is_refused(weight, ring):
    with pytest.raises(InputError, match="the empty word weighs"):
        ops.star(constant(weight, ring))


def test_a_symbolic_star_is_the_geometric_series():
    ring = semiring("symbolic", parameters=["t"])
    assert ops.star(constant("t", ring)).weight(()) == ring("1/(1-t)")


@pytest.mark.parametrize("operation", [ops.add, ops.product, ops.concatenate])
def test_machines_that_do_not_fit_together_are_refused(operation):
    with pytest.raises(InputError, match="rational weights and the other float"):
        operation(dyck(1), dyck(1, weights="float"))
    with pytest.raises(InputError, match="'c1' is of kind"):
        operation(dyck(1), ops.reverse(dyck(1)))


def test_a_float_product_never_rounds_to_zero():
    tiny = constant(1e-200, "float")
    with pytest.raises(LimitError, match="outside the range of floats"):
        ops.product(tiny, tiny)


def test_the_product_builds_only_reachable_pairs_within_its_budget():
    deep = dyck(2, depth=6)
    assert len(ops.product(deep, deep).states) == len(deep.states)
    with pytest.raises(LimitError, match="budget of 100 "):
        ops.product(deep, deep, budget=100)


@given(st.one_of(MACHINES, machines(FLAT)))
def test_length_sums_are_sums_over_words(machine):
    words = list(machine.alphabet.well_matched_words(5))
    assert ops.length_sums(machine, 5) == [
        machine.semiring.sum(brute_force_weight(machine, w) for w in words if len(w) == n)
        for n in range(6)
    ]


def test_float_length_sums_are_rounded_once():
    machine = Machine(FLAT, {0: 1}, {0: 1}, [(0, "a", 0, 0.1), (0, "b", 0, 0.2)], weights="float")
    assert ops.length_sums(machine, 30)[-1] == float((Fraction(0.1) + Fraction(0.2)) ** 30)


def test_length_sums_stop_at_the_budget():
    with pytest.raises(LimitError, match="budget"):
        ops.length_sums(dyck(1), 10**12)
    with pytest.raises(LimitError, match="budget of 2,000 "):
        ops.length_sums(dyck(1), 1_000, budget=2_000)


@pytest.mark.parametrize("pairs", [1, 2, 3])
def test_catalan(known, pairs):
    catalan = known["paths.catalan"]["seq"]
    sums = ops.length_sums(dyck(pairs), 2 * len(catalan) - 1)
    assert sums[::2] == [pairs**n * count for n, count in enumerate(catalan)]
    assert not any(sums[1::2])


def test_motzkin(known):
    motzkin = known["paths.motzkin"]["seq"]
    assert ops.length_sums(dyck(1, fillers="x"), len(motzkin) - 1) == motzkin


def test_narayana(known):
    ring = semiring("symbolic", parameters=["t"])
    moves = [(state, "c", "up", 1, "g") for state in ("up", "down")]
    moves += [("up", "r", "down", "t", "g"), ("down", "r", "down", 1, "g")]
    peaks = Machine(Alphabet("c", "r"), {"down": 1}, {"down": 1}, moves, weights=ring)
    rows = known["paths.narayana"]["coeffs"]
    assert ops.length_sums(peaks, 2 * len(rows) - 2)[::2] == [
        ring(" + ".join(f"{count}*t^{k}" for k, count in enumerate(row))) for row in rows
    ]


def test_bounded_height(known):
    for depth, counts in known["paths.bounded_height"].items():
        assert ops.length_sums(cut(dyck(1), int(depth)), 18)[::2] == counts
