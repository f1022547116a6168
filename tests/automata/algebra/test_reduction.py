from math import factorial

import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, Machine, UndecidedError, dyck
from onps.automata.algebra import equivalent, hankel_block, rank, realise, reduce
from onps.automata.operations import add, scale
from onps.automata.strategies import FLAT, machines
from support.algebra import SMALL, engine, in_random_basis, over_fields, tower


@given(over_fields(), st.booleans())
def test_reducing_preserves_the_function(machine, dense):
    twice = add(machine, add(machine, scale(machine, -1)))
    with engine(dense):
        found = reduce(twice)
    for word in machine.alphabet.well_matched_words(4):
        assert found.machine.weight(word) == machine.weight(word)
    assert equivalent(found.machine, machine)
    nested, context = (rank(machine, kind).value for kind in ("nested", "context"))
    assert nested <= found.at_least <= found.states <= min(len(twice.states), context)
    assert found.at_least**2 >= context
    assert found.at_least == nested or (found.at_least - 1) ** 2 < context
    assert found.is_minimal or not machine.is_wfa


@pytest.mark.parametrize("dense", [False, True])
def test_the_context_machine_wins_when_the_stack_hides_the_redundancy(dense):
    moves = [(p, "c1", (p + 1) % 3, 1, p) for p in range(3)]
    moves += [((p + 1) % 3, "r1", p, 1, p) for p in range(3)]
    moves += [
        (0, "c1", 3, 1, "x"),
        (3, "r1", 0, 1, "x"),
        (0, "c1", 1, 1, "y"),
        (1, "r1", 0, -1, "y"),
    ]
    moves += [(3, "c1", 0, 1, 3), (0, "r1", 3, 1, 3)]
    machine = in_random_basis(Machine(dyck(1).alphabet, {0: 1}, {0: 1}, moves), 0)
    with engine(dense):
        found = reduce(machine)
    assert (found.states, found.is_minimal) == (1, True)
    assert equivalent(found.machine, dyck(1))


def test_a_tower_is_reduced_without_its_weight():
    found = reduce(tower(20))
    assert found.at_least <= found.states <= 42
    assert found.machine.weight(()) == 0
    small = reduce(tower(4)).machine
    assert equivalent(small, tower(4))


def test_a_large_sparse_machine():
    machine = dyck(2, depth=9)
    assert reduce(add(machine, machine)).states == 1023


@given(machines(FLAT))
def test_a_flat_block_gives_the_minimal_wfa(machine):
    found = realise(hankel_block(machine, "flat", 3))
    assert len(found.states) == rank(machine).value
    assert equivalent(found, machine)


def test_a_context_block_gives_a_vpa():
    def calls_less_internals(word):
        return word.count("c") - word.count("a") if SMALL.is_well_matched(word) else 0

    found = realise(hankel_block(calls_less_internals, "context", 4, alphabet=SMALL))
    assert (len(found.states), len(found.stack_symbols)) == (2, 2)
    assert all(found.weight(w) == calls_less_internals(w) for w in SMALL.well_matched_words(7))


def test_blocks_that_are_too_small():
    def factorials(word):
        half = len(word) // 2
        return factorial(half) if word == ("c",) * half + ("r",) * half else 0

    with pytest.raises(UndecidedError, match="too small"):
        realise(hankel_block(factorials, "context", 8, alphabet=Alphabet("c", "r")))
    with pytest.raises(UndecidedError, match="no row for"):
        realise(hankel_block(dyck(2, depth=3), "flat", 3))
    with pytest.raises(UndecidedError, match="no machine of its rank, 1"):
        realise(hankel_block(lambda w: len(w) < 3, rows=["", "a", "aa", "aaa"], columns=[""]))
    with pytest.raises(InputError, match="nested"):
        realise(hankel_block(dyck(1), "nested", 2))
