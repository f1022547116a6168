"""The canonicalizer in native code, over integer arrays or over chunks of events."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress, count, filterfalse
from operator import itemgetter

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onps.automata.errors import InputError, LimitError
from onps.formal.events import Event
from onps.formal.registers import kernel
from onps.formal.registers.canonicalizer import bad_return, place
from onps.formal.registers.chunks import Chunk, Derived, Fields, Nesting, Vocabulary, pack
from onps.formal.registers.kernel import CALL, NAME, PINNED_NAME, RETURN, SYMBOL
from onps.formal.registers.step import check_slots
from onps.formal.registers.symbols import CanonicalSymbol, Code

__all__ = [
    "CALL",
    "CODES",
    "NAME",
    "PINNED_NAME",
    "RETURN",
    "SYMBOL",
    "CompiledCanonicalizer",
    "canonicalize",
]

MAX_NAME_NUMBER = 1 << 28
"""Names are numbered below this. The canonicalizer keeps two bytes for each up to the largest."""

MAX_SAVED_SLOTS = 1 << 26
"""The slots that `scoped` keeps for all open frames together, at eight bytes each."""

CODES = tuple(Code)
"""The code that each number in the output stands for."""

_POLICIES = {"lru": kernel.LRU, "fifo": kernel.FIFO, "first": kernel.FIRST, "scoped": kernel.SCOPED}
_TYPE, _LABEL = (itemgetter(Event._fields.index(field)) for field in ("type", "label"))


class CompiledCanonicalizer:
    """Gives the codes and slots of `Canonicalizer`, for the built-in policies.

    An event is a kind (`CALL`, `RETURN`, `SYMBOL`, `NAME`, `PINNED_NAME`) and an integer label.
    A name's label numbers its pair of type and spelling, from 0. Each `feed` goes on from the
    last, and the object can be copied with `copy.deepcopy` or pickled.

    >>> canonicalizer = CompiledCanonicalizer(2)
    >>> codes, slots = canonicalizer.feed([NAME, NAME, NAME], [7, 4, 7])
    >>> [CODES[code].value for code in codes], slots.tolist(), canonicalizer.names
    (['new', 'new', 'eq'], [0, 1, 0], (7, 4))
    """

    def __init__(self, slots: int, policy: str = "lru") -> None:
        check_slots(slots)
        if policy not in _POLICIES:
            raise InputError(f"a compiled policy is one of {', '.join(_POLICIES)}, not {policy!r}")
        self._policy = _POLICIES[policy]
        self._cells = np.zeros(slots + 1, kernel.CELL)
        self._cells["name"] = -1
        self._where = np.zeros(1024, np.uint16)
        width = kernel.SAVED + slots + 1 if self._policy == kernel.SCOPED else 2
        self._stack = np.zeros((64, width), np.int64)
        self._counters = np.zeros(4, np.int64)
        self._links = None
        if slots <= kernel.PACKED_SLOTS:
            self._counters[kernel.ORDER] = sum((i + 1) << (4 * i) for i in range(slots))
        else:
            self._links = np.zeros(slots + 1, kernel.LINK)
            self._links["after"] = np.roll(np.arange(slots + 1), -1)
            self._links["before"] = np.roll(np.arange(slots + 1), 1)

    @property
    def names(self) -> tuple[int, ...]:
        """The name in each slot, or -1."""
        return tuple(self._cells["name"][1:].tolist())

    @property
    def recoverable(self) -> set[int]:
        """The names that a slot holds, or that a return will bring back."""
        saved = np.unique(self._stack[: self.depth, kernel.SAVED :] >> 32)
        return {*self.names, *saved.tolist()} - {-1}

    @property
    def pinned(self) -> tuple[bool, ...]:
        return tuple(map(bool, self._cells["pinned"][1:]))

    @property
    def depth(self) -> int:
        """The number of open frames."""
        return int(self._counters[kernel.DEPTH])

    def feed(
        self, kinds: ArrayLike, labels: ArrayLike
    ) -> tuple[NDArray[np.int8], NDArray[np.int16]]:
        """Each event's code, as an index into `CODES`, and its slot or -1.

        Arrays of `int8` kinds and `int32` labels are read in place. A bad event raises
        `InputError` with its position, and leaves the state that the events before it made.
        """
        kinds, labels = _integers(kinds, np.int8, "kinds"), _integers(labels, np.int32, "labels")
        if len(kinds) != len(labels):
            raise InputError(f"there are {len(kinds)} kinds and {len(labels)} labels")
        codes, slots = np.empty(len(kinds), np.int8), np.empty(len(kinds), np.int16)
        done = 0
        while True:
            arrays = kinds[done:], labels[done:], codes[done:], slots[done:]
            state = self._cells, self._links, self._where, self._stack, self._counters
            read, cause = kernel.reader(self._policy)(*arrays, *state)
            done += read
            if cause == kernel.STACK_FULL:
                self._deepen(f"event {done}: ")
            elif cause == kernel.LABEL_OUT_OF_RANGE:
                self._admit(int(labels[done]), f"event {done}: ")
            elif cause == kernel.BAD_KIND:
                raise InputError(f"event {done}: {kinds[done]} is not a kind of event")
            elif cause == kernel.BAD_RETURN:
                opened = int(self._stack[self.depth - 1, 0]) if self.depth else None
                raise bad_return(int(labels[done]), opened, f"event {done}: ")
            else:
                return codes, slots

    def _deepen(self, where: str) -> None:
        rows, slots = 2 * self.depth, len(self._cells) - 1
        if self._policy == kernel.SCOPED and slots:
            rows = min(rows, MAX_SAVED_SLOTS // slots)
        if rows <= self.depth:
            raise LimitError(
                f"{where}{self.depth + 1:,} open frames that each save {slots:,} slots are past "
                f"the limit of {MAX_SAVED_SLOTS:,} saved slots"
            )
        self._stack = np.concatenate([self._stack, self._stack[: rows - self.depth]])

    def _admit(self, name: int, where: str) -> None:
        if name < 0:
            raise InputError(f"{where}names are numbered from 0, and this one is {name}")
        if name >= MAX_NAME_NUMBER:
            raise LimitError(f"{where}the name {name:,} is past the limit of {MAX_NAME_NUMBER:,}")
        wider = np.zeros(min(2 * name, MAX_NAME_NUMBER), np.uint16)
        wider[: len(self._where)] = self._where
        self._where = wider


class ChunkCanonicalizer:
    """Drives the compiled canonicalizer over the chunks of a history whose frames are matched.

    It may join the history `depth` frames deep, if no name came before. Its memory does not grow
    with the names that have passed.
    """

    def __init__(self, slots: int, policy: str, depth: int = 0) -> None:
        self._registers = CompiledCanonicalizer(slots, policy)
        self._registers.feed(np.full(depth, CALL, np.int8), np.zeros(depth, np.int32))
        self._vocabulary: Vocabulary | None = None
        self._names = defaultdict[str, dict[str, int]](dict)
        """By type and spelling."""
        self._labels = Derived()

    def feed(self, chunk: Chunk) -> tuple[NDArray[np.int8], NDArray[np.int16]]:
        """Each event's code, as an index into `CODES`, and its slot or -1."""
        if chunk.vocabulary is not self._vocabulary:
            # Forget the names that cannot come back, and reuse their numbers.
            held = self._registers.recoverable
            self._vocabulary, self._free = chunk.vocabulary, filterfalse(held.__contains__, count())
            self._names, known = defaultdict(dict), self._names
            for type, names in known.items():
                for label in compress(names, map(held.__contains__, names.values())):
                    self._names[type][label] = names[label]
        kinds = chunk.vocabulary.kinds(chunk.codes)
        labels = self._labels.in_bulk(self._numbers, chunk.vocabulary.fields).take(chunk.codes)
        return self._registers.feed(kinds, labels * (kinds >= NAME))

    def _numbers(self, events: Sequence[Fields]) -> NDArray[np.int32]:
        """The number of each one's type and label. Only those of names are used."""
        tables = map(self._names.__getitem__, map(_TYPE, events))
        return np.fromiter(map(dict.setdefault, tables, map(_LABEL, events), self._free), np.int32)


