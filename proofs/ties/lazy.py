"""The cached run and the automaton behind it, against the definition of an ONPS (claim 6.3)."""

from functools import partial
from itertools import product
from typing import Any

from onps.automata.words import Kind, spell
from onps.formal.events import Event, call, name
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


def _follow(model: ONPS, lazy: LazyONPS, events: list[Event]) -> None:
    expected, runs = Definition(model), (Run(model), CachedRun(lazy))
    ((state, _),), stack, seen = lazy.starts(), list[Any](), list[CachedState]()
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
    agree(lazy.ending(state), expected.final(model) or None, "the final weight")
    kept = sum(len(each.edges) for each in {id(each): each for each in seen}.values())
    agree(kept <= lazy.room, True, "that a full cache was emptied")


def moves() -> str:
    """Asked for one symbol or for all, it has the moves that the definition has, and no other."""
    for policy in ("lru", "scoped"):
        model = hashed_model("fg", slots=2, policy=policy, symbols=["s"], attributes=[(), ("a",)])
        lazy, expected = LazyONPS(model), Definition(model)
        ((state, _),), top = lazy.starts(), None
        alphabet = [*lazy.alphabet.index, "new2:t", spell(Kind.INTERNAL, "other")]
        for event in (call("g"), name("x", "T", pin=True), name("y", "t")):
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
