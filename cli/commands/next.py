"""`onps next`."""

import math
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
from onps.cli.output import emit, say, table

app = typer.Typer()

_END = "(the end)"


# A symbol may begin with `-`, so this command has no short options, not even -h.
@app.command(
    "next", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]}
)
def next_symbol(
    machine: MachinePath,
    symbols: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SYMBOL...",
            help="The prefix. Quote < and > for the shell, and put -- before a symbol that is "
            "spelled like an option.",
        ),
    ] = None,
    mask: Annotated[
        bool,
        typer.Option("--mask", help="Only list what can still be completed. Needs no finite mass."),
    ] = False,
    top: Annotated[
        int, typer.Option(min=1, help="The rows of the table. JSON has every symbol.")
    ] = 20,
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Predict the next symbol after a prefix.

    It gives the probability of each symbol, and that of stopping.
    """
    from onps.automata import InputError
    from onps.automata.prediction import Mask, Predictor
    from onps.automata.words import EMPTY_WORD

    loaded = load_machine(machine, machine_format, semiring)
    prefix = symbols or []
    for symbol in prefix:
        if symbol.startswith("-") and loaded.alphabet.kind(symbol) is None:
            raise InputError(f"{symbol!r} is neither an option nor a symbol; try --help")
    if prefix == [EMPTY_WORD] and loaded.alphabet.kind(EMPTY_WORD) is None:
        prefix = []
    if mask:
        allowed = Mask(loaded, budget=budget_or_default(budget)).feed(prefix).allowed()
        if json:
            emit(allowed._asdict())
        else:
            say("\n".join([*allowed.next, *[_END] * allowed.end]) or "(nothing)")
        return
    predictor = Predictor(loaded, budget=budget_or_default(budget)).feed(prefix)
    plain, logs = predictor.next(), predictor.next(logarithms=True)
    if json:
        log_end = logs.end if logs.end > -math.inf else None
        extra = {"log_next": logs.next, "log_end": log_end, "log_prefix": predictor.log_probability}
        emit(plain._asdict() | extra)
        return
    rows = [(symbol, plain.next[symbol], log) for symbol, log in logs.next.items()]
    rows += [(_END, plain.end, logs.end)] * (logs.end > -math.inf)
    rows.sort(key=lambda row: -row[2])
    cells = ((name, f"{p:.6g}", f"{abs(log) / math.log(2):.3f}") for name, p, log in rows[:top])
    table(["next", "probability", "bits"], cells)
    if others := rows[top:]:
        say(f"and {len(others):,} more, with {math.fsum(row[1] for row in others):.6g} in all")
