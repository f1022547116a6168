"""What `fit` learns of documents before it counts them, and what it must never keep."""

import gzip
import json
import random
from collections import Counter
from io import BytesIO
from xml.etree import ElementTree

import jsonschema
import pytest

import onps
from onps.automata.fitted import FittedModel, Order
from onps.empirical.fitting import sampling


def saved(model, folder):
    onps.save(model, folder / "model.json")
    return (folder / "model.json").read_text("utf-8")


def kept(model):
    return {field[1]: values for field, values in model.reading.layout.categories}


def test_only_recurring_labels_are_kept(tmp_path):
    choose = random.Random(0).choice
    private = {
        "contact": ["ann@example.org", "bo@example.org"],
        "peer": ["10.0.0.1", "10.0.0.2"],
        "ref": ["9f86d081884c7d65"],
        "apiToken": ["hunter"],
        "userName": ["annabel", "boris"],
        "message": ["the disk is nearly full", "disk fine"],
        "at": ["2024-05-06"],
        "link": ["https://example.org"],
        "passphrase": ["opensesame"],
        "assignee": ["carla"],
        "seen": ["Dora Smith"],
        "github": ["ghp_aBcDeFgHiJkLmNoP"],
        "aws": ["AKIAIOSFODNN7EXAMPLE"],
        "stripe": ["sk_live_abcdEFGHijkl"],
        "flags": ["--password", "hunter2"],
        "home": ["/home/alice"],
        "mac": ["aa:bb:cc:dd:ee:0f"],
        "router": ["fe80::1"],
        "remark": ["今日は良い天気です"],
    }
    public = {"level": ["info", "warn"], "status": [200, 404], "ok": [True, False]}
    numbers = {"retries": [0, 1, 2, 3], "day": [7], "serial": range(10**6)}
    rows = [{k: choose(v) for k, v in (private | public | numbers).items()} for _ in range(300)]
    rows[7]["level"] = "seldom"
    model = onps.fit(rows)
    assert kept(model) == {
        "level:": ('"info"', '"warn"'),
        "status:": ("200", "404"),
        "ok:": ("false", "true"),
    }
    text = saved(model, tmp_path)
    assert not any(x in text for each in private.values() for x in [*each, "seldom", "disk"])
    assert "info" not in saved(onps.fit(rows, values=False), tmp_path)
    assert not kept(onps.fit(rows, update=onps.load(tmp_path / "model.json")))


@pytest.mark.parametrize(
    "row",
    [
        {"password": {"current": "private"}},
        {"user": {"first": "private"}},
        {"settings": [{"name": "DB", "value": "private"}]},
        {"seen": {"private@example.org": 1.5, "count": 1.5}},
    ],
)
def test_nothing_private_is_kept_under_an_innocent_name(tmp_path, row):
    assert "private" not in saved(onps.fit([row] * 50), tmp_path)


def test_a_file_is_not_cut_down_to_an_array_that_is_only_its_start(tmp_path):
    rows = [{"x": 0.5}] * 5000
    (tmp_path / "a.json").write_text(json.dumps({"a": rows, "b": rows}))
    assert onps.fit(tmp_path).seen[0] == 1
    assert onps.fit(tmp_path, records="/b").seen[0] == 5000
    with pytest.raises(onps.InputError, match="no array of records at '/c'"):
        onps.fit(tmp_path, records="/c")


def test_a_value_must_recur_across_documents_and_not_within_one():
    assert not kept(onps.fit([{"tags": ["red"] * 500}] * 9))
    assert kept(onps.fit([{"tags": ["red"]}] * 10))


def test_a_key_that_is_an_identifier_is_not_kept_though_the_sample_lacks_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_BYTES", 1000)
    rows = [{"by": {"all": 1}}] * 5000 + [{"by": {f"p{n}@corp.org": {"n": 1}}} for n in range(50)]
    model = onps.fit(iter(rows))
    assert "corp" not in saved(model, tmp_path)
    (word,) = onps.symbols_of(model, {"by": {"new@example.org": {}}})
    assert " ".join(word[2:-2]) == "<object <* <object >object >* >object"
    assert model.weight(word) > 0


