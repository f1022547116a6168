from math import comb, factorial

import numpy as np
import pytest
import sympy
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, LimitError, dyck, semiring
from onps.automata.algebra import hankel_block
from onps.automata.algebra.matrices import determinant, matrix_rank
from onps.automata.strategies import machines
from support.oracles import brute_force_weight

UNARY = Alphabet(internals="a")
SYMBOLIC = semiring("symbolic", parameters=["t"])


def moments(sequence, size, shift=0, weights="rational"):
    return hankel_block(
        lambda word: sequence[len(word) + shift], length=size - 1, alphabet=UNARY, weights=weights
    )


@pytest.mark.parametrize("field", ["rational", "gf(2)", f"gf({2**89 - 1})"])
def test_dyck_blocks(known, field):
    for pairs, ranks in known["dyck.block_rank"].items():
        for length in range(4):
            block = hankel_block(dyck(int(pairs)), "flat", length, weights=field)
            assert block.rank() == ranks[length]


def catalan(n):
    return comb(2 * n, n) // (n + 1)


def motzkin(n):
    return sum(comb(n, 2 * k) * catalan(k) for k in range(n + 1))


def narayana(n):
    terms = (f"{comb(n, k) * comb(n, k - 1) // n}*t^{k}" for k in range(1, n + 1))
    return " + ".join(terms) or 1


@pytest.mark.parametrize("count", [catalan, motzkin, narayana])
def test_determinants_of_path_counts(known, count):
    field = SYMBOLIC if count is narayana else semiring("rational")
    sequence = [count(n) for n in range(26)]
    answers = known[f"paths.{count.__name__}"]
    for key in (key for key in answers if key.startswith("det_shift")):
        for size, expected in enumerate(answers[key], 1):
            assert moments(sequence, size, int(key[-1]), field).determinant() == field(expected)


def test_the_rank_depends_on_the_field():
    sequence = [k % 3 != 0 for k in range(9)]
    fields = ("rational", "gf(2)", "gf(3)", "gf(2^2)")
    assert [moments(sequence, 5, 0, field).rank() for field in fields] == [3, 2, 3, 2]


def test_a_determinant_over_an_extension_field():
    field = semiring("gf(2^2)")
    assert moments(["x", 1, "x"], 2, 0, field).determinant() == field("x^2 - 1")


def test_sequences_with_no_machine(known):
    answers = known["wvpa.converse_counterexample"]
    for name, sequence in (
        ("factorial", [factorial(k) for k in range(15)]),
        ("two_two_k", [2**2**k for k in range(15)]),
        ("is_power_of_two", [k.bit_count() == 1 for k in range(15)]),
    ):
        ranks = [moments(sequence, size).rank() for size in range(1, 9)]
        assert ranks == answers[name]["context_subblock_rank_N_1_to_8"]


def test_factorials_have_nested_rank_two_and_unbounded_context_rank(known):
    def function(word):
        half = len(word) // 2
        return factorial(half) if word == ("c",) * half + ("r",) * half else 0

    answers = known["wvpa.converse_counterexample"]["factorial"]
    assert hankel_block(function, "nested", 10, alphabet=Alphabet("c", "r")).rank() == 2
    for size, expected in enumerate(answers["dets_N_1_to_6"], 1):
        rows = ["c" * k + "r" * k for k in range(size)]
        columns = [("c" * k, "r" * k) for k in range(size)]
        assert (
            hankel_block(function, "context", rows=rows, columns=columns).determinant() == expected
        )


@given(machines(), st.sampled_from(["flat", "nested", "context"]))
def test_a_machine_and_its_function_give_one_block(machine, kind):
    plain = hankel_block(
        lambda word: brute_force_weight(machine, word),
        kind,
        1 + (kind != "flat"),
        alphabet=machine.alphabet,
    )
    assert hankel_block(machine, kind, 1 + (kind != "flat")) == plain


@given(st.lists(st.sampled_from(["0", "0", "1", "t", "1/(2-t)", "t^2/3"]), min_size=9, max_size=9))
def test_symbolic_elimination_agrees_with_sympy(texts):
    entries = [[SYMBOLIC(text) for text in texts[i : i + 3]] for i in (0, 3, 6)]
    theirs = sympy.polys.matrices.DomainMatrix(entries, (3, 3), SYMBOLIC.domain)
    assert determinant(entries, SYMBOLIC) == theirs.det()
    assert matrix_rank(entries, SYMBOLIC) == theirs.rank()


@pytest.mark.parametrize("weights", ["boolean", "tropical"])
def test_weights_that_are_no_field_are_refused(weights):
    with pytest.raises(InputError, match=f"{weights} weights cannot decide a rank"):
        hankel_block(dyck(1, weights=weights), "flat", 1)


def test_bad_requests():
    with pytest.raises(LimitError, match="limit"):
        hankel_block(dyck(2), "flat", 10**9)
    with pytest.raises(InputError, match="not well matched"):
        hankel_block(dyck(1), "nested", 2, rows=[["c1"]])
    with pytest.raises(InputError, match="no determinant"):
        hankel_block(dyck(1), "context", 2).determinant()
    with pytest.raises(InputError, match="alphabet"):
        hankel_block(len, "flat", 2)


@given(st.integers(1, 4), st.integers(0, 2**32))
def test_galois_agrees_on_ranks_over_an_extension_field(inner, seed):
    field, random = semiring("gf(3^2)", modulus="x^2 + 1"), np.random.default_rng(seed)
    left, right = (field.galois(random.integers(9, size=(inner, size))) for size in (4, 5))
    matrix = (left[:, :, None] * right[:, None, :]).sum(axis=0)
    entries = [[field(entry) for entry in row] for row in matrix]
    assert matrix_rank(entries, field) == np.linalg.matrix_rank(matrix)
