"""Kernels: Python functions that Numba compiles when, and only when, a job is worth it.

Importing Numba and loading a cached kernel costs as much as interpreting some thousands of steps,
and a first compilation far more. So a process interprets until it has spent that much, and
compiles from then on. Both run the same source, in the same IEEE arithmetic.
"""

import inspect
import sys
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

INTERPRETED_STEPS = 30_000
"""How many steps, of about one transition each, a process interprets before it compiles."""

_Function = TypeVar("_Function", bound=Callable[..., Any])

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
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._native: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        return (self._native or self._compile())(*arguments)

    def sized(self, steps: int) -> Callable[..., Any]:
        """The kernel for a job of this many steps: interpreted if it is small, else native.

        Interpreted, it sees its arrays as memoryviews, so it may only index and measure them.
        """
        global _allowance
        if self._native or not is_small(steps):
            return self
        _allowance -= steps
        return lambda *arguments: self._function(*map(_view, arguments))

    def _compile(self) -> Callable[..., Any]:
        import numba
        from numba.extending import register_jitable

        options = {"error_model": "numpy", "_nrt": False}
        with _lock:
            while _unregistered:
                register_jitable(forceinline=True, **options)(_unregistered.pop())
            if self._native is None:
                self._function.__qualname__ = _cache_name(self._function)
                native: Any = numba.njit(nogil=True, **options)(self._function)
                with suppress(RuntimeError):  # no folder is writable: each process compiles anew
                    native.enable_caching()
                    _skip_compiler_set_up(native._cache)
                self._native = native
            return self._native


def _cache_name(function: Any) -> str:
    """Numba notices a change to a kernel's own file alone, so the name covers what it compiles in.

    That is the source of each module whose functions it can reach, and their numeric constants.
    """
    package = function.__module__.partition(".")[0] + "."
    modules, checksum = [function.__module__], 0
    for module in map(sys.modules.__getitem__, modules):
        checksum = zlib.crc32(Path(inspect.getfile(module)).read_bytes(), checksum)
        for name, value in vars(module).items():
            if name.isupper() and isinstance(value, int | float):
                checksum = zlib.crc32(repr(value).encode(), checksum)
            is_function = hasattr(value, "__qualname__") and not isinstance(value, type)
            home = str(value.__module__) if is_function else ""
            if home.startswith(package) and home not in modules:
                modules.append(home)
    return f"{function.__name__}_{checksum:08x}"


def _skip_compiler_set_up(cache: Any) -> None:
    """Numba loads all its typing rules before it reads the cache, which is most of the wait.

    Code that allocates nothing needs none of them, and a compilation loads them itself. This is
    `Cache.load_overload` less that one line. Its names are private, so Numba's version is capped.
    """

    def load(signature: Any, context: Any) -> Any:
        with cache._guard_against_spurious_io_errors():
            return cache._load_overload(signature, context)

    cache.load_overload = load


def _view(argument: Any) -> Any:
    if isinstance(argument, tuple):
        parts = map(_view, argument)
        return argument._make(parts) if hasattr(argument, "_make") else tuple(parts)
    return argument.data if isinstance(argument, np.ndarray) else argument
