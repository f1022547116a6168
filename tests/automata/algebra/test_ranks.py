import math
from random import Random

import pytest
from hypothesis import given, settings, strategies as st

from onps.automata import Alphabet, InputError, LimitError, Machine, cut, dyck, semiring
from onps.automata.algebra import Drop, hankel_block, lower_bounds, rank
from onps.automata.algebra.scalars import random_image
from onps.automata.algebra.views import is_dense
from onps.automata.checker import check
from onps.automata.operations import add, scale
from support.algebra import SMALL, SYMBOLIC, engine, in_random_basis, over_fields, tower, unary
from support.oracles import from_matrices

KINDS = ["flat", "nested", "context"]


def certified(machine, kind="flat", length=None):
    found = rank(machine, kind, length)
    said = "infinite rank" if found.value == math.inf else f"rank exactly {found.value} over"
    assert said in check(found.certificate())
    return found.value


def bounded_dyck(pairs, depth):
    """Dyck words up to a depth, as a VPA whose state counts the depth."""
    moves = []
    for level in range(depth):
        for i in range(1, pairs + 1):
            moves += [(level, f"c{i}", level + 1, 1, i), (level + 1, f"r{i}", level, 1, i)]
    return Machine(dyck(pairs).alphabet, {0: 1}, {0: 1}, moves)


def test_dyck_block_ranks(known):
    for pairs, ranks in known["dyck.block_rank"].items():
        for length, expected in enumerate(ranks):
            assert rank(dyck(int(pairs)), length=length).value == expected
        for depth, expected in enumerate(ranks[:4]):
            assert certified(dyck(int(pairs)), length=depth) == expected
            assert certified(dyck(int(pairs), depth, weights="gf(2)")) == expected
            assert certified(dyck(int(pairs), depth), length=2) == ranks[min(depth, 2)]
            assert certified(bounded_dyck(int(pairs), depth)) == expected


def test_dyck_nested_and_context_ranks(known):
    for pairs, answers in known["dyck.nested_and_context_rank"].items():
        assert certified(dyck(int(pairs))) == math.inf
        for kind in ("nested", "context"):
            assert certified(dyck(int(pairs)), kind) == answers[kind]
            cuts = [certified(bounded_dyck(int(pairs), depth), kind) for depth in range(4)]
            assert cuts == answers[f"depth_0_to_3_{kind}"]


@pytest.mark.parametrize("dense", [False, True])
def test_reference_machines(known, dense):
    for fixture in known["wvpa.fixtures"]:
        machine = from_matrices(fixture["machine"])
        with engine(dense):
            for kind in ("nested", "context"):
                assert certified(machine, kind) == fixture[f"{kind}_rank"]


def test_the_bounds_n_and_n_squared_are_attained(known):
    for text, answers in known["wvpa.n2_attained"].items():
        size = int(text)
        moves = [(i, "a", (i + 1) % size) for i in range(size)] + [(0, "b", 0)]
        machine = Machine(Alphabet(internals="ab"), {0: 1}, {0: 1}, moves)
        assert {kind: certified(machine, kind) for kind in answers} == answers
    three = unary({0: 1}, {3: 1}, [(i, i + 1, 1) for i in range(3)])
    answers = known["wvpa.rank4_needs_4_states"]
    assert {kind: certified(three, kind) for kind in answers} == answers


def test_the_rank_depends_on_the_field(known):
    machine = unary({0: 1}, {1: 1, 2: 1}, [(i, (i + 1) % 3, 1) for i in range(3)])
    for name, field in (("Q", "rational"), ("GF2", "gf(2)"), ("GF3", "gf(3)"), ("GF2", "gf(2^4)")):
        assert certified(machine.over(field)) == known["rank.field_dependence"][name]


def test_where_a_symbolic_rank_drops(known):
    ones = dict.fromkeys(range(3), 1)
    machine = unary(ones, ones, [(0, 0, 1), (1, 1, "t"), (2, 2, "t^2")], SYMBOLIC)
    at = known["rank.parametric"]["rank_at"]
    assert certified(machine) == at["2"]
    drops = Drop("t", at["0"]), Drop("t + 1", at["-1"]), Drop("t - 1", at["1"])
    assert rank(machine).locus.drops == drops
    assert "not certified" in check(rank(machine).certificate())


def test_an_irrational_drop_and_a_pole(known):
    machine = unary({0: "1/(t - 5)"}, {0: 1, 1: "t"}, [(0, 1, 1), (1, 0, 2)], SYMBOLIC)
    locus = rank(machine).locus
    assert locus.drops == (Drop("t^2 - 2", known["rank.parametric_irrational"]["rank_at_sqrt2"]),)
    assert (locus.poles, locus.conditions) == (("t - 5",), ("t^2 - 2",))


