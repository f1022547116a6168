"""Python source, read from left to right.

Brackets and indented blocks are frames, and identifiers are names. Keywords and operators are
symbols, as are `number`, `string` and `newline`. Comments and layout leave no trace. An f-string
or a t-string is one `string`.
"""

import io
import keyword
import tokenize
import unicodedata
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from onps.empirical.readers import python_scanner as scanner
from onps.empirical.readers.document import (
    CHUNK_EVENTS,
    MAX_DEPTH,
    Chunk,
    Document,
    Vocabulary,
    too_deep,
    unmatched,
)
from onps.empirical.readers.source import BLOCK_BYTES, MAX_TOKEN_BYTES, Source
from onps.formal.events import Event, EventKind

NAME_TYPE = "id"

_Key = tuple[EventKind, str] | tuple[EventKind, str, str]
"""The first fields of an event."""

_KEYWORDS = frozenset(keyword.kwlist)
_FIXED: list[tuple[EventKind, str]] = [
    *(
        (kind, label)
        for label in ("()", "[]", "{}", "block")
        for kind in (EventKind.CALL, EventKind.RETURN)
    ),
    *((EventKind.SYMBOL, label) for label in ("number", "string", "newline")),
]
"""In the order of the scanner's marks."""


def read_python(source: Source) -> Iterator[Document]:
    """One document a file. A byte-order mark or a coding line gives its encoding."""
    yield Document(_Module(source), source)


