"""Imports run one way, and the command starts without the heavy libraries."""

import ast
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


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-c", "import onps.cli.app as a; a.main(['-h'])"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "numba", "sympy", "flint", "z3", "galois", "scipy", "lxml"}
