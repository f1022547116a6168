from urllib.parse import unquote

import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError
from onps.automata.words import escape


@pytest.mark.parametrize("parts", ["c/r/a", "cd/r/", "c//a", "//ab", "//", "c//"])
def test_well_matched_words_are_the_filtered_words(parts):
    alphabet = Alphabet(*map(list, parts.split("/")))
    expected = list(filter(alphabet.is_well_matched, alphabet.words(6)))
    assert list(alphabet.well_matched_words(6)) == expected


def test_motzkin_numbers_count_the_well_matched_words():
    lengths = [len(word) for word in Alphabet("c", "r", "a").well_matched_words(8)]
    assert [lengths.count(n) for n in range(9)] == [1, 1, 2, 4, 9, 21, 51, 127, 323]


def test_alphabets_are_disjoint():
    with pytest.raises(InputError, match="internals: 'a' is already among the calls"):
        Alphabet("a", "", "a")
    with pytest.raises(InputError, match="call in one alphabet and internal in the other"):
        Alphabet(calls="a") | Alphabet(internals="a")


@given(st.text(st.sampled_from("a%20 \t\n\x1c\xa0\u2028é"), min_size=1))
def test_an_escaped_label_is_one_symbol_and_reads_back(label):
    assert escape(label).split() == [escape(label)]
    assert unquote(escape(label)) == label
