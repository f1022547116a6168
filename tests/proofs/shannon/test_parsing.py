import contextlib

import pytest
from hypothesis import given, settings, strategies as st

from onps.automata import InputError, LimitError
from onps.proofs.shannon import decide, parse


@pytest.mark.parametrize(
    "text",
    [
        "2H(A) >= H(A|B)",
        "2*H(A)≥H(A | B)",
        "\ufeff\t2 × H(A) >= H(A|B)\r\n",
        "H(A)*2 >= (H(A|B))",
        "(4/2)H(A) >= --H(A|B)",
        "4(H(A)/2) >= 1.0 H(A|B) + 0",
        "2e0H(A,A) >= −(−H(A|B))",
    ],
)
def test_spellings(text):
    assert str(parse(text)) == "2 H(A) >= H(A|B)"


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("H(A) - (H(B) - 2(H(C) + 1)) == 0", "H(A) - H(B) + 2 H(C) + 2 = 0"),
        ("1/2H(H|I) <= I(H:I)/3", "1/2 H(H|I) <= 1/3 I(H;I)"),
        ("I(A;B;C|D) >= 0", "I(A;B|D) - I(A;B|D,C) >= 0"),
        ("H(X',X_1,शब्द,e\u0301) <= .5", "H(X',X_1,शब्द,é) <= 1/2"),
        ("A,B → C → D", "I(A,B;D|C) = 0"),
    ],
)
def test_meanings(text, meaning):
    assert str(parse(text)) == meaning


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("", 1),
        ("H(A)", 5),
        ("H(A) > 0", 6),
        ("H(A >= 0", 5),
        ("H() >= 0", 3),
        ("H(A;B) >= 0", 4),
        ("I(A,B) >= 0", 6),
        ("H(A)H(B) >= 0", 5),
        ("H(A)*H(B) >= 0", 5),
        ("H(A)/0 >= 0", 6),
        ("(H(A) >= 0", 7),
        ("2* >= H(A)", 4),
        ("0 <= H(A) <= 1", 11),
        ("K(A) >= 0", 1),
        ("A -> B", 7),
        ("A/B", 4),
        ("A;B", 2),
        ("A:B:C", 4),
        ("A.B/C", 4),
        ("A.B|C", 4),
        ("(A,B -> C -> D", 6),
    ],
)
def test_errors_point_to_the_place(text, place):
    with pytest.raises(InputError, match=f"at character {place}: ") as error:
        parse(text)
    assert str(error.value).splitlines()[-1] == " " * (place + 1) + "^"


@pytest.mark.parametrize("text", ["H(AB) >= H(A)", "H(XY) <= H(XYZ)", "H(X1X2) >= H(X1)"])
def test_run_together_names_are_refused_where_the_reading_matters(text):
    with pytest.raises(InputError, match="is ambiguous beside"):
        decide(text)


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("W/X/Y/Z", "I(W;Y|X) + I(W,X;Z|Y) = 0"),
        ("A,B / C / D,E", "I(A,B;D,E|C) = 0"),
        ("(A,B) -> (C) -> (D,E)", "I(A,B;D,E|C) = 0"),
        ("H - I - J", "I(H;J|I) = 0"),
        ("X↔Y <-> Z", "I(X;Z|Y) = 0"),
        ("X,Y:Z,W", "H(X,Y|Z,W) = 0"),
        ("X1.X2,X3", "I(X1;X2,X3) = 0"),
        ("I(X:Y) = 0", "I(X;Y) = 0"),
    ],
)
def test_short_forms_of_constraints(short, long):
    assert parse(short) == parse(long)


def test_dots_mean_mutual_independence_and_not_only_in_pairs():
    statement = "H(X,Y,Z) = H(X) + H(Y) + H(Z)"
    assert decide(statement, ["X.Y.Z"]).status == "proved"
    assert decide(statement, ["X.Y", "Y.Z", "X.Z"]).status == "refuted"


def test_other_long_names_are_variables():
    assert decide("H(KEY|MSG,X1) <= H(KEY) + H(X12)").status == "proved"


@pytest.mark.parametrize(
    "text",
    [
        "H(A) + " * 2_000 + "1 >= 0",
        "(" * 21 + "H(A)" + ")" * 21 + " >= 0",
        "1e999 H(A) >= 0",
        "9" * 5_000 + " >= H(A)",
        "H(A)" + "*9" * 100 + " >= 0",
        "I(A;B;C;D;E;F;G) >= 0",
    ],
    ids=len,
)
def test_limits(text):
    with pytest.raises(LimitError):
        parse(text)


PIECES = ["H(A)", "I(A;B|C)", "<=", "=", "->", "1e9", "0.5", *"HI()AB;,|+-*/20 .:'é٣²"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_is_refused_or_reads_back(text):
    for whole in (text, f"{text} >= H(A)"):
        statement = None
        with contextlib.suppress(InputError, LimitError):
            statement = parse(whole)
        assert statement is None or parse(str(statement)) == statement
