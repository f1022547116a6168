import os
import tracemalloc

import pytest

from onps.automata import InputError, LimitError, files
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
