"""The Python reader has its own tokenizer. Here it meets that of the Python that runs the tests."""

import ast
import io
import sysconfig
import tokenize
import warnings
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from onps.automata import InputError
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
        ("a =\xa0b\n", "1: not Python: .* is not an identifier"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=f"^input:{message}"):
        spelled("python", text)
