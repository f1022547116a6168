"""The `words` format: one word a line. A line is streamed, so it may be of any length."""

from array import array
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from urllib.parse import unquote

import numpy as np

from onps.automata.words import kind_of
from onps.automata.words import EMPTY_WORD, PREFIXES, Kind
from onps.empirical.readers.document import Chunk, Document, Vocabulary
from onps.empirical.readers.source import BLOCK_BYTES, Source
from onps.formal.events import Event, EventKind

_KINDS = {Kind.CALL: EventKind.CALL, Kind.RETURN: EventKind.RETURN, Kind.INTERNAL: EventKind.SYMBOL}


class _Symbols(Vocabulary):
    """`<L`, `>L` and `.L` are the call, return and symbol L. Anything else is its own label."""

    written: list[str]

    def __init__(self) -> None:
        super().__init__()
        self.written = []

    def event(self, key: str) -> Event:
        self.written.append(key)
        kind = kind_of(key)
        is_spelled = len(key) > 1 and key[0] == PREFIXES[kind]
        return Event(_KINDS[kind], unquote(key[1:]) if is_spelled else key)


def read_words(source: Source) -> Iterator[Document]:
    """Symbols are split on white space, blank lines are skipped, and `ε` alone is the empty word.

    With `chars`, each character that is not white space is a symbol.
    """
    for line, parts in groupby(_chunks(source), itemgetter(0)):
        yield Document(map(itemgetter(1), parts), source, line=line, name=source.place(line))


def _chunks(source: Source) -> Iterator[tuple[int, Chunk]]:
    vocabulary = _Symbols()
    for line, symbols in _stretches(source):
        if vocabulary.is_full:
            vocabulary = _Symbols()
        codes = np.frombuffer(array("I", [*map(vocabulary.__getitem__, symbols)]), np.int32)
        yield (
            line,
            Chunk(codes, np.frombuffer(array("q", [line]) * len(codes), np.int64), vocabulary),
        )


def _stretches(source: Source) -> Iterator[tuple[int, list[str]]]:
    """The symbols of each line, a block at a time."""
    line, held, begun = source.first_line, "", False
    with source.text() as stream:
        while (block := stream.readline(BLOCK_BYTES)) or held:
            source.check_text(line, block)
            if "\0" in block:
                raise source.error(line, "a NUL character, so this is not UTF-8 text")
            symbols = (held + block).split()
            if source.chars:
                symbols = list("".join(symbols))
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
