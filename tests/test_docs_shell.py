"""The manual's `sh` blocks, which take minutes and need data, run in a folder that has it."""

import os
import signal
import subprocess
from contextlib import suppress

import pytest

from support.manual import DOCS, blocks, environment
from support.stories import write_stories

BLOCKS = {f"{page.stem}-{i}": block for page in DOCS for i, block in enumerate(blocks(page, "sh"))}


@pytest.fixture
def home(tmp_path, shared):
    data = shared.resolve() / "data"
    for source in (data / "litbank", data / "gum", *data.glob("openfst/examples/**/wotw.*")):
        (tmp_path / source.name).symlink_to(source)
    write_stories(tmp_path / "novels", range(20))
    write_stories(tmp_path / "more", [500])
    (tmp_path / "corpus").mkdir()
    files = {
        "corpus/a.json": "[1]",
        "authors.tsv": "doc\tauthor\n" + "".join(f"story{i}\t{i // 2}\n" for i in range(20)),
        "sentences.txt": "the\n",
        "grammar.txt": "0 1 open open\n1\n",
        "words.syms": "<eps> 0\nopen 1\nclose 2\n",
        "parens.pairs": "1 2\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.skipif(not os.environ.get("CI"), reason="takes minutes: set CI=true to run it")
@pytest.mark.parametrize("name", BLOCKS)
def test_shell_block(name, home):
    if name.startswith("study"):
        pytest.importorskip("torch")
    with (home / "log").open("w") as log:
        shell = subprocess.Popen(
            ["bash", "-ec", BLOCKS[name]],
            cwd=home,
            env=environment(HOME=str(home), OMP_NUM_THREADS="1"),
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            status = shell.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)  # what the block left in the background
    assert status == 0, (home / "log").read_text()[-2000:]
