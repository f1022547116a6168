"""The commands that read documents with a machine or into one: `fit`, `run` and `canon`."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import onps
from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.errors import InputError
from onps.cli.inputs import (
    Chars,
    Exclude,
    InputFormat,
    Inputs,
    Plain,
    Policy,
    Scheduler,
    SkipBadLines,
    Slots,
    Workers,
    emit_records,
    progress_line,
    report_notes,
    with_notes,
)
from onps.cli.options import (
    NO,
    BudgetOption,
    CostSemiring,
    Json,
    MachineFormat,
    MachinePath,
    Output,
)
from onps.cli.output import beside, emit, say, warn

if TYPE_CHECKING:
    from onps.automata.fitted import FittedModel
    from onps.empirical.inputs import Input
    from onps.empirical.scoring import Place, Score
    from onps.formal.registers import CanonicalSymbol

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
    skip_bad_lines: SkipBadLines = False,
    slots: Slots = 8,
    policy: Policy = "lru",
    workers: Workers = 1,
    scheduler: Scheduler = None,
    plain: Plain = None,
    method: Annotated[
        Literal["counts", "spectral"],
        typer.Option(help="counts learns a probabilistic VPA, and spectral a WFA."),
    ] = "counts",
    states: Annotated[
        int | None,
        typer.Option(metavar="N", help=f"The most states of a spectral WFA: {_DEFAULT_STATES}."),
    ] = None,
    budget: BudgetOption = DEFAULT_BUDGET,
    json: Json = False,
) -> None:
    """Learn a machine from documents."""
    from onps.automata.files import protect
    from onps.empirical.inputs import as_inputs

    notes: Counter[str] = Counter()
    files = as_inputs(
        inputs, format, exclude or (), chars, skip_bad_lines=skip_bad_lines, notes=notes
    )
    protect(outputs=[output])
    machine: onps.Machine
    if method == "counts":
        if states is not None:
            raise InputError("--states belongs to --method spectral")
        machine, facts = _count(files, slots, policy, plain, workers, scheduler, notes)
    else:
        if workers != 1 or scheduler:
            raise InputError("--method spectral runs in one process")
        if plain is False:
            raise InputError("--nested belongs to --method counts")
        rank = _DEFAULT_STATES if states is None else states
        machine, facts = _spectral(files, slots, policy, rank, budget, notes)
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
    files: Iterable["Input"],
    slots: int,
    policy: str,
    plain: bool | None,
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
        model = onps.fit(
            files,
            slots,
            policy,
            plain=plain,
            notes=notes,
            executor=executor,
            progress=progress,
            skipped=skip,
        )
    if skipped and not model.reading.plain:
        warn("onps: if < and > are only text here, give --plain")
    documents, symbols = model.seen
    sizes = {"states": len(model.contexts.states), "counts": len(model.counts)}
    return model, {"documents": documents, "symbols": symbols, "skipped": skipped, **sizes}


@app.command()
def run(
    machine: MachinePath,
    inputs: Inputs,
    exact: Annotated[bool, typer.Option("--exact", help="Print the exact weight too.")] = False,
    validate: Annotated[
        bool, typer.Option("--validate", help="Exit with 1 if any input weighs zero.")
    ] = False,
    top: Annotated[
        int | None,
        typer.Option(metavar="N", help="Show N surprising places: by default 5, or 0 for words."),
    ] = None,
    format: InputFormat = None,
    exclude: Exclude = None,
    chars: Chars = False,
    skip_bad_lines: SkipBadLines = False,
    slots: Annotated[
        int | None,
        typer.Option("-B", "--slots", help="Registers for names: by default the machine's, or 8."),
    ] = None,
    policy: Annotated[
        str | None,
        typer.Option(
            metavar="ORDER", help="Their eviction order: by default the machine's, or lru."
        ),
    ] = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    json: Json = False,
) -> None:
    """Weigh words or documents, and show where they surprise or die."""
    from onps.empirical import parallel

    if machine == "-" and "-" in inputs:
        raise InputError("standard input can hold the machine or an input, not both")
    loaded = onps.load(machine, machine_format, semiring)
    notes: Counter[str] = Counter()
    any_rejected = False

    def noted(score: "Score") -> "Score":
        nonlocal any_rejected
        any_rejected |= score.sign == 0
        return score

    with parallel.workers(workers, scheduler) as executor, progress_line() as progress:
        scores = onps.score(
            loaded,
            inputs,
            format=format,
            exclude=exclude or (),
            chars=chars,
            skip_bad_lines=skip_bad_lines,
            notes=notes,
            top=top,
            exact=exact,
            slots=slots,
            policy=policy,
            executor=executor,
            progress=progress,
        )
        if json:
            emit_records(map(_record, map(noted, scores)), notes)
        else:
            for score in map(noted, scores):
                say(_report(score))
    if not json:
        report_notes(notes)
    if validate and any_rejected:
        raise typer.Exit(NO)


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


@app.command()
def canon(
    inputs: Inputs,
    slots: Slots = 8,
    policy: Policy = "lru",
    format: InputFormat = None,
    exclude: Exclude = None,
    chars: Chars = False,
    plain: Plain = None,
    skip_bad_lines: SkipBadLines = False,
    json: Json = False,
) -> None:
    """Print each event, with names replaced by register codes."""
    from onps.empirical.readers import well_matched
    from onps.formal.registers.compiled import canonicalize

    notes: Counter[str] = Counter()
    documents = onps.read(
        inputs,
        format,
        exclude=exclude or (),
        chars=chars,
        skip_bad_lines=skip_bad_lines,
        notes=notes,
    )
    documents = well_matched(documents, plain, notes)
    traces = enumerate(canonicalize(each, slots, policy, source=each.path) for each in documents)
    if json:
        records = ({**_symbol_record(s), "document": n} for n, trace in traces for s in trace)
        emit_records(records, notes)
        return
    for number, trace in traces:
        if number:
            say()
        for symbol in trace:
            say(str(symbol))
    report_notes(notes)


def _symbol_record(symbol: "CanonicalSymbol") -> dict[str, object]:
    if symbol.code in ("call", "return", "symbol"):
        return {"code": symbol.code, "label": symbol.label}
    slot = {} if symbol.code == "overflow" else {"slot": symbol.slot}
    name = {"type": symbol.type, "pin": symbol.pin, "attributes": symbol.attributes}
    return {"code": symbol.code, **slot, **name}
