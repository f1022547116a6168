"""The corpora of a study, and which of their documents are for training, development and test.

A study's folder holds only ids and figures. The texts stay in the user's own folders.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec

from onps.automata.errors import InputError
from onps.automata.files import PathLike, protecting_inputs
from onps.automata.packing import find_file, plain_name
from onps.empirical.readers import Source, read_source, sources
from onps.empirical.readers.authors import Authors
from onps.empirical.study.storage import load, save
from onps.formal.events import Event, EventKind

SPLITS = "splits.json"
MIN_GROUPS = 10
"""With fewer, a held-out part would be a single group."""


class CorpusEncoder(NamedTuple):
    """How a corpus becomes events."""

    kind: Literal["oracle", "parser", "causal"]
    """Annotators and parsers have seen the future. Only a causal encoder can speak to H3."""
    is_english: bool


ENCODERS = {
    "litbank": CorpusEncoder("oracle", True),
    "conllu": CorpusEncoder("oracle", True),
    "discourse": CorpusEncoder("oracle", True),
    "trees": CorpusEncoder("parser", True),
    "english": CorpusEncoder("causal", True),
    "python": CorpusEncoder("causal", False),
    "xml": CorpusEncoder("causal", False),
    "json": CorpusEncoder("causal", False),
}


class OwnedDocument(NamedTuple):
    """A document, with the author or the package that it belongs to."""

    id: str
    group: str
    events: list[Event]


class Corpus(msgspec.Struct, forbid_unknown_fields=True):
    """Each part maps a group to its documents: paths in the data folder, with `:LINE` if later."""

    encoder: str
    events: Annotated[int, msgspec.Meta(ge=1)]
    """Only so many events are read from the start of each document."""
    train: dict[str, list[str]]
    development: dict[str, list[str]]
    test: dict[str, list[str]]

    def __post_init__(self) -> None:
        _check_encoder(self.encoder)
        parts = self.train, self.development, self.test
        groups = [group for part in parts for group in part]
        ids = [id_ for part in parts for members in part.values() for id_ in members]
        if len(set(groups)) < len(groups) or len(set(ids)) < len(ids):
            raise InputError("a group or a document is listed twice")

    def groups(self, part: str) -> dict[str, str]:
        """The group of each document in a part."""
        return {id_: group for group, ids in getattr(self, part).items() for id_ in ids}

    def read(
        self,
        folder: PathLike,
        part: str,
        events: int | None = None,
        notes: Counter[str] | None = None,
    ) -> list[OwnedDocument]:
        """The documents of a part that the folder has. No other part's file is opened."""
        groups = self.groups(part)
        files = dict.fromkeys(Path(folder, _file(id_)) for id_ in groups)
        found = sources(filter(None, map(find_file, files)), self.encoder)
        texts = [
            OwnedDocument(id_, groups[id_], kept)
            for id_, kept in _documents(folder, found, events or self.events, notes)
            if id_ in groups
        ]
        if 2 * len(texts) <= len(groups):
            raise InputError(
                f"{folder}: has {len(texts)} of the {len(groups)} {part} documents, "
                f"such as {next(iter(groups), 'none')}"
            )
        return texts


class Splits(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["onps-study-splits"]
    version: int
    corpora: dict[str, Corpus]


def load_splits(study: PathLike) -> dict[str, Corpus]:
    return load(Path(study, SPLITS), Splits).corpora


def add_corpus(
    study: PathLike,
    name: str,
    folder: PathLike,
    encoder: str,
    *,
    authors: PathLike | None = None,
    exclude: Iterable[str] = (),
    events: int = 4000,
    per_group: int | None = None,
    notes: Counter[str] | None = None,
) -> Corpus:
    """Split a folder's documents by group, and add them to the study under this name.

    The groups are those of `read_texts`. They are ordered by a hash of their names and cut 3:1:1,
    so nobody chooses the split. Of a group, `per_group` documents are kept, chosen the same way.
    """
    with protecting_inputs():  # a block of its own, since this file is read to be added to
        corpora = load_splits(study) if Path(study, SPLITS).exists() else {}
    if name in corpora:
        raise InputError(f"{Path(study, SPLITS)}: {name!r} is already split, and a split is final")
    members = defaultdict(list)
    for text in read_texts(folder, encoder, events, authors, exclude, notes):
        members[text.group].append(text.id)
    if len(members) < MIN_GROUPS:
        raise InputError(f"{folder}: a study needs {MIN_GROUPS} groups, and has {len(members)}")
    order = sorted(members, key=_hash)
    cuts = [round(share * len(order)) for share in (0, 0.6, 0.8, 1)]
    parts = (
        {
            group: sorted(sorted(members[group], key=_hash)[:per_group])
            for group in sorted(order[a:b])
        }
        for a, b in pairwise(cuts)
    )
    corpora[name] = Corpus(encoder, events, *parts)
    save(Path(study, SPLITS), Splits("onps-study-splits", 1, corpora))
    return corpora[name]


def read_texts(
    folder: PathLike,
    encoder: str,
    events: int,
    authors: PathLike | None = None,
    exclude: Iterable[str] = (),
    notes: Counter[str] | None = None,
) -> Iterator[OwnedDocument]:
    """Every document under a folder. What the readers count is added to `notes`.

    `authors` is a tab-separated table with the columns `doc` (a file's name, less its extension)
    and `author`. Without it, a document's group is its first sub-folder, or else itself.
    """
    _check_encoder(encoder)
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: expected a folder of documents")
    table = None if authors is None else Authors(authors)
    files = sources(folder, encoder, exclude=exclude, notes=notes)
    for id_, kept in _documents(folder, files, events, notes):
        file = Path(_file(id_))
        if table is None:
            group = file.parts[0] if file.parent.parts else file.stem + id_[len(file.name) :]
        else:
            group = table.of(file)
        yield OwnedDocument(id_, group, kept)


def _check_encoder(encoder: str) -> None:
    if encoder not in ENCODERS:
        raise InputError(f"a study's format is one of {', '.join(ENCODERS)}, not {encoder!r}")


def _hash(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="surrogateescape")).digest()


def _file(id_: str) -> str:
    file, _, line = id_.rpartition(":")
    return file if line.isdigit() else id_


def _documents(
    folder: PathLike, files: Iterable[Source], limit: int, notes: Counter[str] | None = None
) -> Iterator[tuple[str, list[Event]]]:
    for source in files:
        file = plain_name(source.path).relative_to(folder).as_posix()
        documents = read_source(source, notes)
        if source.format == "trees":
            phrases = (event for tree in documents for event in _phrases(list(tree)))
            found = [(file, list(islice(phrases, limit)))]
        else:
            found = [
                (f"{file}:{document.line}" if place else file, list(islice(document, limit)))
                for place, document in enumerate(documents)
            ]
        yield from ((id_, events) for id_, events in found if events)


def _phrases(tree: list[Event]) -> Iterator[Event]:
    """A tree without its parts of speech and its function tags."""
    kinds = [None, *(event.kind for event in tree), None]
    for before, event, after in zip(kinds, tree, kinds[2:], strict=False):
        if event.kind is EventKind.SYMBOL:
            yield event
        elif (after if event.kind is EventKind.CALL else before) is not EventKind.SYMBOL:
            yield event._replace(label=event.label.partition("-")[0])
