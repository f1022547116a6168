"""The examples of the manual and the scripts of `examples/` run as written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "MPLBACKEND": "agg"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_blocks(page, tmp_path):
    done = run([sys.executable, "-c", "\n".join(blocks(page, "python"))], tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_console_blocks(page, tmp_path):
    """A command may answer "no" (1) or "undecided" (3); it may not be refused or crash."""
    for command in re.findall(r"^\$ ((?:.*\\\n)*.*)", "".join(blocks(page, "console")), re.M):
        done = run(["bash", "-c", command], tmp_path)
        assert done.returncode in (0, 1, 3), (command, done.stderr)
        assert not re.search("Traceback|internal error", done.stderr), (command, done.stderr)


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_examples(script, tmp_path):
    done = run([sys.executable, script], tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout
