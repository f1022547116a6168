"""`onps study split` and `onps study run`."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from onps.cli.declaring import Argument, Commands, Option
from onps.cli.inputs import Exclude, report_notes, with_notes
from onps.cli.options import Json
from onps.cli.output import beside, emit, say, table, warn

if TYPE_CHECKING:
    from onps.empirical.study.running import Results

app = Commands()
study = Commands("study", help="Test the three hypotheses on your own corpora.")
app.add_command(study)

Folder = Annotated[str, Argument(metavar="STUDY", help="The folder of the study's files.")]


@study.command()
def split(
    folder: Folder,
    name: Annotated[str, Argument(metavar="NAME", help="What to call the corpus.")],
    data: Annotated[str, Argument(metavar="FOLDER", help="Its documents.")],
    format: Annotated[
        str,
        Option(
            metavar="KIND", help="english, python, xml, json, conllu, litbank, trees or discourse."
        ),
    ],
    authors: Annotated[
        str | None, Option(metavar="TSV", help="A table with the columns doc and author.")
    ] = None,
    exclude: Exclude = None,
    events: Annotated[int, Option(min=1, help="How much of each document to use.")] = 4000,
    per_group: Annotated[
        int | None, Option(min=1, help="The most documents of one author or package.")
    ] = None,
    json: Json = False,
) -> None:
    """Add a corpus to a study, split by author or package."""
    from onps.empirical.study import add_corpus

    notes: Counter[str] = Counter()
    corpus = add_corpus(
        folder,
        name,
        data,
        format,
        authors=authors,
        exclude=exclude or (),
        events=events,
        per_group=per_group,
        notes=notes,
    )
    parts = ("train", "development", "test")
    rows = [(part, len(getattr(corpus, part)), len(corpus.groups(part))) for part in parts]
    if json:
        sizes = {part: {"groups": groups, "documents": size} for part, groups, size in rows}
        emit(with_notes({**sizes}, notes))
    else:
        report_notes(notes)
        table(["part", "groups", "documents"], rows)


@study.command()
def run(
    folder: Folder,
    data: Annotated[
        list[str], Option(metavar="NAME=FOLDER", help="Where a corpus is. May be repeated.")
    ],
    final: Annotated[bool, Option("--final", help="Open the final test.")] = False,
    unseen: Annotated[
        list[str] | None,
        Option(metavar="NAME=FOLDER", help="Score these with that corpus's models."),
    ] = None,
    neural: Annotated[bool, Option(help="Fit the GRU and the Transformer.")] = True,
    quick: Annotated[bool, Option("--quick", help="Tiny models, to try the set-up.")] = False,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Where the results go.")
    ] = None,
    json: Json = False,
) -> None:
    """Tune, fit and score every predictor, by default on the development part."""
    from dataclasses import replace

    from onps.empirical.study import QUICK, Protocol, run_study

    protocol = replace(QUICK if quick else Protocol(), neural=neural)
    notes: Counter[str] = Counter()
    results = run_study(
        folder,
        _folders(data),
        protocol,
        final=final,
        unseen=_folders(unseen or []),
        output=output,
        report=warn,
        notes=notes,
    )
    with beside(output):
        if json:
            emit(with_notes({"part": results.part, **results.conclusions}, notes))
        else:
            report_notes(notes)
            _summarise(results)


def _summarise(results: "Results") -> None:
    from onps.empirical.study.tables import loss_table, verdict_table

    for name, corpus in results.corpora.items():
        say(f"{name}, {results.part} part, {corpus['encoder']} encoder; losses in nats")
        table(*loss_table(corpus))
        say()
    for hypothesis, found in results.conclusions["hypotheses"].items():
        say(f"{hypothesis}: {found['verdict']}")
        if found["corpora"]:
            table(*verdict_table(results, hypothesis))
        say()


def _folders(pairs: list[str]) -> dict[str, str]:
    from pathlib import Path

    from onps.automata import InputError

    folders: dict[str, str] = {}
    for pair in pairs:
        name, _, folder = pair.partition("=")
        if not folder or name in folders:
            raise InputError(f"expected NAME=FOLDER, once for each name, not {pair!r}")
        folders[name] = str(Path(folder).expanduser())
    return folders
