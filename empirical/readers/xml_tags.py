"""Turns the record that Expat's handlers keep into events.

Handlers are Python calls, and take most of the time. So each only appends a number or two to a
list, and a kernel does the rest. A text is `TEXT`, an end tag is its line, and a start tag is
`START` plus its number, followed by its line. Texts and attributes go to a second list as they are,
and are looked at only if something asks for values.
"""

from array import array
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from operator import getitem
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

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
from onps.empirical.readers.values import LONGEST_VALUE, Spans, valued
from onps.formal.events import EventKind

TEXT = 0  # in the record, and as a code
START = 1 << 48  # past any line
EARLIER = -1  # in place of a code that belonged to an earlier vocabulary
DEPTH, LINE, IN_TEXT, GIVEN = range(4)  # the registers

SEPARATOR = "\x01"  # between a namespace and a name; XML allows it in neither


def _label(name: str) -> str:
    return "{" + "}".join(name.rsplit(SEPARATOR, 1)) if SEPARATOR in name else name


class _Values(NamedTuple):
    """An event's text is the pieces `given[start:stop]`, and its attributes are `given[start]`."""

    given: list[Any]
    spans: NDArray[np.int32]

    def spelled(self, chunk: Chunk, wanted: NDArray[np.bool_]) -> Spans:
        """Most events of an article have a value, so no line of Python runs for each."""
        is_wanted, is_text = wanted.take(chunk.codes), chunk.codes == TEXT
        attributes, texts = (
            np.flatnonzero(is_wanted & ~is_text),
            np.flatnonzero(is_wanted & is_text),
        )
        codes, given = chunk.codes[attributes].tolist(), self.given.__getitem__
        names = {code: _name(chunk.vocabulary.events[code].label[1:]) for code in {*codes}}
        tags = map(given, self.spans[attributes, 0].tolist())
        pieces = map(given, map(slice, *self.spans[texts].T.tolist()))
        values = chain(
            map(getitem, tags, map(names.__getitem__, codes)),
            [text if len(text) <= LONGEST_VALUE else "" for text in map("".join, pieces)],
        )
        tidy = map(str.encode, map(partial(normalize, "NFC"), map(str.strip, values)))
        return Spans.of(len(chunk.codes), np.append(attributes, texts), tidy)


def _name(label: str) -> str:
    return SEPARATOR.join(label[1:].rsplit("}", 1)) if label.startswith("{") else label


class Tags:
    """Numbers each distinct start tag, attributes and all, so that a handler makes one look-up."""

    def __init__(self) -> None:
        self.known: dict[str | tuple[str, ...], int] = {}
        self.stack = np.empty(0, np.int32)
        """The code that will close each open element."""
        self._restart()

    def begin(self, source: Source) -> None:
        """Start on a file."""
        self.source = source
        self.record: list[int] = []
        self.given: list[str | dict[str, str]] = []
        self.registers = np.array([0, 1, 0, 0], np.int64)
        self.earlier: list[str] = []
        """The labels of the outermost open elements, for which the stack holds `EARLIER`."""

    def _restart(self) -> None:
        self.known.clear()
        self.vocabulary = Vocabulary()
        self.vocabulary[EventKind.SYMBOL, "text"]
        self.table = array("i")
        """From a tag's number on: how many codes open it, the one that closes it, and those."""
        self.widest = 1

    def add(self, name: str, attributes: Iterable[str]) -> int:
        """What stands in the record for a new start tag."""
        label, labels = _label(name), sorted(map(_label, attributes))
        codes = [self.vocabulary[EventKind.CALL, label]]
        codes += [self.vocabulary[EventKind.SYMBOL, "@" + each] for each in labels]
        number, self.widest = len(self.table), max(self.widest, len(codes))
        self.table.extend([len(codes), self.vocabulary[EventKind.RETURN, label], *codes])
        return START + number

    def chunks(self, *, is_last: bool) -> Iterator[Chunk]:
        """The events of the record so far, which is then emptied.

        A short text at its end may go on in the next block, so it waits.
        """
        if not self.record:
            return
        waiting = length = 0
        while waiting < len(self.record) and self.record[-1 - waiting] == TEXT and not is_last:
            waiting += 1
            if (length := length + len(self.given[-waiting])) > LONGEST_VALUE:
                waiting = 0
                break
        ready, given = array("Q", self.record), self.given[: len(self.given) - waiting]
        record = np.frombuffer(ready, np.int64)[: len(ready) - waiting]  # np.array is much slower
        table = np.array(self.table, np.int32)
        del self.record[: len(record)], self.given[: len(given)]
        self.registers[GIVEN] = 0
        self.stack = with_room(self.stack, self.registers[DEPTH] + len(record), MAX_DEPTH)
        expand = _expand.sized(len(record))
        while len(record):
            size = min(2 * len(record), CHUNK_EVENTS) + self.widest
            out = np.empty(size, np.int32), np.empty(size, np.int64), np.empty((size, 2), np.int32)
            used, count = expand(record, table, self.stack, self.registers, out)
            if used < 0:
                raise too_deep(self.source, int(self.registers[LINE]))
            record = record[used:]
            codes, lines, spans = (
                out[0][:count].copy(),
                out[1][:count].copy(),
                out[2][:count].copy(),
            )
            for place in np.flatnonzero(codes == EARLIER).tolist() if self.earlier else ():
                codes[place] = self.vocabulary[EventKind.RETURN, self.earlier.pop()]
            yield valued(Chunk(codes, lines, self.vocabulary), _Values(given, spans))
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
    codes, lines, spans = out
    depth, line, in_text = registers[DEPTH], registers[LINE], registers[IN_TEXT]
    given, used, count = registers[GIVEN], 0, 0
    while used < len(record):
        entry = record[used]
        if count == len(codes) and not (in_text and entry == TEXT):
            break
        if entry == TEXT:
            if not in_text:  # one text may come in pieces
                codes[count], lines[count], spans[count, 0] = TEXT, line, given
                count += 1
            given += 1
            if count:
                spans[count - 1, 1] = given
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
                codes[count], lines[count], spans[count, 0] = table[tag + 2 + i], line, given
                count += 1
            given += table[tag] > 1
        used, in_text = used + 1, int(entry == TEXT)
    registers[DEPTH], registers[LINE], registers[IN_TEXT] = depth, line, in_text
    registers[GIVEN] = given
    return used, count
