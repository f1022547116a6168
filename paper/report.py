"""Typesets the report. The template gets its data as JSON, so no claim's text is read as markup."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import typst

from onps.proofs.claim import CheckFailedError, Status
from onps.proofs.kernel.toolchain import VERSION
from onps.proofs.runner import Outcome, Verdict
from onps.proofs.shannon.evidence import ShannonLemma
from onps.proofs.solver import Lemma, Lemmas, lemmas_of
from paper.findings import study_data
from paper.graph import dependency_svg
from paper.notebooks import Figure

TEMPLATE = Path(__file__).with_name("report.typ")


def origin(id: str) -> str:
    """The manuscript numbers its claims 5.1 and A.1. Ours end in a letter: 5.1a and 5.a."""
    if match := re.fullmatch(r"(?:[0-9]+|A)\.[0-9]*([a-z]?)", id):
        return "correction" if match[1] else "manuscript"
    return "other"


def report_data(verdicts: Sequence[Verdict], figures: Iterable[Figure]) -> dict[str, Any]:
    """Everything that the template shows. A run in which a claim failed gives no report."""
    if failed := [f"{v.claim.id}: {v.failures[0]}" for v in verdicts if v.failures]:
        raise CheckFailedError("no report, because claims failed:\n" + "\n".join(failed))
    pictures: dict[str, list[dict[str, str]]] = {verdict.claim.id: [] for verdict in verdicts}
    for figure in figures:
        pictures[figure.claim].append(figure._asdict())
    trusted = defaultdict(list)
    for verdict in verdicts:
        for step in verdict.claim.trusted.items():
            trusted[step].append(verdict.claim.id)
    statuses = Counter(verdict.status for verdict in verdicts)
    return {
        "claims": [
            _entry(verdict) | {"figures": pictures[verdict.claim.id]} for verdict in verdicts
        ],
        "statuses": {status.value: statuses[status] for status in Status},
        "trusted": [{"name": n, "text": text, "ids": ids} for (n, text), ids in trusted.items()],
        "lean": VERSION,
        "axioms": sorted({a for v in verdicts if v.kernel for a in v.kernel.axioms}),
        "study": study_data(),
        "graph": dependency_svg(verdicts),
        "versions": {name: version(name) for name in ("z3-solver", "cvc5", "python-flint")},
    }


def _entry(verdict: Verdict) -> dict[str, Any]:
    claim = verdict.claim
    parts = "id", "title", "statement", "method", "proof"
    return {
        **{part: getattr(claim, part) for part in parts},
        "origin": origin(claim.id),
        "status": verdict.status.value,
        "scope": verdict.scope,
        "computations": sum(
            finding.outcome is Outcome.PASSED
            and not isinstance(check, Lemma | Lemmas | ShannonLemma)
            for check, finding in zip(claim.checks, verdict.checks, strict=False)
        ),
        "theorems": list(verdict.kernel.theorems) if verdict.kernel else [],
        "checks": sum(finding.outcome is Outcome.PASSED for finding in verdict.checks),
        "lemmas": sum(lemma.confirmed for lemma in lemmas_of(claim)),
        "certificates": len(verdict.certificates),
        "mutants": [finding.name for finding in verdict.mutants],
        "skipped": [f"{finding.name} ({finding.detail})" for finding in verdict.skipped],
    }


def typeset(data: dict[str, Any]) -> bytes:
    """The PDF. It uses Typst's built-in fonts and no Typst package, so it needs no network."""
    inputs = {"data": json.dumps(data)}
    return typst.compile(str(TEMPLATE), sys_inputs=inputs, ignore_system_fonts=True)
