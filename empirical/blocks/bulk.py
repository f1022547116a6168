"""Reading JSON and XML so that a small document costs no Python of its own."""

import codecs
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from onps.automata.errors import OnpsError
from onps.automata.files import read_start
from onps.automata.layout import Layout
from onps.empirical.inputs import Input
from onps.empirical.readers import Document, Source, read_source
from onps.empirical.readers.document import Tap
from onps.empirical.readers.inputs import counted
from onps.empirical.readers.json import JsonReader
from onps.empirical.readers.source import BLOCK_BYTES
from onps.empirical.readers.xml import read_xml
from onps.empirical.readers.xml_tags import Tags

_MOST_FILES = 1 << 10  # in one chunk
_BEFORE_TEXT = codecs.BOM_UTF8 + b" \t\r\n"


def read_in_bulk(
    layout: Layout | None, inputs: Iterable[Input], notes: Counter[str]
) -> Iterator[Document]:
    """As `read_each`, but a file of JSON Lines is one `Document`, and so is a run of small files.

    It has `DOCUMENT_END` after each line or file. Files share their vocabularies, so that a small
    one does not pay to number its labels.
    """
    json, tags = JsonReader(), Tags()

    def alone(given: Input) -> Iterable[Document]:
        if isinstance(given, Document):
            return [given]
        if given.format == "xml":
            return counted(read_xml(given, tags), notes)
        if given.format not in ("json", "jsonl"):
            return read_source(given, notes)
        by_line = given.format == "jsonl"
        source, tap = replace(given, notes=notes) if by_line else given, Tap()
        document = Document(json.chunks(source, by_line=by_line, tap=tap), source)
        document.tap = tap
        return [document]

    for run, contents in _runs(inputs, layout.records if layout else None):
        if len(run) > 1 and (chunk := json.chunk_of_files(contents)):
            document = Document([chunk], run[0])
            document.tap.files = [each.path for each in run]
            yield document
        else:  # where a file is packed or damaged, its own reading unpacks it or says what is wrong
            for given in run:
                yield from alone(given)


def _runs(
    inputs: Iterable[Input], records: str | None
) -> Iterator[tuple[list[Input], list[bytes]]]:
    """Runs of small JSON files with their contents, and every other input on its own."""
    run, contents, size = list[Input](), list[bytes](), 0
    try:
        for given in inputs:
            content = _one_document(given, records) if isinstance(given, Source) else None
            if run and (content is None or size > BLOCK_BYTES or len(run) == _MOST_FILES):
                ready, run, contents, size = (run, contents), [], [], 0
                yield ready
            if content is None:
                yield [given], []
            else:
                run.append(given)
                contents.append(content)
                size += len(content)
    except OnpsError:
        yield run, contents
        raise
    yield run, contents


def _one_document(source: Source, records: str | None) -> bytes | None:
    """The content of a small JSON file that cannot hold an array of records."""
    is_file = source.format == "json" and source.data is None and source.stream is None
    if not is_file or records or source.size is None or source.size > BLOCK_BYTES:
        return None
    content = read_start(source.location or source.path, source.size + 1)
    if content is None or len(content) != source.size:  # it has changed since it was listed
        return None
    return None if records is not None and content.lstrip(_BEFORE_TEXT)[:1] == b"[" else content
