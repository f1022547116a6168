"""Runs claims. Each check and each mutant is a task of its own, so that all cores stay busy."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from graphlib import TopologicalSorter
from typing import Any

from onps.automata.errors import InputError, OnpsError, UndecidedError
from onps.automata.processes import Pool
from onps.proofs.claim import (
    Check,
    CheckFailedError,
    CheckSkippedError,
    Claim,
    Mutant,
    Status,
    require,
)
from onps.proofs.forgeries import forgeries
from onps.proofs.interrupts import interrupts_outside_z3
from onps.proofs.registry import all_claims, select
from onps.proofs.solver import Lemma, Lemmas, lemmas_of

__all__ = ["Finding", "Outcome", "Verdict", "verify", "verify_claims"]

ProgressCallback = Callable[[int, int], None]
"""Is told how many tasks are done, and how many there are."""


class Outcome(StrEnum):
    PASSED = "passed"
    """The check holds, or the mutant is refuted."""
    SKIPPED = "skipped"
    FAILED = "failed"


@dataclass(frozen=True)
class Finding:
    """What one check or one mutant came to."""

    name: str
    outcome: Outcome
    detail: str
    """What a check saw, a mutant's counterexample, or the cause of a failure."""
    seconds: float
    certificates: tuple[Mapping[str, Any], ...] = ()


@dataclass(frozen=True)
class KernelProof:
    """The Lean theorems that prove or refute a claim, and all the axioms that they use."""

    theorems: tuple[str, ...]
    axioms: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Verdict:
    """A claim after its run."""

    claim: Claim
    checks: tuple[Finding, ...]
    mutants: tuple[Finding, ...]
    failures: tuple[str, ...]
    """Every reason for which the claim failed."""
    kernel: KernelProof | None = None
    """What Lean's kernel accepted, if it ran. That raises a checked claim to proved."""

    def __repr__(self) -> str:
        cause = "".join(f"; {failure:.100}" for failure in self.failures[:1])
        return f"<claim {self.claim.id}, {self.claim.title}: {self.status.value}{cause}>"

    @property
    def status(self) -> Status:
        earned = Status.PROVED if self._raised else self.claim.status
        return Status.FAILED if self.failures else earned

    @property
    def scope(self) -> str:
        raised = "all sizes, by the kernel; the shipped code is checked for "
        return raised * self._raised + self.claim.scope

    @property
    def _raised(self) -> bool:
        return self.kernel is not None and self.claim.status is Status.CHECKED

    @property
    def seconds(self) -> float:
        return sum(finding.seconds for finding in self.checks + self.mutants)

    @property
    def mutants_refuted(self) -> int:
        return sum(finding.outcome is Outcome.PASSED for finding in self.mutants)

    @property
    def skipped(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.checks if finding.outcome is Outcome.SKIPPED)

    @property
    def certificates(self) -> tuple[Mapping[str, Any], ...]:
        return tuple(document for finding in self.checks for document in finding.certificates)


@interrupts_outside_z3()
def verify(*ids: str, workers: int = 1, progress: ProgressCallback | None = None) -> list[Verdict]:
    """Run the claims with these ids and those they depend on. With no id, run them all.

    Several `workers` are fresh processes, so a script that asks for them needs the usual
    `if __name__ == "__main__"` guard.

    >>> [verdict.status.value for verdict in verify("6.5")]
    ['open']
    """
    if not all(isinstance(each, str) for each in ids):
        raise InputError('pass the ids one by one, as strings: verify("2.2", "5.1")')
    claims = select(ids)
    tasks = [(claim.id, task) for claim in claims for task in tasks_of(claim)]
    if workers <= 1 or len(tasks) <= 1:
        return verify_claims(claims, progress)
    try:
        with Pool(min(workers, len(tasks))) as pool:
            futures = [pool.submit(_run_registered, task) for task in tasks]
            return _judge(claims, (future.result() for future in futures), progress)
    except BrokenProcessPool:
        raise UndecidedError("a worker process died; try again with one worker") from None


@interrupts_outside_z3()
def verify_claims(
    claims: Sequence[Claim], progress: ProgressCallback | None = None
) -> list[Verdict]:
    """Run any claims in this process. A dependency that is not among them counts as failed."""
    by_id = {claim.id: claim for claim in claims}
    findings = (run_task(claim, task, by_id) for claim in claims for task in tasks_of(claim))
    return _judge(claims, findings, progress)


Task = tuple[str, int]
"""A check or a mutant of a claim, by its position, or all of its certificates."""


def tasks_of(claim: Claim) -> list[Task]:
    counts = {
        "check": len(claim.checks),
        "certificates": claim.certificates is not None,
        "mutant": len(claim.mutants),
    }
    return [(kind, index) for kind, count in counts.items() for index in range(count)]


