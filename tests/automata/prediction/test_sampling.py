import math
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError, Machine, dyck
from onps.automata.prediction import sample
from onps.automata.prediction.grammar import grammar_of
from onps.automata.prediction.lengths import LengthTable
from onps.automata.strategies import FLAT
from support.distributions import SMALL, catalan, fit_of, light_machines, prefix_weight

AMBIGUOUS = Machine(
    SMALL,
    {"p": 2, "q": 1},
    {"p": 1, "q": 3},
    [
        ("p", "a", "p", "1/5"),
        ("p", "a", "q", "1/10"),
        ("q", "a", "p", "1/7"),
        ("p", "c", "q", "1/8", "A"),
        ("p", "c", "p", "1/9", "B"),
        ("q", "d", "p", "1/6", "A"),
        ("q", "r", "p", "1/2", "A"),
        ("p", "r", "q", "1/3", "B"),
        ("p", "s", "q", "1/4", "A"),
        ("q", "s", "q", "1/2", "B"),
    ],
)


def of_length(machine, length):
    words = (word for word in machine.alphabet.well_matched_words(length) if len(word) == length)
    return {word: machine.weight(word) for word in words}


def test_words_follow_their_weights():
    total = prefix_weight(AMBIGUOUS, ())
    expected = {word: AMBIGUOUS.weight(word) / total for word in SMALL.well_matched_words(5)}
    words = list(sample(AMBIGUOUS, 20_000, seed=1))
    assert fit_of(words, expected) > 0.01
    assert fit_of(words, expected | {("a",): expected["a",] * 0.9}) < 0.001


@pytest.mark.parametrize(
    ("machine", "length"),
    [(AMBIGUOUS, 5), (AMBIGUOUS.over("boolean"), 4), (dyck(2), 6), (catalan("1e-300"), 10)],
)
def test_words_of_one_length_follow_their_weights(machine, length):
    weights = of_length(machine, length)
    total = sum(weights.values())
    words = list(sample(machine, 3000, seed=2, length=length))
    assert all(weights[word] for word in words)
    assert fit_of(words, {word: Fraction(w) / total for word, w in weights.items()}) > 0.01


@given(light_machines, st.integers(0, 4))
def test_the_table_sums_the_words_of_each_length(machine, length):
    table = LengthTable(grammar_of(machine, 10**6).rules, length, 10**6)
    expected = sum(of_length(machine, length).values())
    assert math.exp(table.log_total) == pytest.approx(expected, rel=1e-12, abs=0)


def test_the_table_has_a_large_catalan_number():
    table = LengthTable(grammar_of(dyck(1), 100).rules, 2000, 10**6)
    assert table.log_total == pytest.approx(math.log(math.comb(2000, 1000) // 1001), rel=1e-13)


def test_a_seed_fixes_the_words():
    first, again, other = (list(sample(AMBIGUOUS, 50, seed=seed)) for seed in (3, 3, 4))
    assert first == again != other


def test_deep_words_need_no_recursion():
    moves = [("in", "c", "in", "0.9999", "g"), ("in", "a", "out"), ("out", "r", "out", 1, "g")]
    machine = Machine(SMALL, {"in": 1}, {"out": 1}, moves)
    longest = max(sample(machine, 5, seed=0), key=len)
    assert len(longest) > 5000
    assert machine.weight(longest) > 0


def test_a_long_word_is_refused_not_skipped():
    with pytest.raises(LimitError, match=r"limit of 100 symbols.*bias"):
        list(sample(catalan("1/4"), 1000, seed=0, max_length=100))


def test_refusals_come_before_the_first_word():
    with pytest.raises(InputError, match="diverges"):
        sample(dyck(1))
    with pytest.raises(InputError, match="every word of length 3 weighs 0"):
        sample(dyck(1), length=3)
    with pytest.raises(InputError, match="every word of length 0 weighs 0"):
        sample(Machine(FLAT, {}, {}, []), length=0)
    with pytest.raises(InputError, match="negative"):
        sample(dyck(1), length=-2)
    with pytest.raises(LimitError, match="products"):
        sample(dyck(1), length=10**6)
