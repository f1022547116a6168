"""Layouts, against a plain recursive reading of what the standard library parses."""

import json
import math
import tracemalloc
from collections import Counter
from io import BytesIO, StringIO

import pytest
from hypothesis import example, given, strategies as st

import onps
from onps.automata.layout import Layout
from onps.automata.words import escape
from onps.empirical.blocks import shaping
from onps.empirical.readers import source
from support.counting import count_triples
from support.reading import documents, small_pieces

LAYOUT = Layout(
    maps={("", "m:"): ["a:"], ("m:", "*"): []},
    categories={("", "a:"): ['"é"', '"x y"', "true", "7"], ("*", "*"): ['"x y"']},
)
keys = st.sampled_from(["a", "b", "m", "é", "k k", "*"])
scalars = st.sampled_from([None, True, False, 7, 8, "é", "e\u0301", "x y", "7", "z" * 300])
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=4),
    max_leaves=15,
)
corpora = st.lists(st.dictionaries(keys, values, max_size=4), min_size=1, max_size=4)


def reference(value, field=("", "")):
    if isinstance(value, list):
        return ["<array", *(x for each in value for x in reference(each, field)), ">array"]
    if isinstance(value, dict):
        kept, members = dict(LAYOUT.maps).get(field), []
        for key, inner in value.items():
            label = f"{key}:" if kept is None or f"{key}:" in kept else "*"
            own = reference(inner, (field[1], label))
            members.append([f"<{escape(label)}", *own, f">{escape(label)}"])
        return ["<object", *(x for member in sorted(members) for x in member), ">object"]
    kind = {str: "string", bool: "boolean", int: "number"}.get(type(value), "null")
    literal = json.dumps("é" if value == "e\u0301" else value, ensure_ascii=False)
    is_kept = literal in dict(LAYOUT.categories).get(field, ())
    return [f".{kind}" + f"={escape(literal)}" * is_kept]


def log(rows, ascii=False):
    return "\n".join(json.dumps(row, ensure_ascii=ascii) for row in rows)


@example([{"m": {"a": "é", "p": {"q": "x y"}}, "a": [7, 8, "e\u0301"]}], True, 20)
@given(corpora, st.booleans(), st.sampled_from([3, 20, 1 << 18]))
def test_counts_words_and_weights_are_those_of_a_plain_reading(rows, ascii, size):
    words = [*map(reference, rows)]
    with small_pieces(size):
        model = onps.fit(StringIO(log(rows, ascii)), format="jsonl", layout=LAYOUT)
        found = [*onps.symbols_of(model, documents("jsonl", log(rows, ascii)))]
        scores = [*onps.score(model, StringIO(log(rows, ascii)), format="jsonl", top=3)]
    assert model.counts == count_triples(words, *model.order[:2])
    assert [*map(Counter, found)] == [*map(Counter, words)]  # a map's entries are in no order
    for word, own, score in zip(words, found, scores, strict=True):
        assert model.weight(own) == (weight := model.weight(word))
        assert (score.symbols, score.log_weight) == (len(word), pytest.approx(math.log(weight)))
        stream = model.compile().stream()
        costs = sorted([*stream.feed(word), stream.end_surprisal], reverse=True)[:3]
        assert [place.bits * math.log(2) for place in score.places] == pytest.approx(costs)


def shuffled(value, generator):
    if isinstance(value, dict):
        members = generator.sample([*value.items()], len(value))
        return {key: shuffled(inner, generator) for key, inner in members}
    return [shuffled(x, generator) for x in value] if isinstance(value, list) else value


@given(corpora, corpora, st.randoms(use_true_random=False))
def test_the_order_of_keys_changes_nothing_at_all(seen, rows, generator):
    model, mixed = onps.fit(seen, layout=LAYOUT), shuffled(rows, generator)
    assert onps.fit(shuffled(seen, generator), layout=LAYOUT) == model
    assert [*onps.symbols_of(model, mixed)] == [*onps.symbols_of(model, rows)]
    for results in (
        lambda x: [s.log_weight for s in onps.score(model, x)],
        lambda x: [r.score for r in onps.scan(model, x, all=True)],
    ):
        assert results(mixed) == results(rows)


@pytest.mark.parametrize("size", [4, 1 << 18])
def test_a_place_has_the_line_and_the_position_of_the_file(size):
    model = onps.fit([{"a": 1.5, "c": None}] * 50)
    with small_pieces(size):
        (score,) = onps.score(model, documents("json", '{"c": null,\n"b": 1.5,\n"a": 1.5}'), top=9)
    assert (2, 4, "<b:") in [place[:3] for place in score.places]


def test_a_repeated_key_is_marked_in_a_map_too():
    model = onps.fit([{}], layout=LAYOUT)
    (word,) = onps.symbols_of(model, documents("json", '{"m": {"p": 1, "q": 2, "\\u0070": 3}}'))
    assert (word.count("<*"), word.count(".#repeated")) == (3, 1)


def test_any_machine_with_the_layout_reads_the_same_word():
    rows = [{"a": 7, "m": {"x": {"y": "x y"}}}, {"b": [], "a": "é"}]
    model = onps.fit(rows, layout=LAYOUT)
    weights = [model.weight(reference(row)) for row in rows]
    assert [x.weight for x in onps.score(model.expand(), rows, exact=True)] == [*map(str, weights)]


@pytest.mark.parametrize("size", [5, 1 << 18])
def test_xml_values_and_references(size):
    layout = Layout(categories={("r", "s"): ["on & off"], ("s", "@k"): ["é"]}, references=["@to"])
    text = '<r><s to="b #c" k="é"> on &amp; <!-- -->off </s><s id="b" k="x">on</s></r>'
    with small_pieces(size):
        (word,) = onps.symbols_of(
            onps.fit(documents("xml", "<r/>"), layout=layout), documents("xml", text)
        )
    assert " ".join(word) == (
        "<r <s .@k=é .@to .text=on%20&%20off >s <s .@id .@k .text >s >r .#resolved .#dangling"
    )


def test_memory_follows_neither_the_file_nor_its_keys(monkeypatch):
    model = onps.fit([{"rows": [{"m": {"x": 1}}]}] * 9, layout=Layout({("rows:", "m:"): []}))
    monkeypatch.setattr(source, "BLOCK_BYTES", 4096)
    monkeypatch.setattr("onps.formal.registers.chunks.VOCABULARY_SIZE", 200)
    monkeypatch.setattr(shaping, "VOCABULARY_SIZE", 200)

    def peak(count):
        rows = [{"m": {str(number): 1}} for number in range(count)]
        file = BytesIO(json.dumps({"rows": rows}).encode())
        tracemalloc.start()
        assert next(onps.score(model, file, format="json")).symbols == 6 + 9 * count
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(8000)
    assert peak(24_000) < 1.3 * peak(8000)


def test_depth_and_width_cost_no_recursion():
    deep, wide = '{"a":' * 50_000 + "1" + "}" * 50_000, {str(n): 1 for n in range(20_000)}
    model = onps.fit([*documents("json", deep), wide])
    assert [len(word) for word in onps.symbols_of(model, documents("json", deep))] == [200_001]
    (report,) = onps.scan(model, documents("json", deep.replace("1", '"1"')), rate=1)
    assert report.findings[0].path.startswith("…/a/a")
