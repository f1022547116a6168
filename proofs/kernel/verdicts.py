"""What the kernel's proofs mean for the verdicts of `onps verify`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from onps.proofs.claim import Status
from onps.proofs.kernel.audit import stated_claims
from onps.proofs.runner import KernelProof, Verdict


def with_kernel(verdicts: Iterable[Verdict], proofs: Mapping[str, KernelProof]) -> list[Verdict]:
    """The verdicts with their proofs. A claim that is not open and has none has failed."""

    def judged(verdict: Verdict) -> Verdict:
        if verdict.claim.status is Status.OPEN:
            return verdict
        if proof := proofs.get(verdict.claim.id):
            return replace(verdict, kernel=proof)
        return replace(verdict, failures=(*verdict.failures, "the kernel has accepted no proof"))

    return list(map(judged, verdicts))


def kernel_summary(verdicts: Sequence[Verdict]) -> str:
    """A line on what the kernel accepted or, if it has not, on the claims that it would raise."""
    if proofs := [verdict.kernel for verdict in verdicts if verdict.kernel]:
        theorems = sum(len(proof.theorems) for proof in proofs)
        axioms = ", ".join(sorted({axiom for proof in proofs for axiom in proof.axioms})) or "none"
        return f"Lean's kernel accepted {theorems} theorems. Their axioms: {axioms}."
    stated = stated_claims()
    raised = [v.claim.id for v in verdicts if v.status is Status.CHECKED and v.claim.id in stated]
    return f"`onps verify --kernel` would raise {', '.join(raised)} to proved." if raised else ""
