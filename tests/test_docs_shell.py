"""The manual's `sh` blocks, which take minutes and need data, run in a folder that has it."""

import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from support.stories import write_stories

DOCS = Path(__file__).parents[1] / "docs"
BLOCKS = {
    f"{page.stem}-{number}": block
    for page in sorted(DOCS.glob("*.md"))
    for number, block in enumerate(
        re.findall(r"^```sh\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)
    )
}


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
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "HOME": str(home), "OMP_NUM_THREADS": "1"}
    with (home / "log").open("w") as log:
        shell = subprocess.Popen(
            ["bash", "-ec", BLOCKS[name]],
            cwd=home,
            env=environment,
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
