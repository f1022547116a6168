import gzip
import re

import pytest

import onps
from onps.automata.formats import mata
from onps.automata.formats.mata import read_mata


def test_explicit(tmp_path):
    text = (
        '# ends in "b c"\r\n@NFA-explicit\r\n%Alphabet-enum a "b c" d\r\n%Initial p\r\n'
        '%Final \\\r\n "q 1"\r\np a p\r\n\r\np\t"b c" "q 1"\r\n'
    )
    (tmp_path / "a.mata.gz").write_bytes(gzip.compress(text.encode()))
    machine = onps.load(tmp_path / "a.mata.gz")
    assert machine.alphabet.symbols == ("a", "b%20c", "d")
    assert onps.equivalent(machine, onps.grammar("S -> 'a'* 'b%20c'", weights="boolean"))


@pytest.mark.parametrize(
    ("final", "states"),
    [("q", "q"), ("p | r", "pr"), ("!p & !r", "q"), ("\\true", "pqr"), ("\\false", ""), ("", "")],
)
def test_bits_and_sets_of_states(final, states):
    machine = read_mata(f"@NFA-bits\n%Initial p\n%Final {final}\np (a10 & !a2) q\nq !a2&a10 r")
    assert machine.alphabet.symbols == ("!a2&a10",)
    assert sorted(machine.final) == [*states]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "line 1, column 1: expected @NFA-explicit"),
        ("@AFA-bits", "line 1, column 1"),
        ("@NFA-explicit\np a", "line 2, column 1: a transition"),
        ("@NFA-explicit\n%Epsilon e", "line 2, column 1: the key %Epsilon"),
        ("@NFA-explicit\n@NFA-explicit", "line 2, column 1: a second"),
        ("@NFA-explicit\n%Final p & q", "line 2, column 1: states are given"),
        ("@NFA-bits\np a1 & a2 q\npp  a1 q", "line 3, column 5: the label leaves out a2"),
        ("@NFA-bits\np a1 | a2 q", "line 2, column 3: a label must"),
        ("@NFA-bits\np !(a1 & a2) q", "line 2, column 3: a label must"),
        ("@NFA-bits\np a1 & !a1 q", "line 2, column 3: a label must"),
    ],
)
def test_refusals(text, says):
    with pytest.raises(onps.InputError, match=re.escape(says)):
        read_mata(text)


def test_the_lines_of_a_key_add_up():
    lines = "%Final !p & !q & !r\n%Final !q & !r & !s\n%Final r\n%Initial p"
    assert set(read_mata(f"@NFA-explicit\n{lines}\ns a t").final) == set("prst")


@pytest.mark.parametrize("end", ["\n", "\r", "\r\n"])
def test_the_limit(monkeypatch, end):
    monkeypatch.setattr(mata, "MAX_MATA_LINES", 2)
    with pytest.raises(onps.LimitError, match="2 lines"):
        read_mata("@NFA-explicit" + 3 * end)
