"""Chrome's trace event format: each thread's calls, from B, E and X events.

A recording starts and stops in mid-run. So an E with no B is left out and counted as `unopened`,
and a call with no end is counted as `unclosed` and lasts to the end of its thread.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from operator import attrgetter
from typing import Any, NamedTuple

from onps.automata.files import read_limited
from onps.empirical.readers.corpora.spans import Span, nest
from onps.empirical.readers.document import Document
from onps.empirical.readers.source import NOT_UTF8, Source

MAX_TIME = Decimal(10**20)
"""Times and durations are below this, in microseconds."""

_START = re.compile(r'\A\s*\[|"traceEvents"\s*:\s*\[')
_GAP = re.compile(r"\s*(,?)\s*")
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal)


class _Mark(NamedTuple):
    time: Decimal
    phase: str
    duration: Decimal | None
    name: str
    line: int


def read_trace(source: Source) -> Iterator[Document]:
    """One document a thread, in order of first appearance. Other phases are skipped."""
    threads: defaultdict[str, list[_Mark]] = defaultdict(list)
    for line, record in _records(source):
        if not isinstance(record, dict):
            raise source.error(line, "a trace event is a JSON object")
        if (phase := record.get("ph")) in ("B", "E", "X"):
            duration = _time(source, line, record, "dur") if "dur" in record else None
            name = str(record.get("name") or "unnamed")
            thread = f"{record.get('pid', 0)}/{record.get('tid', 0)}"
            source.check_text(line, name + thread)
            mark = _Mark(_time(source, line, record, "ts"), phase, duration, name, line)
            threads[thread].append(mark)
    for thread, marks in threads.items():
        notes: Counter[str] = Counter(crossing=0, unopened=0, unclosed=0)
        events = nest(_spans(marks, notes), notes)
        name = f"{source.path}#{thread}"
        yield Document.from_events(events, source, line=marks[0].line, name=name, notes=notes)


def _time(source: Source, line: int, record: dict[str, Any], key: str) -> Decimal:
    try:
        value = Decimal(str(record.get(key)))
        if (-MAX_TIME if key == "ts" else 0) <= value < MAX_TIME:
            return value
    except ArithmeticError:
        pass
    raise source.error(line, f"{key} must be a time in microseconds, not {record.get(key)}")


def _spans(marks: list[_Mark], notes: Counter[str]) -> list[Span]:
    spans: list[Span] = []
    begun: list[int] = []
    never = 2 * MAX_TIME
    marks = sorted(marks, key=attrgetter("time"))
    if all(mark.phase != "X" for mark in marks):  # their order nests them, even where times tie
        marks = [mark._replace(time=Decimal(place)) for place, mark in enumerate(marks)]
    for time, phase, duration, name, line in marks:
        if phase == "B":
            begun.append(len(spans))
            spans.append(Span(time, never, name, line))
        elif phase == "X":
            spans.append(Span(time, never if duration is None else time + duration, name, line))
        elif begun:
            place = begun.pop()
            spans[place] = spans[place]._replace(end=time)
        else:
            notes["unopened"] += 1
    notes["unclosed"] = sum(span.end == never for span in spans)
    return spans


def _records(source: Source) -> Iterator[tuple[int, object]]:
    """Each element of the array of events, with its line. A bare array may lack its `]`."""
    text = _text(source)
    if not (start := _START.search(text)):
        raise source.error(1, 'not a trace: expected an array, or an object with "traceEvents"')
    is_bare = "traceEvents" not in start[0]
    position, counted, line = start.end(), 0, 1
    while gap := _GAP.match(text, position):
        line += text.count("\n", counted, gap.end())
        counted = gap.end()
        if text.startswith("]", counted) or (is_bare and counted == len(text)):
            return
        if position > start.end() and not gap[1]:
            raise source.error(line, "not valid JSON: expected , or ]")
        try:
            record, position = _DECODER.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            raise source.error(error.lineno, f"not valid JSON: {error.msg}") from None
        except (RecursionError, ValueError, ArithmeticError):
            raise source.limit(line, "an event nests too deeply, or has a huge number") from None
        yield line, record


def _text(source: Source) -> str:
    """The whole file, since threads interleave and events come in any order."""
    with source.open() as stream:
        data = read_limited(stream, source.path)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise source.error(data.count(b"\n", 0, error.start) + 1, NOT_UTF8) from None
