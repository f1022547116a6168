"""The properties of the verification examples, checked on generated traces with raw names.

Each time is one call of `onps.score`, with compiling the property and canonicalizing the names. It
is given a list of events, which it must first pack in Python, and then chunks that are already
packed, as a reader gives them. The peer is the online run of the same declaration on the list.
"""

import runpy
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import onps
from benchmarks.harness import Row, agree, best_time
from onps.empirical.readers import Document, Source

EXAMPLES = Path(__file__).parents[2] / "examples"
EVENTS = 300_000


def passes(model: onps.ONPS, trace: object) -> bool:
    (found,) = onps.score(model, [trace])
    return found.death is None


def passes_packed(model: onps.ONPS, chunks: list) -> bool:
    return passes(model, Document(chunks, Source("<trace>", "events")))


def run() -> Iterator[Row]:
    for title in ("scopes", "locks", "replies"):
        example = runpy.run_path(str(EXAMPLES / f"{title}.py"))
        model, trace = example["PROPERTY"], example["trace"](EVENTS)
        agree(passes(model, trace), title)
        ours = best_time(partial(passes, model, trace), repeats=3)
        theirs = best_time(partial(model.weight, trace), repeats=1)
        yield Row(f"{title}: {len(trace):,} events", ours, "the online run", theirs)
        packed = partial(passes_packed, model, [*Document.from_events(trace).chunks()])
        agree(packed(), title)
        yield Row(f"{title}: the same, packed", best_time(packed), "the online run", theirs)
