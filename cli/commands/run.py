"""`onps run`."""

from typing import TYPE_CHECKING, Annotated

import typer

from onps.cli.inputs import Chars, Exclude, InputFormat, Inputs, Scheduler, Workers, progress_line
from onps.cli.options import CostSemiring, Json, MachineFormat, MachinePath, load_machine
from onps.cli.output import emit, say

if TYPE_CHECKING:
    from onps.empirical.scoring import Place, Score

app = typer.Typer()


@app.command()
def run(
    machine: MachinePath,
    inputs: Inputs,
    exact: Annotated[bool, typer.Option("--exact", help="Print the exact weight too.")] = False,
    top: Annotated[
        int | None,
        typer.Option(metavar="N", help="Show N surprising places: by default 5, or 0 for words."),
    ] = None,
    format: InputFormat = None,
    exclude: Exclude = None,
    chars: Chars = False,
    slots: Annotated[
        int | None,
        typer.Option("-B", "--slots", help="Registers for names: by default the model's, or 8."),
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(metavar="ORDER", help="Their eviction order: by default the model's, or lru."),
    ] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    json: Json = False,
) -> None:
    """Weigh words or documents, and show where they surprise or die."""
    from onps.automata import InputError
    from onps.empirical import parallel, scoring
    from onps.empirical.readers import sources

    if machine == "-" and "-" in inputs:
        raise InputError("standard input can hold the machine or an input, not both")
    loaded = load_machine(machine, machine_format, semiring)
    files = sources(inputs, format, exclude=exclude or (), chars=chars)
    with parallel.workers(workers, scheduler) as executor, progress_line() as progress:
        for score in scoring.score(
            loaded,
            files,
            top=top,
            exact=exact,
            slots=slots,
            policy=policy,
            executor=executor,
            progress=progress,
        ):
            if json:
                emit(_record(score))
            else:
                say(_report(score))


def _record(score: "Score") -> dict[str, object]:
    record: dict[str, object] = {
        "document": score.name,
        "symbols": score.symbols,
        "sign": score.sign,
        "log_weight": score.log_weight if score.sign else None,
        "bits_per_symbol": score.bits_per_symbol,
    }
    if score.weight is not None:
        record["weight"] = score.weight
    if score.places:
        record["places"] = [
            {"line": line, "position": position, "symbol": symbol, "bits": bits}
            for line, position, symbol, bits in score.places
        ]
    if score.death:
        (line, position, symbol, _), cause = score.death
        record["death"] = {"line": line, "position": position, "symbol": symbol, "cause": cause}
    return record


def _report(score: "Score") -> str:
    facts = [f"{score.symbols:,} symbol{'s' * (score.symbols != 1)}"]
    if score.death:
        place, cause = score.death
        return f"{score.name}: {facts[0]}, weight 0: on line {place.line}, {_where(place)}: {cause}"
    if score.weight is not None:
        facts.append(f"weight {score.weight}")
    if score.log_weight is not None:
        facts.append(
            f"log weight {score.log_weight + 0.0:.4f}" + " (negative)" * (score.sign == -1)
        )
    if score.bits_per_symbol is not None:
        facts.append(f"{score.bits_per_symbol:.3f} bits a symbol")
    visible = (place for place in score.places if round(place.bits, 1))
    places = (f"  {p.bits:5.1f} bits on line {p.line}, {_where(p)}" for p in visible)
    return "\n".join([f"{score.name}: {', '.join(facts)}", *places])


def _where(place: "Place") -> str:
    if place.symbol is None:
        return "at the end"
    return f"at symbol {place.position + 1:,} ({place.symbol})"
