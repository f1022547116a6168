"""The properties of the verification examples, checked on generated traces with raw names.

Each time is one call of `onps.score` on a list of events, with compiling the property, packing the
events and canonicalizing the names. The peer is the online run of the same declaration.
"""

import runpy
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import onps
from benchmarks.harness import Row, agree, best_time

EXAMPLES = Path(__file__).parents[2] / "examples"
EVENTS = 300_000


def passes(model: onps.ONPS, trace: list) -> bool:
    (found,) = onps.score(model, [trace])
    return found.death is None


def run() -> Iterator[Row]:
    for title in ("scopes", "locks", "replies"):
        example = runpy.run_path(str(EXAMPLES / f"{title}.py"))
        model, trace = example["PROPERTY"], example["trace"](EVENTS)
        agree(passes(model, trace), title)
        ours = best_time(partial(passes, model, trace), repeats=3)
        theirs = best_time(partial(model.weight, trace), repeats=1)
        yield Row(f"{title}: {len(trace):,} events", ours, "the online run", theirs)
