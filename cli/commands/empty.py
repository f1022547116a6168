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
    """Decide whether every word weighs zero.

    If not, print a word that does not. It is a shortest one, unless the weights of runs cancel.
    """
    from onps.automata.operations import nonzero_word

    limit = budget_or_default(budget)
    machine = load_machine(path, machine_format, semiring).expand(limit)
    witness = nonzero_word(machine, budget=limit)
    answer("empty", witness, "empty", "not empty; it has the word:", json)
