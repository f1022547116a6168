"""JSON and JSON Lines.

Containers are the frames `object` and `array`. A key k is the frame `k:`, around its value. A
scalar is the symbol `string`, `number`, `boolean` or `null`.
"""

import codecs
import json
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise
from operator import itemgetter
from typing import cast

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.bytewise import PADDING, Bytes, Spellings, padded
from onps.empirical.readers import json_scanner as scanner
from onps.empirical.readers.document import (
    MAX_DEPTH,
    Chunk,
    Document,
    Tap,
    Vocabulary,
    too_deep,
    with_room,
)
from onps.empirical.readers.json_scanner import DEPTH, LINE, STATE
from onps.empirical.readers.source import BLOCK_BYTES, MAX_TOKEN_BYTES, NOT_UTF8, Source
from onps.empirical.readers.values import LONGEST_VALUE, Spans, ValuedChunk, valued
from onps.formal.events import EventKind

DOCUMENT_END = -1
"""In place of a code, in a chunk that holds several documents."""

_FIXED = [
    *((EventKind.SYMBOL, label) for label in ("string", "number", "boolean", "null")),
    *(
        (kind, label)
        for label in ("object", "array")
        for kind in (EventKind.CALL, EventKind.RETURN)
    ),
]
"""In the order of the scanner's marks."""

_UNKNOWN = DOCUMENT_END - 1
_SPARE_KEYS = 256

_LITERALS = "true, false, null, NaN or Infinity"
_EXPECTED = {
    scanner.VALUE: "a value",
    scanner.FIRST_VALUE: "a value or ']'",
    scanner.FIRST_KEY: "a key in double quotes or '}'",
    scanner.KEY: "a key in double quotes",
    scanner.COLON: "':'",
    **dict.fromkeys((scanner.MINUS, scanner.POINT, scanner.E, scanner.E_SIGN), "a digit"),
    **dict.fromkeys(range(scanner.IN_LITERAL, scanner.IN_STRING), _LITERALS),
    **dict.fromkeys((scanner.IN_STRING, scanner.IN_KEY), "the rest of a string"),
}


def read_json(source: Source) -> Iterator[Document]:
    """One document a file."""
    yield Document(JsonReader().chunks(source, by_line=False), source)


def read_json_lines(source: Source) -> Iterator[Document]:
    """One document a line, of any length. Blank lines are skipped."""

    def parts() -> Iterator[tuple[int, Chunk]]:
        for chunk in JsonReader().chunks(source, by_line=True):
            (codes, lines, vocabulary), (data, spans) = chunk, cast(Spans, chunk.values)
            ends = np.flatnonzero(codes == DOCUMENT_END).tolist()
            for end, stop in pairwise([-1, *ends, len(codes)]):
                if (start := end + 1) < stop:
                    part = Chunk(codes[start:stop], lines[start:stop], vocabulary)
                    yield int(lines[start]), valued(part, Spans(data, spans[start:stop]))

    for line, group in groupby(parts(), itemgetter(0)):
        yield Document(map(itemgetter(1), group), source, line=line, name=source.place(line))


def _good_lines(source: Source) -> Iterator[bytes]:
    """Runs of whole lines, in which each bad line is counted and made blank.

    A document's events flow before its end is seen, so this takes a scan of its own.
    """
    line, checker = source.first_line, _Scanner()
    with source.open() as stream:
        while block := stream.read(BLOCK_BYTES):
            rest = stream.readline(MAX_TOKEN_BYTES + 1)
            source.check_length(line + block.count(b"\n"), "line", len(rest))
            run = (block + rest).removesuffix(b"\n") + b"\n"
            if line == source.first_line:
                run = run.removeprefix(codecs.BOM_UTF8)
            line += run.count(b"\n")
            data, start, kept = padded(run), 0, list[bytes]()
            checker.make_room(len(run))
            while True:
                checker.memory.registers[:] = scanner.VALUE, 0, 0
                if (stop := start + checker.scan(data[start:], by_line=True)[0]) == len(run):
                    break
                kept.append(run[start : run.rfind(b"\n", 0, stop) + 1])
                start = run.index(b"\n", stop) + 1
                source.notes["bad_lines"] += 1
            yield b"\n".join([*kept, run[start:]])


