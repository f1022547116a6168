"""Samples as the PAutomaC and SPiCe competitions write them.

The first line has the number of words and the size of the alphabet. Each other line is a word:
its length, and then its symbols. The documents are those of the `words` format.
"""

from collections.abc import Iterator
from dataclasses import replace

from onps.automata.packing import joined
from onps.automata.words import EMPTY_WORD
from onps.empirical.readers.document import Document
from onps.empirical.readers.source import Source
from onps.empirical.readers.words import read_words

_CONVINCING_ROWS = 10
"""So many lines in a row do not start with their own lengths by chance."""


def read_pautomac(source: Source) -> Iterator[Document]:
    """One document a word. The lengths and the number of words are checked."""
    lines = joined(f"{word}\n".encode() for word in _words(source))
    return read_words(Source(source.path, "words", stream=lines))


def read_plain_words(source: Source) -> Iterator[Document]:
    """The `words` format. Unless the user named it, a file that starts as a sample is refused."""
    with source.open() as stream:
        if source.is_guessed and source.first_line == 1:
            _refuse_sample(source, stream.peek())
        yield from read_words(replace(source, stream=stream))


def _refuse_sample(source: Source, head: bytes) -> None:
    lines = head.decode("utf-8-sig", "replace").splitlines()
    header, *rows = [row for line in lines if (row := line.split())] or [[]]
    if len(rows) > _CONVINCING_ROWS:
        rows.pop()  # it may be cut short
    elif not rows or header[0] != str(len(rows)):
        return
    if not _is_header(header):
        return
    if all(map(_has_length, rows)):
        cause = "a PAutomaC or SPiCe sample; give --format pautomac"
    elif all(_has_length(row[1:]) for row in rows):
        cause = "an Abbadingo sample, whose labels onps does not read; remove labels and lengths"
    else:
        return
    raise source.error(1, f"it looks like {cause}, or --format words if every number is a symbol")


def _is_header(row: list[str]) -> bool:
    return len(row) == 2 and all(field.isascii() and field.isdigit() for field in row)


def _has_length(row: list[str]) -> bool:
    return row[:1] == [str(len(row) - 1)]


def _words(source: Source) -> Iterator[str]:
    """Each line as `words` has it. The header becomes a blank line, so lines keep their numbers."""
    promised, count = "", 0
    for line, text in source.lines():
        row = text.split()
        if row and promised:
            if not _has_length(row):
                cause = f"the word's length is given as {row[0][:40]!r}, but it is {len(row) - 1}"
                raise source.error(line, cause)
            count += 1
            yield " ".join(row[1:]) or EMPTY_WORD
            continue
        if row:
            if not _is_header(row):
                raise source.error(line, "expected the number of words and the alphabet's size")
            promised = row[0]
        yield ""
    if not promised:
        raise source.error(1, "the sample is empty, and has not even a header")
    if promised.lstrip("0") != str(count).lstrip("0"):
        raise source.error(1, f"the header counts {promised[:40]} words, but there are {count}")
