"""`onps sample`."""

import sys
from typing import Annotated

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
from onps.cli.output import emit, say

app = typer.Typer()


@app.command()
def sample(
    machine: MachinePath,
    count: Annotated[int, typer.Option("--count", "-n", min=0, help="How many words.")] = 1,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same words.")] = None,
    length: Annotated[
        int | None,
        typer.Option(min=0, help="Draw among words of this length. Needs no finite mass."),
    ] = None,
    max_length: Annotated[
        int | None, typer.Option(min=0, help="Stop with status 3 at a longer word than this.")
    ] = None,
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Draw words in proportion to their weights, one a line."""
    from onps.automata import InputError, prediction
    from onps.automata.prediction.grammar import MAX_LENGTH
    from onps.automata.words import EMPTY_WORD, show

    words = prediction.sample(
        load_machine(machine, machine_format, semiring),
        count,
        seed=seed,
        length=length,
        max_length=MAX_LENGTH if max_length is None else max_length,
        budget=budget_or_default(budget),
    )
    for word in words:
        line = show(word)
        if json:
            emit({"word": word})
        elif word and (line == EMPTY_WORD or tuple(line.split()) != word):
            symbol = next((s for s in word if s.split() != [s]), EMPTY_WORD)
            raise InputError(f"the words format cannot hold the symbol {symbol!r}; use --json")
        elif sys.stdout.isatty():
            say(line)
        else:  # a file must read back, so it is UTF-8 and its control characters stay as they are
            sys.stdout.buffer.write(f"{line}\n".encode())
