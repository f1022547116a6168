from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings, strategies as st

from onps.automata import InputError, LimitError, Machine, dyck, load
from onps.automata.algebra import equivalent
from onps.automata.algebra.scalars import random_image
from onps.automata.checker import check
from onps.automata.operations import add, scale
from onps.automata.strategies import FLAT, NESTED, machines
from support.algebra import SYMBOLIC, engine, in_random_basis, over_fields, tower, unary, zero
from support.oracles import brute_force_weight


def certified(left, right):
    answer = equivalent(left, right)
    assert ("the same weight" if answer else "different weights") in check(answer.certificate())
    return answer


def first_difference(left, right, length):
    words = left.alphabet.well_matched_words(length)
    return next((word for word in words if left.weight(word) != right.weight(word)), None)


@given(machines(NESTED) | machines(FLAT, max_states=5), st.integers(0, 99), st.booleans())
def test_a_machine_equals_itself_in_a_random_basis(machine, seed, dense):
    with engine(dense):
        assert certified(machine, in_random_basis(machine, seed))


@settings(max_examples=80)
@given(over_fields(fields=["rational"]), st.integers(0, 99), st.booleans())
def test_a_tiny_change_is_caught_with_a_shortest_witness(machine, seed, dense):
    other = in_random_basis(machine, seed)
    if not other.transitions:
        return
    move = Random(seed).choice(other.transitions)
    moves = [*other.transitions, move._replace(weight=Fraction(1, 10**30))]
    other = Machine(other.alphabet, other.initial, other.final, moves)
    with engine(dense):
        answer = certified(machine, other)
    shortest = first_difference(machine, other, 5)
    if not answer:
        word = answer.witness
        assert brute_force_weight(machine, word) != brute_force_weight(other, word)
    assert shortest is None or len(answer.witness) == len(shortest)


@given(over_fields(), st.booleans())
def test_every_field(machine, dense):
    with engine(dense):
        assert certified(add(machine, machine), scale(machine, 2))
        answer = certified(machine, zero(machine))
    if answer:
        assert first_difference(machine, zero(machine), 5) is None
    else:
        assert brute_force_weight(machine, answer.witness) != machine.semiring.zero


def test_the_reference_tower_is_not_zero(shared, known):
    machine = load(shared / "reference" / "tower-40.json")
    answer = certified(machine, zero(machine))
    assert (answer.witness, answer.program.length) == (
        None,
        known["wvpa.tower_mod_p"]["witness_length"],
    )
    assert certified(machine, machine)
    for row in known["wvpa.tower"]:
        lower = Machine(
            machine.alphabet, {f"{row['k']}.0": 1}, {f"{row['k']}.1": 1}, machine.transitions
        )
        word = equivalent(lower, zero(lower)).witness
        assert (len(word), lower.weight(word)) == (row["witness_length"], 2 ** row["log2_value"])


def test_towers_are_compared_without_their_weights():
    assert certified(tower(40), tower(40, -2))
    assert certified(tower(40), tower(40, 3)).program.length == 5 * 2**40 - 4


def test_an_equality_that_needs_huge_numbers_is_refused():
    low = tower(30)
    moves = [move for move in low.transitions if move.symbol != "a"]
    moves += [("(0, 0)", "c", "x", 1, "x"), ("x", "a", "y", 2), ("y", "r", "(0, 2)", 1, "x")]
    left = Machine(low.alphabet, low.initial, {}, moves)
    right = Machine(low.alphabet, low.initial, {}, [*moves, ("x", "a", "y", 1)])
    answer = equivalent(left, right)  # nothing is final, which needs no arithmetic to see
    assert answer
    with pytest.raises(LimitError, match=r"limit of .* bits"):
        answer.certificate()


@pytest.mark.parametrize("dense", [False, True])
def test_a_difference_that_the_first_primes_miss(dense):
    random = Random(0)
    gap = random_image(random, 0).prime * random_image(random, 0).prime
    left, right = (unary({0: 1}, {0: 1}, [(0, 0, weight)]) for weight in (1, 1 + gap))
    with engine(dense):
        assert certified(left, right).witness == ("a",)
        assert certified(left, scale(left, 1 + gap)).witness == ()


def test_alphabets_and_fields_are_joined():
    assert certified(dyck(1), dyck(2)).witness == ("c2", "r2")
    assert certified(dyck(1), dyck(1, weights=SYMBOLIC))
    assert certified(dyck(1, weights="gf(2^2)"), dyck(1, weights="gf(2)"))
    with pytest.raises(InputError, match="read both in one"):
        equivalent(dyck(1), dyck(1, weights="gf(2)"))


def test_boolean_machines_compare_languages():
    one, two = dyck(1, weights="boolean"), dyck(2, weights="boolean")
    assert equivalent(add(one, one), one)
    assert equivalent(one, two).witness == ("c2", "r2")
    assert "accepts the word" in check(equivalent(one, two).certificate())


@pytest.mark.parametrize("weights", ["float", "log"])
def test_weights_that_cannot_decide(weights):
    with pytest.raises(InputError, match=f"{weights} weights cannot decide equivalence"):
        equivalent(dyck(1, weights=weights), dyck(1, weights=weights))
