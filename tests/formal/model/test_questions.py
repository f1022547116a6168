"""Decisions on raw names, held to brute force over histories."""

import zlib
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import cache

import pytest
from hypothesis import given, settings, strategies as st

import onps
from onps import ONPS, InputError, LimitError, Step, operations
from onps.automata.budget import Budget
from onps.formal.events import call, name, return_, symbol
from onps.formal.model import Run, questions
from onps.formal.model.joint import JointAutomaton
from onps.formal.model.symmetry import is_symmetric, symmetric_if_equal
from onps.formal.registers import POLICIES, canonicalize


class MostRecentlyUsed(onps.Discipline):
    def eviction_key(self, ops, registers, slot):
        return -registers.ranks[slot]


policies = st.sampled_from([*POLICIES, MostRecentlyUsed()])


def declare(rule=lambda view, symbol: Step(), **parts):
    return ONPS(rule=rule, **{"types": ["t"], "pins": False, **parts})


def repeats(view, event):
    return Step(2 if event.code == "eq" else 1)


def raw_weight(model, history):
    """By the run that keeps real names, and has no cache."""
    run, weight = Run(model), Fraction(1)
    try:
        for event in history:
            weight *= run.step(event).weight
    except InputError:
        return 0
    return weight * run.final_weight()


@cache
def every_history(length, pins=False, frames=True, types="t"):
    """One of each orbit, shortest first."""
    level, found = [((), 0, 0)], [()]
    for room in range(length - 1, -1, -1):
        ahead = []
        for past, depth, used in level:
            ahead += [((*past, call("f")), depth + 1, used)] * frames
            ahead += [((*past, return_("f")), depth - 1, used)] * (depth > 0)
            ahead += [
                ((*past, name(str(who), type, pin=pin)), depth, max(used, who + 1))
                for who in range(used + 1)
                for type in types
                for pin in {False, pins}
            ]
        level = [entry for entry in ahead if entry[1] <= room]
        found += [past for past, depth, _ in level if not depth]
    return found


