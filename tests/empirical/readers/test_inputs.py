import bz2
import gzip
import io
import lzma
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from onps.automata import InputError, save
from onps.empirical.fitting import fit
from onps.empirical.readers import read, read_source, sources

FILES = ["a/test/x.py", "a/z.py", "a.b/y.JSON", "b.xml", "latest/x.py", "notes.md", "test/x.py"]


@pytest.fixture
def found(tmp_path):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    return lambda *format, **options: [
        Path(source.path).relative_to(tmp_path).as_posix()
        for source in sources(tmp_path, *format, **options)
    ]


def test_a_folder_is_its_known_files_in_order(found):
    assert found() == [name for name in FILES if name != "notes.md"]
    assert found("xml") == ["b.xml"]
    assert found("trace") == ["a.b/y.JSON"]


def test_exclude_matches_whole_names_below_the_folder(found, tmp_path):
    assert found("python", exclude="test") == ["a/z.py", "latest/x.py"]
    assert found("python", exclude=["a/test/", "lat*"]) == ["a/z.py", "test/x.py"]
    assert found(exclude=["*.py", tmp_path.name]) == ["a.b/y.JSON", "b.xml"]


def test_bad_paths_are_named(found, tmp_path):
    with pytest.raises(InputError, match="no jsonl files"):
        found("jsonl")
    with pytest.raises(InputError, match="unknown format 'yaml'"):
        found("yaml")
    with pytest.raises(InputError, match=r"notes\.md: .*--format"):
        sources(tmp_path / "notes.md")
    with pytest.raises(InputError, match="missing: cannot read it"):
        sources(tmp_path / "missing")


def test_documents_stream_once_unless_they_are_kept(tmp_path):
    path = tmp_path / "rows.jsonl"
    path.write_text("1\n[]\n")
    first, second = pickle.loads(pickle.dumps(list(read(path))))
    assert [len(list(document)) for document in (second, first, second)] == [2, 1, 2]
    streamed = next(read(path))
    assert [event.label for event in streamed] == ["number"]
    with pytest.raises(InputError, match="has been read"):
        list(streamed)


def test_the_text_of_an_annotation_is_not_words_input(tmp_path):
    for name in ("book.ann", "book.txt", "list.txt"):
        (tmp_path / name).touch()
    assert [source.file.name for source in sources(tmp_path)] == ["book.ann", "list.txt"]


SAMPLES = {
    "a.txt": "a é\nb\n",
    "a.events": '{"symbol": "é"}\n',
    "a.json": '{"é": 1}',
    "a.jsonl": '{"é": 1}\n[]\n',
    "a.xml": "<é>b</é>",
    "a.py": "if é:\n    b\nc\n",
    "a.mrg": "(A é)",
}


def events(*arguments, **options):
    return [list(document) for document in read(*arguments, **options)]


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma)])
def test_packed_files_read_as_plain_ones(tmp_path, suffix, module):
    plain, packed = tmp_path / "plain", tmp_path / "packed"
    plain.mkdir(), packed.mkdir()
    book = {"book.txt": "Ann left\n", "book.ann": "MENTION\tT1\t0\t0\t0\t0\tAnn\tPER\tPROP\n"}
    for name, text in (SAMPLES | book).items():
        (plain / name).write_bytes(text.encode())
        (packed / f"{name}.{suffix}").write_bytes(module.compress(text.encode()))
    assert len(events(plain)) == 10
    assert events(packed) == events(plain)
    with ThreadPoolExecutor(2) as executor:
        assert fit(sources(packed), executor=executor) == fit(sources(plain))


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_named(tmp_path, name):
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(SAMPLES[name].encode())[:-4])
    with pytest.raises(InputError, match=f"{name}.gz: its gzip data is cut short"):
        events(tmp_path, skip_bad_lines=True)


def test_what_a_folder_leaves_out_is_counted(tmp_path):
    (tmp_path / ".git").mkdir()
    for name in ("a.json", "._a.json", ".git/b.json", "old.json", "notes.md", "c.json.zst"):
        (tmp_path / name).write_text('{"format": "csv"}')
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(b"{}"))
    (tmp_path / "link").symlink_to(tmp_path)
    save(fit(read(tmp_path / "a.json")), tmp_path / "model.json")
    notes = Counter()
    assert [s.file.name for s in sources(tmp_path, exclude="old*", notes=notes)] == ["a.json"]
    assert notes == {
        "hidden_files": 2,
        "excluded_files": 1,
        "other_files": 2,
        "packed_copies": 1,
        "special_files": 1,
        "onps_files": 1,
    }
    assert len(events([tmp_path / "._a.json", tmp_path / "model.json", tmp_path / ".git"])) == 3


@pytest.mark.parametrize("name", SAMPLES)
def test_an_open_file_reads_as_its_path_and_stays_open(tmp_path, name):
    path, data = tmp_path / name, SAMPLES[name].encode()
    path.write_bytes(data)
    expected, format = events(path), sources(path)[0].format
    with path.open("rb") as binary, path.open(encoding="utf-8") as text:
        assert events([binary, text]) == expected * 2
        assert not (binary.closed or text.closed)
    for stream in (io.StringIO(SAMPLES[name]), io.BytesIO(data), io.BytesIO(gzip.compress(data))):
        assert events(stream, format) == expected
    with path.open("rb") as binary, ThreadPoolExecutor(2) as executor:
        assert fit(sources(binary), executor=executor) == fit(sources(path))


@pytest.mark.parametrize(
    ("format", "text"),
    [("xml", "<?xml version='1.0' encoding='latin-1'?><é/>"), ("python", "# coding: latin-1\né")],
)
def test_text_is_not_decoded_again(format, text):
    assert events(io.StringIO(text), format)[0][0].label == "é"


def test_an_open_file_that_cannot_be_read_says_why():
    with pytest.raises(InputError, match=r"<open file>: no extension tells .* give format="):
        sources(io.StringIO("[]"))
    with pytest.raises(InputError, match="not ascii text"):
        events(io.TextIOWrapper(io.BytesIO("é".encode()), "ascii"), "words")
    with io.StringIO("[]") as stream:
        later = read(stream, "json")
    with pytest.raises(InputError, match="closed before it was read"):
        list(later)


def test_the_counts_of_pieces_add_up():
    (log,) = sources(io.StringIO(), "jsonl", skip_bad_lines=True)
    notes, lines = Counter(), []
    for first_line, data in ((1, b"1\n{\n"), (3, b"}\n"), (4, b"x\n2\n")):
        piece = pickle.loads(pickle.dumps(replace(log, data=data, first_line=first_line)))
        lines += [document.line for document in read_source(piece, notes)]
    assert (lines, notes) == ([1, 5], {"bad_lines": 3})
