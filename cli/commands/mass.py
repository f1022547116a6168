"""`onps mass`."""

import math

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

_READABLE = 60  # a longer fraction is printed only with --json


@app.command()
def mass(
    machine: MachinePath,
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Add up the weights of all words, or say that the sum diverges."""
    import msgspec

    from onps.automata import prediction
    from onps.automata.weights import RATIONAL

    loaded = load_machine(machine, machine_format, semiring)
    total = prediction.mass(loaded, budget=budget_or_default(budget))
    exact = None if total.exact is None else RATIONAL.format(total.exact)
    if not json:
        say("diverges" if total.diverges else _describe(f"{total.value:.15g}", exact))
    elif total.diverges:
        emit({"mass": "diverges", "log_mass": None, "exact": None})
    else:
        log = total.log if math.isfinite(total.log) else None
        # Written as a decimal, since the mass may lie outside the range of floats.
        record = {"mass": total.value, "log_mass": log, "exact": exact}
        encoded = msgspec.json.Encoder(decimal_format="number").encode(record)
        say(msgspec.json.format(encoded.decode(), indent=0))


def _describe(rounded: str, exact: str | None) -> str:
    if exact is None or len(exact) > _READABLE:
        return f"about {rounded}"
    return f"{exact} (about {rounded})" if "/" in exact else exact
