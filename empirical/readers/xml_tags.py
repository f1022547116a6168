"""Turns the record that Expat's handlers keep into events.

Handlers are Python calls, and take most of the time. So each only appends a number or two to a
list, and a kernel does the rest. A text is `TEXT`, an end tag is its line, and a start tag is
`START` plus its number, followed by its line.
"""

from array import array
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from onps.automata.runtime.jit import Kernel
from onps.empirical.readers.document import (
    CHUNK_EVENTS,
    MAX_DEPTH,
    VOCABULARY_SIZE,
    Chunk,
    Vocabulary,
    too_deep,
    with_room,
)
from onps.empirical.readers.source import Source
from onps.formal.events import EventKind

TEXT = 0  # in the record, and as a code
START = 1 << 48  # past any line
EARLIER = -1  # in place of a code that belonged to an earlier vocabulary
DEPTH, LINE, IN_TEXT = range(3)  # the registers


class Tags:
    """Numbers each distinct start tag, attributes and all, so that a handler makes one look-up."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.record: list[int] = []
        self.known: dict[str | tuple[str, ...], int] = {}
        self.registers = np.array([0, 1, 0], np.int64)
        self.stack = np.empty(0, np.int32)
        """The code that will close each open element."""
        self.earlier: list[str] = []
        """The labels of the outermost open elements, for which the stack holds `EARLIER`."""
        self._restart()

    def _restart(self) -> None:
        self.known.clear()
        self.vocabulary = Vocabulary()
        self.vocabulary[EventKind.SYMBOL, "text"]
        self.table = array("i")
        """From a tag's number on: how many codes open it, the one that closes it, and those."""
        self.widest = 1

    def add(self, label: str, attributes: Iterable[str]) -> int:
        """What stands in the record for a new start tag."""
        codes = [self.vocabulary[EventKind.CALL, label]]
        codes += [self.vocabulary[EventKind.SYMBOL, "@" + name] for name in sorted(attributes)]
        number, self.widest = len(self.table), max(self.widest, len(codes))
        self.table.extend([len(codes), self.vocabulary[EventKind.RETURN, label], *codes])
        return START + number

    def chunks(self) -> Iterator[Chunk]:
        """The events of the record so far, which is then emptied."""
        record = np.frombuffer(array("Q", self.record), np.int64)  # np.array is much slower
        table = np.array(self.table, np.int32)
        self.record.clear()
        self.stack = with_room(self.stack, self.registers[DEPTH] + len(record), MAX_DEPTH)
        expand = _expand.sized(len(record))
        while len(record):
            size = min(2 * len(record), CHUNK_EVENTS) + self.widest
            out = np.empty(size, np.int32), np.empty(size, np.int64)
            used, count = expand(record, table, self.stack, self.registers, out)
            if used < 0:
                raise too_deep(self.source, int(self.registers[LINE]))
            record = record[used:]
            codes, lines = out[0][:count].copy(), out[1][:count].copy()
            for place in np.flatnonzero(codes == EARLIER).tolist() if self.earlier else ():
                codes[place] = self.vocabulary[EventKind.RETURN, self.earlier.pop()]
            yield Chunk(codes, lines, self.vocabulary)
        if self.vocabulary.is_full or len(self.known) > VOCABULARY_SIZE:
            self._forget()

    def _forget(self) -> None:
        """Keeps only the open elements' labels."""
        frames = self.stack[len(self.earlier) : self.registers[DEPTH]]
        self.earlier += [self.vocabulary.events[code].label for code in frames.tolist()]
        frames[:] = EARLIER
        self._restart()


@Kernel
def _expand(record: Any, table: Any, stack: Any, registers: Any, out: Any) -> tuple[int, int]:
    """Gives how much of the record it used, or -1 if the stack is full, and how many events."""
    codes, lines = out
    depth, line, in_text = registers[DEPTH], registers[LINE], registers[IN_TEXT]
    used = count = 0
    while used < len(record) and count < len(codes):
        entry = record[used]
        if entry == TEXT:
            codes[count], lines[count] = TEXT, line
            count += 1 - in_text  # one text may come in pieces
        elif entry < START:
            depth, line = depth - 1, entry
            codes[count], lines[count] = stack[depth], line
            count += 1
        else:
            tag = entry - START
            if count + table[tag] > len(codes):
                break
            used, line = used + 1, record[used + 1]
            if depth == len(stack):
                registers[LINE] = line
                return -1, count
            stack[depth], depth = table[tag + 1], depth + 1
            for i in range(table[tag]):
                codes[count], lines[count] = table[tag + 2 + i], line
                count += 1
        used, in_text = used + 1, int(entry == TEXT)
    registers[DEPTH], registers[LINE], registers[IN_TEXT] = depth, line, in_text
    return used, count
