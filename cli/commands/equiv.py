"""`onps equiv`."""

from typing import Annotated

import typer

from onps.cli.answers import FieldOption, load_over, write_certificate
from onps.cli.options import (
    NO,
    BudgetOption,
    CertificatePath,
    CostSemiring,
    Json,
    MachineFormat,
    budget_or_default,
)
from onps.cli.output import beside, emit, say

app = typer.Typer()


@app.command()
def equiv(
    first: Annotated[str, typer.Argument(metavar="A", help="A machine or model file.")],
    second: Annotated[str, typer.Argument(metavar="B", help="Another.")],
    field: FieldOption = None,
    certificate: CertificatePath = None,
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Decide whether two machines give every word the same weight."""
    from onps.automata.algebra import equivalent
    from onps.automata.words import show

    limit = budget_or_default(budget)
    left, right = (load_over(p, machine_format, semiring, field, limit) for p in (first, second))
    answer = equivalent(left, right, budget=limit)
    write_certificate(certificate, answer)
    program, witness = answer.program, answer.witness
    rules = program.to_json() if program is not None and witness is None else None
    with beside(certificate):
        if json:
            emit({"equivalent": answer.equivalent, "witness": witness, "program": rules})
        elif witness is not None:
            say(f"not equivalent; they differ on: {show(witness)}")
        elif program is not None:
            long = f"a word too long to print: {program!r} (see --json)"
            say(f"not equivalent; they differ on {long}")
        else:
            say("equivalent")
    if not answer:
        raise typer.Exit(NO)
