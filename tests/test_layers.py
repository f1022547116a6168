"""Imports run one way, and the command starts without the heavy libraries."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BELOW = {
    "automata": set(),
    "formal": {"automata"},
    "proofs": {"automata", "formal"},
    "empirical": {"automata", "formal"},
    "cli": {"automata", "formal", "proofs", "empirical"},
}


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


@pytest.mark.parametrize("layer", BELOW)
def test_a_layer_imports_only_those_below_it(layer):
    upward = [
        (path.name, name[1])
        for path in (ROOT / layer).rglob("*.py")
        for name in imports(path)
        if name[0] == "onps" and name[1] not in BELOW[layer] | {layer}
    ]
    assert upward == []


def test_the_checker_imports_the_standard_library_alone():
    assert {
        name[0] for name in imports(ROOT / "automata" / "checker.py")
    } <= sys.stdlib_module_names


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-c", "import onps.cli.app as a; a.main(['-h'])"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "sympy", "flint", "z3", "galois", "scipy", "lxml"}
