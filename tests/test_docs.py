"""The manual's examples run as written and use public names, and its links lead somewhere."""

import importlib
import re
import subprocess
import sys

import pytest

from support.manual import DOCS, ROOT, blocks, environment

PAGES = [ROOT / "README.md", *DOCS]


def run(command, folder):
    variables = environment(MPLBACKEND="agg")
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_blocks(page, tmp_path):
    script = "\n".join(blocks(page, "python"))
    if "pynini" in script:
        pytest.importorskip("pynini")
    done = run([sys.executable, "-c", script], tmp_path)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_console_blocks(page, tmp_path):
    """A command may answer "no" (1) or "undecided" (3); it may not be refused or crash.

    It must print the lines that follow it on the page.
    """
    sessions = "".join(blocks(page, "console"))
    for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", sessions, re.M):
        done = run(["bash", "-c", command], tmp_path)
        assert done.returncode in (0, 1, 3), (command, done.stderr)
        assert not re.search("Traceback|internal error", done.stderr), (command, done.stderr)
        assert " ".join(shown.split()) in " ".join((done.stdout + done.stderr).split()), command


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.name)
def test_examples(script, tmp_path):
    done = run([sys.executable, script], tmp_path)
    assert done.returncode == 0, done.stderr
    assert done.stdout


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_relative_links_resolve(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), (file, anchor)


PUBLIC = dict(re.findall(r"^\| `(onps[\w.]*)` \|([^|]*)", prose(ROOT / "docs" / "api.md"), re.M))


@pytest.mark.parametrize("module", PUBLIC)
def test_the_reference_and_the_examples_use_public_names(module):
    code = [block for page in PAGES for block in blocks(page, "python")]
    code += [script.read_text("utf-8") for script in (ROOT / "examples").glob("*.py")]
    imports = re.findall(r"^from (onps\S*) import (.*?)(?: as \w+)?$", "".join(code), re.M)
    assert {source for source, _ in imports} <= {*PUBLIC, "onps.formal"}
    names = re.findall(r"`(\w+)`", PUBLIC[module])
    names += (name for source, line in imports if source == module for name in line.split(", "))
    exported = importlib.import_module(module).__all__
    assert [
        name for name in names if name not in exported and f"{module}.{name}" not in PUBLIC
    ] == []
