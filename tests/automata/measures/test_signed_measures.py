"""The measures of signed machines, against those of the positive machines that they came from."""

import math
from fractions import Fraction

import pytest

import onps
from onps import Alphabet, InputError, Machine
from support.training import FLAT, NESTED, dense_machine

BRACKETS = "%brackets '[' ']'\n%brackets '(' ')'\n"


def chain(p):
    moves = [(0, "a", 1, p), (0, "b", 0, "1/3"), (1, "a", 2, "1/5"), (1, "b", 0, "1/2")]
    moves += [(2, "a", 0, "1/7"), (2, "b", 1, "2/3")]
    return Machine(Alphabet(internals="ab"), {0: 1}, {0: "1/4", 2: "1/9"}, moves)


def two_brackets(p):
    """An x has one weight in square brackets and another in round ones."""
    rules = f"S -> '[' S ']' S [1/8] | '(' T ')' S [1/8] | 'x' S [{p}] | [1/2]\n"
    return onps.grammar(BRACKETS + rules + "T -> 'x' T [1/3] | '[' S ']' T [1/9] | [1/2]")


def cancelling(machine):
    signed = machine + machine - machine
    assert not signed.is_positive
    return signed


def learned(machine):
    return onps.learn(machine.weight, machine.alphabet, teacher=machine).machine


def reduced(machine):
    return onps.reduce(cancelling(machine)).machine


@pytest.mark.parametrize("make", [chain, two_brackets])
@pytest.mark.parametrize("disguise", [cancelling, learned, reduced])
def test_a_deterministic_distribution_keeps_all_its_measures(make, disguise):
    left, right = make("1/4"), make("1/6")
    found, expected = onps.expect(disguise(left)), onps.expect(left)
    assert found.counts == pytest.approx(expected.counts, rel=1e-12)
    assert found.entropy == pytest.approx(expected.entropy, rel=1e-12)
    kl = onps.distance(left, right).kl
    assert kl > 0
    assert onps.distance(disguise(left), right).kl == pytest.approx(kl, rel=1e-10)
    assert onps.distance(left, disguise(right)).kl == pytest.approx(kl, rel=1e-10)


def test_a_word_that_the_second_lacks_is_named():
    found = onps.distance(cancelling(chain("1/4")), cancelling(chain(0)))
    assert found.kl == math.inf and "a a has weight only" in found.kl_reason


@pytest.mark.parametrize("alphabet", [FLAT, NESTED])
@pytest.mark.parametrize("weights", ["rational", "float"])
def test_a_hidden_state_leaves_the_counts_and_no_entropy(alphabet, weights):
    machine = dense_machine(alphabet, 2).over("rational")
    found = onps.expect(cancelling(machine).over(weights))
    assert found.counts == pytest.approx(onps.expect(machine).counts, rel=1e-9)
    assert (found.entropy, found.approximate) == (None, weights == "float")


def test_a_critical_part_leaves_the_other_counts_finite():
    rules = "S -> A L\nA -> 'a' A [1/3] | B\nB -> 'a' B [1/2] | [1]\nL -> '[' L ']' L [1/4] | [1]"
    found = onps.expect(cancelling(onps.grammar(BRACKETS + rules)))
    assert found.entropy is None and found.length == math.inf
    assert found.counts == {"[": math.inf, "]": math.inf, "(": 0, ")": 0, "a": Fraction(3, 2)}


def test_what_is_no_distribution_is_refused():
    with pytest.raises(InputError, match="diverges"):
        onps.expect(cancelling(chain(100)))
    with pytest.raises(InputError, match="negative"):
        onps.expect(chain("1/6") - chain("1/4"))
    with pytest.raises(InputError, match="every word weighs 0"):
        onps.expect(chain("1/6") - chain("1/6"))
