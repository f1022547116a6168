"""The policy `scoped`: a return restores the caller's names."""

from onps.formal.events import call, name, return_
from onps.formal.model import ONPS, Step
from onps.formal.registers import canonicalize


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
