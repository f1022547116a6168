"""Running a study from its folder, and the file of its results."""

import platform
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec

from onps.automata.errors import InputError
from onps.automata.files import PathLike, descriptor, protect
from onps.empirical.readers import read_source, sources
from onps.empirical.study.intervals import FEW_GROUPS
from onps.empirical.study.measures import measure
from onps.empirical.study.protocol import Bench, Protocol
from onps.empirical.study.splits import SPLITS, Corpus, OwnedDocument, load_splits, read_texts
from onps.empirical.study.storage import VERSION, Cache, load, rounded, save
from onps.empirical.study.verdicts import conclude

FILES = {"development": "development.json", "test": "results.json", "unseen": "unseen.json"}


class Results(msgspec.Struct, forbid_unknown_fields=True):
    """What a study found. It holds ids and figures, and none of the documents' text."""

    format: Literal["onps-study-results"]
    version: int
    part: Literal["development", "test", "unseen"]
    protocol: dict[str, Any]
    corpora: dict[str, dict[str, Any]]
    conclusions: dict[str, Any]


def load_results(path: PathLike) -> Results:
    return load(path, Results)


def run_study(
    study: PathLike,
    data: Mapping[str, PathLike],
    protocol: Protocol | None = None,
    *,
    final: bool = False,
    unseen: Mapping[str, PathLike] | None = None,
    output: PathLike | None = None,
    report: Callable[[str], None] = lambda line: None,
    notes: Counter[str] | None = None,
) -> Results:
    """Tune and fit the models of the corpora in `data`, score them, and write the results.

    They are scored on the development part; with `final`, on the test part; or on the documents
    of each corpus's `unseen` folder. A final run needs every corpus, and never replaces a file.
    Weights and each corpus's figures are kept in the study's `cache` folder, so a run resumes.
    What the readers count in the folders, and in the parts that are read, is added to `notes`.
    """
    protocol, corpora, unseen = protocol or Protocol(), load_splits(study), unseen or {}
    part: Literal["development", "test", "unseen"]
    part = "test" if final else "unseen" if unseen else "development"
    output = Path(study, FILES[part]) if output is None else output
    _check(study, corpora, data, unseen, final)
    if final and Path(output).exists() and descriptor(output) is None:
        raise InputError(f"{output}: the final test has been opened; a replay needs another output")
    for name, folder in (*data.items(), *unseen.items()):
        files = [source.file for source in sources(folder, corpora[name].encoder, notes=notes)]
        litbank_texts = [file.with_suffix(".txt") for file in files if file.suffix == ".ann"]
        protect(files + litbank_texts, [output])
    cache = Cache(Path(study, "cache"), report)
    measured = {}
    for name in (name for name in corpora if name in (unseen or data)):
        report(f"studying {name}")
        corpus, folder = corpora[name], data[name]
        if unseen:
            read = partial(_unseen, unseen[name], corpus)
        else:
            read = partial(corpus.read, folder, part)
        bench = Bench(corpus, folder, protocol, cache)
        measured[name] = measure(bench, read)
        if notes is not None:
            notes.update(bench.notes + _scored_notes(corpus, folder, part, unseen.get(name)))
        if not unseen and (lost := len(corpus.groups(part)) - measured[name]["documents"]):
            report(f"{name}: {lost} of the {part} documents are not in {folder}")
        if (groups := len(measured[name]["groups"])) < FEW_GROUPS:
            report(f"{name}: too few groups ({groups}) for intervals, which need {FEW_GROUPS}")
    settings = asdict(protocol) | {
        "python": platform.python_version(),
        "machine": platform.machine(),
    }
    conclusions = rounded(conclude(measured))
    results = Results("onps-study-results", VERSION, part, settings, measured, conclusions)
    save(output, results)
    return results


def _scored_notes(
    corpus: Corpus, folder: PathLike, part: str, unseen: PathLike | None
) -> Counter[str]:
    """The counts of the scored documents, which `measure` may read twice or find in its cache."""
    notes: Counter[str] = Counter()
    if part == "test":
        corpus.read(folder, part, notes=notes)
    for source in sources(unseen, corpus.encoder) if unseen else ():
        for _ in read_source(source, notes):
            pass
    return notes


def _check(
    study: PathLike,
    corpora: Mapping[str, Corpus],
    data: Mapping[str, PathLike],
    unseen: Mapping[str, PathLike],
    final: bool,
) -> None:
    if final and unseen:
        raise InputError("a run is on the final test or on unseen documents, not on both")
    for name, folder in (*data.items(), *unseen.items()):
        if name not in corpora:
            raise InputError(f"{Path(study, SPLITS)}: no {name!r} among {', '.join(corpora)}")
        if not Path(folder).is_dir():
            raise InputError(f"{folder}: expected the folder of {name}'s documents")
    needed = corpora if final or not data else unseen
    if missing := [name for name in needed if name not in data]:
        raise InputError(f"name the data folder of {', '.join(missing)}")


def _unseen(folder: PathLike, corpus: Corpus, events: int) -> list[OwnedDocument]:
    if not (texts := list(read_texts(folder, corpus.encoder, events))):
        raise InputError(f"{folder}: its documents are empty")
    return texts
