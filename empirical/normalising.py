"""Chunks in Unicode's form NFC, so that equal text is one label, one name or one character."""

from collections.abc import Iterator
from functools import partial
from itertools import groupby
from typing import Any
from unicodedata import normalize

import numpy as np

from onps.automata.words import normal_form
from onps.empirical.readers import Document
from onps.formal.registers.chunks import Chunk, Derived, Vocabulary

_HELD = 32
"""Characters kept back at the end of a chunk, since accents in the next may join them."""

_nfc = partial(normalize, "NFC")


class Normaliser:
    """Chunks whose vocabulary is all ASCII pass as they are."""

    def __init__(self) -> None:
        self._given, self._vocabulary, self._codes = Vocabulary(), Vocabulary(), Derived()

    def chunks(self, document: Document) -> Iterator[Chunk]:
        if document.chars and document.format == "words":
            return self._characters(document.chunks())
        return map(self._labels, document.chunks())

    def _labels(self, chunk: Chunk) -> Chunk:
        if chunk.vocabulary.is_ascii:
            return chunk
        if chunk.vocabulary is not self._given:
            self._given, self._vocabulary = chunk.vocabulary, Vocabulary()
        vocabulary = self._vocabulary
        codes = self._codes.of(lambda key: vocabulary[_composed(key)], chunk.vocabulary.entries)
        return Chunk(codes.take(chunk.codes), chunk.lines, vocabulary)

    def _characters(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        held, chunk = list[str](), next(chunks, None)
        while chunk is not None:
            following = next(chunks, None)
            is_ascii = chunk.vocabulary.is_ascii and not (held or following)
            given = [] if is_ascii else list(chunk.symbols())
            text = _composed_characters(held + given)
            if text == given and not following:
                yield chunk
            else:
                text, held = (text[:-_HELD], text[-_HELD:]) if following else (text, [])
                codes = np.array([chunk.vocabulary[character] for character in text], np.int32)
                yield Chunk(codes, np.resize(chunk.lines, len(codes)), chunk.vocabulary)
            chunk = following


def _composed_characters(symbols: list[str]) -> list[str]:
    """The only longer symbols are the unknown ones, which stay whole."""
    runs = groupby(symbols, len)
    return [x for size, run in runs for x in (_nfc("".join(run)) if size == 1 else run)]


def _composed(key: Any) -> Any:
    """A vocabulary's key: a symbol, or the first fields of an event."""
    if isinstance(key, str):
        return normal_form(key)
    kind, *fields = key
    texts = (tuple(map(_nfc, x)) if isinstance(x, tuple) else x for x in fields)
    return kind, *(_nfc(x) if isinstance(x, str) else x for x in texts)
