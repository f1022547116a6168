"""The machinery of `make mutants`, which is itself too slow to run here."""

import ast
import importlib
from pathlib import Path

import pytest


@pytest.fixture
def mutation(monkeypatch):
    """The package is no part of the installed one."""
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return lambda name: importlib.import_module(f"mutation.{name}")


def test_each_mutant_makes_one_change_and_guards_are_spared(mutation):
    source = "def f(x: 1):\n    if x < 0:\n        raise E(2)\n    return min(x + 3, x)"
    mutants = mutation("operators").mutants_of("m", source)
    assert [ast.unparse(mutant.apply(source)) for mutant in mutants] == [
        source.replace(*change) for change in (("min", "max"), ("+", "-"), ("3", "4"))
    ]


def test_each_explained_survivor_is_still_a_mutant(mutation):
    main = mutation("__main__")
    names = [mutant.name for mutant in main.all_mutants()]
    assert len(set(names)) == len(names)
    assert sorted(main.explanations().keys() - set(names)) == []


@pytest.mark.parametrize(
    ("survivors", "explained", "fault"),
    [(1, 1, ""), (1, 0, "is not explained"), (0, 1, "did not survive"), (2, 2, "below 95%")],
)
def test_what_fails_the_target(mutation, survivors, explained, fault):
    outcomes = {str(n): "survived" if n < survivors else "killed" for n in range(20)}
    reasons = {str(n): "why" for n in range(explained)}
    found = mutation("__main__").faults(outcomes, reasons, is_whole=True)
    assert [fault in each for each in found] == [True] * bool(fault)
