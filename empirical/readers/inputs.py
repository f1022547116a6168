"""From the paths that a user names to documents, through the table of formats."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from onps.automata.errors import InputError
from onps.automata.files import PathLike, input_size
from onps.empirical.readers import corpora
from onps.empirical.readers.document import Document, Format
from onps.empirical.readers.events import read_events
from onps.empirical.readers.folders import files_in, split_name
from onps.empirical.readers.json import read_json, read_json_lines
from onps.empirical.readers.pautomac import read_pautomac, read_plain_words
from onps.empirical.readers.python import read_python
from onps.empirical.readers.source import Source
from onps.empirical.readers.xml import read_xml

FORMATS: Mapping[str, Format] = {
    "words": Format((".txt",), read_plain_words, by_line=True),
    "pautomac": Format((), read_pautomac, borrows=(".txt", ".train", ".test")),
    "events": Format((".events",), read_events),
    "json": Format((".json",), read_json),
    "jsonl": Format((".jsonl", ".ndjson"), read_json_lines, by_line=True),
    "xml": Format((".xml",), read_xml),
    "python": Format((".py",), read_python),
    **corpora.FORMATS,
}

Readable = PathLike | IO[Any]
"""A path, or a file that is open for reading text or bytes."""


def read(
    paths: Readable | Iterable[Readable],
    format: str | None = None,
    *,
    exclude: str | Iterable[str] = (),
    chars: bool = False,
    skip_bad_lines: bool = False,
    notes: Counter[str] | None = None,
) -> Iterator[Document]:
    """The documents in these files and folders, in order. The arguments are those of `sources`.

    Once the last document is read, `notes` has the totals of everything that was counted.

    >>> from io import StringIO
    >>> log, notes = StringIO("[1]\\n[2,\\n[3]\\n"), Counter()
    >>> [each.line for each in read(log, "jsonl", skip_bad_lines=True, notes=notes)], notes
    ([1, 3], Counter({'bad_lines': 1}))
    """
    for source in sources(
        paths, format, exclude=exclude, chars=chars, skip_bad_lines=skip_bad_lines, notes=notes
    ):
        yield from read_source(source, notes)


def read_source(source: Source, notes: Counter[str] | None = None) -> Iterator[Document]:
    """The documents of one source. Their counts, and those of no document, are added to `notes`."""
    notes = Counter() if notes is None else notes
    yield from counted(FORMATS[source.format].read(replace(source, notes=notes)), notes)


def counted(documents: Iterable[Document], notes: Counter[str]) -> Iterator[Document]:
    """A reader's documents. Each one's counts are added to `notes` once it has been passed."""
    for document in documents:
        yield document
        if document.is_streaming:
            document.keep()
        if document.notes:
            notes.update(+Counter(document.notes))


def sources(
    paths: Readable | Iterable[Readable],
    format: str | None = None,
    *,
    exclude: str | Iterable[str] = (),
    chars: bool = False,
    skip_bad_lines: bool = False,
    notes: Counter[str] | None = None,
) -> list[Source]:
    """The files that these paths and open files stand for, each with its format.

    A file's format is `format`, else that of its extension. `-` is standard input, by default in
    the `words` format. Any of them may be packed with gzip, bzip2 or xz.

    A folder stands for the files under it in sorted order: those with the extensions of `format`,
    else of every format. Hidden files and those that onps wrote are left out, and all that is left
    out is counted in `notes`. An `exclude` pattern is a glob for the whole name of a file or
    folder in it, or for the last few names of its path: `test` leaves out `test/` and `a/test/`,
    but not `latest/`.

    With `skip_bad_lines`, a bad line of `jsonl` or `events` is counted in place of refused.
    """
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}; the formats are {', '.join(FORMATS)}")
    known = {suffix: name for name, entry in FORMATS.items() for suffix in entry.extensions}
    wanted = {*FORMATS[format].extensions, *FORMATS[format].borrows} if format else set(known)
    globs = [exclude] if isinstance(exclude, str) else list(exclude)
    source = partial(Source, chars=chars, skip_bad_lines=skip_bad_lines, is_guessed=not format)

    def format_of(name: str, cause: str = "its extension names no format; give --format") -> str:
        if not (found := format or known.get(split_name(name)[1])):
            raise InputError(f"{name}: {cause}: {', '.join(FORMATS)}")
        return found

    found = []
    is_single = (
        isinstance(paths, str | os.PathLike) or hasattr(paths, "read") or hasattr(paths, "attrib")
    )
    for given in cast(Iterable[Any], [paths] if is_single else paths):
        if hasattr(given, "read"):
            name = getattr(given, "name", None)
            name = name if name and isinstance(name, str) else "<open file>"
            cause = "no extension tells this open file's format; give format="
            found.append(source(name, format_of(name, cause), stream=given))
        elif not isinstance(given, str | os.PathLike):
            raise InputError(
                f"read takes paths and open files, not {type(given).__name__}; `fit` and `score` "
                "take dicts, XML elements and words as they are"
            )
        elif (path := os.fspath(given)) == "-":
            found.append(source(path, format or "words"))
        elif not (path and Path(path).exists()):
            raise InputError(f"{path}: cannot read it: No such file or directory")
        elif Path(path).is_dir():
            left_out: Counter[str] = Counter()
            if not (files := files_in(path, wanted, globs, left_out)):
                counts = "".join(f"; {note}: {count:,}" for note, count in left_out.items())
                cause = f"the folder has no {format or 'known'} files to read{counts}"
                raise InputError(f"{path}: {cause}")
            found += (source(file, format_of(file), size=input_size(file)) for file in files)
            if notes is not None:
                notes.update(left_out)
        else:
            found.append(source(path, format_of(path), size=input_size(path)))
    return found
