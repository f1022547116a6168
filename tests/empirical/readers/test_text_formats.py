"""Words, events and Python source."""

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError
from onps.empirical.readers import document, source
from onps.formal.events import call, name, return_, symbol
from support.reading import documents, lines, small_pieces, spelled


@given(st.text("abε \t\n", max_size=30), st.integers(1, 8), st.booleans())
def test_words_are_split_as_str_split_does(text, size, chars):
    rows = [list("".join(row.split())) if chars else row.split() for row in text.split("\n")]
    expected = {f"input:{n}": row * (row != ["ε"]) for n, row in enumerate(rows, 1) if row}
    with small_pieces(size):
        found = {
            d.name: [event.label for event in d] for d in documents("words", text, chars=chars)
        }
    assert found == expected


def test_spelled_symbols_read_back_as_events():
    (word,) = documents("words", "<a%20b .x y < <unk> >a%20b")
    symbols = map(symbol, ["x", "y", "<", "<unk>"])
    assert [e._replace(line=0) for e in word] == [call("a b"), *symbols, return_("a b")]


EVENTS = """{"call": "f"}
{"name": "é", "type": "t", "pin": true, "attributes": ["role"]}

{"symbol": "s"}
{"return": "f"}
"""


def test_bad_events_can_be_skipped():
    data = b'{"sym\n' + EVENTS.encode() + b'{"symbol": "\xe9"}\n{"name": "x"}'
    (log,) = [each.keep() for each in documents("events", data, skip_bad_lines=True)]
    assert ([event.line for event in log], log.notes) == ([2, 3, 5, 6], {"bad_lines": 3})


def test_events():
    (found,) = [[e._replace(line=0) for e in each] for each in documents("events", EVENTS)]
    mention = name("é", "t", pin=True, attributes=("role",))
    assert found == [call("f"), mention, symbol("s"), return_("f")]
    assert lines("events", EVENTS) == [1, 2, 4, 5]


PYTHON = '''def f(x):  # a comment
    if x:
        return [f"{x!r:>{x}} {{", 1.5]

    x.नमस्ते = \\
        """a
b""" + ﬁ + fi
'''


def test_python():
    assert spelled("python", PYTHON) == [
        ".def new0:id <() new1:id >() .: .newline <block .if eq1:id .: .newline "
        "<block .return <[] .string ., .number >[] .newline >block "
        "eq1:id .. new2:id .= .string .+ new3:id .+ eq3:id .newline >block"
    ]


def test_python_honours_a_coding_line():
    (module,) = documents("python", "#!python\n# coding: koi8-r\nя = 1\n".encode("koi8-r"))
    assert next(iter(module))[:2] == ("name", "я")


@pytest.mark.parametrize(
    ("format", "text"), [("words", "a é\n\nε\nb\n"), ("events", EVENTS), ("python", PYTHON)]
)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("    ", "\t"),
        lambda text: text.rstrip(),
        lambda text: text + "  \n\n",
    ],
)
def test_files_as_people_save_them(format, text, save):
    assert spelled(format, save(text)) == spelled(format, text)


@pytest.mark.parametrize(
    ("format", "text", "message"),
    [
        ("words", b"a\n\xe9", "2: not UTF-8"),
        ("words", "a b".encode("utf-16-le"), "1: a NUL"),
        ("events", '\n{"return": "f"}', "2: the return 'f' has no open frame"),
        ("events", '{"call": "f"}\n{"return": "g"}', "2: .*match the call 'f' from line 1"),
        ("events", '{"call": "f"}\n{"symbol": "g"}', "1: the call 'f' never returns"),
        ("events", '{"cal": "f"}', "1: .*unknown field `cal`"),
        ("events", '{"call": "f", "symbol": "g"}', "1: .*exactly one"),
        ("events", '{"name": "x"}', "1: .*needs a type"),
        ("events", '{"symbol": "x", "pin": true}', "1: only a name"),
        ("events", '{"symbol": 1}', "1: .*Expected `str"),
        ("events", "[" * 10**5, "1: not an event"),
        ("python", "a\nb = 1)\nc\n", r"2: the return '\(\)' has no open frame"),
        ("python", "a = (1]\n", "1: .*does not match"),
        ("python", "a = (1\n", "1: not Python: the file ends inside a bracket"),
        ("python", "a\nb = 'c\n", "2: not Python: unterminated string"),
        ("python", "if a:\n    b\n  c\n", "3: not Python: unindent"),
        ("python", b"a\nb\n'\xe9'\n", "3: not utf-8 text"),
        ("python", "# coding: hex\n", "1: not Python"),
        ("python", "# coding: klingon\n", "1: .*unknown encoding"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_the_line_and_the_cause(format, text, message):
    with pytest.raises(InputError, match=f"^input:{message}"):
        spelled(format, text)


def test_limits(monkeypatch):
    monkeypatch.setattr(document, "MAX_DEPTH", 2)
    with pytest.raises(LimitError, match="input:3: nested deeper"):
        spelled("events", '{"call": "f"}\n' * 3)
    monkeypatch.setattr(source, "MAX_TOKEN_BYTES", 20)
    with pytest.raises(LimitError, match="input:1: a line longer"):
        spelled("events", EVENTS[:-1].replace("\n", ""))
    with small_pieces(4), pytest.raises(LimitError, match="input:1: a symbol longer"):
        spelled("words", "a" * 30)
