"""What a real process does when its surroundings fail."""

import os
import signal
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path

import pytest

from onps.cli import app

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
    monkeypatch.setattr("onps.dyck", None)
    with pytest.raises(SystemExit) as stop:
        app.main(["dyck", "1", "-o", "-"])
    assert stop.value.code == 3
    assert "internal error: TypeError" in capsys.readouterr().err


def test_an_interrupt_while_the_commands_load_is_quiet():
    hook = "def hook(event, what):\n if event == 'import' and what[0] == 'click':\n"
    code = f"import sys\n{hook}  raise KeyboardInterrupt\nsys.addaudithook(hook)\n{COMMAND[-1]}"
    done = subprocess.run([*COMMAND[:-1], code, "-h"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
def test_an_interrupt_while_workers_start_is_quiet_and_writes_nothing(tmp_path):
    psutil = pytest.importorskip("psutil")
    (tmp_path / "a.xml").write_text("<a>" + "<b/>" * 300_000 + "</a>")
    listening = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    arguments = ["fit", *["a.xml"] * 200, "-o", "model.json", "--workers", "2"]
    with subprocess.Popen(
        [*COMMAND[:-1], listening + COMMAND[-1], *arguments],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as job:
        children = psutil.Process(job.pid).children
        while job.poll() is None and all(each.cpu_times().user < 0.08 for each in children()):
            time.sleep(0.01)
        os.killpg(job.pid, signal.SIGINT)
        assert "Traceback" not in job.communicate()[1]
    assert (job.returncode, [file.name for file in tmp_path.iterdir()]) == (130, ["a.xml"])


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_a_closed_standard_stream_is_an_empty_one():
    command = ["sh", "-c", '"$@" <&- >&-', "sh", *COMMAND, "run", "-", "words.txt"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "not valid JSON" in done.stderr) == (2, True)


@pytest.fixture
def shell(tmp_path, monkeypatch, onps):
    """Runs `onps` and the rest of a line in a shell, in a folder that holds a few machines."""
    if sys.platform == "win32":
        pytest.skip("needs a POSIX shell")
    monkeypatch.chdir(tmp_path)
    for name in ("m.json", "m.att"):
        onps("dyck", 1, "-o", name)
    Path("soft.dot").symlink_to("m.json")
    Path("hard.json").hardlink_to("m.json")
    return lambda line: subprocess.run(
        ["sh", "-c", f'"$@" {line}', "sh", *COMMAND], capture_output=True, text=True
    )


@pytest.mark.parametrize(
    "line",
    [
        "convert m.json -o ./m.json",
        "convert m.json -o hard.json",
        "convert - -o m.json < m.json",
        "convert m.json -o - >> m.json",
        "draw m.json -o soft.dot",
        "equiv m.json m.json --certificate m.json",
        "convert m.att --to onps -o m.att.syms",
    ],
)
def test_no_command_replaces_its_input(shell, tmp_path, line):
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    done = shell(line)
    assert (done.returncode, "one of the inputs" in done.stderr) == (2, True)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("output", "moves_the_report"),
    [
        ("/dev/stdout >> log", True),
        ("/dev/fd/3 >> log 3>&1", True),
        ("/dev/fd/3 3>> log", False),
        ("/dev/stderr 2>> log", False),
    ],
)
def test_an_open_file_is_appended_to(shell, output, moves_the_report):
    Path("log").write_text("earlier\n")
    done = shell(f"convert m.json --json -o {output}")
    assert Path("log").read_text() == "earlier\n" + Path("m.json").read_text()
    assert '"states"' in (done.stderr if moves_the_report else done.stdout)


def test_the_version(onps):
    assert onps("--version") == (0, f"onps {version('onps')}\n", "")


def test_on_windows_inputs_are_globs_and_an_exclusion_is_a_pattern(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("test1.py", "test2.py"):
        Path(name).touch()
    seen = []
    monkeypatch.setattr(app, "_run", seen.extend)
    monkeypatch.setattr(sys, "argv", ["onps", "fit", "*.py", "--exclude", "test*"])
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit):
        app.main()
    assert seen == ["fit", "test1.py", "test2.py", "--exclude", "test*"]
