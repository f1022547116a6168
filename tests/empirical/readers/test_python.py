"""The Python reader has its own tokenizer. Here it meets that of the Python that runs the tests."""

import ast
import io
import sysconfig
import tokenize
import warnings
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from onps.automata import InputError, LimitError
from onps.empirical.readers import python as reader, python_scanner, source
from onps.formal.registers import chunks
from support.reading import documents, spelled

NAMED = {"NUMBER": "number", "STRING": "string", "NEWLINE": "newline"}
NAMED |= {"INDENT": "block", "DEDENT": "block"}
PAIRS = {bracket: pair for pair in ("()", "[]", "{}") for bracket in pair}


def by_tokenize(data):
    strings = 0  # from Python 3.12, an f-string has tokens inside it
    for token in tokenize.tokenize(io.BytesIO(data).readline):
        kind = tokenize.tok_name[token.type]
        if not strings and kind not in ("ENCODING", "COMMENT", "NL", "ENDMARKER"):
            label = "string" if kind.endswith("_START") else NAMED.get(kind, token.string)
            yield PAIRS.get(label, label), token.start[0]
        strings += kind.endswith("_START") - kind.endswith("_END")


@pytest.mark.parametrize("pattern", ["[a-d]*.py", "asyncio/*.py", "re/*.py", "token*.py"])
def test_the_standard_library_reads_as_tokenize_reads_it(pattern):
    files = list(Path(sysconfig.get_path("stdlib")).glob(pattern))
    assert files
    for data in map(Path.read_bytes, files):
        found = [(e.label, e.line) for each in documents("python", data) for e in each]
        assert found == list(by_tokenize(data))


@pytest.mark.parametrize(
    "string",
    [
        'f"{row["key"]}"',
        'f"{f"{f"{1}"}"}"',
        "f'{x:{'>'}{width}}'",
        "f'{x!r:#x} {{ }} {y:=5} {(z := 1)} {a[1:]} {b != c}'",
        'f"{x  # a " or a }\n}"',
        'f"{"\\n".join({1: 2})}"',
        'f"\\N{LEFT CURLY BRACKET}\\{"a"}"',
        'rf"\\N{"a"}\\""',
        'f"""{x:"^9}"\n{"""a"""}"""',
        't"{name} {row["key"]}"',
        "Rt'{a}'",
        "'{a\\\n'",
    ],
)
def test_a_string_of_any_version_is_one_string(string):
    assert spelled("python", f"s = {string}.a\n") == ["new0:id .= .string .. new1:id .newline"]


def blocks(node):
    return 1 + sum(map(blocks, node.body)) if hasattr(node, "body") else 0


LINES = st.tuples(
    st.sampled_from(["", "", " ", "  ", "\f "]), st.sampled_from(["if a:", "b", "\\", "", "# c"])
)


@settings(max_examples=500)
@given(st.lists(LINES.map("".join), max_size=6))
def test_blocks_and_statements_are_those_of_the_parser(lines):
    text = "\n".join(["if a:", " b", *lines, ""])
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except SyntaxError:
        return
    symbols = spelled("python", text)[0].split()
    assert symbols.count("<block") == blocks(tree) - 1
    assert symbols.count(".newline") == sum(isinstance(n, ast.stmt) for n in ast.walk(tree))


def test_a_backslash_in_the_margin_ends_no_block():
    assert spelled("python", "if a:\n  b\n\\\n  c\n") == spelled("python", "if a:\n  b\n  c\n")


def test_what_only_some_versions_of_tokenize_take():
    assert spelled("python", "0755, 10L, 1if`") == [".number ., .number ., .number .if .` .newline"]
    assert spelled("python", "(" * 300 + ")" * 300)[0].count("<()") == 300
    assert spelled("python", 'f"{' * 5000 + '}"' * 5000) == [".string .newline"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('a\nf"{b\n\n', "2: not Python: unterminated string"),
        ('f"{a:"\n', "1: not Python: unterminated string"),
        ("a\n'''b\n\n", "2: not Python: unterminated string"),
        ("a \\ b\n", "1: not Python: a stray '.."),
        ("a = \\\n", "1: not Python: the file ends"),
        ("f'{a\x01}'", "1: not Python: a stray '.x01'"),
        ("a\nb\nc\0\n", "3: not Python: a NUL"),
        ("if a:\n b]\n", r"2: the return '\[\]' does not match the call 'block' from line 2"),
        ("a =\xa0b\n", "1: not Python: .* is not an identifier"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=f"^input:{message}"):
        spelled("python", text)


def events(text):
    return [event for each in documents("python", text) for event in each]


def test_numbers_operators_and_prefixes_split_as_tokenize_splits_them():
    data = b"""0 0_0 1_000 0xA_f 0o17 0B1_0 1. .5 1.5e-3 1E+5j 1_0.0_1 09.5 1j 1..real 1if 1or 1else
a**=b//=c<<=d>>=e->f...g..h:=i!=j<=k==l@=m**n//o<<p>>q~r;s%=t
rb'' Br"" u'' bR'''a''' bx'' abc'' '' """
    data = data.rstrip() + b"\n"
    assert [(e.label, e.line) for e in events(data)] == list(by_tokenize(data))
    # The newer versions of `tokenize` refuse these.
    labels = [event.label for event in events(b"0or bu'' rr''")]
    assert labels == ["number", "or", "bu", "string", "rr", "string", "newline"]


@pytest.mark.parametrize("size", [1, 2, 7])
@pytest.mark.parametrize("native", [False, True])
def test_the_seams_of_blocks_and_chunks_leave_no_trace(monkeypatch, size, native):
    text = 'if a:\r\n\tif é:\n\t\tb = (f"""{c:\n>{d}}\n""",\n 1)\ne \\\n + a\nif a:\n b'
    whole, scan = events(text), python_scanner.scan
    monkeypatch.setattr(reader, "BLOCK_BYTES", size)
    monkeypatch.setattr(reader, "CHUNK_EVENTS", size)
    monkeypatch.setattr(chunks, "VOCABULARY_SIZE", 2)
    monkeypatch.setattr(scan, "sized", lambda _: scan if native else scan.interpreted)
    assert events(text) == whole and (whole[-1].label, whole[-1].line) == ("block", 11)


@pytest.mark.parametrize("fault", ["€", "\x01", ")", "\n\0"])
def test_the_events_before_a_fault_are_given(fault):
    found = []
    with pytest.raises(InputError):
        found.extend(e.label for each in documents("python", f"a\nb\n{fault} c\n") for e in each)
    assert found == ["a", "newline", "b", "newline"]


def test_limits(monkeypatch):
    monkeypatch.setattr(reader, "MAX_DEPTH", 3)
    assert events("if a:\n (\n[])\n")
    with pytest.raises(LimitError, match=r"^input:3: nested deeper"):
        events("if a:\n (\n[{}])\n")
    for module in (source, reader):
        monkeypatch.setattr(module, "MAX_TOKEN_BYTES", 20)
    assert len(events("a\n" * 30)) == 60
    with pytest.raises(LimitError, match=r"^input:4: a line longer"):
        events("a\n" * 3 + "b" * 30)
