import pytest
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, LimitError, Machine, dyck, load, operations as ops
from onps.automata.strategies import FLAT, machines
from support.oracles import brute_force_weight

SMALL = Alphabet(["c", "d"], ["r"], ["a"])
LONGEST = 6
WORDS = list(SMALL.well_matched_words(LONGEST))


@st.composite
def languages(draw):
    """Sparse machines, whose shortest words are seldom trivial."""
    state, top = st.integers(0, 2), st.sampled_from("gh")
    moves = draw(
        st.lists(st.tuples(state, st.sampled_from("cdrra"), state, top), min_size=5, max_size=12)
    )
    return Machine(
        SMALL,
        dict.fromkeys({0} | draw(st.sets(state, max_size=1)), True),
        {draw(st.sampled_from([2, 2, 1, 0])): True},
        [(p, symbol, q, True, None if symbol == "a" else g) for p, symbol, q, g in moves],
        weights="boolean",
    )


def accepted(machine):
    return {word for word in WORDS if brute_force_weight(machine, word)}


def check_shortest(program, holds):
    lengths = [len(word) for word in WORDS if holds(word)]
    if lengths:
        assert program.length == lengths[0]
    if program is not None:
        assert holds(program.word())
        assert lengths or program.length > LONGEST


def letter_from_the_end(distance):
    """Its deterministic machine has 2^distance states."""
    moves = [(0, "a", 0), (0, "b", 0), (0, "a", 1)]
    moves += [(i, symbol, i + 1) for i in range(1, distance) for symbol in "ab"]
    return Machine(FLAT, {0: True}, {distance: True}, moves, weights="boolean")


@given(languages())
def test_determinisation_and_complement(machine):
    inside, same, other = accepted(machine), ops.determinise(machine), ops.complement(machine)
    assert same.is_deterministic and other.is_deterministic
    assert {word for word in WORDS if same.weight(word)} == inside
    assert {word for word in WORDS if not other.weight(word)} == inside
    assert ops.language_difference(machine, ops.complement(other)) is None


@given(languages(), languages())
def test_intersection_and_difference(left, right):
    both, rest = ops.intersection(left, right), ops.difference(left, right)
    assert {word for word in WORDS if both.weight(word)} == accepted(left) & accepted(right)
    assert {word for word in WORDS if rest.weight(word)} == accepted(left) - accepted(right)


@given(languages(), languages())
def test_witnesses_are_right_and_shortest(left, right):
    def f(word):
        return brute_force_weight(left, word)

    def g(word):
        return brute_force_weight(right, word)

    check_shortest(ops.shortest_word(left), f)
    check_shortest(ops.inclusion_witness(left, right), lambda word: f(word) and not g(word))
    check_shortest(ops.language_difference(left, right), lambda word: f(word) != g(word))


@given(machines(SMALL, values=st.sampled_from([1, -1])))
def test_emptiness_with_signed_weights_is_right_or_refused(machine):
    try:
        found = ops.shortest_word(machine)
    except InputError as error:
        assert "may cancel" in str(error)
    else:
        check_shortest(found, lambda word: brute_force_weight(machine, word) != 0)


@pytest.mark.parametrize(("ring", "factor"), [("rational", -1), ("float", -1), ("gf(2)", 1)])
def test_runs_that_cancel_are_not_taken_for_words(ring, factor):
    one = dyck(1, weights=ring)
    zero = ops.add(one, ops.scale(one, factor))
    for question in (ops.shortest_word, ops.support, lambda m: ops.inclusion_witness(one, m)):
        with pytest.raises(InputError, match="may cancel"):
            question(zero)


def test_signs_that_cannot_cancel_are_no_obstacle():
    negative = dyck(2, symbol_weights={"c1": -1})
    assert ops.language_difference(negative, dyck(2, weights="tropical")) is None
    dead_end = Machine(negative.alphabet, {0: -1}, {}, [])
    assert ops.language_difference(ops.add(dyck(2), dead_end), dyck(2)) is None


def test_the_complement_refuses_weights():
    with pytest.raises(InputError, match="Boolean machines"):
        ops.complement(dyck(1))


def test_a_machine_without_states_is_empty_and_its_complement_is_everything():
    nothing = Machine(SMALL, {}, {}, [], weights="boolean")
    assert ops.shortest_word(nothing) is None
    assert accepted(ops.determinise(nothing)) == set()
    assert all(map(ops.complement(nothing).weight, WORDS))


def test_the_worst_case_is_attained_and_stopped_by_the_budget():
    assert len(ops.determinise(letter_from_the_end(8)).states) == 2**8
    hard = letter_from_the_end(60)
    for task in (
        lambda: ops.determinise(hard, budget=5_000),
        lambda: ops.complement(hard, budget=5_000),
        lambda: ops.difference(hard, hard, budget=5_000),
    ):
        with pytest.raises(LimitError, match="budget of 5,000"):
            task()


def test_a_short_witness_is_found_without_the_rest_of_the_construction():
    hard = letter_from_the_end(60)
    assert ops.language_difference(hard, letter_from_the_end(3), budget=1_000).length == 3


def test_a_short_witness_is_found_before_deep_frames_are_explored():
    moves = [(0, "c", 0, 1, "g"), (0, "d", 0, 1, "g"), (0, "c", 1, 1, "g")]
    moves += [(i, call, i + 1, 1, "g") for i in range(1, 60) for call in "cd"]
    hard = Machine(SMALL, {0: 1}, {}, moves, weights="boolean")
    moves = [*moves[:2], (0, "a", 1), (1, "a", 2), (2, "a", 3)]
    easy = Machine(SMALL, {0: 1}, {3: 1}, moves, weights="boolean")
    assert ops.inclusion_witness(easy, hard, budget=2_000).word() == ("a", "a", "a")


def test_the_only_word_of_the_tower_is_found_as_a_program(shared, known):
    tower = load(shared / "reference" / "tower-40.json")
    length = known["wvpa.tower_mod_p"]["witness_length"]
    assert ops.shortest_word(tower).length == length
    assert ops.inclusion_witness(tower, Machine(tower.alphabet, {}, {}, [])).length == length
    assert ops.inclusion_witness(tower, tower) is None
