"""From documents to blocks of a size that is worth a kernel's call."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from unicodedata import normalize

import numpy as np

from onps.automata.errors import OnpsError
from onps.automata.layout import Layout
from onps.automata.reading import DocumentReading
from onps.empirical.blocks.block import EventBlock, ending, joined, no_values
from onps.empirical.blocks.records import split_records
from onps.empirical.blocks.references import is_id, with_references
from onps.empirical.readers import Document, Vocabulary
from onps.empirical.readers.json import DOCUMENT_END
from onps.empirical.readers.values import Spans, ValuedChunk
from onps.empirical.spelling import Speller
from onps.formal.events import Event, EventKind
from onps.formal.registers.chunks import Chunk, Derived

SYNTAXES = {"json": "json", "jsonl": "json", "xml": "xml"}
"""The formats that have a layout."""

_ENOUGH = 1 << 14  # events


class Gatherer:
    """Makes blocks as a reading says. With `all_values` they have every value that a reader has."""

    def __init__(
        self,
        reading: DocumentReading,
        speller: Speller,
        all_values: bool = False,
        every_file: bool = False,
    ) -> None:
        self.reading, self.speller, self.all_values = reading, speller, all_values
        self.every_file = every_file
        self.layout = layout = reading.layout or Layout()
        labels = {label for (_, label), _ in layout.categories}
        self._labels = {*labels, *layout.references, "text" * any(x[:1] != "@" for x in labels)}
        self._wanted = Derived(np.bool_)

    def blocks(self, documents: Iterable[Document]) -> Iterator[EventBlock]:
        """An error comes after the blocks of all that is before it."""
        waiting, size = list[EventBlock](), 0
        try:
            for document in documents:
                for part in self.parts(document):
                    is_listed = not callable(part.names)
                    if waiting and not (is_listed and _agree(part, waiting[0]) and size < _ENOUGH):
                        ready, waiting, size = waiting, [], 0
                        yield joined(ready)
                    if is_listed:
                        waiting.append(part)
                        size += len(part.codes) + 16
                    else:
                        yield part
        except OnpsError:
            yield from [joined(waiting)] if waiting else []
            raise
        yield from [joined(waiting)] if waiting else []

    def parts(self, document: Document) -> Iterator[EventBlock]:
        """One document's events and its end, or those of the records that it holds."""
        parts = self._parts(document)
        if document.format == "json" and self.layout.records is not None and not document.tap.files:
            document.tap.notes = notes = Counter[str]()
            return split_records(parts, document.name, self.layout.records, notes, self.every_file)
        if document.format == "xml" and self.layout.references:
            return with_references(parts, self.layout.references)
        return parts

    def _parts(self, document: Document) -> Iterator[EventBlock]:
        syntax = SYNTAXES.get(document.format, "")
        chunks = document.chunks() if syntax else self.speller.chunks(document)
        if document.format == "events" and self.reading.layout:
            syntax = "json" if self.reading.has_sorted_keys else "xml"
        is_bulk = document.format == "jsonl" and document.name == document.path
        names = partial(_line_name, document.path) if is_bulk else document.tap.files
        last = None
        for chunk in chunks:
            if len(chunk.codes):
                last = EventBlock(*chunk[:2], self._values(chunk), chunk.vocabulary, syntax, names)
                yield last
        if not (is_bulk or names):
            empty = np.zeros(0, np.int32), np.zeros(0, np.int64), no_values(0), Vocabulary()
            yield ending(last or EventBlock(*empty, syntax, ()), document.name)
        elif last and last.codes[-1] != DOCUMENT_END:  # a user's own `Document` of that format
            yield ending(last, document.name)

    def _values(self, chunk: Chunk) -> Spans:
        if not isinstance(chunk, ValuedChunk):
            return no_values(len(chunk.codes))
        if isinstance(chunk.values, Spans):
            return chunk.values
        return chunk.values.spelled(chunk, self._wanted.of(self._wants, chunk.vocabulary.events))

    def _wants(self, event: Event) -> bool:
        label = normalize("NFC", event.label)
        is_named = label in self._labels or (self.layout.references and is_id(label))
        return event.kind is EventKind.SYMBOL and bool(self.all_values or is_named)


def _agree(one: EventBlock, other: EventBlock) -> bool:
    return one.vocabulary is other.vocabulary and one.syntax == other.syntax


def _line_name(path: str, _: int, line: int) -> str:
    return f"{path}:{line}"
