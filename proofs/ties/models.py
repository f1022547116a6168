"""The run and the compiler of an ONPS on plain values, against its definition (claim 6.3).

The rule, the final weight and the odds each hash all that they may read, so nothing can be dropped.
"""

import math
import zlib
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction
from itertools import product
from random import Random
from typing import Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.reading import DocumentReading
from onps.formal.events import Event, EventKind, call, name, return_
from onps.formal.model import ONPS, FrameType, Step, View, state_bounds
from onps.formal.model.compiler import NameFree
from onps.formal.registers import POLICIES, CanonicalSymbol, Discipline
from onps.proofs.ties import agree, refuses
from onps.proofs.ties.rules import Rules, history

_ONTOLOGY = {"act": None, "speech": "act", "f": "speech"}
_FRAMES: dict[str, tuple[FrameType | str, tuple[Any, ...]]] = {
    "f": ("f", ("f", ("act", "speech", "f"), "", ())),
    "g": (FrameType("g", "speech", "ask", ("loud",)), ("g", ("act", "speech"), "ask", ("loud",))),
    "h": ("h", ("h", (), "", ())),
}
"""Each frame as it is declared, and its label, path, purpose and features once it is open."""
_ROOT = "", (), "", ()


def _number(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode())


def _answer(state: object, symbol: CanonicalSymbol, model: ONPS) -> tuple[Fraction, Any, Any]:
    """A weight that is rarely zero, a control and a coordinate. None keeps the last."""
    draw = Random(_number(state, *symbol)).choice
    weight = Fraction(draw(range(200)), draw((1, 2, 3)))
    return weight, draw([None, *model.controls]), draw([None, *model.coordinates])


def _described(view: View) -> tuple[Any, ...]:
    def frame(top: Any) -> object:
        return top and (top[:-1], sorted(top.pointers))

    caller = view.caller and (*view.caller[:3], frame(view.caller.frame), view.caller.pins)
    slots = [(number, *slot) for number, slot in view.slots.items()]
    return view.control, view.coordinate, slots, frame(view.frame), caller


def _model(frames: str = "", **parts: Any) -> ONPS:
    def rule(view: View, symbol: CanonicalSymbol) -> Step | None:
        weight, control, coordinate = _answer(_described(view), symbol, model)
        changes = {"control": control, "coordinate": coordinate}
        return Step(weight, **{part: new for part, new in changes.items() if new})

    model = ONPS(
        rule=rule,
        final=lambda view: _number(_described(view)) % 11,
        frames=[_FRAMES[label][0] for label in frames],
        ontology=_ONTOLOGY,
        **{"controls": ["p", "q"], "coordinates": ["y", "z"], "types": ["t", "T"], **parts},
    )
    return model


class _Definition:
    """The state of an ONPS, with the weight and the trace of the events so far."""

    def __init__(self, model: ONPS) -> None:
        self.rules = Rules(model.slots, str(model.policy))
        self.control, self.coordinate = model.controls[0], model.coordinates[0]
        self.frames: list[tuple[Any, ...]] = [_ROOT]
        self.callers: list[tuple[Any, ...]] = []
        self.trace: list[str] = []
        self.weights: list[Fraction] = []

    def state(self, model: ONPS, caller: object = None) -> tuple[Any, ...]:
        rules, pinned = self.rules, self.rules.pinned
        held = [(i, pair[0]) for i in rules.order if (pair := rules.names[i])]
        slots = [(i, type, rules.attributes[i], pinned[i]) for i, type in held]
        top = (self.frames[-1], sorted(rules.pointers[-1])) if model.reads_frame else None
        return self.control, self.coordinate, slots, top, caller

    def read(self, model: ONPS, *events: Event) -> "_Definition":
        for event in events:
            state = self.state(model, self.callers.pop() if event.kind == "return" else None)
            if event.kind == "call":
                self.callers.append((event.label, *state[:2], state[3], self.rules.pinned))
                self.frames.append(_FRAMES[event.label][1])
            elif event.kind == "return":
                self.frames.pop()
            symbol = self.rules.read(event)
            weight, control, coordinate = _answer(state, symbol, model)
            self.control, self.coordinate = control or self.control, coordinate or self.coordinate
            self.trace.append(str(symbol))
            self.weights.append(weight)
        return self

    def final(self, model: ONPS) -> int:
        return 0 if self.callers else _number(self.state(model)) % 11

    def weight(self, model: ONPS) -> Fraction:
        return math.prod(self.weights, start=Fraction(self.final(model)))

    def output(self, model: ONPS) -> dict[str | None, Fraction]:
        names = [*filter(None, self.rules.names), *((type, "another") for type in model.types)]
        choices = product(names, {False, model.pins}, model.attributes)
        events = [name(n[1], n[0], pin=pin, attributes=values) for n, pin, values in choices]
        events += [Event(EventKind.CALL, label) for label in model.labels]
        events += [Event(EventKind.SYMBOL, label) for label in model.symbols]
        events += [Event(EventKind.RETURN, caller[0]) for caller in self.callers[-1:]]
        odds: dict[str | None, Fraction] = {None: Fraction(self.final(model))}
        for event in events:
            after = deepcopy(self).read(model, event)
            odds[after.trace[-1]] = after.weights[-1]
        return {key: weight / sum(odds.values()) for key, weight in odds.items() if weight}


def _histories(model: ONPS, lengths: Sequence[int]) -> Iterator[list[Event]]:
    for seed, length in enumerate(lengths):
        sizes = model.slots, length, model.types, model.attributes
        yield history(
            Random(seed), *sizes, frames=model.labels, symbols=model.symbols, pins=model.pins
        )


def _rich(slots: int, policy: str, **parts: Any) -> ONPS:
    return _model(
        "fgh", slots=slots, policy=policy, symbols=["s", "f"], attributes=[(), ("a",)], **parts
    )


