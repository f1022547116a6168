"""`onps fit`, `onps run` and `onps canon`."""

import ast
import math
import sysconfig
import textwrap
from fractions import Fraction
from pathlib import Path

import pytest

from onps.automata import dyck, load, save
from onps.cli import inputs
from onps.empirical.readers import FORMATS


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_run_weighs_words(onps):
    save(dyck(1, symbol_weights={"c1": "-3/4"}), "m.json")
    result = onps("run", "m.json", "-", "--json", "--exact", stdin="c1 r1\n\nε\nr1 c1\n")
    keys = "symbols", "sign", "log_weight", "weight"
    assert result.status == 0
    assert [[record[key] for key in keys] for record in result.records] == [
        [2, -1, pytest.approx(math.log(3 / 4)), "-3/4"],
        [0, 1, 0, "1"],
        [2, 0, None, "0"],
    ]
    assert onps("run", "m.json", "-", stdin="c1 r1\nc1 r1 r1").out.splitlines() == [
        "-:1: 2 symbols, log weight -0.2877 (negative), 0.208 bits a symbol",
        "-:2: 3 symbols, weight 0: on line 2, at symbol 3 (r1): a return has no call",
    ]


def test_fit_then_run_on_standard_input(onps):
    text = "<list>\n" + "<item>x</item>\n" * 50 + "</list>"
    fitted = onps("fit", "-", "--format", "xml", "-o", "m.json", "--json", stdin=text)
    assert (fitted.json["documents"], fitted.json["symbols"]) == (1, 152)
    odd = text.replace("</list>", "<odd/></list>")
    result = onps("run", "m.json", "-", "--format", "xml", "--json", "--exact", stdin=odd).json
    assert (result["places"][0]["line"], result["places"][0]["symbol"]) == (52, "<odd")
    word = ["<list", *["<item", ".text", ">item"] * 50, "<odd", ">odd", ">list"]
    assert Fraction(result["weight"]) == load("m.json").weight(word)


def test_fit_on_characters_and_ill_matched_words(onps):
    assert onps("fit", "-", "--chars", "-o", "m.json", stdin="a<b\nab\n").status == 0
    assert {"a", "b", "<"} < set(load("m.json").alphabet.internals)
    result = onps("fit", "-", "-o", "m.json", "--json", stdin="a\n<b\n")
    assert (result.status, result.json["skipped"]) == (0, 1)
    assert "-:2: the word is ill matched" in result.err


def test_bad_input_touches_no_output(onps):
    Path("good.json").write_text("[]")
    Path("stray.events").write_text('{"symbol": "x"}\n{"return": "f"}\n')
    Path("m.json").write_text("kept")
    for command in (
        ("fit", "good.json", "stray.events", "-o", "m.json"),
        ("canon", "stray.events"),
    ):
        result = onps(*command)
        assert (result.status, result.err) == (
            2,
            "onps: stray.events:2: the return 'f' has no open frame\n",
        )
    assert onps("fit", "good.json", "-o", "./good.json").status == 2
    assert onps("fit", "good.json", "-o", "m.json", "--policy", "best").status == 2
    assert (Path("m.json").read_text(), Path("good.json").read_text()) == ("kept", "[]")


def test_canon_prints_codes_and_slots(onps):
    events = "".join(f'{{"name": "{who}", "type": "p"}}\n' for who in ("Maya", "Ravi", "Maya"))
    arguments = "canon", "-", "--format", "events", "-B"
    records = onps(*arguments, 2, "--json", stdin=events).records
    assert [(r["code"], r["slot"]) for r in records] == [("new", 0), ("new", 1), ("eq", 0)]
    assert onps(*arguments, 0, stdin=events).out == "overflow:p\n" * 3


def test_canon_does_not_see_a_renaming(onps):
    tree = ast.parse(Path(textwrap.__file__).read_bytes())
    Path("original.py").write_text(ast.unparse(tree), "utf-8")
    for node in ast.walk(tree):
        for field in ("id", "name", "attr", "arg"):
            if isinstance(old := getattr(node, field, None), str):
                setattr(node, field, f"é_{old[::-1]}")
    Path("renamed.py").write_text(ast.unparse(tree), "utf-8")
    Path("merged.py").write_text(ast.unparse(tree).replace("é_txet", "é_fles"), "utf-8")
    original, renamed, merged = (
        onps("canon", f"{name}.py", "--json").out for name in ("original", "renamed", "merged")
    )
    assert original == renamed != merged


def test_a_package_of_the_standard_library(onps):
    arguments = Path(sysconfig.get_path("stdlib"), "json"), "--format", "python"
    assert onps("fit", *arguments, "--exclude", "tool.py", "-o", "m.json").status == 0
    records = onps("run", "m.json", *arguments, "--json").records
    (held_out,) = [record for record in records if record["document"].endswith("tool.py")]
    assert held_out["bits_per_symbol"] < math.log2(len(load("m.json").alphabet.symbols)) - 1


@pytest.mark.parametrize("name", ["documents", "jsontestsuite"])
def test_the_public_documents(onps, shared, name):
    assert onps("fit", shared / "data" / name, "-o", "m.json").status == 0
    records = onps("run", "m.json", shared / "data" / name, "--exclude", "*.txt", "--json").records
    assert [record["sign"] for record in records] == [1] * (4 if name == "documents" else 95)


def test_a_long_job_shows_progress_on_standard_error(onps, monkeypatch):
    monkeypatch.setattr(inputs, "LOG_SECONDS", 0)
    Path("a.json").write_text("[1]")
    result = onps("fit", "a.json", "a.json", "-o", "m.json", "--json")
    assert result.err.splitlines()[-1] == "read 6 events, 2 of 2 files"


def test_the_help_names_every_format(onps):
    words = onps("fit", "--help").out.replace(",", " ").replace(".", " ").split()
    assert set(FORMATS) <= set(words)


def test_the_spectral_method_learns_a_wfa(onps):
    arguments = "fit", "-", "-o", "m.json", "--states", 3
    assert onps(*arguments, "--method", "spectral", stdin="a b\na b\na b\nc\n" * 500).status == 0
    records = onps("run", "m.json", "-", "--json", stdin="a b\nc\n").records
    assert [math.exp(r["log_weight"]) for r in records] == pytest.approx([0.75, 0.25], abs=0.02)
    assert onps(*arguments, stdin="a\n").status == 2
