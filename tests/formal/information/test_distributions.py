from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError
from onps.formal.information import Joint
from support.entropies import float_entropy, joints


@given(joints("ABC", 3))
def test_measures_agree_with_scipy(joint):
    def h(names):
        return float_entropy(joint, names)

    assert joint.entropy("A,B", "C").bits == pytest.approx(h("ABC") - h("C"), abs=1e-12)
    expected = h("AC") + h("BC") - h("ABC") - h("C")
    assert joint.mutual_information("A", "B", "C").bits == pytest.approx(expected, abs=1e-12)


@given(joints("AB"))
def test_information_is_zero_exactly_when_the_table_factors(joint):
    factors = joint == joint.marginal("A") * joint.marginal("B")
    assert (joint.mutual_information("A", "B") == 0) == factors


@given(st.lists(st.integers(1, 10**30), min_size=6, max_size=6))
def test_independence_gives_exactly_zero_with_huge_denominators(weights):
    first = Joint.from_weights("A", dict(enumerate(weights[:3])))
    joint = first * Joint.from_weights("B", dict(enumerate(weights[3:])))
    assert joint.mutual_information("A", "B") == 0


def test_a_dependence_of_one_part_in_10_to_the_30_is_seen():
    n = 10**30
    joint = Joint.from_weights("A,B", {(0, 0): n + 1, (0, 1): n, (1, 0): n, (1, 1): n})
    assert joint.mutual_information("A", "B") > 0


def test_a_kernel_makes_a_markov_chain():
    def noisy(bit):
        return {bit: 0.9, 1 - bit: 0.1}

    chain = Joint("X", {0: "1/3", 1: "2/3"}).extend("Y", noisy, "X").extend("Z", noisy, "Y")
    assert chain.mutual_information("X", "Z", "Y") == 0 < chain.mutual_information("X", "Z")
    assert chain.condition({"X": 0}).probability({"Z": 0}) == Fraction(82, 100)


def test_a_uniform_draw_from_a_mapping_ignores_its_values():
    assert Joint.uniform("X", {"a": 1, "b": 9}) == Joint("X", {"a": 0.5, "b": 0.5})


def test_one_variable_may_take_tuples():
    joint = Joint.uniform("P", [(0, 1), (1, 0)])
    assert joint.condition({"P": (0, 1)}).distribution() == {(0, 1): 1}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Joint("X", {0: 0.3, 1: 0.3}), "sum to 3/5"),
        (lambda: Joint("X", {0: 2, 1: -1}), "between 0 and 1"),
        (lambda: Joint("X,X", {(0, 0): 1}), "named twice"),
        (lambda: Joint("X,", {(0, 0): 1}), "needs a name"),
        (lambda: Joint("X,Y", {0: 1}), "one value for each"),
        (lambda: Joint.uniform("X", []), "one must be positive"),
        (lambda: Joint.from_weights("X", {0: -1}), "cannot be negative"),
        (lambda: Joint("X", {0: 1}).entropy("Y"), "unknown variable 'Y'"),
        (lambda: Joint("X", {0: 1}).condition({"X": 1}), "probability 0"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_huge_product_is_refused():
    with pytest.raises(LimitError):
        Joint.uniform("X", range(1500)) * Joint.uniform("Y", range(1500))
