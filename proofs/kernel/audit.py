"""Which theorems prove each claim, and whether they rest on the standard axioms alone."""

import json
import re
from pathlib import Path

from onps.proofs.claim import require
from onps.proofs.kernel.project import Project
from onps.proofs.kernel.toolchain import SOURCES
from onps.proofs.runner import KernelProof

AXIOMS = frozenset({"Classical.choice", "Quot.sound", "propext"})
"""Any other is refused: that of `sorry`, those of `native_decide`, and one that a file declares."""


def stated_claims(sources: Path = SOURCES) -> set[str]:
    """The ids of the claims that `Statements.lean` states. This needs no Lean.

    >>> "6.3" in stated_claims(), "9.1" in stated_claims()
    (True, False)
    """
    text = (sources / "Onps" / "Statements.lean").read_text("utf-8")
    return set(re.findall(r"^def «(.+?)»\.", text, re.MULTILINE))


def audit(project: Project) -> dict[str, KernelProof]:
    """The proof of each claim in a built project. `Audit.lean` pairs statements with theorems."""
    found: dict[str, dict[str, list[str]]] = {}
    for line in project.run("env", "lean", "Audit.lean").splitlines():
        record = json.loads(line)
        theorem, axioms = record["theorem"], record["axioms"]
        extra = ", ".join(sorted(set(axioms) - AXIOMS))
        require(not extra, f"{theorem} rests on an axiom that is not allowed: {extra}")
        found.setdefault(record["claim"], {})[theorem] = axioms
    differing = ", ".join(sorted(found.keys() ^ stated_claims(project.folder)))
    require(not differing, f"the theorems and Statements.lean differ on the claims {differing}")
    return {
        id: KernelProof(tuple(sorted(axioms)), tuple(sorted(set().union(*axioms.values()))))
        for id, axioms in found.items()
    }
