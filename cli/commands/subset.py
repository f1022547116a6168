"""`onps subset`."""

from typing import Annotated

import typer

from onps.cli.options import (
    BudgetOption,
    CostSemiring,
    Json,
    MachineFormat,
    budget_or_default,
    load_machine,
)
from onps.cli.witnesses import answer

app = typer.Typer()


@app.command()
def subset(
    first: Annotated[str, typer.Argument(metavar="A", help="The machine that may be included.")],
    second: Annotated[str, typer.Argument(metavar="B", help="The machine that may include it.")],
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Decide whether B accepts every word that A does.

    If not, print a shortest exception. A weighted machine accepts its words of non-zero weight.
    """
    from onps.automata.operations import inclusion_witness

    limit = budget_or_default(budget)
    left, right = (
        load_machine(path, machine_format, semiring).expand(limit) for path in (first, second)
    )
    witness = inclusion_witness(left, right, budget=limit)
    answer("subset", witness, "subset", "not a subset; a shortest word of A and not of B:", json)
