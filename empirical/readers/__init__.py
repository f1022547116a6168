"""Streaming readers. Each turns a file into documents, which are nested words of events."""

from onps.empirical.readers.document import Chunk, Document, Format, Vocabulary
from onps.empirical.readers.inputs import FORMATS, read, read_source, sources
from onps.empirical.readers.source import Source
from onps.empirical.readers.words import well_matched

__all__ = [
    "FORMATS",
    "Chunk",
    "Document",
    "Format",
    "Source",
    "Vocabulary",
    "read",
    "read_source",
    "sources",
    "well_matched",
]
