import itertools
import os
import tracemalloc
from functools import partial

import pytest

from onps.automata import InputError, LimitError, dyck, files, load, save
from onps.automata.files import read_text, write_atomically


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    target = tmp_path / "out"
    target.write_text("old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(target, "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_write_keeps_the_link_and_the_mode(tmp_path):
    target, link = tmp_path / "out", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to(target)
    write_atomically(link, "new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_text_that_is_not_utf8_is_named_with_its_line(tmp_path):
    (tmp_path / "in").write_bytes("a\né".encode("latin-1"))
    with pytest.raises(InputError, match="in:2: not UTF-8"):
        read_text(tmp_path / "in")


def test_a_small_file_takes_little_memory_and_a_large_one_is_refused(tmp_path, monkeypatch):
    (tmp_path / "in").write_text("small")
    tracemalloc.start()
    text, (_, peak) = read_text(tmp_path / "in"), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (text, peak < 10**7) == ("small", True)
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 4)
    with pytest.raises(LimitError, match="limit of 4 bytes"):
        read_text(tmp_path / "in")


def test_a_write_protected_file_is_kept(tmp_path):
    (tmp_path / "out").touch(0o444)
    with pytest.raises(InputError, match="out: cannot write it: the file is write-protected"):
        write_atomically(tmp_path / "out", "new")
    assert (tmp_path / "out").read_text() == ""


def test_an_input_is_protected_only_inside_the_block(tmp_path):
    path = tmp_path / "machine.json"
    save(dyck(1), path)
    with files.protecting_inputs(), pytest.raises(InputError, match="one of the inputs"):
        files.protect([path], [path])
    save(load(path), path)
    assert load(path) == dyck(1)


@pytest.mark.parametrize("error", [OSError(28, "No space left on device"), KeyboardInterrupt()])
@pytest.mark.parametrize("failing", range(9))
def test_several_files_are_replaced_together_whichever_step_fails(
    tmp_path, monkeypatch, failing, error
):
    steps = itertools.count()

    def fallible(function, *arguments):
        if next(steps) == failing:
            raise error
        return function(*arguments)

    before, after = {"a": "1", "stale": "2", "c": "3"}, {"a": "4", "new": "5", "c": "6"}
    for name, text in before.items():
        (tmp_path / name).write_text(text)
    for name in ("fsync", "replace"):
        monkeypatch.setattr(os, name, partial(fallible, getattr(os, name)))
    monkeypatch.chdir(tmp_path)
    with pytest.raises((InputError, KeyboardInterrupt)):
        files.write_together({"stale": None, **after})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == before
    files.write_together({"stale": None, "absent": None, **after})
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == after


def test_arcs_are_not_written_without_their_table(tmp_path):
    (tmp_path / "m.att").write_text("old")
    (tmp_path / "m.att.syms").mkdir()
    with pytest.raises(InputError, match=r"m\.att\.syms"):
        save(dyck(1), tmp_path / "m.att")
    assert (tmp_path / "m.att").read_text() == "old"
