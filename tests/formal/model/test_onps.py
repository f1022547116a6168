import math
import runpy
import zlib
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError
from onps.formal.events import call, name, return_, symbol
from onps.formal.model import ONPS, ForbiddenEventError, FrameType, Step
from onps.formal.registers import ORDERS, POLICIES, Discipline, canonicalize
from onps.formal.strategies import histories, renamings

EXAMPLES = Path(__file__).parents[3] / "examples"


def allow(view, event):
    return Step()


def scrambled(seed, **declared):
    """An ONPS whose rule, final weight and output depend on everything that they can read."""

    def number(*things):
        return zlib.crc32(repr((seed, things)).encode())

    def stable(view):
        frames = [view.frame, view.caller and view.caller.frame]
        tops = [frame and (frame.label, sorted(frame.pointers)) for frame in frames]
        return view.control, view.coordinate, view.slots, tops, view.caller and view.caller.control

    def rule(view, event):
        n = number(stable(view), event)
        return Step(Fraction(n % 7 - 2, 3) or 1, n // 7 % 2, "z") if n % 23 else None

    return ONPS(
        controls=[0, 1],
        coordinates=["y", "z"],
        frames=["f"],
        symbols=["s"],
        rule=rule,
        final=lambda view: 1 + number(stable(view)) % 3,
        output=lambda view: {0: 1, 1: number(stable(view)) % 5},
        **declared,
    )


MODELS = [
    *(scrambled(policy, slots=2, types=["t"], policy=policy) for policy in POLICIES),
    scrambled(1, slots=1, types=["t", "u"], attributes=[(), ("a",)], reads_frame=False),
    scrambled(2, slots=0, types=["t"]),
]


@pytest.fixture(scope="module", params=MODELS, ids=lambda m: f"{m.policy}-{m.slots}")
def pair(request):
    return request.param, request.param.compile()


def histories_of(model):
    return histories(model.labels, model.symbols, model.types, model.attributes)


@given(data=st.data())
def test_the_raw_run_and_the_compiled_run_agree(pair, data):
    model, compiled = pair
    history = data.draw(histories_of(model))
    trace = [str(code) for code in canonicalize(history, model.slots, model.policy)]
    weight = model.weight(history)
    assert compiled.machine.weight(trace) == weight
    runner = compiled.machine.compile()
    expected = math.log(abs(weight)) if weight else -math.inf
    assert runner.log_weights(runner.encode([trace]))[0] == pytest.approx(expected, abs=1e-9)


@given(data=st.data())
def test_each_state_of_the_machine_is_the_view_of_the_raw_run(pair, data):
    model, compiled = pair
    run, state, stack = model.start(), "0", []
    for event in data.draw(histories_of(model)):
        try:
            code = run.step(event).symbol
        except ForbiddenEventError:
            break
        (move,) = compiled.machine.moves(state, str(code), stack.pop() if code.kind < 0 else None)
        stack += [move.stack] * (code.kind > 0)
        state = move.target
        assert compiled.views[state] == run.view
        assert sum(run.output().values()) == 1


@given(data=st.data())
def test_renaming_changes_no_weight(pair, data):
    model, _ = pair
    history = data.draw(histories_of(model))
    assert model.weight(data.draw(renamings(history))) == model.weight(history)


def test_the_state_count_is_within_the_corrected_bound(pair):
    _, compiled = pair
    assert compiled.machine.is_deterministic
    assert len(compiled.machine.states) <= compiled.bounds.corrected


def test_an_own_discipline_can_need_more_states_than_any_order():
    class Scoped(Discipline):
        def leave(self, ops, registers, saved):
            return registers._replace(pinned=saved, occupied=saved)

    declared = {"frames": ["f"], "slots": 1, "types": ["t", "u"], "reads_frame": False}
    own, lru = (ONPS(policy=p, rule=allow, **declared).compile() for p in (Scoped(), "lru"))
    assert lru.bounds.corrected < len(own.machine.states) <= own.bounds.corrected


@pytest.mark.parametrize("policy", ORDERS)
def test_reachable_register_controls(known, policy):
    for slots, count in enumerate(known["semantics.reachable_control"][policy][:4]):
        model = ONPS(
            frames=["f"], slots=slots, types=["t"], policy=policy, reads_frame=False, rule=allow
        )
        assert len(model.compile().machine.states) == count


def test_the_next_symbol_is_the_default_output():
    model = ONPS(frames=["f"], symbols=["s"], rule=lambda view, event: Step(2 + event.kind))
    run = model.start()
    assert run.output() == {"<f": Fraction(1, 2), ".s": Fraction(1, 3), None: Fraction(1, 6)}
    run.step(call("f"))
    assert run.output() == {"<f": Fraction(1, 2), ".s": Fraction(1, 3), ">f": Fraction(1, 6)}
    assert model.weight([call("f")]) == 0


@pytest.mark.parametrize(
    ("event", "message"),
    [
        (call("g")._replace(line=7), "line 7: 'g' is not among the declared frames"),
        (symbol("x"), "declared symbols"),
        (name("Maya", "u"), "declared types"),
        (name("Maya", "t", attributes=("a",)), "declared attributes"),
        (name("Maya", "t", pin=True), "pins=False"),
        (return_("f"), "no frame is open"),
        (name("Maya", "t"), "forbids"),
        (call("f"), "not among the controls"),
    ],
)
def test_a_refused_event_changes_nothing(event, message):
    def rule(view, code):
        return Step(control="elsewhere") if code.code == "call" else None

    model = ONPS(frames=["f"], slots=1, types=["t"], pins=False, rule=rule)
    run = model.start()
    with pytest.raises(InputError, match=message):
        run.step(event)
    assert (run.view, run.stack, run.names) == (model.initial, [], {})


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ({"controls": []}, "at least one"),
        ({"types": ["t", "t"]}, "listed twice"),
        ({"types": "person"}, "a list"),
        ({"attributes": ["subject"]}, "is a tuple"),
        ({"frames": ["f", FrameType("f", purpose="p")]}, "same label"),
        ({"frames": [FrameType("f", "Sport")]}, "not in the ontology"),
        ({"frames": ["a"], "ontology": {"a": "b", "b": "a"}}, "own ancestor"),
        ({"policy": "random"}, "a policy is"),
    ],
)
def test_bad_declarations(declared, message):
    with pytest.raises(InputError, match=message):
        ONPS(rule=allow, **declared)


