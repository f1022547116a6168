"""The online canonicalizer: drives the step over events, and keeps the stack of open frames."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from onps.automata.errors import InputError
from onps.formal.events import Event, EventKind, as_event
from onps.formal.registers.interface import Values
from onps.formal.registers.step import Discipline, Mention, Registers, check_slots, discipline
from onps.formal.registers.symbols import CanonicalSymbol, Code


class Frame(NamedTuple):
    """An open frame: its label, and what its return restores: the pins, or all the registers."""

    label: str
    saved: tuple[bool, ...] | Registers


class Snapshot(NamedTuple):
    """All that a canonicalizer remembers. It is immutable and hashable."""

    registers: Registers
    frames: tuple[Frame, ...] = ()


class Canonicalizer:
    """Replaces names by register codes, one event at a time, at O(B) a name.

    Histories that differ by a type-preserving renaming get the same codes (claim 6.2).

    >>> from onps.formal.events import name
    >>> canonicalizer = Canonicalizer(2)
    >>> [str(canonicalizer.step(name(who, "person"))) for who in ("Maya", "Ravi", "Maya")]
    ['new0:person', 'new1:person', 'eq0:person']
    >>> canonicalizer.registers.spellings
    ('Maya', 'Ravi')

    `state` is a snapshot, and assigning one resumes from it. `source` names the file in errors.
    """

    def __init__(self, slots: int, policy: str | Discipline = "lru", *, source: str = "") -> None:
        check_slots(slots)
        self.discipline = discipline(policy)
        self.source = source
        self.ops = Values(slots)
        self.registers = Registers.empty(self.ops)
        self._frames: list[Frame] = []

    @property
    def state(self) -> Snapshot:
        return Snapshot(self.registers, tuple(self._frames))

    @state.setter
    def state(self, state: Snapshot) -> None:
        if (slots := len(state.registers.occupied)) != self.ops.size:
            raise InputError(f"the state has {slots} slots, and the canonicalizer {self.ops.size}")
        self.registers, self._frames = state.registers, list(state.frames)

    def step(self, event: Event) -> CanonicalSymbol:
        """Read one event. A bad return raises `InputError` and changes nothing."""
        if event.kind == EventKind.NAME:
            name = Mention(event.label, event.type, event.attributes, event.pin)
            self.registers, symbol = self.discipline.mention(self.ops, self.registers, name)
            return symbol
        if event.kind == EventKind.CALL:
            self.registers, saved = self.discipline.enter(self.ops, self.registers)
            self._frames.append(Frame(event.label, saved))
        elif event.kind == EventKind.RETURN:
            opened = self._frames[-1].label if self._frames else None
            if opened != event.label:
                raise bad_return(event.label, opened, place(self.source, event.line))
            saved = self._frames.pop().saved
            self.registers = self.discipline.leave(self.ops, self.registers, saved)
        return CanonicalSymbol(Code(event.kind), label=event.label)


def canonicalize(
    events: Iterable[Event], slots: int, policy: str | Discipline = "lru", *, source: str = ""
) -> Iterator[CanonicalSymbol]:
    """The canonical trace of a history. Frames may stay open at its end.

    >>> from onps.formal.events import call, name, return_
    >>> history = [call("f"), name("x", "var", pin=True), name("y", "var"), return_("f")]
    >>> print(*canonicalize([*history, name("y", "var")], slots=1))
    <f new0+pin:var overflow:var >f new0:var
    """
    return map(Canonicalizer(slots, policy, source=source).step, map(as_event, events))


def name_moves(
    control: Registers,
    policy: str | Discipline = "lru",
    types: Sequence[str] = ("",),
    attributes: Sequence[tuple[str, ...]] = ((),),
    pins: Sequence[bool] = (False, True),
    *,
    ops: Values | None = None,
) -> Iterator[tuple[Mention, CanonicalSymbol, Registers]]:
    """Every way for a name to move a name-free state: a mention, its symbol, the next such state.

    Up to renaming, a name is one that is held or a fresh one of some type, so these are the
    transitions of the finite control. With `enter` and `leave` they make a VPA.

    >>> for _, symbol, after in name_moves(Canonicalizer(1).registers, types=["t"]):
    ...     print(symbol, after.pinned)
    new0:t (False,)
    new0+pin:t (True,)
    """
    ops = ops or Values(len(control.occupied))
    control, rule = control.anonymous(ops), discipline(policy)
    held = [(control.spellings[i], control.types[i]) for i in ops.where(control.occupied)]
    names = [*held, *(("fresh", type) for type in types)]
    for (spelling, type), values, pin in product(names, attributes, pins):
        name = Mention(spelling, type, values, pin)
        after, symbol = rule.mention(ops, control, name)
        yield name, symbol, after.anonymous(ops)


def place(source: str, line: int) -> str:
    """The start of an error's message: as much of the file and the line as is known."""
    if source:
        return f"{source}:{line}: " if line else f"{source}: "
    return f"line {line}: " if line else ""


def bad_return(label: object, opened: object, where: str) -> InputError:
    """The error for a return that does not close the open frame, whose label is `opened`."""
    cause = "no frame is open" if opened is None else f"the open frame is {opened!r}"
    return InputError(f"{where}a return from {label!r}, but {cause}")
