"""`onps draw`."""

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
def draw(
    path: MachinePath,
    output: Output,
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Draw a machine as a .svg, .png, .pdf or .dot file.

    All but .dot need Graphviz.
    """
    from onps.automata import drawing

    machine = load_machine(path, machine_format, semiring).expand(budget_or_default(budget))
    drawing.draw(machine, output)
    report_written(machine, output, json)
