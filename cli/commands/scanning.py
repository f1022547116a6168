"""`scan`: which documents are odd for a model, where, and why."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import onps
from onps.automata.errors import InputError
from onps.cli.declaring import Argument, Commands, Option
from onps.cli.inputs import (
    Exclude,
    InputFormat,
    Inputs,
    Records,
    Scheduler,
    SkipBadLines,
    Workers,
    emit_records,
    progress_line,
    report_notes,
)
from onps.cli.options import NO, Json
from onps.cli.output import emit, say, warn

if TYPE_CHECKING:
    from onps.empirical.scanning import Report, Scan

app = Commands()

_SHOWN_CHANGES = 10


@app.command()
def scan(
    model: Annotated[str, Argument(metavar="MODEL", help="A model that `fit` wrote.")],
    inputs: Inputs,
    rate: Annotated[
        float, Option(min=0, max=1, help="The share of ordinary documents to flag.")
    ] = 0.01,
    every: Annotated[bool, Option("--all", help="Report on every document.")] = False,
    worst: Annotated[
        int | None, Option(min=0, metavar="N", help="Report only on the N worst.")
    ] = None,
    changes: Annotated[
        bool,
        Option("--changes", help="Print all that changed in the batch, and no document."),
    ] = False,
    records: Records = None,
    format: InputFormat = None,
    exclude: Exclude = None,
    skip_bad_lines: SkipBadLines = False,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    json: Json = False,
) -> None:
    """Flag documents that are odd for a model, and say where and why.

    The status is 1 if any is flagged. What changed in the batch as a whole follows on standard
    error.
    """
    from onps.empirical import parallel

    if model == "-" and "-" in inputs:
        raise InputError("standard input can hold the model or an input, not both")
    notes: Counter[str] = Counter()
    with parallel.workers(workers, scheduler) as executor, progress_line() as progress:
        reports = onps.scan(
            onps.load(model),
            inputs,
            rate=rate,
            all=every,
            worst=0 if changes else worst,
            records=records,
            format=format,
            exclude=exclude or (),
            skip_bad_lines=skip_bad_lines,
            notes=notes,
            executor=executor,
            progress=progress,
        )
        if json:
            emit_records(map(_record, reports), notes)
        else:
            for report in reports:
                say(str(report))
            report_notes(notes)
    for change in reports.changes if changes else ():
        emit(change._asdict()) if json else say(str(change))
    _summarise(reports, [] if changes else [*map(str, reports.changes)])
    if reports.flagged:
        raise SystemExit(NO)


def _record(report: "Report") -> dict[str, object]:
    return report._asdict() | {"findings": [finding._asdict() for finding in report.findings]}


def _summarise(reports: "Scan", changes: list[str]) -> None:
    counted = f"{reports.flagged:,} of {reports.documents:,} documents"
    warn(f"flagged {counted}, above {reports.threshold:.1f} bits")
    if changes:
        more = len(changes) - _SHOWN_CHANGES
        rest = [f"and {more:,} more, which --changes lists"] * (more > 0)
        warn("\n  ".join(["changed since the model:", *changes[:_SHOWN_CHANGES], *rest]))
