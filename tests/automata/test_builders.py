from itertools import accumulate

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError, cut, dyck
from onps.automata.strategies import machines, nested_words


def cancels(word):
    """A word is in the Dyck language when deleting adjacent pairs leaves nothing."""
    text = "".join(word)
    while (shorter := text.replace("c1r1", "").replace("c2r2", "")) != text:
        text = shorter
    return not text


def test_dyck_is_the_dyck_language():
    machine = dyck(2)
    assert all(machine.weight(word) == cancels(word) for word in machine.alphabet.words(6))


@given(machines(), nested_words(), st.integers(0, 3))
def test_cut_keeps_the_shallow_words_alone(machine, word, depth):
    deepest = max(accumulate(map(machine.alphabet.kind, word)), default=0)
    shallow = cut(machine, depth)
    assert shallow.is_wfa
    assert shallow.weight(word) == (machine.weight(word) if deepest <= depth else 0)


def test_bounded_height_counts(known):
    for depth, counts in known["paths.bounded_height"].items():
        machine = dyck(1, int(depth))
        accepted = [len(w) for w in dyck(1).alphabet.well_matched_words(14) if machine.weight(w)]
        assert [accepted.count(2 * n) for n in range(8)] == counts[:8]


def test_budget_stops_the_cut_while_it_builds():
    with pytest.raises(LimitError, match="budget of 1,000"):
        dyck(3, 10**9, budget=1000)


@pytest.mark.parametrize("arguments", [(0,), (1, -1)])
def test_bad_sizes(arguments):
    with pytest.raises(InputError, match="at least"):
        dyck(*arguments)
