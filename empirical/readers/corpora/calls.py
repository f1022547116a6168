"""From one thread's begins, ends and complete calls to a nested word.

A recording starts and stops in mid-run. So an E with no B is left out and counted as `unopened`,
and a call with no end is counted as `unclosed` and lasts to the end of its thread.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from onps.empirical.readers.corpora.spans import Offset, TextSpan, nest
from onps.formal.events import Event

_NEVER = Decimal("Infinity")
_NANOSECOND = Decimal("0.001")


class Mark(NamedTuple):
    """An event of the phase B, E or X. Times are in microseconds."""

    time: Decimal
    phase: str
    duration: Decimal | None
    name: str
    line: int


def nest_calls(marks: list[Mark]) -> tuple[list[Event], Counter[str]]:
    """The events and counts of the first reading in which the fewest calls cross."""
    tried = []
    for spans, notes in _readings(sorted(marks, key=attrgetter("time"))):
        tried.append((nest(spans, notes), notes))
        if not notes["crossing"]:
            break
    return min(tried, key=lambda reading: reading[1]["crossing"])


def _readings(marks: list[Mark]) -> Iterator[tuple[list[TextSpan], Counter[str]]]:
    """The calls by the order of the events, then by their times, then by times less their noise."""
    if all(mark.phase != "X" for mark in marks):
        yield _spans([mark._replace(time=Decimal(place)) for place, mark in enumerate(marks)])
    spans, notes = _spans(marks)
    yield spans, Counter({**notes, "tied": _ties(spans)})
    steady = _without_noise(spans)
    rounded = sum(before != after for before, after in zip(spans, steady, strict=True))
    yield steady, Counter({**notes, "tied": _ties(steady), "rounded": rounded})


def _spans(marks: list[Mark]) -> tuple[list[TextSpan], Counter[str]]:
    """An E ends the latest open B of its name, or of any name if it has none."""
    spans: list[TextSpan] = []
    notes = Counter(crossing=0, unopened=0, unclosed=0)
    begun: defaultdict[str, list[int]] = defaultdict(list)  # by name, and all of them under ""
    for time, phase, duration, name, line in marks:
        if phase != "E":
            for key in {name, ""} if phase == "B" else ():
                begun[key].append(len(spans))
            end = _NEVER if duration is None else time + duration
            spans.append(TextSpan(time, end, name or "unnamed", line))
            continue
        places = begun[name]
        while places and spans[places[-1]].end != _NEVER:  # ended through its other list
            places.pop()
        if places:
            spans[places[-1]] = spans[places[-1]]._replace(end=time)
        else:
            notes["unopened"] += 1
    notes["unclosed"] = sum(span.end == _NEVER for span in spans)
    return spans, notes


def _ties(spans: list[TextSpan]) -> int:
    """How many calls have times that leave it open what holds them.

    Such a call starts and ends with one of another name, or has no length and is at another's edge.
    """
    edges = Counter(time for span in spans for time in {span.start, span.end})
    lasting = sorted((span for span in spans if span.start < span.end), key=lambda span: span[:2])
    return sum(a[:2] == b[:2] and a.label != b.label for a, b in pairwise(lasting)) + sum(
        span.start == span.end and edges[span.start] > 1 for span in spans
    )


def _without_noise(spans: list[TextSpan]) -> list[TextSpan]:
    """Makes times equal that differ by at most a nanosecond, or by the rounding of a float."""
    steady: dict[Offset, Offset] = {_NEVER: _NEVER}
    first: Offset = -_NEVER
    for time in sorted({time for span in spans for time in span[:2]} - {_NEVER}):
        if time - first > _NANOSECOND + Decimal(2 * math.ulp(time)):
            first = time
        steady[time] = first
    return [span._replace(start=steady[span.start], end=steady[span.end]) for span in spans]
