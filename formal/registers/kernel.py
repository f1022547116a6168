"""The step's compiled twin. It keeps the same state in a form that makes an event O(1).

A table from name to slot replaces the search, and a linked list replaces the ranks. Pins go on a
trail, so a call saves only its height. A new name also steps over the pinned slots at the head
of the list. Whether a name is held is a coin toss in real text, so nothing branches on it.
"""

import numba
import numpy as np
from numpy.typing import NDArray

CALL, RETURN, SYMBOL, NAME, PINNED_NAME = range(5)
"""The kinds of event. The first three are their own codes."""
NEW, EQ, OVERFLOW = range(3, 6)

LRU, FIFO, FIRST = range(3)

DONE, STACK_FULL, LABEL_OUT_OF_RANGE, BAD_RETURN, BAD_KIND = range(5)

DEPTH, HEIGHT, FILLED = range(3)
"""The counters: open frames, pins on the trail, and occupied slots."""

HOLDER, AFTER, BEFORE, PINNED, TRAIL = range(5)
"""The rows of the table of slots. Column 0 is the list's sentinel, and slot i is column i + 1."""

_Array = NDArray[np.integer]


@numba.njit(cache=True, nogil=True)  # type: ignore[untyped-decorator]
def advance(
    kinds: _Array,
    labels: _Array,
    codes: _Array,
    slots: _Array,
    policy: int,
    table: _Array,
    where: _Array,
    stack: _Array,
    counters: _Array,
) -> tuple[int, int]:
    """Read events up to the first that cannot be read. Returns its position and the cause.

    `where[name + 1]` is the name's column or 0, and an empty slot holds the dummy name -1.
    """
    index = np.uint64  # unsigned, so that Numba adds no test for a negative index
    holder, after, before = table[HOLDER], table[AFTER], table[BEFORE]
    pinned, trail = table[PINNED], table[TRAIL]
    depth, height, filled = counters[DEPTH], counters[HEIGHT], counters[FILLED]
    size, stop, cause = len(holder) - 1, len(kinds), DONE
    for t in range(len(kinds)):
        kind, label = kinds[t], labels[t]
        code, column = kind, index(0)
        if NAME <= kind <= PINNED_NAME:
            if index(label) >= index(len(where) - 1):
                stop, cause = t, LABEL_OUT_OF_RANGE
                break
            name = index(label + 1)
            held = index(where[name])
            victim = index(after[0])
            if policy == FIRST and filled < size:
                victim = index(filled + 1)
                filled += held == 0
            if height and pinned[victim] and not held:
                while pinned[victim]:
                    victim = index(after[victim])
            column = held | (victim & (index(held != 0) - index(1)))
            code = NEW + (held != 0)
            if column == 0:
                code = OVERFLOW
            else:
                where[index(holder[column])] = 0
                where[name], holder[column] = column, name
                if policy == LRU or (policy == FIFO and not held):
                    left, right = index(before[column]), index(after[column])
                    after[left], before[right] = right, left
                    last = index(before[0])
                    after[last], before[column], after[column], before[0] = column, last, 0, column
                if kind == PINNED_NAME and not pinned[column]:
                    pinned[column], trail[height] = 1, column
                    height += 1
        elif kind == CALL:
            if depth == len(stack):
                stop, cause = t, STACK_FULL
                break
            stack[depth, 0], stack[depth, 1] = label, height
            depth += 1
        elif kind == RETURN:
            if depth == 0 or stack[depth - 1, 0] != label:
                stop, cause = t, BAD_RETURN
                break
            depth -= 1
            while height > stack[depth, 1]:
                height -= 1
                pinned[trail[height]] = 0
        elif kind != SYMBOL:
            stop, cause = t, BAD_KIND
            break
        codes[t], slots[t] = code, np.int64(column) - 1
    counters[DEPTH], counters[HEIGHT], counters[FILLED] = depth, height, filled
    return stop, cause
