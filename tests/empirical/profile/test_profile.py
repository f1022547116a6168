import json
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, strategies as st

from onps.automata import InputError
from onps.empirical.profile import profile, profile_document
from onps.empirical.readers import Document, read
from onps.formal.events import call, name, return_, symbol
from onps.formal.registers import Code, canonicalize

NAMES = st.lists(st.sampled_from("abcde"), max_size=14)


def profile_of(events, slots=(1, 2, 3, 4)):
    return profile_document(Document.from_events(events), slots)


def mentions(names):
    return [name(spelling, "t") for spelling in names]


@given(NAMES)
def test_forgotten_repeats_are_those_that_the_plain_registers_call_new(names):
    result = profile_of(mentions(names))
    for order in ("lru", "fifo", "first"):
        for size in result.slots:
            new = sum(s.code is Code.NEW for s in canonicalize(mentions(names), size, order))
            assert result.forgotten[order, size] == new - len(set(names))


@given(NAMES)
def test_the_optimal_order_is_the_best_of_all_evictions(names):
    @cache
    def fewest_misses(t, held, size):
        if t == len(names):
            return 0
        if names[t] in held:
            return fewest_misses(t + 1, held, size)
        kept = [held] if len(held) < size else [held - {victim} for victim in held]
        return 1 + min(fewest_misses(t + 1, rest | {names[t]}, size) for rest in kept)

    result = profile_of(mentions(names))
    for size in result.slots:
        misses = fewest_misses(0, frozenset(), size)
        assert result.forgotten["optimal", size] == misses - len(set(names))


@given(NAMES, st.sampled_from([0, 0.1, 0.25, 0.5]))
def test_the_budget_for_a_tail_is_the_smallest_that_meets_it(names, tail):
    result = profile_of(mentions(names), range(1, 6))
    repeats = result.totals["repeats"]
    enough = [b for b in result.slots if result.forgotten["lru", b] <= tail * repeats]
    assert result.budgets(tail)["B"] == (enough[0] if repeats else 0)


@given(NAMES)
def test_live_entities_have_been_mentioned_and_will_be_again(names):
    live = [len(set(names[: t + 1]) & set(names[t + 1 :])) for t in range(len(names))]
    assert sorted(profile_of(mentions(names)).live.elements()) == sorted(live)


@given(
    st.lists(st.lists(st.tuples(st.sampled_from("abcd"), st.booleans()), max_size=4), max_size=4)
)
def test_pinned_overflow_is_that_of_every_order(frames):
    events = []
    for frame in frames:
        names = [name(spelling, "t", pin=pin) for spelling, pin in frame]
        events = [call("f"), *names, *events, *names[::-1], return_("f")]
    result = profile_of(events)
    for order in ("lru", "fifo", "first"):
        for size in result.slots:
            codes = [step.code for step in canonicalize(events, size, order)]
            assert result.pinned[size] == codes.count(Code.OVERFLOW)


def test_pins_depth_and_ontology():
    inner = [call("g"), name("y", "var", pin=True), name("z", "var"), return_("g")]
    events = [symbol("s"), call("f"), name("x", "var", pin=True), *inner, return_("f")]
    summary = profile_of(events).summary(tail=0.25)
    assert summary["pinned_overflow"] == {"1": 2, "2": 1, "3": 0, "4": 0}
    assert summary["depth"] == {"0": 7, "1": 4, "2": 0}
    assert summary["ontology"] == {"0": 7, "1": 4, "2": 2, "4": 0}
    assert summary["budgets"] == {"B": 0, "live": 0, "D": 2, "K": 2}


def test_registers_start_empty_in_each_document():
    documents = [Document.from_events(mentions("ab")) for _ in range(2)]
    assert profile(documents).totals["repeats"] == 0


def test_profiles_of_different_slots_do_not_add():
    with pytest.raises(InputError, match="same numbers of slots"):
        profile_of([], [1]).add(profile_of([], [2]))


@pytest.mark.parametrize(
    ("corpus", "folder", "format"), [("litbank", "litbank", "litbank"), ("gum", "gum/dep", None)]
)
def test_every_document_has_the_reference_counts(shared, corpus, folder, format):
    expected = json.loads((shared / "reference/overflow-counts.json").read_text())[corpus]
    found = {}
    for document in read(shared / "data" / folder, format):
        key, summary = Path(document.name).stem, profile_document(document).summary()
        found[key] = {part: summary[part] for part in expected[key]}
    assert found == expected


def test_two_readers_agree_on_the_same_books(shared):
    compared = 0
    for converted in read(shared / "data/corefud/CorefUD_English-LitBank", "conllu"):
        book = shared / f"data/litbank/coref/tsv/{converted.name}_brat.ann"
        ours, theirs = profile(read(book)).summary(), profile([converted]).summary()
        for part in ("tokens", "mentions", "entities", "forgotten"):
            assert ours[part] == theirs[part]
        compared += 1
    assert compared == 10


@pytest.fixture
def module(tmp_path):
    path = tmp_path / "module.py"
    path.write_text("a = f(b, [a])\n")
    return path


def test_the_command_gives_json_a_table_and_a_plot(onps, module, tmp_path):
    summary = onps("profile", module, "--json").json
    assert [summary[key] for key in ("documents", "mentions", "repeats")] == [1, 4, 1]
    assert summary["forgotten"] == {"1": 1, "2": 1, "4": 0, "8": 0, "16": 0, "32": 0, "64": 0}
    result = onps("profile", module, "-B", 3, "--tail", 0, "--plot", tmp_path / "curves.svg")
    assert "B = 3 under LRU (1 for the live entities), D = 2, K = 3" in result.out
    assert "Forgotten repeats" in (tmp_path / "curves.svg").read_text("utf-8")


def test_each_document_comes_before_the_total(onps, module):
    records = onps("profile", module, module, "--each", "--json").records
    assert [record.get("document") for record in records] == [str(module), str(module), None]
    assert [record["mentions"] for record in records] == [4, 4, 8]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--tail", "nan"], "from 0 to 1"),
        (["-B", 0], "at least 1 slot"),
        (["--plot", "curves.gif"], "png, svg, pdf"),
    ],
)
def test_bad_options(onps, module, options, cause):
    result = onps("profile", module, *options)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err


@pytest.mark.parametrize(("text", "cause"), [("<a >a\n>a\n", "-:2: "), ("", "no documents")])
def test_words_that_have_no_profile(onps, text, cause):
    result = onps("profile", "-", "--nested", stdin=text)
    assert result.status == 2
    assert cause in result.err
