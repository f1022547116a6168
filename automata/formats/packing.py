"""The contents of a machine's file, which may be packed with gzip, bzip2 or xz."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

from onps.automata.errors import InputError, errors_in
from onps.automata.files import decode, open_input, read_limited, write_together
from onps.automata.formats.signatures import FST_MAGIC, other_format
from onps.automata.packing import packed, unpacked

_Content = TypeVar("_Content")


def read(file: str) -> bytes:
    """All the bytes, unpacked."""
    with open_input(file) as stream:
        return read_limited(unpacked(stream, file), file)


@contextmanager
def reading(file: str) -> Iterator[bytes]:
    """All the bytes. If they are refused and are of a known format, the error names that."""
    data = read(file)
    try:
        yield data
    except InputError:
        if cause := other_format(data):
            raise InputError(f"{file}: {cause}") from None
        raise


def parse(file: str, parser: Callable[[str], _Content]) -> _Content:
    """What the parser makes of the file's UTF-8 text."""
    with reading(file) as data:
        if data.startswith(FST_MAGIC):
            raise InputError(f"{file}: this is a binary FST; give --machine-format fst")
        text = decode(data, file)
        with errors_in(file):
            return parser(text)


def write(file: str, content: bytes, companions: Mapping[str, str | None] | None = None) -> None:
    """Write the file and, by their extensions, the texts beside it: all of them or none."""
    beside = {file + extension: text for extension, text in (companions or {}).items()}
    write_together({file: packed(content, file), **beside})
