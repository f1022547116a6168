"""From the paths that a user names to documents, through the table of formats."""

import os
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from onps.automata.errors import InputError
from onps.automata.files import PathLike
from onps.empirical.readers import corpora
from onps.empirical.readers.document import Document, Format
from onps.empirical.readers.events import read_events
from onps.empirical.readers.json import read_json, read_json_lines
from onps.empirical.readers.python import read_python
from onps.empirical.readers.source import Source
from onps.empirical.readers.words import read_words
from onps.empirical.readers.xml import read_xml

FORMATS: Mapping[str, Format] = {
    "words": Format((".txt",), read_words, by_line=True),
    "events": Format((".events",), read_events),
    "json": Format((".json",), read_json),
    "jsonl": Format((".jsonl", ".ndjson"), read_json_lines, by_line=True),
    "xml": Format((".xml",), read_xml),
    "python": Format((".py",), read_python),
    **corpora.FORMATS,
}


def read(
    paths: PathLike | Iterable[PathLike],
    format: str | None = None,
    *,
    exclude: str | Iterable[str] = (),
    chars: bool = False,
) -> Iterator[Document]:
    """The documents in these files and folders, in order. The arguments are those of `sources`."""
    for source in sources(paths, format, exclude=exclude, chars=chars):
        yield from read_source(source)


def read_source(source: Source) -> Iterator[Document]:
    """The documents of one source."""
    for document in FORMATS[source.format].read(source):
        yield document
        if document.is_streaming:
            document.keep()


def sources(
    paths: PathLike | Iterable[PathLike],
    format: str | None = None,
    *,
    exclude: str | Iterable[str] = (),
    chars: bool = False,
) -> list[Source]:
    """The files that these paths stand for, each with its format.

    A file's format is `format`, else that of its extension. `-` is standard input, by default in
    the `words` format. A folder stands for the files under it in sorted order: those with the
    extensions of `format`, else of every format. An `exclude` pattern is a glob for the whole name
    of a file or folder in it, or for the last few names of its path: `test` leaves out `test/` and
    `a/test/`, but not `latest/`.
    """
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}; the formats are {', '.join(FORMATS)}")
    known = {suffix: name for name, entry in FORMATS.items() for suffix in entry.extensions}
    wanted = {*FORMATS[format].extensions, *FORMATS[format].borrows} if format else set(known)
    patterns = [Path(glob).parts for glob in ([exclude] if isinstance(exclude, str) else exclude)]
    found = []
    for given in [paths] if isinstance(paths, str | os.PathLike) else paths:
        path = os.fspath(given)
        if path == "-":
            found.append(Source(path, format or "words", chars))
            continue
        if not (path and Path(path).exists()):
            raise InputError(f"{path}: cannot read it: No such file or directory")
        files = [path]
        if Path(path).is_dir():
            met = [file for file in _walk(path, patterns) if file.suffix.lower() in wanted]
            # The text beside a LitBank annotation belongs to it, and is not a file of words.
            taken = {file.with_suffix(".txt") for file in met if file.suffix == ".ann"}
            files = [str(file) for file in met if file not in taken]
            if not files:
                raise InputError(f"{path}: the folder has no {format or 'known'} files to read")
        for file in files:
            if not (name := format or known.get(Path(file).suffix.lower())):
                choices = ", ".join(FORMATS)
                raise InputError(f"{file}: its extension names no format; give --format: {choices}")
            found.append(Source(file, name, chars))
    return found


def _walk(folder: str, patterns: list[tuple[str, ...]]) -> list[Path]:
    """The regular files under a folder. Links to folders are not followed."""

    def is_kept(path: Path) -> bool:
        names = path.relative_to(folder).parts
        return not any(
            0 < len(globs) <= len(names) and all(map(fnmatchcase, names[::-1], globs[::-1]))
            for globs in patterns
        )

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot read it: {error.strerror}")

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if is_kept(Path(parent, name))]
        files += filter(is_kept, (Path(parent, name) for name in names))
    return sorted(filter(Path.is_file, files), key=lambda file: file.parts)
