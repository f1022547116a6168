"""`python -m paper` verifies the claims, executes the notebooks and writes build/paper/onps.pdf."""

import argparse
import os
import sys

from nbclient.exceptions import CellExecutionError

from onps.automata import InputError, OnpsError
from onps.automata.files import write_atomically
from onps.proofs.kernel import prove, with_kernel
from onps.proofs.runner import Verdict, verify
from paper import BUILD, notebooks, report


def _with_kernel(verdicts: list[Verdict]) -> list[Verdict]:
    """Without the pinned Lean there is still a report, which says that the kernel did not run."""
    print("checking the proofs in Lean", file=sys.stderr)
    try:
        return with_kernel(verdicts, prove())
    except InputError as error:
        print(f"the report leaves out the kernel: {error}", file=sys.stderr)
        return verdicts


def main() -> None:
    parser = argparse.ArgumentParser("python -m paper", description="Build the report.")
    parser.add_argument("--workers", type=int, default=os.cpu_count() or 1, help="for the claims")
    workers = parser.parse_args().workers
    try:
        figures = []
        for name, source in notebooks.SOURCES.items():
            print(f"executing {name}", file=sys.stderr)
            figures += notebooks.figures(notebooks.execute(source, BUILD / "notebooks"))
        print("verifying the claims", file=sys.stderr)
        data = report.report_data(_with_kernel(verify(workers=workers)), figures)
        write_atomically(BUILD / "onps.pdf", report.typeset(data))
    except (OnpsError, CellExecutionError) as error:
        sys.exit(str(error))
    print(BUILD / "onps.pdf")


if __name__ == "__main__":
    main()
