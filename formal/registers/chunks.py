"""Events in bulk: chunks of small integers, and the vocabularies that say what they stand for."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import DTypeLike, NDArray

from onps.automata.errors import InputError
from onps.automata.words import PREFIXES, Kind, escape, kind_of
from onps.formal.events import Event, EventKind
from onps.formal.registers.symbols import NO_SLOT, CanonicalSymbol, Code

CHUNK_EVENTS = 1 << 15
VOCABULARY_SIZE = 1 << 15
"""Past this many entries a reader starts a new vocabulary, so that fresh labels do not pile up."""

_KINDS = {Kind.CALL: EventKind.CALL, Kind.RETURN: EventKind.RETURN, Kind.INTERNAL: EventKind.SYMBOL}
_PREFIXES = {kind: PREFIXES[same] for same, kind in _KINDS.items()}
_KEY, _LINE = itemgetter(slice(5)), attrgetter("line")


class Vocabulary(dict[Any, int]):
    """Numbers the events as they are met. It only grows, so what is derived from it stays true.

    A key is the first fields of an event, up to five, or else a symbol as a machine reads it: then
    `<L`, `>L` and `.L` are the call, return and symbol L, and anything else is its own label.
    """

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.symbols: list[str] = []
        """Each event as a machine's symbol. A name has the one that it gets with no registers."""
        self.has_names = False
        self.entries: list[Any] = []
        """The keys, by code."""
        self.is_ascii = True

    def __missing__(self, key: Any) -> int:
        if isinstance(key, str):
            symbol, kind = key, kind_of(key)
            is_spelled = len(key) > 1 and key[0] == PREFIXES[kind]
            event = Event(_KINDS[kind], unquote(key[1:]) if is_spelled else key)
        elif (event := Event(*key)).kind == EventKind.NAME:
            symbol, self.has_names = _overflow(event.type, event.attributes, event.pin), True
        else:
            symbol = _PREFIXES[event.kind] + escape(event.label)
        self.is_ascii &= symbol.isascii() and event.label.isascii()
        self.entries.append(key)
        self.symbols.append(symbol)
        self.events.append(event)
        return self.setdefault(key, len(self))

    @property
    def is_full(self) -> bool:
        return len(self) > VOCABULARY_SIZE


@lru_cache
def _overflow(type: str, attributes: tuple[str, ...], pin: bool) -> str:
    return str(CanonicalSymbol(Code.OVERFLOW, NO_SLOT, type, attributes, pin))


class Chunk(NamedTuple):
    """A part of a document. Event i is `vocabulary.events[codes[i]]`, on line `lines[i]`."""

    codes: NDArray[np.int32]
    lines: NDArray[np.int64]
    vocabulary: Vocabulary

    def events(self) -> Iterator[Event]:
        table = self.vocabulary.events
        for code, line in zip(self.codes.tolist(), self.lines.tolist(), strict=True):
            kind, label, type_, pin, attributes, _ = table[code]
            yield Event(kind, label, type_, pin, attributes, line)

    def symbols(self) -> Iterator[str]:
        return map(self.vocabulary.symbols.__getitem__, self.codes.tolist())


def pack(events: Iterator[Event]) -> Iterator[Chunk]:
    """Events as chunks. An error in reading them comes after the events before it."""
    vocabulary, failure = Vocabulary(), None
    while failure is None:
        batch: list[Event] = []
        try:
            batch.extend(islice(events, CHUNK_EVENTS))
        except InputError as error:
            failure = error
        if not batch:
            break
        vocabulary = Vocabulary() if vocabulary.is_full else vocabulary
        codes = np.fromiter(map(vocabulary.__getitem__, map(_KEY, batch)), np.int32, len(batch))
        lines = np.fromiter(map(_LINE, batch), np.int64, len(batch))
        yield Chunk(codes, lines, vocabulary)
    if failure:
        raise failure


class Derived:
    """A function's values on a growing list, as an array. Each entry is computed once."""

    def __init__(self, dtype: DTypeLike = np.int32) -> None:
        self._items: Sequence[Any] = ()
        self._values = np.empty(0, dtype)
        self._size = 0

    def of(self, function: Callable[[Any], object], items: Sequence[Any]) -> NDArray[Any]:
        """The values. The function is the same each time. There may be spare room after them."""
        if items is not self._items:
            self._items, self._size = items, 0
        if (size := len(items)) > self._size:
            if size > len(self._values):
                self._values = np.resize(self._values, 2 * size)
            self._values[self._size : size] = [*map(function, items[self._size : size])]
            self._size = size
        return self._values
