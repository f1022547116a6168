"""The values that JSON and XML events have. They travel beside a chunk, and are no part of it."""

import json
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple, Protocol
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.bytewise import Bytes, padded
from onps.formal.registers.chunks import Chunk

LONGEST_VALUE = 256
"""In bytes as written. A longer value of JSON may have an empty span."""


class Spans(NamedTuple):
    """The value of event i is `data[spans[i, 0]:spans[i, 1]]`, if it is a symbol."""

    data: Bytes
    spans: NDArray[np.int32]

    @classmethod
    def of(cls, size: int, events: NDArray[np.intp], texts: Iterable[bytes]) -> "Spans":
        """These texts for these of `size` events, and none for the others."""
        listed, spans = list(texts), np.zeros((size, 2), np.int32)
        lengths = np.fromiter(map(len, listed), np.int32, len(listed))
        spans[events, 1] = np.cumsum(lengths)
        spans[events, 0] = spans[events, 1] - lengths
        return cls(padded(*listed), spans)

    def spelled(self, chunk: Chunk, wanted: NDArray[np.bool_]) -> "Spans":
        return self

    def raw(self, event: int) -> bytes:
        start, stop = self.spans[event].tolist()
        return self.data[start:stop].tobytes()

    def all_raw(self, events: NDArray[Any]) -> list[bytes]:
        """The values of the events that these indexes, or this mask, select."""
        text = self.data.tobytes()
        return [text[start:stop] for start, stop in self.spans[events].tolist()]


class EventValues(Protocol):
    def spelled(self, chunk: Chunk, wanted: NDArray[np.bool_]) -> Spans:
        """The values, at least of the events whose codes are wanted."""


class ValuedChunk(Chunk):
    """A chunk that also has its events' values."""

    values: EventValues


def valued(chunk: Chunk, values: EventValues) -> ValuedChunk:
    result = ValuedChunk(*chunk)
    result.values = values
    return result


def json_literal(raw: bytes) -> str:
    """A JSON scalar, with one spelling for a string however it was escaped, and for 2.0 and 2."""
    text = raw.decode(errors="replace")
    if text.startswith('"'):
        with suppress(ValueError):
            text = json.dumps(normalize("NFC", json.loads(text)), ensure_ascii=False)
    return text.encode(errors="backslashreplace").decode().removesuffix(".0")
