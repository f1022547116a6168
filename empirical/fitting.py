"""Fitting a probabilistic VPA to documents, by counting."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from onps.automata.errors import AmbiguityWarning, InputError, LimitError
from onps.automata.fitted import FittedModel
from onps.automata.fitted.symbols import EDGE, return_of
from onps.automata.runtime.jit import Kernel
from onps.automata.words import Kind, kind_of
from onps.empirical.inputs import as_inputs, reading_of
from onps.empirical.parallel import Progress, distribute
from onps.empirical.readers import Document
from onps.empirical.spelling import DEFAULT_SLOTS, Speller, is_canonical
from onps.formal.registers.chunks import Chunk, Derived

__all__ = ["fit"]

MAX_SYMBOLS = 1_000_000
"""The most distinct calls, returns and internals in a model."""

MAX_COUNTS = 5_000_000
"""The most distinct triples of open frame, previous symbol and next symbol."""

_BASE = 1 << 21
_PENDING = 1 << 19

_Counts = Counter[tuple[str, str, str]]

_FRAME = re.compile(r"<(?:[^\W\d]|[(\[{]|..+:$)")
"""A call that plain text does not match with a return by chance, as it may `<=` or `<3`."""


def fit(
    inputs: object,
    slots: int = DEFAULT_SLOTS,
    policy: str = "lru",
    *,
    format: str | None = None,
    exclude: Iterable[str] = (),
    chars: bool = False,
    plain: bool | None = None,
    skip_bad_lines: bool = False,
    notes: Counter[str] | None = None,
    executor: Executor | None = None,
    progress: Callable[[Progress], None] | None = None,
    skipped: Callable[[str], None] | None = None,
) -> FittedModel:
    """The smoothed model of the next symbol, given the open frame and the previous symbol.

    `inputs` are paths or open files (for which `format`, `exclude`, `chars`, `skip_bad_lines` and
    `notes` are as in `read`), dicts, XML elements, words as lists of symbols, or what `read` or
    `sources` gives. Names become the codes of `slots` registers, and the model records how it read.
    Time is linear in the input, and memory in its depth and in the distinct counts. With an
    executor the documents are counted apart, and the model is the same.

    In words, `<L` and `>L` are a call and its return, unless they are `plain` text. By default they
    are taken for that where nothing speaks for frames, as docs/documents.md sets out.

    An ill-matched word, which only the `words` format can hold, weighs 0 under every model. It is
    an error, unless `skipped` is given: that is then told where and why, and the word is left out.

    >>> model = fit([["<p", ".text", ">p"]])
    >>> model.counts["<p", "", ".text"], model.weight(["<p", ".new", ">p"]) > 0
    (1, True)
    """
    if isinstance(slots, str):
        raise InputError(f"the second argument is the number of slots; pass format={slots!r}")
    Speller(slots, policy)  # refuses bad settings before any work is sent out
    total = _Total()
    given = as_inputs(inputs, format, exclude, chars, skip_bad_lines=skip_bad_lines, notes=notes)
    for part in distribute(partial(_count, slots, policy, plain), given, executor, progress, notes):
        total.add(part)
        if total.is_nested or plain is False:
            total.nested.report(skipped)
    is_plain = total.looks_plain() if plain is None else plain
    if is_plain and plain is None and total.nested.faults:
        message = (
            f"{total.nested.faults[0]}; so the input is read as plain text, with no calls or "
            "returns; give --nested to leave such words out, or --plain for this reading"
        )
        warnings.warn(message, AmbiguityWarning, stacklevel=2)
    taken = total.plain if is_plain else total.nested
    taken.report(skipped)
    if not (counts := total.common + taken.counts):
        raise InputError("the input holds no well-matched document to fit")
    _check_size(len({symbol for key in counts for symbol in key}), len(counts))
    reading = replace(reading_of(total.formats, slots, policy), plain=is_plain)
    return FittedModel(counts, slots, policy, reading=reading)


@dataclass
class _Outcome:
    """What the words that have brackets give under one of their two readings."""

    counts: _Counts = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)

    def report(self, skipped: Callable[[str], None] | None) -> None:
        for fault in self.faults:
            if not skipped:
                raise InputError(fault)
            skipped(fault)
        self.faults.clear()


@dataclass
class _Total:
    """Input is read once, so words are counted both ways until it is known which is meant."""

    common: _Counts = field(default_factory=Counter)
    nested: _Outcome = field(default_factory=_Outcome)
    plain: _Outcome = field(default_factory=_Outcome)
    formats: set[tuple[str, bool]] = field(default_factory=set)
    is_nested: bool = False
    """Whether some document shows that the input is not plain text."""

    def add(self, other: "_Total") -> None:
        self.common.update(other.common)
        for own, theirs in ((self.nested, other.nested), (self.plain, other.plain)):
            own.counts.update(theirs.counts)
            own.faults += theirs.faults
            _check_size(0, len(self.common) + len(own.counts))
        self.formats |= other.formats
        self.is_nested |= other.is_nested

    def looks_plain(self) -> bool:
        if self.is_nested or any(chars for _, chars in self.formats):
            return False
        symbols = {key[2] for counts in (self.common, self.plain.counts) for key in counts}
        brackets = {symbol for symbol in symbols if kind_of(symbol) != kind_of(symbol, True)}
        if brackets and len(self.nested.faults) == len(self.plain.faults):
            return False  # they all match
        if self._looks_cut_short(symbols, brackets):
            return False
        return not all(map(is_canonical, symbols - {EDGE}))

    def _looks_cut_short(self, symbols: set[str], brackets: set[str]) -> bool:
        """Whether these are nested words that lost their ends, and not text with `<a@b.org>`."""
        flat = sum(n for (frame, _, then), n in self.common.items() if frame == then == EDGE)
        return (
            len(self.nested.faults) >= flat
            and Kind.CALL in map(kind_of, brackets)
            and all(_FRAME.match("<" + symbol[1:]) for symbol in brackets)
            and not any(">" in x[1:] for x in symbols if x in brackets or x[:1] not in ".<")
        )


def _check_size(symbols: int, counts: int) -> None:
    if symbols > MAX_SYMBOLS:
        raise LimitError(f"the input has more than the limit of {MAX_SYMBOLS:,} distinct symbols")
    if counts > MAX_COUNTS:
        raise LimitError(f"the model needs more than the limit of {MAX_COUNTS:,} counts")


def _count(
    slots: int, policy: str, plain: bool | None, documents: Iterator[Document]
) -> Iterator[_Total]:
    """Each ill-matched word as it is met, and then the counts and formats of all the others."""
    tally, formats = _Tally(Speller(slots, policy), plain), set()
    for document in documents:
        formats.add((document.format, document.chars))
        if faults := tally.add(document):
            nested, as_plain = (_Outcome(faults=each) for each in faults)
            yield _Total(nested=nested, plain=as_plain, is_nested=tally.is_nested)
    common, *readings = map(tally.counts, (tally.common, tally.nested.keys, tally.plain.keys))
    yield _Total(common, _Outcome(readings[0]), _Outcome(readings[1]), formats, tally.is_nested)


class _Keys:
    """A multiset of integers that takes them in arrays, and sorts many at a time."""

    def __init__(self) -> None:
        self.pending: list[NDArray[np.int64]] = []
        self.load = 0
        self.totals: dict[int, int] = {}

    def add(self, keys: NDArray[np.int64]) -> None:
        self.pending.append(keys)
        self.load += len(keys) + 16  # an array's header counts too
        if self.load > _PENDING:
            self.settle()

    def absorb(self, other: "_Keys") -> None:
        self._count(other.totals.items())
        for keys in other.pending:
            self.add(keys)

    def settle(self) -> dict[int, int]:
        if self.pending:
            keys, times = np.unique(np.concatenate(self.pending), return_counts=True)
            self._count(zip(keys.tolist(), times.tolist(), strict=True))
            self.pending, self.load = [], 0
        return self.totals

    def _count(self, pairs: Iterable[tuple[int, int]]) -> None:
        for key, times in pairs:
            self.totals[key] = self.totals.get(key, 0) + times
        _check_size(0, len(self.totals))


class _Reader:
    """Turns one document after another into triples, as nested words or as plain text."""

    def __init__(self, numbers: dict[str, int], plain: bool) -> None:
        self.numbers, self.is_plain = numbers, plain
        self.table = Derived()
        self.stack = np.zeros(1, np.int32)
        self.keys = _Keys()
        self.has_brackets = False
        self.start()

    def start(self, like: "_Reader | None" = None) -> None:
        """Begin a document, or join another reader in one that has had no brackets."""
        self.own, self.cause, self.depth = _Keys(), "", 0
        self.previous: int = like.previous if like else 0
        self.length: int = like.length if like else 0
        if like:
            self.own.absorb(like.own)

    def _move(self, symbol: str) -> int:
        """4 times the symbol's number, plus its kind modulo 4. A return follows its call."""
        kind = kind_of(symbol, self.is_plain)
        spellings = [symbol]
        if kind_of(symbol) is not Kind.INTERNAL:  # both readers share the numbers
            self.has_brackets, spellings = True, ["<" + symbol[1:], return_of(symbol)]
        for spelling in spellings:
            self.numbers.setdefault(spelling, len(self.numbers))
        _check_size(len(self.numbers), 0)
        return 4 * self.numbers[symbol] + kind % 4

    def moves(self, chunk: Chunk) -> NDArray[np.int32]:
        return self.table.of(self._move, chunk.vocabulary.symbols)

    def feed(self, chunk: Chunk, moves: NDArray[np.int32]) -> None:
        if self.cause:
            return
        codes = chunk.codes
        if len(self.stack) <= self.depth + len(codes):
            self.stack = np.resize(self.stack, 2 * (self.depth + len(codes)))
        keys = np.empty(len(codes), np.int64)
        read, self.depth, self.previous = _triples.sized(len(codes))(
            codes, moves, self.stack, self.depth, self.previous, keys
        )
        self.length += read
        if read < len(codes):
            symbol = chunk.vocabulary.symbols[codes[read]]
            self.cause = f"symbol {self.length + 1} ({symbol}) closes no open frame"
        self.own.add(keys)

    def finish(self, name: str, keys: _Keys) -> list[str]:
        """Add the document to `keys`, or say why it is ill matched and count none of it."""
        if self.depth and not self.cause:
            self.cause = f"it ends with {self.depth:,} open frame{'s' * (self.depth > 1)}"
        if self.cause:
            return [f"{name}: the word is ill matched: {self.cause}"]
        self.own.add(np.array([self.previous * _BASE], np.int64))
        keys.absorb(self.own)
        return []


