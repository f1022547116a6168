"""`onps empty`."""

import typer

from onps.cli.options import (
    BudgetOption,
    CostSemiring,
    Json,
    MachineFormat,
    MachinePath,
    budget_or_default,
    load_machine,
)
from onps.cli.witnesses import answer

app = typer.Typer()


@app.command()
def empty(
    path: MachinePath,
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Decide whether every word weighs zero; if not, print a shortest word that does not."""
    from onps.automata.operations import shortest_word

    limit = budget_or_default(budget)
    machine = load_machine(path, machine_format, semiring).expand(limit)
    witness = shortest_word(machine, budget=limit)
    answer("empty", witness, "empty", "not empty; a shortest word:", json)
