"""Deterministic machines: equivalence by ratios, merging states, pushing and determinising."""

from contextlib import suppress
from fractions import Fraction
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings, strategies as st

from onps import Alphabet, InputError, LimitError, Machine, dyck, equivalent, rank, reduce
from onps.automata import operations as ops
from onps.automata.algebra import sparse, views
from onps.automata.algebra.dense import SparseOperators
from onps.automata.budget import Budget
from onps.automata.checker import check
from onps.automata.constructions.ratios import have_potentials, probing_word
from onps.automata.strategies import FLAT, machines
from support.algebra import SMALL, tower
from support.languages import random_pairs
from support.oracles import brute_force_weight

RINGS = st.sampled_from(["tropical", "viterbi", "rational", "gf(5)"])
VALUES = st.sampled_from([1, 1, 2, 3])


def weighted(deterministic, alphabets=(SMALL, FLAT), rings=RINGS):
    return st.tuples(st.sampled_from(alphabets), rings).flatmap(
        lambda x: machines(x[0], weights=x[1], values=VALUES, deterministic=deterministic)
    )


def differences(left, right, length=6):
    words = left.alphabet.well_matched_words(length)
    return [w for w in words if brute_force_weight(left, w) != brute_force_weight(right, w)]


def regauged(machine, seed):
    """The same function, with a random factor moved across each state and stack symbol."""
    ring, random = machine.semiring, Random(seed)
    times, over = ring.multiply, ring.divide
    at = {q: ring(random.randint(1, 4)) for q in machine.states}
    on = {top: ring(random.randint(1, 4)) for top in machine.stack_symbols} | {None: ring.one}
    moves = []
    for p, symbol, q, weight, top in machine.transitions:
        stacked = (times if symbol in machine.alphabet.calls else over)(weight, on[top])
        moves.append((p, symbol, q, over(times(stacked, at[q]), at[p]), top))
    return machine.replace(
        initial={q: times(w, at[q]) for q, w in machine.initial.items()},
        final={q: over(w, at[q]) for q, w in machine.final.items()},
        transitions=moves,
    )


@settings(max_examples=150)
@given(weighted(True), st.integers(0, 999), st.sampled_from(["weight", "target", "drop", None]))
def test_ratios_give_a_shortest_witness(machine, seed, change):
    other, random = regauged(machine, seed), Random(seed)
    if change and (moves := [*other.transitions]):
        move = moves.pop(random.randrange(len(moves)))
        new = {"weight": 4, "target": random.choice(other.states)}
        moves += [move._replace(**{change: new[change]})] if change in new else []
        other = other.replace(transitions=moves)
    answer, expected = equivalent(machine, other), differences(machine, other)
    assert change or answer
    assert not expected or answer.program.length == len(expected[0])
    assert answer or machine.weight(answer.witness) != other.weight(answer.witness)
    if machine.semiring.is_field:
        assert ("the same weight" in check(answer.certificate())) == bool(answer)


def test_equal_machines_that_have_no_potentials():
    """One pays at each call and the other at each return, and a dead end is weighed differently."""

    def paying(call, back, dead):
        moves = [(0, "c", 0, call, "g"), (0, "r", 0, back, "g"), (0, "a", 1), (1, "a", 1, dead)]
        return Machine(SMALL, {0}, {0}, moves, weights="tropical")

    assert equivalent(paying(1, 0, 1), paying(0, 1, 2))
    assert equivalent(paying(1, 0, 1), paying(0, 2, 2)).witness == ("c", "r")


def random_vpa(size, symbols="cra", weights="tropical"):
    random = Random(0)
    moves = [
        (p, symbol, random.randrange(size), random.randint(1, 9), top)
        for p, symbol in product(range(size), symbols)
        for top in {"c": [random.choice("gh")], "r": "gh", "a": [None]}[symbol]
    ]
    return Machine(SMALL, {0}, set(range(0, size, 7)), moves, weights=weights)


def remembering(machine):
    """The same function, with the top of the stack kept in the state."""
    moves = []
    for (p, symbol, q, weight, top), old in product(
        machine.transitions, (None, *machine.stack_symbols)
    ):
        before, after = {"a": (old, old), "c": (old, top), "r": (top, old)}[symbol]
        moves.append(((p, before), symbol, (q, after), weight, top and (top, old)))
    ends = ({(q, None): w for q, w in part.items()} for part in (machine.initial, machine.final))
    return Machine(machine.alphabet, *ends, moves, weights=machine.semiring)


