"""The run and the compiler of an ONPS on plain values, against its definition (claim 6.3)."""

import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.reading import DocumentReading
from onps.formal.events import Event, EventKind, call, name, return_, symbol as plain
from onps.formal.model import ONPS, Step, View, state_bounds
from onps.formal.model.compiler import NameFree
from onps.formal.model.online import Run
from onps.formal.registers import POLICIES, CanonicalSymbol, Discipline
from onps.proofs.ties import agree, refuses
from onps.proofs.ties.definition import (
    Definition,
    described,
    digest,
    hashed_model,
    histories,
    rich_model,
)


def runs() -> str:
    models = [rich_model(slots, policy) for slots, policy in product((0, 2, 10), POLICIES)]
    for model in (rich_model(2, "lru", reads_frame=False, pins=False), *models):
        for events in histories(model, [0, 8, 20, 40]):
            for past in (events, events[: len(events) // 2]):
                expected = Definition(model).read(model, *past)
                agree(model.weight(past), expected.weight(model), f"the weight of {expected.trace}")
            if len(events) < 20 and all(expected.weights):
                _same_output(model, past, expected)
    inside = [call("g"), name("x", "t", pin=True), call("h"), call("f"), name("y", "T")]
    for end in (1, 2, 5):
        _same_output(model, inside[:end], Definition(model).read(model, *inside[:end]))
    agree(
        ONPS(frames=["f"], rule=lambda *_: Step()).weight([call("f"), return_("f")]),
        1,
        "a default weight",
    )
    twos = ONPS(frames=["f"], rule=lambda *_: Step(2), final=lambda _: 2)
    agree(twos.weight([call("f"), return_("f")] * 3), 2**7, "a weight that repeats")
    for event in (Event(kind, "undeclared", "u") for kind in EventKind):
        for run in (model.start(), Run(model)):
            refuses(partial(run.step, event), f"an undeclared {event.kind}")
    refuses(partial(replace, model, policy="undeclared"), "an unknown policy")
    return f"{len(models) + 1} models of up to 10 slots, on histories of up to 40 events"


def _same_output(model: ONPS, events: list[Event], expected: Definition) -> None:
    """O(gx) = O(x), since the definition's output reads no name."""
    declared = replace(model, output=lambda view: {"a": 0, "b": 1, "c": digest(described(view))})
    run, other = model.start(), declared.start()
    steps = [(str(symbol), weight) for symbol, weight in map(run.step, events)]
    agree(steps, list(zip(expected.trace, expected.weights, strict=True)), "the steps of a run")
    agree(run.names, {i: n[1] for i, n in enumerate(expected.rules.names) if n}, "its names")
    agree(run.output(), expected.output(model), f"the output after {expected.trace}")
    for event in events:
        other.step(event)
    odds = digest(expected.state(model))
    agree(other.output(), {"b": Fraction(1, odds + 1), "c": Fraction(odds, odds + 1)}, "an output")


def machines() -> str:
    one = {"controls": ["p"], "coordinates": ["z"]}
    models = [
        hashed_model("fg", symbols=["s", "f"]),
        hashed_model(slots=1, attributes=[(), ("a",)], policy="fifo", reads_frame=False),
        hashed_model("f", slots=2, types=["t"], **one),
        hashed_model("f", slots=2, types=["t"], policy="scoped", **one),
        hashed_model(slots=9, types=["t"], policy="first", pins=False, coordinates=["z"]),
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
        for events in histories(model, [*range(8), *range(10, 50, 4)]):
            expected = Definition(model).read(model, *events)
            found = machine.weight(expected.trace)
            agree(found, expected.weight(model), f"the compiled weight of {expected.trace}")
    return f"machines of {sizes} states, on histories of up to 46 events"


def large_machines() -> str:
    """These are too large to build, so only the moves along a history are made."""
    for slots, policy in ((3, "fifo"), (9, "first"), (9, "scoped"), (12, "lru")):
        model = rich_model(slots, policy)
        automaton = NameFree(model, Budget(DEFAULT_BUDGET, "compiling the ONPS"))
        (events,) = histories(model, [3 * slots])
        expected = Definition(model).read(model, *events)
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
        model = rich_model(slots, policy, pins=pins, reads_frame=reads, controls=["p", "q", "r"])
        orders = 1 if policy == "first" else math.factorial(slots)
        tops = (3 + 1) * (2**slots if pins else 1) if reads else 1
        exact = 3 * 2 * (1 + 2 * 4) ** slots
        expected = 3 * 2 * 4**slots * bell[slots] * 4**slots, exact, exact * orders * tops
        agree(state_bounds(model), expected, f"the bounds at B = {slots} under {policy}")
    plain = ONPS(slots=2, policy=Discipline(), rule=lambda *_: Step())
    agree(state_bounds(plain), (4**2 * 2, 3**2, math.inf), "the bounds for another discipline")
    return "for B ≤ 10"


def declarations() -> str:
    """Weights that are formulas, and states that are tuples."""
    states = [(), ("a",)]

    def rule(view: View, symbol: CanonicalSymbol) -> Step:
        weight = "1 - p" if view.control != symbol.attributes else "q"
        return Step(weight, symbol.attributes, view.control)

    model = ONPS(
        rule=rule,
        final=lambda view: "q" if view.coordinate else 3,
        controls=iter(states),  # type: ignore[arg-type]
        coordinates=iter(states),  # type: ignore[arg-type]
        symbols=["s"],
        types=["t"],
        attributes=states,
        parameters=["p", "q"],
    )
    marked = name("x", "t", attributes=("a",))
    events, trace = [marked, marked, plain("s")], ["overflow:t:a", "overflow:t:a", ".s"]
    point = model.at({"p": "1/4"}, q=1).at(q=5)
    formula = model.semiring("(1 - p) * q * (1 - p) * q")
    for each, expected in ((model, formula), (deepcopy(point), Fraction(225, 16))):
        agree(each.weight(events), expected, "a weight with parameters")
        agree(each.compile().machine.weight(trace), expected, "a compiled weight with parameters")
    _attributes_are_tuples()
    return "two parameters, with values and without; attributes in rules and in the control"


def _attributes_are_tuples() -> None:
    """A rule that takes them for a string is refused, since it would silently mean another."""

    def weight(test: Callable[[View, Any], object], values: tuple[str, ...]) -> object:
        def rule(view: View, symbol: CanonicalSymbol) -> Step:
            return Step(2 if test(view, symbol.attributes) else 1, symbol.attributes)

        model = ONPS(rule=rule, controls=["idle", values], types=["t"], attributes=[values])
        return model.weight([name("x", "t", attributes=values)] * 2)

    agree(weight(lambda _, values: values != ("a",), ("a",)), 1, "a weight by attributes")
    agree(weight(lambda view, _: view.control == "idle", ("a",)), 2, "a weight by the control")
    refuses(partial(weight, lambda _, values: values == "a", ()), "a test against a string")
    refuses(partial(weight, lambda _, values: values in {"a"}, ("a",)), "one against strings")
