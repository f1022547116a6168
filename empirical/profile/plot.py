"""The picture of a profile."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from onps.automata.errors import InputError
from onps.automata.files import PathLike, write_atomically
from onps.empirical.profile.curves import OPTIMAL, Profile

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PLOT_FORMATS = ("png", "svg", "pdf")


def plot_profile(profile: Profile, tail: float = 0.01) -> "Figure":
    """Four panels: forgotten repeats and other overflow against B, and overflow by D and K."""
    from matplotlib.figure import Figure

    summary = profile.summary(tail)
    figure = Figure(figsize=(9, 6), layout="constrained")
    repeats, names, depth, ontology = figure.subplots(2, 2).flat
    for order, curve in summary["forgotten_by_order"].items():
        _draw(repeats, curve, summary["repeats"], order, "k--" if order == OPTIMAL else "o-")
    _draw(names, summary["pinned_overflow"], summary["names"], "every slot pinned")
    _draw(names, summary["live"], summary["mentions"], "more than B live", "k--")
    _draw(depth, summary["depth"], summary["events"])
    _draw(ontology, summary["ontology"], summary["events"])
    repeats.set(title="Forgotten repeats", xlabel="slots B", ylabel="% of repeats")
    names.set(title="Pinned overflow and live entities", xlabel="slots B", ylabel="% of names")
    depth.set(title="Deeper than D", xlabel="depth D", ylabel="% of events")
    ontology.set(title="Outside the K commonest items", xlabel="items K", ylabel="% of events")
    for axes in (repeats, names, depth, ontology):
        axes.axhline(100 * tail, color="gray", linewidth=0.8, linestyle=":")
        axes.set_ylim(bottom=0)
        axes.spines[["top", "right"]].set_visible(False)
    repeats.legend(frameon=False)
    names.legend(frameon=False)
    return figure


def _draw(
    axes: "Axes", curve: Mapping[str, int], total: int, label: str = "", style: str = "o-"
) -> None:
    shares = [100 * count / max(total, 1) for count in curve.values()]
    axes.plot(range(len(curve)), shares, style, label=label, markersize=4, clip_on=False)
    axes.set_xticks(range(len(curve)), list(curve))


def plot_format(path: PathLike) -> str:
    """The format that a plot's extension names."""
    if (suffix := Path(path).suffix[1:].lower()) not in PLOT_FORMATS:
        raise InputError(f"{path}: a plot's extension is one of {', '.join(PLOT_FORMATS)}")
    return suffix


def save_plot(figure: "Figure", path: PathLike) -> None:
    """Write a figure in the format of its extension."""
    picture = io.BytesIO()
    figure.savefig(picture, format=plot_format(path), dpi=150)
    write_atomically(path, picture.getvalue())
