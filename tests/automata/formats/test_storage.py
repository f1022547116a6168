import gzip
import subprocess
import sys

import pytest

from onps.automata import InputError, LimitError, dyck, load, save
from onps.automata.fitted import FittedModel


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["m.json", "m.json.gz", "m", "a#b.json", "M.ATT", "m.att.gz"])
def test_a_machine_is_loaded_as_it_was_saved(name):
    save(dyck(2), name)
    again = load(name, semiring="log")
    assert [again.weight(word.split()) for word in ("c1 c2 r2 r1", "c1 r2")] == [1, 0]


def test_a_fitted_model_stays_compact(onps, tmp_path):
    (tmp_path / "d.json").write_text('{"a": [1, 2]}')
    assert onps("fit", "d.json", "-o", "model.json").status == 0
    save(model := load("model.json"), "copy.json")
    assert isinstance(model, FittedModel)
    assert (tmp_path / "copy.json").read_text() == (tmp_path / "model.json").read_text()


def test_a_table_is_found_beside_the_file_or_named(tmp_path):
    (tmp_path / "lm.txt.gz").write_bytes(gzip.compress(b"\xef\xbb\xbf0 1 1 1\n1\n"))
    (tmp_path / "other").write_text("b 1")
    assert load("lm.txt.gz").alphabet.symbols == ("1",)
    (tmp_path / "lm.syms").write_text("a 1")
    assert load("lm.txt.gz").alphabet.symbols == ("a",)
    assert load("lm.txt.gz#symbols=other").alphabet.symbols == ("b",)
    assert load("lm.txt.gz", symbols="other").alphabet.symbols == ("b",)


def test_saving_leaves_other_tables_alone_and_no_stale_parentheses(tmp_path):
    (tmp_path / "m.syms").write_text("mine 1")
    save(dyck(1), "m.att")
    save(dyck(2, depth=1), "m.att")
    assert (tmp_path / "m.syms").read_text() == "mine 1"
    assert load("m.att").is_wfa and load("m.att").weight(["c2", "r2"])


@pytest.mark.parametrize(
    ("name", "content", "arguments", "message"),
    [
        ("m", b"0 1 a a", ["m"], "m: not a JSON object; for AT&T text"),
        ("m.fst", b"0 1 a a", ["m.fst"], "m.fst: not a binary FST"),
        ("m.att.gz", b"\x1f\x8b0 1 a a 0 1", ["m.att.gz"], "is damaged"),
        ("m.att.gz", gzip.compress(b"0 1 a a", mtime=0)[:-9], ["m.att.gz"], "is cut short"),
        ("m.att.gz", gzip.compress(b"0 1 \xe4", mtime=0), ["m.att.gz"], "gz:1: not UTF-8"),
        ("m.att", b"0", ["m.att#words.syms"], "cannot follow #words.syms"),
        ("m.att", b"0", ["m.att#symbols=gone"], "gone: cannot read it"),
        ("m.att", b"0", ["m.att#project=left"], "input or output"),
        ("m.att", b"0", ["m.att", "xml"], "unknown machine format 'xml'"),
        ("m.att", b"0", ["m.att", None, "real"], "log, tropical or boolean"),
        ("m.json", b"{}", ["m.json#name"], "takes no 'name'"),
        ("m.ats", b"", ["m.ats"], "m.ats: the file defines no"),
        ("m.ats", b"", ["gone.ats#name"], "gone.ats: cannot read it"),
    ],
)
def test_a_fault_is_named(tmp_path, name, content, arguments, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load(*arguments)


def test_unpacking_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("onps.automata.files.MAX_FILE_BYTES", 1_000)
    (tmp_path / "m.att.gz").write_bytes(gzip.compress(b"\n" * 5_000))
    with pytest.raises(LimitError, match="1,000 bytes"):
        load("m.att.gz")


def test_a_missing_extra_is_named_and_nothing_is_written(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pynini", None)
    with pytest.raises(InputError, match=r"pip install '\.\[pynini\]'"):
        save(dyck(1), "m.fst")
    assert list(tmp_path.iterdir()) == []


def test_our_own_file_loads_no_other_reader():
    save(dyck(1), "m.json")
    script = "import sys, onps.automata as a; a.load('m.json'); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    unwanted = {"numpy", "pynini", "aalpy", "onps.automata.formats.att", "onps.automata.fitted"}
    assert "onps.automata.formats.native" in done.stdout.split()
    assert not unwanted & set(done.stdout.split())
