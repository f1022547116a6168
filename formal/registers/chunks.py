"""Events in bulk: chunks of small integers, and the vocabularies that say what they stand for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice, repeat
from operator import attrgetter, itemgetter
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from onps.automata.errors import InputError, OnpsError
from onps.automata.words import PREFIXES, Kind, escape, kind_of
from onps.formal.events import Event, EventKind
from onps.formal.registers.kernel import CALL, NAME, PINNED_NAME, RETURN, SYMBOL
from onps.formal.registers.symbols import NO_SLOT, CanonicalSymbol, Code

CHUNK_EVENTS = 1 << 15
VOCABULARY_SIZE = 1 << 15
"""Past this many entries a reader starts a new vocabulary, so that fresh labels do not pile up."""

_KINDS = {Kind.CALL: EventKind.CALL, Kind.RETURN: EventKind.RETURN, Kind.INTERNAL: EventKind.SYMBOL}
_PREFIXES = {kind: PREFIXES[same] for same, kind in _KINDS.items()}
_NUMBERS = {
    EventKind.CALL: CALL,
    EventKind.RETURN: RETURN,
    EventKind.SYMBOL: SYMBOL,
    EventKind.NAME: NAME,
}
_KEY, _LINE, _LABEL = itemgetter(slice(5)), attrgetter("line"), itemgetter(1)
_NAME = EventKind.NAME
_MANY_BRACKETS = 256  # fewer are quicker to match one at a time

Fields = tuple[Any, ...]
"""An event, or its first five fields, where the kind may be a plain string. The garbage collector
stops following a tuple of plain values, and a file of new names makes a great many."""


def event_of(fields: Fields) -> Event:
    return fields if isinstance(fields, Event) else Event(EventKind(fields[0]), *fields[1:])


def event_kinds(events: Iterable[Fields]) -> list[int]:
    """The kind of each, as the compiled canonicalizer takes it."""
    return [PINNED_NAME if e[3] and e[0] == _NAME else _NUMBERS[e[0]] for e in events]


class Vocabulary(dict[Any, int]):
    """Numbers the events as they are met. It only grows, so what is derived from it stays true.

    A key is the first fields of an event, or else a symbol as a machine reads it: then `<L`, `>L`
    and `.L` are the call, return and symbol L, and anything else is its own label.
    """

    def __init__(self) -> None:
        self.fields: list[Fields] = []
        """The `events`, for a reader that needs no more than their fields."""
        self.symbols: list[str] = []
        """Each event as a machine's symbol. A name has the one that it gets with no registers."""
        self.has_names = False
        self.entries: list[Any] = []
        """By code, a key that gives the same event and symbol in any vocabulary."""
        self.is_ascii = True
        self._kinds, self._events = bytearray(), list[Event]()

    def __missing__(self, key: Any) -> int:
        if isinstance(key, str):
            symbol, kind = key, kind_of(key)
            is_spelled = len(key) > 1 and key[0] == PREFIXES[kind]
            event = Event(_KINDS[kind], unquote(key[1:]) if is_spelled else key)
        else:
            (symbol,) = _symbols([event := event_of(key)])
        self.has_names |= event.kind == _NAME
        self.is_ascii &= symbol.isascii() and event.label.isascii()
        self.entries.append(key)
        self.symbols.append(symbol)
        self.fields.append(event)
        self._kinds.extend(event_kinds([event]))
        return self.setdefault(key, len(self))

    def number(
        self, keys: Iterable[Any], read: Callable[[list[Any]], list[Fields]] = list
    ) -> NDArray[np.int32]:
        """The codes of many keys of any sort. `read` gives the events of those that are new.

        If it raises an error, the vocabulary must not be given any more keys.
        """
        # A key's default is the size just before it is looked up, which is the next code.
        codes = np.fromiter(map(self.setdefault, keys, map(len, repeat(self))), np.int32)
        if count := len(self) - len(self.fields):
            events = read([*islice(reversed(self), count)][::-1])
            symbols, kinds = _symbols(events), bytes(event_kinds(events))
            self.has_names |= NAME in kinds or PINNED_NAME in kinds
            self.is_ascii &= "".join({*symbols}).isascii()
            self.is_ascii &= "".join(map(str, map(_LABEL, events))).isascii()
            self.entries += events
            self.symbols += symbols
            self.fields += events
            self._kinds += kinds
        return codes

    @property
    def events(self) -> list[Event]:
        """By code. They are made when they are first asked for, and it is always the same list."""
        if (size := len(self._events)) < len(self.fields):
            made = [*map(event_of, self.fields[size:])]
            self._events[size : size + len(made)] = made  # another thread may have made them too
        return self._events

    def kinds(self, codes: NDArray[np.int32]) -> NDArray[np.int8]:
        """The `event_kinds` of these codes."""
        return np.frombuffer(self._kinds, np.int8).take(codes)

    @property
    def is_full(self) -> bool:
        return len(self) > VOCABULARY_SIZE


