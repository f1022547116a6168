"""`onps reduce`."""

import typer

from onps.cli.answers import FieldOption, load_over
from onps.cli.options import (
    BudgetOption,
    CostSemiring,
    Json,
    MachineFormat,
    MachinePath,
    Output,
    budget_or_default,
)
from onps.cli.output import beside, emit, say

app = typer.Typer()


@app.command()
def reduce(
    path: MachinePath,
    output: Output,
    field: FieldOption = None,
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Write an equivalent machine with few states.

    For a WFA they are the fewest possible.
    """
    from onps.automata import algebra, save

    limit = budget_or_default(budget)
    machine = load_over(path, machine_format, semiring, field, limit)
    found = algebra.reduce(machine, budget=limit)
    save(found.machine, output)
    verdict = "which is the fewest possible"
    if not found.is_minimal:
        verdict = f"and the fewest possible is between {found.at_least} and {found.states}"
    with beside(output):
        if json:
            emit({"states": found.states, "at_least": found.at_least, "minimal": found.is_minimal})
        else:
            say(f"states: from {len(machine.states)} to {found.states}, {verdict}")
