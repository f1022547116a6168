"""Looks for a history on which a discipline goes wrong, by running the real canonicalizer.

A solver's counterexample to induction may be a state that no history reaches, so only a history
refutes. The search is seeded and random. Each trial draws its own mix of events, which reaches
corners that one fixed mix would not (swarm testing: Groce et al. 2012), and a find is shrunk.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, product
from random import Random
from string import ascii_lowercase
from typing import Any

from onps.formal import events
from onps.formal.events import Event, EventKind
from onps.formal.registers import NO_SLOT, Canonicalizer, Code, Discipline, Registers

Name = tuple[str, str]
"""A type and a spelling."""

Fault = tuple[int, str] | None
"""How many events it took for something to go wrong, and what did."""


@dataclass(frozen=True)
class Counterexample:
    """A history that breaks a property when `Canonicalizer` reads it."""

    broken: str
    """One of "equivariance", "pin safety" and "the converse"."""
    reason: str
    history: tuple[Event, ...]
    renaming: Mapping[Name, str]
    """The new spelling of each (type, spelling): a permutation. It fixes what it leaves out."""

    @property
    def renamed(self) -> tuple[Event, ...]:
        return _rename(self.history, self.renaming)

    def __str__(self) -> str:
        twin = f" and [{_show(self.renamed)}]" if self.renaming else ""
        return f"after [{_show(self.history)}]{twin}, {self.reason}"


def search(
    rule: Discipline, slots: int, effort: int, literals: Collection[Any] = ()
) -> Counterexample | None:
    """Try histories of about `effort` events in all. They also use the `literals` in the code."""
    hidden = confusing = None
    for history, renaming in _trials(slots, literals):
        if unsafe(rule, slots, history):
            return _shrink("pin safety", lambda h, _: unsafe(rule, slots, h), history, {})
        if _differ(rule, slots, history, renaming, states=False):
            return _shrink("equivariance", _differences(rule, slots, False), history, renaming)
        if confusing is None and confused(rule, slots, history, literals):
            confusing = history
        if hidden is None and _differ(rule, slots, history, renaming, states=True):
            hidden = history, renaming
        if (effort := effort - len(history)) <= 0:
            break
    # Two different traces say more than two different states, so those came first.
    if hidden:
        return _shrink("equivariance", _differences(rule, slots, True), *hidden)
    if confusing:
        return _shrink(
            "the converse", lambda h, _: confused(rule, slots, h, literals), confusing, {}
        )
    return None


def unsafe(rule: Discipline, slots: int, history: Sequence[Event]) -> Fault:
    """Holds the discipline to claim 6.2a, with a record of what each open frame has pinned."""
    machine = Canonicalizer(slots, rule)
    frames: list[dict[int, Name]] = [{}]
    for time, event in enumerate(history, 1):
        try:
            symbol = machine.step(event)
        except IndexError:
            return time, "the step reads a table at a slot that it does not have"
        held = _held(machine.registers)
        if event.kind == EventKind.CALL:
            frames.append({})
        elif event.kind == EventKind.RETURN:
            frames.pop()
        pointers = {slot: name for frame in frames for slot, name in frame.items()}
        if lost := [slot for slot, name in pointers.items() if held.get(slot) != name]:
            return time, f"slot {lost[0]} has lost the name that an open frame pinned"
        if event.kind == EventKind.NAME and symbol.code != Code.OVERFLOW:
            if held.get(symbol.slot) != (event.type, event.label):
                return time, f"the symbol is {symbol}, but that slot does not hold the name"
            if event.pin:
                frames[-1][symbol.slot] = pointers[symbol.slot] = held[symbol.slot]
        pinned = [slot for slot in range(slots) if machine.registers.pinned[slot]]
        if pinned != sorted(pointers):
            return time, f"the pins are {pinned}, but the open frames point at {sorted(pointers)}"
        if len(set(held.values())) < len(held):
            return time, "a name sits in two slots"
    return None


def confused(
    rule: Discipline, slots: int, history: Sequence[Event], literals: Collection[Any] = ()
) -> Fault:
    """Looks, after the history, for a name event that its symbol does not tell from every other."""
    with suppress(IndexError):  # a read past the end of a table is for `unsafe` to report
        return _confused(Canonicalizer(slots, rule), history, literals)
    return None


def _confused(machine: Canonicalizer, history: Sequence[Event], literals: Collection[Any]) -> Fault:
    for event in history:
        machine.step(event)
    state, (texts, tuples) = machine.state, _spelled_out(literals)
    fresh = [(type, "fresh") for type in dict.fromkeys(["t", "u", *texts])]
    names = dict.fromkeys([*_held(state.registers).values(), *fresh])
    seen: dict[tuple[Any, ...], Event] = {}
    for (type, spelling), values, pin in product(names, tuples, (False, True)):
        machine.state, event = state, events.name(spelling, type, pin=pin, attributes=values)
        symbol = machine.step(event)
        if (other := seen.setdefault(symbol, event)) != event:
            return len(history), f"{_show([other])} and {_show([event])} are both {symbol}"
        placed = symbol.code in (Code.NEW, Code.EQ) and 0 <= symbol.slot < machine.ops.size
        if symbol[2:] != (type, values, pin, "") or not (
            placed or symbol[:2] == (Code.OVERFLOW, NO_SLOT)
        ):
            return len(history), f"{_show([event])} has the symbol {symbol}"
    return None


def _spelled_out(literals: Collection[Any]) -> tuple[list[str], list[tuple[str, ...]]]:
    """The texts and the attributes to try: those in the code, and some that are not."""
    texts = {"", *(v for v in literals if isinstance(v, str) and not isinstance(v, Code))}
    return sorted(texts), sorted({(), ("a",), *(v for v in literals if isinstance(v, tuple))})


def _differ(
    rule: Discipline,
    slots: int,
    history: Sequence[Event],
    renaming: Mapping[Name, str],
    states: bool,
) -> Fault:
    """Compares the symbols of a history and of its image and, if asked, their states too."""
    left, right = Canonicalizer(slots, rule), Canonicalizer(slots, rule)
    for time, (event, image) in enumerate(zip(history, _rename(history, renaming), strict=True), 1):
        try:
            ours, theirs = left.step(event), right.step(image)
        except IndexError:
            return time, "one run reads a table at a slot that it does not have"
        if ours != theirs:
            return time, f"the symbols are {ours} and {theirs}"
        if states:
            x, y = left.registers, right.registers
            images = {i: (t, renaming.get((t, s), s)) for i, (t, s) in _held(x).items()}
            if images != _held(y) or x.anonymous() != y.anonymous():
                return time, "the second state is not the first one renamed"
    return None


_Test = Callable[[Sequence[Event], Mapping[Name, str]], Fault]


def _differences(rule: Discipline, slots: int, states: bool) -> _Test:
    return lambda history, renaming: _differ(rule, slots, history, renaming, states)


def _held(registers: Registers) -> dict[int, Name]:
    names = zip(registers.types, registers.spellings, strict=True)
    return {slot: name for slot, name in enumerate(names) if registers.occupied[slot]}


def _rename(history: Sequence[Event], renaming: Mapping[Name, str]) -> tuple[Event, ...]:
    return tuple(
        e._replace(label=renaming.get((e.type, e.label), e.label))
        if e.kind == EventKind.NAME
        else e
        for e in history
    )


def _trials(slots: int, literals: Collection[Any]) -> Iterator[tuple[list[Event], dict[Name, str]]]:
    random = Random(0)
    texts, tuples = _spelled_out(literals)
    for trial in count():
        size = random.randint(slots + 1, 2 * slots + 3)
        rare = trial > 30 or size > len(ascii_lowercase)
        plain = [f"n{n}" for n in random.sample(range(10**6), size)] if rare else ascii_lowercase
        special = random.sample(texts, random.randint(0, len(texts))) if trial else []
        spellings = list(dict.fromkeys([*plain[:size], *special]))
        types = random.sample(["t", "u", *texts], random.randint(1, 2)) if trial else ["t"]
        names = [(type, spelling) for type in types for spelling in spellings]
        images = (image for _ in types for image in random.sample(spellings, len(spellings)))
        length = 300 + 3 * slots if trial % 16 == 15 else 20 + 6 * slots
        mix = [random.choice([0, 0.05, 0.2, most]) for most in (0.4, 0.4, 0.9)]
        history = random_history(random, names, tuples if trial % 2 else [()], length, mix)
        yield history, dict(zip(names, images, strict=True))


def random_history(
    random: Random,
    names: Sequence[Name],
    attributes: Sequence[tuple[str, ...]],
    length: int,
    mix: Sequence[float],
) -> list[Event]:
    """`mix` holds the chances of a call, of a return, and of a pin on a name."""
    calls, returns, pins = mix
    history, depth = [], 0
    for _ in range(length):
        if (roll := random.random()) < calls:
            history.append(events.call("f"))
            depth += 1
        elif roll < calls + returns and depth:
            history.append(events.return_("f"))
            depth -= 1
        else:
            type, spelling = random.choice(names)
            pin, values = random.random() < pins, random.choice(attributes)
            history.append(events.name(spelling, type, pin=pin, attributes=values))
    return history


def _shrink(
    broken: str, test: _Test, history: Sequence[Event], renaming: Mapping[Name, str]
) -> Counterexample:
    """Drop events and pins while the fault stays, and then the renaming's idle cycles."""
    fault = test(history, renaming)
    assert fault is not None
    history, patience = history[: fault[0]], _SHRINKING_EVENTS
    shorter = _simpler(history)
    while patience > 0 and (candidate := next(shorter, None)) is not None:
        patience -= len(candidate)
        if found := test(candidate, renaming):
            fault, history = found, candidate[: found[0]]
            shorter = _simpler(history)
    needed: dict[Name, str] = {}
    for event in history:
        name = event.type, event.label
        while event.kind == EventKind.NAME and name in renaming and name not in needed:
            needed[name] = renaming[name]
            name = event.type, needed[name]
    moved = {name: image for name, image in needed.items() if image != name[1]}
    return Counterexample(broken, fault[1], tuple(history), moved)


_SHRINKING_EVENTS = 20_000


def closing_positions(history: Sequence[Event]) -> dict[int, int]:
    """The position of each return, by that of its call."""
    opened, closes = [], {}
    for position, event in enumerate(history):
        if event.kind == EventKind.CALL:
            opened.append(position)
        elif event.kind == EventKind.RETURN:
            closes[opened.pop()] = position
    return closes


def _simpler(history: Sequence[Event]) -> Iterator[list[Event]]:
    """The history less one name, one pin or one frame's two ends."""
    closes = closing_positions(history)
    for position, event in reversed(list(enumerate(history))):
        if event.kind != EventKind.RETURN:
            dropped = position, closes.get(position)
            yield [other for i, other in enumerate(history) if i not in dropped]
    for position, event in enumerate(history):
        for plainer in (event._replace(pin=False), event._replace(attributes=())):
            if plainer != event:
                yield [*history[:position], plainer, *history[position + 1 :]]


def _show(history: Sequence[Event]) -> str:
    def show(event: Event) -> str:
        if event.kind != EventKind.NAME:
            return event.kind.value
        parts = (event.label, event.type, *event.attributes)
        return "pin " * event.pin + ":".join(part or "''" for part in parts)

    return ", ".join(map(show, history))
