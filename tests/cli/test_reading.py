"""The commands read documents as the machine records, and refuse a conflict."""

from pathlib import Path

import pytest

CODE = "def f(a, b):\n    c = a + b\n    return f(c, a) + b\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("code.py").write_text(CODE)
    Path("rows.jsonl").write_text('{"id": 1}\n' * 5)
    Path("words.txt").write_text("abab\nabba\n")


@pytest.mark.parametrize(
    "how", [("-B", 2, "--policy", "fifo", "code.py"), ("--chars", "words.txt")]
)
@pytest.mark.parametrize(
    ("method", "copy"), [("counts", "c.json"), ("counts", "c.att"), ("spectral", "c.json")]
)
def test_the_reading_goes_with_the_machine(onps, how, method, copy):
    assert onps("fit", *how, "--method", method, "-o", "m.json").status == 0
    assert onps("convert", "m.json", "-o", copy).status == 0
    told = onps("run", "m.json", *how, "--json").records
    untold = onps("run", copy, how[-1], "--semiring", "log", "--json").records
    assert [each["sign"] for each in told] != [0] * len(told)
    logs = [each["log_weight"] for each in told]
    assert [each["log_weight"] for each in untold] == pytest.approx(logs)


def test_a_pipe_is_read_in_the_models_format(onps):
    onps("fit", "rows.jsonl", "-o", "m.json")
    piped = onps("run", "m.json", "-", "--json", stdin='{"id": 1}\n').json
    assert (
        piped["log_weight"]
        == onps("run", "m.json", "rows.jsonl", "--json").records[0]["log_weight"]
    )


def test_a_models_own_samples_can_still_be_run(onps):
    onps("fit", "rows.jsonl", "-o", "m.json")
    Path("samples.txt").write_text(onps("sample", "m.json", "-n", 20, "--seed", 1).out)
    assert [each["sign"] for each in onps("run", "m.json", "samples.txt", "--json").records] == [
        1
    ] * 20


@pytest.mark.parametrize(
    ("fitted", "arguments", "cause"),
    [
        ("rows.jsonl", ["code.py"], "read as python, but the machine reads jsonl"),
        ("rows.jsonl", ["rows.jsonl", "--format", "words"], "is no symbol of those"),
        ("words.txt", ["code.py"], "the machine reads words"),
        ("words.txt", ["words.txt", "--chars"], "chars"),
        ("code.py", ["code.py", "-B", 3], "slots 8, not 3"),
    ],
)
def test_a_conflict_is_an_error(onps, fitted, arguments, cause):
    onps("fit", fitted, "-o", "m.json")
    result = onps("run", "m.json", *arguments)
    assert (result.status, result.out) == (2, "") and cause in result.err


@pytest.mark.parametrize("mask", [[], ["--mask"]])
def test_next_names_an_unknown_symbol(onps, mask):
    onps("dyck", 1, "-o", "m.json")
    result = onps("next", "m.json", "c1", "zz", *mask)
    assert result.status == 2 and "'zz', is not in the alphabet" in result.err


def test_a_model_of_characters_reads_the_unknown_symbols_of_its_samples(onps):
    onps("fit", "words.txt", "--chars", "-o", "m.json")
    assert onps("run", "m.json", "-", "--json", stdin="a .%? ba").json["symbols"] == 4
