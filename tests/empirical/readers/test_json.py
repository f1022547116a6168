import json
from collections import Counter
from io import BytesIO
from unittest import mock

import pytest
from hypothesis import given, settings, strategies as st

from onps.automata import InputError, LimitError
from onps.empirical.readers import json as reader, read, source
from support.reading import documents, lines, small_pieces, spelled

keys = st.text('ab"\\\n é😀', max_size=3)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | keys,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=12,
)
texts = st.builds(
    json.dumps, values, indent=st.sampled_from([None, 1, "\t"]), ensure_ascii=st.booleans()
)


def by_the_standard_library(text):
    def walk(value):
        if isinstance(value, tuple):
            yield "call", "object"
            for key, inner in value:
                label = key.encode(errors="backslashreplace").decode() + ":"
                yield from [("call", label), *walk(inner), ("return", label)]
            yield "return", "object"
        elif isinstance(value, list):
            yield "call", "array"
            yield from (event for inner in value for event in walk(inner))
            yield "return", "array"
        else:
            kinds = {str: "string", bool: "boolean", type(None): "null"}
            yield "symbol", kinds.get(type(value), "number")

    return list(walk(json.loads(text, object_pairs_hook=tuple)))


def events(text, format="json"):
    return [[event[:2] for event in document] for document in documents(format, text)]


@given(texts, st.integers(3, 40))
def test_events_are_those_of_the_standard_library(text, size):
    whole = lines("json", text)
    with small_pieces(size):
        assert events(text) == [by_the_standard_library(text)]
        assert lines("json", text) == whole


@settings(max_examples=300)
@given(texts, st.integers(0), st.integers(0, 2), st.text('{}[],:"\\0-+.eEut \n\0', max_size=2))
def test_damaged_text_is_refused_exactly_when_the_standard_library_refuses(text, at, cut, added):
    at %= len(text) + 1
    text = text[:at] + added + text[at + cut :]
    try:
        expected = by_the_standard_library(text)
    except ValueError:
        with small_pieces(7), pytest.raises(InputError, match=r"input:\d+: not valid JSON"):
            events(text)
    else:
        assert events(text) == [expected]


@given(st.lists(values, max_size=4), st.integers(3, 40), st.sampled_from(["\n", "\r\n", " \n\n"]))
def test_each_line_of_json_lines_is_a_document(rows, size, end):
    with small_pieces(size):
        found = events(end.join(map(json.dumps, rows)), "jsonl")
    assert found == [by_the_standard_library(json.dumps(row)) for row in rows]


def test_the_numbers_that_python_writes():
    assert spelled("json", "[NaN,Infinity,-Infinity]") == ["<array .number .number .number >array"]


GOOD_LINES = [b'{"a": [1, "\xc3\xa9"]}', b"2", b"[]\r"]
BAD_LINES = [b'{"a": [1,', b'{"a', b'"\xe9"', b"\xc3", b"1 2", b"]", b"tru", b"-", b"\0\0"]


@given(st.lists(st.sampled_from([b"", *GOOD_LINES, *BAD_LINES])), st.integers(1, 60))
def test_bad_lines_are_skipped_whole_and_counted(rows, size):
    log, notes = BytesIO(b"\xef\xbb\xbf" + b"\n".join(rows)), Counter()
    with mock.patch.object(reader, "BLOCK_BYTES", size):
        kept = read(log, "jsonl", skip_bad_lines=True, notes=notes)
        found = {each.line: [event[:2] for event in each] for each in kept}
    good = {line: row for line, row in enumerate(rows, 1) if row in GOOD_LINES}
    assert found == {line: by_the_standard_library(row) for line, row in good.items()}
    assert notes["bad_lines"] == sum(row in BAD_LINES for row in rows)


def test_the_public_edge_cases_are_read(shared):
    found = {
        each.path: [event[:2] for event in each] for each in read(shared / "data/jsontestsuite")
    }
    assert len(found) == 95
    for path, seen in found.items():
        with open(path, encoding="utf-8") as file:  # noqa: PTH123
            assert seen == by_the_standard_library(file.read())


def test_lines_are_those_of_the_tokens():
    assert lines("json", '{\n"a":\n[1,\n2],\n"b": null\n}') == [1, 2, 3, 3, 4, 4, 4, 5, 5, 6, 6]


def test_values_of_any_size_and_a_byte_order_mark():
    text = f'\ufeff[{"9" * 10**6}, 1e{"9" * 100}, "{"é" * 10**6}"]\r\n'
    assert spelled("json", text) == ["<array .number .number .string >array"]
    assert spelled("json", '{"\\ud800 %":1}') == [
        "<object <\\ud800%20%25: .number >\\ud800%20%25: >object"
    ]


def test_depth_costs_no_recursion_and_has_a_limit(monkeypatch):
    deep = '{"a":[' * 300_000 + "]}" * 300_000
    assert sum(len(c.codes) for d in documents("json", deep) for c in d.chunks()) == 1_800_000
    monkeypatch.setattr(reader, "MAX_DEPTH", 4)
    assert events("[[[[]]]]")
    with pytest.raises(LimitError, match="input:2: nested deeper"):
        events("[[[[\n[]]]]]")
    with pytest.raises(InputError, match="expected a value"):
        events("[[[[x]]]]")


def test_a_key_has_a_limit(monkeypatch):
    monkeypatch.setattr(source, "MAX_TOKEN_BYTES", 50)
    with small_pieces(8), pytest.raises(LimitError, match="input:1: a key longer"):
        events('{"' + "k" * 100 + '":1}')


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("json", "", "1: .*expected a value, but found the end of the file"),
        ("json", "[1,\n2,\n]", "3: .*expected a value, but found ']'"),
        ("json", '{"a":1\n]', "2: .*expected ',' or '}', but found ']'"),
        ("json", "{'a':1}", "1: .*double quotes"),
        ("json", '["a\nb"]', "1: .*rest of a string, but found the end of the line"),
        ("json", '{"a', "1: .*rest of a string, but found the end of the file"),
        ("json", '"\\x"', "1: .*valid escape"),
        ("json", "[None]", "1: .*NaN or Infinity, but found 'o'"),
        ("json", "[-NaN]", "1: .*expected a digit"),
        ("json", "{}\n{}", "2: .*jsonl"),
        ("json", b'[\n"\xe9"]', "2: not UTF-8"),
        ("json", "[]".encode("utf-16"), "1: not UTF-8"),
        ("jsonl", "1\n[1,\n2]", "2: .*found the end of the line"),
        ("jsonl", "1\n\n1 2", "3: .*expected the end of the line"),
    ],
)
def test_errors_name_the_line_and_the_cause(format, text, message):
    with pytest.raises(InputError, match=f"^input:{message}"):
        events(text, format)