def _run_registered(task: tuple[str, Task]) -> Finding:
    return run_task(all_claims()[task[0]], task[1], all_claims())


def run_task(claim: Claim, task: Task, claims: Mapping[str, Claim]) -> Finding:
    """Run one task. `claims` holds those that the claim rests on, by id."""
    kind, index = task
    name, outcome = kind, Outcome.PASSED
    certificates: tuple[Mapping[str, Any], ...] = ()
    start = time.perf_counter()
    try:
        if kind == "check":
            name = (check := claim.checks[index]).name
            if isinstance(check, Lemma | Lemmas):
                detail = check.run(_lemmas_in_reach(claim, claims))
            else:
                detail = check.run()
        elif kind == "mutant":
            name = claim.mutants[index].name
            detail = _refutation(claim, claim.mutants[index])
        else:
            certificates = _certificates(claim)
            detail = f"the checker accepts all {len(certificates)}, and rejects their forgeries"
    except CheckSkippedError as error:
        outcome, detail = Outcome.SKIPPED, str(error)
    except OnpsError as error:
        outcome, detail = Outcome.FAILED, str(error)
    except Exception as error:  # a broken check fails its claim, and the others still run
        outcome, detail = Outcome.FAILED, f"{type(error).__name__}: {error}"
    return Finding(name, outcome, detail, time.perf_counter() - start, certificates)


def _lemmas_in_reach(claim: Claim, claims: Mapping[str, Claim]) -> list[Lemma]:
    """Those of the claim and of all that it rests on. If one of them fails, so does the claim."""
    reached = [claim]
    for each in reached:
        below = (claims[id] for id in each.dependencies if id in claims)
        reached += [other for other in below if all(other is not seen for seen in reached)]
    return [lemma for each in reached for lemma in lemmas_of(each)]


def _refutation(claim: Claim, mutant: Mutant) -> str:
    """The counterexample. A check must fail on it, so that checks which cannot fail are noticed."""
    if mutant.of is not None and all(
        mutant.of is not e for e in (*claim.checks, *lemmas_of(claim))
    ):
        raise CheckFailedError(f"its lemma is no check of the claim: {mutant.of.name}")
    found = mutant.refute()

    def holds() -> str:
        require(not found, str(found))
        return "no counterexample"

    try:
        Check(mutant.name, holds).run()
    except CheckFailedError as error:
        return str(error)
    raise CheckFailedError("the mutant survived")


def _certificates(claim: Claim) -> tuple[Mapping[str, Any], ...]:
    from onps.automata.checker import Rejected, check

    documents = tuple(claim.certificates() if claim.certificates else ())
    if not documents:
        raise CheckFailedError("no certificate was made")
    for document in documents:
        check(document)
        for change, forged in forgeries(document):
            with suppress(Rejected):
                check(forged)
                raise CheckFailedError(f"the checker accepts a forgery: {change}")
    return documents


def _judge(
    claims: Sequence[Claim], findings: Iterable[Finding], progress: ProgressCallback | None
) -> list[Verdict]:
    owners = [(claim.id, kind == "mutant") for claim in claims for kind, _ in tasks_of(claim)]
    found: dict[tuple[str, bool], tuple[Finding, ...]] = {}
    for done, (owner, finding) in enumerate(zip(owners, findings, strict=True), 1):
        found[owner] = (*found.get(owner, ()), finding)
        if progress:
            progress(done, len(owners))
    by_id = {claim.id: claim for claim in claims}
    verdicts: dict[str, Verdict] = {}
    for id in TopologicalSorter({c.id: c.dependencies for c in claims}).static_order():
        if id in by_id:
            checks, mutants = found.get((id, False), ()), found.get((id, True), ())
            failures = _failures(by_id[id], checks, mutants, verdicts)
            verdicts[id] = Verdict(by_id[id], checks, mutants, failures)
    return [verdicts[claim.id] for claim in claims]


def _failures(
    claim: Claim,
    checks: Sequence[Finding],
    mutants: Sequence[Finding],
    earlier: Mapping[str, Verdict],
) -> tuple[str, ...]:
    failures = [f"{f.name}: {f.detail}" for f in checks if f.outcome is Outcome.FAILED]
    if checks and all(finding.outcome is Outcome.SKIPPED for finding in checks):
        failures.append("every check was skipped")
    failures += [f"mutant {f.name}: {f.detail}" for f in mutants if f.outcome is not Outcome.PASSED]
    for id in claim.dependencies:
        status = earlier[id].status if id in earlier else Status.FAILED
        if status not in (Status.PROVED, Status.CHECKED):
            reason = "refuted" if status is Status.REFUTED else "not established"
            failures.append(f"it depends on {id}, which is {reason}")
        elif status is Status.CHECKED and claim.status is Status.PROVED:
            failures.append(f"it depends on {id}, which is only checked")
    return tuple(failures)
