"""Kernels as object files: the entry's checks of types, the cache, and what is left to Numba."""

import math
import subprocess
import sys
import threading
from typing import Any, NamedTuple

import numba
import numpy as np
import pytest

from onps.automata.runtime.jit import Kernel
from onps.automata.runtime.native import entry


@pytest.fixture(autouse=True)
def compilations(tmp_path, monkeypatch):
    """Gives each test an empty cache, and lists the functions that it compiles."""
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    compiled, compile_object = [], entry.compile_object
    monkeypatch.setattr(
        entry, "compile_object", lambda *given: compiled.append(given[0]) or compile_object(*given)
    )
    return compiled


class Pair(NamedTuple):
    left: Any
    right: Any


class Swapped(NamedTuple):
    right: Any
    left: Any


def frozen(array):
    array.flags.writeable = False
    return array


def test_numbers_and_tuples_come_back_as_from_numba():
    kernel = Kernel(lambda value: value)
    values = [-(2**63), 0.1, True, None, np.uint64(2**64 - 1), np.int8(-3), np.float32(0.1)]
    values += [(), (1, 2), (1, 2, 3), (1, (np.False_, 2.5))]
    reference = numba.njit(lambda value: value)
    for value in values * 2:
        assert repr(kernel(value)) == repr(reference(value))
    assert kernel._dispatcher is None
    assert kernel(2**63) == 2**63  # too large for the entry that took the first value


def test_each_type_of_array_gets_its_own_code(compilations):
    kernel = Kernel(lambda pair: (pair.left.flat[pair.left.size - 1], pair.left.shape, pair.right))
    arrays = [np.arange(6), np.arange(6.0), np.arange(6, dtype=np.uint8), frozen(np.arange(6))]
    arrays += [np.arange(6).reshape(2, 3), np.arange(9)[2:6]]
    for array in arrays * 2:
        assert kernel(Pair(array, 7)) == kernel(Swapped(7, array)) == (5, array.shape, 7)
    assert (len(compilations), kernel._dispatcher) == (10, None)
    assert kernel(Pair(np.arange(12)[1:6:2], 7)) == (5, (3,), 7)
    assert kernel(Pair(np.arange(6).reshape(2, 3).T, 7)) == (5, (3, 2), 7)


def test_a_read_only_array_is_never_written():
    @Kernel
    def clear(array):
        array[0] = 0

    clear(written := np.ones(1))
    with pytest.raises(numba.TypingError):
        clear(kept := frozen(np.ones(1)))
    assert (written[0], kept[0]) == (0, 1)


def test_calls_keep_no_references():
    kernel, array = Kernel(lambda pair: (pair.right, len(pair.left))), np.ones(3)
    kernel(Pair(array, 1)), kernel(Pair(array, 1.0))
    watched = array, array.dtype, Pair, NotImplemented
    before = list(map(sys.getrefcount, watched))
    for _ in range(1000):
        result = kernel(Pair(array, 1))
    assert list(map(sys.getrefcount, watched)) == before
    assert sys.getrefcount(result) <= 2


def test_a_kernel_that_can_raise_does_so_and_is_tried_once(compilations):
    def checked(number):
        if number < 0:
            raise ValueError("negative")
        return number

    for kernel in Kernel(checked), Kernel(checked):
        assert kernel(1) == 1
        with pytest.raises(ValueError, match="negative"):
            kernel(-1)
    assert len(compilations) == 1


LARGE = np.arange(10**6)  # Numba compiles in the address of so large a constant


@pytest.mark.filterwarnings("ignore:Cannot cache")
def test_code_that_needs_this_process_is_not_stored(tmp_path):
    assert Kernel(lambda index: LARGE[index])(5) == 5
    assert Kernel(lambda number: math.frexp(number)[1])(8.0) == 4
    assert [file.stat().st_size for file in tmp_path.rglob("*.kernel")] == [4, 4]


def test_closures_are_cached_apart():
    def adder(step):
        return Kernel(lambda number: number + step)

    assert [adder(step)(1) for step in (1, 2, 1)] == [2, 3, 2]


def test_other_threads_run_beside_a_kernel():
    @Kernel
    def wait(flags, other):
        """`other` is the same array, which the optimiser cannot know."""
        for turn in range(10**10):
            other[turn & 1] = 1
            if flags[2]:
                return True
        return False

    flags = np.zeros(3, np.int64)
    assert wait(np.ones(3, np.int64), np.ones(3, np.int64))

    def answer():
        while not flags[0]:
            pass
        flags[2] = 1

    threading.Thread(target=answer).start()
    assert wait(flags, flags)


MARK = 0x1234_5678_9ABC


def marked(number):
    return number + MARK


DAMAGE = {
    "emptied": lambda data: b"",
    "zeroed": lambda data: bytes(4),
    "truncated": lambda data: data[: len(data) // 2],
    "flipped": lambda data: data.replace(MARK.to_bytes(6, "little"), b"\1" * 6) + b" ",
}


@pytest.mark.parametrize("damage", [*DAMAGE, "unreadable"])
def test_a_damaged_object_file_is_one_miss(damage, tmp_path, compilations):
    Kernel(marked)(1)
    (file,) = tmp_path.rglob("*.kernel")
    if damage in DAMAGE:
        file.write_bytes(DAMAGE[damage](file.read_bytes()))
    else:
        file.unlink()
        file.symlink_to(file.name)
    assert [Kernel(marked)(1), Kernel(marked)(1), len(compilations)] == [MARK + 1, MARK + 1, 2]


def test_a_kernel_runs_with_nowhere_to_write(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    assert Kernel(marked)(1) == MARK + 1


def test_numbas_settings_are_left_to_numba(monkeypatch, compilations):
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "0")
    assert (Kernel(marked)(1), compilations) == (MARK + 1, [])


LARGE_JOB = """
import sys
from onps.automata import dyck
runner = dyck(2, symbol_weights={"c1": "1/2"}).compile()
print(runner.log_weights([["c1", "r1"] * 50_000])[0], runner.stream().feed(["c1"] * 50_000).size)
print(dyck(2).compile().log_weights([["c1", "r1"] * 50_000])[0], "numba" in sys.modules)
"""


def test_a_large_job_imports_numba_only_to_compile():
    first, second = (
        subprocess.check_output([sys.executable, "-c", LARGE_JOB], text=True) for _ in range(2)
    )
    assert first.endswith("0.0 True\n")
    assert second == first.replace("True", "False")