class _Module:
    """Runs the scanner over the lines of a file, and gives labels to its marks."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.registers = np.zeros(scanner.REGISTERS, np.int64)
        self.registers[scanner.LINE] = 1
        self.frames = np.array([[scanner.BLOCK, 0, 0]], np.int64)
        self.parts = np.empty(64, np.int64)
        self.vocabulary = Vocabulary()

    def __iter__(self) -> Iterator[Chunk]:
        registers = self.registers
        for data in _whole_lines(self.source):
            registers[scanner.POSITION] = 0
            while registers[scanner.POSITION] < len(data):
                yield from self._scan(data)
        if registers[scanner.PARTS]:
            raise self._refusal(scanner.BAD_STRING, b"")
        line, blocks = int(registers[scanner.TOKEN_LINE]), registers[scanner.DEPTH]
        if registers[scanner.IN_STATEMENT]:
            cause = "not Python: the file ends inside a bracket or after a backslash"
            raise self.source.error(line, cause)
        if blocks:
            codes = np.full(blocks, self.vocabulary[_FIXED[scanner.BLOCK + 1]], np.int32)
            yield Chunk(codes, np.full(blocks, line + 1, np.int64), self.vocabulary)

    def _scan(self, data: bytes) -> Iterator[Chunk]:
        """The next chunk of these lines. A fault is raised after the events before it."""
        size = min(len(data) - int(self.registers[scanner.POSITION]), CHUNK_EVENTS)
        self._make_room(size)
        marks, lines = np.empty(size, np.int32), np.empty(size, np.int64)
        spans, buckets = np.empty((size, 2), np.int64), np.zeros(2 << size.bit_length(), np.int32)
        state = self.registers, self.frames, self.parts
        stop, count, spellings = scanner.scan.sized(len(data))(
            np.frombuffer(data, np.uint8), *state, marks, lines, spans, buckets
        )
        failure = None if stop == scanner.PAUSED else self._refusal(stop, data)
        keys: list[_Key] = [*_FIXED]
        for start, end in spans[:spellings].tolist():
            if not (key := _key(text := data[start:end].decode())):
                count = int(np.argmax(marks[:count] == len(keys)))
                cause = f"not Python: {text[:40]!r} is not an identifier"
                failure = self.source.error(int(lines[count]), cause)
                break
            keys.append(key)
        if count:
            yield Chunk(
                self._codes(keys).take(marks[:count]), lines[:count].copy(), self.vocabulary
            )
        if failure:
            raise failure

    def _make_room(self, events: int) -> None:
        """The frames stop growing at the limit, so that full means too deep."""
        if (rows := min(self.registers[scanner.DEPTH] + events, MAX_DEPTH) + 1) > len(self.frames):
            grown = np.empty((min(2 * rows, MAX_DEPTH + 1), 3), np.int64)
            grown[: len(self.frames)] = self.frames
            self.frames = grown
        if self.registers[scanner.PARTS] == len(self.parts):
            self.parts = np.resize(self.parts, 2 * len(self.parts))

    def _codes(self, keys: list[_Key]) -> NDArray[np.int32]:
        if self.vocabulary.is_full:
            self.vocabulary = Vocabulary()
        return np.fromiter(map(self.vocabulary.__getitem__, keys), np.int32, len(keys))

    def _refusal(self, stop: int, data: bytes) -> Exception:
        source, registers = self.source, self.registers.tolist()
        at, line, depth = (registers[x] for x in (scanner.POSITION, scanner.LINE, scanner.DEPTH))
        if stop == scanner.TOO_DEEP:
            return too_deep(source, line)
        if stop == scanner.BAD_BRACKET:
            mark, since, _ = self.frames[depth].tolist()
            closing = Event(*_FIXED[scanner.bracket_mark(data[at])])._replace(line=line)
            opening = Event(*_FIXED[mark])._replace(line=since) if depth else None
            return unmatched(source, opening, closing)
        if stop == scanner.BAD_STRING:
            line, cause = registers[scanner.TOKEN_LINE], "unterminated string literal"
        elif stop == scanner.BAD_INDENT:
            cause = "unindent does not match any outer indentation level"
        else:
            cause = f"a stray {chr(data[at])!r}"
        return source.error(line, f"not Python: {cause}")


def _key(text: str) -> _Key | None:
    """The event of a keyword, an operator or an identifier. Any other text has none."""
    if text.isidentifier() and text not in _KEYWORDS:
        return EventKind.NAME, unicodedata.normalize("NFKC", text), NAME_TYPE
    return (EventKind.SYMBOL, text) if text.isascii() else None


def _whole_lines(source: Source) -> Iterator[bytes]:
    """Runs of lines in UTF-8, each line ending in a line feed."""
    with source.open() as stream:
        head = stream.readline(MAX_TOKEN_BYTES) + stream.readline(MAX_TOKEN_BYTES)
        try:
            first_lines = iter(head.splitlines(keepends=True)).__next__
            encoding = (
                "utf-8-sig" if source.is_decoded else tokenize.detect_encoding(first_lines)[0]
            )
            opening = io.TextIOWrapper(io.BytesIO(head), encoding, "surrogateescape")
        except (LookupError, SyntaxError, UnicodeError) as error:
            raise source.error(1, f"not Python: {error}") from None
        rest = io.TextIOWrapper(stream, encoding, "surrogateescape")
        number = 0
        try:
            while text := (
                opening.read() + rest.read(BLOCK_BYTES) + rest.readline(MAX_TOKEN_BYTES + 1)
            ):
                if data := _encoded_if_sound(text):
                    number += data.count(b"\n")
                    yield data
                    continue
                for line in io.StringIO(text):  # to find the fault
                    number += 1
                    source.check_length(number, "line", len(line))
                    if "\0" in line:
                        raise source.error(number, "not Python: a NUL character")
                    yield _encoded(line)
        except UnicodeError:
            cause = f"not {encoding} text; a coding line can name the file's encoding"
            raise source.error(number, cause) from None
        finally:
            if not stream.closed:
                rest.detach()


def _encoded(text: str) -> bytes:
    return (text if text.endswith("\n") else text + "\n").encode()


def _encoded_if_sound(text: str) -> bytes | None:
    with suppress(UnicodeError):
        if len(text) <= MAX_TOKEN_BYTES and "\0" not in text:
            return _encoded(text)
    return None
