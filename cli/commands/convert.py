"""`onps convert`."""

from typing import Annotated

import typer

from onps.cli.options import (
    BudgetOption,
    CostSemiring,
    Json,
    MachineFormat,
    MachinePath,
    Output,
    budget_or_default,
    load_machine,
)
from onps.cli.output import report_written

app = typer.Typer()


@app.command()
def convert(
    path: MachinePath,
    output: Output,
    to: Annotated[
        str | None,
        typer.Option(help="The format to write, if not the extension's: onps, att, fst."),
    ] = None,
    weights: Annotated[
        str | None, typer.Option(help="Read each weight in this semiring, such as rational.")
    ] = None,
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Write a machine in another format.

    A fitted model is written out arc by arc.
    """
    from onps.automata import save
    from onps.automata.operations import support

    limit = budget_or_default(budget)
    machine = load_machine(path, machine_format, semiring).expand(limit)
    if weights is not None:
        machine = support(machine, budget=limit) if weights == "boolean" else machine.over(weights)
    save(machine, output, to)
    report_written(machine, output, json)
