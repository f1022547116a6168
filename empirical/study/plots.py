"""The pictures of a study's results. Each has a panel for every corpus."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from onps.empirical.predictors import title_of
from onps.empirical.study.running import Results
from onps.empirical.study.verdicts import Figures, cost, gain, loss

_COLOURS = {
    "onps": "#0072b2",
    "gru": "#c44e00",
    "transformer": "#009e73",
    "hybrid": "#cc79a7",
    "ngram": "#555555",
}
_COSTS = {"parameters": "parameters", "state": "state, bits", "time": "µs an event"}
_BOUNDS = {
    "lipschitz": ("7.1: L·P(Ω) + 2η/α", "#555555", ":"),
    "any_law": ("7.1a: any law", "#009e73", "-."),
    "oracle_law": ("7.1a: the oracle's law", "#c44e00", "--"),
    "overflow_only": ("L·P(Ω) alone", "#cc79a7", "-"),
}


def _panels(
    figure: Figure, results: Results, rows: int = 1, **sharing: Any
) -> Iterator[tuple[Figures, list[Axes]]]:
    figure.set_size_inches(max(1.7 * len(results.corpora) + 0.5, 6), 1.6 * rows + 0.8)
    figure.set_layout_engine("constrained")
    grid = figure.subplots(rows, len(results.corpora), squeeze=False, **sharing)
    for (name, corpus), column in zip(results.corpora.items(), grid.T, strict=True):
        column[0].set_title(f"{name} ({corpus['encoder']})", parse_math=False)
        yield corpus, list(column)


def _legend(figure: Figure) -> Figure:
    pairs = (zip(*axes.get_legend_handles_labels(), strict=True) for axes in figure.axes)
    handles = {label: handle for pair in pairs for handle, label in pair}
    figure.legend(handles.values(), handles, loc="outside lower center", ncols=len(handles))
    return figure


def plot_losses(results: Results) -> Figure:
    """Each model's structural loss above the structured model's, with its interval."""
    figure = Figure()
    names = [m for corpus in results.corpora.values() for m in corpus["models"] if m != "onps"]
    order = sorted(set(names), key=lambda name: (-names.count(name), names.index(name)))
    for corpus, (axes,) in _panels(figure, results, sharey=True):
        axes.axvline(0, color=_COLOURS["onps"], linewidth=0.8)
        for row, model in enumerate(order):
            if model in corpus["models"]:
                effect = gain(corpus, model, "onps")
                axes.plot(effect["interval"] or [], [row, row] * bool(effect["interval"]), "k")
                axes.plot(effect["value"], row, "k.")
        axes.set_xscale("symlog", linthresh=0.01, linscale=0.5)
        axes.set_xticks([-0.1, 0, 0.1, 1], ["−0.1", "0", "0.1", "1"])
        axes.set_yticks(range(len(order)), [*map(title_of, order)])
        axes.set_ylim(len(order), -1)
        axes.grid(axis="y", color="0.92")
    figure.supxlabel("structural loss above the structured model's, nats an event", size="medium")
    figure.set_figheight(4)
    return figure


def plot_frontier(results: Results) -> Figure:
    """Total loss against each cost of the whole system, at half and at full size."""
    figure = Figure()
    for corpus, column in _panels(figure, results, len(_COSTS), sharey="col"):
        for axes, (kind, title) in zip(column, _COSTS.items(), strict=True):
            for family, colour in _COLOURS.items():
                if models := [m for m in corpus["models"] if m.split()[0] == family]:
                    points = [(cost(corpus, m, kind), loss(corpus, m, "total")[0]) for m in models]
                    axes.plot(
                        *zip(*points, strict=True), "o-", color=colour, label=title_of(family)
                    )
            axes.set_xlabel(title)
            if kind == "state":
                axes.set_xscale("log")
                axes.minorticks_off()
            else:
                axes.set_xlim(0, 1.05 * axes.get_xlim()[1])
            axes.xaxis.set_major_formatter(lambda x, _: f"{x / 1000:g}k" if x >= 1000 else f"{x:g}")
    figure.supylabel("total loss, nats an event", size="medium")
    return _legend(figure)


def plot_budgets(results: Results) -> Figure:
    """The excess of clipped loss against B, K and D, under its envelopes."""
    figure = Figure()
    for corpus, column in _panels(figure, results, 3, sharey=True):
        for axes, (budget, curve) in zip(column, corpus["budgets"].items(), strict=True):
            places = range(len(curve))
            for key, (label, colour, style) in _BOUNDS.items():
                axes.plot([point[key] for point in curve], style, color=colour, label=label)
            axes.plot([p["excess"] for p in curve], "o-", color=_COLOURS["onps"], label="measured")
            axes.set_xticks(places, [point["budget"] for point in curve])
            axes.set_yscale("symlog", linthresh=0.001)
            axes.set(xlabel=budget if curve else "no names", yticks=[0, 0.01, 1, 100])
    figure.supylabel("excess clipped loss, nats an event", size="medium")
    return _legend(figure)


def plot_dimensions(results: Results) -> Figure:
    """The holographic memory's clipped loss, and its distance η from R = ∞, against R."""
    figure = Figure()
    for corpus, column in _panels(figure, results, 2, sharex=True, sharey="row"):
        for axes, key, title in zip(column, ("loss", "eta"), ("clipped loss", "η"), strict=True):
            for variant, curve in corpus["dimensions"].items():
                points = [(point["budget"], point[key]) for point in curve]
                axes.semilogx(*zip(*points, strict=True), "o-", label=f"{variant} key")
            axes.set(xlabel="R", ylabel=title)
            axes.label_outer()
    return _legend(figure)


def plot_spectra(results: Results) -> Figure:
    """The singular values of the flat and the nested Hankel block, each with its noise."""
    figure = Figure()
    for corpus, (axes,) in _panels(figure, results, sharey=True):
        for (kind, found), colour in zip(
            corpus["spectra"].items(), _COLOURS.values(), strict=False
        ):
            values = found["values"]
            axes.semilogy(np.arange(len(values)) + 1, values, color=colour, label=kind)
            axes.axhline(found["noise"], color=colour, linestyle=":", label=f"{kind}, noise")
        axes.set(xlabel="index", xlim=(0, 100), ylim=(1e-3, 1.5))
    figure.supylabel("singular value", size="medium")
    return _legend(figure)
