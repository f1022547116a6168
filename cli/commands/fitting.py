"""`fit`: learning a machine from documents."""

import os
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

import onps
from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.errors import InputError
from onps.cli.declaring import Commands, Option
from onps.cli.inputs import (
    Chars,
    Exclude,
    InputFormat,
    Inputs,
    OwnPolicy,
    OwnSlots,
    Plain,
    Records,
    Scheduler,
    SkipBadLines,
    Workers,
    progress_line,
    report_notes,
    with_notes,
)
from onps.cli.options import (
    BudgetOption,
    Json,
)
from onps.cli.output import beside, emit, warn

if TYPE_CHECKING:
    from onps.automata.fitted import FittedModel
    from onps.empirical.inputs import Input

app = Commands()

_WARNINGS = 10
_DEFAULT_STATES = 16


@app.command()
def fit(
    inputs: Inputs,
    output: Annotated[
        str | None,
        Option(
            "--output", "-o", metavar="FILE", help="The file to write, or - for standard output."
        ),
    ] = None,
    update: Annotated[
        bool,
        Option(
            "--update",
            help="Add to a model: the one that is named among the inputs, or else the output. "
            "With no output it is rewritten.",
        ),
    ] = False,
    values: Annotated[
        bool,
        Option(help="Keep the values of fields that have only a few, such as a log's levels."),
    ] = True,
    records: Records = None,
    like: Annotated[
        str | None,
        Option(
            metavar="MODEL", help="Take the maps and categories of this model, to compare with it."
        ),
    ] = None,
    siblings: Annotated[
        int | None,
        Option(min=1, metavar="N", help="How many earlier symbols of a frame to condition on."),
    ] = None,
    format: InputFormat = None,
    exclude: Exclude = None,
    chars: Chars = False,
    skip_bad_lines: SkipBadLines = False,
    slots: OwnSlots = None,
    policy: OwnPolicy = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    plain: Plain = None,
    method: Annotated[
        Literal["counts", "spectral"],
        Option(help="counts learns a probabilistic VPA, and spectral a WFA."),
    ] = "counts",
    states: Annotated[
        int | None,
        Option(metavar="N", help=f"The most states of a spectral WFA: {_DEFAULT_STATES}."),
    ] = None,
    budget: BudgetOption = DEFAULT_BUDGET,
    json: Json = False,
) -> None:
    """Learn a machine from documents."""
    from onps.automata.files import protect
    from onps.automata.reading import UNRECORDED
    from onps.empirical.inputs import as_inputs
    from onps.empirical.spelling import DEFAULT_SLOTS

    base, output = _base_and_output(inputs, output, update)
    notes: Counter[str] = Counter()
    reading = base.reading if base else UNRECORDED
    files = as_inputs(inputs, format, exclude or (), chars, reading, skip_bad_lines, notes)
    layout = onps.load(like).reading.layout or False if like else None
    protect(outputs=[output])
    machine: onps.Machine
    options = {"update": base, "records": records, "layout": layout, "siblings": siblings}
    if method == "counts":
        if states is not None:
            raise InputError("--states belongs to --method spectral")
        learn = partial(onps.fit, files, slots, policy, plain=plain, values=values, **options)  # type: ignore[arg-type]
        machine, facts = _count(learn, workers, scheduler, notes)
    else:
        if workers != 1 or scheduler:
            raise InputError("--method spectral runs in one process")
        if plain is False or any(option is not None for option in options.values()):
            names = "--nested, --update, --records, --like and --siblings"
            raise InputError(f"{names} belong to --method counts")
        rank = _DEFAULT_STATES if states is None else states
        registers = DEFAULT_SLOTS if slots is None else slots, policy or "lru"
        machine, facts = _spectral(files, *registers, rank, budget, notes)
    onps.save(machine, output)
    if json:
        with beside(output):
            emit(with_notes({**facts}, notes))
    else:
        report_notes(notes)
        summary = (
            f"{key}: {facts[key]:,}"
            for key in ("documents", "symbols", "skipped")
            if facts.get(key)
        )
        warn(f"wrote {machine!r} to {output} ({', '.join(summary)})")
    _disclose(machine)


def _base_and_output(
    inputs: list[str], output: str | None, update: bool
) -> tuple["FittedModel | None", str]:
    """The model to add to, which is taken out of the inputs, and the file to write."""
    from onps.automata.files import protecting_inputs
    from onps.automata.fitted import FittedModel
    from onps.empirical.readers.folders import is_our_own

    named = [path for path in inputs if update and os.path.isfile(path) and is_our_own(path)]  # noqa: PTH113
    if len(named) > 1:
        raise InputError(f"--update adds to one model, not to {' and '.join(named)}")
    if (output := output or next(iter(named), None)) is None:
        raise InputError("give the file to write with --output, or a model to --update")
    if not update:
        return None, output
    inputs[:] = [path for path in inputs if path not in named]
    with protecting_inputs():  # a scope of its own, since this input may be replaced
        base = onps.load(path := named[0] if named else output)
    if not isinstance(base, FittedModel):
        raise InputError(f"{path}: only a model that `fit` wrote can be updated")
    return base, output


def _disclose(machine: "onps.Machine") -> None:
    """Say what the model holds of the data itself, and what it takes for a document."""
    layout = machine.reading.layout
    if layout and layout.categories:
        names = [*dict.fromkeys(field[1].removesuffix(":") for field, _ in layout.categories)]
        shown = ", ".join(names[:_WARNINGS]) + ", …" * (len(names) > _WARNINGS)
        warn(f"onps: the model holds the recurring values of {shown}; --no-values keeps none")
    if layout and layout.records:
        warn(f"onps: the documents are the elements of the array at {layout.records}")


def _spectral(
    files: Iterable["Input"], slots: int, policy: str, states: int, budget: int, notes: Counter[str]
) -> tuple["onps.Machine", dict[str, int]]:
    from onps.empirical.inputs import reading_of
    from onps.empirical.parallel import distribute
    from onps.empirical.predictors import fit_spectral
    from onps.empirical.spelling import Speller

    speller, words, formats = Speller(slots, policy), [], set()
    for document in distribute(iter, files, notes=notes):
        words.append(list(speller.word(document)))
        formats.add((document.format, document.chars))
    machine = fit_spectral(words, states, budget=budget)
    facts = {
        "documents": len(words),
        "symbols": sum(map(len, words)),
        "states": len(machine.states),
    }
    return machine.with_reading(**vars(reading_of(formats, slots, policy))), facts


def _count(
    learn: Callable[..., "FittedModel"],
    workers: int,
    scheduler: str | None,
    notes: Counter[str],
) -> tuple["FittedModel", dict[str, int]]:
    from onps.empirical import parallel

    skipped = 0

    def skip(message: str) -> None:
        nonlocal skipped
        skipped += 1
        if skipped <= _WARNINGS:
            warn(f"onps: left out {message}")

    with parallel.workers(workers, scheduler) as executor, progress_line() as progress:
        model = learn(notes=notes, executor=executor, progress=progress, skipped=skip)
    if skipped and not model.reading.plain:
        warn("onps: if < and > are only text here, give --plain")
    documents, symbols = model.seen
    sizes = {"states": len(model.contexts.shorter), "counts": len(model.table)}
    return model, {"documents": documents, "symbols": symbols, "skipped": skipped, **sizes}
