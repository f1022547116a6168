"""The commands that read documents with a machine or with registers: `run` and `canon`."""

from collections import Counter
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import onps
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
    Policy,
    Scheduler,
    SkipBadLines,
    Slots,
    Workers,
    emit_records,
    progress_line,
    report_notes,
)
from onps.cli.options import (
    NO,
    CostSemiring,
    Json,
    MachineFormat,
    MachinePath,
)
from onps.cli.output import say

if TYPE_CHECKING:
    from onps.empirical.scoring import Place, Score
    from onps.formal.registers import CanonicalSymbol

app = Commands()


@app.command()
def run(
    machine: MachinePath,
    inputs: Inputs,
    exact: Annotated[bool, Option("--exact", help="Print the exact weight too.")] = False,
    validate: Annotated[
        bool, Option("--validate", help="Exit with 1 if any input weighs zero.")
    ] = False,
    top: Annotated[
        int | None,
        Option(metavar="N", help="Show N surprising places: by default 5, or 0 for words."),
    ] = None,
    format: InputFormat = None,
    exclude: Exclude = None,
    chars: Chars = False,
    skip_bad_lines: SkipBadLines = False,
    slots: OwnSlots = None,
    policy: OwnPolicy = None,
    workers: Workers = 1,
    scheduler: Scheduler = None,
    machine_format: MachineFormat = None,
    semiring: CostSemiring = None,
    json: Json = False,
) -> None:
    """Weigh words or documents, and show where they surprise or die."""
    from onps.cli.records import records_of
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
            parts = map(noted, scores) if validate else scores.parts
            emit_records(chain.from_iterable(map(records_of, parts)), notes)
        else:
            for score in map(noted, scores):
                say(_report(score))
    if not json:
        report_notes(notes)
    if validate and any_rejected:
        raise SystemExit(NO)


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
