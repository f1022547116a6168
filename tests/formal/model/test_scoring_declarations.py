"""`score` on declarations of any size, and the refusals of what needs every state."""

import math
import random
import zlib
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction

import pytest
from hypothesis import given, settings, strategies as st

import onps
from onps import ONPS, InputError, LimitError, Step
from onps.automata.runtime import jit
from onps.automata.runtime.on_demand import OnDemandRunner
from onps.formal.events import call, name, return_
from onps.formal.model import LazyONPS, Run
from onps.formal.registers import POLICIES, Discipline


def signed(view, event):
    n = zlib.crc32(repr((view.slots, event)).encode())
    return Step(Fraction(n % 23 - 4, 7))


def declare(slots, rule=signed, **more):
    return ONPS(rule=rule, slots=slots, types=["t"], frames=["f"], **more)


SMALL = declare(1, final=lambda view: -len(view.slots))
COMPILED = SMALL.compile().machine.compile()


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([*COMPILED.alphabet.symbols, "other"]), max_size=6))
def test_the_runner_on_demand_is_the_compiled_one(word):
    runner = OnDemandRunner(LazyONPS(SMALL, capacity=40))
    ours, theirs = runner.stream(), COMPILED.stream()
    for part in (word[:2], word[2:]):
        ours.fork().feed(["<f"])
        assert ours.feed(part) == pytest.approx(theirs.feed(part))
        assert (ours.death, ours.depth) == (theirs.death, theirs.depth)
    assert ours.signed_log_weight == pytest.approx(theirs.signed_log_weight)
    assert runner.log_weights([[], word]) == pytest.approx(COMPILED.log_weights([[], word]))


@pytest.mark.parametrize("capacity", [1, 200, 1 << 21])
def test_a_deep_word_outlasts_the_table_of_known_moves(capacity, monkeypatch):
    monkeypatch.setattr(jit, "_allowance", 0)
    model = declare(2, lambda *both: Step(signed(*both).weight or 1))
    draw, depth, history = random.Random(0), 0, []
    for bias in [0.7] * 400 + [0.3] * 400:
        opens = not depth or draw.random() < bias
        history += [name(draw.choice("abc"), "t"), call("f") if opens else return_("f")]
        depth += 1 if opens else -1
    readings = [*map(Run(model).step, history + [return_("f")] * depth)]
    word, weights = [str(x.symbol) for x in readings], [x.weight for x in readings]
    runner = OnDemandRunner(LazyONPS(model, capacity))
    for size in (70, len(word)):
        stream = runner.stream()
        found = [x for at in range(0, len(word), size) for x in stream.feed(word[at : at + size])]
        assert found == pytest.approx([-math.log(abs(weight)) for weight in weights])
        assert stream.signed_log_weight[0] == (1 if math.prod(weights) > 0 else -1)


@pytest.mark.parametrize("policy", POLICIES)
def test_sixty_four_slots_are_scored(policy):
    model = declare(64, lambda _, event: Step(-3 if event.code == "eq" else "1/2"), policy=policy)
    names = [name(str(i * i % 151), "t", pin=not i) for i in range(200)]
    history = [*names[1:9], call("f"), *names, return_("f"), *names]
    weight = math.prod(reading.weight for reading in map(Run(model).step, history))
    with ProcessPoolExecutor(1) as pool:  # the rule does not pickle
        found, dead = onps.score(model, [history, [name("x", "u")]], exact=True, executor=pool)
    assert (Fraction(found.weight), found.sign) == (weight, 1 if weight > 0 else -1)
    assert found.log_weight == pytest.approx(math.log(abs(weight)))
    assert (dead.weight, dead.death[0].position) == ("0", 0)


def test_a_discipline_of_your_own_is_scored():
    class Latest(Discipline):
        def eviction_key(self, ops, registers, slot):
            return 0 - registers.ranks[slot]

    model = declare(2, lambda _, event: Step(1 + (event.code == "eq")), policy=Latest())
    (found,) = onps.score(model, [[name(who, "t") for who in "abca"]], exact=True)
    assert found.weight == "2"


@pytest.mark.parametrize("function", [onps.mass, onps.sample])
def test_what_needs_every_state_says_what_to_do(function):
    with pytest.raises(LimitError, match=r"50,000 .* fewer slots, or pass a larger `budget`"):
        function(declare(64))
    with pytest.raises(LimitError, match="budget of 60,000"):
        function(declare(64), budget=60_000)


@pytest.mark.parametrize(
    "test",
    [
        lambda _, event: event.attributes in {"subject", "object"},
        lambda _, event: {"subject": 2}.get(event.attributes),
        lambda view, _: "subject" in {slot.attributes for slot in view.slots.values()},
    ],
)
def test_attributes_among_bare_strings_are_an_error(test):
    model = declare(1, lambda *both: Step(2 if test(*both) else 1), attributes=[(), ("subject",)])
    history = [name("x", "t", attributes=("subject",))] * 2
    for ask in (model.compile, lambda: model.weight(history), lambda: model.weight(history)):
        with pytest.raises(InputError, match="never equal the string 'subject'"):
            ask()


def test_attributes_among_tuples_are_found():
    odds = {(): 2, ("subject",): 3}
    model = declare(1, lambda _, event: Step(odds[event.attributes]), attributes=[*odds])
    assert model.weight([name("x", "t", attributes=each) for each in odds]) == 6
