"""The contents of a machine's file, which is packed with gzip if its name ends in `.gz`."""

import gzip
import zlib
from collections.abc import Callable, Mapping
from typing import TypeVar

from onps.automata.errors import InputError, errors_in
from onps.automata.files import decode, open_input, read_limited, write_together

_Content = TypeVar("_Content")


def read(file: str) -> bytes:
    """All the bytes, unpacked."""
    with open_input(file) as stream:
        try:
            return read_limited(gzip.GzipFile(fileobj=stream) if _is_packed(file) else stream, file)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{file}: cannot unpack it: {error}") from None


def parse(file: str, parser: Callable[[str], _Content]) -> _Content:
    """What the parser makes of the file's UTF-8 text."""
    text = decode(read(file), file)
    with errors_in(file):
        return parser(text)


def write(file: str, content: bytes, companions: Mapping[str, str | None] | None = None) -> None:
    """Write the file and, by their extensions, the texts beside it: all of them or none."""
    packed = gzip.compress(content, mtime=0) if _is_packed(file) else content
    beside = {file + extension: text for extension, text in (companions or {}).items()}
    write_together({file: packed, **beside})


def _is_packed(file: str) -> bool:
    return file.lower().endswith(".gz")
