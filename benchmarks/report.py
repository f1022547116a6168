"""The benchmark page and its plot, from the measured rows."""

import math
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.harness import Row
from benchmarks.headlines import HEADLINES, Headline, cases

DOCS = Path(__file__).parents[1] / "docs"

_VERDICTS = (True, "met", "#2a6f97"), (False, "missed", "#c1440e"), (None, "no target", "0.5")

INTRODUCTION = """\
# Benchmarks

Each job has one row here, beside the fastest peer that we measured. The ratio is the peer's figure
over ours, so above 1× onps is ahead. Where a job has several cases the row is the worst: a missed
target if there is one, and otherwise the lowest ratio or the poorest figure. A job's link leads to
what was timed, and to all its rows.
"""

METHOD = """\
![The ratios above, with their targets](benchmarks.svg)

## How it is measured

`make bench` measures everything on this page and rewrites it; `make bench SUITES=dense` redoes one
section. Each peer is measured in the same run as onps, and the run stops if their answers differ.
Times are the best of several warm runs on one core, unless a row says otherwise. On a shared host,
ratios move by about a tenth between runs, and those of whole processes by a third or more, so one
near its target can fall on either side.
"""


def describe_machine() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "python-flint"))
    return (
        f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores, "
        f"{platform.system()}, Python {platform.python_version()}, {libraries}"
    )


def _figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _quantity(value: float | None, unit: str) -> str:
    if value is None:
        return ""
    if unit == "s" and value < 1:
        value, unit = (value * 1e3, "ms") if value >= 1e-3 else (value * 1e6, "µs")
    return f"{_figure(value)} {unit}".rstrip()


def _bound(row: Row) -> str:
    if row.must_lead:
        return "ahead"
    if row.least is not None:
        return f"≥ {_quantity(row.least, row.unit)}"
    return f"≥ {_figure(row.target)}×" if row.target else f"≤ {_quantity(row.limit, row.unit)}"


def cells(row: Row) -> list[str]:
    target = ""
    if row.met is not None:
        target = f"{_bound(row)}: {'met' if row.met else '**missed**'}"
    ratio = "" if row.ratio is None else f"{_figure(row.ratio)}×"
    theirs = f"{row.peer}: {_quantity(row.theirs, row.unit)}" if row.peer else ""
    return [row.work, _quantity(row.ours, row.unit), theirs, ratio, target, row.note]


def _table(heads: str, lines: list[list[str]]) -> list[str]:
    """Markdown's lines, less the columns that are empty."""
    columns = [each for each in zip(heads.split(", "), *lines, strict=True) if any(each[1:])]
    head, *body = (
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |"
        for line in zip(*columns, strict=True)
    )
    return [head, "|---" * len(columns) + "|", *body, ""]


def _tally(rows: list[Row]) -> str:
    verdicts = [row.met for row in rows if row.met is not None]
    return f"{sum(verdicts)} of {len(verdicts)}" if verdicts else ""


def _headline_cells(headline: Headline, rows: list[Row]) -> list[str]:
    work, *figures, _ = cells(rows[0])
    tally = _tally(rows) if len(rows) > 1 else ""
    return [f"[{headline.job}](#{headline.suite})", work, *figures, tally]


def _section(name: str, method: str, rows: list[Row]) -> list[str]:
    """A suite's table is folded, so that the page stays short however many rows there are."""
    tally = _tally(rows)
    summary = f"Rows: {len(rows)}." + (f" Targets met: {tally}." if tally else "")
    table = _table("work, onps, peer, ratio, target, note", [cells(row) for row in rows])
    folded = [f"<details><summary>{summary}</summary>", "", *table, "</details>", ""]
    return [f"## {name}", "", method.strip(), "", *folded]


def write(results: dict[str, Any]) -> None:
    """Rewrite the page and the plot. A suite that was not run, or gave no rows, is left out."""
    suites = {
        name: [Row(**row) for row in suite["rows"]]
        for name, suite in results.items()
        if suite["rows"]
    }
    page, plotted = [INTRODUCTION], {}
    for title, headlines in HEADLINES.items():
        jobs = {
            each: rows for each in headlines if (rows := cases(each, suites.get(each.suite, [])))
        }
        if jobs:
            lines = [_headline_cells(*job) for job in jobs.items()]
            heads = "job, case, onps, fastest peer, ratio, target, cases met"
            page += [f"**{title}**", "", *_table(heads, lines)]
        plotted |= {each.job: rows[0] for each, rows in jobs.items() if rows[0].ratio}
    machines = "; ".join(sorted({results[name]["machine"] for name in suites}))
    tally = _tally([row for rows in suites.values() for row in rows])
    page += [METHOD, f"Targets met in all the sections below: {tally}.", ""]
    page += [f"Measured on: {machines}.", ""]
    for name, rows in suites.items():
        page += _section(name, results[name]["method"], rows)
    (DOCS / "benchmarks.md").write_text("\n".join(page), "utf-8")
    _plot(plotted)


def _plot(jobs: dict[str, Row]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    rows = list(jobs.values())
    figure = Figure(figsize=(9, 1.2 + 0.25 * len(rows)), layout="constrained")
    axes = figure.subplots()
    for met, label, colour in _VERDICTS:
        if points := [(row.ratio, place) for place, row in enumerate(rows) if row.met is met]:
            axes.scatter(*zip(*points, strict=True), c=colour, label=label, zorder=3)
    places, targets = range(len(rows)), [row.target or math.nan for row in rows]
    axes.scatter(targets, places, c="black", marker="|", label="target")
    names = [f"{job}, against {row.peer}".replace("`", "") for job, row in jobs.items()]
    axes.set_yticks(places, names, fontsize=9)
    axes.set(xscale="log", xlabel="the peer's figure over ours", ylim=(len(rows), -1))
    axes.axvline(1, color="0.6", linewidth=1)
    axes.grid(color="0.92")
    axes.legend()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "onps"}):
        figure.savefig(DOCS / "benchmarks.svg", metadata={"Date": None, "Creator": None})