def test_the_budget_stops_the_compiler():
    with pytest.raises(LimitError, match="compiling the ONPS"):
        ONPS(slots=12, types=["t"], rule=allow).compile(budget=2_000)


def test_the_cup_is_a_trophy_or_a_vessel_and_never_certainly():
    cup = runpy.run_path(str(EXAMPLES / "cup.py"))
    *_, football = cup["posteriors"](cup["FOOTBALL"])
    *_, shop = cup["posteriors"](cup["SHOP"])
    assert football["Ravi", "trophy"] == Fraction(3, 4) * Fraction(24, 25)
    assert shop["Ravi", "vessel"] == Fraction(3, 4) * Fraction(72, 73)


def test_a_return_restores_the_speaker_and_the_world():
    example = runpy.run_path(str(EXAMPLES / "beliefs.py"))
    run, seen = example["BELIEFS"].start(), []
    for event in example["STORY"]:
        run.step(event)
        seen.append((run.names.get(run.view.control), run.view.coordinate))
    assert seen[5:] == [
        ("Maya", "car"),
        ("Maya", "drawer"),
        ("Maya", "drawer"),
        ("Ravi", "drawer"),
        ("Maya", "drawer"),
        (None, "drawer"),
    ]


def test_only_a_pinned_promise_is_remembered():
    example = runpy.run_path(str(EXAMPLES / "promise.py"))
    assert [example["PROMISE"].weight(example["story"](pin=pin)) for pin in (True, False)] == [8, 1]
