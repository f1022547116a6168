"""`onps scan`, `onps fit --update` and `onps sample --documents`."""

import json
from pathlib import Path

import pytest

from onps.automata import load

ROWS = [json.dumps({"level": "info", "card": {"pan": str(n), "cvv": n}}) for n in range(200)]
ODD = '{"level": "info", "card": {"pan": "1"}}'


@pytest.fixture(autouse=True)
def fitted(tmp_path, monkeypatch, onps):
    monkeypatch.chdir(tmp_path)
    Path("rows.jsonl").write_text("\n".join(ROWS))
    Path("odd.jsonl").write_text("\n".join([ROWS[0], ODD]))
    return onps("fit", "rows.jsonl", "-o", "model.json")


def test_fit_says_which_values_it_kept(onps, fitted):
    assert "holds the recurring values of level;" in fitted.err
    assert "values" not in onps("fit", "rows.jsonl", "--no-values", "-o", "bare.json").err
    assert "info" not in Path("bare.json").read_text()


def test_the_status_says_whether_any_is_flagged(onps):
    clean, odd = (onps("scan", "model.json", name) for name in ("rows.jsonl", "odd.jsonl"))
    assert (clean.status, clean.out, odd.status) == (0, "", 1)
    assert 'line 2: /card: expected the key "cvv" (200 of 200)' in odd.out
    assert "flagged 1 of 2 documents" in odd.err
    assert onps("scan", "model.json", "odd.jsonl", "--worst", 0).status == 1
    assert onps("scan", "model.json", "-", stdin="{").status == 2


def test_json_has_a_line_a_document(onps):
    first, second = onps(
        "scan", "model.json", "-", "--all", "--json", stdin=f"{ROWS[1]}\n{ODD}"
    ).records
    assert first == {"document": "-:1", "flagged": False, "score": 0, "findings": []}
    (finding,) = second["findings"]
    assert (finding["path"], finding["line"], finding["found"]) == ("/card", 2, "no such key")


def test_a_key_stays_text_on_a_terminal(onps):
    row = json.dumps(json.loads(ROWS[0]) | {"\x1b[2J\x9b": 1})
    for options in ((), ("--json",)):
        out = onps("scan", "model.json", "-", *options, stdin=row).out
        assert "[2J" in out and not {"\x1b", "\x9b"} & {*out}


def test_changes(onps):
    result = onps("scan", "model.json", "-", "--changes", "--json", stdin=f"{ODD}\n" * 50)
    assert result.json == {
        "path": "/card",
        "what": 'the key "cvv"',
        "model": [200, 200],
        "batch": [0, 50],
    }


def test_update_writes_where_it_is_told(onps):
    assert onps("fit", "odd.jsonl", "--update", "model.json", "-o", "more.json").status == 0
    assert [load(name).seen[0] for name in ("model.json", "more.json")] == [200, 202]
    assert onps("fit", "odd.jsonl", "--update", "model.json").status == 0
    assert onps("fit", "-", "--update", "-o", "more.json", stdin=ODD).status == 0
    assert [load(name).seen[0] for name in ("model.json", "more.json")] == [202, 203]
    assert onps("fit", "-", "--update", "model.json", stdin="{").status == 2
    assert onps("fit", "odd.jsonl", "--update", "model.json", "-o", "odd.jsonl").status == 2
    assert "give the file to write" in onps("fit", "odd.jsonl").err
    assert load("model.json").seen[0] == 202


def test_a_model_can_be_like_one_with_no_layout(onps):
    Path("a.xml").write_text("<a><b/></a>")
    onps("fit", "a.xml", "-o", "first.json")
    onps("fit", "a.xml", "--like", "first.json", "-o", "second.json")
    assert onps("equiv", "first.json", "second.json").status == 0


def test_models_that_read_alike_can_be_compared(onps):
    onps("fit", "odd.jsonl", "-o", "own.json")
    onps("fit", "odd.jsonl", "--like", "model.json", "-o", "alike.json")
    assert "different maps" in onps("equiv", "model.json", "own.json").err
    assert onps("equiv", "model.json", "alike.json", "--certificate", "c.json").status == 1
    assert onps("check", "c.json").status == 0


def test_samples_are_documents(onps):
    lines = onps("sample", "model.json", "--documents", "-n", 20, "--seed", 0).records
    assert lines.count({"card": {"cvv": 0, "pan": "text"}, "level": "info"}) >= 18
