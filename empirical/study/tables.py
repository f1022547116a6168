"""A study's results as rows of text, for the command, the notebook and the paper."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from onps.empirical.predictors import title_of
from onps.empirical.study.running import Results
from onps.empirical.study.verdicts import Figures, cost, loss


class ResultTable(NamedTuple):
    columns: list[str]
    rows: list[list[str]]


def show(effect: Mapping[str, Any] | None, digits: int = 3) -> str:
    """An estimate with its interval. Only an exact zero is shown as 0.

    >>> show({"value": 0.25, "interval": [0.1, 0.4]}, 2), show({"value": 0, "interval": [0, 0]})
    ('0.25 [0.10, 0.40]', '0')
    """
    if effect is None:
        return "undefined"
    numbers = [effect["value"], *(effect["interval"] or ())]
    if not any(numbers):
        return "0"
    value, *interval = (f"{number:.{digits}f}" for number in numbers)
    return f"{value} [{', '.join(interval)}]" if interval else value


def _title(results: Results, name: str) -> str:
    return f"{name} ({results.corpora[name]['encoder']})"


def loss_table(corpus: Figures) -> ResultTable:
    """Each model's losses, and the costs of its whole system."""
    kinds = ["structural", "lexical", "shape", "reference"]
    rows = [
        [
            title_of(model),
            *(f"{loss(corpus, model, kind)[0]:.3f}" for kind in kinds),
            *(f"{cost(corpus, model, kind):,.0f}" for kind in ("parameters", "state")),
            f"{cost(corpus, model, 'time'):.1f}",
        ]
        for model in corpus["models"]
    ]
    return ResultTable(["model", *kinds, "parameters", "state bits", "µs an event"], rows)


def verdict_table(results: Results, hypothesis: str) -> ResultTable:
    """The conditions of one hypothesis. A cost is the best neural model's over `structured`'s."""
    rows = [
        [
            _title(results, name) + ", not counted" * (not case["counts"]),
            title,
            f"{effect['value']:.2f}×" if title.startswith("frontier") else show(effect),
            effect["verdict"],
        ]
        for name, case in results.conclusions["hypotheses"][hypothesis]["corpora"].items()
        for title, effect in case["conditions"].items()
    ]
    return ResultTable(["corpus (encoder)", "condition", "effect [95% interval]", "verdict"], rows)


def capture_table(results: Results) -> ResultTable:
    """ρ and Δ on the structural loss, with the losses that they come from."""
    rows = []
    for name, corpus in results.corpora.items():
        summary = results.conclusions["summaries"][name]
        models = "local", "onps", corpus["best_flat"], "hybrid double"
        losses = [f"{loss(corpus, model)[0]:.3f}" for model in models]
        ratios = [show(summary[key], 2) for key in ("rho", "rho_flat")]
        rows.append([_title(results, name), *losses, *ratios, show(summary["delta"])])
    return ResultTable(
        ["corpus", "local", "structured", "flat", "hybrid", "ρ, hybrid", "ρ, flat", "Δ"], rows
    )


def speed_table(results: Results) -> ResultTable:
    """The structured model against the best neural one: its gain in structural loss, and speed."""
    rows = []
    for name, corpus in results.corpora.items():
        if rival := corpus["best_neural"]:
            ours, theirs = (corpus["models"][m]["structural_microseconds"] for m in ("onps", rival))
            whole = cost(corpus, rival, "time") / cost(corpus, "onps", "time")
            gain = show(results.conclusions["summaries"][name]["structural_gain"])
            system = f"{whole:.1f}×" if corpus["encoder"] == "causal" else "not causal"
            rows.append(
                [_title(results, name), rival, gain, f"{ours:.1f}", f"{theirs / ours:.1f}×", system]
            )
    return ResultTable(["corpus", "rival", "gain", "its µs", "faster", "whole system"], rows)


def intervention_table(results: Results) -> ResultTable:
    """The change in structural loss of the structured model and of the best flat model."""
    rows = [
        [
            _title(results, name),
            title,
            show(changes["onps"]),
            show(changes.get(corpus["best_flat"])),
        ]
        for name, corpus in results.corpora.items()
        for title, changes in corpus["interventions"].items()
    ]
    return ResultTable(["corpus", "intervention", "structured", "best flat model"], rows)


def corpus_table(results: Results) -> ResultTable:
    """Each corpus's sizes, the structured model's losses, and singular values above the noise."""
    rows = [
        [
            _title(results, name),
            f"{corpus['training_events']:,}",
            f"{sum(corpus['events']):,.0f}",
            str(len(corpus["groups"])),
            *(f"{loss(corpus, 'onps', kind)[0]:.3f}" for kind in ("structural", "lexical")),
            *(str(corpus["spectra"][kind]["above_noise"]) for kind in ("flat", "nested")),
        ]
        for name, corpus in results.corpora.items()
    ]
    sizes = ["training events", f"{results.part} events", "groups"]
    return ResultTable(
        ["corpus (encoder)", *sizes, "structural", "lexical", "flat", "nested"], rows
    )
