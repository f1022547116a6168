"""The claims' dependency graph, laid out in columns and drawn without Graphviz."""

import io
from collections.abc import Sequence
from graphlib import TopologicalSorter

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Patch
from scipy.optimize import linear_sum_assignment

from onps.proofs.runner import Verdict
from paper.notebooks import FOLDER

COLOURS = {"proved": "#cfe5f3", "checked": "#d3eee2", "refuted": "#f8dcc8", "open": "#eeeeee"}

_SWEEPS = 8


def layout(needs: dict[str, Sequence[str]]) -> dict[str, tuple[int, int]]:
    """A column and a row for each claim, below all that it needs and near its neighbours."""
    rows: dict[str, int] = {}
    for id in TopologicalSorter(needs).static_order():
        rows[id] = max((rows[other] + 1 for other in needs[id]), default=0)
    levels = [[id for id in needs if rows[id] == row] for row in range(max(rows.values()) + 1)]
    columns = {id: column for level in levels for column, id in enumerate(level)}
    places = np.arange(max(map(len, levels)))
    for level in (levels[1:] + levels[:1]) * _SWEEPS:
        costs = []
        for id in level:
            linked = [other for other in needs if other in needs[id] or id in needs[other]]
            stay = (places - columns[id]) ** 2 / 100
            costs.append(sum(((places - columns[other]) ** 2 for other in linked), stay))
        columns.update(zip(level, linear_sum_assignment(costs)[1].tolist(), strict=True))
    return {id: (columns[id], rows[id]) for id in needs}


def dependency_svg(verdicts: Sequence[Verdict]) -> str:
    """Claims that have no dependency either way share the last row."""
    needs = {verdict.claim.id: verdict.claim.dependencies for verdict in verdicts}
    used = {id for others in needs.values() for id in others}
    linked = {id: others for id, others in needs.items() if others or id in used}
    alone = [id for id in needs if id not in linked]
    grid = layout(linked) if linked else {}
    width, height = (max((at[axis] + 1 for at in grid.values()), default=0) for axis in (0, 1))
    places = {id: ((column + 0.5) / width, -row) for id, (column, row) in grid.items()}
    places |= {id: ((column + 0.5) / len(alone), -height) for column, id in enumerate(alone)}
    with matplotlib.rc_context(fname=FOLDER / "matplotlibrc"):
        figure = Figure(figsize=(6.4, 0.8 + 0.5 * height))
        axis = figure.add_subplot(xlim=(0, 1), ylim=(-height - 0.4, 0.4))
        axis.set_axis_off()
        for verdict in verdicts:
            id = verdict.claim.id
            box = {"boxstyle": "round", "facecolor": COLOURS[verdict.status], "linewidth": 0.5}
            axis.text(*places[id], id, ha="center", va="center", bbox=box, parse_math=False)
            for other in needs[id]:
                (x, y), (to_x, to_y) = places[other], places[id]
                bend = 0.8 if x == to_x and y - to_y > 1 else 0  # around the claims between
                ends, style = ((x, y - 0.2), (to_x, to_y + 0.2)), f"arc3,rad={bend}"
                look = {"arrowstyle": "-|>", "mutation_scale": 7, "color": "#555555", "lw": 0.6}
                axis.add_patch(FancyArrowPatch(*ends, connectionstyle=style, **look))
        keys = [Patch(facecolor=colour, label=status) for status, colour in COLOURS.items()]
        figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
        figure.savefig(picture := io.StringIO(), format="svg", metadata={"Date": None})
    return picture.getvalue()
