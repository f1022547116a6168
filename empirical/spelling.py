"""From documents to the symbols that a machine reads. Names become register codes on the way."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, filterfalse
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.empirical.readers import Chunk, Document, Vocabulary
from onps.formal.events import Event, EventKind
from onps.formal.registers import Canonicalizer, CanonicalSymbol, Code

DEFAULT_SLOTS = 8

_MOVES = {EventKind.CALL: 1, EventKind.RETURN: -1}


class Stretch(NamedTuple):
    """A part of a word. Its symbol i is `symbols[codes[i]]`, on line `lines[i]`."""

    codes: NDArray[np.int32]
    lines: NDArray[np.int64]
    symbols: Sequence[str]
    """It only grows, and many stretches share it."""


class Derived:
    """A function's values on a growing list, as an array. Each entry is computed once."""

    def __init__(self, dtype: Any = np.int32) -> None:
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
            self._values[self._size : size] = [*map(function, items[self._size :])]
            self._size = size
        return self._values


class Speller:
    """Spells documents in bulk, in memory that does not grow with the names that have passed.

    >>> from onps.formal.events import call, name, return_
    >>> events = [call("f"), name("x", "var"), name("y", "var"), name("x", "var"), return_("f")]
    >>> list(Speller().word(Document.from_events(events)))
    ['<f', 'new0:var', 'new1:var', 'eq0:var', '>f']
    """

    def __init__(self, slots: int = DEFAULT_SLOTS, policy: str = "lru") -> None:
        Canonicalizer(slots, policy)  # refuses bad settings even if no name ever comes
        self.slots, self.policy = slots, policy
        self._table = _Table(Vocabulary())

    def word(self, document: Document) -> Iterator[str]:
        """The document's symbols, one at a time."""
        for codes, _, symbols in self.stretches(document):
            yield from map(symbols.__getitem__, codes.tolist())

    def stretches(self, document: Document) -> Iterator[Stretch]:
        registers: _Registers | None = None
        depth = 0
        last: Chunk | None = None
        table = self._table
        for chunk in document.chunks():
            if chunk.vocabulary.written is not None:
                yield Stretch(chunk.codes, chunk.lines, chunk.vocabulary.written)
                continue
            if last and registers is None:  # put off until now, as most documents are one chunk
                depth += table.rise(last)
            last = chunk
            if self._table.vocabulary is not chunk.vocabulary:
                self._table = _Table(chunk.vocabulary)
            table = self._table
            codes = table.codes(chunk)
            if registers is None and table.shapes:
                registers = _Registers(self.slots, self.policy, depth)
            if registers is not None:
                registers.rename(chunk, table, codes)
            yield Stretch(codes, chunk.lines, table.symbols)


class _Table:
    """The symbols that one vocabulary has given rise to."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.symbols: list[str] = []
        self.numbers: dict[CanonicalSymbol, int] = {}
        self.shapes: dict[tuple[str, tuple[str, ...], bool], int] = {}
        """Numbers the (type, attributes, pin) of names."""
        self._codes = Derived()
        self._moves = Derived(np.int8)

    def codes(self, chunk: Chunk) -> NDArray[np.int32]:
        """The symbol of each event, or for a name −1 − its shape."""
        return self._codes.of(self._code, self.vocabulary.events).take(chunk.codes)

    def rise(self, chunk: Chunk) -> int:
        """The change in depth."""
        moves = self._moves.of(lambda event: _MOVES.get(event.kind, 0), self.vocabulary.events)
        return int(moves.take(chunk.codes).sum())

    def number(self, symbol: CanonicalSymbol) -> int:
        if symbol not in self.numbers:
            self.numbers[symbol] = len(self.symbols)
            self.symbols.append(str(symbol))
        return self.numbers[symbol]

    def _code(self, event: Event) -> int:
        if event.kind != EventKind.NAME:
            return self.number(CanonicalSymbol(Code(event.kind), label=event.label))
        shape = event.type, event.attributes, event.pin
        return -1 - self.shapes.setdefault(shape, len(self.shapes))


class _Registers:
    """Drives the compiled canonicalizer over a document, from the first chunk that has a name."""

    def __init__(self, slots: int, policy: str, depth: int) -> None:
        from onps.formal.registers import compiled  # loads Numba, which a small job may not need

        self.kind_codes = {
            EventKind.CALL: (compiled.CALL, compiled.CALL),
            EventKind.RETURN: (compiled.RETURN, compiled.RETURN),
            EventKind.SYMBOL: (compiled.SYMBOL, compiled.SYMBOL),
            EventKind.NAME: (compiled.NAME, compiled.PINNED_NAME),
        }
        self.outcomes = compiled.CODES
        self.machine = compiled.CompiledCanonicalizer(slots, policy)
        self.machine.feed(np.full(depth, compiled.CALL, np.int8), np.zeros(depth, np.int32))
        self.table: _Table | None = None
        self.names: dict[tuple[str, str], int] = {}
        self.free: Iterator[int] = count()
        self.kinds = Derived(np.int8)
        self.labels = Derived()

    def rename(self, chunk: Chunk, table: _Table, codes: NDArray[np.int32]) -> None:
        """Replace the shape of each name in `codes` by its symbol."""
        if table is not self.table:  # forget the names that no slot holds, and reuse their numbers
            held = set(self.machine.names)
            self.table, self.free = table, filterfalse(held.__contains__, count())
            self.names = {name: number for name, number in self.names.items() if number in held}
        events = chunk.vocabulary.events
        outcomes, slots = self.machine.feed(
            self.kinds.of(self._kind, events).take(chunk.codes),
            self.labels.of(self._label, events).take(chunk.codes),
        )
        named = np.flatnonzero(codes < 0)
        shapes = list(table.shapes)
        sizes = len(shapes), len(self.outcomes), len(self.machine.names) + 1
        keys = np.ravel_multi_index((-1 - codes[named], outcomes[named], slots[named] + 1), sizes)
        distinct, inverse = np.unique(keys, return_inverse=True)
        symbols = [
            table.number(CanonicalSymbol(self.outcomes[code], slot - 1, *shapes[shape]))
            for shape, code, slot in np.transpose(np.unravel_index(distinct, sizes)).tolist()
        ]
        codes[named] = np.array(symbols, np.int32)[inverse]

    def _kind(self, event: Event) -> int:
        return self.kind_codes[event.kind][event.pin]

    def _label(self, event: Event) -> int:
        if event.kind != EventKind.NAME:
            return 0  # the reader has matched the frames
        if (name := (event.type, event.label)) not in self.names:
            self.names[name] = next(self.free)
        return self.names[name]
