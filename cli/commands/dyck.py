"""`onps dyck`."""

from typing import Annotated

import typer

from onps.cli.options import BudgetOption, Json, Output, budget_or_default
from onps.cli.output import report_written

app = typer.Typer()


@app.command()
def dyck(
    pairs: Annotated[int, typer.Argument(metavar="M", help="The number of bracket pairs.")],
    output: Output,
    depth: Annotated[int | None, typer.Option(help="Cut at this depth, giving a WFA.")] = None,
    budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Write the Dyck machine over c1..cM and r1..rM."""
    from onps import automata

    machine = automata.dyck(pairs, depth, budget=budget_or_default(budget))
    automata.save(machine, output)
    report_written(machine, output, json)
