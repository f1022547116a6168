"""Passing over the lines of a log that are like one that has been read.

A record's *skeleton* is its text less the scalars whose values cannot matter: those outside the
layout's categories. Two lines with one skeleton give the same steps, and a log has few
skeletons. So those of the lines that were read in full go into a trie. A later line that follows a
path of it is only counted, which takes a comparison of the text between its scalars and a check of
each scalar by the JSON scanner's own table. Every other line is read in full.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from onps.automata.errors import OnpsError
from onps.automata.reading import DocumentReading
from onps.automata.runtime.bytewise import PADDING, Bytes, end_of_line, is_at, store
from onps.automata.runtime.jit import Kernel, helper
from onps.empirical.blocks.block import Block
from onps.empirical.blocks.shaping import Shaped, Shaper
from onps.empirical.blocks.steps import READ, REPEATED, STOP
from onps.empirical.readers import Document, Source, json_scanner as scanner
from onps.empirical.readers.json import JsonReader
from onps.empirical.readers.values import Spans

MAX_NODES = 1 << 17
MAX_BRANCHES = 12
"""The most nodes in the trie, and the most ways to go on from one. Past them it learns no more."""

WARM_UP = 1 << 20
"""How many bytes are read in full first. A smaller job would not repay loading the kernels."""

_WORDS = 8 * MAX_NODES  # of text
_KEPT_BYTES = 1 << 24  # of the lines that stand for the skeletons
_BATCH = 1 << 15  # bytes of other lines that are passed on together
_LONGEST_REST = 64  # blocks that are not sifted, after one in which little was known

# The columns of a node: where its text is stored in `words`, the kind of the scalar after that
# text, its first child, and its next sibling. Node 0 is the root.
_TEXT, _KIND, _CHILD, _SIBLING = range(4)
_LINE_END = -1  # in place of a kind
_NODES, _USED = range(2)  # the sizes


class _Trie(NamedTuple):
    nodes: NDArray[np.int32]
    words: NDArray[np.int64]
    hits: NDArray[np.int64]
    """By node at the end of a line, how many lines were passed over."""
    sizes: NDArray[np.int64]


class Skeletons:
    """Sifts the blocks of JSON Lines on their way to the reader, and learns from its steps."""

    def __init__(self) -> None:
        nodes, hits = np.zeros((MAX_NODES, 4), np.int32), np.zeros(MAX_NODES, np.int64)
        self.trie = _Trie(nodes, np.empty(_WORDS, np.int64), hits, np.array([1, 0], np.int64))
        self.lines: dict[int, bytes] = {}
        """A line for each node at the end of one."""
        self._warm_up, self._kept = WARM_UP, 0
        self._is_learning = False

    def tapped(self, document: Document) -> Document:
        """The document, which will be sifted if it is JSON Lines that are read in bulk."""
        document.tap.sieve = self._sifted if document.format == "jsonl" else None
        return document

    def _sifted(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        """The same lines, with each known one left blank."""
        others, size, rest, longest = list[bytes](), 0, 0, 1
        try:
            for block in blocks:
                self._warm_up, rest = self._warm_up - len(block), rest - 1
                is_sifting = self._warm_up < 0 and rest < 0
                others += (parts := self._others(block) if is_sifting else [block])
                size += (left := sum(map(len, parts)))
                if is_sifting:  # where it does not pay, try again after ever longer rests
                    is_paying = left < 0.7 * len(block)
                    longest = 1 if is_paying else min(2 * longest, _LONGEST_REST)
                    rest = longest // 8
                if size >= _BATCH:
                    ready, others, size, self._is_learning = b"".join(others), [], 0, is_sifting
                    yield ready
        except OnpsError:
            yield from filter(None, [b"".join(others)])
            raise
        finally:
            self._is_learning = False
        yield from filter(None, [b"".join(others)])

    def _others(self, block: bytes) -> list[bytes]:
        """A block's first and last lines may be parts of lines, so they are never passed over."""
        start, stop = block.find(b"\n") + 1, block.rfind(b"\n", 0, -len(PADDING)) + 1
        if start >= stop:
            return [block]
        runs = np.empty((stop // 2 + 1, 3), np.int64)
        data = np.frombuffer(block, np.uint8)
        count = _sift.sized(stop // 4)(scanner.TABLE, data, start, stop, self.trie, runs)
        parts = [block[:start]]
        for known, first, last in runs[:count].tolist():
            parts += b"\n" * known, block[first:last]
        return [*parts, block[stop:]]

    def learn(self, part: Shaped, is_wanted: NDArray[np.bool_] | None = None) -> None:
        """Add the skeletons of a block's documents, or of those that are wanted."""
        block = part.block
        if not (self._is_learning and callable(block.names) and self._kept < _KEPT_BYTES):
            return
        documents = int(np.count_nonzero(part.steps == STOP))
        is_wanted = np.ones(documents, np.bool_) if is_wanted is None else is_wanted
        new = np.empty((documents, 3), np.int64)
        data, spans = block.values
        events = part.steps, part.origins, part.is_valued, spans
        count = _learn.sized(len(part.steps))(
            scanner.TABLE, data, events, is_wanted, self.trie, new
        )
        for node, start, stop in new[:count].tolist():
            self.lines[node] = data[start:stop].tobytes()
            self._kept += stop - start

    def passed_over(self, reading: DocumentReading) -> Iterator[tuple[Shaped, NDArray[np.int64]]]:
        """The steps of the skeletons that were met again, and for each how many times it was."""
        nodes = np.flatnonzero(self.trie.hits[: self.trie.sizes[_NODES]])
        if not len(nodes):
            return
        text, done = b"".join(map(self.lines.__getitem__, nodes.tolist())), 0
        chunks = JsonReader().chunks(Source("skeletons", "jsonl", data=text), by_line=True)
        blocks = (Block(*x[:2], cast(Spans, x.values), x.vocabulary, "json", ()) for x in chunks)
        for part in Shaper(reading).shaped(blocks):
            is_end = part.steps == STOP
            yield part, self.trie.hits[nodes[done + np.cumsum(is_end) - is_end]]
            done += int(is_end.sum())


@helper
def _child(table: Any, trie: _Trie, node: int, data: Bytes, position: int, stop: int) -> int:
    """The child whose text stands here, before a scalar of its kind; or else 0."""
    child = int(trie.nodes[node, _CHILD])
    while child:
        text = trie.nodes[child, _TEXT]
        after = position + trie.words[text]
        if after <= stop and is_at(trie.words, text, data, position):
            kind = trie.nodes[child, _KIND]
            if kind == _LINE_END or scanner.scalar_kind(table, data[after]) == kind:
                break
        child = int(trie.nodes[child, _SIBLING])
    return child


@Kernel
def _sift(table: Any, data: Bytes, start: int, stop: int, trie: _Trie, runs: Any) -> int:
    """Write each run of unknown lines: how many known ones precede it, its start and its stop."""
    count = known = 0
    while start < stop:
        node, position = 0, start
        while position >= 0:
            node = _child(table, trie, node, data, position, stop)
            if not node:
                break
            position += trie.words[trie.nodes[node, _TEXT]]
            if trie.nodes[node, _KIND] == _LINE_END:
                break
            position = scanner.end_of_scalar(table, data, position)
        if node and position >= 0:
            trie.hits[node] += 1
            known, start = known + 1, position
            continue
        if known or not count:
            runs[count, 0], runs[count, 1] = known, start
            count, known = count + 1, 0
        start = end_of_line(data, start) + 1
        runs[count - 1, 2] = start
    runs[count, 0], runs[count, 1], runs[count, 2] = known, stop, stop
    return count + 1


@Kernel
def _learn(table: Any, data: Bytes, events: Any, is_wanted: Any, trie: _Trie, new: Any) -> int:
    """Write each new skeleton's last node, with its line's start and stop. Gives their number."""
    steps, origins, is_valued, spans = events
    nodes, words, _, sizes = trie
    count = document = start = position = 0
    node = -1  # while the line is not being added, as the first is not: it may be a part of one
    for index in range(len(steps)):
        event, is_end = origins[index], steps[index] == STOP
        # A repeated key is read too, but its event is no scalar.
        is_scalar = steps[index] & 7 == READ and steps[index] != 8 * REPEATED
        if node >= 0 and (is_end or (is_scalar and not is_valued[event])):
            stop = spans[event, 0] + is_end
            child = _child(table, trie, node, data, position, stop)
            if not child:
                child, sibling, branches = int(sizes[_NODES]), int(nodes[node, _CHILD]), 0
                last = 0
                while sibling:
                    last, sibling, branches = sibling, int(nodes[sibling, _SIBLING]), branches + 1
                is_full = sizes[_USED] + (stop - position) // 8 + 2 > len(words)
                if is_full or child == len(nodes) or branches == MAX_BRANCHES:
                    child = -1
                else:
                    nodes[last if last else node, _SIBLING if last else _CHILD] = child
                    nodes[child, _TEXT] = sizes[_USED]
                    kind = _LINE_END if is_end else scanner.scalar_kind(table, data[stop])
                    nodes[child, _KIND], sizes[_NODES] = kind, child + 1
                    sizes[_USED] = store(words, sizes[_USED], data, position, stop)
                    if is_end:
                        new[count, 0], new[count, 1], new[count, 2] = child, start, stop
                        count += 1
            node, position = child, spans[event, 1]
        if is_end:
            document, start = document + 1, spans[event, 0] + 1
            while data[start] == ord("\n"):
                start += 1
            is_added = document < len(is_wanted) and is_wanted[document]
            node, position = 0 if is_added else -1, start
    return count
