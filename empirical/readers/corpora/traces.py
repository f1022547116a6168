"""Chrome's trace event format: each thread's calls, from B, E and X events.

This module reads the file, and `calls` nests a thread's events. Other kinds of event, and events
without a usable time, are left out and counted.
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from onps.automata.errors import InputError
from onps.automata.files import read_limited
from onps.empirical.readers.corpora.calls import Mark, nest_calls
from onps.empirical.readers.document import Document
from onps.empirical.readers.source import NOT_UTF8, Source

MAX_TIME = Decimal(10**20)
"""Times and durations are below this, in microseconds."""

_START = re.compile(r'\A\s*\[|"traceEvents"\s*:\s*\[')
_GAP = re.compile(r"\s*(,?)\s*")
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=Decimal)
_ASYNC_PHASES = ("b", "e", "n", "S", "T", "p", "F")


def read_trace(source: Source) -> Iterator[Document]:
    """One document for each thread that has calls, in order of first appearance."""
    threads: defaultdict[str, list[Mark]] = defaultdict(list)
    notes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    first_error = None
    for line, record in _records(source):
        thread = ""
        try:
            if not isinstance(record, dict):
                raise source.error(line, "a trace event is a JSON object")
            thread = f"{record.get('pid', 0)}/{record.get('tid', 0)}"
            if (phase := record.get("ph")) in ("B", "E", "X"):
                mark = _mark(source, line, record, thread)
                threads[thread].append(mark)
            elif not phase:
                raise source.error(line, 'a trace event has a phase, "ph"')
            elif phase == "M":  # it names a process or a thread, and is no part of one
                source.notes["metadata_events"] += 1
            else:
                notes[thread]["async_events" if phase in _ASYNC_PHASES else "other_events"] += 1
        except InputError as error:
            first_error = first_error or error
            notes[thread]["bad_events"] += 1
    if first_error and not threads:
        raise first_error
    for thread, counts in notes.items():
        if thread not in threads:
            source.notes.update(counts)
    for thread, marks in threads.items():
        events, counts = nest_calls(marks)
        counts.update(notes[thread])
        name = f"{source.path}#{thread}"
        yield Document.from_events(events, source, line=marks[0].line, name=name, notes=counts)


def _mark(source: Source, line: int, record: dict[str, Any], thread: str) -> Mark:
    phase, name = record["ph"], str(record.get("name") or "")
    source.check_text(line, name + thread)
    duration = _time(source, line, record, "dur") if phase == "X" and "dur" in record else None
    return Mark(_time(source, line, record, "ts"), phase, duration, name, line)


def _time(source: Source, line: int, record: dict[str, Any], key: str) -> Decimal:
    try:
        value = Decimal(str(record.get(key)))
        if (-MAX_TIME if key == "ts" else 0) <= value < MAX_TIME:
            return value
    except ArithmeticError:
        pass
    raise source.error(line, f"{key} must be a time in microseconds, not {record.get(key)}")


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
            if text[counted + 1 :].strip() if is_bare else _START.search(text, counted):
                raise source.error(line, "more follows the trace that ends here; keep one a file")
            if not is_bare:
                _count_other_parts(
                    source, f'{text[: start.start()]}"traceEvents":[{text[counted:]}'
                )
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


def _count_other_parts(source: Source, rest: str) -> None:
    """Count what the object holds beside its array of events. `rest` has that array empty."""
    try:
        parts = _DECODER.decode(rest)
    except (RecursionError, ValueError, ArithmeticError):
        parts = None
    if not isinstance(parts, dict) or "traceEvents" not in parts:
        source.notes["other_parts"] += 1
        return
    samples = parts.get("samples")
    unread = [key for key in ("systemTraceEvents", "powerTraceAsString") if parts.get(key)]
    counts = Counter(samples=len(samples) if isinstance(samples, list) else 0)
    source.notes.update(counts + Counter(other_parts=len(unread)))


def _text(source: Source) -> str:
    """The whole file, since threads interleave and events come in any order."""
    with source.open() as stream:
        data = read_limited(stream, source.path)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise source.error(data.count(b"\n", 0, error.start) + 1, NOT_UTF8) from None