def canonicalize(
    events: Iterable[Event], slots: int, policy: str = "lru", *, source: str = ""
) -> Iterator[CanonicalSymbol]:
    """The canonical trace that `onps.formal.registers.canonicalize` gives, a chunk at a time.

    >>> from onps.formal.events import name
    >>> print(*canonicalize([name(who, "person") for who in ("Maya", "Ravi", "Maya")], 8))
    new0:person new1:person eq0:person
    """

    def refusal(event: Event, opened: Event | None) -> InputError:
        return bad_return(event.label, opened and opened.label, place(source, event.line))

    chunks = Nesting(refusal, math.inf).checked(pack(iter(events)))
    return _trace(ChunkCanonicalizer(slots, policy), chunks)


def _trace(registers: ChunkCanonicalizer, chunks: Iterator[Chunk]) -> Iterator[CanonicalSymbol]:
    for chunk in chunks:
        events = map(chunk.vocabulary.events.__getitem__, chunk.codes.tolist())
        codes, slots = (column.tolist() for column in registers.feed(chunk))
        for event, code, slot in zip(events, codes, slots, strict=True):
            if code < NAME:
                yield CanonicalSymbol(CODES[code], label=event.label)
            else:
                yield CanonicalSymbol(CODES[code], slot, event.type, event.attributes, event.pin)


def _integers(given: ArrayLike, dtype: type[np.integer], what: str) -> NDArray[np.integer]:
    array = np.asarray(given)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"the {what} must be a flat array of integers")
    narrow = np.ascontiguousarray(array, dtype)
    if array.dtype != dtype and (narrow != array).any():
        raise InputError(f"the {what} must fit in {np.dtype(dtype).name}")
    return narrow
