"""JSON and JSON Lines.

Containers are the frames `object` and `array`. A key k is the frame `k:`, around its value. A
scalar is the symbol `string`, `number`, `boolean` or `null`.
"""

import codecs
import json
import re
from array import array
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from onps.empirical.readers import json_scanner as scanner
from onps.empirical.readers.document import (
    MAX_DEPTH,
    Chunk,
    Document,
    Vocabulary,
    too_deep,
    with_room,
)
from onps.empirical.readers.source import BLOCK_BYTES, MAX_TOKEN_BYTES, NOT_UTF8, Source
from onps.formal.events import EventKind

_FIXED = [
    *((EventKind.SYMBOL, label) for label in ("string", "number", "boolean", "null")),
    *(
        (kind, label)
        for label in ("object", "array")
        for kind in (EventKind.CALL, EventKind.RETURN)
    ),
]
"""In the order of the scanner's marks."""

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
    yield Document((chunk for chunk, _ in _Reader(source, by_line=False)), source)


def read_json_lines(source: Source) -> Iterator[Document]:
    """One document a line, of any length. Blank lines are skipped."""

    def parts() -> Iterator[tuple[int, Chunk]]:
        for (codes, lines, vocabulary), ends in _Reader(source, by_line=True):
            for end, stop in pairwise([-1, *ends.tolist(), len(codes)]):
                if (start := end + 1) < stop:
                    yield int(lines[start]), Chunk(codes[start:stop], lines[start:stop], vocabulary)

    for line, group in groupby(parts(), itemgetter(0)):
        yield Document(map(itemgetter(1), group), source, line=line, name=source.place(line))


def _good_lines(source: Source) -> Iterator[bytes]:
    """Runs of whole lines, in which each bad line is counted and made blank.

    A document's events flow before its end is seen, so this takes a scan of its own.
    """
    line = source.first_line
    with source.open() as stream:
        while block := stream.read(BLOCK_BYTES):
            rest = stream.readline(MAX_TOKEN_BYTES + 1)
            source.check_length(line + block.count(b"\n"), "line", len(rest))
            run = (block + rest).removesuffix(b"\n") + b"\n"
            if line == source.first_line:
                run = run.removeprefix(codecs.BOM_UTF8)
            line += run.count(b"\n")
            yield _blank_bad_lines(run, source)


