"""Reading documents from bytes, with blocks and vocabularies so small that every seam is met."""

from contextlib import contextmanager
from unittest import mock

from onps.empirical.readers import Source, read_source, source, words, xml_tags
from onps.empirical.spelling import Speller
from onps.formal.registers import chunks


def documents(format, content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_source(Source("input", format, data=data, **options))


def spelled(format, content, **options):
    """Each document as a line of symbols."""
    return [" ".join(Speller().word(each)) for each in documents(format, content, **options)]


def lines(format, content):
    return [event.line for each in documents(format, content) for event in each]


@contextmanager
def small_pieces(size):
    with (
        mock.patch.object(source, "BLOCK_BYTES", size),
        mock.patch.object(words, "BLOCK_BYTES", size),
        mock.patch.object(chunks, "CHUNK_EVENTS", size),
        mock.patch.object(chunks, "VOCABULARY_SIZE", 2),
        mock.patch.object(xml_tags, "CHUNK_EVENTS", size),
        mock.patch.object(xml_tags, "VOCABULARY_SIZE", 2),
    ):
        yield
