"""`train`, `best`, `expect`, `series`, `distance`, and `mass` with symbolic weights."""

import math
from pathlib import Path

import pytest

LISTS = "%brackets '[' ']'\nL -> '[' L ']' L [{}] | 'x' L [{}] | [{}]"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("lists.grammar").write_text(LISTS.format("1/4", "1/4", "1/2"))
    Path("critical.grammar").write_text(LISTS.format("1/2", 0, "1/2"))
    Path("plain.grammar").write_text(LISTS.format(1, 1, 1))
    Path("tied.grammar").write_text("%weights symbolic p\n" + LISTS.format("p", "p", "1 - 2*p"))
    Path("words.txt").write_text("[ x ]\n[ ]\nε\n", "utf-8")


@pytest.mark.parametrize("output", ["out.json", "out.grammar"])
def test_train_writes_the_machine_whose_likelihood_it_reports(onps, output):
    found = onps("train", "lists.grammar", "words.txt", "-o", output, "--json").json
    assert found["parameters"]["L -> 'x' L"] == pytest.approx(1 / 8)
    scores = onps("run", output, "words.txt", "--json").records
    assert sum(s["log_weight"] for s in scores) == pytest.approx(found["log_likelihoods"][-1])
    assert found["log_likelihoods"][0] == pytest.approx(math.log(1 / 64 / 16 / 2))


def test_train_takes_standard_input_parameters_and_divergent_starts(onps):
    result = onps("train", "tied.grammar", "-", "-o", "-", "--start", "p=1/9", stdin="x x\n")
    assert result.json["format"] == "onps-machine" and "converged" in result.err
    assert "diverges" in onps("train", "plain.grammar", "words.txt", "-o", "out.json").err


def test_train_names_an_impossible_word_and_keeps_its_inputs(onps):
    Path("bad.txt").write_text("x\nx ] x\n")
    result = onps("train", "lists.grammar", "bad.txt", "-o", "out.json")
    assert result.status == 2 and "bad.txt:2: the word x ] x is impossible" in result.err
    assert not Path("out.json").exists()
    for path in "words.txt", "lists.grammar":
        assert onps("train", "lists.grammar", "words.txt", "-o", path).status == 2


def test_best(onps):
    runs = onps("best", "lists.grammar", "-n", 3, "--json").records
    assert [(r["word"], r["weight"]) for r in runs] == [
        ([], "1/2"),
        (["x"], "1/8"),
        (["[", "]"], "1/16"),
    ]
    assert onps("best", "lists.grammar").out == "1/2\tε\n"
    Path("none.grammar").write_text("S -> 'a' S")
    assert onps("best", "none.grammar").status == 1


def test_expect(onps):
    found = onps("expect", "lists.grammar", "--json").json
    assert found["counts"] == {"[": 1, "]": 1, "x": 1} and found["length"] == 3
    assert found["entropy"] == pytest.approx(6 * math.log(2))
    assert onps("expect", "critical.grammar", "--json").json["length"] == "diverges"
    result = onps("expect", "plain.grammar")
    assert result.status == 2 and "diverges" in result.err


def test_series_and_symbolic_mass(onps):
    assert onps("series", "plain.grammar", "--json").json["equation"] == "f**2*z**2 + f*z - f + 1"
    assert "sqrt" in onps("mass", "tied.grammar", "--json").json["exact"]


def test_distance(onps):
    found = onps("distance", "lists.grammar", "critical.grammar", "--json").json
    assert found["l2"] > 0 and found["kl"] is None and "infinite" in found["kl_reason"]
    assert onps("distance", "lists.grammar", "lists.grammar").out == "L2: 0\nKL: 0 nats\n"
