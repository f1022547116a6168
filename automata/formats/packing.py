"""The contents of a machine's file, which is packed with gzip if its name ends in `.gz`."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from onps.automata.errors import InputError, LimitError
from onps.automata.files import MAX_FILE_BYTES, open_input, write_atomically

_Content = TypeVar("_Content")


def read(file: str) -> bytes:
    """All the bytes, unpacked. Memory is taken as they come."""
    data = bytearray()
    with open_input(file) as stream:
        source = gzip.GzipFile(fileobj=stream) if _is_packed(file) else stream
        try:
            while len(data) <= MAX_FILE_BYTES and (chunk := source.read(1 << 20)):
                data += chunk
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{file}: cannot unpack it: {error}") from None
    if len(data) > MAX_FILE_BYTES:
        raise LimitError(f"{file}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return bytes(data)


def parse(file: str, parser: Callable[[str], _Content]) -> _Content:
    """What the parser makes of the file's UTF-8 text."""
    try:
        text = read(file).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}:{line}: not UTF-8 text; save the file as UTF-8") from None
    with errors_in(file):
        return parser(text)


def write(file: str, content: bytes) -> None:
    """Write the file atomically."""
    write_atomically(file, gzip.compress(content, mtime=0) if _is_packed(file) else content)


@contextmanager
def errors_in(file: str) -> Iterator[None]:
    """Put the file's name before the message of an error."""
    try:
        yield
    except (InputError, LimitError) as error:
        raise type(error)(f"{file}: {error}") from None


def _is_packed(file: str) -> bool:
    return file.lower().endswith(".gz")
