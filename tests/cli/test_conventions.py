"""What all the commands do alike."""

import re
from importlib import import_module
from pkgutil import iter_modules

import pytest

from onps.automata import dyck, save
from onps.automata.budget import DEFAULT_BUDGET
from onps.cli import commands


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(dyck(1), "m.json")


def test_the_list_of_commands_cuts_no_summary_short(onps, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert not [line for line in onps("--help").out.splitlines()[1:] if line.endswith("...")]


def test_the_help_lists_every_command_once_under_its_purpose(onps):
    _, sections = onps("--help").out.split("Check the theory:\n")
    listed = re.findall(r"^  (\w+)", sections, re.M)
    modules = [f"{commands.__name__}.{module.name}" for module in iter_modules(commands.__path__)]
    declared = [name for module in modules for name in import_module(module).app.commands]
    assert sorted(listed) == sorted(declared)
    assert re.findall(r"^\w.*", sections, re.M) == ["Work with machines:", "Check data:"]


def test_the_help_gives_the_default_budget(onps):
    assert f"{DEFAULT_BUDGET:,}" in onps("rank", "--help").out


@pytest.mark.parametrize("json", [[], ["--json"]])
@pytest.mark.parametrize(
    "arguments",
    [
        ("dyck", 1, "-o"),
        ("convert", "m.json", "-o"),
        ("reduce", "m.json", "-o"),
        ("rank", "m.json", "--certificate"),
        ("equiv", "m.json", "m.json", "--certificate"),
        ("shannon", "H(A) >= 0", "--certificate"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_file_has_standard_output_to_itself(onps, arguments, json):
    result = onps(*arguments, "-", *json)
    assert result.json["format"].startswith("onps-")
    assert result.err.startswith("{") if json else result.err
