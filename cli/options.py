"""The arguments and options that several commands share."""

from typing import Annotated

from onps.automata.budget import DEFAULT_BUDGET
from onps.cli.declaring import Argument, Option

NO = 1
"""The exit status of the answer "no"."""
BAD_INPUT = 2
UNDECIDED = 3

MachinePath = Annotated[
    str,
    Argument(
        metavar="MACHINE",
        help="A machine or model file; also FILE.ats#NAME, or FILE.att#symbols=PATH#pairs=PATH.",
    ),
]
MachineFormat = Annotated[
    str | None,
    Option(
        "--machine-format",
        help="The machine's format, if its extension does not tell: onps, att, att-acceptor, "
        "foma (HFST too), k2, fst, ats, aalpy, grammar, dtd, mata or timbuk.",
    ),
]
CostSemiring = Annotated[
    str | None,
    Option("--semiring", help="How OpenFst's costs are read: log, tropical or boolean."),
]
OutputPath = Annotated[
    str,
    Option("--output", "-o", metavar="FILE", help="The file to write, or - for standard output."),
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
BudgetOption = Annotated[
    int,
    Option(
        "--budget",
        min=0,
        metavar="N",
        help="How much to build before giving up.",
        show_default=f"{DEFAULT_BUDGET:,}",
    ),
]
CertificatePath = Annotated[
    str | None,
    Option("--certificate", metavar="PATH", help="Write a certificate for `onps check`."),
]
