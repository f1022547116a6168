"""The rules of the registers as the manual gives them, and histories on which to compare."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random
from typing import Any

from onps.formal.events import Event, EventKind
from onps.formal.registers import CanonicalSymbol, Code

LOOKALIKES = (
    *("maya", "Maya", "MAYA", "maya ", " maya", "ma ya", "ma\0ya", "m\u0430ya", "", "fresh"),
    *("\u00e9", "e\u0301", "e", "\u00df", "ss", "0", "00", "1", "x" * 300, "x" * 300 + "y"),
)
"""Different names, some of which any folding, trimming or cutting of spellings would merge."""


class PlainRegisters:
    """B slots, kept in plain lists."""

    def __init__(self, size: int, policy: str) -> None:
        self.policy = policy
        self.names: list[tuple[str, str] | None] = [None] * size
        self.attributes: list[tuple[str, ...]] = [()] * size
        self.order = list(range(size))
        """The first to be evicted comes first."""
        self.pointers: list[set[int]] = [set()]
        """Those of the root, and of each open frame."""
        self.callers: list[Any] = []
        """The names, attributes and order at each open call."""

    @property
    def pinned(self) -> tuple[bool, ...]:
        pins = set[int]().union(*self.pointers)
        return tuple(slot in pins for slot in range(len(self.names)))

    def read(self, event: Event) -> CanonicalSymbol:
        if event.kind == "call":
            self.pointers.append(set())
            self.callers.append((self.names[:], self.attributes[:], self.order[:]))
        elif event.kind == "return":
            self.pointers.pop()
            before = self.callers.pop()
            if self.policy == "scoped":
                self.names, self.attributes, self.order = before
        if event.kind != "name":
            return CanonicalSymbol(Code(event.kind), -1, "", (), False, event.label)
        code, slot = self._place((event.type, event.label))
        if code != "overflow":
            self.names[slot], self.attributes[slot] = (event.type, event.label), event.attributes
            if self.policy in ("lru", "scoped") or (self.policy, code) == ("fifo", "new"):
                self.order.remove(slot)
                self.order.append(slot)
            if event.pin:
                self.pointers[-1].add(slot)
        return CanonicalSymbol(Code(code), slot, event.type, event.attributes, event.pin, "")

    def _place(self, name: tuple[str, str]) -> tuple[str, int]:
        if name in self.names:
            return "eq", self.names.index(name)
        if None in self.names:
            return "new", self.names.index(None)
        pinned = self.pinned
        return next((("new", slot) for slot in self.order if not pinned[slot]), ("overflow", -1))


def history(
    random: Random,
    slots: int,
    length: int,
    types: Sequence[str] = ("t", "T"),
    attributes: Sequence[tuple[str, ...]] = ((), ("a",), ("a", "b")),
    *,
    frames: Sequence[str] = ("f", "F"),
    symbols: Sequence[str] = ("s", "f"),
    pins: bool = True,
) -> list[Event]:
    """About `length` events with every frame closed, over rather more names than fit the slots."""
    spellings = [*random.sample(LOOKALIKES, len(LOOKALIKES)), *map("n{}".format, range(slots))]
    del spellings[2 + slots * 2 // 3 * (1 if len(types) > 1 else 2) :]
    events: list[Event] = []
    opened: list[str] = []
    while len(events) < length or opened:
        roll = random.random()
        if opened and (roll < 0.12 or len(events) >= length):
            events.append(Event(EventKind.RETURN, opened.pop()))
        elif frames and roll > 0.9:
            opened.append(random.choice(frames))
            events.append(Event(EventKind.CALL, opened[-1]))
        elif symbols and 0.8 < roll <= 0.9:
            events.append(Event(EventKind.SYMBOL, random.choice(symbols)))
        else:  # a pin at the root lasts for ever, so those come late
            is_late = len(events) > 0.8 * length
            pin = pins and (bool(opened) or is_late) and random.random() < 0.4
            spelling, type = random.choice(spellings), random.choice(types)
            events.append(Event(EventKind.NAME, spelling, type, pin, random.choice(attributes)))
    return events


def stress(slots: int, length: int) -> list[Event]:
    """Each lookalike beside the next; then every slot pinned, and more; then a random history."""
    pairs = pairwise(LOOKALIKES)
    events = [Event(EventKind.NAME, spelling, "t") for pair in pairs for spelling in pair]
    crowd = [Event(EventKind.NAME, f"n{n}", "t", True) for n in range(slots + 1)]
    events += [Event(EventKind.CALL, "f"), *crowd, crowd[0], Event(EventKind.RETURN, "f")]
    return events + history(Random(slots), slots, length)
