"""Reading inputs and writing outputs. The path `-` is standard input or standard output."""

import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedIOBase, BytesIO
from pathlib import Path
from typing import BinaryIO, TextIO

from onps.automata.errors import InputError, LimitError

PathLike = str | os.PathLike[str]

MAX_FILE_BYTES = 1 << 30
"""The largest file that is read whole: a machine or a certificate. Documents are streamed."""

NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"

_inputs: list[dict[tuple[int, int], PathLike]] = []
"""For each open `protecting_inputs` block, the names of its inputs by device and inode."""


@contextmanager
def protecting_inputs() -> Iterator[None]:
    """Until this block ends, a file that is read in it cannot be written, under any name."""
    _inputs.append({})
    try:
        yield
    finally:
        _inputs.pop()


def protect(inputs: Iterable[PathLike] = (), outputs: Iterable[PathLike] = ()) -> None:
    """Count these files as read, and refuse any output that is an input or is write-protected.

    Reading and writing do this themselves. Call it for files that only other processes will open,
    or to refuse an output before a long job.
    """
    known = _inputs[-1] if _inputs else {}
    for path in inputs if _inputs else ():
        input_size(path)
    for path in outputs:
        if status := _regular_file(path, sys.stdout):
            if name := known.get((status.st_dev, status.st_ino)):
                raise InputError(f"{path}: the output is one of the inputs ({name}); name another")
            is_writable = status.st_mode & 0o222 and os.access(path, os.W_OK)
            if not is_writable and descriptor(path) is None:
                raise InputError(f"{path}: cannot write it: the file is write-protected")


def input_size(path: PathLike) -> int | None:
    """The size of an input if it is a regular file, which then counts as read."""
    if not (status := _regular_file(path, sys.stdin)):
        return None
    if _inputs:
        _inputs[-1][status.st_dev, status.st_ino] = "on standard input" if path == "-" else path
    return status.st_size


def _regular_file(path: PathLike, standard: TextIO) -> os.stat_result | None:
    """This and `open_input` avoid `pathlib`, which takes longer than reading a small file does."""
    with suppress(OSError):
        status = os.fstat(standard.fileno()) if os.fspath(path) == "-" else os.stat(path)  # noqa: PTH116
        return status if stat.S_ISREG(status.st_mode) else None
    return None


def descriptor(path: PathLike) -> int | None:
    """The open file that an output stands for, as `-`, `/dev/stdout` and `/dev/fd/1` do for 1."""
    link = Path(path)
    with suppress(OSError):  # `readlink` fails at the end of a chain of links
        for _ in range(40):  # or the chain is a circle
            if link.name.isdecimal() and os.path.realpath(link.parent) == os.path.realpath(
                "/dev/fd"
            ):
                return int(link.name)
            link = link.parent / link.readlink()
    return 1 if os.fspath(path) == "-" else None


@contextmanager
def open_input(path: PathLike) -> Iterator[BinaryIO]:
    """Open a file for reading bytes, or say why that cannot be done."""
    protect([path])
    if os.fspath(path) == "-":
        yield sys.stdin.buffer
        return
    try:
        stream = open(path, "rb")  # noqa: PTH123, SIM115 - errors of the caller must pass through
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from None
    with stream:
        yield stream


def read_start(path: PathLike, size: int) -> bytes | None:
    """A regular file's first bytes, if it can be read. A file object would take twice as long."""
    with suppress(OSError):
        file = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            return os.read(file, size)
        finally:
            os.close(file)
    return None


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


def with_line_feeds(text: str) -> str:
    """The text with a line feed for each line end of Windows, or of the old Mac OS."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Write a file so that it holds either all of the new content or what it held before."""
    write_together({os.fspath(path): content})


def write_together(contents: Mapping[str, str | bytes | None]) -> None:
    """Replace all of these files, or else none. A path whose content is None is removed."""
    protect(outputs=contents)
    written = [path for path in contents if contents[path] is not None]
    drafts, old, path = {}, [], ""
    try:
        with ExitStack() as undo:
            for path, content in contents.items():
                data = content.encode() if isinstance(content, str) else content
                is_special = Path(path).exists() and not Path(path).is_file()
                if is_special or descriptor(path) is not None:
                    if data is None or len(written) > 1:
                        raise InputError(f"{path}: an output of several files needs regular files")
                    return _send(path, data)
                target = Path(path if data is None else os.path.realpath(path))
                drafts[path] = target, None if data is None else _draft(target, data, undo)
            for path in drafts:
                target, draft = drafts[path]
                if len(drafts) > 1 or not draft:  # one file alone needs no way back
                    if target.exists():
                        old.append(target.replace(_spare_name(target)))
                        undo.callback(old[-1].replace, target)
                    else:
                        undo.callback(target.unlink, missing_ok=True)
                if draft:
                    draft.replace(target)
            undo.pop_all()
        for file in old:
            file.unlink()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None


def _send(path: PathLike, data: bytes) -> None:
    """Write to a device, a pipe or an open file, which must be neither replaced nor emptied."""
    if os.fspath(path) == "-":
        sys.stdout.buffer.write(data)
        return
    sys.stdout.flush()
    number = descriptor(path)
    with open(path if number is None else os.dup(number), "wb") as stream:  # noqa: PTH123
        stream.write(data)


def _draft(target: Path, data: bytes, undo: ExitStack) -> Path:
    draft = _spare_name(target)
    with draft.open("xb") as stream:
        undo.callback(draft.unlink, missing_ok=True)
        if target.exists():
            shutil.copymode(target, draft)
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    return draft


def _spare_name(target: Path) -> Path:
    return target.with_name(f".onps-{os.urandom(8).hex()}")
