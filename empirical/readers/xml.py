"""XML, streamed through Expat. It opens nothing but the document: no DTD and no outside entity.

An element is a frame, labelled `name` or `{namespace}name`. Its attributes follow its call as the
symbols `@name`, sorted, since their order means nothing. Whatever stands between two tags is the
symbol `text`, unless it is only white space, comments and processing instructions. An entity
that is defined elsewhere counts as text. Text and attributes have the line of the tag before them.
"""

import codecs
import re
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


def read_xml(source: Source) -> Iterator[Document]:
    """One document a file."""
    yield Document(_chunks(source), source)


def _chunks(source: Source) -> Iterator[Chunk]:
    tags = _Tags()
    met: list[int] = []
    lines: list[int] = []
    parser = _parser(tags, met, lines)
    depth, fed, last, line = 0, 0, _TEXT, 1
    for block in chain(_decoded(source), [b""]):
        _feed(parser, block, source)
        fed += len(block)
        source.check_length(parser.CurrentLineNumber, "tag", fed - parser.CurrentByteIndex)
        if not met:
            continue
        numbers = np.fromiter(met, np.int32, len(met))
        is_tag = numbers != _TEXT
        where = np.fromiter(chain([line], lines), np.int64, len(lines) + 1)[np.cumsum(is_tag)]
        kept = is_tag | np.insert(is_tag[:-1], 0, last != _TEXT)  # one text may come in pieces
        last, line = met[-1], int(where[-1])
        chunk = tags.expand(numbers[kept], where[kept])
        depths = depth + np.cumsum(np.array(tags.moves)[numbers])
        if depths.max() > MAX_DEPTH:
            raise too_deep(source, int(where[np.argmax(depths > MAX_DEPTH)]))
        depth = int(depths[-1])
        met.clear()
        lines.clear()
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
        self.moves = [0]

    def add(self, kind: EventKind, name: str, attributes: Iterable[str] = ()) -> int:
        def label(name: str) -> str:
            return "{" + "}".join(name.rsplit(_SEPARATOR, 1)) if _SEPARATOR in name else name

        self.codes.append(self.vocabulary[kind, label(name)])
        for attribute in sorted(map(label, attributes)):
            self.codes.append(self.vocabulary[EventKind.SYMBOL, "@" + attribute])
        self.bounds.append(len(self.codes))
        self.moves.append(1 if kind is EventKind.CALL else -1)
        return len(self.moves) - 1

    def expand(self, numbers: NDArray[np.int32], lines: NDArray[np.int64]) -> Chunk:
        bounds = np.array(self.bounds)
        sizes = np.diff(bounds)[numbers]
        shifts = np.repeat(bounds[numbers + 1] - np.cumsum(sizes), sizes)
        codes = np.array(self.codes, np.int32)[shifts + np.arange(len(shifts))]
        return Chunk(codes, np.repeat(lines, sizes), self.vocabulary)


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
        if content.strip(" \n\t\r"):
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
