import errno
import gc
import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest
from numba.core import caching

from onps.automata.runtime import jit
from onps.automata.strategies import NESTED
from support.runtime import (
    assert_exact,
    interpreted,  # noqa: F401
    random_machine,
    random_words,
)

SMALL_JOB = """
import sys
from onps.automata import dyck
runner = dyck(2, symbol_weights={"c1": "1/2"}).compile()
runner.log_weights([["c1", "r1"] * 100] * 5)
runner.stream().feed(["c1", "r1"] * 500)
print("numba" in sys.modules)
"""


def test_a_small_job_does_not_import_numba():
    done = subprocess.run([sys.executable, "-c", SMALL_JOB], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("False\n", "")


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize("weights", ["rational", "tropical"])
def test_interpreted_and_native_code_give_the_same_bits(weights, monkeypatch):
    machine = random_machine(NESTED, 3, 2, weights=("1/3", "-2/7", "1e-90"))
    machine = machine.map_weights(lambda weight: weight, weights)
    words = [*random_words(NESTED, 5, 20), ["c1"] * 100 + ["r2"] * 100]

    def surprisals():
        return [machine.compile().stream().feed(word).tolist() for word in words]

    assert_exact(machine, words)
    before = surprisals()
    monkeypatch.setattr(jit, "_allowance", 0)
    assert surprisals() == before


@pytest.mark.usefixtures("interpreted")
def test_a_job_that_proves_large_goes_on_in_native_code(monkeypatch):
    from onps.automata.runtime.general import kernel

    machine = random_machine(NESTED, 9, 3, (1, 2, 3, -5))  # a sign keeps it on the general engine
    (word,) = random_words(NESTED, 1, 100)
    monkeypatch.setattr(jit, "_allowance", 2000)
    monkeypatch.setattr(jit, "_has_linker", False)
    stream = machine.compile().stream()
    assert not kernel.advance.is_loaded
    stream.feed(word)
    assert kernel.advance.is_loaded
    assert stream.log_weight == pytest.approx(machine.signed_log_weight(word)[1])


@pytest.mark.parametrize(("has_linker", "most"), [(False, 14_999), (True, 1_499)])
def test_one_job_is_given_a_share_of_the_allowance(monkeypatch, has_linker, most):
    monkeypatch.setattr(jit, "_allowance", 30_000)
    monkeypatch.setattr(jit, "_has_linker", has_linker)
    kernel = jit.Kernel(lambda: 0)
    assert kernel.sized(most + 1) is kernel
    assert kernel.sized(most) == kernel.interpreted


SOURCES = {
    "kernels": """
import sys
from onps.automata.runtime.jit import Kernel
from toy.constants import SCALE
from toy.near import near

@Kernel
def shifted(number):
    return number * SCALE + near()

print(shifted(1), int("numba" not in sys.modules))
""",
    "near": """
from onps.automata.runtime.jit import helper
from toy.far import far

near = helper(lambda: far())
""",
    "far": """
from onps.automata.runtime.jit import helper

far = helper(lambda: {offset})
""",
    "constants": "SCALE = {scale}",
}


def test_a_cached_kernel_loads_until_what_it_uses_changes(tmp_path):
    (tmp_path / "toy").mkdir()
    outputs = []
    for offset, scale in (1, 1), (1, 1), (20, 1), (20, 300):
        for name, source in SOURCES.items():
            path, text = tmp_path / "toy" / f"{name}.py", source.format(offset=offset, scale=scale)
            if not path.exists() or path.read_text() != text:
                path.write_text(text)
        command = [sys.executable, "-c", "import toy.kernels"]
        outputs.append(subprocess.check_output(command, cwd=tmp_path, text=True).strip())
    assert outputs == ["2 0", "2 1", "21 0", "320 0"]


def test_a_kernel_runs_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr(caching.CacheImpl, "_locator_classes", [])
    kernel = jit.allocating()(lambda number: number + 1)
    assert kernel(1) == 2
    assert kernel._dispatcher.native.stats.cache_path is None


MARK = 0x1234_5678_9ABC


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Makes a kernel that needs Numba as a new process would, with `tmp_path` for its cache."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    return lambda: jit.allocating()(lambda number: number + MARK)


def rewrite(change):
    return lambda file: file.write_bytes(change(file.read_bytes()))


DAMAGE = {
    "emptied": rewrite(lambda data: b""),
    "truncated": rewrite(lambda data: data[: len(data) // 2]),
    "flipped": rewrite(lambda data: data.replace(MARK.to_bytes(6, "little"), b"\1" * 6) + b" "),
    "unreadable": lambda file: (file.unlink(), file.symlink_to(file.name)),
}


@pytest.mark.parametrize("suffix", ["nbi", "nbc", "crc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_one_miss(fresh, tmp_path, damage, suffix):
    fresh()(1)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    DAMAGE[damage](file)
    for hits in (0, 1):
        kernel = fresh()
        assert (kernel(1), len(kernel._dispatcher.native.stats.cache_hits)) == (MARK + 1, hits)
    assert gc.isenabled()


def test_a_full_cache_is_a_miss_until_there_is_room(fresh, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", full)
        kernel = fresh()
        assert (kernel(1), kernel(0.5)) == (MARK + 1, MARK + 0.5)
    for hits in (0, 2):
        kernel = fresh()
        assert (kernel(1), kernel(0.5)) == (MARK + 1, MARK + 0.5)
        assert len(kernel._dispatcher.native.stats.cache_hits) == hits


def test_a_cache_that_is_damaged_while_in_use_is_a_miss(fresh, tmp_path):
    kernel = fresh()
    kernel(1)
    DAMAGE["emptied"](*tmp_path.rglob("*.nbi"))
    assert kernel(0.5) == MARK + 0.5


def test_only_kernels_are_cached():
    layers = Path(jit.__file__).parents[2]
    caching_files = [
        f.name for f in layers.glob("[aefp]*/**/*.py") if b"cache=True" in f.read_bytes()
    ]
    assert caching_files == ["dispatcher.py"]