def test_a_drop_at_complex_points():
    machine = unary({0: 1}, {0: 1, 1: "t"}, [(0, 1, 1), (1, 0, -1)], SYMBOLIC)
    assert rank(machine).locus.drops == (Drop("t^2 + 1", 1),)


def test_several_parameters():
    weights, ones = semiring("symbolic", parameters=["s", "t"]), {0: 1, 1: 1}
    machine = unary(ones, ones, [(0, 0, "s^2"), (1, 1, "t^3 + 1")], weights)
    assert certified(machine) == 2
    locus = rank(machine).locus
    assert (locus.conditions, locus.drops) == (("s^2 - t^3 - 1",), (Drop("s^2 - t^3 - 1", 1),))


@settings(max_examples=25)
@given(over_fields(fields=[SYMBOLIC]), st.sampled_from(KINDS), st.sampled_from([None, 2]))
def test_the_locus_agrees_with_substitution(machine, kind, length):
    found = rank(machine, kind, length)
    for point in (0, -1, 2, -2, "1/2"):
        zeros = [
            drop.rank
            for drop in found.locus.drops
            if unary({0: drop.where}, {}, [], SYMBOLIC).over("rational", {"t": point}).initial == {}
        ]
        there = rank(machine.over("rational", {"t": point}), kind, length)
        assert there.value == min([found.value, *zeros])


@settings(max_examples=60)
@given(over_fields(), st.sampled_from(KINDS), st.integers(0, 3), st.booleans())
def test_a_rank_up_to_a_length_is_that_of_the_block(machine, kind, length, dense):
    block = hankel_block(machine, kind, length)
    with engine(dense):
        found = certified(machine, kind, length)
    assert found == block.rank()


@settings(max_examples=60)
@given(over_fields(), st.sampled_from(KINDS), st.booleans())
def test_a_whole_rank_is_the_limit_of_its_blocks(machine, kind, dense):
    with engine(dense):
        found = certified(machine, kind)
    if found == math.inf:
        assert rank(machine, kind, 2).value < rank(machine, kind, 6).value
    else:
        assert found == rank(machine, kind, 30 if machine.is_wfa or kind != "flat" else 6).value


@given(over_fields(fields=["rational"]), st.sampled_from(KINDS[1:]), st.booleans())
def test_useless_states_change_no_rank(machine, kind, dense):
    padded = add(machine, scale(in_random_basis(machine, 1), 2))
    with engine(dense):
        assert certified(padded, kind) == rank(machine, kind).value


@pytest.mark.parametrize("dense", [False, True])
def test_deep_words_that_cancel_leave_a_finite_flat_rank(dense):
    machine = add(add(dyck(2), bounded_dyck(2, 2)), scale(dyck(2), -1))
    with engine(dense):
        assert certified(in_random_basis(machine, 0)) == 7 == rank(cut(machine, 4)).value


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_unlucky_primes_change_nothing(kind, dense):
    random = Random(0)
    first, second, third = (random_image(random, 0).prime for _ in range(3))
    moves = [(0, "a", 0, 1), (1, "a", 1, 1 + first * second), (2, "a", 2, f"1/{third}")]
    moves += [(0, "c", 0, first * second, "g"), (0, "r", 0, 1, "g")]
    machine = Machine(SMALL, {0: 1, 1: 1, 2: 1}, {0: 1, 1: 1, 2: 1}, moves)
    with engine(dense):
        assert certified(machine, kind) == (math.inf if kind == "flat" else 3)


def test_a_tower_has_ranks_though_its_weight_cannot_be_written():
    assert certified(tower(40), "nested") == 3
    assert certified(tower(40), "context") == 82


def test_a_large_sparse_machine():
    assert rank(dyck(2), length=12).value == 8191


def test_limits_and_refusals():
    with pytest.raises(LimitError, match="budget of 5,000 steps"):
        rank(dyck(2), length=10**9, budget=5_000)
    assert list(lower_bounds(dyck(3), budget=3_000)) == [(0, 1), (1, 4), (2, 13), (4, 121)]
    with pytest.raises(InputError, match="rounding"):
        rank(dyck(1, weights="float"))
    with pytest.raises(InputError, match="unknown kind"):
        rank(dyck(1), "deep")


def test_configurations_of_a_branching_machine_stay_sparse():
    moves = [
        (i, x, j, 1 + i * j, top) for i in (0, 1) for j in (0, 1) for x in "cr" for top in "gh"
    ]
    machine = Machine(SMALL, {0: 1}, {1: 1}, moves)
    proof = rank(machine, length=5)._proof
    assert is_dense(machine, 10**6) and proof.found.view.layout == "sparse"