@pytest.mark.parametrize("symbols", ["cr", "cra"])
def test_a_random_vpa_needs_no_summaries(symbols):
    machine = random_vpa(600, symbols)
    assert equivalent(machine, regauged(machine, 1), budget=100)


def test_nor_does_a_copy_that_remembers_the_top_or_has_a_sink():
    machine = random_vpa(300)
    assert equivalent(machine, regauged(remembering(machine), 1), budget=20_000)
    kept, lost = [*machine.transitions][:-40], [*machine.transitions][-40:]
    sunk = [*kept, *(move._replace(target="sink") for move in lost), ("sink", "a", "sink")]
    pair = (machine.replace(transitions=moves, states=None) for moves in (kept, sunk))
    assert equivalent(*pair, budget=100)


@settings(max_examples=150)
@given(weighted(True, [SMALL]), st.integers(0, 999))
def test_potentials_and_probes_are_never_wrong(machine, seed):
    other, random = regauged(remembering(machine), seed), Random(seed)
    if moves := [*other.transitions]:
        move = moves.pop(random.randrange(len(moves)))
        changed = [[], [move._replace(weight=4)], [move._replace(target=move.source)]]
        other = other.replace(transitions=moves + random.choice(changed))
    if have_potentials(machine, other, Budget(10_000, "proving")):
        assert not differences(machine, other)
    with suppress(LimitError):
        if (found := probing_word(machine, other, Budget(2_000, "probing"))) is not None:
            word = found.word()
            assert brute_force_weight(machine, word) != brute_force_weight(other, word)


@pytest.mark.parametrize("weights", ["tropical", "rational"])
@pytest.mark.parametrize("change", [{"weight": 11}, {"target": "0"}])
def test_large_unequal_vpas_get_a_witness(weights, change):
    machine = random_vpa(2_000, weights=weights)
    *moves, last = machine.transitions
    other = machine.replace(transitions=[*moves, last._replace(**change)])
    witness = equivalent(machine, other, budget=20_000).witness
    assert machine.weight(witness) != other.weight(witness)


def test_large_unequal_languages_get_any_word_with_a_certificate():
    machine = random_vpa(2_000).map_weights(lambda _: True, "boolean").replace(final={"7"})
    other = machine.replace(transitions=[*machine.transitions][:-1])
    with pytest.raises(LimitError, match="--any-word"):
        equivalent(machine, other, budget=2_000)
    for pair in (machine, other), (other, machine):
        answer = equivalent(*pair, shortest=False, budget=1_000_000)
        assert machine.weight(answer.witness) and not other.weight(answer.witness)
        assert check(answer.certificate())


def test_a_tropical_wfa_may_read_brackets():
    assert (
        equivalent(*(dyck(1, depth, weights="tropical") for depth in (None, 1))).program.length == 4
    )


@given(weighted(False))
def test_determinising_keeps_weights_or_is_refused(machine):
    try:
        found = ops.determinise(machine, budget=1_500)
    except LimitError as error:
        assert "may never end" in str(error)
    else:
        assert found.is_deterministic and not differences(machine, found, 5)


def test_determinising_ends_on_twins_and_on_acyclic_machines():
    def branches(cost):
        moves = [(0, "a", 1, 1), (0, "a", 2, 2), (1, "a", 1, 3), (2, "a", 2, cost)]
        moves += [(1, "b", 3, 5), (2, "c", 3, 6)]
        return Machine(Alphabet(internals="abc"), {0}, {3}, moves, weights="tropical")

    assert len(ops.determinise(branches(3)).states) == 3
    assert equivalent(branches(3), ops.determinise(branches(3)))
    with pytest.raises(LimitError, match="undecidable"):
        equivalent(branches(4), branches(4), budget=2_000)
    both = ops.determinise(tower(2) + tower(2, 3))
    assert both.is_deterministic and equivalent(both, tower(2) + tower(2, 3))
    with pytest.raises(InputError, match="has_division"):
        ops.determinise(dyck(1, weights="float"))


