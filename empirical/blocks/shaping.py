"""Reading blocks as a layout says: keys sorted, those of maps made alike, and categories kept."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from hashlib import blake2b
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from onps.automata import layout as layouts
from onps.automata.core.naming import Numbering
from onps.automata.fitted.counts import EDGE
from onps.automata.layout import DocumentField, Layout
from onps.automata.reading import DocumentReading
from onps.automata.runtime.batch import grown
from onps.automata.runtime.bytewise import numbered
from onps.automata.runtime.hashing import FREE, buckets_for, key_of
from onps.automata.words import Kind, escape, kind_of, normal_form
from onps.empirical.blocks import steps as kernel
from onps.empirical.blocks.block import EventBlock
from onps.empirical.readers.values import Spans, json_literal
from onps.formal.registers.chunks import VOCABULARY_SIZE, Derived, Vocabulary

UNMATCHED = ".#unmatched"
"""Stands where an ill-matched word has a stray return, or ends with open frames."""

MAP_LABEL = layouts.MAP_KEY[1:]
CONTAINERS = {"<object": kernel.OBJECT, "<array": kernel.ARRAY}

_ROW = np.dtype([(name, np.int64) for name in ("role", "symbol", "name", "digest")])


class Key(NamedTuple):
    """Where the key of an open object stood, in a block that has passed."""

    label: str
    line: int
    event: int
    """Its position among all the events so far."""


class Shaped(NamedTuple):
    """A block's steps. All but `symbols` is good only until the next block is shaped."""

    steps: NDArray[np.uint32]
    origins: NDArray[np.int32]
    is_valued: NDArray[np.bool_]
    symbols: Sequence[str]
    """By number. The list only grows, until another takes its place."""
    block: EventBlock
    before: int
    """How many events the blocks before it had."""
    keys: Sequence[Key]
    """By -1 less a negative origin."""

    def place(self, step: int) -> tuple[int, int]:
        """The line of a step's event, and its position among all the events so far."""
        if (origin := int(self.origins[step])) < 0:
            return self.keys[~origin][1:]
        return int(self.block.lines[origin]), self.before + origin

    def label(self, step: int) -> str:
        """The label of a step's event as it was read, which for a map is its own key."""
        if (origin := int(self.origins[step])) < 0:
            return self.keys[~origin].label
        return self.block.vocabulary.events[int(self.block.codes[origin])].label


def category_symbol(field: DocumentField, literal: str) -> str:
    """The symbol of a kept value.

    >>> category_symbol(("", "level:"), '"not set"'), category_symbol(("a", "@rel"), "next")
    ('.string="not%20set"', '.@rel=next')
    """
    kind = field[1] if field[1][:1] == "@" else "text"
    if field[1] in ("", MAP_LABEL) or field[1].endswith(":"):
        kind = {'"': "string", "t": "boolean", "f": "boolean"}.get(literal[:1], "number")
    return "." + escape(f"{kind}={literal}")


