"""Object files: where they are kept, and how llvmlite links one into this process."""

import ctypes
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np

from onps.automata.errors import InputError
from onps.automata.files import write_atomically

ENTRY = "entry"

_PROTOTYPE = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.py_object)
_libraries: list[Any] = []  # the code lives as long as these do


def host() -> str:
    """All that an object file depends on, apart from its source."""
    return f"{llvm.get_process_triple()} {_processor()} {llvmlite.__version__} {np.__version__}"


@cache
def _processor() -> tuple[str, str]:
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot tell on this system
        features = ""
    return llvm.get_host_cpu_name(), features


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(*_processor(), opt=3, reloc="pic", codemodel="small")


@cache
def _linker() -> Any:
    return llvm.create_lljit_compiler(target_machine(), use_jit_link=True, suppress_errors=True)


def link(code: bytes) -> Callable[[Any, Any], Any] | None:
    """The entry of an object file, or None if this process lacks a function that it calls."""
    builder = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
    try:
        library = builder.export_symbol(ENTRY).link(_linker(), os.urandom(8).hex())
    except RuntimeError:
        return None
    _libraries.append(library)
    return _PROTOTYPE(library[ENTRY])


def _folders(source: Path) -> Iterator[Path]:
    """Where the code of a source file may be kept, best first."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen, "onps")
        return
    yield source.parent / "__pycache__"
    import platformdirs

    yield platformdirs.user_cache_path("onps") / "kernels"


def _checksum(code: bytes) -> bytes:
    return zlib.crc32(code, 1).to_bytes(4)


def read(source: Path, name: str) -> bytes | None:
    """The stored code of this name, unless it is missing or damaged."""
    for folder in _folders(source):
        with suppress(OSError):
            data = (folder / name).read_bytes()
            if data[:4] == _checksum(data[4:]):
                return data[4:]
    return None


def write(source: Path, name: str, code: bytes) -> None:
    """Stores code in the first folder that takes it, if any does."""
    for folder in _folders(source):
        with suppress(OSError, InputError):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / name).unlink(missing_ok=True)
            write_atomically(folder / name, _checksum(code) + code)
            return
