"""The step's compiled twin. It keeps the same state in a form that makes an event O(1).

A table from name to slot replaces the search. The eviction order is packed into one integer, four
bits a slot, while that fits, and is a linked list beyond. Pins go on a trail, so a call saves only
its height. A new name also steps over the pinned slots at the head of the order. Whether a name
is held is a coin toss in real text, so the common path does not branch on it. Under `scoped` a call
also copies the names and their order into its row of the stack, so it and its return are O(B).

Slots are numbered from 1 here. Number 0 stands for no slot, and is the sentinel of the list.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy import uint64  # as an index it spares Numba's test for a negative one

from onps.automata.runtime.jit import Kernel, helper

CALL, RETURN, SYMBOL, NAME, PINNED_NAME = range(5)
"""The kinds of event. The first three are their own codes."""
NEW, EQ, OVERFLOW = range(3, 6)

LRU, FIFO, FIRST, SCOPED = range(4)

DONE, STACK_FULL, LABEL_OUT_OF_RANGE, BAD_RETURN, BAD_KIND = range(5)

DEPTH, HEIGHT, FILLED, ORDER = range(4)
"""The counters: open frames, pins on the trail, occupied slots, and the packed order."""

PACKED_SLOTS = 15

SAVED = 3
"""A row of the stack is a label and the trail's height. Under `scoped` the packed order follows,
and from this column on an entry for each slot: its name, above 32 bits for its two links."""

CELL = np.dtype([("name", np.int32), ("pinned", np.uint16), ("trail", np.uint16)])
LINK = np.dtype([("after", np.uint16), ("before", np.uint16)])

_DIGIT = uint64(15)
_ONES = 0x1111_1111_1111_1111


@cache
def reader(policy: int) -> Callable[..., tuple[int, int]]:
    """The kernel for one policy. As a constant, the policy costs the loop nothing.

    It reads events up to the first that cannot be read, and returns that position and the cause.
    `where[name]` is the slot that last held the name. `links` is None when the order is packed,
    and Numba compiles the two cases apart.
    """

    def advance(
        kinds: Any,
        labels: Any,
        codes: Any,
        slots: Any,
        cells: Any,
        links: Any,
        where: Any,
        stack: Any,
        counters: Any,
    ) -> tuple[int, int]:
        depth, height, filled = counters[DEPTH], counters[HEIGHT], counters[FILLED]
        order, size = uint64(counters[ORDER]), len(cells) - 1
        stop, cause = len(kinds), DONE
        for t in range(len(kinds)):
            kind, label = kinds[t], labels[t]
            code, slot = kind, uint64(0)
            if NAME <= kind <= PINNED_NAME:
                if uint64(label) >= uint64(len(where)):
                    stop, cause = t, LABEL_OUT_OF_RANGE
                    break
                last = uint64(where[uint64(label)])
                held = cells[last].name == label
                victim = order & _DIGIT if links is None else uint64(links[0].after)
                if policy == FIRST and filled < size:
                    victim = uint64(filled + 1)
                    filled += not held
                if height and not held:
                    rest = order
                    while cells[victim].pinned:
                        rest >>= uint64(4)
                        victim = rest & _DIGIT if links is None else uint64(links[victim].after)
                slot = last if held else victim
                code = NEW + held if slot else OVERFLOW
                if slot:
                    where[uint64(label)], cells[slot].name = slot, label
                    if policy != FIRST and (policy != FIFO or not held):
                        if links is None:
                            order = _renew_packed(order, slot, size)
                        else:
                            left, right = links[slot].before, links[slot].after
                            links[left].after, links[right].before = right, left
                            end = links[0].before
                            links[end].after, links[0].before = slot, slot
                            links[slot].before, links[slot].after = end, 0
                    if kind == PINNED_NAME and not cells[slot].pinned:
                        cells[slot].pinned, cells[height].trail = 1, slot
                        height += 1
            elif kind == CALL:
                if depth == len(stack):
                    stop, cause = t, STACK_FULL
                    break
                stack[depth, 0], stack[depth, 1] = label, height
                if policy == SCOPED:
                    stack[depth, SAVED - 1] = order
                    for i in range(size + 1):
                        entry = np.int64(cells[i].name) << 32
                        if links is not None:
                            entry |= np.int64(links[i].after) << 16 | np.int64(links[i].before)
                        stack[depth, SAVED + i] = entry
                depth += 1
            elif kind == RETURN:
                if depth == 0 or stack[depth - 1, 0] != label:
                    stop, cause = t, BAD_RETURN
                    break
                depth -= 1
                while height > stack[depth, 1]:
                    height -= 1
                    cells[cells[height].trail].pinned = 0
                if policy == SCOPED:
                    order = uint64(stack[depth, SAVED - 1])
                    for i in range(size + 1):
                        entry = stack[depth, SAVED + i]
                        cells[i].name = entry >> 32
                        if entry >= 0:
                            where[entry >> 32] = i
                        if links is not None:
                            links[i].after, links[i].before = entry >> 16 & 0xFFFF, entry & 0xFFFF
            elif kind != SYMBOL:
                stop, cause = t, BAD_KIND
                break
            codes[t], slots[t] = code, np.int64(slot) - 1
        counters[DEPTH], counters[HEIGHT], counters[FILLED] = depth, height, filled
        counters[ORDER] = order
        return stop, cause

    return Kernel(advance)


@helper
def _renew_packed(order: Any, slot: Any, size: int) -> Any:
    """Move a slot to the end. The lowest zero digit of `order ^ slot…slot` is where it stood."""
    apart = order ^ (slot * uint64(_ONES))
    zeros = (apart - uint64(_ONES)) & ~apart & uint64(8 * _ONES)
    ahead = (zeros ^ (zeros - uint64(1))) >> uint64(4)
    return (order & ahead) | ((order >> uint64(4)) & ~ahead) | (slot << uint64(4 * size - 4))