class _Scanner:
    """The scanner with its buffers."""

    def __init__(self) -> None:
        stack, code_of = np.empty(0, np.uint32), np.empty(0, np.int32)
        self.memory = scanner.ScanState(
            np.zeros(3, np.int64), stack, Spellings.with_room(0, 0), code_of
        )
        self.out = _events(0)

    def make_room(self, size: int) -> None:
        """Get ready for so many bytes. A key takes at least 3 of them, and an event half of one."""
        registers, stack, keys, _ = self.memory
        if not keys.has_room(size // 3 + 1, size):
            self.renumber(size)
        if (deeper := with_room(stack, int(registers[DEPTH]) + size, MAX_DEPTH)) is not stack:
            self.memory = self.memory._replace(stack=deeper)
        if len(self.out.codes) <= 2 * size:
            self.out = _events(3 * size + 1)

    def renumber(self, size: int) -> None:
        """Forget the keys. Until its code is known, a mark is written as `_UNKNOWN` less itself."""
        keys = Spellings.with_room(room := size // 2 + _SPARE_KEYS, 2 * size + 32 * _SPARE_KEYS)
        code_of = np.arange(_UNKNOWN, _UNKNOWN - scanner.KEYS - 2 * room, -1, dtype=np.int32)
        self.memory = self.memory._replace(keys=keys, code_of=code_of)

    def scan(
        self, data: Bytes, table: NDArray[np.uint16] = scanner.TABLE, *, by_line: bool
    ) -> tuple[int, int, int]:
        size = len(data) - len(PADDING)
        scan = scanner.scan.sized(size // 4)
        return scan(table, data, size, by_line, self.memory, self.out)  # type: ignore[no-any-return]


def _events(size: int) -> scanner.Events:
    codes, lines = np.empty(size, np.int32), np.empty(size, np.int64)
    return scanner.Events(codes, lines, np.zeros((size, 2), np.int32))


class JsonReader(_Scanner):
    """Runs the scanner over the blocks of one file after another, and gives codes to its marks."""

    def __init__(self) -> None:
        super().__init__()
        self.vocabulary = Vocabulary()
        self.coded = 0
        """How many of the keys have their codes."""
        self.old_keys: list[tuple[int, str]] = []
        """The depth and the label of each open key that the stack holds as `OLD_KEY`."""

    def chunks(
        self, source: Source, *, by_line: bool, tap: Tap | None = None
    ) -> Iterator[ValuedChunk]:
        """A chunk for each block. With `by_line`, `DOCUMENT_END` follows each document."""
        registers, held = self.memory.registers, b""
        registers[:], self.old_keys = (scanner.VALUE, 0, source.first_line), []
        blocks = _good_lines(source) if by_line and source.skip_bad_lines else _blocks(source)
        blocks = tap.sieve(blocks) if tap and tap.sieve else blocks
        for block in chain(blocks, [b""]):
            if not (block or held):
                continue
            data, held = padded(held, block), b""
            size = len(data) - len(PADDING)
            self.make_room(size)
            stop, count, start = self.scan(data, by_line=by_line)
            if block and stop == size and (state := registers[STATE]) >= scanner.MINUS:
                # A key or a short scalar is scanned in one piece, so it waits for the next block.
                if state >= scanner.IN_KEY:
                    held, registers[STATE] = data[start:size].tobytes(), scanner.KEY
                    source.check_length(int(registers[LINE]), "key", len(held))
                elif start >= 0 and size - start <= LONGEST_VALUE:
                    held, registers[STATE] = data[start:size].tobytes(), scanner.VALUE
                    count -= 1
            yield self._chunk(data, count)
            if stop < size:
                raise self._refusal(source, data[stop:size][:4].tobytes(), by_line)
        state, depth, _ = registers.tolist()
        if depth or not (state in scanner.COMPLETE or (by_line and state == scanner.VALUE)):
            raise self._refusal(source, b"", by_line)
        if by_line and state != scanner.VALUE:  # the last line has no line end
            self.out.codes[0], self.out.lines[0] = DOCUMENT_END, registers[LINE]
            yield self._chunk(padded(), 1)

    def chunk_of_files(self, contents: Sequence[bytes]) -> ValuedChunk | None:
        """Whole files in one scan, with `DOCUMENT_END` after each; or None if one is not JSON."""
        self.memory.registers[:], self.old_keys = (scanner.VALUE, 0, 1), []
        texts = (content.removeprefix(codecs.BOM_UTF8) for content in contents)
        data = padded(scanner.SEPARATOR.join(texts), scanner.SEPARATOR)
        self.make_room(size := len(data) - len(PADDING))
        stop, count, _ = self.scan(data, scanner.TABLE_OF_FILES, by_line=False)
        chunk = self._chunk(data, count)
        is_whole = stop == size and np.count_nonzero(chunk.codes == DOCUMENT_END) == len(contents)
        return chunk if is_whole else None

    def make_room(self, size: int) -> None:
        if self.vocabulary.is_full:
            self.renumber(size)
        super().make_room(size)

    def renumber(self, size: int) -> None:
        registers, stack, _, code_of = self.memory
        floor = self.old_keys[-1][0] if self.old_keys else 0
        depths = floor + np.flatnonzero(stack[floor : registers[DEPTH]] >= scanner.KEYS)
        labels = (self.vocabulary.events[code].label for code in code_of[stack[depths]].tolist())
        self.old_keys += zip(depths.tolist(), labels, strict=True)
        stack[depths] = scanner.OLD_KEY
        super().renumber(size)
        self.vocabulary, self.coded = (
            Vocabulary() if self.vocabulary.is_full else self.vocabulary,
            0,
        )
        codes = [*map(self.vocabulary.__getitem__, _FIXED), DOCUMENT_END]
        self.memory.code_of[: len(codes)] = codes

    def _chunk(self, data: Bytes, count: int) -> ValuedChunk:
        out = self.out
        codes, lines, spans = out[0][:count].copy(), out[1][:count].copy(), out[2][:count].copy()
        if self.old_keys or self.coded < self.memory.keys.size[0]:
            self._add_keys(codes)
        return valued(Chunk(codes, lines, self.vocabulary), Spans(data, spans))

    def _add_keys(self, codes: NDArray[np.int32]) -> None:
        """Give codes to the new keys and to the returns of old ones."""
        (_, _, keys, code_of), vocabulary, new = self.memory, self.vocabulary, list[int]()
        for number in range(self.coded, keys.size[0]):
            key = json.loads(keys.spelled(number).decode())
            # Half of a surrogate pair is valid JSON but not valid text, so it stays an escape.
            label = key.encode(errors="backslashreplace").decode() + ":"
            new += vocabulary[EventKind.CALL, label], vocabulary[EventKind.RETURN, label]
        first, self.coded = scanner.KEYS + 2 * self.coded, int(keys.size[0])
        code_of[first : first + len(new)] = new
        waiting = np.flatnonzero(codes <= _UNKNOWN)
        codes[waiting] = code_of[marks := _UNKNOWN - codes[waiting]]
        for position in waiting[marks == scanner.OLD_KEY_END].tolist():
            codes[position] = vocabulary[EventKind.RETURN, self.old_keys.pop()[1]]

    def _refusal(self, source: Source, rest: bytes, by_line: bool) -> Exception:
        state, depth, line = self.memory.registers.tolist()
        if depth == MAX_DEPTH and rest and scanner.opens(state, rest[0]):
            return too_deep(source, line)
        character = rest.decode(errors="surrogateescape")[:1]
        if state in scanner.IN_CHARACTER or "\udc80" <= character <= "\udcff":
            return source.error(line, NOT_UTF8)
        expected = _EXPECTED.get(state, "a valid escape")
        if state in scanner.COMPLETE and depth:
            is_array = self.memory.stack[depth - 1] == scanner.ARRAY
            expected = "',' or ']'" if is_array else "',' or '}'"
        elif state in scanner.COMPLETE:
            expected = "the end of the line (LF or CR LF)"
            if not by_line:
                expected = "the end of the file (one value a line is the format jsonl)"
        found = {"": "the end of the file", "\n": "the end of the line"}.get(character)
        cause = f"not valid JSON: expected {expected}, but found {found or repr(character)}"
        return source.error(line, cause)


def _blocks(source: Source) -> Iterator[bytes]:
    blocks = source.blocks()
    yield from filter(None, [next(blocks, b"").removeprefix(codecs.BOM_UTF8)])
    yield from blocks
