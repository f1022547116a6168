"""`onps verify`."""

import json as json_module
import os
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

from click import BadParameter

from onps.cli.declaring import Argument, Commands, Option
from onps.cli.options import NO, CertificatePath, Json
from onps.cli.output import beside, emit, say, table, warn

if TYPE_CHECKING:
    from onps.proofs.runner import KernelProof, Verdict

app = Commands()

_MOST_WORKERS = 8
"""By default. Each loads the solvers, and more would only wait for the longest check."""


@app.command()
def verify(
    claims: Annotated[
        list[str] | None,
        Argument(metavar="[CLAIM...]", help="Run and explain these claims, such as 6.2."),
    ] = None,
    explain: Annotated[
        bool, Option("--explain", help="Explain every claim, with its counterexamples.")
    ] = False,
    details: Annotated[
        bool, Option("--details", help="Also list the mutants and the trusted steps.")
    ] = False,
    kernel: Annotated[
        bool, Option("--kernel", help="Have Lean's kernel check the claims for all sizes.")
    ] = False,
    certificate: CertificatePath = None,
    smtlib: Annotated[
        str | None, Option(metavar="FOLDER", help="Write each lemma there as SMT-LIB.")
    ] = None,
    workers: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Use N local processes: by default one a core."),
    ] = None,
    json: Json = False,
) -> None:
    """Check the theory's claims, and say what is proved and trusted."""
    from onps.automata.files import protect, write_atomically
    from onps.proofs import export
    from onps.proofs.kernel import kernel_summary, with_kernel
    from onps.proofs.registry import all_claims, select

    chosen = select(claims or ())
    if certificate and not any(claim.certificates for claim in chosen):
        have = ", ".join(claim.id for claim in all_claims().values() if claim.certificates)
        raise BadParameter(
            f"there is none for {', '.join(claims or ())}, only for {have}. "
            "A proof by solvers exports with --smtlib FOLDER",
            param_hint="--certificate",
        )
    protect(outputs=[certificate] if certificate else [])
    if smtlib:
        warn(f"wrote {len(export.write_smtlib(chosen, smtlib))} lemmas to {smtlib}")
    proofs = _prove() if kernel else None
    verdicts = _run(claims or (), workers or min(os.cpu_count() or 1, _MOST_WORKERS))
    if proofs is not None:
        verdicts = with_kernel(verdicts, proofs)
    failed = any(verdict.failures for verdict in verdicts)
    with beside(certificate):
        if json:
            emit({"claims": list(map(export.record, verdicts))})
        else:
            _summarise(verdicts)
            if summary := kernel_summary(verdicts):
                say(summary)
            if details:
                _details(verdicts)
            elif not (claims or explain):
                say("`onps verify CLAIM` explains one; --details lists mutants and trusted steps.")
            for verdict in verdicts:
                if explain or verdict.claim.id in (claims or ()):
                    _explain(verdict)
    if certificate and not failed:
        write_atomically(certificate, json_module.dumps(export.bundle(verdicts)) + "\n")
        if others := [v.claim.id for v in verdicts if v.checks and not v.certificates]:
            warn(f"the bundle has no certificate for {', '.join(others)}")
    elif certificate:
        warn(f"{certificate} was not written, because a claim failed")
    if failed:
        raise SystemExit(NO)


def _prove() -> Mapping[str, "KernelProof"]:
    """The kernel's proofs. If it rejects one it accepts none, and the reason is shown once."""
    from onps.proofs.claim import CheckFailedError
    from onps.proofs.kernel import prove

    warn("Lean is checking the proofs. The first run takes some minutes")
    try:
        return prove()
    except CheckFailedError as error:
        warn(str(error))
        return {}


def _run(ids: Sequence[str], workers: int) -> list["Verdict"]:
    from rich.console import Console
    from rich.progress import Progress

    from onps.proofs.runner import verify

    hidden = not sys.stderr.isatty()
    with Progress(console=Console(stderr=True), transient=True, disable=hidden) as bar:
        task = bar.add_task("verifying", total=None)
        return verify(
            *ids,
            workers=workers,
            progress=lambda done, total: bar.update(task, completed=done, total=total),
        )


def _details(verdicts: Sequence["Verdict"]) -> None:
    say("\nEach mutant is a false neighbour of a claim. These counterexamples refute them:")
    for verdict in verdicts:
        for mutant in verdict.mutants:
            _item(f"{verdict.claim.id:5}", f"{mutant.name}: {mutant.detail}")
    say("\nTrusted by the solvers' proofs:")
    for verdict in verdicts:
        if verdict.claim.trusted:
            _item(f"{verdict.claim.id:5}", "; ".join(verdict.claim.trusted))


def _summarise(verdicts: Sequence["Verdict"]) -> None:
    table(("claim", "", "status", "scope", "mutants", "time"), map(_row, verdicts))
    say()
    for verdict in verdicts:
        for finding in verdict.skipped:
            _item(f"{verdict.claim.id} skipped", f"{finding.name}: {finding.detail}")
        for failure in verdict.failures:
            _item(f"{verdict.claim.id} FAILED", failure)
    counts = Counter(verdict.status.value for verdict in verdicts)
    refuted = sum(verdict.mutants_refuted for verdict in verdicts)
    tally = ", ".join(f"{count} {status}" for status, count in counts.items())
    say(f"{tally}; {refuted} mutants refuted.")


def _row(verdict: "Verdict") -> tuple[str, ...]:
    claim = verdict.claim
    status = verdict.status.value + f" ({len(verdict.skipped)} skipped)" * bool(verdict.skipped)
    mutants = f"{verdict.mutants_refuted}/{len(verdict.mutants)}" * bool(verdict.mutants)
    time = f"{verdict.seconds:.1f} s" * bool(verdict.checks)
    return claim.id, claim.title, status, verdict.scope, mutants, time


def _explain(verdict: "Verdict") -> None:
    claim = verdict.claim
    say(f"\n{claim.id}  {claim.title}: {verdict.status.value}\n")
    parts = {
        "Statement": claim.statement,
        "Scope": verdict.scope,
        "Method": claim.method,
        "Rests on": ", ".join(claim.dependencies),
        "Proof": claim.proof,
        "Theorems": ", ".join(verdict.kernel.theorems) if verdict.kernel else "",
    }
    for heading, text in parts.items():
        if text:
            _item(f"{heading:9}", text)
    mutant_marks = {"passed": "refuted", "failed": "FAILED", "skipped": "FAILED"}
    lists = {
        "Trusted": [("-", f"{name}: {text}") for name, text in claim.trusted.items()],
        "Checks": [(f"{f.outcome.value:7}", f"{f.name}: {f.detail}") for f in verdict.checks],
        "Mutants": [(mutant_marks[f.outcome], f"{f.name}: {f.detail}") for f in verdict.mutants],
    }
    for heading, items in lists.items():
        if items:
            say(f"\n{heading}")
        for mark, text in items:
            _item(mark, text)


def _item(mark: str, text: str) -> None:
    """A paragraph that hangs from its mark."""
    width = max(40, min(shutil.get_terminal_size((100, 0)).columns, 120))
    first, rest = f"  {mark}  ", " " * (len(mark) + 4)
    say(textwrap.fill(text, width, initial_indent=first, subsequent_indent=rest))
