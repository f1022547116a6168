"""The definition of an ONPS, written out again, and models on which to compare.

The rule, the final weight and the odds each hash all that they may read, so nothing can be dropped.
"""

import math
import zlib
from collections.abc import Iterator, Sequence
from copy import deepcopy
from fractions import Fraction
from itertools import product
from random import Random
from typing import Any

from onps.formal.events import Event, EventKind, name
from onps.formal.model import ONPS, FrameType, Step, View
from onps.formal.registers import CanonicalSymbol
from onps.proofs.ties.rules import PlainRegisters, history

_ONTOLOGY = {"act": None, "speech": "act", "f": "speech"}
_FRAMES: dict[str, tuple[FrameType | str, tuple[Any, ...]]] = {
    "f": ("f", ("f", ("act", "speech", "f"), "", ())),
    "g": (FrameType("g", "speech", "ask", ("loud",)), ("g", ("act", "speech"), "ask", ("loud",))),
    "h": ("h", ("h", (), "", ())),
}
"""Each frame as it is declared, and its label, path, purpose and features once it is open."""
_ROOT = "", (), "", ()


def digest(*parts: object) -> int:
    return zlib.crc32(repr(parts).encode())


def _answer(state: object, symbol: CanonicalSymbol, model: ONPS) -> tuple[Fraction, Any, Any]:
    """A weight that is rarely zero, a control and a coordinate. None keeps the last."""
    draw = Random(digest(state, *symbol)).choice
    weight = Fraction(draw(range(200)), draw((1, 2, 3)))
    return weight, draw([None, *model.controls]), draw([None, *model.coordinates])


def described(view: View) -> tuple[Any, ...]:
    def frame(top: Any) -> object:
        return top and (top[:-1], sorted(top.pointers))

    caller = view.caller and (*view.caller[:3], frame(view.caller.frame), view.caller.pins)
    slots = [(number, *slot) for number, slot in view.slots.items()]
    return view.control, view.coordinate, slots, frame(view.frame), caller


def hashed_model(frames: str = "", **parts: Any) -> ONPS:
    def rule(view: View, symbol: CanonicalSymbol) -> Step | None:
        weight, control, coordinate = _answer(described(view), symbol, model)
        changes = {"control": control, "coordinate": coordinate}
        return Step(weight, **{part: new for part, new in changes.items() if new})

    model = ONPS(
        rule=rule,
        final=lambda view: digest(described(view)) % 11,
        frames=[_FRAMES[label][0] for label in frames],
        ontology=_ONTOLOGY,
        **{"controls": ["p", "q"], "coordinates": ["y", "z"], "types": ["t", "T"], **parts},
    )
    return model


class Definition:
    """The state of an ONPS, with the weight and the trace of the events so far."""

    def __init__(self, model: ONPS) -> None:
        self.rules = PlainRegisters(model.slots, str(model.policy))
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

    def read(self, model: ONPS, *events: Event) -> "Definition":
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
        return 0 if self.callers else digest(self.state(model)) % 11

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


def histories(model: ONPS, lengths: Sequence[int]) -> Iterator[list[Event]]:
    for seed, length in enumerate(lengths):
        sizes = model.slots, length, model.types, model.attributes
        yield history(
            Random(seed), *sizes, frames=model.labels, symbols=model.symbols, pins=model.pins
        )


def rich_model(slots: int, policy: str, **parts: Any) -> ONPS:
    return hashed_model(
        "fgh", slots=slots, policy=policy, symbols=["s", "f"], attributes=[(), ("a",)], **parts
    )