def _blank_bad_lines(run: bytes, source: Source) -> bytes:
    try:
        run.decode()
    except UnicodeDecodeError:  # the scanner does not check UTF-8, but it refuses a NUL anywhere
        run = re.sub("[\udc80-\udcff]", "\0", run.decode(errors="surrogateescape")).encode()
    data, stack = np.frombuffer(run, np.uint8), np.empty(len(run), np.int32)
    marks, lines = np.empty(2 * len(run), np.int32), np.empty(2 * len(run), np.int64)
    scan, start, kept = scanner.scan.sized(len(run) // 4), 0, list[bytes]()
    while True:
        registers = np.array([scanner.VALUE, 0, 0], np.int64)
        out = marks, lines, *_key_tables(len(run) - start)
        stop = start + scan(scanner.TABLE, data[start:], True, registers, stack, *out)[0]
        if stop == len(run):
            return b"\n".join([*kept, run[start:]])
        kept.append(run[start : run.rfind(b"\n", 0, stop) + 1])
        start = run.index(b"\n", stop) + 1
        source.notes["bad_lines"] += 1


def _key_tables(size: int) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The scanner's spans and buckets, with room for the keys that can end in so many bytes."""
    most_keys = size // 2 + 1
    return np.empty((most_keys, 2), np.int64), np.zeros(1 << most_keys.bit_length(), np.int32)


class _Reader:
    """Runs the scanner over the blocks of a file, and gives labels to its marks."""

    def __init__(self, source: Source, *, by_line: bool) -> None:
        self.source = source
        self.by_line = by_line
        self.registers = np.array([scanner.VALUE, 0, source.first_line], np.int64)
        self.stack = np.empty(0, np.int32)
        self.open_keys: list[str] = []
        self.vocabulary = Vocabulary()
        self.keys: dict[bytes, tuple[int, int]] = {}
        """The codes that open and close each key in the vocabulary, by its bytes in the file."""

    def __iter__(self) -> Iterator[tuple[Chunk, NDArray[np.intp]]]:
        """Each block's chunk, with the positions in it that are only the ends of documents."""
        held = b""
        is_skipping = self.by_line and self.source.skip_bad_lines
        for block in _good_lines(self.source) if is_skipping else self._blocks():
            data = held + block
            self.stack = with_room(self.stack, self.registers[1] + len(data), MAX_DEPTH)
            marks, lines = np.empty(2 * len(data), np.int32), np.empty(2 * len(data), np.int64)
            spans, buckets = _key_tables(len(block))
            state = self.by_line, self.registers, self.stack
            stop, count, keys, key_start, floor = scanner.scan.sized(len(data) // 4)(
                scanner.TABLE, np.frombuffer(data, np.uint8), *state, marks, lines, spans, buckets
            )
            written = [data[start:end] for start, end in spans[:keys].tolist()]
            codes = self._codes(marks[:count], written, floor)
            ends = np.flatnonzero(marks[:count] == scanner.DOCUMENT_END)
            yield Chunk(codes, lines[:count].copy(), self.vocabulary), ends
            if stop < len(data):
                raise self._refusal(data[stop : stop + 4].decode(errors="replace")[0])
            held = b""
            if self.registers[0] >= scanner.IN_KEY:  # a key is scanned in one piece
                held, self.registers[0] = data[key_start:], scanner.KEY
                self.source.check_length(int(self.registers[2]), "key", len(held))
        final, depth, _ = self.registers
        if held:
            self.registers[0] = scanner.IN_KEY
        if depth or not (final in scanner.COMPLETE or (self.by_line and final == scanner.VALUE)):
            raise self._refusal("")

    def _blocks(self) -> Iterator[bytes]:
        decoder = codecs.getincrementaldecoder("utf-8")()
        try:
            for number, block in enumerate(self.source.blocks()):
                decoder.decode(block)
                yield block if number else block.removeprefix(codecs.BOM_UTF8)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError as error:
            line = int(self.registers[2]) + error.object.count(b"\n", 0, error.start)
            raise self.source.error(line, NOT_UTF8) from None

    def _codes(
        self, marks: NDArray[np.int32], written: list[bytes], floor: int
    ) -> NDArray[np.int32]:
        if self.vocabulary.is_full:
            self.vocabulary, self.keys = Vocabulary(), {}
        vocabulary = self.vocabulary
        table = [*(vocabulary[key] for key in _FIXED), 0, 0]
        for key in written:
            if key not in self.keys:
                # Half of a surrogate pair is valid JSON but not valid text, so it stays an escape.
                label = json.loads(key.decode()).encode(errors="backslashreplace").decode() + ":"
                self.keys[key] = (
                    vocabulary[EventKind.CALL, label],
                    vocabulary[EventKind.RETURN, label],
                )
            table += self.keys[key]
        codes = np.frombuffer(array("I", table), np.int32).take(marks)
        for position in np.flatnonzero(marks == scanner.OLD_KEY_END).tolist():
            codes[position] = vocabulary[EventKind.RETURN, self.open_keys.pop()]
        opened = self.stack[floor : self.registers[1]].tolist()
        self.open_keys += (vocabulary.events[table[m]].label for m in opened if m >= scanner.KEYS)
        return codes

    def _refusal(self, character: str) -> Exception:
        state, depth, line = self.registers.tolist()
        if depth == MAX_DEPTH and scanner.opens(state, character):
            return too_deep(self.source, line)
        expected = _EXPECTED.get(state, "a valid escape")
        if state in scanner.COMPLETE and depth:
            expected = "',' or ']'" if self.stack[depth - 1] == scanner.ARRAY else "',' or '}'"
        elif state in scanner.COMPLETE:
            expected = "the end of the line (LF or CR LF)"
            if not self.by_line:
                expected = "the end of the file (one value a line is the format jsonl)"
        found = {"": "the end of the file", "\n": "the end of the line"}.get(character)
        cause = f"not valid JSON: expected {expected}, but found {found or repr(character)}"
        return self.source.error(line, cause)
