"""The study's part of the report, from the stored results. Its plots come from the notebook."""

from pathlib import Path
from typing import Any

from onps.empirical.study import load_results, tables

RESULTS = Path(__file__).parent / "study" / "results.json"


def study_data() -> dict[str, Any]:
    """The verdicts and tables that `findings.typ` shows."""
    results = load_results(RESULTS)
    hypotheses = results.conclusions["hypotheses"]
    shown = {name: tables.verdict_table(results, name) for name in hypotheses} | {
        "corpora": tables.corpus_table(results),
        "capture": tables.capture_table(results),
        "speed": tables.speed_table(results),
        "interventions": tables.intervention_table(results),
    }
    excesses = [
        {bound: point["excess"] > point[bound] for bound in ("overflow_only", "oracle_law")}
        for corpus in results.corpora.values()
        for curve in corpus["budgets"].values()
        for point in curve
    ]
    return {
        "excesses": excesses,
        "protocol": results.protocol,
        "hypotheses": hypotheses,
        "tables": {name: table._asdict() for name, table in shown.items()},
    }
