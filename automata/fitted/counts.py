"""All that a fitted model stores: how often each symbol followed each path and history.

The path is the innermost open calls, and the history is the last siblings in the open frame.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.core.naming import Numbering
from onps.automata.errors import InputError, LimitError
from onps.automata.words import Kind, kind_of

MAX_COUNT = 10**18 - 1
MAX_ORDER = 16
"""The most calls in a path, and the most siblings in a history."""

EDGE = ""
"""In a path, the root. In a history, the start of the frame. As the next symbol, its end."""

Counts = Mapping[tuple[str, str, str], int]
"""How often each (path, history, next symbol) was seen. Symbols are joined by spaces, oldest first.
A sibling that is a frame stands in a history as its return. A path that is shorter than the order
allows starts at the root, and such a history at the start of its frame."""


class Order(NamedTuple):
    """How much a model conditions on. By default it is the open frame and the previous symbol."""

    path: int = 1
    """How many of the innermost open calls."""
    siblings: int = 1
    """How many of the last symbols in the open frame."""
    support: int = 1
    """How many frames a path needs to be told apart from the next shorter one."""
    scaling: int = 1
    """How many times a context's count is taken if it is long and has only one outcome."""

    def check(self) -> None:
        if not all(type(part) is int and 0 < part < 1 << 30 for part in self):
            raise InputError(f"{self}: each part is a positive integer below 2^30")
        if max(self.path, self.siblings) > MAX_ORDER:
            raise LimitError(f"{self}: a path or a history has at most {MAX_ORDER} symbols")


def return_of(call: str) -> str:
    return ">" + call[1:]


@dataclass(frozen=True, eq=False)
class CountTable:
    """`Counts` as arrays. Make one with `of` or `from_counts`, which sort it and sum equal rows."""

    order: Order
    plain: bool
    symbols: Sequence[str]
    """`EDGE`, and then the calls and internals in sorted order."""
    rows: NDArray[np.int32]
    """A path, a history and a next symbol in each, padded on the left with `EDGE`. A frame
    stands in a history as its call."""
    times: NDArray[Any]

    @classmethod
    def of(
        cls, order: Order, plain: bool, symbols: Sequence[str], rows: NDArray[Any], times: Any
    ) -> "CountTable":
        """The table of these rows. Symbols may repeat. Rows whose times sum to 0 are dropped."""
        used = np.flatnonzero(np.bincount(rows.ravel(), minlength=len(symbols))).tolist()
        numbers = Numbering(sorted({EDGE, *(symbols[code] for code in used)}))
        renumbered = np.zeros(len(symbols), np.int32)
        renumbered[used] = [numbers[symbols[code]] for code in used]
        rows = renumbered[rows]
        ranking = np.lexsort(rows.T[::-1])
        rows, times = rows[ranking], _summable(times)[ranking]
        firsts = np.flatnonzero(starts_of_runs(rows))
        times = np.add.reduceat(times, firsts) if len(firsts) else times
        return cls(order, plain, numbers.things, rows[firsts[times != 0]], times[times != 0])

    @classmethod
    def from_counts(cls, counts: Counts, order: Order, plain: bool) -> "CountTable":
        """The table of counts that some documents could have given."""
        order.check()
        numbers = Numbering([EDGE])
        paths, histories = _Parts(numbers, order.path), _Parts(numbers, order.siblings)
        cells = [(*paths[path], *histories[past], numbers[then]) for path, past, then in counts]
        rows = np.array(cells, np.int32).reshape(len(cells), order.path + order.siblings + 1)
        symbols = [*numbers]
        kinds = np.array([kind_of(symbol, plain) for symbol in symbols])
        calls = ["<" + x[1:] if kind < 0 else x for x, kind in zip(symbols, kinds, strict=True)]
        _check(counts, order, rows, kinds, np.array([*map(numbers.__getitem__, calls)]), symbols)
        return cls.of(order, plain, calls, rows, list(counts.values()))

    def to_counts(self) -> dict[tuple[str, str, str], int]:
        """In the order of the rows, so those of one context are together."""
        cut, symbols, lasts = self.order.path, self.symbols, self.lasts()
        is_first = starts_of_runs(self.rows[:, :-1])
        contexts = [
            (_joined(symbols, row[:cut]), _joined(lasts, row[cut:]))
            for row in self.rows[is_first, :-1].tolist()
        ]
        columns = np.cumsum(is_first).tolist(), self.rows[:, -1].tolist(), self.times.tolist()
        return {(*contexts[c - 1], symbols[x]): n for c, x, n in zip(*columns, strict=True)}

    def lasts(self) -> list[str]:
        """Each symbol as it is spelled in a history."""
        return [return_of(x) if kind_of(x, self.plain) is Kind.CALL else x for x in self.symbols]

    def __add__(self, other: "CountTable") -> "CountTable":
        return summed([self, other])

    def __neg__(self) -> "CountTable":
        return CountTable(self.order, self.plain, self.symbols, self.rows, -self.times)

    def __len__(self) -> int:
        return len(self.rows)


