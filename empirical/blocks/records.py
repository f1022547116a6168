"""The elements of one large JSON array, each as a document."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from onps.automata.errors import InputError
from onps.automata.words import Kind, kind_of, normal_form, spell
from onps.empirical.blocks.block import EventBlock, ending
from onps.empirical.readers.json import DOCUMENT_END
from onps.formal.registers.chunks import Derived

MAX_ENVELOPE = 1_000_000
"""The most events that may stand before the array. They are held until it is found."""


class RecordName(str):
    """A record's file and its pointer in it, as `rows.json#/data/7`."""

    file: str
    number: int


@dataclass(frozen=True)
class RecordNames:
    """A `Namer` for the records that follow so many others."""

    file: str
    pointer: str
    before: int

    def __call__(self, record: int, _: int) -> str:
        name = RecordName(f"{self.file}#{self.pointer}/{self.before + record}")
        name.file, name.number = self.file, self.before + record
        return name


def pointer_to(keys: list[str]) -> str:
    """The JSON Pointer (RFC 6901) of these keys or indexes."""
    return "".join("/" + key.replace("~", "~0").replace("/", "~1") for key in keys)


def rises_by_code(block: EventBlock, table: Derived, plain: bool = False) -> NDArray[np.int8]:
    """The change in depth at an event of each code, which `table` remembers."""
    return table.of(partial(kind_of, plain=plain), block.vocabulary.symbols)


def _rises(block: EventBlock, table: Derived) -> NDArray[np.int8]:
    by_code = rises_by_code(block, table)
    if not len(by_code):
        return np.zeros(len(block.codes), np.int8)
    return np.where(block.codes == DOCUMENT_END, np.int8(0), by_code.take(block.codes))


def split_records(
    parts: Iterator[EventBlock], name: str, pointer: str, notes: Counter[str], at_least_one: bool
) -> Iterator[EventBlock]:
    """A file's records if it has an array at the pointer, and else the file as one document.

    What stands around the array is left out, and counted as `events_outside_records`.
    """
    held: list[EventBlock] = []
    calls, table = _calls_to(pointer), Derived(np.int8)
    rest = _after_calls(parts, calls, held, table)
    if rest is None:
        yield from chain(held, parts)
        return
    outside = sum(len(part.codes) for part in held) - len(rest.codes)
    depth = done = 0
    for part in chain([rest], parts):
        depths = depth + np.cumsum(_rises(part, table), dtype=np.int32)
        closed = np.flatnonzero(depths < 0)
        stop = int(closed[0]) if len(closed) else len(depths)
        if stop:
            ends, depth = np.flatnonzero(depths[:stop] == 0), int(depths[stop - 1])
            yield part.cut(0, stop).with_ends(ends, RecordNames(name, pointer, done))
            done += len(ends)
        if len(closed):
            outside += len(depths) - stop + sum(len(part.codes) for part in parts)
            break
    else:
        raise InputError(f"{name}: the array at {pointer or 'the top'} never ends")
    if at_least_one and not done:
        yield ending(rest, name)
    if outside := outside - 2 * len(calls) - 1:  # its own frames, and the file's end
        notes["events_outside_records"] += outside


@cache
def _calls_to(pointer: str) -> list[str]:
    keys = (key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:])
    frames = (("<object", normal_form(spell(Kind.CALL, key + ":"))) for key in keys)
    return [*chain(*frames), "<array"]


def _after_calls(
    parts: Iterator[EventBlock], calls: list[str], held: list[EventBlock], table: Derived
) -> EventBlock | None:
    """Reads on until just these calls are open, and gives the rest of that block."""
    depth = matched = size = 0
    for part in parts:
        held.append(part)
        symbols = part.vocabulary.symbols
        if len(calls) == 1:  # the array is the file's first event, or it is not there
            return part.cut(1, None) if symbols[part.codes[0]] == calls[0] else None
        change = _rises(part, table)
        depths = depth + np.cumsum(change)
        for event in np.flatnonzero((change != 0) & (depths <= len(calls))).tolist():
            matched = min(matched, after := int(depths[event]))
            is_next = change[event] > 0 and after == matched + 1
            matched += is_next and normal_form(symbols[part.codes[event]]) == calls[matched]
            if matched == len(calls):
                return part.cut(event + 1, None)
        depth, size = int(depths[-1]), size + len(depths)
        if size > MAX_ENVELOPE:
            break
    return None
