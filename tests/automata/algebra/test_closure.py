"""The chain of spans by depth, on machines whose frames have symbols on both sides."""

import math

import pytest

from onps.automata import Alphabet, Machine
from onps.automata.algebra import rank
from onps.automata.checker import check
from support.algebra import engine

LETTERS = Alphabet("c", "r", "ab")


def frames(levels, inner):
    """Level k has the word a c w r b, with w of level `inner(k)`. The last level has b too."""
    moves = []
    for k in range(levels):
        if (j := inner(k)) < levels:
            moves += [((k, 0), "a", (k, 1)), ((k, 1), "c", (j, 0), 1, k)]
            moves += [((j, 3), "r", (k, 2), 1, k), ((k, 2), "b", (k, 3))]
    last = levels - 1
    return Machine(LETTERS, {(0, 0): 1}, {(0, 3): 1}, [*moves, ((last, 0), "b", (last, 3))])


@pytest.mark.parametrize("dense", [False, True])
def test_a_finite_depth_is_found_through_the_symbols_around_each_frame(dense):
    with engine(dense):
        found = rank(frames(3, lambda k: k + 1))
    assert found.value == len("acacbrbrb") + 1
    assert "exactly 10" in check(found.certificate())


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("levels", [1, 2])
def test_a_deep_word_is_built_from_the_symbols_around_each_frame(levels, dense):
    with engine(dense):
        found = rank(frames(levels, lambda k: (k + 1) % levels))
    assert found.value == math.inf
    assert "infinite rank" in check(found.certificate())