def summed(tables: Sequence[CountTable]) -> CountTable:
    """The counts of all the tables together, on as much context as every one has."""
    order = Order(*map(min, zip(*(table.order for table in tables), strict=True)))
    symbols, parts = list[str](), []
    for table in tables:
        cut = table.order.path
        columns = [*range(cut - order.path, cut), *range(-order.siblings - 1, 0)]
        parts.append(table.rows[:, columns] + len(symbols))
        symbols += table.symbols
    times = np.concatenate([table.times for table in tables])
    plain = any(table.plain for table in tables)
    return CountTable.of(order, plain, symbols, np.concatenate(parts), times)


def starts_of_runs(rows: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each row differs from the one before it."""
    is_first = np.ones(len(rows), np.bool_)
    is_first[1:] = (rows[1:] != rows[:-1]).any(axis=1)
    return is_first


def is_among(values: NDArray[Any], known: NDArray[Any]) -> NDArray[np.bool_]:
    """As `np.isin`, which takes longer to import `numpy.ma` than a small model takes to load."""
    known = np.sort(known)
    return np.asarray(known.searchsorted(values) < known.searchsorted(values, "right"))


def _summable(times: Any) -> NDArray[Any]:
    """Machine integers if all that a model adds up fits them, and else Python's own."""
    is_small = np.abs(np.asarray(times, np.float64)).sum() < 2**58
    return np.asarray(times, np.int64 if is_small else object)


def _joined(symbols: Sequence[str], codes: Iterable[int]) -> str:
    return " ".join([symbols[code] for code in codes if code])


class _Parts(dict[str, tuple[int, ...]]):
    """The padded numbers of the symbols in each path, or in each history."""

    def __init__(self, numbers: Numbering[str], width: int) -> None:
        self.numbers, self.width = numbers, width

    def __missing__(self, text: str) -> tuple[int, ...]:
        parts = text.split()
        if len(parts) > self.width or " ".join(parts) != text:
            raise InputError(
                f"{text!r} is not at most {self.width} symbol(s) with a space between each two; "
                "a symbol holds no white space"
            )
        padding = (0,) * (self.width - len(parts))
        return self.setdefault(text, (*padding, *map(self.numbers.__getitem__, parts)))


def _check(
    counts: Counts, order: Order, rows: NDArray[Any], kinds: Any, calls: Any, symbols: list[str]
) -> None:
    """Counts must be those of some paths: every context is reached by an event that was seen."""
    times = counts.values()
    is_count = np.array([isinstance(n, int) and n > 0 for n in times], np.bool_)
    if is_count.all() and max(times, default=0) > MAX_COUNT:
        raise LimitError(f"a count is above the limit of {MAX_COUNT:,}")
    path, history, following = rows[:, : order.path], rows[:, order.path : -1], rows[:, -1]
    is_spaced = np.array([any(map(str.isspace, symbol)) for symbol in symbols])
    is_frame = np.zeros(len(symbols), np.bool_)
    is_frame[following] = kinds[following] == Kind.CALL
    is_frame[0] = True
    frame = path[:, -1].astype(np.int64) << 32
    is_counted = is_among(frame[:, None] + calls[history], frame + following) & (kinds[history] < 1)
    faults = {
        "a count is a positive integer": ~is_count,
        'the end of a frame is counted as "", not as its return': kinds[following] < 0,
        "a symbol holds no white space": is_spaced[following],
        "no counted call opens that frame": ~is_frame[path].all(axis=1),
        "the previous symbol is not counted in that frame": (~is_counted & (history > 0)).any(1),
    }
    for cause, is_faulty in faults.items():
        if is_faulty.any():
            frames, past, symbol = list(counts)[int(is_faulty.argmax())]
            raise InputError(f"the count of {symbol!r} after {past!r} in {frames!r}: {cause}")
