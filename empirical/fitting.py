"""Fitting a probabilistic VPA to documents, by counting."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial

import numpy as np
from numpy.typing import NDArray

from onps.automata.errors import InputError, LimitError
from onps.automata.fitted import FittedModel
from onps.automata.fitted.symbols import EDGE, return_of
from onps.automata.runtime.jit import Kernel
from onps.automata.words import Kind, kind_of
from onps.empirical.inputs import as_inputs, reading_of
from onps.empirical.parallel import Progress, distribute
from onps.empirical.readers import Document
from onps.empirical.spelling import DEFAULT_SLOTS, Speller
from onps.formal.registers.chunks import Derived

__all__ = ["fit"]

MAX_SYMBOLS = 1_000_000
"""The most distinct calls, returns and internals in a model."""

MAX_COUNTS = 5_000_000
"""The most distinct triples of open frame, previous symbol and next symbol."""

_BASE = 1 << 21
_PENDING = 1 << 19

_Counts = Counter[tuple[str, str, str]]
_Formats = set[tuple[str, bool]]


def fit(
    inputs: object,
    slots: int = DEFAULT_SLOTS,
    policy: str = "lru",
    *,
    format: str | None = None,
    exclude: Iterable[str] = (),
    chars: bool = False,
    executor: Executor | None = None,
    progress: Callable[[Progress], None] | None = None,
    skipped: Callable[[str], None] | None = None,
) -> FittedModel:
    """The smoothed model of the next symbol, given the open frame and the previous symbol.

    `inputs` are paths or open files (for which `format`, `exclude` and `chars` are as in `read`),
    dicts, XML elements, words as lists of symbols, or what `read` or `sources` gives. Names become
    the codes of `slots` registers, and the model records how it read. Time is linear in the input,
    and memory in its depth and in the distinct counts. With an executor the documents are counted
    apart, and the model is the same.

    An ill-matched word, which only the `words` format can hold, weighs 0 under every model. It is
    an error, unless `skipped` is given: that is then told where and why, and the word is left out.

    >>> model = fit([["<p", ".text", ">p"]])
    >>> model.counts["<p", "", ".text"], model.weight(["<p", ".new", ">p"]) > 0
    (1, True)
    """
    Speller(slots, policy)  # refuses bad settings before any work is sent out
    counts: _Counts = Counter()
    formats: _Formats = set()
    given = as_inputs(inputs, format, exclude, chars)
    for part in distribute(partial(_count, slots, policy), given, executor, progress):
        if not isinstance(part, str):
            counts.update(part[0])
            formats |= part[1]
            _check_size(0, len(counts))
        elif skipped:
            skipped(part)
        else:
            raise InputError(part)
    if not counts:
        raise InputError("the input holds no well-matched document to fit")
    _check_size(len({symbol for key in counts for symbol in key}), len(counts))
    return FittedModel(counts, slots, policy, reading=reading_of(formats, slots, policy))


def _check_size(symbols: int, counts: int) -> None:
    if symbols > MAX_SYMBOLS:
        raise LimitError(f"the input has more than the limit of {MAX_SYMBOLS:,} distinct symbols")
    if counts > MAX_COUNTS:
        raise LimitError(f"the model needs more than the limit of {MAX_COUNTS:,} counts")


def _count(
    slots: int, policy: str, documents: Iterator[Document]
) -> Iterator[tuple[_Counts, _Formats] | str]:
    """A message for each ill-matched word, and then the counts and formats of all the others."""
    tally, formats = _Tally(Speller(slots, policy)), set()
    for document in documents:
        formats.add((document.format, document.chars))
        if cause := tally.add(document):
            yield f"{document.name}: the word is ill matched: {cause}"
    yield tally.counts(), formats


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


class _Tally:
    """Counts triples of symbol numbers, each packed into one integer. `EDGE` is number 0."""

    def __init__(self, speller: Speller) -> None:
        self.speller = speller
        self.numbers = {EDGE: 0}
        self.moves = Derived()
        self.stack = np.zeros(1, np.int32)
        self.keys = _Keys()

    def _move(self, symbol: str) -> int:
        """4 times the symbol's number, plus its kind modulo 4. A return follows its call."""
        kind = kind_of(symbol)
        opening = "<" + symbol[1:] if kind is Kind.RETURN else symbol
        for spelling in (opening,) if kind is Kind.INTERNAL else (opening, return_of(opening)):
            self.numbers.setdefault(spelling, len(self.numbers))
        _check_size(len(self.numbers), 0)
        return 4 * self.numbers[symbol] + kind % 4

    def add(self, document: Document) -> str | None:
        """Count a document, or say why it is ill matched and count none of it."""
        own = _Keys()
        depth = previous = length = 0
        for codes, _, vocabulary in self.speller.chunks(document):
            symbols = vocabulary.symbols
            if len(self.stack) <= depth + len(codes):
                self.stack = np.resize(self.stack, 2 * (depth + len(codes)))
            keys = np.empty(len(codes), np.int64)
            read, depth, previous = _triples.sized(len(codes))(
                codes, self.moves.of(self._move, symbols), self.stack, depth, previous, keys
            )
            if read < len(codes):
                return f"symbol {length + read + 1} ({symbols[codes[read]]}) closes no open frame"
            length += read
            own.add(keys)
        if depth:
            return f"it ends with {depth:,} open frame{'s' * (depth > 1)}"
        own.add(np.array([previous * _BASE], np.int64))
        self.keys.absorb(own)
        return None

    def counts(self) -> _Counts:
        symbols = list(self.numbers)
        return Counter(
            {
                (symbols[key // _BASE**2], symbols[key // _BASE % _BASE], symbols[key % _BASE]): n
                for key, n in self.keys.settle().items()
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
