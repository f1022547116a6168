"""The command `train`."""

import time
from collections import Counter
from typing import Annotated

import onps
from onps.automata.errors import InputError
from onps.cli.declaring import Commands, Option
from onps.cli.inputs import (
    LOG_SECONDS,
    Chars,
    Exclude,
    InputFormat,
    Inputs,
    Scheduler,
    SkipBadLines,
    Workers,
    progress_line,
    report_notes,
    with_notes,
)
from onps.cli.loading import DEFAULTS, Loading, loads_machines
from onps.cli.options import Json, MachinePath, OutputPath
from onps.cli.output import beside, emit, say, table, warn

app = Commands()


@app.command()
@loads_machines
def train(
    machine: MachinePath,
    inputs: Inputs,
    output: OutputPath,
    rounds: Annotated[int, Option(min=1, help="The most passes over the input.")] = 100,
    tolerance: Annotated[
        float, Option(help="Stop when a round gains no more nats a word than this.")
    ] = 1e-7,
    start: Annotated[
        list[str] | None,
        Option(metavar="NAME=VALUE", help="A parameter's first value. May be repeated."),
    ] = None,
    distribution: Annotated[
        list[str] | None,
        Option(metavar="NAME,NAME…", help="Parameters that sum to 1. May be repeated."),
    ] = None,
    seed: Annotated[
        int | None, Option(help="Perturb the start, so that states that are alike can part.")
    ] = None,
    format: InputFormat = None,
    exclude: Exclude = None,
    chars: Chars = False,
    skip_bad_lines: SkipBadLines = False,
    slots: Annotated[
        int | None, Option("-B", "--slots", help="Registers, if the machine records none.")
    ] = None,
    policy: Annotated[
        str | None, Option(metavar="ORDER", help="Their eviction order, likewise.")
    ] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    loading: Loading = DEFAULTS,
    json: Json = False,
) -> None:
    """Fit a machine's or grammar's weights by maximum likelihood."""
    from onps.automata.formats import packing
    from onps.automata.formats.storage import FORMATS
    from onps.empirical import parallel

    if machine == "-" and "-" in inputs:
        raise InputError("standard input can hold the machine or an input, not both")
    if bad := [given for given in start or () if "=" not in given]:
        raise InputError(f"--start takes NAME=VALUE, not {bad[0]!r}")
    due = time.monotonic() + LOG_SECONDS

    def report(number: int, log_likelihood: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + LOG_SECONDS
            warn(f"round {number:,}: log-likelihood {log_likelihood:.10g}")

    loaded = loading.load(machine)
    notes: Counter[str] = Counter()
    with parallel.workers(workers, scheduler) as executor, progress_line() as progress:
        found = onps.train(
            loaded,
            inputs,
            rounds=rounds,
            tolerance=tolerance,
            start=dict(given.rsplit("=", 1) for given in start or ()),
            distributions=[names.split(",") for names in distribution or ()],
            seed=seed,
            format=format,
            exclude=exclude or (),
            chars=chars,
            skip_bad_lines=skip_bad_lines,
            notes=notes,
            slots=slots,
            policy=policy,
            executor=executor,
            progress=progress,
            report=report,
            budget=loading.budget,
        )
    if found.machine.grammar_text and output.lower().endswith(FORMATS["grammar"]):
        packing.write(output, found.machine.grammar_text.encode())
    else:
        onps.save(found.machine, output)
    for warning in found.warnings:
        warn(f"onps: {warning}")
    with beside(output):
        if json:
            fields = "log_likelihoods", "converged", "words", "parameters", "warnings"
            emit(with_notes({name: getattr(found, name) for name in fields}, notes))
            return
        report_notes(notes)
        logs = found.log_likelihoods
        say(f"log-likelihood of {found.words:,} words: {logs[0]:.8g} at first, {logs[-1]:.8g} now")
        say(f"{'converged' if found.converged else 'not yet converged'} in round {len(logs):,}")
        if found.parameters:
            table(["fitted", "value"], ((name, f"{x:.6g}") for name, x in found.parameters.items()))
