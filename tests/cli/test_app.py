"""What a real process does when its surroundings fail."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-P", "-c", "from onps.cli.app import main; main()"]
OUTPUTS = [
    ["dyck", "1", "-o", "-"],
    ["dyck", "2", "--depth", "9", "-o", "-"],
    ["orbits", "-B", "2"],
]


@pytest.mark.parametrize("arguments", OUTPUTS)
def test_a_closed_pipe_ends_it_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert (done.returncode, "Error" in done.stderr) == (141, False)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", OUTPUTS)
def test_a_full_disk_is_named(arguments):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*COMMAND, *arguments], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 2
    assert done.stderr.endswith("No space left on device\n")
    assert "Exception" not in done.stderr


def test_a_bug_is_not_the_answer_no(monkeypatch, capsys):
    from onps.cli.app import main

    monkeypatch.setattr("onps.automata.dyck", None)
    with pytest.raises(SystemExit) as stop:
        main(["dyck", "1", "-o", "-"])
    assert stop.value.code == 3
    assert "internal error: TypeError" in capsys.readouterr().err
