"""Counting documents in one pass. Words are counted both as nested and as plain text."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from onps.automata.errors import InputError
from onps.automata.fitted.counts import CountTable, Order, summed
from onps.automata.reading import DocumentReading
from onps.automata.words import Kind, kind_of
from onps.empirical.blocks.block import Block
from onps.empirical.blocks.counting import StepCounter, Walk, added, check_size
from onps.empirical.blocks.gathering import Gatherer
from onps.empirical.blocks.shaping import Shaped, Shaper
from onps.empirical.blocks.skeletons import Skeletons
from onps.empirical.blocks.steps import CALL, RETURN, STOP, UNMATCHED
from onps.empirical.readers import Document
from onps.empirical.readers.json import DOCUMENT_END
from onps.empirical.spelling import Speller, is_canonical
from onps.formal.registers.chunks import Derived

_FRAME = re.compile(r"<(?:[^\W\d]|[(\[{]|..+:$)")
"""A call that plain text does not match with a return by chance, as it may `<=` or `<3`."""


@dataclass
class Outcome:
    """What the documents give under one of the two readings."""

    tables: list[CountTable] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    flat: int = 0
    """The well-matched documents with no frame."""

    def add(self, other: "Outcome") -> None:
        self.tables += other.tables
        self.faults += other.faults
        self.flat += other.flat
        if sum(map(len, self.tables[1:])) > len(self.tables[0]) if self.tables else False:
            self.table()  # summing only as the counts double keeps the time near linear

    def table(self) -> CountTable | None:
        if len(self.tables) > 1:
            self.tables = [summed(self.tables)]
            check_size(len(self.tables[0].symbols) - 1, len(self.tables[0]))
        return self.tables[0] if self.tables else None

    def report(self, skipped: Callable[[str], None] | None) -> None:
        for fault in self.faults:
            if not skipped:
                raise InputError(fault)
            skipped(fault)
        self.faults.clear()


@dataclass
class Total:
    nested: Outcome = field(default_factory=Outcome)
    plain: Outcome = field(default_factory=Outcome)
    formats: set[tuple[str, bool]] = field(default_factory=set)
    is_nested: bool = False
    """Whether some document shows that the input is not plain text."""

    def add(self, other: "Total") -> None:
        self.nested.add(other.nested)
        self.plain.add(other.plain)
        self.formats |= other.formats
        self.is_nested |= other.is_nested

    def looks_plain(self) -> bool:
        if self.is_nested or any(chars for _, chars in self.formats):
            return False
        symbols = {*table.symbols[1:]} if (table := self.plain.table()) else set()
        brackets = {symbol for symbol in symbols if kind_of(symbol) != kind_of(symbol, True)}
        if brackets and len(self.nested.faults) == len(self.plain.faults):
            return False  # they all match
        return not (self._looks_cut_short(symbols, brackets) or all(map(is_canonical, symbols)))

    def _looks_cut_short(self, symbols: set[str], brackets: set[str]) -> bool:
        """Whether these are nested words that lost their ends, and not text with `<a@b.org>`."""
        return (
            len(self.nested.faults) >= self.nested.flat
            and Kind.CALL in map(kind_of, brackets)
            and all(_FRAME.match("<" + symbol[1:]) for symbol in brackets)
            and not any(">" in x[1:] for x in symbols if x in brackets or x[:1] not in ".<")
        )


def count(
    reading: DocumentReading, order: Order, plain: bool | None, documents: Iterator[Document]
) -> Iterator[Total]:
    """The ill-matched words as they are met, and then the counts and formats of all the others."""
    total, counter = Total(is_nested=plain is False), StepCounter(order)
    nested, as_plain = (_Reading(replace(reading, plain=each), counter) for each in (False, True))

    def noted(document: Document) -> Document:
        total.formats.add((document.format, document.chars))
        if document.format != "words":
            if plain:
                raise InputError(f"{document.name}: only words are plain text; check --format")
            total.is_nested = True
        return nested.skeletons.tapped(document)

    speller = Speller(reading.slots or 0, reading.policy or "lru", reading.normalised)
    for block in Gatherer(reading, speller).blocks(map(noted, documents)):
        faults = Total(is_nested=total.is_nested)
        if not plain:
            nested.add(block, faults.nested, is_sure=total.is_nested)
            faults.is_nested = total.is_nested = total.is_nested or nested.has_frame
        if not total.is_nested:
            as_plain.add(block, faults.plain, is_sure=True)
        if faults.nested.faults or faults.plain.faults:
            yield faults
    for part, times in nested.skeletons.passed_over(reading):
        nested.times = added(
            nested.times, counter.arcs(part.steps, part.symbols, nested.walk), times
        )
    total.nested = Outcome([counter.table(nested.times, False)], flat=nested.flat)
    total.plain = Outcome([] if total.is_nested else [counter.table(as_plain.times, True)])
    yield total


class _Reading:
    """Counts the well-matched documents under one reading."""

    def __init__(self, reading: DocumentReading, counter: StepCounter) -> None:
        self.shaper, self.counter, self.walk = Shaper(reading), counter, Walk(counter.start)
        self.times, self.skeletons = np.zeros(0, np.int64), Skeletons()
        self.flat, self.has_frame = 0, False
        """What the words say for being nested, while that is in doubt."""
        self._frames = Derived(np.bool_)
        # Of the document that goes on in the next block:
        self.own = np.zeros(0, np.int64)
        self.cause, self.length, self.depth, self.signs = "", 0, 0, np.zeros(2, np.int64)

    def add(self, block: Block, outcome: Outcome, *, is_sure: bool) -> None:
        for part in self.shaper.shaped([block]):
            arcs = self.counter.arcs(part.steps, part.symbols, self.walk)
            if block.syntax and not self.length and not (part.steps == 8 * UNMATCHED).any():
                self.times = added(self.times, arcs)  # these readers refuse what is ill matched
                self.skeletons.learn(part)
            else:
                self._add_words(part, arcs, outcome, is_sure)

    def _add_words(self, part: Shaped, arcs: np.ndarray, outcome: Outcome, is_sure: bool) -> None:
        steps, is_end = part.steps, part.steps == STOP
        starts = np.append(0, np.flatnonzero(is_end) + 1)
        document, ended = np.cumsum(is_end) - is_end, len(starts) - 1
        causes = {0: self.cause} if self.cause else {}
        strays = np.flatnonzero(steps == 8 * UNMATCHED)
        for own, first in zip(*np.unique(document[strays], return_index=True), strict=True):
            causes.setdefault(int(own), self._cause(part, int(starts[own]), int(strays[first])))
        is_good = np.arange(ended + 1) < ended
        is_good[[*causes]] = False
        for own in sorted(causes.keys() - {ended}):
            name = part.block.name(own, part.place(starts[own + 1] - 1)[0])
            outcome.faults.append(f"{name}: the word is ill matched: {causes[own]}")
        if not is_sure:
            self._weigh_signs(part, document, is_good)
        if ended:
            if is_good[0] and len(self.own):
                size = max(len(self.times), len(self.own))
                self.times = np.pad(self.times, (0, size - len(self.times)))
                self.times[: len(self.own)] += self.own
            self.times = added(self.times, arcs[is_good[document]])
            self.own, self.length, self.depth = np.zeros(0, np.int64), 0, 0
        rest = slice(starts[-1], None)
        self.own, self.cause = added(self.own, arcs[rest]), causes.get(ended, "")
        self.length, self.depth = self.length + len(arcs[rest]), self.depth + _rise(steps[rest])

    def _cause(self, part: Shaped, start: int, stray: int) -> str:
        length, depth = (0, 0) if start else (self.length, self.depth)
        if (code := part.block.codes[part.origins[stray]]) != DOCUMENT_END:
            symbol = part.block.vocabulary.symbols[code]
            return f"symbol {length + stray - start + 1} ({symbol}) closes no open frame"
        depth += _rise(part.steps[start:stray])
        return f"it ends with {depth:,} open frame{'s' * (depth > 1)}"

    def _weigh_signs(self, part: Shaped, document: np.ndarray, is_good: np.ndarray) -> None:
        """Note the well-matched words with no frame, and those with a named one."""
        is_call = part.steps & 7 == CALL
        is_named = self._frames.of(lambda x: bool(_FRAME.match(x)), part.symbols)[part.steps >> 3]
        kinds = is_call, is_call & is_named
        signs = np.array([np.bincount(document[each], minlength=len(is_good)) for each in kinds])
        signs[:, 0] += self.signs
        self.flat += int((is_good & (signs[0] == 0)).sum())
        self.has_frame, self.signs = self.has_frame or bool(signs[1, is_good].any()), signs[:, -1]


def _rise(steps: np.ndarray) -> int:
    return int(np.count_nonzero(steps & 7 == CALL) - np.count_nonzero(steps == RETURN))