class Shaper:
    def __init__(self, reading: DocumentReading) -> None:
        self.reading, self.layout = reading, reading.layout or Layout()
        layout = self.layout
        self.fields = [*dict.fromkeys(field for field, _ in layout.maps + layout.categories)]
        kept = (key for _, keys in layout.maps for key in keys)
        labels = (label for field in self.fields for label in field)
        self.names = Numbering([None, "", MAP_LABEL, *labels, *kept])
        values = (category_symbol(f, x) for f, literals in layout.categories for x in literals)
        self.fixed = [EDGE, layouts.MAP_KEY, layouts.REPEATED, UNMATCHED, *values]
        self.symbols = Numbering(self.fixed)
        self.table = self._table()
        root = ("", "")
        self.frames = kernel.root_frames(self.fields.index(root) if root in self.fields else FREE)
        self.out = _output(0, 0)
        self.events, self.vocabulary, self.syntax = Derived(_ROW), Vocabulary(), ""
        self.ranks, self.sorted = np.zeros(0, np.int64), list[str]()
        self.keys: list[Key] = []
        self.seen = 0

    def _table(self) -> kernel.FieldTable:
        layout, names, fields = self.layout, self.names, Numbering(self.fields)
        kept, values = len(names), len(names) + len(fields)
        pairs = [(names[outer], names[inner]) for outer, inner in fields]
        pairs += [(kept + fields[f], names[key]) for f, keys in layout.maps for key in keys]
        listed = [(f, literal) for f, literals in layout.categories for literal in literals]
        texts = (literal.encode() for _, literal in listed)
        literals, numbers = numbered(*Spans.of(len(listed), np.arange(len(listed)), texts))
        symbols = [0] * len(pairs) + [self.symbols[category_symbol(*each)] for each in listed]
        pairs += zip((values + fields[f] for f, _ in listed), numbers.tolist(), strict=True)
        keys = np.array([key_of(*pair) for pair in pairs], np.int64)
        flags = np.zeros((2, len(fields) + 1), np.bool_)
        for row, part in zip(flags, (layout.maps, layout.categories), strict=True):
            row[[fields[field] for field, _ in part]] = True
        tables = flags[0], flags[1], np.array(symbols, np.int64), literals
        return kernel.FieldTable(buckets_for(keys), keys, kept, values, *tables)

    def shaped(self, blocks: Iterable[EventBlock]) -> Iterator[Shaped]:
        for block in blocks:
            size, held = len(block.codes), int(self.frames.registers[kernel.MEMBERS])
            events = self._events(block)
            self._make_room(size)
            tables = events, self.ranks, self.table, self.frames, self.out
            count, doubts, fewest = kernel.shape.sized(2 * size)(
                block.codes, (*block.values,), *tables
            )
            steps, origins = self.out.steps[:count], self.out.origins[:count]
            for step, field in self.out.doubts[:doubts].tolist() if block.syntax == "json" else ():
                literal = json_literal(block.values.raw(origins[step]))
                if literal in self._literals(field):
                    steps[step] = 8 * self.symbols[category_symbol(self.fields[field], literal)]
            columns = steps, origins, self.out.is_valued
            yield Shaped(*columns, self.symbols.things, block, self.seen, self.keys)
            self._keep_keys(block, min(fewest, held))
            self.seen += size

    def _literals(self, field: int) -> tuple[str, ...]:
        return next(kept for own, kept in self.layout.categories if own == self.fields[field])

    def _events(self, block: EventBlock) -> NDArray[np.int64]:
        """The table of the block's vocabulary, with the ranks of its symbols up to date."""
        if block.vocabulary is not self.vocabulary or block.syntax != self.syntax:
            self.events, self.vocabulary, self.syntax = (
                Derived(_ROW),
                block.vocabulary,
                block.syntax,
            )
            self._forget()
        rows = self.events.of(self._row, block.vocabulary.symbols)
        if block.syntax == "json" and len(self.sorted) < len(things := self.symbols.things):
            self.sorted += things[len(self.sorted) :]
            self.sorted.sort()
            self.ranks = np.empty(len(things), np.int64)
            self.ranks[[*map(self.symbols.__getitem__, self.sorted)]] = np.arange(len(things))
        return rows.view(np.int64).reshape(-1, 4)

    def _row(self, symbol: str) -> tuple[int, int, int, int]:
        role, symbol, label, digest = _described(
            symbol,
            self.syntax,
            self.reading.plain,
            self.reading.normalised,
            bool(self.reading.layout),
        )
        is_key = self.syntax == "json" and self.reading.layout and symbol[0] == "<"
        if is_key and label not in self.names and layouts.is_identifier(label):
            symbol, label = layouts.MAP_KEY, MAP_LABEL
        return role, self.symbols[symbol], self.names.get(label, kernel.UNNAMED), digest

    def _forget(self) -> None:
        """Number the symbols anew, so that fresh labels do not pile up. The open ones stay."""
        columns, old = kernel.live_symbols(self.frames), self.symbols.things
        if len(old) <= len(self.fixed) + 2 * VOCABULARY_SIZE:
            return
        live = np.flatnonzero(np.bincount(np.concatenate(columns), minlength=1))
        if 2 * len(live) < len(old):
            self.symbols, self.sorted = Numbering(self.fixed), []
            numbers = np.zeros(len(old), np.int64)
            numbers[live] = [self.symbols[old[symbol]] for symbol in live.tolist()]
            for column in columns:
                column[:] = numbers[column]

    def _make_room(self, size: int) -> None:
        registers, stack, members = self.frames
        depth, held = registers.tolist()
        stack, members = grown(stack, depth + size + 1), grown(members, held + size)
        self.frames = kernel.OpenFrames(registers, stack, members)
        if len(self.out.order) < held + size:
            self.out = _output(2 * size, 2 * held)

    def _keep_keys(self, block: EventBlock, fewest: int) -> None:
        """Note where the keys stood that are still held, as their block is about to pass."""
        registers, _, members = self.frames
        origins = members[fewest : registers[kernel.MEMBERS], kernel.ORIGIN]
        del self.keys[fewest:]
        if len(origins):
            labels = (block.vocabulary.events[code].label for code in block.codes[origins].tolist())
            self.keys += map(
                Key, labels, block.lines[origins].tolist(), (origins + self.seen).tolist()
            )
            origins[:] = ~np.arange(fewest, fewest + len(origins))


def _output(size: int, held: int) -> kernel.StepBuffers:
    """An event gives at most three steps, and a key that was held at most two."""
    steps, origins = np.empty(3 * (size + held), np.uint32), np.empty(3 * (size + held), np.int32)
    doubts, order = np.empty((size + held, 2), np.int32), np.empty((size + held, 2), np.int64)
    return kernel.StepBuffers(steps, origins, doubts, np.empty(size + held, np.bool_), order)


@lru_cache(1 << 12)
def _described(
    symbol: str, syntax: str, plain: bool, normalised: bool, has_layout: bool
) -> tuple[int, str, str, int]:
    """An event's role, the symbol that stands for it, its label, and a digest of a key's label."""
    symbol = normal_form(symbol) if normalised and not symbol.isascii() else symbol
    kind, label = kind_of(symbol, plain), unquote(symbol[1:])
    if kind is Kind.RETURN:
        return kernel.CLOSE, "<" + symbol[1:], label, 0
    if kind is Kind.INTERNAL:
        return kernel.ATTRIBUTE if label[:1] == "@" else kernel.LEAF, symbol, label, 0
    if syntax != "json" or not has_layout:
        return kernel.ELEMENT, symbol, label, 0
    digest = int.from_bytes(blake2b(symbol.encode(), digest_size=8).digest()) >> 1
    return CONTAINERS.get(symbol, kernel.KEY), symbol, label, digest
