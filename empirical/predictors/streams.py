"""The targets that every predictor is scored on.

An event is split as in claim 8.1. Its *structural symbol* is a call, a return, a mark of
punctuation, "some word", a new name of a type, or the name that was used r names ago. Its *word*
is what that leaves open. Renaming changes words, and never a structural symbol.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from onps.automata.errors import InputError
from onps.automata.words import UNKNOWN, Kind, escape, spell
from onps.empirical.readers.corpora import SENTENCE_END
from onps.formal.events import Event, EventKind
from onps.formal.registers import Code
from onps.formal.registers.chunks import Chunk, Vocabulary
from onps.formal.registers.compiled import CODES, ChunkCanonicalizer

MAX_FRAME_LABELS = 64
MAX_TYPES = 16
MAX_MARKS = 128
"""The commonest frame labels, types and symbols are targets of their own, up to these numbers.
A corpus with no more symbols than `MAX_MARKS`, such as code, has no class "some word"."""

_KINDS = {
    EventKind.CALL: Kind.CALL,
    EventKind.RETURN: Kind.RETURN,
    EventKind.SYMBOL: Kind.INTERNAL,
}
_WORD = UNKNOWN[Kind.INTERNAL]
_NEW = "new:%?"


@dataclass(frozen=True, eq=False)
class Stream:
    """A document, or the start of one, as integers. `stream[:t]` is its first t events."""

    symbols: NDArray[np.int32]
    """Places in `Targets.symbols`."""
    words: NDArray[np.int32]
    """Places in `Targets.lexicon`, with 0 for no word and for one outside it."""
    slots: NDArray[np.int32]
    """The register of each name, and -1 for other events."""

    def __len__(self) -> int:
        return len(self.symbols)

    def __getitem__(self, part: slice) -> "Stream":
        return Stream(self.symbols[part], self.words[part], self.slots[part])


@dataclass(frozen=True)
class Targets:
    """The structural symbols and the lexicon of a corpus.

    `symbols` lists the *shapes* (all but names), then a new name of each type, then `eq0`, `eq1`,
    ... for the `slots` names used last. A name that the LRU registers have lost is new again.

    >>> from onps.formal.events import name, symbol
    >>> story = [name("Maya", "person"), symbol("met"), name("Ravi", "person")] * 2
    >>> targets = Targets.of([story])
    >>> [targets.symbols[i] for i in targets.encode(story).symbols]
    ['new:person', '.met', 'new:person', 'eq1', '.met', 'eq1']
    """

    shapes: tuple[str, ...]
    types: tuple[str, ...]
    slots: int
    lexicon: tuple[str, ...]
    spelled: bool
    """Whether a name's spelling is text. An annotator's number for an entity is not."""

    @classmethod
    def of(
        cls,
        documents: Iterable[Iterable[Event]],
        *,
        slots: int = 32,
        lexicon: int = 1000,
        spelled: bool = True,
    ) -> "Targets":
        """The targets of some training documents. The lexicon has the words of most documents."""
        counts: dict[EventKind, Counter[str]] = {kind: Counter() for kind in EventKind}
        spread: Counter[str] = Counter()
        for document in documents:
            events = list(document)
            for kind, label, type_, *_ in events:
                counts[kind][type_ if kind is EventKind.NAME else label] += 1
            spread.update(dict.fromkeys((e.label for e in events if _has_word(e, spelled)), 1))
        marks = counts[EventKind.SYMBOL]
        if len(marks) > MAX_MARKS:
            marks = Counter({label: n for label, n in marks.items() if _is_mark(label)})
        kept = dict(marks.most_common(MAX_MARKS))
        frames = [label for label, _ in counts[EventKind.CALL].most_common(MAX_FRAME_LABELS)]
        shapes = [_WORD, UNKNOWN[Kind.CALL], UNKNOWN[Kind.RETURN]]
        shapes += [spell(kind, label) for kind in (Kind.CALL, Kind.RETURN) for label in frames]
        shapes += [spell(Kind.INTERNAL, label) for label in kept]
        types = [f"new:{escape(t)}" for t, _ in counts[EventKind.NAME].most_common(MAX_TYPES)]
        words = [word for word, _ in spread.most_common() if word not in kept][: lexicon - 1]
        return cls(tuple(shapes), (_NEW, *types), slots, ("", *words), spelled)

    @cached_property
    def symbols(self) -> tuple[str, ...]:
        return (*self.shapes, *self.types, *(f"eq{rank}" for rank in range(self.slots)))

    def __len__(self) -> int:
        return len(self.symbols)

    @property
    def first_name(self) -> int:
        return len(self.shapes)

    @property
    def first_repeat(self) -> int:
        return len(self.shapes) + len(self.types)

    @cached_property
    def moves(self) -> NDArray[np.int32]:
        """Each symbol's change in depth."""
        return np.array([{"<": 1, ">": -1}.get(s[0], 0) for s in self.symbols], np.int32)

    @cached_property
    def lexical(self) -> NDArray[np.bool_]:
        """Whether each symbol leaves a word to be predicted."""
        return np.array([s == _WORD or (self.spelled and s in self.types) for s in self.symbols])

    @cached_property
    def _places(self) -> tuple[dict[str, int], dict[str, int]]:
        symbols, words = ({x: i for i, x in enumerate(xs)} for xs in (self.symbols, self.lexicon))
        return symbols, words

    def encode(self, events: Iterable[Event], slots: int | None = None) -> Stream:
        """The stream of these events, with fewer registers if `slots` says so. Pins are ignored."""
        if slots is not None and slots > self.slots:
            raise InputError(f"the targets have {self.slots} slots, so {slots} are too many")
        vocabulary = Vocabulary()
        codes = np.array([vocabulary[event[:3]] for event in events], np.int32)
        table = np.array([*map(self._entry, vocabulary.events)], np.int32).reshape(-1, 2)
        symbols, words = table[codes].T.copy()
        names = np.flatnonzero(symbols >= self.first_name)
        registers = ChunkCanonicalizer(self.slots if slots is None else slots, "lru")
        found, where = registers.feed(Chunk(codes[names], names, vocabulary))
        held = found == CODES.index(Code.EQ)
        symbols[names[held]] = self.first_repeat + np.array(_ranks(where.tolist()), int)[held]
        places = np.full(len(codes), -1, np.int32)
        places[names] = where
        return Stream(symbols, words, places)

    def _entry(self, event: Event) -> tuple[int, int]:
        symbols, words = self._places
        if event.kind is EventKind.NAME:
            symbol = symbols.get(f"new:{escape(event.type)}", self.first_name)
            return symbol, words.get(event.label, 0) if self.spelled else 0
        kind = _KINDS[event.kind]
        symbol = symbols.get(spell(kind, event.label), symbols[UNKNOWN[kind]])
        return symbol, words.get(event.label, 0) if symbol == symbols[_WORD] else 0


def _has_word(event: Event, spelled: bool) -> bool:
    return event.kind is EventKind.SYMBOL or (spelled and event.kind is EventKind.NAME)


def _is_mark(label: str) -> bool:
    return label == SENTENCE_END or not any(map(str.isalnum, label))


def _ranks(slots: Sequence[int]) -> list[int]:
    """For each use of a slot, how many others have been used since its last."""
    order: list[int] = []
    ranks = []
    for slot in slots:
        if slot == len(order):
            order.append(slot)
        ranks.append(order.index(slot))
        order.insert(0, order.pop(ranks[-1]))
    return ranks
