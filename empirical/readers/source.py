"""One input file, or a run of its lines, with the means to read it and to point into it."""

import io
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO, TextIO

from onps.automata.errors import InputError, LimitError
from onps.automata.files import NOT_UTF8 as NOT_UTF8, open_input

BLOCK_BYTES = 1 << 18
"""How much of a file a streaming reader takes at a time."""

MAX_TOKEN_BYTES = 1 << 26
"""The longest piece that a reader holds whole: a JSON key, an XML tag, a symbol, or a line of a
format that is read line by line."""


@dataclass(frozen=True)
class Source:
    """What a reader is given. It pickles, so another process can do the reading."""

    path: str
    """As the user wrote it. `-` is standard input."""
    format: str
    chars: bool = False
    """In the `words` format, whether each character is a symbol."""
    location: str | None = None
    """Where the file is, if `path` would not find it from here."""
    data: bytes | None = field(default=None, repr=False)
    """Stands in for the file's content, from `first_line` on."""
    first_line: int = 1

    @property
    def file(self) -> Path:
        """The path to use for finding the files beside this one."""
        return Path(self.location or self.path)

    def open(self) -> AbstractContextManager[BinaryIO]:
        if self.data is not None:
            return io.BytesIO(self.data)
        return open_input(self.location or self.path)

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

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line of UTF-8 text with its number, and without its line end."""
        with self.text() as text:
            bounded = iter(partial(text.readline, MAX_TOKEN_BYTES + 1), "")
            for number, line in enumerate(bounded, self.first_line):
                self.check_length(number, "line", len(line))
                self.check_text(number, line)
                yield number, line.removesuffix("\n")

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
