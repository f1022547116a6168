import json

import pytest
from hypothesis import given

from onps.automata import InputError, LimitError
from onps.automata.programs import Program
from onps.automata.strategies import NESTED, nested_words


@given(nested_words(max_length=20))
def test_a_word_survives_its_program_and_json(word):
    program = Program.from_word(word, NESTED)
    assert (program.word(), program.length) == (word, len(word))
    assert Program.from_json(json.loads(json.dumps(program.to_json()))) == program


def test_depth_needs_no_recursion():
    deep = Program.from_derivation(20_000, lambda n: ("c1", n - 1, "r1") if n else ())
    assert deep.word() == ("c1",) * 20_000 + ("r1",) * 20_000
    assert Program.from_word(deep.word(), NESTED).length == 40_000


def test_a_huge_word_has_a_length_and_a_first_symbol_but_is_not_written():
    huge = Program.from_derivation(20_000, lambda n: (n - 1, n - 1) if n else ("a",))
    assert huge.length == 2**20_000
    assert next(huge.symbols()) == "a"
    assert "at least 2^20000" in repr(huge)
    with pytest.raises(LimitError, match="100,000 symbols"):
        huge.word()


def test_exponentially_many_empty_words_are_skipped():
    assert Program.from_derivation(200, lambda n: (n - 1, n - 1) if n else ()).word() == ()


@pytest.mark.parametrize(
    "data", [{}, [], ["a"], [[0, 0]], [[], [0, -1]], [[], [0, False]], [[], ["c", 1, "r"]], [[1]]]
)
def test_a_malformed_program_is_refused(data):
    with pytest.raises(InputError):
        Program.from_json(data)


def test_an_ill_matched_word_has_no_program():
    with pytest.raises(InputError, match="well-matched"):
        Program.from_word(["c1"], NESTED)
