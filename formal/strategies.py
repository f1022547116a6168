"""Hypothesis strategies for histories and their renamings. They need the extra `hypothesis`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from onps.automata.extras import import_extra
from onps.formal.events import Event, EventKind, call, name, return_, symbol

if TYPE_CHECKING:
    from hypothesis import strategies as st
else:
    st = import_extra("hypothesis.strategies", "hypothesis")

__all__ = ["histories", "renamings"]


@st.composite
def histories(
    draw: st.DrawFn,
    frames: Sequence[str] = ("f", "g"),
    symbols: Sequence[str] = ("s",),
    types: Sequence[str] = ("t", "u"),
    attributes: Sequence[tuple[str, ...]] = ((),),
    *,
    spellings: Sequence[str] = ("a", "b", "c", "d"),
    pins: bool = True,
    max_length: int = 16,
) -> list[Event]:
    """Histories in which every frame is closed. Few spellings make names come back often."""
    names = [
        name(spelling, type, pin=pin, attributes=values)
        for spelling in spellings
        for type in types
        for values in attributes
        for pin in (False, True)[: 1 + pins]
    ]
    history: list[Event] = []
    closers: list[Event] = []
    for room in range(draw(st.integers(0, max_length)), 0, -1):
        calls = [call(label) for label in frames if len(closers) + 1 < room]
        internal = [names, names, [symbol(label) for label in symbols]] * (len(closers) < room)
        if groups := [group for group in (*internal, calls, closers[-1:]) if group]:
            history.append(event := draw(st.sampled_from(draw(st.sampled_from(groups)))))
            if event.kind == EventKind.CALL:
                closers.append(return_(event.label))
            elif event.kind == EventKind.RETURN:
                closers.pop()
    return history


@st.composite
def renamings(draw: st.DrawFn, history: Sequence[Event]) -> list[Event]:
    """The history under a type-preserving injection, which may swap its names or bring new ones."""
    renamed: dict[tuple[str, str], str] = {}
    names = [(event.type, event.label) for event in history if event.kind == EventKind.NAME]
    for type in sorted({type for type, _ in names}):
        old = sorted({spelling for other, spelling in names if other == type})
        new = draw(st.permutations(list(dict.fromkeys(old + [f"{s}′" for s in old]))))
        renamed |= {(type, spelling): new[i] for i, spelling in enumerate(old)}
    return [
        event._replace(label=renamed[event.type, event.label])
        if event.kind == EventKind.NAME
        else event
        for event in history
    ]
