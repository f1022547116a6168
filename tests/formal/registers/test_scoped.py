"""The policy `scoped`: a return restores the caller's names."""

import pytest

from onps.automata import LimitError
from onps.empirical.profile import profile
from onps.empirical.readers import Document
from onps.formal.events import call, name, return_
from onps.formal.model import ONPS, Step
from onps.formal.registers import Discipline, canonicalize, chunks, compiled
from onps.proofs.names import mutants, prove_discipline


def nested(opening, closing):
    """Elements in one another. A tag's name comes before its call, and again after its return."""
    down = [event for tag in opening for event in (name(tag, "tag"), call("e"))]
    return down + [event for tag in closing for event in (return_("e"), name(tag, "tag"))]


def tags(view, symbol):
    if view.control == "closing":
        return Step(control="content") if symbol.code == "eq" else None
    if view.control == "opening":
        return Step(control="content") if symbol.code == "call" else None
    if symbol.code == "return":
        return Step(control="closing")
    return None if symbol.code == "call" else Step(control="opening")


def test_one_slot_matches_tags_of_any_spelling_at_any_depth():
    model = ONPS(
        rule=tags,
        final=lambda view: int(view.control == "content"),
        controls=["content", "opening", "closing"],
        frames=["e"],
        slots=1,
        types=["tag"],
        pins=False,
        policy="scoped",
    )
    machine = model.compile().machine
    deep = [f"t{i % 70}" for i in range(200)]
    cases = [(deep, deep[::-1]), (deep, deep), ("aba", "aba"), ("aab", "aba"), ("ab", "bb")]
    for opening, closing in cases:
        history, matches = nested(opening, closing), list(opening) == list(closing)[::-1]
        assert model.weight(history) == matches
        assert machine.weight(map(str, canonicalize(history, 1, "scoped"))) == matches


def test_a_trace_does_not_tell_whether_a_new_name_is_a_saved_one():
    def trace(inner):
        events = [*nested("ab", ""), name(inner, "tag"), *nested("", "ba")]
        return " ".join(map(str, canonicalize(events, 1, "scoped")))

    assert trace("a") == trace("c") == "new0:tag <e new0:tag <e new0:tag >e eq0:tag >e eq0:tag"


@pytest.mark.parametrize("slots", [1, 20])
def test_the_twin_keeps_saved_names_across_vocabularies(monkeypatch, slots):
    monkeypatch.setattr(chunks, "CHUNK_EVENTS", 7)
    monkeypatch.setattr(chunks, "VOCABULARY_SIZE", 3)
    deep = [f"t{i}" for i in range(150)]
    history = nested(deep, deep[::-1])
    trace = list(compiled.canonicalize(history, slots, "scoped"))
    assert trace == list(canonicalize(history, slots, "scoped"))
    assert {symbol.code for symbol in trace[301::2]} == {"eq"}


def test_the_twin_refuses_to_save_too_many_slots(monkeypatch):
    monkeypatch.setattr(compiled, "MAX_SAVED_SLOTS", 400)
    twin = compiled.CompiledCanonicalizer(4, "scoped")
    with pytest.raises(LimitError, match="event 100: 101 open frames that each save 4 slots"):
        twin.feed([compiled.CALL] * 101, [0] * 101)
    assert twin.depth == 100


def test_a_profile_counts_what_a_return_brings_back_and_what_it_drops():
    def forgotten(history):
        curves = profile([Document.from_events(history)], [1]).summary()["forgotten_by_order"]
        return curves["lru"]["1"], curves["scoped"]["1"]

    assert forgotten(nested("abc", "cba")) == (2, 0)
    assert forgotten([call("e"), name("a", "tag"), return_("e"), name("a", "tag")]) == (0, 1)


def test_the_commands_take_the_policy_and_a_model_keeps_it(onps, tmp_path):
    source, model = tmp_path / "a.py", tmp_path / "model.json"
    source.write_text("x = 1\ndef f(y):\n    return y\nprint(x)\n")
    traces = [onps("canon", source, "-B", 1, "--policy", p) for p in ("scoped", "lru")]
    assert [trace.status for trace in traces] == [0, 0] and traces[0].out != traces[1].out
    assert onps("fit", source, "-B", 1, "--policy", "scoped", "-o", model).status == 0
    assert '"scoped"' in model.read_text()
    assert onps("run", model, source).status == 0


def test_a_discipline_of_ones_own_can_save_names():
    class ScopedQueue(Discipline):
        saves_names = True

        def renews(self, ops, code):
            return code == "new"

    assert prove_discipline(ScopedQueue(), 2).status == "proved"
    assert prove_discipline(mutants.KeepsInnerPins(), 2).status == "refuted"
    assert prove_discipline(mutants.ComparesAcrossFrames(), 2).status != "proved"
