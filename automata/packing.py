"""Files that are packed with gzip, bzip2 or xz, as if they were not."""

import importlib
import io
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from onps.automata.errors import InputError
from onps.automata.files import PathLike

_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
SUFFIXES = tuple(_MODULES)

_BLOCK_BYTES = 1 << 16
_SIGNATURE = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
    rb"|(?P<zip>PK\x03\x04)|(?P<zstd>\x28\xb5\x2f\xfd)"
)


def unpacked(stream: BinaryIO, path: PathLike) -> io.BufferedReader:
    """The content of a stream, unpacked as it is read if its first bytes show that it is packed.

    Damaged data raises an `InputError` that names `path`. The caller still closes `stream`.

    >>> import gzip
    >>> unpacked(io.BytesIO(gzip.compress(b"a b")), "words.gz").read()
    b'a b'
    """
    if not isinstance(stream, io.BufferedReader):
        stream = joined(_blocks(stream))
    signature = _SIGNATURE.match(stream.peek())
    if not signature:
        return stream
    if signature.lastgroup in ("zip", "zstd"):
        cause = f"packed with {signature.lastgroup}; unpack it, or pack it with gzip, bzip2 or xz"
        raise InputError(f"{path}: {cause}")
    return joined(_unpack(stream, str(signature.lastgroup), path))


def is_packed(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(_SIGNATURE.match(file.read(16)))


def packed(content: bytes, path: PathLike) -> bytes:
    """What to write to this path: the content, packed if the path's suffix asks for that."""
    if not (module := _MODULES.get(Path(path).suffix.lower())):
        return content
    try:
        compress = importlib.import_module(module).compress
    except ImportError:
        raise InputError(f"{path}: this Python was built without {module}") from None
    return bytes(compress(content, mtime=0) if module == "gzip" else compress(content))


def plain_name(path: PathLike) -> Path:
    """The path less any packing suffix, so that `a.json.gz` has the extension `.json`."""
    file = Path(path)
    return file.with_suffix("") if file.suffix.lower() in SUFFIXES else file


def find_file(path: Path) -> Path | None:
    """The file at this path, or else a packed one beside it, if there is either."""
    ends = ("", *SUFFIXES, *map(str.upper, SUFFIXES))
    return next(filter(Path.is_file, (Path(f"{path}{end}") for end in ends)), None)


def joined(blocks: Iterable[bytes]) -> io.BufferedReader:
    """A stream that reads these blocks one after another."""
    return io.BufferedReader(_Blocks(blocks), _BLOCK_BYTES)


class _Blocks(io.RawIOBase):
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self.blocks = filter(None, blocks)
        self.rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self.rest or memoryview(next(self.blocks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self.rest = rest[:size], rest[size:]
        return size


def _blocks(stream: Any) -> Iterator[bytes]:
    """Where there is a `read1`, it gives what a pipe holds without waiting for a full block."""
    return iter(partial(getattr(stream, "read1", stream.read), _BLOCK_BYTES), b"")


def _unpack(stream: BinaryIO, packing: str, path: PathLike) -> Iterator[bytes]:
    # Python can be built without any of these modules, so each is imported only when needed.
    errors: tuple[type[Exception], ...] = (OSError,)
    try:
        if packing == "gzip":
            import gzip
            import zlib

            errors += (zlib.error,)
            yield from _blocks(gzip.GzipFile(fileobj=stream, mode="rb"))
        elif packing == "bzip2":
            import bz2

            yield from _members(stream, bz2.BZ2Decompressor)
        else:
            import lzma

            errors += (lzma.LZMAError,)
            yield from _members(stream, lzma.LZMADecompressor)
    except ImportError:
        raise InputError(f"{path}: this Python was built without {packing}; unpack it") from None
    except EOFError:
        raise InputError(f"{path}: its {packing} data is cut short") from None
    except errors as error:
        raise InputError(f"{path}: its {packing} data is damaged: {error}") from None


def _members(stream: BinaryIO, new_decompressor: Callable[[], Any]) -> Iterator[bytes]:
    """The content of each packed member in turn, as `cat` and parallel packers join them.

    `bz2.open` and `lzma.open` would take a later member that is damaged for the end of the file.
    """
    blocks, data = _blocks(stream), b""
    while data := data or next(blocks, b""):
        if not (data := data.lstrip(b"\0")):  # members may be padded
            continue
        decompressor = new_decompressor()
        while not decompressor.eof:
            if decompressor.needs_input and not (data := data or next(blocks, b"")):
                raise EOFError
            yield decompressor.decompress(data, _BLOCK_BYTES)
            data = b""
        data = decompressor.unused_data
