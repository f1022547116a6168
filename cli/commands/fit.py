"""`onps fit`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from onps.cli.inputs import (
    Chars,
    Exclude,
    InputFormat,
    Inputs,
    Policy,
    Scheduler,
    Slots,
    Workers,
    progress_line,
)
from onps.cli.options import BudgetOption, Json, Output, budget_or_default
from onps.cli.output import beside, emit, warn

if TYPE_CHECKING:
    from onps.automata.fitted import FittedModel
    from onps.empirical.readers import Source

app = typer.Typer()

_WARNINGS = 10
_DEFAULT_STATES = 16


@app.command()
def fit(
    inputs: Inputs,
    output: Output,
    format: InputFormat = None,
    exclude: Exclude = None,
    chars: Chars = False,
    slots: Slots = 8,
    policy: Policy = "lru",
    workers: Workers = 1,
    scheduler: Scheduler = None,
    method: Annotated[
        Literal["counts", "spectral"],
        typer.Option(help="counts learns a probabilistic VPA, and spectral a WFA."),
    ] = "counts",
    states: Annotated[
        int | None,
        typer.Option(metavar="N", help=f"The most states of a spectral WFA: {_DEFAULT_STATES}."),
    ] = None,
    budget: BudgetOption = None,
    json: Json = False,
) -> None:
    """Learn a machine from documents."""
    from onps.automata import InputError, Machine, save
    from onps.empirical.readers import read_source, sources

    files = sources(inputs, format, exclude=exclude or (), chars=chars)
    if any(source.is_at(output) for source in files):
        raise InputError(f"{output}: the output is one of the inputs; rename it or --exclude it")
    machine: Machine
    if method == "counts":
        if states is not None:
            raise InputError("--states belongs to --method spectral")
        machine, facts = _count(files, slots, policy, workers, scheduler)
    else:
        from onps.empirical.predictors import fit_spectral
        from onps.empirical.spelling import Speller

        if workers != 1 or scheduler:
            raise InputError("--method spectral runs in one process")
        speller = Speller(slots, policy)
        words = [list(speller.word(each)) for file in files for each in read_source(file)]
        rank = _DEFAULT_STATES if states is None else states
        machine = fit_spectral(words, rank, budget=budget_or_default(budget))
        facts = {"documents": len(words), "symbols": sum(map(len, words))}
        facts["states"] = len(machine.states)
    save(machine, output)
    if json:
        with beside(output):
            emit(facts)
    else:
        summary = (
            f"{key}: {facts[key]:,}"
            for key in ("documents", "symbols", "skipped")
            if facts.get(key)
        )
        warn(f"wrote {machine!r} to {output} ({', '.join(summary)})")


def _count(
    files: list["Source"], slots: int, policy: str, workers: int, scheduler: str | None
) -> tuple["FittedModel", dict[str, int]]:
    from onps.empirical import fitting, parallel

    skipped = 0

    def skip(message: str) -> None:
        nonlocal skipped
        skipped += 1
        if skipped <= _WARNINGS:
            warn(f"onps: left out {message}")

    with parallel.workers(workers, scheduler) as executor, progress_line() as progress:
        model = fitting.fit(
            files, slots, policy, executor=executor, progress=progress, skipped=skip
        )
    documents, symbols = model.seen
    sizes = {"states": len(model.contexts.states), "counts": len(model.counts)}
    return model, {"documents": documents, "symbols": symbols, "skipped": skipped, **sizes}
