"""The structured model's state: a control, a stack of frames, and attributes of the registers.

Every field is a small integer, so the state is finite once the depth is bounded. It is a function
of the canonical trace and of the words that are not names, so no renaming can change it. The
exception is the `SPELLING` column, which only the literal baselines read.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.jit import allocating
from onps.automata.words import Kind, spell
from onps.empirical.predictors.base import lagged
from onps.empirical.predictors.streams import Stream, Targets
from onps.empirical.readers.corpora import SENTENCE_END

AnyIntegers = NDArray[np.integer]

STOPS = {spell(Kind.INTERNAL, label) for label in (SENTENCE_END, "newline", ".", "?", "!", ";")}
"""The symbols that end a sentence or a statement, which is here called a clause."""

LABEL, PURPOSE, HEAD, MARK, MARK2, MARK3, WORD, CHILD, FRESH, BEGUN, OPENED = range(11)
"""A frame: its label; the head of the clause that opened it; the first symbol of its own clause;
its last three symbols that are not words; its last word; the label of its last child; whether a
clause has just ended; and when its clause and it began."""

TYPE, COUNT, ORIGIN, BEFORE, BEFORE2, AFTER, NEXT_WORD, LEAD_WORD, SETTING = range(9)
PREVIOUS, SUCCESSOR, TIME, CLAUSE, DEPTH, SPELLED = range(9, 15)
"""A slot: its type and uses; the symbol before its first use; the symbols and words around its
last use, and the label around its frame; the slots used before and after it; when and how deep
it was last used; and its spelling."""

REGISTER_COLUMNS = slice(15, 20)
RECENCY, ATTRIBUTES, SPELLING = slice(0, 1), slice(1, 13), slice(13, 14)
"""The groups of columns in `Trace.control`, and those in `Trace.slots`."""
LAST_WORD = slice(4, 5)
"""A column of `window`."""


class Trace(NamedTuple):
    """The state before each event and after the last, as the decoder reads it."""

    control: AnyIntegers
    """By step: the top of the stack, and then the register used last."""
    slots: AnyIntegers
    """By wanted step and by recency: a held name's attributes."""
    held: AnyIntegers
    """By step: how many slots are filled."""


def trace(targets: Targets, stream: Stream, depth: int, wanted: NDArray[np.bool_]) -> Trace:
    """Run the state over a stream, with at most `depth` frames above the root.

    The slots are read only at the `wanted` steps.
    """
    steps = len(stream) + 1
    result = Trace(
        np.zeros((steps, REGISTER_COLUMNS.stop), np.int16),
        np.zeros((wanted.sum(), targets.slots, SPELLING.stop), np.int16),
        np.zeros(steps, np.int16),
    )
    stops = np.array([symbol in STOPS for symbol in targets.symbols])[stream.symbols]
    events = np.array(
        [
            np.minimum(stream.symbols, targets.first_repeat) + 1,
            stream.words,
            stream.slots,
            targets.moves[stream.symbols],
            stops,
            np.where(wanted, np.cumsum(wanted) - 1, -1)[1:],
        ],
        np.int64,
    )
    _run(events.T.copy(), targets.first_repeat + 1, min(depth, steps), *result)
    return result


def window(stream: Stream, spellings: bool) -> AnyIntegers:
    """The predictive coordinate: the last four symbols and the last three words."""
    words = stream.words if spellings else np.where(stream.slots < 0, stream.words, 0)
    columns = [lagged(stream.symbols, lag) for lag in (1, 2, 3, 4)]
    return np.array(columns + [lagged(words, lag) for lag in (1, 2, 3)], np.int16).T


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _scale(count: int) -> int:
    """0, 1, 2, 3, and then a class for each doubling up to 128."""
    doublings = (count > 5) + (count > 9) + (count > 17) + (count > 33) + (count > 65)
    return min(count, 4) + doublings + (count > 129)


