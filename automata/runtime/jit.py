"""Kernels: Python functions that Numba compiles when, and only when, a job is worth it.

Loading a cached kernel costs as much as interpreting some thousands of steps, and a first
compilation far more. So a process interprets until it has spent that much, and compiles from then
on. Both run the same source, in the same IEEE arithmetic.

Importing Numba takes longer than most jobs, so it is imported only to compile. The code is kept as
an object file, which later processes link with llvmlite alone. A kernel goes through Numba's own
dispatcher and cache instead if it allocates, can raise, calls one of Numba's C helpers, or is given
something other than numbers, None, C-contiguous arrays and tuples of those.
"""

import inspect
import os
import sys
import threading
import zlib
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from onps.automata.collector import uncollected
from onps.automata.runtime.native.arguments import describe, expected, is_plain, walk

INTERPRETED_STEPS = 30_000
"""How many steps, of about one transition each, a process interprets before it compiles."""

# A job seldom comes alone, so it may take only one part in this many of the steps that are left.
# Most of the cost of the first kernel is the linker's, and later ones are cheap.
_SHARE, _LINKED_SHARE = 2, 20

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False}

_HARMLESS_SETTINGS = {"NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS", "NUMBA_THREADING_LAYER"}

_lock = threading.Lock()
_helpers: list[Callable[..., Any]] = []  # those that Numba has not yet been told of
_intrinsics: list[tuple[Callable[..., Any], Callable[..., Any]]] = []  # likewise
_allowance = INTERPRETED_STEPS
_has_linker = False


def is_small(steps: int) -> bool:
    """Whether a job of this many steps is better interpreted."""
    return steps < _allowance


def helper(function: _Function) -> _Function:
    """Lets kernels call a function, which stays plain Python for everyone else."""
    _helpers.append(function)
    return function


def intrinsic(
    typing: Callable[..., Any], interpreted: Callable[..., Any] | None = None
) -> Callable[..., Any]:
    """As `numba.extending.intrinsic`, but Numba is not imported until a kernel is compiled.

    `interpreted` does the same in Python, for the kernels that may be interpreted.
    """

    @wraps(typing)
    def stub(*arguments: Any) -> Any:
        if interpreted is None:
            raise NotImplementedError(f"{typing.__name__} runs only in native code")
        return interpreted(*arguments)

    _intrinsics.append((stub, typing))
    return stub


class Kernel:
    """Decorates a function of numbers and arrays. Calling it runs native code, without the GIL.

    The function allocates nothing, so that Numba need not count references: its caller passes
    in every buffer. The code is cached beside the source, or else in the user's cache folder,
    with a checksum. Any fault of the cache is a miss.
    """

    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        self._function, self._options = function, _OPTIONS | options
        self._entries: list[tuple[Callable[[Any, Any], Any], tuple[Any, ...]]] = []
        self._dispatcher: Callable[..., Any] | None = None

    @property
    def is_loaded(self) -> bool:
        """Whether this process has run the kernel as native code."""
        return bool(self._entries or self._dispatcher)

    def __call__(self, *arguments: Any) -> Any:
        entries = self._entries
        for entry, types in entries:
            if (result := entry(arguments, types)) is not NotImplemented:
                return result
        if self._dispatcher:
            return self._dispatcher(*arguments)
        with uncollected(), _lock:  # Numba's objects all stay alive
            if entries is self._entries:  # else another thread has just loaded some code
                self._load(arguments)
        return self(*arguments)

    def sized(self, steps: int) -> Callable[..., Any]:
        """The kernel for a job of this many steps: interpreted if it is small, else native.

        Interpreted, it sees its arrays as memoryviews, so it may only index and measure them.
        """
        global _allowance
        if self.is_loaded or not is_small(steps * (_LINKED_SHARE if _has_linker else _SHARE)):
            return self
        _allowance -= steps
        return self.interpreted

    def interpreted(self, *arguments: Any) -> Any:
        """Runs the function as Python, where it may also be given lists and unbounded integers."""
        return self._function(*map(_view, arguments))

    def _load(self, arguments: tuple[Any, ...]) -> None:
        """Adds the entry for these types of arguments, or else turns to Numba's dispatcher."""
        global _has_linker
        _has_linker = True
        if self._suits_object_file(arguments) and (entry := self._linked(arguments)):
            self._entries = [(entry, expected(arguments)), *self._entries]
        elif not self._dispatcher:
            from onps.automata.runtime.native.dispatcher import GuardedDispatcher

            _register()
            name = _cache_name(self._function)
            self._dispatcher = GuardedDispatcher(self._function, self._options, name)

    def _closure(self) -> tuple[Any, ...]:
        return tuple(cell.cell_contents for cell in self._function.__closure__ or ())

    def _suits_object_file(self, arguments: tuple[Any, ...]) -> bool:
        settings = {name for name in os.environ if name.startswith("NUMBA_")}
        return (
            os.name == "posix"
            and settings <= _HARMLESS_SETTINGS  # the others change the code, or how it is run
            and not self._options["_nrt"]
            and len(arguments) == self._function.__code__.co_argcount
            and all(map(is_plain, walk(arguments)))
            and all(isinstance(value, int | float | str | tuple) for value in walk(self._closure()))
        )

    def _linked(self, arguments: tuple[Any, ...]) -> Callable[[Any, Any], Any] | None:
        from hashlib import blake2b

        from onps.automata.runtime.native import objects

        options = {k: sorted(v) if isinstance(v, set) else v for k, v in self._options.items()}
        key: list[Any] = [objects.host(), options, self._closure(), *map(describe, walk(arguments))]
        key.append(self._function.__code__.co_firstlineno)
        key += sorted(map(Path.read_bytes, Path(objects.__file__).parent.glob("*.py")))
        digest = blake2b(repr(key).encode(), digest_size=8).hexdigest()
        source = Path(inspect.getfile(self._function))
        name = f"{source.stem}.{_cache_name(self._function)}.{digest}.kernel"
        code = objects.read(source, name)
        if code is None:
            from onps.automata.runtime.native.entry import compile_object

            _register()
            code = compile_object(self._function, self._options, arguments)
            objects.write(source, name, code)
        return objects.link(code) if code else None


def allocating(**options: Any) -> Callable[[Callable[..., Any]], Kernel]:
    """Decorates a kernel that makes arrays or lists of its own. The options are `numba.njit`'s."""
    return partial(Kernel, _nrt=True, **options)


def _register() -> None:
    """Tells Numba of the helpers and intrinsics that have been declared since it was last told."""
    from numba import extending

    options = _OPTIONS | {"forceinline": True}
    while _helpers:
        extending.register_jitable(**options)(_helpers.pop())
    while _intrinsics:
        stub, typing = _intrinsics.pop()
        extending.overload(stub, jit_options=options)(_calling(extending.intrinsic(typing)))


def _calling(function: Any) -> Callable[..., Any]:
    """An overload that, whatever the types, passes its arguments on to this function."""
    return lambda *arguments: lambda *arguments: function(*arguments)


def _cache_name(function: Any) -> str:
    """A name that changes with all that a kernel compiles in.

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
