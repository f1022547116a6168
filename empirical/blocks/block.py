"""Blocks: chunks that run on from one document into the next."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.bytewise import padded
from onps.empirical.readers.json import DOCUMENT_END
from onps.empirical.readers.values import Spans
from onps.formal.registers.chunks import Vocabulary

Namer = Callable[[int, int], str]
"""The name of a block's n-th document to end, given n and its last line."""


class Block(NamedTuple):
    """Events as in a `Chunk`, with `DOCUMENT_END` after each document."""

    codes: NDArray[np.int32]
    lines: NDArray[np.int64]
    values: Spans
    vocabulary: Vocabulary
    syntax: str
    """"json", "xml", or "" for any other events."""
    names: Sequence[str] | Namer

    def name(self, document: int, line: int) -> str:
        return self.names(document, line) if callable(self.names) else self.names[document]

    def named(self, documents: Iterable[int], lines: Iterable[int]) -> Iterator[str]:
        names = self.names
        return map(names, documents, lines) if callable(names) else (names[n] for n in documents)

    def ends(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.codes == DOCUMENT_END)

    def cut(self, start: int | None, stop: int | None) -> "Block":
        """A part of the block. Its names are right only if no document ends before it."""
        part = slice(start, stop)
        values = Spans(self.values.data, self.values.spans[part])
        return self._replace(codes=self.codes[part], lines=self.lines[part], values=values)

    def with_ends(self, after: NDArray[np.intp], names: Sequence[str] | Namer) -> "Block":
        """The block with the end of a document after each of these events."""
        codes = np.insert(self.codes, after + 1, DOCUMENT_END)
        lines = np.insert(self.lines, after + 1, self.lines[after])
        pairs = np.insert(self.values.spans.view(np.int64).ravel(), after + 1, 0)
        values = Spans(self.values.data, pairs.view(np.int32).reshape(-1, 2))
        return self._replace(codes=codes, lines=lines, values=values, names=names)


_NO_DATA = padded()


def no_values(size: int) -> Spans:
    return Spans(_NO_DATA, np.zeros((size, 2), np.int32))


_END_CODE, _END_VALUE = np.array([DOCUMENT_END], np.int32), no_values(1)


def ending(last: Block, name: str) -> Block:
    """The end of the document whose last events these are."""
    values = Spans(last.values.data, _END_VALUE.spans)
    lines = last.lines[-1:] if len(last.lines) else np.ones(1, np.int64)
    return Block(_END_CODE, lines, values, last.vocabulary, last.syntax, (name,))


def joined(blocks: Sequence[Block]) -> Block:
    """One block for several that have one vocabulary, and list their names."""
    if len(blocks) == 1:
        return blocks[0]
    codes, lines, values, _, _, names = zip(*blocks, strict=True)
    texts = {id(each.data): each.data for each in values}
    starts = dict(zip(texts, accumulate(map(len, texts.values()), initial=0), strict=False))
    spans = np.concatenate([each.spans for each in values])
    shifts = np.array([starts[id(each.data)] for each in values], np.int32)
    spans += shifts.repeat([*map(len, codes)])[:, None]
    data = np.concatenate([*texts.values()])
    data.flags.writeable = False  # as a reader's is, so that one kernel takes both
    return blocks[0]._replace(
        codes=np.concatenate(codes),
        lines=np.concatenate(lines),
        values=Spans(data, spans),
        names=[*chain(*names)],
    )
