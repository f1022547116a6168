"""The cached run and the lazy automaton, against the run that keeps real names."""

import pickle
import zlib
from dataclasses import replace

import pytest
from hypothesis import given, settings, strategies as st

from onps import ONPS, InputError, Step
from onps.automata.budget import Budget
from onps.automata.core.forward import sum_of_runs
from onps.automata.core.reach import Reach
from onps.automata.core.search import Search
from onps.formal.events import call, name, symbol
from onps.formal.model import LazyONPS, Run
from onps.formal.model.compiler import NameFree
from onps.formal.model.lazy import CachedRun
from onps.formal.registers import POLICIES, canonicalize
from onps.formal.strategies import histories

ATTRIBUTES = [(), ("subject",)]


def hashing(view, event):
    caller = view.caller and (view.caller.control, view.caller.pins)
    n = zlib.crc32(repr((view.control, view.slots, caller, event)).encode())
    return Step(n % 29, n % 2)


MODEL = ONPS(
    rule=hashing,
    controls=[0, 1],
    frames=["f", "g"],
    symbols=["s"],
    types=["t", "u"],
    attributes=ATTRIBUTES,
)


def outcome(run, event):
    try:
        return run.step(event), run.view, run.stack, run.names
    except InputError as error:
        return str(error), run.view, run.stack, run.names


@settings(max_examples=60, deadline=None)
@given(
    histories(attributes=ATTRIBUTES, max_length=24),
    st.sampled_from(list(POLICIES)),
    st.sampled_from([0, 1, 2, 3, 64]),
    st.sampled_from([1, 100, 10**6]),
)
def test_a_cache_of_any_size_changes_nothing(history, policy, slots, capacity):
    model = replace(MODEL, slots=slots, policy=policy)
    lazy = LazyONPS(model, capacity)
    trace = [str(each) for each in canonicalize(history, slots, policy)]
    for _ in ("cold", "warm"):
        plain, cached = Run(model), CachedRun(lazy)
        for event in history:
            assert outcome(cached, event) == outcome(plain, event)
        assert lazy.semiring.lower(sum_of_runs(lazy, trace)) == model.weight(history)
        assert sum(len(state.edges) for state in lazy._states.values()) <= lazy.room


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("slots", [1, 2])
def test_the_reach_makes_the_moves_that_the_search_does(policy, slots):
    model = replace(MODEL, slots=slots, policy=policy, types=["t"], attributes=[()], frames=["f"])
    meter = Budget(10**7, "the test")
    one, other = NameFree(model, meter), NameFree(model, meter)

    def asked(automaton):
        views, callers = automaton.views.things, automaton.callers.things
        return {(views[q], None if top is None else callers[top]) for q, top in automaton._made}

    reached = {one.views.things[state] for state in Reach(one, meter)}
    assert reached == {other.views.things[q] for entry, q in Search(other, meter) if entry is None}
    assert asked(one) == asked(other)
    assert reached == {state.view for state in Reach(model.lazy, meter)}


def test_a_used_declaration_pickles():
    model = replace(MODEL, slots=2, final=len)
    assert model.weight([symbol("s")]) == pickle.loads(pickle.dumps(model)).weight([symbol("s")])


@pytest.mark.parametrize("history", [["a"], "abc", ["symbol"], [1], symbol("s"), None])
def test_a_first_try_is_told_what_to_pass(history):
    with pytest.raises(InputError, match="a history is a list of events"):
        MODEL.weight(history)


@pytest.mark.parametrize("attributes", ["subject", ["subject"]])
def test_attributes_of_an_event_are_a_tuple(attributes):
    with pytest.raises(InputError, match="attributes are a tuple"):
        MODEL.weight([name("x", "t", attributes=attributes)])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda view, event: event.code == "new" and event.attributes == "subject",
        lambda view, event: event.code == "new" and event.attributes != "subject",
        lambda view, event: event.code == "new" and event.attributes in ["subject", "object"],
        lambda view, event: any(slot.attributes == "subject" for slot in view.slots.values()),
    ],
)
def test_attributes_are_not_compared_with_a_string(mistake):
    model = replace(MODEL, slots=1, rule=lambda *question: Step(1 + mistake(*question)))
    history = [name("x", "t", attributes=("subject",)), call("f")]
    uses = model.compile, lambda: model.weight(history), lambda: [*map(Run(model).step, history)]
    for use in uses:
        with pytest.raises(InputError, match="never equal the string 'subject'"):
            use()


def test_attributes_may_be_kept_in_the_control():
    def rule(view, event):
        return Step(2 if view.control == "start" else 3, event.attributes)

    model = replace(MODEL, rule=rule, controls=["start", *ATTRIBUTES])
    assert model.weight([name("x", "t", attributes=("subject",))] * 2) == 6