@allocating()
def _run(
    events: AnyIntegers,
    repeat: int,
    limit: int,
    control: AnyIntegers,
    slots: AnyIntegers,
    held: AnyIntegers,
) -> None:
    stack = np.zeros((limit + 2, OPENED + 1), np.int64)  # the root is row 1
    stack[1, FRESH] = 1
    table = np.zeros((slots.shape[1], SPELLED + 1), np.int64)
    order = np.arange(len(table))
    top, depth, filled, clause, last, last2, last_word = 1, 0, 0, 0, 0, 0, 0
    for t in range(len(events)):
        symbol, word, slot, move, stop, row = events[t]
        if filled and table[order[0], TIME] == t:
            table[order[0], AFTER], table[order[0], NEXT_WORD] = symbol, word * (slot < 0)
        if slot >= 0:
            entry = table[slot]
            if symbol != repeat:
                entry[:] = 0
                entry[TYPE], entry[ORIGIN], entry[SPELLED] = symbol, last, word
            entry[COUNT] += 1
            entry[BEFORE], entry[BEFORE2], entry[LEAD_WORD] = last, last2, last_word
            entry[TIME], entry[CLAUSE], entry[DEPTH] = t + 1, clause, top
            entry[SETTING], entry[PREVIOUS] = stack[top - 1, LABEL], order[0] + 1
            table[order[0], SUCCESSOR] = slot + 1
            _promote(order, slot)
            filled = max(filled, slot + 1)
            symbol, word = repeat, 0
        if move < 0 and 0 < depth <= limit:
            top -= 1
            stack[top, CHILD] = stack[top + 1, LABEL]
        depth = max(depth + move, 0)
        if move > 0 and depth <= limit:
            top += 1
            stack[top] = 0
            stack[top, LABEL], stack[top, PURPOSE] = symbol, stack[top - 1, HEAD]
            stack[top, FRESH], stack[top, BEGUN], stack[top, OPENED] = 1, t, t + 1
        else:
            _note(stack[top], t, symbol, word, move, stop)
        clause += stop
        last, last2, last_word = symbol, last, word or last_word
        held[t + 1] = filled
        _read_control(control[t + 1], stack, top, table[order[0]], filled, t)
        for rank in range(filled if row >= 0 else 0):
            entry, out = table[order[rank]], slots[row, rank]
            echo = (entry[BEFORE] == last) + 2 * (entry[BEFORE2] == last2)
            echo += 4 * (entry[PREVIOUS] == order[0] + 1)
            echo += 8 * (table[order[0], SUCCESSOR] == order[rank] + 1)
            out[0], out[1], out[2] = rank, entry[TYPE], _scale(entry[COUNT])
            out[3], out[4], out[5] = entry[ORIGIN], entry[BEFORE], entry[AFTER]
            out[6], out[7], out[8] = entry[NEXT_WORD], entry[LEAD_WORD], echo
            out[9], out[10] = _scale(t + 1 - entry[TIME]), _scale(clause - entry[CLAUSE])
            out[11] = 2 * entry[SETTING] + (entry[SETTING] == stack[top - 1, LABEL])
            out[12], out[13] = _scope(stack, top, entry), entry[SPELLED]


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _promote(order: AnyIntegers, slot: int) -> None:
    moved = slot
    for rank in range(len(order)):
        order[rank], moved = moved, order[rank]
        if moved == slot:
            break


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _note(frame: AnyIntegers, t: int, symbol: int, word: int, move: int, stop: int) -> None:
    """Record an event in the frame that it belongs to."""
    if frame[FRESH] and not move:
        frame[HEAD], frame[BEGUN], frame[FRESH] = symbol, t, 0
    frame[FRESH] |= stop
    if symbol == 1:  # "some word"
        frame[WORD] = word
    else:
        frame[MARK], frame[MARK2], frame[MARK3] = symbol, frame[MARK], frame[MARK2]


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _read_control(
    out: AnyIntegers, stack: AnyIntegers, top: int, latest: AnyIntegers, filled: int, t: int
) -> None:
    frame, parent = stack[top], stack[top - 1]
    for column in range(FRESH + 1):
        out[column] = frame[column]
    out[9], out[10] = _scale(t - frame[BEGUN]), _scale(t + 1 - frame[OPENED])
    out[11], out[12], out[13], out[14] = min(top, 8), parent[LABEL], parent[MARK], parent[WORD]
    out[15], out[16], out[17] = _scale(filled), latest[TYPE], _scale(latest[COUNT])
    if latest[TIME] == t + 1:  # what followed this name the last time
        out[18], out[19] = latest[AFTER] + 1, latest[NEXT_WORD] + 1


@numba.njit(inline="always")  # type: ignore[untyped-decorator]
def _scope(stack: AnyIntegers, top: int, entry: AnyIntegers) -> int:
    """How many of the top three frames opened since a name's last use, and if its own closed."""
    since = 0
    for level in range(max(top - 2, 1), top + 1):
        since += stack[level, OPENED] > entry[TIME]
    closed = entry[DEPTH] > top or stack[entry[DEPTH], OPENED] > entry[TIME]
    return 2 * since + int(closed)
