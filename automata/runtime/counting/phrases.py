"""Shortens words by giving frequent phrases codes of their own (as Sand et al., 2013, for HMMs).

Two neighbours act as one symbol whose matrices are the products of theirs. An internal symbol joins
a symbol of any kind, which keeps its kind, and a call joins the return after it to make an internal
symbol. So a phrase is multiplied out once for a batch, and not wherever it occurs.
"""

from typing import Any, NamedTuple

import numpy as np

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Codes, Indices
from onps.automata.runtime.jit import Kernel, helper

_SPARE = 128  # codes of each kind
_CODES = 1024  # past this, the table of pairs is too large to be quick
_LONGEST = 16  # a phrase is not rescaled inside, so a long one could underflow
_CALL, _RETURN, _INTERNAL, _OTHER = range(4)


class Shortened(NamedTuple):
    codes: Codes
    offsets: Indices
    phrases: Indices
    """A row for each: its code and those of its two parts, which are symbols or earlier phrases."""


class _Book(NamedTuple):
    numbers: Indices
    joined: Codes
    """By a batch's code and the code before it: their phrase, or else the former's own number."""
    meetings: Codes
    """How often each of those pairs has been seen."""
    kinds: Indices
    lengths: Indices
    free: Indices
    """For each kind, its next spare code. Last, how many phrases there are."""
    ends: Indices
    phrases: Indices


class Phrases:
    """A numbering of the codes that leaves up to `room` spare ones after those of each kind."""

    def __init__(self, arcs: Arcs, room: int) -> None:
        self._spare = min(room, _SPARE) if arcs.end + 3 * _SPARE < _CODES else 0
        bounds = np.array([arcs.first_return, arcs.first_internal, arcs.unknown])
        spares = self._spare * np.array([arcs.tops > 1, arcs.tops > 1, True])
        old = np.arange(arcs.end + 1)
        self.ends: Indices = bounds + np.cumsum(spares)
        """The first return, the first internal symbol and the unknown one."""
        self.numbers: Indices = old + (old[:, None] >= bounds) @ spares
        """The new number of each of the arcs' codes."""
        self._firsts = self.ends - spares

    def shorten(self, batch: Batch, often: int) -> Shortened:
        """The words, in which two codes become a phrase once they have met so `often`."""
        numbers, offsets = self.numbers.astype(np.uint32), batch.offsets.copy()
        if not self._spare:
            return Shortened(numbers.take(batch.codes), offsets, np.zeros((0, 3), np.int64))
        count, codes = self.ends[-1] + 1, np.empty_like(batch.codes)
        book = _Book(
            self.numbers,
            numbers.repeat(count),
            np.zeros(len(numbers) * count, np.uint32),
            np.searchsorted(self.ends, np.arange(count), side="right"),
            np.ones(count, np.int64),
            np.append(self._firsts, 0),
            self.ends,
            np.zeros((3 * self._spare, 3), np.int64),
        )
        _sweep(book, batch.codes, codes, offsets, often)
        return Shortened(codes, offsets, book.phrases[: book.free[-1]])


@helper
def _coin(book: Any, left: Any, right: Any) -> Any:
    """The code of a new phrase, or `right` if these cannot be one."""
    first, second = book.kinds[left], book.kinds[right]
    if first == _CALL and second == _RETURN:
        kind = _INTERNAL
    elif max(first, second) == _INTERNAL:
        kind = min(first, second)
    else:
        return right
    code, length = book.free[kind], book.lengths[left] + book.lengths[right]
    if code == book.ends[kind] or length > _LONGEST:
        return right
    row = book.free[_OTHER]
    book.phrases[row, 0], book.phrases[row, 1], book.phrases[row, 2] = code, left, right
    book.free[kind], book.free[_OTHER], book.lengths[code] = code + 1, row + 1, length
    return code


@Kernel
def _sweep(book: Any, given: Any, codes: Any, offsets: Any, often: int) -> None:
    """Joins each given code to the one before it where it can, and moves the offsets to match.

    Whether they join cannot be predicted, so there is no branch on it. A step waits for one load.
    """
    count, begin, to = len(book.kinds), 0, 0
    for word in range(1, len(offsets)):
        end = offsets[word]
        if begin < end:
            left = book.numbers[given[begin]]
            for t in range(begin + 1, end):
                symbol = given[np.uint64(t)]
                at, right = np.uint64(symbol * count + left), book.numbers[symbol]
                book.meetings[at] += 1
                if book.meetings[at] == often:
                    book.joined[at] = _coin(book, left, right)
                codes[np.uint64(to)], left = left, np.int64(book.joined[at])
                to += left == right
            codes[to] = left
            to += 1
        begin, offsets[word] = end, to
