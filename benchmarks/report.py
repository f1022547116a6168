"""The benchmark page and its plot, from the measured rows."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

from benchmarks.harness import Row

DOCS = Path(__file__).parents[1] / "docs"

INTRODUCTION = """\
# Benchmarks

`make bench` measures everything on this page and rewrites it; `make bench SUITES=dense` redoes one
section. Each peer is measured in the same run as onps, and the run stops if their answers differ.
Times are the best of several warm runs on one core, unless a row says otherwise. The ratio is the
peer's figure over ours, so higher is better. On a shared host, ratios move by about a tenth between
runs, so one that is close to its target can fall on either side.

![Ratios to the peers, with their targets](benchmarks.svg)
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


def write(results: dict[str, Any]) -> None:
    machines = sorted({suite["machine"] for suite in results.values()})
    page = [INTRODUCTION, f"Measured on: {'; '.join(machines)}."]
    targeted = []
    for name, suite in results.items():
        rows = [Row(**row) for row in suite["rows"]]
        targeted += [row for row in rows if row.target and row.ratio]
        page += ["", f"## {name}", "", suite["method"].strip(), ""]
        page += ["| work | onps | peer | ratio | target | note |", "|---" * 6 + "|"]
        page += [
            "| " + " | ".join(c.replace("|", r"\|") for c in cells(row)) + " |" for row in rows
        ]
    (DOCS / "benchmarks.md").write_text("\n".join(page) + "\n", "utf-8")
    _plot(targeted)


def _plot(rows: list[Row]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 1.2 + 0.22 * len(rows)), layout="constrained")
    axes = figure.subplots()
    places = range(len(rows))
    colours = ["#2a6f97" if row.met else "#c1440e" for row in rows]
    axes.scatter([row.ratio for row in rows], places, c=colours, label="measured", zorder=3)
    axes.scatter([row.target for row in rows], places, c="black", marker="|", label="target")
    axes.set_yticks(places, [f"{row.work}, against {row.peer}" for row in rows], fontsize=8)
    axes.set(xscale="log", xlabel="the peer's time over ours", ylim=(len(rows), -1))
    axes.grid(color="0.92")
    axes.legend()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "onps"}):
        figure.savefig(DOCS / "benchmarks.svg", metadata={"Date": None, "Creator": None})
