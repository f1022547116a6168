"""The `words` format: one word a line. A line is streamed, so it may be of any length."""

from array import array
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from onps.automata.words import EMPTY_WORD, characters
from onps.empirical.readers.document import Chunk, Document, Vocabulary
from onps.empirical.readers.source import BLOCK_BYTES, Source


def read_words(source: Source) -> Iterator[Document]:
    """Symbols are split on white space, blank lines are skipped, and `ε` alone is the empty word.

    With `chars`, each character that is not white space is a symbol.
    """
    for line, parts in groupby(_chunks(source), itemgetter(0)):
        yield Document(map(itemgetter(1), parts), source, line=line, name=source.place(line))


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
