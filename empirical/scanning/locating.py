"""Where an event stands in its document, as a JSON Pointer or an XPath."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from onps.empirical.blocks.block import Block
from onps.empirical.blocks.records import pointer_to, rises
from onps.empirical.readers.json import DOCUMENT_END
from onps.formal.events import Event, EventKind
from onps.formal.registers.chunks import Derived

MAX_PATH_FRAMES = 200
"""The most frames that a path names. Those outside them are left out, after an ellipsis."""

_FEW = 24  # events, for which a plain loop is faster than NumPy


@dataclass
class _Frame:
    label: str
    nth: int
    """Its place among its siblings, from 0: among all in JSON, and else among its namesakes."""
    children: Counter[str] = field(default_factory=Counter)


class Locator:
    """Follows a document up to the events that are asked for, which must come in order."""

    def __init__(self, plain: bool) -> None:
        self.plain, self.table = plain, Derived(np.int8)
        self.frames = [_Frame("", 0)]
        self.position = 0
        self.tail: Block | None = None
        """What is still to be followed of the block before. Most documents never need it."""

    def skip_to(self, start: int) -> None:
        """A document starts at this event of the block."""
        if start > self.position:
            self.frames, self.position, self.tail = [_Frame("", 0)], start, None

    def finish(self, block: Block) -> None:
        """The next event is the first of another block."""
        self._advance(block, self.position)
        self.tail, self.position = block.cut(self.position, None), 0

    def path(self, block: Block, event: int) -> str:
        """The path of an event. That of a return or of the end is the path of what it ends."""
        self._advance(block, event)
        frames, leaf = self.frames[1:][-MAX_PATH_FRAMES:], ""
        if (code := block.codes[event]) != DOCUMENT_END:
            own = block.vocabulary.events[code]
            child = _Frame(own.label, self.frames[-1].children[_kin(own, block.syntax)])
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

    def _advance(self, block: Block, stop: int) -> None:
        if self.tail:
            self._follow(self.tail)
        if stop > self.position:
            self._follow(block.cut(self.position, stop))
        self.tail, self.position = None, max(stop, self.position)

    def _follow(self, part: Block) -> None:
        change, codes = rises(part, self.table, self.plain), part.codes
        if len(codes) > _FEW:
            # Only the children of the frames that are open at the end matter.
            after = np.cumsum(change, dtype=np.int32)
            lowest = np.minimum.accumulate(after[::-1])[::-1]
            del self.frames[max(1, len(self.frames) + min(0, int(lowest[0]))) :]
            direct = np.flatnonzero((after - change <= lowest) & (change >= 0))
            stays = (change[direct] > 0) & (lowest[direct] == after[direct])
            keys = (np.cumsum(stays) - stays << 32 | codes[direct]) << 1 | stays
            keys, times = np.unique(keys, return_counts=True)
            ranking = np.lexsort((keys & 1, keys >> 33))
            change, codes, times = (
                keys[ranking] & 1,
                keys[ranking] >> 1 & 0xFFFFFFFF,
                times[ranking],
            )
        else:
            times = np.ones(len(codes), np.int64)
        for rise, code, count in zip(change.tolist(), codes.tolist(), times.tolist(), strict=True):
            if rise < 0:
                del self.frames[max(1, len(self.frames) - 1) :]
                continue
            own, siblings = part.vocabulary.events[code], self.frames[-1].children
            if rise:
                self.frames.append(_Frame(own.label, siblings[_kin(own, part.syntax)]))
            siblings[_kin(own, part.syntax)] += count


_SYMBOL = EventKind.SYMBOL


def _kin(event: Event, syntax: str) -> str:
    """What an event is counted among."""
    return "" if syntax == "json" else "." * (event.kind is not EventKind.CALL) + event.label


def _element(frame: _Frame) -> str:
    return f"/{name_test(frame.label)}[{frame.nth + 1}]"


def _leaf(frame: _Frame, syntax: str) -> str:
    if syntax != "xml":
        return ""
    return f"/@{name_test(frame.label[1:])}" if frame.label[:1] == "@" else "/text()"


def name_test(label: str) -> str:
    """An XPath 1.0 test for a name, which needs no prefix to be bound."""
    is_qualified = label.startswith("{") and not label.endswith("}")
    return f"*[local-name()='{label.rpartition('}')[2]}']" if is_qualified else label
