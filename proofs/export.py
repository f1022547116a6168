"""What a run hands to others: JSON records, one bundle of certificates, and SMT-LIB scripts."""

import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from onps.automata import checker
from onps.automata.errors import InputError
from onps.automata.files import PathLike, write_atomically
from onps.proofs.claim import Claim, Status
from onps.proofs.interrupts import interrupts_outside_z3
from onps.proofs.runner import Finding, Verdict
from onps.proofs.solver import lemmas_of


def record(verdict: Verdict) -> dict[str, Any]:
    """A verdict as JSON. `trusted` lists the names, and `trusted_steps` gives their sentences."""
    claim = verdict.claim
    return {
        "id": claim.id,
        "status": verdict.status.value,
        "scope": verdict.scope,
        "title": claim.title,
        "statement": claim.statement,
        "method": claim.method,
        "proof": claim.proof,
        "dependencies": list(claim.dependencies),
        "trusted": list(claim.trusted),
        "trusted_steps": dict(claim.trusted),
        "checks": list(map(_finding, verdict.checks)),
        "mutants": list(map(_finding, verdict.mutants)),
        "mutants_refuted": verdict.mutants_refuted,
        "certificates": len(verdict.certificates),
        "kernel": verdict.kernel and asdict(verdict.kernel),
        "failures": list(verdict.failures),
        "seconds": round(verdict.seconds, 3),
    }


def _finding(finding: Finding) -> dict[str, Any]:
    return {"name": finding.name, "outcome": finding.outcome.value, "detail": finding.detail}


def bundle(verdicts: Iterable[Verdict]) -> dict[str, Any]:
    """One certificate that holds those of every claim that did not fail."""
    members = [
        member
        for verdict in verdicts
        if verdict.status is not Status.FAILED
        for document in verdict.certificates
        for member in (document["certificates"] if document["kind"] == "bundle" else [document])
    ]
    if not members:
        raise InputError("these claims have no certificate; their lemmas export as SMT-LIB")
    header = {"format": checker.FORMAT, "version": checker.VERSION, "kind": "bundle"}
    return {**header, "certificates": members}


@interrupts_outside_z3()
def write_smtlib(claims: Iterable[Claim], folder: PathLike) -> list[Path]:
    """Write each lemma as `ID-NUMBER-NAME.smt2`. Any solver should answer `unsat` to each."""
    paths = []
    Path(folder).mkdir(parents=True, exist_ok=True)
    for claim in claims:
        for number, lemma in enumerate(lemmas_of(claim), 1):
            words = "-".join(re.findall(r"[a-z0-9]+", lemma.name.lower()))[:60]
            paths.append(Path(folder, f"{claim.id}-{number:03}-{words}.smt2"))
            write_atomically(paths[-1], lemma.smtlib())
    return paths
