"""The cached run and the automaton behind it, against the definition of an ONPS (claim 6.3)."""

from functools import partial
from itertools import product
from typing import Any
from unittest.mock import Mock

from onps.automata.words import Kind, spell
from onps.formal.events import Event, call, name, return_, symbol as plain
from onps.formal.model import ONPS, Step
from onps.formal.model.lazy import CachedRun, CachedState, LazyONPS
from onps.formal.model.online import Run
from onps.formal.registers import POLICIES, canonicalize
from onps.proofs.names.mutants import EvictsSmallestName
from onps.proofs.ties import agree, refuses
from onps.proofs.ties.definition import Definition, hashed_model, histories

_CACHES = (1, 10**6), (2, 0), (3, 100)
"""Slots, and a capacity: for every move, for one, and for a few."""


def steps() -> str:
    for policy, (slots, capacity) in product(POLICIES, _CACHES):
        parts = {"controls": ["p"], "coordinates": ["z"], "symbols": ["s", "f"]}
        model = hashed_model("fg", slots=slots, policy=policy, **parts)
        lazy = LazyONPS(model, capacity)
        for events in histories(model, [12, 30, 50]):
            _follow(model, lazy, events)
    own = ONPS(slots=2, types=["t"], policy=EvictsSmallestName(), rule=lambda *_: Step())
    events = [name(who, "t") for who in "bacb"]
    found = [reading.symbol for reading in map(own.start().step, events)]
    agree(found, list(canonicalize(events, 2, own.policy)), "the trace under another discipline")
    return "every policy, with a cache that is never, often and always full"


def warm_steps() -> str:
    """Long histories seldom meet a state twice. Here each event meets the moves of the others."""
    for policy in POLICIES:
        model = hashed_model("fg", slots=2, policy=policy, symbols=["f"], attributes=[(), ("a",)])
        lazy = LazyONPS(model)
        ways = product("xyz", model.types, (False, True), model.attributes)
        events = [name(who, type, pin=pin, attributes=values) for who, type, pin, values in ways]
        x, y = name("x", "t"), name("y", "t")
        for start, event in product(([], [x, y]), [*events, plain("f")]):
            _follow(model, lazy, [*start, event])
        for label, event in product("fg", events[:6]):
            _follow(model, lazy, [call(label), event, return_(label), event])
        for number in range(-1, 20):  # no such label may be taken for the key of a name's move
            refuses(partial(CachedRun(lazy).step, call(number)), "a frame that is a number")  # type: ignore[arg-type]
    _holds_its_capacity()
    return "every next event in a few states, for every policy; a move is made once while it fits"


def _holds_its_capacity() -> None:
    """The cache answers, or the checks of it would show nothing. A move takes B + 16 of it."""
    rule, labels = Mock(return_value=Step()), [*"abcdefghijklmnopqrst"]
    model = ONPS(rule=rule, slots=3, symbols=labels)

    def asked(lazy: LazyONPS, count: int) -> int:
        rule.reset_mock()
        ((state, _),) = lazy.starts()
        for label in labels[:count]:
            lazy.moves(state, f".{label}")
        return rule.call_count

    for capacity, fit in ((0, 1), (19 * 19, 19)):
        lazy = LazyONPS(model, capacity)
        agree([asked(lazy, fit), asked(lazy, fit)], [fit, 0], "the count of moves that are made")
        agree([asked(lazy, fit + 1), asked(lazy, 1)], [1, 1], "that count when the cache is full")
        asked(lazy, fit - 1)
        agree(asked(lazy, fit - 1), 0, "that count once it has been emptied and filled again")
    lazy = LazyONPS(model, 19 * 21)
    for _ in range(2):
        lazy.leaving(lazy.state(model.initial))
    agree(asked(lazy, 20), 0, "the count of moves that are made after all were listed twice")
    rule.reset_mock()
    model.weight([plain("a")] * 5)
    agree(rule.call_count, 1, "the count of moves that a run of one move makes")


def _sizes(run: Run) -> list[int]:
    """Of its lists. Only the stack of a VPA may grow, so they must shrink again with that."""
    return [len(part) for part in vars(run).values() if isinstance(part, list)]


def _follow(model: ONPS, lazy: LazyONPS, events: list[Event]) -> None:
    expected, runs = Definition(model), (Run(model), CachedRun(lazy))
    ((state, _),), stack, seen = lazy.starts(), list[Any](), list[CachedState]()
    sizes = [*map(_sizes, runs)]
    for event in events:
        expected.read(model, event)
        symbol, weight = expected.trace[-1], expected.weights[-1]
        top = stack.pop() if event.kind == "return" else None
        moves = lazy.moves(state, symbol, top)
        agree([move[3] for move in moves], [weight] * bool(weight), f"the weight of {symbol}")
        if not weight:
            for run in runs:
                refuses(partial(run.step, event), "an event of weight zero")
            return
        seen.append(state)
        state = moves[0][2]
        stack += [moves[0][4]] * (event.kind == "call")
        names = {slot: who[1] for slot, who in enumerate(expected.rules.names) if who}
        for run in runs:
            reading = run.step(event)
            found = str(reading.symbol), reading.weight, run.names, run.final_weight()
            agree(found, (symbol, weight, names, expected.final(model)), "a step of the run")
            agree((run.view, run.stack), (state.view, [t.caller for t in stack]), "its state")
    if not stack:
        agree([*map(_sizes, runs)], sizes, "what the runs keep once their frames are closed")
    agree(lazy.ending(state), expected.final(model) or None, "the final weight")
    kept = sum(len(each.edges) for each in {id(each): each for each in seen}.values())
    agree(kept <= lazy.room, True, "that a full cache was emptied")


def moves() -> str:
    """Asked for one symbol or for all, it has the moves that the definition has, and no other."""
    for policy, attributes in (("lru", [(), ("a",)]), ("scoped", [("a",), ("b",)])):
        model = hashed_model("fg", slots=2, policy=policy, symbols=["s"], attributes=attributes)
        lazy, expected = LazyONPS(model), Definition(model)
        ((state, _),), top = lazy.starts(), None
        mention = partial(name, attributes=attributes[0])
        alphabet = [*lazy.alphabet.index, "new2:t", spell(Kind.INTERNAL, "other")]
        for event in (call("g"), mention("x", "T", pin=True), mention("y", "t")):
            (move,) = lazy.moves(state, expected.read(model, event).trace[-1])
            state, top = move[2], top or move[4]
            weights: dict[str, Any] = {}
            for popped in (None, top):
                fresh = LazyONPS(model)
                twin = fresh.state(state.view)
                asked = {m for symbol in alphabet for m in fresh.moves(twin, symbol, popped)}
                listed = set(lazy.leaving(state, popped))
                agree(asked, listed, "the moves, one symbol at a time,")
                weights |= {m[1]: m[3] for m in listed}
            odds = {
                key: weight / sum(weights.values()) for key, weight in weights.items() if weight
            }
            agree(odds, expected.output(model), f"the moves after {expected.trace}")
            agree([state == other for other in (top, twin)], [False, True], "equality of states")
    return "every symbol of the alphabet, in 6 states"
