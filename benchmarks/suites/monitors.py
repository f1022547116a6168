"""The properties of the verification examples, checked on generated traces with raw names.

Each time is one call of `onps.score`, with compiling the property and canonicalizing the names. It
is given a list of events, which it must first pack in Python, and then chunks that are already
packed, as a reader gives them. The peer is the online run of the same declaration on the list.

The third row reads an `.events` file, and is set beside the same run on the list, which reads
nothing. The fourth gives the property too many slots to compile quickly, so that its states are
built on demand; both sides have met those states before.
"""

import json
import runpy
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import onps
from benchmarks.harness import Row, agree, best_time
from onps.empirical.readers import Document, Source
from onps.formal.events import Event

EXAMPLES = Path(__file__).parents[2] / "examples"
EVENTS = 300_000
MANY_SLOTS = {"locks": 5, "replies": 40}  # the states of `scopes` seldom recur with more


def passes(model: onps.ONPS, trace: object) -> bool:
    (found,) = onps.score(model, [trace])
    return found.death is None


def passes_packed(model: onps.ONPS, chunks: list) -> bool:
    return passes(model, Document(chunks, Source("<trace>", "events")))


def weight_in_file(model: onps.ONPS, path: Path) -> object:
    return model.weight(next(iter(onps.read(path))))


def as_line(event: Event) -> str:
    more = {key: value for key in ("type", "pin", "attributes") if (value := getattr(event, key))}
    return json.dumps({event.kind: event.label, **more}) + "\n"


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
        with TemporaryDirectory() as folder:
            path = Path(folder, "trace.events")
            path.write_text("".join(map(as_line, trace)), "utf-8")
            agree(passes(model, path), title)
            ours = best_time(partial(passes, model, path), repeats=3)
            reading = best_time(partial(weight_in_file, model, path), repeats=1)
        note = f"on the file it takes {1e3 * reading:.0f} ms"
        work = f"{title}: the same, from a file"
        yield Row(work, ours, "the online run on the list", theirs, note=note)
        if slots := MANY_SLOTS.get(title):
            large = replace(model, slots=slots)
            agree(passes(large, trace) and large.weight(trace) and not large.lazy.compiled, title)
            ours = best_time(partial(passes, large, trace), repeats=3)
            theirs = best_time(partial(large.weight, trace), repeats=1)
            yield Row(f"{title}: the list, with {slots} slots", ours, "the online run", theirs)