def _symbols(events: Iterable[Fields]) -> list[str]:
    return [
        _overflow(e[2], e[4], e[3]) if e[0] == _NAME else _PREFIXES[e[0]] + escape(e[1])
        for e in events
    ]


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
        except OnpsError as error:
            failure = error
        if not batch:
            break
        vocabulary = Vocabulary() if vocabulary.is_full else vocabulary
        try:
            if any(map(_LINE, batch)):
                lines = np.fromiter(map(_LINE, batch), np.int64, len(batch))
                codes = vocabulary.number(map(_KEY, batch))
            else:  # the events are their own keys, so no object is made
                codes, lines = vocabulary.number(batch), np.zeros(len(batch), np.int64)
        except TypeError as error:
            cause = "an event's label and type are text, and its attributes a tuple of text"
            raise InputError(f"{cause}: {error}") from None
        yield Chunk(codes, lines, vocabulary)
    if failure:
        raise failure


class Nesting:
    """Checks that each return closes the open frame, and that at most `limit` are open at once."""

    def __init__(self, refusal: Callable[[Event, Event | None], Exception], limit: float) -> None:
        """`refusal` gives the error for an event at fault, and the call of the open frame."""
        self._refusal, self._limit = refusal, limit
        self._frames: list[tuple[str, int]] = []

    @property
    def innermost(self) -> Event | None:
        """The call of the open frame."""
        if not self._frames:
            return None
        label, line = self._frames[-1]
        return Event(EventKind.CALL, label, line=line)

    def checked(self, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
        """The same chunks. An error comes after the events before it."""
        for chunk in chunks:
            if (fault := self._follow(chunk)) is None:
                yield chunk
                continue
            codes, lines, vocabulary = chunk
            if fault:
                yield Chunk(codes[:fault], lines[:fault], vocabulary)
            event = vocabulary.events[codes[fault]]._replace(line=int(lines[fault]))
            raise self._refusal(event, self.innermost)

    def _follow(self, chunk: Chunk) -> int | None:
        """The position of the first event at fault."""
        frames, events = self._frames, chunk.vocabulary.fields
        kinds = chunk.vocabulary.kinds(chunk.codes)
        (places,) = (kinds < SYMBOL).nonzero()
        if _MANY_BRACKETS <= len(places) <= self._limit - len(frames):
            places = places[_unpaired(kinds[places] == CALL, chunk.codes[places], events)]
        columns = places, kinds[places], chunk.codes[places], chunk.lines[places]
        for place, kind, code, line in zip(*(column.tolist() for column in columns), strict=True):
            if kind == CALL and len(frames) < self._limit:
                frames.append((_LABEL(events[code]), line))
            elif kind == RETURN and frames and frames[-1][0] == _LABEL(events[code]):
                frames.pop()
            else:
                return int(place)
        return None


def _unpaired(
    opens: NDArray[np.bool_], codes: NDArray[np.int32], events: list[Fields]
) -> NDArray[np.bool_]:
    """Which of these calls and returns are not closed or opened among them, with the same label."""
    # A call has the level of its return, and the brackets of one level open and close in turn.
    levels = np.cumsum(np.where(opens, 1, -1)) - opens
    levels -= levels.min()
    order = levels.astype(np.min_scalar_type(levels.max())).argsort(kind="stable")
    numbers, labels = dict[str, int](), np.bincount(codes)
    for code in labels.nonzero()[0].tolist():
        labels[code] = numbers.setdefault(_LABEL(events[code]), code)
    levels, labels = levels[order], labels[codes[order]]
    (pairs,) = (
        opens[order[:-1]] & (levels[:-1] == levels[1:]) & (labels[:-1] == labels[1:])
    ).nonzero()
    left = np.ones(len(opens), np.bool_)
    left[order[pairs]] = left[order[pairs + 1]] = False
    return left


class Derived:
    """A function's values on a growing list, as an array. Each entry is computed once."""

    def __init__(self, dtype: DTypeLike = np.int32) -> None:
        self._items: Sequence[Any] = ()
        self._values = np.empty(0, dtype)
        self._size = 0

    def of(self, function: Callable[[Any], object], items: Sequence[Any]) -> NDArray[Any]:
        """The values. The function is the same each time. There may be spare room after them."""
        return self.in_bulk(partial(_each, function), items)

    def in_bulk(
        self, function: Callable[[Sequence[Any]], ArrayLike], items: Sequence[Any]
    ) -> NDArray[Any]:
        """The same, from a function that is given all the new entries at once."""
        if items is not self._items:
            self._items, self._size = items, 0
        if (size := len(items)) > self._size:
            if size > len(self._values):
                self._values = np.resize(self._values, 2 * size)
            self._values[self._size : size] = function(items[self._size : size])
            self._size = size
        return self._values


def _each(function: Callable[[Any], object], items: Sequence[Any]) -> list[Any]:
    return [*map(function, items)]
