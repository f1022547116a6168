"""Numba's own dispatcher and cache, for the kernels that need Numba loaded to run."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import numba


class GuardedDispatcher:
    """Numba would run damaged code, so a checksum lies beside its files. Any fault is a miss."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any], name: str) -> None:
        function.__qualname__ = name  # which Numba names the files by
        self._function, self._options, self._signatures = function, options, 0
        self._checksum_file: Path | None
        try:
            self.native = self._dispatcher(cache=True)
            self._checksum_file = Path(self.native.stats.cache_path, f"{name}.crc")
            _discard_if_damaged(self._checksum_file)
        except (RuntimeError, OSError):  # no folder is writable: each process compiles anew
            self.native, self._checksum_file = self._dispatcher(cache=False), None

    def __call__(self, *arguments: Any) -> Any:
        native = self.native
        try:
            return native(*arguments)
        except (OSError, EOFError, UnpicklingError):  # the cache's, before the kernel could run
            self._checksum_file = None
            if len(native.signatures) == self._signatures:  # else it compiled, and could not save
                self.native = self._dispatcher(cache=False)
            return self.native(*arguments)
        finally:
            if len(native.signatures) != self._signatures:
                self._signatures = len(native.signatures)
                if self._checksum_file and native.stats.cache_misses:
                    with suppress(OSError):
                        self._checksum_file.write_bytes(_checksum(self._checksum_file))

    def _dispatcher(self, cache: bool) -> Any:
        return numba.njit(nogil=True, cache=cache, **self._options)(self._function)


def _cached_files(checksum_file: Path) -> list[Path]:
    """Numba's files for one kernel, which have its name in theirs."""
    files = (file for file in checksum_file.parent.iterdir() if checksum_file.stem in file.name)
    return sorted(file for file in files if file.suffix in (".nbi", ".nbc"))


def _checksum(checksum_file: Path) -> bytes:
    return b" ".join(b"%x" % zlib.crc32(file.read_bytes()) for file in _cached_files(checksum_file))


def _discard_if_damaged(checksum_file: Path) -> None:
    with suppress(OSError):
        if checksum_file.read_bytes() == _checksum(checksum_file):
            return
    for file in (*_cached_files(checksum_file), checksum_file):
        file.unlink(missing_ok=True)
