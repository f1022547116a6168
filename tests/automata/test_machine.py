import math
import pickle
from fractions import Fraction

import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, LimitError, Machine, dyck, semiring
from onps.automata.strategies import NESTED, machines, nested_words, words
from support.oracles import brute_force_weight, from_matrices

SEMIRINGS = {
    "rational": (semiring("rational"), [1, -1, "1/2", "-2/3", 3]),
    "gf(5)": (semiring("gf(5)"), [1, 2, 3, "1/2"]),
    "gf(large)": (semiring(f"gf({2**127 - 1})"), [1, -1, "1/3"]),
    "gf(9)": (semiring("gf(3^2)"), [1, "x", "2x + 1"]),
    "symbolic": (semiring("symbolic", parameters=["t", "u"]), [1, "t", "-u", "1/(1-t)"]),
    "float": (semiring("float"), [1.0, 0.5, -2.0, 0.25]),
    "boolean": (semiring("boolean"), [True]),
    "tropical": (semiring("tropical"), [0, 1, "-1/2", 3]),
}
each_semiring = pytest.mark.parametrize(("ring", "values"), SEMIRINGS.values(), ids=SEMIRINGS)
AB = Alphabet(["c"], ["r"], ["a", "b"])


@each_semiring
@pytest.mark.parametrize("deterministic", [False, True])
@given(data=st.data())
def test_weight_is_the_sum_over_runs(ring, values, deterministic, data):
    strategy = machines(weights=ring, values=st.sampled_from(values), deterministic=deterministic)
    machine = data.draw(strategy)
    assert machine.is_deterministic or not deterministic
    for word in (data.draw(nested_words(max_length=6)), data.draw(words(max_length=4))):
        assert machine.weight(word) == brute_force_weight(machine, word)


def test_reference_weights(known):
    for fixture in known["wvpa.fixtures"]:
        machine = from_matrices(fixture["machine"])
        weights = {word: str(machine.weight(word.split())) for word in fixture["values"]}
        assert weights == fixture["values"]


@each_semiring
def test_pickle_and_hash(ring, values):
    moves = [(0, "a", i, value) for i, value in enumerate(values)] + [(0, "c", 0, None, "g")]
    machine = Machine(AB, {0: values[-1]}, {0: None}, moves, weights=ring)
    copy = pickle.loads(pickle.dumps(machine))
    assert copy == machine
    assert hash(copy) == hash(machine)
    assert copy != Machine(AB, {0: values[-1]}, {0: None}, moves[1:], weights=ring)


def test_is_immutable():
    machine = dyck(1)
    with pytest.raises(AttributeError):
        machine.states = ()
    with pytest.raises(TypeError):
        machine.initial["q"] = 2


def test_parallel_transitions_add_and_zeros_go():
    moves = [("p", "a", "p", 1), ("p", "a", "p", "1/2"), ("p", "b", "p", 1), ("p", "b", "p", -1)]
    machine = Machine(AB, {"p": 1}, {"p": 1}, moves)
    assert machine.transitions == (("p", "a", "p", Fraction(3, 2), None),)


def test_states_that_print_alike_stay_apart():
    machine = Machine(AB, {1: 1}, {"1": 1}, [(1, "a", "1")])
    assert [machine.weight(word) for word in ("", "a", "aa")] == [0, 1, 0]


@pytest.mark.parametrize(
    ("move", "message"),
    [
        (("p", "a", "z"), r"transitions\[0\]: unknown state 'z'"),
        (("p", "z", "p"), "'z' is not among"),
        (("p", "c", "p"), "needs a stack symbol to push"),
        (("p", "r", "p"), "needs a stack symbol to pop"),
        (("p", "a", "p", 1, "g"), "cannot push or pop"),
        (("p", "a", "p", math.nan), "not a finite number"),
        (("p", "a"), "a transition is"),
    ],
)
def test_bad_transitions(move, message):
    with pytest.raises(InputError, match=message):
        Machine(AB, {}, {}, [move], states=["p"])


def test_a_word_outside_the_alphabet_weighs_zero():
    assert dyck(1).weight(["c1", "?", "r1"]) == 0


def test_large_sparse_machine_and_deep_word():
    size = 100_000
    moves = [(i, "c", (i + 1) % size, 1, "g") for i in range(size)]
    moves += [(0, "r", 0, "1/2", "g"), (0, "a", 0), (0, "a", 1)]
    machine = Machine(AB, {0: 1}, {0: 1}, moves)
    assert not machine.is_deterministic
    assert machine.weight("c" * size + "a" + "r" * size) == Fraction(1, 2**size)


def test_floats_are_summed_exactly_and_never_underflow_silently():
    moves = [(0, "a", 1, 1e30), (0, "a", 2, 1.0), (0, "a", 3, -1e30), (0, "b", 0, 1e-300)]
    machine = Machine(AB, {0: 1}, {1: 1, 2: 1, 3: 1}, moves, weights="float")
    assert machine.weight("a") == 1.0
    assert machine.signed_log_weight("bba") == (1, pytest.approx(-600 * math.log(10)))
    with pytest.raises(LimitError, match="outside the range of floats"):
        machine.weight("bba")


@given(machines(), nested_words(NESTED))
def test_reading_over_a_finite_field_commutes_with_weighing(machine, word):
    field = semiring("gf(7)")
    assert machine.over(field).weight(word) == field(machine.weight(word))


def test_parameters_take_values():
    field = semiring("symbolic", parameters=["t"])
    machine = dyck(1, symbol_weights={"c1": "t/(1-t)"}, weights=field)
    assert machine.over("rational", at={"t": "1/3"}).weight(["c1", "r1"]) == Fraction(1, 2)
    with pytest.raises(InputError, match="divides by zero"):
        machine.over("rational", at={"t": 1})
    with pytest.raises(InputError, match="need a value for the parameter 't'"):
        machine.over("gf(5)")
    with pytest.raises(InputError, match="cannot be read as tropical"):
        dyck(1).over("tropical")


@given(machines(), machines(), nested_words(max_length=6))
def test_operators(left, right, word):
    f, g = left.weight(word), right.weight(word)
    assert (left - 3 * right + left * right).weight(word) == f - 3 * g + f * g
    splits = (left.weight(word[:i]) * right.weight(word[i:]) for i in range(len(word) + 1))
    assert (left @ right).weight(word) == sum(splits)


def test_operators_on_languages():
    every = dyck(1, weights="boolean")
    nothing = every - every
    assert [m.weight(["c1", "r1"]) for m in (every, nothing, ~nothing)] == [True, False, True]
    with pytest.raises(InputError, match="tropical weights cannot be subtracted"):
        -dyck(1, weights="tropical")


def test_too_many_states(monkeypatch):
    monkeypatch.setattr("onps.automata.core.transitions.MAX_STATES", 3)
    assert len(Machine(AB, {}, {}, [], states=range(3)).states) == 3
    with pytest.raises(LimitError, match="limit of 3 states"):
        Machine(AB, {}, {}, [], states=range(10**12))
    with pytest.raises(LimitError, match=r"transitions\[2\].*limit of 3 states"):
        Machine(AB, {}, {}, [(i, "a", i + 1) for i in range(5)])
