"""Documents: nested words that flow as chunks of small integers, and read as plain events."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.errors import InputError
from onps.empirical.readers.source import Source
from onps.formal.events import Event, EventKind

MAX_DEPTH = 10_000_000
"""The most frames that a document may have open at once."""

CHUNK_EVENTS = 1 << 15

VOCABULARY_SIZE = 1 << 15
"""Past this many entries a reader starts a new vocabulary, so that fresh labels do not pile up."""


class Vocabulary(dict[Any, int]):
    """Numbers the events as they are met. It only grows, so what is derived from it stays true.

    A key is an event without its line, or the first five fields of one as a tuple.
    """

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.written: list[str] | None = None
        """In the `words` format, each entry as it stood in the file."""

    def event(self, key: Any) -> Event:
        return Event(*key)

    def __missing__(self, key: Any) -> int:
        self.events.append(self.event(key))
        code = self[key] = len(self.events) - 1
        return code

    @property
    def is_full(self) -> bool:
        return len(self.events) > VOCABULARY_SIZE


class Chunk(NamedTuple):
    """A stretch of a document. Event i is `vocabulary.events[codes[i]]`, on line `lines[i]`."""

    codes: NDArray[np.int32]
    lines: NDArray[np.int64]
    vocabulary: Vocabulary

    def events(self) -> Iterator[Event]:
        table = self.vocabulary.events
        for code, line in zip(self.codes.tolist(), self.lines.tolist(), strict=True):
            kind, label, type_, pin, attributes, _ = table[code]
            yield Event(kind, label, type_, pin, attributes, line)


class Document:
    """One nested word of an input. Iterating over it gives its events.

    A document streams from its file, once. `keep` holds it in memory for reading again, and
    `read` does that by itself for a document that it must move past unread. Except in the `words`
    format, a document is well matched: reading a stray return raises an `InputError`.

    >>> from onps.formal.events import call, return_, symbol
    >>> document = Document.from_events([call("p"), symbol("text"), return_("p")]).keep()
    >>> [event.label for event in document]
    ['p', 'text', 'p']
    """

    def __init__(
        self,
        chunks: Iterable[Chunk],
        source: "Source | Document",
        *,
        line: int = 1,
        name: str | None = None,
        notes: Mapping[str, Any] | None = None,
    ) -> None:
        self._chunks: Iterable[Chunk] | None = chunks
        self.path: str = source.path
        self.format: str = source.format
        self.line = line
        """The line of its file on which it starts."""
        self.name = source.path if name is None else name
        self.notes = {} if notes is None else notes
        """What its reader has to report beside the events, such as counts of repaired spans."""

    @classmethod
    def from_events(
        cls,
        events: Iterable[Event],
        source: Source | None = None,
        *,
        line: int = 1,
        name: str | None = None,
        notes: Mapping[str, Any] | None = None,
    ) -> "Document":
        """The document with these events. Their nesting is checked as they are read."""
        source = source or Source("<events>", "events")
        return cls(_pack(_matched(events, source)), source, line=line, name=name, notes=notes)

    def chunks(self) -> Iterator[Chunk]:
        """The events in bulk, with no Python object for each."""
        chunks = self._chunks
        if chunks is None:
            raise InputError(f"{self.name} has been read; call keep() first to read it twice")
        if not isinstance(chunks, list):
            self._chunks = None
        return iter(chunks)

    def __iter__(self) -> Iterator[Event]:
        return (event for chunk in self.chunks() for event in chunk.events())

    @property
    def is_streaming(self) -> bool:
        """Whether it is still unread and tied to its file."""
        return not (self._chunks is None or isinstance(self._chunks, list))

    def keep(self) -> "Document":
        """This document, held in memory at 12 bytes an event. It then pickles."""
        self._chunks = list(self.chunks())
        return self

    def watched(self, tick: Callable[[int], None]) -> "Document":
        """A document that reads this one, and calls `tick` with the size of each chunk."""

        def chunks() -> Iterator[Chunk]:
            for chunk in self.chunks():
                tick(len(chunk.codes))
                yield chunk

        return Document(chunks(), self, line=self.line, name=self.name, notes=self.notes)

    def __repr__(self) -> str:
        return f"<{self.format} document {self.name}>"


@dataclass(frozen=True)
class Format:
    """An entry in the table of formats."""

    extensions: tuple[str, ...]
    """In lower case, with the dot."""
    read: Callable[[Source], Iterable[Document]]
    """Yields a file's documents, most simply as `Document.from_events(events, source)`."""
    by_line: bool = False
    """Whether each line is a document, so that workers can share one file."""
    borrows: tuple[str, ...] = ()
    """Other formats' extensions, under which a folder's files are taken if this one is named."""


def with_room(stack: NDArray[np.int32], depth: int, limit: int) -> NDArray[np.int32]:
    """A kernel's stack, grown to hold this depth. It stops at the limit, so full means too deep."""
    room = min(depth, limit)
    return stack if room <= len(stack) else np.resize(stack, min(2 * room, limit))


def too_deep(source: Source, line: int) -> Exception:
    return source.limit(line, f"nested deeper than the limit of {MAX_DEPTH:,} frames")


def _matched(events: Iterable[Event], source: Source) -> Iterator[Event]:
    frames: list[Event] = []
    call, return_ = EventKind.CALL, EventKind.RETURN
    for event in events:
        if event.kind is call:
            frames.append(event)
            if len(frames) > MAX_DEPTH:
                raise too_deep(source, event.line)
        elif event.kind is return_:
            if not frames:
                raise source.error(event.line, f"the return {event.label!r} has no open frame")
            if (frame := frames.pop()).label != event.label:
                since = f" from line {frame.line}" if frame.line else ""
                cause = f"the return {event.label!r} does not match the call {frame.label!r}{since}"
                raise source.error(event.line, cause)
        yield event
    if frames:
        raise source.error(frames[-1].line, f"the call {frames[-1].label!r} never returns")


def _pack(events: Iterator[Event]) -> Iterator[Chunk]:
    vocabulary = Vocabulary()
    while batch := list(islice(events, CHUNK_EVENTS)):
        if vocabulary.is_full:
            vocabulary = Vocabulary()
        codes = array("I", [vocabulary[event[:5]] for event in batch])
        lines = array("Q", [event.line for event in batch])
        yield Chunk(np.frombuffer(codes, np.int32), np.frombuffer(lines, np.int64), vocabulary)
