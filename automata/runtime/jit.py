"""Kernels: Python functions that Numba compiles when, and only when, a job is worth it.

Importing Numba and loading a cached kernel costs as much as interpreting some thousands of steps,
and a first compilation far more. So a process interprets until it has spent that much, and
compiles from then on. Both run the same source, in the same IEEE arithmetic.
"""

import gc
import inspect
import sys
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar

import numpy as np

INTERPRETED_STEPS = 30_000
"""How many steps, of about one transition each, a process interprets before it compiles."""

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False}

_lock = threading.Lock()
_unregistered: list[Callable[..., Any]] = []
_allowance = INTERPRETED_STEPS


def is_small(steps: int) -> bool:
    """Whether a job of this many steps is better interpreted."""
    return steps < _allowance


def helper(function: _Function) -> _Function:
    """Lets kernels call a function, which stays plain Python for everyone else."""
    _unregistered.append(function)
    return function


class Kernel:
    """Decorates a function of numbers and arrays. Calling it runs native code, without the GIL.

    The function allocates nothing, so that Numba need not count references: its caller passes
    in every buffer. The code is cached beside the source, or else in the user's cache folder.
    Numba would run damaged code, so a checksum lies beside its files. Any fault is a cache miss.
    """

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self._function, self._options = function, _OPTIONS | options
        self._native: Any = None
        self._checksum_file: Path | None = None
        self._signatures = 0

    def __call__(self, *arguments: Any) -> Any:
        native = self._native
        if native is None:
            # Numba loads a great many objects that all stay alive. Collecting them is wasted time.
            was_collecting = gc.isenabled()
            gc.disable()
            try:
                self._prepare()
                return self(*arguments)
            finally:
                if was_collecting:
                    gc.enable()
        try:
            return native(*arguments)
        except (OSError, EOFError, UnpicklingError):  # the cache's, before the kernel could run
            self._checksum_file = None
            if len(native.signatures) == self._signatures:  # else it compiled, and could not save
                self._native = self._dispatcher(cache=False)
            return self._native(*arguments)
        finally:
            if len(native.signatures) != self._signatures:
                self._signatures = len(native.signatures)
                if self._checksum_file and native.stats.cache_misses:
                    with suppress(OSError):
                        self._checksum_file.write_bytes(_checksum(self._checksum_file))

    def sized(self, steps: int) -> Callable[..., Any]:
        """The kernel for a job of this many steps: interpreted if it is small, else native.

        Interpreted, it sees its arrays as memoryviews, so it may only index and measure them.
        """
        global _allowance
        if self._native or not is_small(steps):
            return self
        _allowance -= steps
        return self.interpreted

    def interpreted(self, *arguments: Any) -> Any:
        """Runs the function as Python, where it may also be given lists and unbounded integers."""
        return self._function(*map(_view, arguments))

    def _dispatcher(self, cache: bool) -> Any:
        import numba

        return numba.njit(nogil=True, cache=cache, **self._options)(self._function)

    def _prepare(self) -> None:
        from numba.extending import register_jitable

        with _lock:
            while _unregistered:
                register_jitable(forceinline=True, **_OPTIONS)(_unregistered.pop())
            if self._native is None:
                name = self._function.__qualname__ = _cache_name(self._function)
                try:
                    native = self._dispatcher(cache=True)
                    self._checksum_file = Path(native.stats.cache_path, f"{name}.crc")
                    _discard_if_damaged(self._checksum_file)
                except (RuntimeError, OSError):  # no folder is writable: each process compiles anew
                    native, self._checksum_file = self._dispatcher(cache=False), None
                self._native = native


def allocating(**options: Any) -> Callable[[Callable[..., Any]], Kernel]:
    """Decorates a kernel that makes arrays or lists of its own. The options are `numba.njit`'s."""
    return partial(Kernel, _nrt=True, **options)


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


def _cache_name(function: Any) -> str:
    """Numba notices a change to a kernel's own file alone, so the name covers what it compiles in.

    That is the source of each module whose functions it can reach, and their numeric constants.
    """
    package = function.__module__.partition(".")[0] + "."
    modules, checksum = [function.__module__], zlib.crc32(sys.version.encode())
    for module in map(sys.modules.__getitem__, modules):
        checksum = zlib.crc32(Path(inspect.getfile(module)).read_bytes(), checksum)
        for name, value in vars(module).items():
            if name.isupper() and isinstance(value, int | float):
                checksum = zlib.crc32(repr(value).encode(), checksum)
            is_function = hasattr(value, "__qualname__") and not isinstance(value, type)
            home = str(value.__module__) if is_function else ""
            if home.startswith(package) and home not in modules:
                modules.append(home)
    return f"{function.__name__.strip('<>')}_{checksum:08x}"


def _view(argument: Any) -> Any:
    if isinstance(argument, tuple):
        parts = map(_view, argument)
        return argument._make(parts) if hasattr(argument, "_make") else tuple(parts)
    return argument.data if isinstance(argument, np.ndarray) else argument
