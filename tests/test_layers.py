"""Imports run one way, and the command starts without the heavy libraries."""

import ast
import importlib
import re
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BELOW = {
    "automata": set(),
    "formal": {"automata"},
    "proofs": {"automata", "formal"},
    "empirical": {"automata", "formal"},
    "cli": {"api", "automata", "formal", "proofs", "empirical"},
}


def imports(path, only_at_load=False):
    tree = ast.parse(path.read_bytes())
    for node in tree.body if only_at_load else ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


@pytest.mark.parametrize("layer", BELOW)
def test_a_layer_imports_only_those_below_it(layer):
    upward = [
        (path.name, name)
        for path in (ROOT / layer).rglob("*.py")
        for name in imports(path)
        if name[0] == "onps" and [*name, "api"][1] not in BELOW[layer] | {layer}
    ]
    assert upward == []


def dependencies(layer):
    """For each sub-package or module of a layer, the others that it imports, even on use."""
    parts = {path.stem for path in (ROOT / layer).iterdir()}
    graph = defaultdict(set)
    for path in (ROOT / layer).rglob("*.py"):
        place = path.relative_to(ROOT / layer)
        # A Machine's methods hand it on to the packages above, which they import on use.
        only_at_load = place == Path("core/machine.py")
        for name in imports(path, only_at_load):
            if name == ["onps", layer] and not only_at_load:
                assert not re.search(rf"(?<![\w.]){layer}\.\w", path.read_text("utf-8")), place
            elif name[:2] == ["onps", layer] and name[2:]:
                assert name[2] in parts, f"{place} goes through onps.{layer} itself"
                graph[Path(place.parts[0]).stem].add(name[2])
    return {part: needed - {part} for part, needed in graph.items()}


@pytest.mark.parametrize("layer", BELOW)
def test_sub_packages_form_no_circle(layer):
    graph = dependencies(layer)
    assert graph
    TopologicalSorter(graph).prepare()


def test_no_algorithm_asks_which_semiring_it_has():
    """It asks for a property, which a user's semiring can declare too."""
    named = r"(BOOLEAN|TROPICAL|RATIONAL|FLOAT|VITERBI)\b"
    comparison = re.compile(rf"(==|!=| is| is not|if [\w.]+ (not )?in) \(?{named}")
    files = [path for layer in BELOW for path in (ROOT / layer).rglob("*.py")]
    assert [path.name for path in files if comparison.search(path.read_text("utf-8"))] == []


def test_the_checker_imports_the_standard_library_alone():
    assert {
        name[0] for name in imports(ROOT / "automata" / "checker.py")
    } <= sys.stdlib_module_names


@pytest.mark.parametrize("layer", ["automata", "empirical"])
def test_every_name_that_loads_on_use_is_there(layer):
    for stub in (ROOT / layer).rglob("__init__.pyi"):
        package = importlib.import_module(".".join(["onps", *stub.parent.relative_to(ROOT).parts]))
        assert all(hasattr(package, name) for name in package.__all__)


HEAVY = {"numba", "llvmlite", "sympy", "z3", "galois", "scipy", "pydantic", "multiprocessing"}
JOBS = {
    "--help": {"numpy", "flint"},
    "convert a.grammar -o a.json": {"numpy", "rich"},
    "rank a.json --length 3 --certificate rank.json": {"numpy", "rich"},
    "check rank.json": {"numpy", "flint", "rich"},
    "equiv a.json a.grammar": {"numpy", "rich"},
    "mass a.grammar": {"rich"},
    "next a.grammar [": set(),
    "sample a.grammar": {"rich"},
    "fit a.jsonl -o model.json": {"flint", "rich"},
    "run model.json a.jsonl": {"flint", "rich", "numpy.ma"},
    "scan model.json a.jsonl": {"flint", "rich", "numpy.ma"},
}
"""Small jobs in order, and what else each does without."""


def test_small_jobs_load_no_heavy_library(tmp_path):
    (tmp_path / "a.grammar").write_text("%brackets '[' ']'\nL -> '[' L ']' L [1/4] | [3/4]\n")
    (tmp_path / "a.jsonl").write_text('{"a": [1, 2], "b": "c"}\n' * 5)
    command = [sys.executable, "-X", "importtime", "-c", "import onps.cli.app as a; a.main()"]
    for job, unused in JOBS.items():
        done = subprocess.run(
            [*command, *job.split()], cwd=tmp_path, capture_output=True, text=True
        )
        loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
        assert "click" in loaded
        assert (job, done.returncode, loaded & (HEAVY | unused)) == (job, 0, set())
