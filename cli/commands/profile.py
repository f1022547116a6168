"""`onps profile`."""

from collections import Counter
from typing import Annotated, Any

from onps.cli.declaring import Commands, Option
from onps.cli.inputs import Chars, Exclude, InputFormat, Inputs, Plain, SkipBadLines, report_notes
from onps.cli.options import Json
from onps.cli.output import emit, say, table

app = Commands()


@app.command()
def profile(
    inputs: Inputs,
    format: InputFormat = None,
    exclude: Exclude = None,
    chars: Chars = False,
    plain: Plain = None,
    skip_bad_lines: SkipBadLines = False,
    slots: Annotated[
        list[int] | None,
        Option("-B", "--slots", help="A number of registers to try. May be repeated."),
    ] = None,
    tail: Annotated[float, Option(help="The share of overflow to size budgets for.")] = 0.01,
    plot: Annotated[
        str | None, Option(metavar="FILE", help="Draw the curves: .png, .svg or .pdf.")
    ] = None,
    each: Annotated[
        bool, Option("--each", help="Report each document too; in JSON, one a line.")
    ] = False,
    json: Json = False,
) -> None:
    """Measure the registers, stack and ontology that documents need."""
    from onps.automata import InputError
    from onps.empirical.profile import SLOTS, Profile, plot_profile, profile_document
    from onps.empirical.profile.plot import plot_format, save_plot
    from onps.empirical.readers import read, well_matched

    total = Profile(tuple(slots or SLOTS))
    total.budgets(tail)
    if plot is not None:
        plot_format(plot)
    notes: Counter[str] = Counter()
    documents = read(
        inputs,
        format,
        exclude=exclude or (),
        chars=chars,
        skip_bad_lines=skip_bad_lines,
        notes=notes,
    )
    for document in well_matched(documents, plain, notes):
        one = profile_document(document, total.slots)
        total.add(one)
        if each and json:
            emit({"document": document.name, **one.summary(tail)})
        elif each:
            say(f"{document.name}: {_budgets(one.budgets(tail))}")
    total.notes.update(notes - total.notes)  # those that belong to no document
    if not json:
        report_notes(notes)
    if not total.totals["documents"]:
        raise InputError(f"{', '.join(inputs)}: no documents to profile")
    if plot is not None:
        save_plot(plot_profile(total, tail), plot)
    (emit if json else _show)(total.summary(tail))


def _budgets(budgets: dict[str, int]) -> str:
    return "B = {B} under LRU ({live} for the live entities), D = {D}, K = {K}".format(**budgets)


def _show(summary: dict[str, Any]) -> None:
    def shares(curve: dict[str, int], total: str) -> list[str]:
        return [f"{count / max(summary[total], 1):.1%}" for count in curve.values()]

    totals = ("documents", "events", "mentions", "entities", "repeats")
    say(", ".join(f"{total}: {summary[total]:,}" for total in totals))
    if summary["names"]:
        rows = [
            [f"repeats forgotten, {order}", *shares(curve, "repeats")]
            for order, curve in summary["forgotten_by_order"].items()
        ]
        rows.append(["names with all pinned", *shares(summary["pinned_overflow"], "names")])
        rows.append(["mentions with more live", *shares(summary["live"], "mentions")])
        say()
        table(["slots B", *summary["live"]], rows)
    for budget, key, title in (("depth D", "depth", "deeper"), ("items K", "ontology", "outside")):
        say()
        table([budget, *summary[key]], [[f"events {title}", *shares(summary[key], "events")]])
    say(f"\nFor a tail of {100 * summary['tail']:g}%: {_budgets(summary['budgets'])}")
