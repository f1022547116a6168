"""The arguments and options that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from onps.automata import Machine

NO = 1
"""The exit status of the answer "no"."""
BAD_INPUT = 2
UNDECIDED = 3

MachinePath = Annotated[
    str,
    typer.Argument(
        metavar="MACHINE",
        help="A machine or model file; also FILE.ats#NAME, or FILE.att#symbols=PATH#pairs=PATH.",
    ),
]
MachineFormat = Annotated[
    str | None,
    typer.Option(
        "--machine-format",
        help="The machine's format, if its extension does not tell: onps, att, att-acceptor, fst, "
        "ats or aalpy.",
    ),
]
CostSemiring = Annotated[
    str | None,
    typer.Option("--semiring", help="How OpenFst's costs are read: log, tropical or boolean."),
]
Output = Annotated[
    str,
    typer.Option(
        "--output", "-o", metavar="FILE", help="The file to write, or - for standard output."
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
BudgetOption = Annotated[
    int | None,
    typer.Option(
        "--budget",
        min=0,
        metavar="N",
        help="How much to build before giving up: by default 2,000,000.",
    ),
]
CertificatePath = Annotated[
    str | None,
    typer.Option("--certificate", metavar="PATH", help="Write a certificate for `onps check`."),
]


def load_machine(path: str, machine_format: str | None, semiring: str | None) -> "Machine":
    """The machine that a MACHINE argument and its options name."""
    from onps.automata import load

    return load(path, machine_format, semiring)


def budget_or_default(budget: int | None) -> int:
    from onps.automata.budget import DEFAULT_BUDGET

    return DEFAULT_BUDGET if budget is None else budget
