"""`onps fit`."""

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
from onps.cli.options import Json, Output
from onps.cli.output import emit, warn

app = typer.Typer()

_WARNINGS = 10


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
    json: Json = False,
) -> None:
    """Learn a probabilistic VPA from documents, by counting."""
    from onps.automata import InputError, save
    from onps.empirical import fitting, parallel
    from onps.empirical.readers import sources

    files = sources(inputs, format, exclude=exclude or (), chars=chars)
    if any(source.is_at(output) for source in files):
        raise InputError(f"{output}: the model would replace an input; choose another output")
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
    save(model, output)
    documents, symbols = model.seen
    if json:
        sizes = {"states": len(model.contexts.urns), "counts": len(model.counts)}
        emit({"documents": documents, "symbols": symbols, "skipped": skipped, **sizes})
    else:
        read = f"{symbols:,} symbols in {documents:,} document{'s' * (documents != 1)}"
        warn(
            f"wrote {model!r} to {output}, from {read}"
            + f", leaving out {skipped:,}" * (skipped > 0)
        )
