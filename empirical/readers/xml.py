"""XML, streamed through Expat. It opens nothing but the document: no DTD and no outside entity.

An element is a frame, labelled `name` or `{namespace}name`. Its attributes follow its call as the
symbols `@name`, sorted, since their order means nothing. Whatever stands between two tags is the
symbol `text`, unless it is only white space, comments and processing instructions. An entity
that is defined elsewhere is text, and is counted as `unread_entities`. Text and attributes have
the line of the tag before them.
"""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from xml.parsers import expat

from onps.empirical.readers.document import Chunk, Document
from onps.empirical.readers.source import MAX_TOKEN_BYTES, Source
from onps.empirical.readers.xml_tags import SEPARATOR, TEXT, Tags

_DECLARED = re.compile(rb"""<\?xml[^>]*?\sencoding\s*=\s*["']([\w.-]+)["']""")


def read_xml(source: Source, tags: Tags | None = None) -> Iterator[Document]:
    """One document a file. Files that are read one after another may share their `tags`."""
    notes: Counter[str] = Counter()
    yield Document(_chunks(source, tags or Tags(), notes), source, notes=notes)


def _chunks(source: Source, tags: Tags, notes: Counter[str]) -> Iterator[Chunk]:
    tags.begin(source)
    parser, fed, parsed = _parser(tags, notes), 0, 0
    for block in chain(source.blocks() if source.is_decoded else _decoded(source), [b""]):
        fed += len(block)
        # From 2.6, Expat puts off a long tag until twice as much has come, and its position may
        # meanwhile be -1. So keep the furthest position, and make it catch up before a refusal.
        if hasattr(parser, "SetReparseDeferralEnabled"):
            parser.SetReparseDeferralEnabled(fed - parsed <= MAX_TOKEN_BYTES)
        _feed(parser, block, source)
        parsed = max(parsed, parser.CurrentByteIndex)
        source.check_length(parser.CurrentLineNumber, "tag", fed - parsed)
        yield from tags.chunks(is_last=not block)


def _parser(tags: Tags, notes: Counter[str]) -> expat.XMLParserType:
    """A parser that adds each tag and text to the record."""
    encoding = "utf-8" if tags.source.is_decoded else None
    parser = expat.ParserCreate(encoding, namespace_separator=SEPARATOR, intern=None)
    record, known, given = tags.record, tags.known, tags.given

    def start(name: str, attributes: dict[str, str]) -> None:
        key: str | tuple[str, ...] = name
        if attributes:
            key = (name, *attributes)
            given.append(attributes)
        try:
            record.append(known[key])
        except KeyError:
            record.append(known.setdefault(key, tags.add(name, attributes)))
        record.append(parser.CurrentLineNumber)

    def end(_: str) -> None:
        record.append(parser.CurrentLineNumber)

    def text(content: str) -> None:
        if not (content.isspace() and content.isascii()):
            record.append(TEXT)
            given.append(content)

    def unread_entity(*_: object) -> int:
        record.append(TEXT)
        given.append("\ufffd")
        notes["unread_entities"] += 1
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
