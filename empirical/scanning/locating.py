"""Where an event stands in its document, as a JSON Pointer or an XPath."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from onps.automata.runtime.batch import grown
from onps.automata.runtime.jit import Kernel
from onps.empirical.blocks.block import EventBlock
from onps.empirical.blocks.records import pointer_to, rises_by_code
from onps.empirical.readers.json import DOCUMENT_END
from onps.formal.events import Event, EventKind
from onps.formal.registers.chunks import Derived

MAX_PATH_FRAMES = 200
"""The most frames that a path names. Those outside them are left out, after an ellipsis."""


@dataclass
class _Frame:
    label: str
    nth: int
    """Its place among its siblings, from 0: among all in JSON, and else among its namesakes."""
    children: dict[str, int] = field(default_factory=dict)


class Locator:
    """Follows a document up to the events that are asked for, which must come in order."""

    def __init__(self, plain: bool) -> None:
        self.plain, self.table = plain, Derived(np.int8)
        self.frames = [_Frame("", 0)]
        self.slots = np.zeros(0, np.int64)
        """Room for `_summary` to note a row by code."""
        self.position = 0
        self.tail: EventBlock | None = None
        """What is still to be followed of the block before. Most documents never need it."""

    def skip_to(self, start: int) -> None:
        """A document starts at this event of the block."""
        if start > self.position:
            self.frames, self.position, self.tail = [_Frame("", 0)], start, None

    def finish(self, block: EventBlock) -> None:
        """The next event is the first of another block."""
        self._advance(block, self.position)
        self.tail, self.position = block.cut(self.position, None), 0

    def path(self, block: EventBlock, event: int) -> str:
        """The path of an event. That of a return or of the end is the path of what it ends."""
        self._advance(block, event)
        frames, leaf = self.frames[1:][-MAX_PATH_FRAMES:], ""
        if (code := block.codes[event]) != DOCUMENT_END:
            own = block.vocabulary.events[code]
            child = _Frame(own.label, self.frames[-1].children.get(_kin(own, block.syntax), 0))
            if own.kind is EventKind.CALL or (block.syntax == "json" and own.kind is _SYMBOL):
                frames.append(child)
            elif own.kind is not EventKind.RETURN:
                leaf = _leaf(child, block.syntax)
        cut = "…" * (len(self.frames) > MAX_PATH_FRAMES + 1)
        if block.syntax != "json":
            return cut + ("".join(map(_element, frames)) + leaf or "/")
        parents = (parent.label for parent in (self.frames[0], *frames))
        keys = [
            str(frame.nth) if parent == "array" else frame.label[:-1]
            for parent, frame in zip(parents, frames, strict=False)
            if parent in ("array", "object")
        ]
        return cut + pointer_to(keys)

    def _advance(self, block: EventBlock, stop: int) -> None:
        if self.tail:
            self._follow(self.tail)
        if stop > self.position:
            self._follow(block.cut(self.position, stop))
        self.tail, self.position = None, max(stop, self.position)

    def _follow(self, part: EventBlock) -> None:
        by_code = rises_by_code(part, self.table, self.plain)
        self.slots = grown(self.slots, len(by_code))
        rows = np.empty((len(part.codes), 3), np.int64)
        count, closed = _summary.sized(len(rows))(part.codes, by_code, self.slots, rows)
        del self.frames[max(1, len(self.frames) - closed) :]
        events, syntax = part.vocabulary.events, part.syntax
        for code, times, is_open in rows[:count][::-1].tolist():
            kin, siblings = _kin(events[code], syntax), self.frames[-1].children
            if is_open:
                self.frames.append(_Frame(events[code].label, siblings.get(kin, 0)))
            siblings[kin] = siblings.get(kin, 0) + times


@Kernel
def _summary(codes: Any, rises: Any, slots: Any, rows: Any) -> tuple[int, int]:
    """Only the children of the frames that are open at the end of these events matter to a path.

    Writes them from the last, each as its code, how many there are, and whether it is still open.
    Gives the number of rows, and how many of the frames that were open before have closed.
    """
    count = first = depth = 0
    for index in range(len(codes) - 1, -1, -1):
        code = codes[index]
        is_open = rises[code] > 0 and depth == 0
        depth -= 0 if is_open else rises[code]
        if depth == 0:
            row = int(slots[code])
            if is_open or not (first <= row < count and rows[row, 0] == code):
                row, count = count, count + 1
                rows[row, 0], rows[row, 1], rows[row, 2], slots[code] = code, 0, int(is_open), row
            rows[row, 1] += 1
            first = count if is_open else first
    return count, depth


_SYMBOL = EventKind.SYMBOL


def _kin(event: Event, syntax: str) -> str:
    """What an event is counted among."""
    return "" if syntax == "json" else "." * (event.kind is not EventKind.CALL) + event.label


def _element(frame: _Frame) -> str:
    return f"/{name_test(frame.label)}[{frame.nth + 1}]"


def _leaf(frame: _Frame, syntax: str) -> str:
    if syntax != "xml":
        return ""
    return (
        f"/@{name_test(frame.label[1:])}"
        if frame.label[:1] == "@"
        else "/text()[normalize-space()]"
    )


def name_test(label: str) -> str:
    """An XPath 1.0 test for a name, which needs no prefix to be bound."""
    is_qualified = label.startswith("{") and not label.endswith("}")
    return f"*[local-name()='{label.rpartition('}')[2]}']" if is_qualified else label