class _Tally:
    """Counts triples of symbol numbers, each packed into one integer. `EDGE` is number 0."""

    def __init__(self, speller: Speller, plain: bool | None) -> None:
        self.speller, self.is_plain = speller, plain
        self.is_nested = plain is False
        self.numbers = {EDGE: 0}
        self.nested, self.plain = _Reader(self.numbers, False), _Reader(self.numbers, True)
        self.common = _Keys()
        """The words that have no brackets, and so only one reading."""
        self.frames = Derived(np.bool_)

    def add(self, document: Document) -> tuple[list[str], list[str]] | None:
        """Count a document. If it is ill matched, say why under each reading."""
        if document.format != "words":
            if self.is_plain:
                raise InputError(f"{document.name}: only words are plain text; check --format")
            self.is_nested = True
        nested, plain = self.nested, self.plain
        nested.start()
        is_split = has_frame = False
        for chunk in self.speller.chunks(document):
            moves = nested.moves(chunk)
            is_open = nested.has_brackets and not (self.is_nested or is_split)
            if is_open and (moves.take(chunk.codes) & 3).any():
                is_split = True
                plain.start(nested)
            if is_split:
                plain.feed(chunk, plain.moves(chunk))
                frames = self.frames.of(
                    lambda x: bool(_FRAME.match(x) and kind_of(x)), chunk.vocabulary.symbols
                )
                has_frame = has_frame or bool(frames.take(chunk.codes).any())
            nested.feed(chunk, moves)
        faults = nested.finish(document.name, nested.keys if is_split else self.common)
        plain_faults = plain.finish(document.name, plain.keys) if is_split else []
        self.is_nested |= has_frame and not (faults or self.is_plain)
        return (faults, plain_faults) if faults or plain_faults else None

    def counts(self, keys: _Keys) -> _Counts:
        symbols = list(self.numbers)
        return Counter(
            {
                (symbols[key // _BASE**2], symbols[key // _BASE % _BASE], symbols[key % _BASE]): n
                for key, n in keys.settle().items()
            }
        )


@Kernel
def _triples(
    codes: NDArray[np.int32],
    moves: NDArray[np.int32],
    stack: NDArray[np.int32],
    depth: int,
    previous: int,
    keys: NDArray[np.int64],
) -> tuple[int, int, int]:
    """Write each symbol's triple, up to a return that is not the open frame's, `stack[depth]`."""
    for position, code in enumerate(codes):
        symbol, kind = moves[code] >> 2, moves[code] & 3
        frame = int(stack[depth])
        keys[position] = (frame * _BASE + previous) * _BASE + (0 if kind == 3 else symbol)
        previous = int(symbol)
        if kind == 1:
            depth, previous = depth + 1, 0
            stack[depth] = symbol
        elif kind == 3:
            if symbol != frame + 1:
                return position, depth, previous
            depth -= 1
    return len(codes), depth, previous
