"""The `words` format: one word a line. A line is streamed, so it may be of any length."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from onps.automata.errors import InputError
from onps.automata.words import EMPTY_WORD, Kind, characters, kind_of
from onps.empirical.readers.document import Chunk, Document, Vocabulary
from onps.empirical.readers.source import BLOCK_BYTES, Source
from onps.formal.events import Event, EventKind


def read_words(source: Source) -> Iterator[Document]:
    """Symbols are split on white space, blank lines are skipped, and `ε` alone is the empty word.

    With `chars`, each character that is not white space is a symbol.
    """
    for line, parts in groupby(_chunks(source), itemgetter(0)):
        yield Document(map(itemgetter(1), parts), source, line=line, name=source.place(line))


def well_matched(
    documents: Iterable[Document], plain: bool | None = None, notes: Counter[str] | None = None
) -> Iterator[Document]:
    """The documents, with each ill-matched word read as plain text and counted in `plain_lines`.

    That holds a word in memory. With `plain` every word is plain text, and with `plain=False` none.

    >>> from io import StringIO
    >>> from onps.empirical.readers import read
    >>> words = well_matched(read(StringIO("a <= b\\n<p b >p"), "words"))
    >>> [[event.label for event in word] for word in words]
    [['a', '<=', 'b'], ['p', 'b', 'p']]
    """
    for document in documents:
        if document.format != "words":
            if plain:
                raise InputError(f"{document.name}: only words are plain text; check --format")
            yield document
        elif plain or (plain is None and not _is_matched(document.keep())):
            counts = Counter(plain_lines=1) if plain is None else Counter()
            if notes is not None:
                notes.update(counts)
            source, events = Source(document.path, "words", document.chars), _as_text(document)
            yield Document.from_events(
                events, source, line=document.line, name=document.name, notes=counts
            )
        else:
            yield document


def _is_matched(word: Document) -> bool:
    frames: list[str] = []
    for event in word:
        if event.kind is EventKind.CALL:
            frames.append(event.label)
        elif event.kind is EventKind.RETURN and not (frames and frames.pop() == event.label):
            return False
    return not frames


def _as_text(word: Document) -> Iterator[Event]:
    for chunk in word.chunks():
        for event, symbol in zip(chunk.events(), chunk.symbols(), strict=True):
            is_text = event.kind is not EventKind.SYMBOL and kind_of(symbol, True) is Kind.INTERNAL
            yield Event(EventKind.SYMBOL, symbol, line=event.line) if is_text else event


def _chunks(source: Source) -> Iterator[tuple[int, Chunk]]:
    vocabulary = Vocabulary()
    for line, symbols in _blocks(source):
        if vocabulary.is_full:
            vocabulary = Vocabulary()
        codes = np.frombuffer(array("I", [*map(vocabulary.__getitem__, symbols)]), np.int32)
        yield (
            line,
            Chunk(codes, np.frombuffer(array("q", [line]) * len(codes), np.int64), vocabulary),
        )


def _blocks(source: Source) -> Iterator[tuple[int, list[str]]]:
    """The symbols of each line, a block at a time."""
    line, held, begun = source.first_line, "", False
    with source.text() as stream:
        while (block := stream.readline(BLOCK_BYTES)) or held:
            source.check_text(line, block)
            if "\0" in block:
                raise source.error(line, "a NUL character, so this is not UTF-8 text")
            symbols = characters(held + block) if source.chars else (held + block).split()
            held = ""
            if block and symbols and not block.endswith("\n"):
                # The last symbol may be cut short, or be an ε that is not alone.
                held = symbols.pop() + " " * block[-1].isspace()
                source.check_length(line, "symbol", len(held))
            if symbols:
                yield line, symbols if begun or held or symbols != [EMPTY_WORD] else []
                begun = True
            if block.endswith("\n"):
                line, begun = line + 1, False