@pytest.mark.parametrize("keys", [["x@y.org"], [*"pqrstu"]])
def test_an_update_that_finds_a_map_keeps_the_keys_that_were_counted(keys):
    rows = [{"o": {"a": 1.5, "b": {"c": 2.5}}}] * 1000
    model = onps.fit([{"o": {key: 1.5}} for key in keys], update=onps.fit(rows))
    assert not [*onps.scan(model, rows[:1])]
    assert [*onps.symbols_of(model, rows[0])] == [*onps.symbols_of(onps.fit(rows), rows[0])]


@pytest.mark.parametrize("key", ["x@y.org", "common"])
def test_an_update_adds_no_key_to_a_map(key):
    model = onps.fit([{"o": {f"k{n}": 1.5}} for n in range(100)])
    rows = [{"o": {key: 1.5, f"new{n}": 1.5}} for n in range(50)]
    assert dict(onps.fit(rows, update=model).reading.layout.maps) == {("", "o:"): ()}


def test_a_small_map_has_no_required_key():
    entries = ["react"] * 9 + ["vue"] * 7 + [f"rare{n}" for n in range(5)]
    rows = [{"peers": {key: "1"}, "user": {"name": "x", key: "1"}} for key in entries]
    assert [field for field, _ in onps.fit(rows).reading.layout.maps] == [("", "peers:")]


def test_maps_are_told_from_records_with_optional_keys(tmp_path):
    generator = random.Random(0)

    def tree(depth):
        names = (f"feature{generator.randrange(10**6)}" for _ in range(2 * (depth < 2)))
        return {"about": {"size": 1.5}, **{name: tree(depth + 1) for name in names}}

    def row():
        optional = {f"extra{n}": "x" for n in range(12) if generator.random() < 0.04}
        needs = {f"package{generator.randrange(200)}": "1" for _ in range(3)}
        return {"a": 1.5, "b": 1.5, "c": 1.5, "needs": needs, "tree": tree(0), **optional}

    model = onps.fit(rows := [row() for _ in range(200)])
    maps = {("", "needs:"): (), ("", "tree:"): ("about:",), ("tree:", "*"): ("about:",)}
    assert dict(model.reading.layout.maps) == maps
    assert "package" not in (text := saved(model, tmp_path)) and "feature" not in text
    assert not [*onps.scan(model, [rows[0] | {"needs": {"brand-new": "1"}}])]


def test_a_file_a_pipe_and_dicts_give_one_model(tmp_path):
    rows = [{"level": "ab"[n % 2], "m": {str(n): 1}} for n in range(100)]
    data = "\n".join(map(json.dumps, rows)).encode()
    (tmp_path / "rows.jsonl.gz").write_bytes(gzip.compress(data))
    model = onps.fit(rows)
    assert model.reading.layout.maps and kept(model)
    assert onps.fit(BytesIO(data), format="jsonl") == model == onps.fit(tmp_path)
    assert (other := onps.fit(onps.read(tmp_path))) == model and other.held_out == model.held_out


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.jsonl.gz", "rows.json", "pipe", "read"])
def test_a_long_input_is_sampled_and_all_of_it_is_counted(tmp_path, monkeypatch, name):
    for constant, size in {
        "SAMPLE_BYTES": 30_000,
        "SAMPLE_EVENTS": 4000,
        "_PIECE_BYTES": 200,
    }.items():
        monkeypatch.setattr(sampling, constant, size)
    for module in (sampling, onps.empirical.readers.source):
        monkeypatch.setattr(module, "BLOCK_BYTES", 1000)
    rows = [{"early" if n < 4000 else "late": "on"} for n in range(8000)]
    text = json.dumps(rows) if name == "rows.json" else "\n".join(map(json.dumps, rows))
    (file := tmp_path / name).write_bytes(
        gzip.compress(text.encode()) if "gz" in name else text.encode()
    )
    format = "json" if name == "rows.json" else "jsonl"
    given = {"pipe": BytesIO(text.encode()), "read": onps.read(file, format)}.get(name, file)
    model = onps.fit(given, format=format)
    assert model.seen == (8000, 40_000) and 100 < sum(model.held_out.values()) < 2000
    assert [*kept(model)] == ["early:", "late:"][: 1 if name in ("pipe", "read") else 2]


