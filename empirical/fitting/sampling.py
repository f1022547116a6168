"""A bounded sample of the input, from which the layout and the threshold are learned.

Files are sampled throughout. What can be read only once, such as a pipe, is sampled at its start.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from onps.automata.errors import OnpsError
from onps.automata.layout import Layout
from onps.automata.packing import is_packed, joined as joined_bytes
from onps.automata.words import normal_form
from onps.empirical.blocks.block import EventBlock, ending, joined
from onps.empirical.blocks.bulk import read_in_bulk
from onps.empirical.blocks.gathering import SYNTAXES, Gatherer
from onps.empirical.inputs import Input
from onps.empirical.readers import FORMATS, Document, Source, Vocabulary
from onps.empirical.readers.json import DOCUMENT_END
from onps.empirical.readers.source import BLOCK_BYTES
from onps.formal.registers.chunks import Chunk, Derived

SAMPLE_EVENTS = 1 << 20
SAMPLE_BYTES = 1 << 24
"""About how much is sampled, and how much of the input is read for that."""

_PIECES, _PIECE_BYTES = 64, 1 << 15  # of a long file with a document on each line
_BYTES_AN_EVENT = SAMPLE_BYTES // SAMPLE_EVENTS


def held(inputs: Iterable[Input]) -> tuple[list[Input], Iterable[Input]]:
    """Inputs that can be read any number of times, and all the inputs as they were."""
    if isinstance(inputs, list) and all(map(_is_repeatable, inputs)):
        return inputs, inputs
    rest, copies, originals, room = iter(inputs), list[Input](), list[Input](), SAMPLE_BYTES
    while room > 0 and (given := next(rest, None)) is not None:
        copy = given
        if not _is_repeatable(given):
            copy, given = _peeked(given, room) if isinstance(given, Source) else _begun(given, room)
        room -= _size(copy)
        copies.append(copy)
        originals.append(given)
    if isinstance(inputs, list):  # so that progress has a total
        return copies, [*originals, *rest]
    return copies, chain(originals, rest)


def _is_repeatable(given: Input) -> bool:
    if isinstance(given, Document):
        return not given.is_streaming
    if given.data is not None or given.stream is not None:
        return given.stream is None
    return given.size is not None or (given.path != "-" and given.file.is_file())


def _size(given: Input) -> int:
    if isinstance(given, Document):
        return _BYTES_AN_EVENT * (4 + sum(len(chunk.codes) for chunk in given.chunks()))
    if given.data is not None:
        return len(given.data)
    return given.file.stat().st_size if given.size is None else given.size


def _peeked(source: Source, room: int) -> tuple[Source, Source]:
    """The start of a stream, and a source of all of it."""
    blocks, head, size = source.blocks(), list[bytes](), 0
    source = replace(source, was_text=source.is_decoded)
    while size < room and (block := next(blocks, b"")):
        head.append(block)
        size += len(block)
    start = replace(source, data=b"".join(head))
    whole = start if size < room else replace(source, stream=joined_bytes(chain(head, blocks)))
    return start, whole


def _begun(document: Document, room: int) -> tuple[Document, Document]:
    """The start of a document, and all of it."""
    chunks, head = document.chunks(), []
    while room > 0 and (chunk := next(chunks, None)) is not None:
        head.append(chunk)
        room -= _BYTES_AN_EVENT * len(chunk.codes)
    start = document.with_chunks(head)
    if room > 0:
        return start, start
    # A start that is cut short may happen to be well matched, and must not pass for the whole.
    vocabulary, lines = head[-1].vocabulary, head[-1].lines[-1:]
    stray = Chunk(np.array([vocabulary["<%?"]], np.int32), lines, vocabulary)
    return document.with_chunks([*head, stray]), document.with_chunks(chain(head, chunks))


def documents_of(inputs: Iterable[Input], layout: Layout | None = None) -> Iterator[Document]:
    """What cannot be read is passed over here. The count that follows will say what is wrong."""
    rest = iter(inputs)
    while True:
        with suppress(OnpsError):
            yield from read_in_bulk(layout, rest, Counter())
            return


def sample(inputs: list[Input], gatherer: Gatherer) -> list[EventBlock]:
    """Documents from all over the inputs, in their order, as one block for each syntax.

    A document that is too long or damaged is cut short, and so is ill matched.
    """
    kept, size, stride = list[tuple[list[EventBlock], int]](), 0, 1
    for number, run in enumerate(_runs(documents_of(_spread(inputs), gatherer.layout), gatherer)):
        if number % stride == 0:
            kept.append((run, _weight(run, kept[-1][0][-1] if kept else None)))
            size += kept[-1][1]
            while size > SAMPLE_EVENTS and len(kept) > 2:
                kept, stride = kept[::2], 2 * stride
                size = sum(weight for _, weight in kept)
    by_syntax: dict[str, list[EventBlock]] = {}
    vocabulary, table = Vocabulary(), Derived()
    for part in chain.from_iterable(run for run, _ in kept):
        codes = table.of(lambda x: vocabulary[normal_form(x)], part.vocabulary.symbols)
        codes = np.append(codes, np.int32(DOCUMENT_END)) if not len(codes) else codes
        codes = np.where(part.codes == DOCUMENT_END, part.codes, codes.take(part.codes))
        recoded = part._replace(codes=codes, vocabulary=vocabulary, names=())
        by_syntax.setdefault(part.syntax, []).append(recoded)
    return [*map(joined, by_syntax.values())]


def _spread(inputs: list[Input]) -> Iterator[Input]:
    """Evenly spaced inputs, and of a long file of lines evenly spaced pieces."""
    sizes = [*map(_size, inputs)]
    # Without a layout to learn, a smaller sample will do.
    room = SAMPLE_BYTES // (1 if any(each.format in SYNTAXES for each in inputs) else 4)
    stride = max(1, min((sum(sizes) - max(sizes, default=0)) // room + 1, len(inputs) // _PIECES))
    chosen = [*zip(inputs, sizes, strict=True)][::stride]
    total = sum(size for _, size in chosen)
    for given, size in chosen:
        is_long = total > SAMPLE_BYTES and size > BLOCK_BYTES
        if is_long and isinstance(given, Source) and given.data is None and _has_lines(given):
            yield from _pieces(given, size, -(-_PIECES * size // total))
        else:
            yield given


def _has_lines(source: Source) -> bool:
    return FORMATS[source.format].by_line and not is_packed(source.file)


def _pieces(source: Source, size: int, count: int) -> Iterator[Source]:
    with source.file.open("rb") as file:
        for start in range(0, size, -(-size // count)):
            if start >= file.tell():
                file.seek(start)
                file.readline(SAMPLE_BYTES if start else 0)  # the rest of a line that began before
                data = file.read(_PIECE_BYTES) + file.readline(SAMPLE_BYTES)
                yield replace(source, data=data, is_guessed=False)


def _runs(documents: Iterator[Document], gatherer: Gatherer) -> Iterator[list[EventBlock]]:
    """Lists of blocks, each from the start of a document to the end of one."""
    for document in documents:
        run, size = list[EventBlock](), 0
        with suppress(OnpsError):
            for part in gatherer.parts(document):
                if len(ends := part.ends()):
                    yield [*run, part.cut(0, stop := int(ends[-1]) + 1)]
                    run, size, part = [], 0, part.cut(stop, None)
                if len(part.codes):
                    run.append(part)
                    if (size := size + _weight([part])) > SAMPLE_EVENTS:
                        break
        if run:
            stray = np.array([run[-1].vocabulary["<%?"]], np.int32)
            end = ending(run[-1], "")
            yield [*run, end._replace(codes=stray), end]


def _weight(run: list[EventBlock], before: EventBlock | None = None) -> int:
    """Its events, or more if it keeps much text in memory that the block before it does not."""
    texts = {id(part.values.data): len(part.values.data) for part in run}
    events = sum(len(part.codes) for part in run)
    texts.pop(id(before and before.values.data), None)
    return max(events, sum(texts.values()) // (4 * _BYTES_AN_EVENT))
