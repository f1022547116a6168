from itertools import accumulate

import pytest
from hypothesis import given, strategies as st

from onps import equivalent, grammar, nest, one_of, option, repeat, word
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


@pytest.mark.parametrize(
    ("built", "rule"),
    [
        (lambda: word("ab") @ one_of({"a": 2, "b": 3}), "'a' 'b' ('a' [2] | 'b' [3])"),
        (lambda: option(word("a")) @ option(word("a")), "'a'? 'a'?"),
        (lambda: repeat(nest("(", repeat(one_of("ab")), ")"), 1), "('(' ('a' | 'b')* ')')+"),
        (lambda: nest("(", option(nest("(", word(""), ")")), ")"), "'(' ('(' ')')? ')'"),
        (lambda: repeat(word("a"), 0, 0), ""),
        (lambda: repeat(option(word("a")), 3, 7), "A A A (A (A (A A?)?)?)?\nA -> 'a'?"),
        (lambda: repeat(nest("(", word("a"), ")"), 2, 4), "A A (A A?)?\nA -> '(' 'a' ')'"),
    ],
)
def test_combinators_are_the_pieces_of_grammars(built, rule):
    assert equivalent(built(), grammar(f"%brackets '(' ')'\nS -> {rule}"))


@given(machines())
def test_nest_weighs_what_it_holds(machine):
    nested = nest("open", machine, "close")
    for inner in machine.alphabet.well_matched_words(3):
        assert nested.weight(["open", *inner, "close"]) == machine.weight(inner)
        assert not nested.weight(inner)


def test_repeat_refuses_bad_counts():
    with pytest.raises(InputError, match="least <= most"):
        repeat(word("a"), 3, 2)
    with pytest.raises(LimitError):
        repeat(word("a"), 10**9)
