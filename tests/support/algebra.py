"""Machines with known algebra, for the tests of ranks, equivalence and certificates."""

from contextlib import contextmanager
from fractions import Fraction
from random import Random
from unittest.mock import patch

from flint import fmpq_mat
from hypothesis import strategies as st

from onps.automata import Alphabet, Machine, semiring
from onps.automata.algebra import views
from onps.automata.strategies import FLAT, machines

SMALL = Alphabet(calls=["c"], returns=["r"], internals=["a"])
SYMBOLIC = semiring("symbolic", parameters=["t"])

_VALUES = {
    "rational": [1, -1, 2, "1/2", "-1/3"],
    "gf(2)": [1],
    "gf(3^2)": [1, 2, "x", "x + 1"],
    f"gf({2**89 - 1})": [1, -1, 5],
    SYMBOLIC: [1, -1, "t", "1/(1 - t)", "t/2"],
}


def over_fields(alphabets=(SMALL, FLAT), fields=("rational", "rational", *_VALUES)):
    """Small machines over each kind of exact field."""
    return st.tuples(st.sampled_from(alphabets), st.sampled_from(fields)).flatmap(
        lambda pair: machines(
            pair[0],
            weights=pair[1],
            values=st.sampled_from(_VALUES[pair[1]]),
            max_states=2 if pair[1] == SYMBOLIC else 3,
        )
    )


@contextmanager
def engine(dense):
    """Force the dense engines where the field has them, or the sparse one."""
    with patch.object(views, "is_dense", lambda *_: dense):
        yield


def zero(like):
    return Machine(like.alphabet, {}, {}, [], weights=like.semiring)


def unary(initial, final, arcs, weights="rational"):
    moves = [(source, "a", target, weight) for source, target, weight in arcs]
    return Machine(Alphabet(internals="a"), initial, final, moves, weights=weights)


def tower(height, weight=2):
    """Non-zero on w_k alone, where w_0 = a and w_{j+1} = c w_j r c w_j r. It weighs 2^(2^k)."""
    moves = [((0, 0), "a", (0, 2), weight)]
    for level in range(1, height + 1):
        for half in (0, 1):
            moves.append(((level, half), "c", (level - 1, 0), 1, half))
            moves.append(((level - 1, 2), "r", (level, half + 1), 1, half))
    return Machine(SMALL, {(height, 0): 1}, {(height, 2): 1}, moves)


def in_random_basis(machine, seed):
    """α P, P⁻¹ M P and P⁻¹ η, for a rational machine."""
    size, index, random = len(machine.states), machine.index, Random(seed)
    change = fmpq_mat(size, size)
    while change.det() == 0:
        change = fmpq_mat(size, size, [random.randint(-3, 3) for _ in range(size * size)])
    forth, back = (
        [[Fraction(str(x)) for x in row] for row in each.tolist()]
        for each in (change, change.inv())
    )
    states = range(size)
    return Machine(
        machine.alphabet,
        {j: sum(w * forth[index[q]][j] for q, w in machine.initial.items()) for j in states},
        {i: sum(back[i][index[q]] * w for q, w in machine.final.items()) for i in states},
        [
            (i, symbol, j, back[i][index[source]] * weight * forth[index[target]][j], stack)
            for source, symbol, target, weight, stack in machine.transitions
            for i in states
            for j in states
        ],
    )
