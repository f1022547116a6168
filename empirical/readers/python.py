"""Python source, read from left to right.

Brackets and indented blocks are frames, and identifiers are names. Keywords and operators are
symbols, as are `number`, `string` and `newline`. Comments and layout leave no trace. An f-string
or a t-string is one `string`.
"""

import io
import keyword
import tokenize
import unicodedata
from collections.abc import Iterator

from onps.empirical.readers.document import Document
from onps.empirical.readers.python_tokens import tokens
from onps.empirical.readers.source import MAX_TOKEN_BYTES, Source
from onps.formal.events import Event, EventKind

NAME_TYPE = "id"

_KEYWORDS = frozenset(keyword.kwlist)
_PAIRS = {bracket: pair for pair in ("()", "[]", "{}") for bracket in pair}


def read_python(source: Source) -> Iterator[Document]:
    """One document a file. A byte-order mark or a coding line gives its encoding."""
    yield Document.from_events(_events(source), source)


def _events(source: Source) -> Iterator[Event]:
    blocks, brackets = [0], 0  # the columns of the open blocks, and how many brackets are open
    column = line = 0
    in_statement = False
    for kind, text, line in tokens(source, _lines(source)):
        if kind == "margin":
            # Of lines that backslashes join, Python takes the first that is indented at all.
            column = column or len(text.rpartition("\f")[2].expandtabs())
            continue
        if kind == "newline":
            if in_statement and not brackets:
                yield Event(EventKind.SYMBOL, kind, "", False, (), line)
                in_statement = False
            column = 0
            continue
        if not in_statement:
            yield from _indent(source, blocks, column, line)
            in_statement = True
        if kind == "name" and text not in _KEYWORDS:
            if not text.isidentifier():
                raise source.error(line, f"not Python: {text[:40]!r} is not an identifier")
            name = unicodedata.normalize("NFKC", text)
            yield Event(EventKind.NAME, name, NAME_TYPE, False, (), line)
        elif kind == "open":
            brackets += 1
            yield Event(EventKind.CALL, _PAIRS[text], "", False, (), line)
        elif kind == "close":
            brackets -= 1
            yield Event(EventKind.RETURN, _PAIRS[text], "", False, (), line)
        else:
            label = kind if kind in ("number", "string") else text
            yield Event(EventKind.SYMBOL, label, "", False, (), line)
    if in_statement:
        raise source.error(line, "not Python: the file ends inside a bracket or after a backslash")
    yield from _indent(source, blocks, 0, line + 1)


def _indent(source: Source, blocks: list[int], column: int, line: int) -> Iterator[Event]:
    """Opens or closes blocks for a statement that starts in this column."""
    if column > blocks[-1]:
        blocks.append(column)
        yield Event(EventKind.CALL, "block", line=line)
    while column < blocks[-1]:
        blocks.pop()
        yield Event(EventKind.RETURN, "block", line=line)
    if column != blocks[-1]:
        raise source.error(line, "not Python: unindent does not match any outer indentation level")


def _lines(source: Source) -> Iterator[tuple[int, str]]:
    with source.open() as stream:
        head = stream.readline(MAX_TOKEN_BYTES) + stream.readline(MAX_TOKEN_BYTES)
        try:
            first_lines = iter(head.splitlines(keepends=True)).__next__
            encoding = (
                "utf-8-sig" if source.is_decoded else tokenize.detect_encoding(first_lines)[0]
            )
            opening = io.TextIOWrapper(io.BytesIO(head), encoding, "surrogateescape")
        except (LookupError, SyntaxError, UnicodeError) as error:
            raise source.error(1, f"not Python: {error}") from None
        rest = io.TextIOWrapper(stream, encoding, "surrogateescape")
        number = 0
        try:
            for text in (opening, rest):
                while line := text.readline(MAX_TOKEN_BYTES + 1):
                    number += 1
                    source.check_length(number, "line", len(line))
                    if "\0" in line:
                        raise source.error(number, "not Python: a NUL character")
                    line.encode()
                    yield number, line if line.endswith("\n") else line + "\n"
        except UnicodeError:
            cause = f"not {encoding} text; a coding line can name the file's encoding"
            raise source.error(number, cause) from None
        finally:
            if not stream.closed:
                rest.detach()
