"""One input file, or a run of its lines, with the means to read it and to point into it."""

import io
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Any, TextIO, cast

from onps.automata.errors import InputError, LimitError
from onps.automata.files import NOT_UTF8 as NOT_UTF8, open_input
from onps.automata.packing import joined, unpacked

BLOCK_BYTES = 1 << 18
"""How much of a file a streaming reader takes at a time."""

MAX_TOKEN_BYTES = 1 << 26
"""The longest piece that a reader holds whole: a JSON key, an XML tag, a symbol, or a line of a
format that is read line by line."""


@dataclass(frozen=True)
class Source:
    """What a reader is given. Unless it is an open file it pickles, so a worker can read it."""

    path: str
    """As the user wrote it. `-` is standard input."""
    format: str
    chars: bool = False
    """In the `words` format, whether each character is a symbol."""
    location: str | None = None
    """Where the file is, if `path` would not find it from here."""
    data: bytes | None = field(default=None, repr=False)
    """Stands in for the file's unpacked content, from `first_line` on."""
    first_line: int = 1
    skip_bad_lines: bool = False
    """In the `jsonl` and `events` formats, whether a bad line is counted in place of refused."""
    is_guessed: bool = False
    """Whether the format is the extension's or the default, and was not named by the user."""
    stream: IO[Any] | None = field(default=None, repr=False)
    """An open file, text or binary, to read in place of `path`. It is left open."""
    was_text: bool = False
    """Whether `data` or `stream` holds in UTF-8 what was open as text."""
    size: int | None = field(default=None, repr=False, compare=False)
    """That of a regular file when `sources` listed it, which spares asking the system again."""
    notes: Counter[str] = field(default_factory=Counter, repr=False, compare=False)
    """Where a reader counts what belongs to no document. `read_source` supplies it."""

    def __post_init__(self) -> None:
        if self.data is not None:  # a piece of an open file must pickle
            object.__setattr__(self, "stream", None)

    @property
    def file(self) -> Path:
        """The path to use for finding the files beside this one. An open file has none."""
        return Path(self.location or self.path if self.stream is None else os.devnull)

    @property
    def is_decoded(self) -> bool:
        """Whether it is open as text. Then `open` gives UTF-8, whatever the content declares."""
        return self.was_text or self._is_text

    @property
    def _is_text(self) -> bool:
        return self.stream is not None and isinstance(self.stream.read(0), str)

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        """The content, unpacked."""
        if self.data is not None:
            yield joined([self.data])
        elif self.stream is None:
            with open_input(self.location or self.path) as stream:
                yield unpacked(stream, self.path)
        elif getattr(self.stream, "closed", False):
            raise self.error(0, "the file was closed before it was read")
        elif self._is_text:
            yield joined(self._encoded(self.stream))
        else:
            yield unpacked(cast(io.BufferedReader, self.stream), self.path)

    def _encoded(self, text: IO[str]) -> Iterator[bytes]:
        try:
            while block := text.read(BLOCK_BYTES):
                yield block.encode(errors="surrogatepass")
        except UnicodeDecodeError as error:
            cause = f"not {error.encoding} text; open it in binary mode, or in its own encoding"
            raise self.error(0, cause) from None

    def blocks(self) -> Iterator[bytes]:
        with self.open() as stream:
            yield from iter(partial(stream.read, BLOCK_BYTES), b"")

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The content as UTF-8 with any line ends. Pass what is read to `check_text`."""
        with self.open() as stream:
            text = io.TextIOWrapper(stream, "utf-8-sig", "surrogateescape")
            try:
                yield text
            finally:
                if not stream.closed:
                    text.detach()  # standard input is not ours to close

    def check_text(self, line: int, text: str) -> None:
        try:
            text.encode()
        except UnicodeEncodeError:
            raise self.error(line, NOT_UTF8) from None

    def lines(self, *, checked: bool = True) -> Iterator[tuple[int, str]]:
        """Each line of UTF-8 text with its number, and without its line end.

        Unless they are `checked`, pass them to `check_text`.
        """
        with self.text() as text:
            bounded = iter(partial(text.readline, MAX_TOKEN_BYTES + 1), "")
            for number, line in enumerate(bounded, self.first_line):
                self.check_length(number, "line", len(line))
                if checked:
                    self.check_text(number, line)
                yield number, line.removesuffix("\n")

    def line_blocks(self) -> Iterator[tuple[int, list[str]]]:
        """The unchecked `lines` in bulk: the number of a block's first, and all of its own."""
        with self.text() as text:
            number = self.first_line
            while block := text.read(min(BLOCK_BYTES, MAX_TOKEN_BYTES)):
                *lines, last = block.split("\n")
                last += text.readline(MAX_TOKEN_BYTES + 1)  # no other line can be too long
                if 0 < len(last) <= MAX_TOKEN_BYTES:
                    lines.append(last.removesuffix("\n"))
                yield number, lines
                number += len(lines)
                self.check_length(number, "line", len(last))

    def check_length(self, line: int, what: str, length: int) -> None:
        if length > MAX_TOKEN_BYTES:
            raise self.limit(line, f"a {what} longer than the limit of {MAX_TOKEN_BYTES:,} bytes")

    def place(self, line: int) -> str:
        return f"{self.path}:{line}" if line else self.path

    def error(self, line: int, cause: str) -> InputError:
        """The error to raise for bad input on this line."""
        return InputError(f"{self.place(line)}: {cause}")

    def limit(self, line: int, cause: str) -> LimitError:
        """The error to raise for input that passes a limit on this line."""
        return LimitError(f"{self.place(line)}: {cause}")