@st.composite
def pairs(draw):
    """Two declarations with one rule, which rarely departs from 1, so that witnesses are long."""
    seed, rarity = draw(st.integers(0, 10**6)), draw(st.sampled_from([3, 8, 20]))
    pins, reads_slots = draw(st.booleans()), draw(st.booleans())

    def rule(view, event):
        seen = view.control, str(event.code), event.pin, view.frame.label, reads_slots * event.slot
        n = zlib.crc32(repr((seed, seen)).encode())
        return Step([0, 2, -1][n // 100 % 3] if n % rarity == 0 else 1, n // 1000 % 2)

    parts = {"frames": ["f"], "controls": [0, 1], "pins": pins}
    return [
        declare(rule, slots=draw(st.integers(1, 2)), policy=draw(policies), **parts) for _ in "lr"
    ]


@settings(max_examples=30, deadline=None)
@given(pairs(), st.booleans())
def test_witnesses_are_the_shortest_that_brute_force_finds(pair, glances):
    left, right = pair
    length = 4 if left.pins else 6
    weights = [(h, *(raw_weight(m, h) for m in pair)) for h in every_history(length, left.pins)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(questions, "_GLANCE", 20_000 * glances)
        answers = [
            (onps.equivalent(*pair).witness, lambda a, b: a != b),
            (onps.included(*pair).witness, lambda a, b: a and not b),
            (operations.language_difference(*pair), lambda a, b: bool(a) != bool(b)),
        ]
    for witness, shows in answers:
        shortest = next((len(h) for h, a, b in weights if shows(a, b)), None)
        if witness is not None:
            assert shows(left.weight(witness), right.weight(witness))
        assert shortest == (None if witness is None or len(witness) > length else len(witness))


@pytest.mark.parametrize(
    ("sides", "length", "parts", "symmetric"),
    [
        ([(1, "scoped"), (1, "lru")], 8, {}, False),
        ([(2, "fifo"), (2, "scoped")], 6, {}, True),
        ([(1, "scoped"), (2, "scoped")], 6, {}, False),
        ([(1, "lru"), (1, "scoped")], 5, {"types": ["t", "u"]}, False),
        ([(2, "lru"), (3, "fifo")], 5, {"pins": True}, True),
        ([(2, "first"), (2, "scoped")], 5, {"pins": True}, True),
    ],
)
def test_the_joint_automaton_has_just_the_pairs_of_traces_that_histories_have(
    sides, length, parts, symmetric
):
    models = [declare(repeats, slots=b, policy=p, frames=["f"], **parts) for b, p in sides]
    models = [model.symmetric() if symmetric else model for model in models]

    def traces(history):
        return tuple(tuple(canonicalize(history, *side)) for side in sides)

    joint = JointAutomaton(models, models[0].semiring, Budget(10**7, "the test"), any, any)
    level, found = [((), 0, (), (1, 1))], {traces(())}
    for room in range(length - 1, -1, -1):
        ahead = []
        for word, state, stack, (a, b) in level:
            for top in (None, *stack[-1:]):
                for _, letter, target, (x, y), pushed in joint.leaving(state, top):
                    after = stack[:-1] if top is not None else (*stack, pushed)
                    after = stack if pushed is None else after
                    ahead.append(((*word, letter), target, after, (a * x, b * y)))
        level = [entry for entry in ahead if len(entry[2]) <= room]
        for word, _, stack, weights in level:
            if not stack:
                found.add(traces(history := joint.history(word)))
                assert weights == tuple(model.weight(history) for model in models)
    everything = every_history(length, models[0].pins, True, models[0].types)
    assert found == set(map(traces, everything))


@pytest.mark.parametrize("policy", POLICIES)
def test_slot_numbers_do_not_matter(policy):
    one = declare(slots=2, frames=["f"], pins=True)
    assert onps.equivalent(one, replace(one, policy=policy))
    assert onps.equivalent(one, replace(one, policy=policy, slots=1))


def test_machines_with_other_readings_point_to_the_declarations():
    lru, fifo = (declare(slots=2, policy=p).compile().machine for p in ("lru", "fifo"))
    for decide in (onps.equivalent, onps.included):
        with pytest.raises(InputError, match="pass the ONPS declarations"):
            decide(lru, fifo)


def test_a_witness_is_a_history():
    answer = onps.equivalent(declare(repeats, slots=2), declare(repeats, slots=1))
    assert answer.witness == (name("n1", "t"), name("n2", "t"), name("n1", "t"))
    assert repr(answer) == "<not equivalent; they differ on: n1:t n2:t n1:t>"
    with pytest.raises(InputError, match="no certificate"):
        answer.certificate()


@pytest.mark.parametrize("glance", [0, 20_000])
def test_weights_may_be_paid_at_different_times(glance, monkeypatch):
    monkeypatch.setattr(questions, "_GLANCE", glance)

    def paying(code, weight):
        rule = lambda view, event: Step(weight if event.code == code else 1)  # noqa: E731
        return declare(rule, slots=2, frames=["f"], parameters=["p"] * (weight == "p"))

    assert onps.equivalent(paying("call", "p"), paying("return", "p"))
    assert onps.equivalent(paying("call", "p").at(p=3), paying("return", 3))
    assert onps.equivalent(paying("call", "p"), paying("return", 3)).witness == (
        call("f"),
        return_("f"),
    )


def test_a_long_witness_among_weights_paid_at_different_times(monkeypatch):
    monkeypatch.setattr(questions, "_GLANCE", 0)

    def late(view, event):
        is_full = len(view.slots) == 2 and len(view.frame.pointers) == 2
        return Step((2 + is_full) if event.code == "return" else 1)

    parts = {"slots": 2, "frames": ["f"], "pins": True}
    early = declare(lambda view, event: Step(2 if event.code == "call" else 1), **parts)
    pinned = name("n1", "t", pin=True), name("n2", "t", pin=True)
    witness = onps.equivalent(early, declare(late, **parts)).witness
    assert witness == (call("f"), *pinned, return_("f"))


def test_emptiness():
    def rule(view, event):
        return Step(control=view.control or (event.code == "eq" and event.slot == 1))

    model = declare(rule, slots=2, controls=[False, True], final=lambda view: int(view.control))
    assert [event.label for event in operations.shortest_word(model)] == ["n1", "n2", "n2"]
    assert operations.nonzero_word(replace(model, slots=1)) is None


def test_the_fewest_slots():
    def last_two(view, event):
        return Step(2 if event.code == "eq" and event.slot in list(view.slots)[-2:] else 1)

    assert declare(last_two, slots=4).fewest_slots() == 2
    assert declare(repeats, slots=3).fewest_slots() == 3
    assert declare(slots=2).fewest_slots() == 0


def test_symmetry_is_checked_before_it_is_used():
    def by_number(view, event):
        return Step(2 if event.code == "eq" and event.slot == 0 else 1)

    def pointed(view, event):
        return Step(2 if event.slot in view.frame.pointers else 1)

    for rule, has in ((by_number, False), (pointed, True)):
        model = declare(rule, slots=2, frames=["f"], pins=True)
        assert is_symmetric(symmetric_if_equal(model, Budget(10**6, "the test"))) == has
        assert bool(onps.equivalent(model, model.symmetric())) == has


def test_many_slots():
    lru = declare(repeats, slots=64)
    assert len(onps.equivalent(lru, replace(lru, slots=2)).witness) == 4
    with pytest.raises(LimitError, match="comparing the declarations"):
        onps.equivalent(lru, lru, budget=1000)
    fewer = replace(lru, slots=16).symmetric()
    assert len(onps.equivalent(lru.symmetric(), fewer).witness) == 18


def test_mass_samples_scores_and_files(tmp_path):
    def rule(view, event):
        return Step("1/4" if event.code == "eq" else "1/8")

    model = declare(rule, slots=1, final=lambda view: "1/2")
    assert onps.mass(model).exact == Fraction(1, 2) * (1 + Fraction(1, 8) / Fraction(5, 8))
    drawn = Counter(onps.sample(model, 900, seed=0, length=2))
    first, second = name("n1", "t"), name("n2", "t")
    assert drawn.keys() == {(first, first), (first, second)}
    assert 550 < drawn[first, first] < 650
    (score,) = onps.score(model, [[first, first]], exact=True)
    assert score.weight == "1/64"
    onps.save(model, tmp_path / "model.onps")
    assert onps.load(tmp_path / "model.onps") == model.compile().machine


@pytest.mark.parametrize("policy", POLICIES)
def test_samples_have_the_traces_that_were_drawn(policy):
    model = declare(slots=2, frames=["f"], symbols=["s"], pins=True, policy=policy)
    traces = onps.sample(model.compile().machine, 30, seed=1, length=10)
    for trace, history in zip(traces, onps.sample(model, 30, seed=1, length=10), strict=True):
        assert tuple(map(str, canonicalize(history, 2, policy))) == trace


def test_what_cannot_be_compared():
    model = declare(symbols=["a"])
    with pytest.raises(InputError, match="'a' among its symbols"):
        onps.equivalent(declare(), model)
    assert onps.included(declare(), model)
    with pytest.raises(InputError, match="pins=False"):
        onps.equivalent(declare(), declare(pins=True))
    with pytest.raises(InputError, match="compares an ONPS with another"):
        onps.equivalent(model.compile().machine, model)
    with pytest.raises(InputError, match=r"\.compile\(\)\.machine"):
        onps.rank(model)


def test_parameters():
    model = declare(lambda *_: Step("1 - p"), symbols=["a"], parameters=["p"], final=lambda _: "p")
    assert model.at(p=0.25).weight([symbol("a")]) == Fraction(3, 16)
    assert model.weight([symbol("a")]) == model.semiring("p - p^2")
    assert model.compile().machine.over("rational", {"p": 0.25}).weight([".a"]) == Fraction(3, 16)
    with pytest.raises(InputError, match="'q' is not among the parameters"):
        model.at(q=1)
