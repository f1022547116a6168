"""Reading inputs and writing outputs. The path `-` is standard input or standard output."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import BinaryIO

from onps.automata.errors import InputError, LimitError

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 1 << 30
"""The largest file that is read whole: a machine or a certificate. Documents are streamed."""

NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"


@contextmanager
def open_input(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file for reading bytes, or say why that cannot be done."""
    if os.fspath(path) == "-":
        yield sys.stdin.buffer
        return
    try:
        stream = Path(path).open("rb")  # noqa: SIM115 - errors of the caller must pass through
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    with stream:
        yield stream


def read_limited(stream: BufferedIOBase | BinaryIO, path: PathLike) -> bytes:
    """The rest of a stream. It is read in blocks, since `read(n)` reserves all n bytes at once."""
    data = BytesIO()
    while block := stream.read(1 << 20):
        if data.tell() + len(block) > MAX_FILE_BYTES:
            raise LimitError(f"{path}: larger than the limit of {MAX_FILE_BYTES:,} bytes")
        data.write(block)
    return data.getvalue()


def read_text(path: PathLike) -> str:
    """The whole of a UTF-8 file, less any byte-order mark."""
    with open_input(path) as stream:
        return decode(read_limited(stream, path), path)


def decode(data: bytes, path: PathLike) -> str:
    """A file's bytes as UTF-8 text, less any byte-order mark."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: {NOT_UTF8}") from None


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Write a file so that it holds either all of the new content or what it held before."""
    data = content.encode() if isinstance(content, str) else content
    if os.fspath(path) == "-":
        sys.stdout.buffer.write(data)
        return
    target = Path(path)
    try:
        if target.exists() and not target.is_file():
            target.write_bytes(data)  # a device or a pipe must not be replaced
        else:
            _replace(target.resolve(), data)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".onps-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, draft)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
