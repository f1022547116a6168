"""XML, streamed through Expat. It opens nothing but the document: no DTD and no outside entity.

An element is a frame, labelled `name` or `{namespace}name`. Its attributes follow its call as the
symbols `@name`, sorted, since their order means nothing. Whatever stands between two tags is the
symbol `text`, unless it is only white space, comments and processing instructions. An entity
that is defined elsewhere counts as text. Text and attributes have the line of the tag before them.
"""

import codecs
import re
from array import array
from collections.abc import Iterable, Iterator
from itertools import chain
from xml.parsers import expat

import numpy as np
from numpy.typing import NDArray

from onps.empirical.readers.document import (
    MAX_DEPTH,
    VOCABULARY_SIZE,
    Chunk,
    Document,
    Vocabulary,
    too_deep,
)
from onps.empirical.readers.source import Source
from onps.formal.events import EventKind

_DECLARED = re.compile(rb"""<\?xml[^>]*?\sencoding\s*=\s*["']([\w.-]+)["']""")
_SEPARATOR = "\x01"  # between a namespace and a name; XML allows it in neither
_TEXT = 0

_Integers = NDArray[np.int64]


def read_xml(source: Source) -> Iterator[Document]:
    """One document a file."""
    yield Document(_chunks(source), source)


def _chunks(source: Source) -> Iterator[Chunk]:
    tags = _Tags()
    met: list[int] = []
    lines = [1]  # that of the last tag so far, and then those of the tags in `met`
    parser = _parser(tags, met, lines)
    depth, fed, last = 0, 0, _TEXT
    for block in chain(_decoded(source), [b""]):
        _feed(parser, block, source)
        fed += len(block)
        source.check_length(parser.CurrentLineNumber, "tag", fed - parser.CurrentByteIndex)
        if not met:
            continue
        numbers, where = _array(met), _array(lines)
        is_tag = numbers != _TEXT
        where = where.take(np.cumsum(is_tag))
        depths = depth + np.cumsum(np.array(tags.moves).take(numbers))
        if depths.max() > MAX_DEPTH:
            raise too_deep(source, int(where[np.argmax(depths > MAX_DEPTH)]))
        kept = is_tag | np.append(last != _TEXT, is_tag[:-1])  # one text may come in pieces
        chunk = tags.expand(numbers, kept, where)
        depth, last = int(depths[-1]), met[-1]
        del met[:], lines[:-1]
        if len(tags.moves) > VOCABULARY_SIZE:
            tags.restart()
        yield chunk


class _Tags:
    """Numbers each distinct tag, attributes and all, so that a handler makes one look-up."""

    def __init__(self) -> None:
        self.starts: dict[str | tuple[str, ...], int] = {}
        self.ends: dict[str, int] = {}
        self.restart()

    def restart(self) -> None:
        self.starts.clear()
        self.ends.clear()
        self.vocabulary = Vocabulary()
        self.codes = [self.vocabulary[EventKind.SYMBOL, "text"]]
        self.bounds = [0, 1]
        """Tag t is the events `codes[bounds[t]:bounds[t + 1]]`."""
        self.moves = array("b", [0])

    def add(self, kind: EventKind, name: str, attributes: Iterable[str] = ()) -> int:
        def label(name: str) -> str:
            return "{" + "}".join(name.rsplit(_SEPARATOR, 1)) if _SEPARATOR in name else name

        self.codes.append(self.vocabulary[kind, label(name)])
        for attribute in sorted(map(label, attributes)):
            self.codes.append(self.vocabulary[EventKind.SYMBOL, "@" + attribute])
        self.bounds.append(len(self.codes))
        self.moves.append(1 if kind is EventKind.CALL else -1)
        return len(self.moves) - 1

    def expand(self, numbers: _Integers, kept: NDArray[np.bool], lines: _Integers) -> Chunk:
        bounds = _array(self.bounds)
        sizes = np.diff(bounds).take(numbers) * kept
        owners = np.repeat(np.arange(len(sizes)), sizes)
        shifts = bounds[1:].take(numbers) - np.cumsum(sizes)
        codes = (
            _array(self.codes).astype(np.int32).take(shifts.take(owners) + np.arange(len(owners)))
        )
        return Chunk(codes, lines.take(owners), self.vocabulary)


def _array(numbers: list[int]) -> _Integers:
    return np.frombuffer(array("Q", numbers), np.int64)  # several times faster than np.array


def _parser(tags: _Tags, met: list[int], lines: list[int]) -> expat.XMLParserType:
    """A parser that adds the number of each tag or text to `met`, and a tag's line to `lines`."""
    parser = expat.ParserCreate(namespace_separator=_SEPARATOR, intern=None)
    starts, ends = tags.starts, tags.ends

    def start(name: str, attributes: dict[str, str]) -> None:
        key = (name, *attributes) if attributes else name
        try:
            met.append(starts[key])
        except KeyError:
            met.append(starts.setdefault(key, tags.add(EventKind.CALL, name, attributes)))
        lines.append(parser.CurrentLineNumber)

    def end(name: str) -> None:
        try:
            met.append(ends[name])
        except KeyError:
            met.append(ends.setdefault(name, tags.add(EventKind.RETURN, name)))
        lines.append(parser.CurrentLineNumber)

    def text(content: str) -> None:
        if not (content.isspace() and content.isascii()):
            met.append(_TEXT)

    def unread_entity(*_: object) -> int:
        met.append(_TEXT)
        return 1

    parser.buffer_text = True
    parser.StartElementHandler = start
    parser.EndElementHandler = end
    parser.CharacterDataHandler = text
    parser.ExternalEntityRefHandler = unread_entity
    parser.SkippedEntityHandler = lambda _, is_parameter: is_parameter or unread_entity()
    return parser


def _feed(parser: expat.XMLParserType, block: bytes, source: Source) -> None:
    try:
        parser.Parse(block, not block)
    except expat.ExpatError as error:
        cause = expat.ErrorString(error.code)
        if cause == expat.errors.XML_ERROR_AMPLIFICATION_LIMIT_BREACH:
            cause = "its entities expand past the limit of 100 times its size"
            raise source.limit(error.lineno, cause) from None
        if cause == expat.errors.XML_ERROR_NO_ELEMENTS and parser.CurrentByteIndex > 0:
            cause = "the file ends before its root element is complete"
        if cause == expat.errors.XML_ERROR_INVALID_TOKEN:
            cause = "a stray character, or one outside the declared encoding (by default UTF-8)"
        cause = f"not well-formed XML, at column {error.offset + 1}: {cause}"
        raise source.error(error.lineno, cause) from None
    except (LookupError, ValueError) as error:
        raise source.error(1, f"its declared encoding cannot be read: {error}") from None


def _decoded(source: Source) -> Iterator[bytes]:
    """Expat knows few encodings, so a document that declares another is passed on as UTF-8."""
    blocks = source.blocks()
    first = next(blocks, b"")
    declared = _DECLARED.match(first)
    if not declared or declared[1].lower() == b"utf-8":
        yield from chain([first] if first else [], blocks)
        return
    encoding, line = declared[1].decode(), 1
    first = first[: declared.start(1)] + b"utf-8" + first[declared.end(1) :]
    try:
        b"<?".decode(encoding)  # refuses the codecs that are not for text
        for text in codecs.iterdecode(chain([first], blocks), encoding):
            line += text.count("\n")
            yield text.encode()
    except LookupError:
        raise source.error(1, f"it declares the unknown encoding {encoding!r}") from None
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise source.error(line, f"not in its declared encoding, {encoding}") from None