@given(weighted(False, [FLAT], st.sampled_from(["tropical", "viterbi", "rational"])))
def test_pushing_keeps_weights_and_normalises_each_state(machine):
    ring = machine.semiring
    if ring.is_real:
        machine = machine.map_weights(lambda weight: weight / 100, ring)
    pushed = ops.push(machine)
    assert not differences(machine, pushed, 4)
    for state in pushed.states:
        onward = [move.weight for move in pushed.leaving(state)]
        assert ring.sum([pushed.final.get(state, ring.zero), *onward]) == ring.one


def test_pushing_floats_and_what_cannot_be_pushed():
    def loop(weight, ring):
        return Machine(FLAT, {0}, {0}, [(0, "a", 0, weight)], weights=ring)

    assert ops.push(loop(0.75, "float")).initial["0"] == 4
    assert ops.push(loop(Fraction(3, 4), "rational").over("log")).final["0"] == pytest.approx(
        1.386294
    )
    with pytest.raises(InputError, match="state '0' have no sum"):
        ops.push(loop(-1, "tropical"))
    with pytest.raises(InputError, match="for WFAs"):
        ops.push(dyck(1))


def test_boolean_machines_keep_their_language_and_a_wfa_gets_its_minimal_dfa():
    for _, machine in random_pairs(60):
        found = reduce(machine)
        assert equivalent(machine, found.machine)
        if machine.is_wfa:  # Brzozowski's double reversal gives the minimal DFA another way
            least = ops.determinise(ops.reverse(ops.determinise(ops.reverse(machine))))
            assert found.machine.is_deterministic and found.is_minimal
            assert found.states == len(ops.trim(least).states)
        else:
            assert found.states <= len(machine.states)


@given(weighted(True) | weighted(False, rings=st.just("tropical")))
def test_reducing_keeps_weights(machine):
    found = reduce(machine)
    assert found.states <= len(machine.states) and not differences(machine, found.machine, 5)


@pytest.mark.parametrize("ring", ["boolean", "tropical", "rational"])
def test_a_counter_of_depth_is_merged_away(ring):
    moves = [(p, "c1", (p + 1) % 5, None, p) for p in range(5)]
    moves += [((p + 1) % 5, "r1", p, None, p) for p in range(5)]
    machine = Machine(dyck(1).alphabet, {0}, set(range(5)), moves, weights=ring)
    for each in (machine, ops.trim(machine)):
        found = reduce(each).machine
        assert len(found.states) == 1 and equivalent(found, machine)


def test_states_with_proportional_futures_are_merged_even_on_a_negative_loop():
    moves = [(0, "a", 1, -5), (1, "a", 0, 3)]
    found = reduce(Machine(FLAT, {0}, {0: 0, 1: 4}, moves, weights="tropical"))
    assert (found.states, found.among_deterministic) == (1, True)
    assert found.machine.weight("aaa") == -3


@pytest.mark.parametrize("ring", ["rational", "gf(3)"])
@pytest.mark.parametrize("seed", range(4))
def test_a_span_that_fills_in_moves_to_arrays(ring, seed, monkeypatch):
    random, size = Random(seed), 70
    weights = [1] if seed < 3 else [1, 2, 1000]
    moves = [
        (p, a, random.randrange(size // 2 * (1 + seed % 2)), random.choice(weights))
        for p, a in product(range(size), "ab")
    ]
    machine = Machine(FLAT, set(range(size // 9)), set(range(0, size, 2)), moves, weights=ring)
    expected, used, times = rank(machine).value, [], SparseOperators.times
    monkeypatch.setattr(sparse, "_PATIENCE", 0)
    monkeypatch.setattr(sparse, "_ROW", 0)
    monkeypatch.setattr(views, "_FEW_STATES", 0)
    monkeypatch.setattr(views, "ZEROS_AN_ENTRY", 0)
    monkeypatch.setattr(SparseOperators, "times", lambda *x, **y: used.append(1) or times(*x, **y))
    found, small = rank(machine), reduce(machine).machine
    assert used and found.value == expected == len(small.states)
    assert f"rank exactly {expected} " in check(found.certificate())
    assert "the same weight" in check(equivalent(machine, small).certificate())
