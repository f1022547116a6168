"""The arguments and options of the commands that read INPUT, and their line of progress."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from onps.cli.declaring import Argument, Option
from onps.cli.output import emit_lines, warn

if TYPE_CHECKING:
    from onps.empirical.parallel import Progress

Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="Files, folders, or - for standard input.")
]
InputFormat = Annotated[
    str | None,
    Option(
        "--format",
        metavar="KIND",
        help="words, pautomac, events, json, jsonl, xml, python, trees, trace, conllu, litbank, "
        "discourse or english. By default the extension tells.",
    ),
]
Exclude = Annotated[
    list[str] | None,
    Option(
        "--exclude",
        metavar="GLOB",
        help="In a folder, leave out the files and folders with this name. May be repeated.",
    ),
]
Chars = Annotated[bool, Option("--chars", help="In words input, a character is a symbol.")]
Plain = Annotated[
    bool | None,
    Option(
        "--plain/--nested",
        help="In words input, whether <L and >L are text or brackets. By default it tells.",
    ),
]
SkipBadLines = Annotated[
    bool,
    Option("--skip-bad-lines", help="In jsonl and events input, count bad lines and go on."),
]
Records = Annotated[
    str | None,
    Option(
        "--records",
        metavar="POINTER",
        help="In json input, the array whose elements are the documents, such as /data. By "
        "default the model or the first file tells.",
    ),
]
Slots = Annotated[int, Option("-B", "--slots", help="The number of registers for names.")]
Policy = Annotated[
    str,
    Option(
        "--policy",
        metavar="POLICY",
        help="Evict by lru, fifo or first; or scoped, which is lru with names restored at returns.",
    ),
]
OwnSlots = Annotated[
    int | None,
    Option("-B", "--slots", help="Registers for names: by default the machine's, or 8."),
]
OwnPolicy = Annotated[
    str | None,
    Option(
        "--policy",
        metavar="POLICY",
        help="Evict by lru, fifo, first or scoped: by default the machine's policy, or lru.",
    ),
]
Workers = Annotated[
    int, Option("--workers", metavar="N", help="Use N local processes: by default 1.")
]
Scheduler = Annotated[
    str | None, Option("--scheduler", metavar="ADDRESS", help="Use this Dask cluster.")
]

_LINES_A_WRITE = 64

TERMINAL_SECONDS = 1.0
LOG_SECONDS = 10.0


def report_notes(notes: Counter[str]) -> None:
    """What the readers counted, if anything, on standard error."""
    if counts := sorted(notes.items()):
        warn("onps: counted " + ", ".join(f"{note}: {count:,}" for note, count in counts))


def with_notes(record: dict[str, object], notes: Counter[str]) -> dict[str, object]:
    return {**record, "notes": dict(sorted(notes.items()))}


def emit_records(records: Iterable[object], notes: Counter[str]) -> None:
    """One JSON object a line. The last also has the readers' counts, if there are any."""
    from msgspec import to_builtins

    held, most = list[object](), 1 if sys.stdout.isatty() else _LINES_A_WRITE
    try:
        for record in records:
            if len(held) == most:
                held, ready = [], held
                emit_lines(ready)
            held.append(record)
        if not held:
            report_notes(notes)
        elif notes:
            held[-1] = with_notes(to_builtins(held[-1]), notes)
    finally:
        emit_lines(held)


@contextmanager
def progress_line() -> Iterator[Callable[["Progress"], None]]:
    """Reports a long job on standard error: in place on a terminal, and now and then in a log."""
    in_place = sys.stderr.isatty()
    interval = TERMINAL_SECONDS if in_place else LOG_SECONDS
    due = time.monotonic() + interval
    width = 0

    def report(progress: "Progress") -> None:
        nonlocal due, width
        if time.monotonic() >= due:
            due = time.monotonic() + interval
            text = f"read {progress.events:,} events"
            if (progress.total or 0) > 1:
                text += f", {progress.done:,} of {progress.total:,} files"
            width = len(text)
            print(text, end="\r" if in_place else "\n", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if in_place and width:
            print(" " * width, end="\r", file=sys.stderr, flush=True)
