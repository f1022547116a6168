"""Events: what every reader yields, and what the canonicalizer and the ONPS consume."""

from enum import StrEnum
from typing import NamedTuple

from onps.automata.errors import InputError

__all__ = ["Event", "EventKind", "call", "name", "return_", "symbol"]


class EventKind(StrEnum):
    CALL = "call"
    RETURN = "return"
    SYMBOL = "symbol"
    NAME = "name"


class Event(NamedTuple):
    """One step of a history. `type`, `pin` and `attributes` belong to names alone."""

    kind: EventKind
    label: str
    """The label of a call, return or symbol, or the spelling of a name."""
    type: str = ""
    pin: bool = False
    attributes: tuple[str, ...] = ()
    line: int = 0
    """Where the event stands in its file, from 1. It is 0 when there is no file."""


def call(label: str) -> Event:
    """The event that opens a frame."""
    return Event(EventKind.CALL, label)


def return_(label: str) -> Event:
    """The event that closes the frame with this label."""
    return Event(EventKind.RETURN, label)


def symbol(label: str) -> Event:
    """An internal event."""
    return Event(EventKind.SYMBOL, label)


def name(spelling: str, type: str, *, pin: bool = False, attributes: tuple[str, ...] = ()) -> Event:
    """A mention of a name. With `pin`, it keeps its slot until the open frame returns."""
    return Event(EventKind.NAME, spelling, type, pin, attributes)


def as_event(given: object) -> Event:
    """The event itself. Anything else is refused, with what to pass."""
    if not isinstance(given, Event):
        raise InputError(
            f"a history is made of events, not of {type(given).__name__}; pass one document of "
            "those that `read` gives, or use `call`, `return_`, `symbol` and `name` of "
            "onps.formal.events"
        )
    return given
