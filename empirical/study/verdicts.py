"""The effects and the verdicts on H1, H2 and H3, from a study's stored figures.

A *condition* is supported when its 95% interval lies above 0, not supported when it lies at or
below 0, and inconclusive otherwise. On one corpus, a hypothesis is supported if all its conditions
are, and not supported if one is not. Overall, it has the verdict that all its corpora share, and
is inconclusive if they differ. H1 and H2 are judged on English, and H3 on the causal encoders.

H1  The stack lowers the loss on shapes, and with the stack alone the structured model has a lower
    one than the flat model that was best in development.
H2  Equality lowers the loss on references, by more than spellings do, and renaming changes the
    structured model's loss by exactly 0.
H3  For each neural model, some structured model has a lower total loss in less time, and some
    has a lower total loss with less state, with the encoder and the decoder counted.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onps.empirical.study.intervals import Estimate, estimate, resampled
from onps.empirical.study.protocol import NEURAL
from onps.formal.information import capture_ratio, residual_gain

SUPPORTED, NOT_SUPPORTED, INCONCLUSIVE = "supported", "not supported", "inconclusive"

TIME_MARGIN = 1.2
"""Times within this factor of each other count as a tie."""

Figures = Mapping[str, Any]

_LOSSES = {
    "shape": ("shape",),
    "reference": ("reference",),
    "structural": ("shape", "reference"),
    "lexical": ("lexical",),
    "total": ("shape", "reference", "lexical"),
}


def loss(corpus: Figures, model: str, kind: str = "structural") -> NDArray[Any]:
    """A model's cross-entropy and its resamples: in nats a name for `reference`, else an event."""
    totals = np.sum([corpus["models"][model][part] for part in _LOSSES[kind]], axis=0)
    return resampled(totals, corpus["names" if kind == "reference" else "events"])


def gain(corpus: Figures, rival: str, model: str, kind: str = "structural") -> Estimate:
    """How much lower the model's loss is than the rival's."""
    return estimate(loss(corpus, rival, kind) - loss(corpus, model, kind))


def cost(corpus: Figures, model: str, kind: str) -> float:
    """The whole system's `time` in microseconds an event, `state` in bits, or `parameters`."""
    figures = corpus["models"][model]
    if kind == "time":
        return float(corpus["encoder_microseconds"] + figures["microseconds"])
    return float(figures[{"state": "system_state_bits", "parameters": "system_parameters"}[kind]])


def _sign(effect: Estimate) -> str:
    low, high = effect["interval"] or (-1, 1)
    return SUPPORTED if low > 0 else NOT_SUPPORTED if high <= 0 else INCONCLUSIVE


def _all(verdicts: Iterable[str]) -> str:
    return min(verdicts, key=[NOT_SUPPORTED, INCONCLUSIVE, SUPPORTED].index)


def _any(verdicts: Iterable[str]) -> str:
    return max(verdicts, key=[NOT_SUPPORTED, INCONCLUSIVE, SUPPORTED].index)


def _condition(effect: Estimate) -> dict[str, Any]:
    return {**effect, "verdict": _sign(effect)}


def _nesting(corpus: Figures) -> dict[str, Any]:
    return {
        "stack over no stack": _condition(gain(corpus, "local", "stack only", "shape")),
        "stack over flat": _condition(gain(corpus, corpus["best_flat"], "stack only", "shape")),
    }


def _reference(corpus: Figures) -> dict[str, Any]:
    if not sum(corpus["names"]):
        return {}
    rivals = {"equality over none": "no equality", "equality over spellings": "spellings only"}
    renamed = corpus["interventions"]["name permutation"]["onps"]
    is_exact = not any([renamed["value"], *(renamed["interval"] or ())])
    return {
        title: _condition(gain(corpus, rival, "onps", "reference"))
        for title, rival in rivals.items()
        if rival in corpus["models"]
    } | {"change on renaming": {**renamed, "verdict": SUPPORTED if is_exact else NOT_SUPPORTED}}


def _frontier(corpus: Figures) -> dict[str, Any]:
    """A condition's value is the best neural model's cost as a multiple of `structured`'s."""
    if corpus["encoder"] != "causal" or not (best := corpus["best_neural"]):
        return {}

    def covers(model: str, rival: str, kind: str) -> str:
        ratio = cost(corpus, rival, kind) / cost(corpus, model, kind)
        margin = TIME_MARGIN if kind == "time" else 1
        cheaper = _sign({"value": ratio, "interval": [ratio / margin - 1, ratio * margin - 1]})
        return _all([cheaper, _sign(gain(corpus, rival, model, "total"))])

    rivals = [name + size for name in NEURAL for size in ("", " half")]
    conditions = {"total loss under neural": _condition(gain(corpus, best, "onps", "total"))}
    for kind in ("time", "state"):
        conditions[f"frontier in {kind}"] = {
            "value": cost(corpus, best, kind) / cost(corpus, "onps", kind),
            "interval": None,
            "verdict": _all(
                _any(covers(m, r, kind) for m in ("onps", "onps half")) for r in rivals
            ),
        }
    return conditions


def _capture(corpus: Figures, history: str) -> Estimate | None:
    """ρ with this model of the history, or None if its gain over the local model may be 0."""
    if _sign(gain(corpus, "local", history)) != SUPPORTED:
        return None
    samples = zip(*(loss(corpus, name) for name in ("local", "onps", history)), strict=True)
    return estimate([float(capture_ratio(*map(float, sample))) for sample in samples])


def _summary(corpus: Figures) -> dict[str, Any]:
    pairs = zip(loss(corpus, "onps"), loss(corpus, "hybrid double"), strict=True)
    return {
        "rho": _capture(corpus, "hybrid double"),
        "rho_flat": _capture(corpus, corpus["best_flat"]),
        "delta": estimate([float(residual_gain(float(a), float(b))) for a, b in pairs]),
        "structural_gain": gain(corpus, corpus["best_neural"] or corpus["best_flat"], "onps"),
    }


def conclude(corpora: Mapping[str, Figures]) -> dict[str, Any]:
    """Each hypothesis with its verdict and its conditions by corpus, and each corpus's ρ and Δ."""
    hypotheses = {}
    for hypothesis, rule in (("H1", _nesting), ("H2", _reference), ("H3", _frontier)):
        cases = {
            name: {
                "verdict": _all(condition["verdict"] for condition in conditions.values()),
                "counts": hypothesis == "H3" or corpus["is_english"],
                "conditions": conditions,
            }
            for name, corpus in corpora.items()
            if (conditions := rule(corpus))
        }
        verdicts = {case["verdict"] for case in cases.values() if case["counts"]}
        verdict = verdicts.pop() if len(verdicts) == 1 else INCONCLUSIVE
        hypotheses[hypothesis] = {"verdict": verdict, "corpora": cases}
    return {"hypotheses": hypotheses, "summaries": {n: _summary(c) for n, c in corpora.items()}}
