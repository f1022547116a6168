from itertools import product
from math import factorial
from random import Random

import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, Machine, UndecidedError, dyck
from onps.automata.algebra import equivalent, hankel_block, rank, realise, reduce
from onps.automata.algebra.reduction import _realisations
from onps.automata.algebra.scalars import scalars_of
from onps.automata.algebra.spans import Hankel
from onps.automata.algebra.sparse import Sparse
from onps.automata.algebra.views import MatrixView, work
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


def realisations(machine):
    """The machine on a module, and then the one on the context matrix's rows, as if learned."""
    sparse = Sparse(scalars_of(machine.semiring), work(10**8, "a test"), exact=True)
    exact = Hankel(MatrixView(machine, sparse), "context", None)
    return [*_realisations(exact, rank(machine, "context").value, 999, sparse.scalars, 10**8)]


def dense_vpa(size, seed):
    random = Random(seed)
    moves = [
        (p, symbol, q, random.randint(-3, 3), top)
        for p, q in product(range(size), repeat=2)
        for symbol, top in [("a", None), ("c", "g"), ("r", "g"), ("c", "h"), ("r", "h")]
    ]
    ends = ({q: random.randint(1, 3) for q in range(size)} for _ in range(2))
    return Machine(SMALL, *ends, moves)


@pytest.mark.parametrize("size", [2, 3, 4])
def test_a_realised_dense_vpa_comes_back_with_its_own_number_of_states(size):
    machine = dense_vpa(size, size)
    large = realisations(machine)[-1]
    found = reduce(large)
    assert (len(large.states), found.states, found.is_minimal) == (size**2, size, True)
    assert equivalent(found.machine, machine)


def test_further_modules_are_added_when_the_first_is_not_faithful():
    """Outside every frame only `c w r` has weight, and w is weighed by a dense WFA."""
    random = Random(1)
    moves = [(p, a, q, random.randint(1, 9)) for p in range(3) for q in range(3) for a in "ab"]
    moves += [("in", "c", 0, 1, "g"), (1, "r", "out", 1, "g")]
    machine = Machine(Alphabet("c", "r", "ab"), {"in": 1}, {"out": 1}, moves)
    twisted = add(machine, in_random_basis(machine, 1))
    found, on_rows = realisations(twisted)
    assert rank(machine, "nested").value < len(found.states) < len(on_rows.states)
    assert equivalent(found, twisted)
