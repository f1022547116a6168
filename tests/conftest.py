import gc
import io
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from onps.cli.app import main

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=50, **_COMMON)
settings.register_profile("hunt", max_examples=2_000, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

SHARED = Path(os.environ.get("ONPS_SHARED", Path(__file__).parents[2] / "shared"))


def pytest_addoption(parser):
    parser.addoption("--remaining", action="store_true", help="leave out what passed last time")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--remaining"):
        passed = set(config.cache.get("onps/passed", []))
        items[:] = [item for item in items if item.nodeid not in passed]


def pytest_terminal_summary(terminalreporter, config):
    if hasattr(config, "cache") and not hasattr(config, "workerinput"):
        config.cache.set("onps/passed", [r.nodeid for r in terminalreporter.getreports("passed")])


@pytest.fixture(autouse=True)
def usual_garbage_collection():
    """The command collects rarely. Run in this process, it must not leave that to other tests."""
    thresholds = gc.get_threshold()
    yield
    gc.set_threshold(*thresholds)


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and reference values."""
    if not SHARED.is_dir():
        pytest.skip("needs the public data and reference values: set ONPS_SHARED to their folder")
    return SHARED


@pytest.fixture(scope="session")
def known(shared):
    """The reference values, by key."""
    answers = json.loads((shared / "reference" / "known-answers.json").read_text("utf-8"))
    return {key: entry["value"] for key, entry in answers.items()}


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def records(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def onps(capsys, monkeypatch):
    """Runs the command in this process: `onps("dyck", 2, "-o", path)`."""

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        result = Result(stop.value.code or 0, *capsys.readouterr())
        assert "internal error" not in result.err
        return result

    return run
