"""Python source, read from left to right by `tokenize`.

Brackets and indented blocks are frames, and identifiers are names. Keywords and operators are
symbols, as are `number`, `string` and `newline`. Comments and layout leave no trace. An f-string
is one `string` on every version of Python.
"""

import io
import keyword
import tokenize
import unicodedata
import warnings
from collections.abc import Iterator
from itertools import islice

from onps.empirical.readers.document import CHUNK_EVENTS, Document
from onps.empirical.readers.source import MAX_TOKEN_BYTES, Source
from onps.formal.events import Event, EventKind

NAME_TYPE = "id"

_BY_TEXT = {
    **{word: (EventKind.SYMBOL, word) for word in keyword.kwlist},
    **{pair[0]: (EventKind.CALL, pair) for pair in ("()", "[]", "{}")},
    **{pair[1]: (EventKind.RETURN, pair) for pair in ("()", "[]", "{}")},
}
_BY_TYPE = {
    tokenize.NUMBER: (EventKind.SYMBOL, "number"),
    tokenize.STRING: (EventKind.SYMBOL, "string"),
    tokenize.NEWLINE: (EventKind.SYMBOL, "newline"),
    tokenize.INDENT: (EventKind.CALL, "block"),
    tokenize.DEDENT: (EventKind.RETURN, "block"),
}
_SKIPPED = {tokenize.COMMENT, tokenize.NL, tokenize.ENDMARKER}
# From Python 3.12 the parts of an f-string are tokens, and from 3.14 those of a t-string.
_STRING_DEPTH = {
    type_: 1 if name.endswith("START") else -1
    for type_, name in tokenize.tok_name.items()
    if name.endswith(("STRING_START", "STRING_END"))
}


def read_python(source: Source) -> Iterator[Document]:
    """One document a file. A byte-order mark or a coding line gives its encoding."""
    yield Document.from_events(_events(source), source)


def _events(source: Source) -> Iterator[Event]:
    strings = 0
    word, word_end = "", (0, 0)
    for type_, text, start, end, _ in _tokens(source):
        if strings or type_ in _STRING_DEPTH:
            outermost = not strings
            strings += _STRING_DEPTH.get(type_, 0)
            if not outermost:
                continue
            type_ = tokenize.STRING
        # Python 3.11 breaks an identifier at each combining mark.
        if word and start == word_end and text and (word + text).isidentifier():
            word, word_end = word + text, end
            continue
        if word:
            yield _word(word, word_end[0])
            word = ""
        if text.isidentifier():
            word, word_end = text, end
        elif type_ in _BY_TYPE:
            yield Event(*_BY_TYPE[type_], "", False, (), start[0])
        elif type_ == tokenize.ERRORTOKEN and text.lstrip("bfruBFRU").startswith(("'", '"')):
            raise source.error(start[0], "not Python: unterminated string literal")
        elif type_ not in _SKIPPED and text.strip():
            kind, label = _BY_TEXT.get(text) or (EventKind.SYMBOL, text)
            yield Event(kind, label, "", False, (), start[0])


def _word(text: str, line: int) -> Event:
    if text in _BY_TEXT:
        return Event(EventKind.SYMBOL, text, "", False, (), line)
    return Event(EventKind.NAME, unicodedata.normalize("NFKC", text), NAME_TYPE, False, (), line)


def _tokens(source: Source) -> Iterator[tokenize.TokenInfo]:
    tokens = tokenize.generate_tokens(_lines(source).__next__)
    while True:
        batch: list[tokenize.TokenInfo] = []
        try:
            with warnings.catch_warnings(action="ignore"):  # the source's warnings are not ours
                batch.extend(islice(tokens, CHUNK_EVENTS))
        except (tokenize.TokenError, SyntaxError) as error:
            yield from batch  # a stray bracket among these is the better explanation
            line = error.lineno if isinstance(error, SyntaxError) else error.args[1][0]
            raise source.error(line or 0, f"not Python: {error.args[0]}") from None
        if not batch:
            return
        yield from batch


def _lines(source: Source) -> Iterator[str]:
    with source.open() as stream:
        head = stream.readline(MAX_TOKEN_BYTES) + stream.readline(MAX_TOKEN_BYTES)
        try:
            encoding, _ = tokenize.detect_encoding(iter(head.splitlines(keepends=True)).__next__)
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
                    yield line if line.endswith("\n") else line + "\n"
        except UnicodeError:
            cause = f"not {encoding} text; a coding line can name the file's encoding"
            raise source.error(number, cause) from None
        finally:
            if not stream.closed:
                rest.detach()
