"""A WFA that reads a VPA's calls and returns as ordinary symbols."""

import pytest
from hypothesis import given, settings, strategies as st

from onps.automata import Alphabet, InputError, Machine, cut, dyck
from onps.automata.algebra import equivalent
from onps.automata.operations import add, inclusion_witness
from onps.automata.strategies import machines
from support.algebra import SMALL, in_random_basis

FLAT = Alphabet(internals=SMALL.symbols)
SHALLOW = Machine(SMALL, {0: 1}, {0: 1}, [(0, "c", 1, 1, "g"), (1, "a", 1, 2), (1, "r", 0, 1, "g")])


def only(word):
    return Machine(FLAT, {0: 1}, {len(word): 1}, [(i, x, i + 1) for i, x in enumerate(word)])


def test_dyck_is_not_its_cut():
    deep = ("c1",) * 4 + ("r1",) * 4
    assert equivalent(dyck(2), dyck(2, 3)).witness == deep
    assert equivalent(dyck(2, 3), dyck(2)).witness == deep
    assert [s[0] for s in inclusion_witness(dyck(2), dyck(2, 3)).word()] == [*"ccccrrrr"]
    assert inclusion_witness(dyck(2, 3), dyck(2)) is None


def test_a_shallow_machine_is_its_cut_in_any_basis():
    answer = equivalent(SHALLOW, in_random_basis(cut(SHALLOW, 1), 3))
    assert answer
    with pytest.raises(InputError, match="each symbol to be of one kind"):
        answer.certificate()


@pytest.mark.parametrize("stray", ["c", "r", "rc", "crr", "ccccc", "cccarr"])
def test_an_ill_matched_word_is_a_witness(stray):
    flat = add(cut(SHALLOW, 1), only(stray))
    assert equivalent(SHALLOW, flat).witness == tuple(stray)
    assert equivalent(in_random_basis(flat, 1), SHALLOW).witness == tuple(stray)
    assert inclusion_witness(flat, SHALLOW).word() == tuple(stray)
    assert inclusion_witness(SHALLOW, flat) is None


@settings(max_examples=40)
@given(st.data(), st.sampled_from(["boolean", "gf(2)", "gf(3)"]))
def test_the_answer_is_that_of_brute_force(data, weights):
    nested, flat = (
        data.draw(machines(alphabet, weights=weights, values=st.just(1), max_states=3))
        for alphabet in (SMALL, FLAT)
    )
    flat = data.draw(st.sampled_from([flat, cut(nested, 1), add(cut(nested, 2), flat)]))
    witness = equivalent(nested, flat).witness
    if witness is None:
        assert all(nested.weight(word) == flat.weight(word) for word in FLAT.words(4))
    else:
        assert nested.weight(witness) != flat.weight(witness)


def test_two_vpas_must_agree_on_the_kinds():
    other = Machine(Alphabet(calls="r", returns="c"), {0: 1}, {0: 1}, [])
    for compare in (equivalent, inclusion_witness):
        with pytest.raises(InputError, match="of kind"):
            compare(SHALLOW, other)


def test_a_deterministic_language_is_its_indicator():
    language = dyck(1, 2, weights="boolean")
    assert equivalent(language, dyck(1, 2, weights="gf(2)"))
    assert equivalent(dyck(1), language).witness == ("c1",) * 3 + ("r1",) * 3
    with pytest.raises(InputError, match="boolean weights cannot decide"):
        equivalent(add(language, language), dyck(1, 2))
