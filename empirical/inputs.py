"""What `fit` and `score` take, and whether a machine can read it."""

import copy
import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import Any

import numpy as np

from onps.automata.errors import InputError
from onps.automata.files import protect
from onps.automata.reading import UNRECORDED, DocumentReading
from onps.empirical.readers import FORMATS, Chunk, Document, Source, Vocabulary, sources
from onps.empirical.readers.folders import split_name
from onps.formal.events import Event

Input = Source | Document
"""What `sources` or `read` yields. Workers parse a source themselves, which is most of the work."""

_VALUES_A_SOURCE = 4096


def as_inputs(
    given: object,
    format: str | None = None,
    exclude: Iterable[str] = (),
    chars: bool = False,
    reading: DocumentReading = UNRECORDED,
    skip_bad_lines: bool = False,
    notes: Counter[str] | None = None,
) -> Iterable[Input]:
    """Sources and documents, from one of the things that `fit` lists or from an iterable of them.

    Where neither `format` nor a file's extension settles its format, the `reading` does.
    """
    items: Any = given if _kind(given) in ("word", "other") else [given]
    if not isinstance(items, Iterable):
        raise _refusal(given)

    def convert(kind: str, run: Iterator[Any]) -> Iterable[Input]:
        if kind == "file":
            found = sources(
                run,
                format,
                exclude=exclude,
                chars=chars or bool(reading.chars),
                skip_bad_lines=skip_bad_lines,
                notes=notes,
            )
            return found if format else [_as_recorded(source, reading) for source in found]
        if kind == "input":
            return (
                replace(x, chars=True) if reading.chars and type(x) is Source else x for x in run
            )
        if kind == "event":
            return [Document.from_events(list(run))]
        if kind == "history":
            return map(Document.from_events, run)
        if kind == "other":
            raise _refusal(next(run))
        if kind == "word":
            return _words(run, bool(reading.chars))
        return _values(run) if kind == "value" else _elements(run)

    found = chain.from_iterable(convert(kind, run) for kind, run in groupby(items, _kind))
    if not (isinstance(items, list | tuple) and all(_kind(x) in ("file", "input") for x in items)):
        return found
    listed = list(found)  # so that a missing file is met at once, and progress has a total
    files = [x for x in listed if isinstance(x, Source) and not (x.data or x.stream)]
    protect(x.path for x in files if x.size is None)  # `sources` has done so for the rest
    protect(x.path.removesuffix("ann") + "txt" for x in files if x.path.endswith(".ann"))
    return listed


def _kind(item: object) -> str:
    if isinstance(item, Source | Document):
        return "input"
    if isinstance(item, str | os.PathLike) or hasattr(item, "read"):
        return "file"
    if isinstance(item, Event):
        return "event"
    if hasattr(item, "attrib") or hasattr(item, "getroot"):
        return "element"
    if isinstance(item, list | tuple):
        kinds = set(map(type, item))
        if all(issubclass(kind, str) for kind in kinds):
            return "word"
        if all(issubclass(kind, Event) for kind in kinds):
            return "history"
    return "value" if isinstance(item, Mapping) else "other"


def _refusal(item: object) -> InputError:
    return InputError(
        f"cannot read {item!r:.40} as a document; pass paths, open files, dicts, XML elements, "
        "words as lists of symbols, or what `read` or `Document.from_events` gives"
    )


def _as_recorded(source: Source, reading: DocumentReading) -> Source:
    """Standard input, or a file whose extension the machine's own format borrows, is in that."""
    if source.path != "-" and source.format in reading.formats:
        return source
    own = [name for name in reading.formats if name in FORMATS and name != "events"]
    if source.path != "-":
        own = [name for name in own if FORMATS[name].borrows]
        own = [name for name in own if split_name(source.path)[1] in FORMATS[name].borrows]
    if len(own) > 1:
        raise InputError(f"{source.path}: the machine reads {' and '.join(own)}; give --format")
    return replace(source, format=own[0]) if own else source


def _values(values: Iterator[Mapping[Any, Any]]) -> Iterator[Source]:
    """Dicts go through the reader of JSON Lines, so that they get just the events of a file."""
    line = 1
    while batch := list(islice(values, _VALUES_A_SOURCE)):
        try:
            data = "\n".join(map(json.dumps, batch)).encode()
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"a dict is read as JSON, and one is not that: {error}") from None
        yield Source("<dicts>", "jsonl", data=data, first_line=line)
        line += len(batch)


def _elements(elements: Iterator[Any]) -> Iterator[Source]:
    for number, given in enumerate(elements, 1):
        element = copy.copy(given.getroot() if hasattr(given, "getroot") else given)
        element.tail = None
        library = sys.modules.get(
            "lxml.etree" if hasattr(element, "xpath") else "xml.etree.ElementTree"
        )
        data = library.tostring(element, encoding="utf-8")  # type: ignore[union-attr]
        yield Source(f"<element {number}>", "xml", data=data)


def _words(words: Iterator[list[str]], chars: bool) -> Iterator[Document]:
    vocabulary, source = Vocabulary(), Source("<words>", "words", chars)
    for line, word in enumerate(words, 1):
        vocabulary = Vocabulary() if vocabulary.is_full else vocabulary
        if "" in word:
            raise source.error(line, "a symbol is a non-empty string")
        codes = np.array([vocabulary[symbol] for symbol in word], np.int32)
        chunk = Chunk(codes, np.full(len(codes), line), vocabulary)
        yield Document([chunk], source, line=line, name=source.place(line))


def reading_of(documents: Iterable[tuple[str, bool]], slots: int, policy: str) -> DocumentReading:
    """The reading of a machine that is fitted on documents with these formats and `chars`."""
    formats = {format for format, _ in documents}
    chars = {chars for format, chars in documents if format == "words"}
    if len(chars) > 1:
        raise InputError("some words are read by characters and some are not; choose one way")
    by_chars = next(iter(chars), None)
    return DocumentReading(False, tuple(sorted(formats)), slots, policy, by_chars, normalised=True)
