"""Reading small files together changes no model, score, report or error."""

import gzip
import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread
from unittest import mock

import pytest
from hypothesis import given, strategies as st

import onps
from onps.empirical.blocks import bulk
from onps.empirical.readers.json import JsonReader

GOOD = [
    b'{"a": 1, "b": ["x"]}',
    b'\xef\xbb\xbf{\r\n "a": "1",\r\n "b": [\r\n  2]\r\n}\r\n\r\n',
    b'\n\n{"b": [],\n"c": {"d": null}}',
    b"12",
    b'"text"',
    b' [{"a": 1}, {"a": 2, "b": []}]',
    b"[]",
    gzip.compress(b'{"a":\n true}'),
]
BAD = [b"", b" \n", b'{"a":', b"1}", b"1\x1e2", b"1\x1e", b'"a\x1eb"', b"1 2", b'"\xff"', b"-"]


def written(folder, contents):
    paths = [Path(folder, f"{number}.json") for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    return paths


def results(model, paths):
    found = []
    jobs = (
        lambda: [onps.fit(paths)],
        lambda: onps.score(model, paths),
        lambda: onps.scan(model, paths, all=True),
    )
    for job in jobs:
        try:
            found.extend(job())
        except onps.InputError as error:
            found.append(str(error))
    return found


@pytest.fixture(scope="module")
def model():
    return onps.fit([json.loads(GOOD[0])] * 50)


@given(st.lists(st.sampled_from(GOOD * 6 + BAD), min_size=2, max_size=8), st.integers(2, 8))
def test_the_results_are_those_of_one_file_at_a_time(model, contents, most):
    with TemporaryDirectory() as folder:
        paths = written(folder, contents)
        with mock.patch.object(bulk, "_MOST_FILES", most):
            together = results(model, paths)
        with mock.patch.object(bulk, "read_start", return_value=None):
            assert together == results(model, paths)


def test_small_files_take_one_scan_and_keep_their_own_lines(model, tmp_path):
    paths = written(tmp_path, [GOOD[0]] * 20 + [GOOD[1]])
    with mock.patch.object(JsonReader, "chunks", side_effect=AssertionError):
        (report,) = onps.scan(model, paths)
    assert report.document == str(paths[-1])
    assert sorted((each.line, each.path) for each in report.findings) == [(2, "/a"), (4, "/b/0")]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_among_them_is_read_once(model, tmp_path):
    *files, pipe = *written(tmp_path, GOOD[:2]), tmp_path / "pipe.json"
    os.mkfifo(pipe)
    Thread(target=pipe.write_bytes, args=GOOD[:1], daemon=True).start()
    first, _, last = onps.score(model, [*files, pipe])
    assert (last.name, last.log_weight) == (str(pipe), first.log_weight)