def runs() -> str:
    models = [_rich(slots, policy) for slots, policy in product((0, 2, 10), POLICIES)]
    for model in (_rich(2, "lru", reads_frame=False, pins=False), *models):
        for events in _histories(model, [0, 8, 20, 40]):
            for past in (events, events[: len(events) // 2]):
                expected = _Definition(model).read(model, *past)
                agree(model.weight(past), expected.weight(model), f"the weight of {expected.trace}")
            if len(events) < 20 and all(expected.weights):
                _same_output(model, past, expected)
    inside = [call("g"), name("x", "t", pin=True), call("h"), call("f"), name("y", "T")]
    for end in (1, 2, 5):
        _same_output(model, inside[:end], _Definition(model).read(model, *inside[:end]))
    agree(
        ONPS(frames=["f"], rule=lambda *_: Step()).weight([call("f"), return_("f")]),
        1,
        "a default weight",
    )
    twos = ONPS(frames=["f"], rule=lambda *_: Step(2), final=lambda _: 2)
    agree(twos.weight([call("f"), return_("f")] * 3), 2**7, "a weight that repeats")
    for event in (Event(kind, "undeclared", "u") for kind in EventKind):
        refuses(lambda event=event: model.start().step(event), f"an undeclared {event.kind}")  # type: ignore[misc]
    return f"{len(models) + 1} models of up to 10 slots, on histories of up to 40 events"


def _same_output(model: ONPS, events: list[Event], expected: _Definition) -> None:
    """O(gx) = O(x), since the definition's output reads no name."""
    declared = replace(model, output=lambda view: {"a": 0, "b": 1, "c": _number(_described(view))})
    run, other = model.start(), declared.start()
    steps = [(str(symbol), weight) for symbol, weight in map(run.step, events)]
    agree(steps, list(zip(expected.trace, expected.weights, strict=True)), "the steps of a run")
    agree(run.names, {i: n[1] for i, n in enumerate(expected.rules.names) if n}, "its names")
    agree(run.output(), expected.output(model), f"the output after {expected.trace}")
    for event in events:
        other.step(event)
    odds = _number(expected.state(model))
    agree(other.output(), {"b": Fraction(1, odds + 1), "c": Fraction(odds, odds + 1)}, "an output")


def machines() -> str:
    one = {"controls": ["p"], "coordinates": ["z"]}
    models = [
        _model("fg", symbols=["s", "f"]),
        _model(slots=1, attributes=[(), ("a",)], policy="fifo", reads_frame=False),
        _model("f", slots=2, types=["t"], **one),
        _model("f", slots=2, types=["t"], policy="scoped", **one),
        _model(slots=9, types=["t"], policy="first", pins=False, coordinates=["z"]),
    ]
    sizes = []
    for model in models:
        compiled = model.compile()
        machine = compiled.machine
        sizes.append(len(machine.states))
        agree(
            machine.is_deterministic and sizes[-1] <= compiled.bounds.corrected, True, "the bound"
        )
        agree(
            machine.reading,
            DocumentReading(slots=model.slots, policy=str(model.policy)),
            "its reading",
        )
        agree([compiled.views[state] for state in machine.initial], [model.initial], "the start")
        agree(compiled.views.keys(), set(machine.states), "the states that have a view")
        pins = {False, model.pins}
        names = (2 * model.slots + 1) * len(model.types) * len(model.attributes) * len(pins)
        agree(len(machine.alphabet.internals), names + len(model.symbols), "its internal symbols")
        for events in _histories(model, [*range(8), *range(10, 50, 4)]):
            expected = _Definition(model).read(model, *events)
            found = machine.weight(expected.trace)
            agree(found, expected.weight(model), f"the compiled weight of {expected.trace}")
    return f"machines of {sizes} states, on histories of up to 46 events"


def large_machines() -> str:
    """These are too large to build, so only the moves along a history are made."""
    for slots, policy in ((3, "fifo"), (9, "first"), (9, "scoped"), (12, "lru")):
        model = _rich(slots, policy)
        automaton = NameFree(model, Budget(DEFAULT_BUDGET, "compiling the ONPS"))
        (events,) = _histories(model, [3 * slots])
        expected = _Definition(model).read(model, *events)
        ((state, _),), stack = automaton.starts(), list[Any]()
        for event, symbol, weight in zip(events, expected.trace, expected.weights, strict=True):
            top = stack.pop() if event.kind == "return" else None
            moves = [move for move in automaton.make(state, top) if move[1] == symbol]
            agree([move[3] for move in moves], [weight] * bool(weight), f"the weight of {symbol}")
            if not moves:
                break
            state = moves[0][2]
            stack += [moves[0][4]] * (event.kind == "call")
    return "for B = 3, 9 and 12"


def bounds() -> str:
    bell = 1, 1, 2, 5, 15, 52, 203, 877, 4140, 21147, 115975
    for slots, policy, pins, reads in product(range(11), POLICIES, (False, True), (False, True)):
        model = _rich(slots, policy, pins=pins, reads_frame=reads, controls=["p", "q", "r"])
        orders = 1 if policy == "first" else math.factorial(slots)
        tops = (3 + 1) * (2**slots if pins else 1) if reads else 1
        exact = 3 * 2 * (1 + 2 * 4) ** slots
        expected = 3 * 2 * 4**slots * bell[slots] * 4**slots, exact, exact * orders * tops
        agree(state_bounds(model), expected, f"the bounds at B = {slots} under {policy}")
    plain = ONPS(slots=2, policy=Discipline(), rule=lambda *_: Step())
    agree(state_bounds(plain), (4**2 * 2, 3**2, math.inf), "the bounds for another discipline")
    return "for B ≤ 10"
