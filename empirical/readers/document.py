"""Documents: nested words that flow as chunks of small integers, and read as plain events."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onps.automata.errors import InputError
from onps.empirical.readers.source import Source
from onps.formal.events import Event, EventKind
from onps.formal.registers.chunks import (
    CHUNK_EVENTS as CHUNK_EVENTS,
    VOCABULARY_SIZE as VOCABULARY_SIZE,
    Chunk as Chunk,
    Nesting,
    Vocabulary as Vocabulary,
    pack,
)

MAX_DEPTH = 10_000_000
"""The most frames that a document may have open at once."""


class Tap:
    """What the job that takes a document may tell those who read it."""

    sieve: Callable[[Iterator[bytes]], Iterator[bytes]] | None = None
    """For JSON Lines that are read in bulk: what their blocks of bytes pass through first."""
    notes: Mapping[str, int] | None = None
    """What the job counted, to be added to the readers' counts."""
    files: Sequence[str] = ()
    """For small files that are read in bulk as one chunk: their names."""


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
        self.chars: bool = source.chars
        self.line = line
        """The line of its file on which it starts."""
        self.name = source.path if name is None else name
        self.notes = {} if notes is None else notes
        """What its reader has to report beside the events, such as counts of repaired spans."""
        self.tap: Tap = source.tap if isinstance(source, Document) else Tap()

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
        return cls(nested(pack(iter(events)), source), source, line=line, name=name, notes=notes)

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
        """This document, held in memory at 12 bytes an event, and with JSON's or XML's values.

        It then pickles.
        """
        self._chunks = list(self.chunks())
        return self

    def watched(self, tick: Callable[[int], None]) -> "Document":
        """A document that reads this one, and calls `tick` with the size of each chunk."""

        def chunks() -> Iterator[Chunk]:
            for chunk in self.chunks():
                tick(int(np.count_nonzero(chunk.codes >= 0)))  # a document's end is no event
                yield chunk

        return self.with_chunks(chunks())

    def with_chunks(self, chunks: Iterable[Chunk]) -> "Document":
        """A document of this one's name and format, with other events."""
        return Document(chunks, self, line=self.line, name=self.name, notes=self.notes)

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


def with_room(stack: NDArray[Any], depth: int, limit: int) -> NDArray[Any]:
    """A kernel's stack, grown to hold this depth. It stops at the limit, so full means too deep."""
    room = min(depth, limit)
    return stack if room <= len(stack) else np.resize(stack, min(2 * room, limit))


def too_deep(source: Source, line: int) -> Exception:
    return source.limit(line, f"nested deeper than the limit of {MAX_DEPTH:,} frames")


def unmatched(source: Source, call: Event | None, event: Event) -> InputError:
    """The error for a return that is not that of the open frame's call, if there is one."""
    if call is None:
        return source.error(event.line, f"the return {event.label!r} has no open frame")
    since = f" from line {call.line}" if call.line else ""
    cause = f"the return {event.label!r} does not match the call {call.label!r}{since}"
    return source.error(event.line, cause)


def nested(chunks: Iterable[Chunk], source: Source) -> Iterator[Chunk]:
    """The chunks of a document, which must be well matched."""

    def refusal(event: Event, frame: Event | None) -> Exception:
        if event.kind == EventKind.CALL:
            return too_deep(source, event.line)
        return unmatched(source, frame, event)

    nesting = Nesting(refusal, MAX_DEPTH)
    yield from nesting.checked(chunks)
    if frame := nesting.innermost:
        raise source.error(frame.line, f"the call {frame.label!r} never returns")
