import pickle
from pathlib import Path

import pytest

from onps.automata import InputError
from onps.empirical.readers import read, sources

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
