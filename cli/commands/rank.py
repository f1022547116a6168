"""`onps rank`."""

import math
from typing import TYPE_CHECKING, Annotated, Any

from onps.automata.errors import LimitError
from onps.cli.answers import FieldOption, load_together, write_certificate
from onps.cli.declaring import Commands, Option
from onps.cli.loading import DEFAULTS, Loading, loads_machines
from onps.cli.options import UNDECIDED, CertificatePath, Json, MachinePath
from onps.cli.output import beside, emit, say, warn

if TYPE_CHECKING:
    from onps.automata.algebra import Locus

app = Commands()


@app.command()
@loads_machines
def rank(
    path: MachinePath,
    kind: Annotated[str, Option(help="The matrix: flat, nested or context.")] = "flat",
    length: Annotated[
        int | None, Option(min=0, help="Rank only the block of words up to this length.")
    ] = None,
    field: FieldOption = None,
    certificate: CertificatePath = None,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Compute the exact rank of a machine's Hankel matrix."""
    from onps.automata import algebra

    (machine,), had_costs = load_together([path], loading, field)
    record: dict[str, Any] = {"kind": kind, "length": length, "field": machine.semiring.name}
    try:
        found = algebra.rank(machine, kind, length, drops=not had_costs, budget=loading.budget)
    except LimitError as error:
        if kind != "flat" or length is not None or machine.is_wfa:
            raise
        warn(f"onps: {error}; these are lower bounds")
        bounds = []
        for size, value in algebra.lower_bounds(machine, budget=loading.budget):
            bounds.append({"length": size, "rank": value})
            if not json:
                say(f"flat rank at least {value}, from words up to length {size}")
        if json:
            emit({"rank": None, **record, "lower_bounds": bounds})
        raise SystemExit(UNDECIDED) from None
    write_certificate(certificate, found)
    with beside(certificate):
        if json:
            emit({"rank": _number(found.value), **record, **_locus_record(found.locus)})
            return
        scope = "" if length is None else f" up to length {length}"
        say(f"{kind} rank{scope} over {machine.semiring.name} weights: {_number(found.value)}")
        if found.locus is not None:
            _say_locus(found.locus, several=len(machine.semiring.header["parameters"]) > 1)
            if certificate is not None:
                say("the certificate covers the generic rank, and not where it drops")


def _number(value: float) -> float | str:
    return "infinite" if value == math.inf else value


def _locus_record(locus: "Locus | None") -> dict[str, Any]:
    if locus is None:
        return {}
    drops = [{"where": drop.where, "rank": drop.rank} for drop in locus.drops]
    return {
        "drops": drops,
        "poles": locus.poles,
        "conditions": locus.conditions,
        "complete": locus.is_complete,
    }


def _say_locus(locus: "Locus", several: bool) -> None:
    for drop in locus.drops:
        say(f"  rank {'at most ' * several}{drop.rank} where {drop.where} = 0")
    for pole in locus.poles:
        say(f"  undefined where {pole} = 0")
    if not locus.is_complete:
        say(f"  the generic rank holds where none of these is 0: {', '.join(locus.conditions)}")
        say("  where one is, it may hold or not")
    else:
        say(f"  the generic rank holds everywhere{' else' * bool(locus.drops or locus.poles)}")
