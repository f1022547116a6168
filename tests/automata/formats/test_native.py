import json
from fractions import Fraction
from pathlib import Path

import pytest

from onps.automata import InputError, LimitError, dyck, load, save, semiring
from onps.automata.formats.documents import format_document

SAMPLE = (Path(__file__).parents[2] / "samples" / "machine-v1.json").read_text()


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "m.json").write_bytes(text.encode())
        return load(tmp_path / "m.json")

    return read


def test_version_1_opens(read):
    assert read(SAMPLE).weight("(x)") == Fraction(1, 32)
    assert read("\ufeff" + SAMPLE.replace("\n", " \r\n")) == read(SAMPLE)


def test_decimals_are_exact(read):
    machine = read(SAMPLE.replace("0.25", "0.1000000000000000000000000000001"))
    assert machine.weight("x") * 2 == Fraction(1, 10) + Fraction(1, 10**31)


@pytest.mark.parametrize(
    ("ring", "weight"),
    [
        (semiring("rational"), "-1/3"),
        (semiring("gf(7)"), 3),
        (semiring("gf(2^3)", modulus="x^3 + x^2 + 1"), "x^2 + 1"),
        (semiring("symbolic", parameters=["λ", "t"]), "λ^2/(1-t)"),
        (semiring("float"), 0.1 + 0.2),
        (semiring("boolean"), True),
        (semiring("tropical"), "-5/2"),
    ],
)
def test_round_trip(ring, weight, tmp_path):
    machine = dyck(2, fillers=['é"\\'], symbol_weights={"c2": weight}, weights=ring)
    save(machine, tmp_path / "m.json")
    assert load(tmp_path / "m.json") == machine


def test_what_could_not_be_read_back_is_not_written(tmp_path):
    with pytest.raises(LimitError, match="100,000 digits"):
        save(dyck(1, symbol_weights={"c1": 2**400_000}), tmp_path / "m.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"weight": 0.25', '"wieght": 0.25', r"wieght.*transitions\[2\]"),
        ('"internals"', '"internal"', "unknown field `internal`"),
        ('"to": "q"}', '"to": "z"}', r"transitions\[1\]: unknown state 'z'"),
        ('"initial": {"q"', '"initial": {"z"', "initial.*unknown state 'z'"),
        ('{"q": 1}', '{"q": 1, "q": 2}', "'q' appears twice"),
        ('"push"', '"pop"', r"transitions\[0\]: the call '\(' cannot pop"),
        ('"version": 1', '"version": 4', "up to version 3"),
        ('"rational"', '"gf(3^2)"', "need a modulus"),
        ("0.25", "null", r"transitions\[2\]"),
        ("0.25", "NaN", r"transitions\[2\]"),
        ("0.25}", "0.25},", "line [89], column"),
        ('["x"]', '["x", "("]', "already among the calls"),
    ],
)
def test_bad_files_name_the_file_the_place_and_the_cause(read, old, new, message):
    with pytest.raises(InputError, match=f"m.json: .*{message}"):
        read(SAMPLE.replace(old, new))


def test_deep_json_is_refused(read):
    with pytest.raises(LimitError, match="nests too deeply"):
        read("[" * 1_000_000)


@pytest.mark.parametrize(
    "odd", ["}, {", 'a"}, {"b', "\n\t\x00\x1f\x7f\\/é\u2028😀", "\ud800", 1e-7, [{}, {}], ""]
)
def test_each_object_of_a_list_is_one_line_of_plain_json(odd):
    rows = [{"from": "p", "on": odd}, {}, {"to": odd}]
    lines = format_document({"rows": rows}).split("\n")[2:-3]
    expected = [json.dumps(row, ensure_ascii=False) for row in rows]
    assert [line.strip().removesuffix(",") for line in lines] == expected
