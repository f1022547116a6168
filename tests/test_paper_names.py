"""The scripts behind the figures of docs/names.md."""

import math
import runpy
from pathlib import Path

import numpy as np
import pytest

from onps.empirical.predictors import Targets
from onps.formal.events import call, name, return_, symbol

PAPER = Path(__file__).parents[1] / "paper"


@pytest.mark.parametrize("names", ["a", "abcab"])
def test_the_declared_onps_gives_the_studys_targets_at_most_probability_one(names):
    """Otherwise its loss could not stand beside the other models'."""
    story = [symbol("x"), call("f"), *(name(who, "t") for who in names)]
    targets = Targets.of([story], slots=4)
    prefix = targets.encode(story)
    design = runpy.run_path(str(PAPER / "declared.py"))["Design"](targets, [prefix], 2, 2)
    even = {p: 1 / len(row) for row in design.rows.values() for p in row.values()}
    nexts = [symbol("x"), symbol("?"), call("f"), call("?"), return_("f"), name("z", "?")]
    streams = [
        targets.encode([*story, e]) for e in [*nexts, *(name(x, "t") for x in {*names, "z"})]
    ]
    assert len({stream.symbols[-1] for stream in streams}) == len(streams)
    totals = np.array([design.loss(even, [s]) * len(s) for s in [prefix, *streams]])
    assert 0.75 < math.fsum(np.exp(totals[0] - totals[1:])) <= 1


def test_a_mentions_form_reads_only_the_next_event():
    script = runpy.run_path(str(PAPER / "forgetting.py"))
    speaker, her = name("1", "PER", attributes=("speaker",)), name("2", "PER")
    events = [speaker, her, symbol("Her"), symbol("Majesty"), her, call("mention"), symbol("I")]
    found = script["mentions"](events, script["english_form"])
    assert [event.attributes for event in found] == [("he or she",), ("nested",), ()]