@pytest.mark.parametrize("pointer", ["", "/a~1b/rows"])
def test_the_elements_of_one_large_array_are_records(tmp_path, pointer):
    rows, notes = [{"size": n / 2} for n in range(200)], Counter()
    whole = {"rows": [1], "a/b": {"rows": rows, "next": None}} if pointer else rows
    (file := tmp_path / "rows.json").write_text(json.dumps(whole))
    model = onps.fit(file, notes=notes)
    assert model.counts == onps.fit(rows).counts and model.reading.layout.records == pointer
    assert notes == Counter(events_outside_records=8 * bool(pointer))
    rows[150] = {"size": "1"}
    file.write_text(json.dumps(whole, indent=1))
    (report,) = onps.scan(model, file)
    assert (report.document, report.findings[0].path) == (f"{file}#{pointer}/150", "/size")
    assert '"size": "1"' in file.read_text().splitlines()[report.findings[0].line - 1]
    assert next(onps.scan(onps.fit(rows[:150]), file, records=pointer)).document == report.document

    (score,), (exact,) = onps.score(model, file), onps.score(model, file, exact=True)
    total = sum(each.log_weight for each in onps.score(model, rows))
    assert (score.name, score.symbols, score.log_weight) == (str(file), 1000, pytest.approx(total))
    assert (exact.log_weight, exact.places[0][:3]) == (pytest.approx(total), score.places[0][:3])
    assert score.places[0][1:3] == (752, ".string")


def test_arrays_that_are_documents_stay_whole(tmp_path):
    for number in range(30):
        (tmp_path / f"{number}.json").write_text('[{"a": null}, {"a": null}]')
    model = onps.fit(tmp_path)
    assert model.seen[0] == 30 and model.reading.layout.records is None


def test_an_update_adds_counts_and_categories():
    old, new = ([{"level": level, "size": 1.5 * n} for n in range(50)] for level in "ab")
    model = onps.fit(old)
    assert [*onps.scan(model, new)]
    updated = onps.fit(new, update=model)
    assert updated == onps.fit(old + new) == model.merge(onps.fit(new))
    assert not [*onps.scan(updated, new)] and sum(updated.held_out.values()) == 100
    with pytest.raises(onps.InputError, match="differently"):
        onps.fit(ElementTree.fromstring("<a/>"), update=model)
    with pytest.raises(onps.InputError, match="different maps"):
        onps.equivalent(model, updated)


def test_an_earlier_model_goes_on_reading_keys_in_their_order():
    counts = onps.fit([["<object", "<b:", ".null", ">b:", "<a:", ".null", ">a:", ">object"]]).counts
    old = FittedModel(counts, order=Order(2, 2)).with_reading(formats=("jsonl",))
    for model in (old, onps.fit([{"b": None, "a": None}], update=old)):
        seen, other = onps.score(model, [{"b": None, "a": None}, {"a": None, "b": None}])
        assert seen.log_weight > other.log_weight and model.reading.layout is None
    with pytest.raises(onps.InputError, match="in their order"):
        old.merge(onps.fit([{}]))


def test_samples_are_documents_like_the_data():
    rows = [{"kind": 'a"é'[n % 3], "needs": {f"p{n}": [1.5]}, "on": True} for n in range(300)]
    schema = {
        "required": ["kind", "needs", "on"],
        "properties": {
            "kind": {"enum": [*'a"é']},
            "needs": {"type": "object", "additionalProperties": {"type": "array"}},
            "on": {"const": True},
        },
    }
    drawn = [*map(json.loads, onps.sample_documents(onps.fit(rows), 200, seed=0))]
    assert sum(map(jsonschema.Draft202012Validator(schema).is_valid, drawn)) >= 190


def test_samples_of_a_thin_model_are_still_well_formed():
    text = '<r xmlns:x="u"><x:a id="{0}" x:k="a&lt;b">t</x:a><b to="{0}"/>t</r>'
    model = onps.fit(ElementTree.fromstring(text.format(f"n{n}")) for n in range(12))
    roots = [*map(ElementTree.fromstring, onps.sample_documents(model, 100, seed=0))]
    tied = [x for x in roots if [child.tag for child in x] == ["{u}a", "b"]]
    assert sum(x[0].get("id") == x[1].get("to") and x[0].get("{u}k") == "a<b" for x in tied) > 50
    thin = onps.fit([{"a": [1, {"b": None}]}])
    assert len({*map(str, map(json.loads, onps.sample_documents(thin, 200, seed=0)))}) > 10
