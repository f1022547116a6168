"""Deterministic machines: one packed table, no branches, and three words at a time.

A step looks up the state, the top of the stack and the code. It always writes above the top, and
then moves the stack by an amount that depends on the code alone. A run that has no move enters a
dead state, which is noticed at the end of a block. One word's steps wait on each other, so three
words run side by side in lanes, and a lane that finishes takes the next word.

The table has states × stack symbols × symbols entries, so only a machine that fills it well, or a
small one, gets it. The sign of the weight so far is part of the state.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Signs
from onps.automata.runtime.jit import Kernel, helper
from onps.automata.runtime.wide import ROUNDING, TOLERANCE, two_sum

LANES = 3
BLOCK = 1024  # steps between checks
# Lanes interleave on one stack. A dead lane may pop for a whole block, so there is room below.
FLOOR = LANES * BLOCK
STATE, POINTER, POSITION, END, WORD = range(5)  # the columns of the lanes
IDLE = -1  # the WORD of a lane that has none


class Table(NamedTuple):
    """States and stack symbols are stored as offsets, so an entry is at state + top + code."""

    moves: Any  # the next state in the high half, and the symbol to push in the low
    logs: Any
    shifts: Any  # by code: likewise, how the stack pointer moves, and a symbol that it pushes
    start: int
    end: int
    dead: int
    plain: bool  # whether the transitions' logs are all 0, and each call always pushes the same
    swing: float  # the lesser of the largest positive and the largest negative log


class TableEngine:
    @staticmethod
    def suits(arcs: Arcs) -> bool:
        entries = (arcs.states + 1) * arcs.tops * (arcs.end + 1)
        return arcs.deterministic and entries <= min(max(2**19, 16 * len(arcs.code)), 2**26)

    def __init__(self, arcs: Arcs) -> None:
        flips = (arcs.weights[:, 0] < 0) & (not arcs.best)
        copies = 2 if flips.any() else 1
        width = arcs.end + 1
        stride = arcs.tops * width
        dead = copies * arcs.states
        moves = np.full((dead + 1, arcs.tops, width), dead * stride << 32)
        logs = np.zeros(moves.shape)
        weights = arcs.logs()
        # The final weights are read like a return, under the empty stack alone.
        pops = arcs.pops | (arcs.code == arcs.end)
        for negative in range(copies):
            source = arcs.source + negative * arcs.states
            target = arcs.target + (flips ^ bool(negative)) * arcs.states
            entries = target * stride << 32 | arcs.top * width
            guarded = source[pops], arcs.top[pops], arcs.code[pops]
            free = source[~pops], slice(None), arcs.code[~pops]
            moves[guarded], moves[free] = entries[pops], entries[~pops, None]
            logs[guarded], logs[free] = weights[pops], weights[~pops, None]
        shifts = np.zeros(width, np.int64)
        shifts[: arcs.first_return] = LANES
        shifts[arcs.first_return : arcs.first_internal] = -LANES
        swing = float(min(weights.max(initial=0), -weights.min(initial=0)))
        pushes = np.zeros(width, np.int64)
        pushes[arcs.code] = arcs.top
        plain = bool((arcs.pops | (pushes[arcs.code] == arcs.top)).all())
        plain &= not weights[arcs.code < arcs.start].any()
        shifts = shifts << 32 | pushes * width
        sizes = arcs.start, arcs.end, dead * stride
        self.table = Table(moves.ravel(), logs.ravel(), shifts, *sizes, plain, swing)

    def evaluate(self, batch: Batch) -> tuple[Signs, Floats]:
        """The signs and log weights. A log is NaN if rounding may have spoilt it."""
        results = np.empty(len(batch), np.int8), np.empty(len(batch))
        lanes, sums = np.full((LANES, 5), IDLE), np.empty((LANES, 2))
        stack = np.zeros(3 * FLOOR, np.uint32)
        text, word = (batch.codes, batch.offsets), 0
        while (word := _run(self.table, text, word, lanes, sums, stack, results)) >= 0:
            stack = np.concatenate((stack, np.zeros_like(stack)))
        return results


_Lane = tuple[Any, Any, Any, float]


@helper
def _step(table: Table, codes: Any, stack: Any, lane: _Lane, plain: bool) -> _Lane:
    state, pointer, position, log = lane
    code = codes[np.uint64(position)]
    entry = np.uint32(state + stack[np.uint64(pointer)] + code)
    move, shift = table.moves[entry], table.shifts[code]
    stack[np.uint64(pointer + LANES)] = shift if plain else move
    if not plain:
        log += table.logs[entry]
    return move >> 32, pointer + (shift >> 32), position + 1, log


@helper
def _block(
    table: Table, codes: Any, stack: Any, lanes: Any, sums: Any, steps: int, plain: bool
) -> None:
    a, b, c = _take(lanes, 0), _take(lanes, 1), _take(lanes, 2)
    for _ in range(steps):
        a, b = _step(table, codes, stack, a, plain), _step(table, codes, stack, b, plain)
        c = _step(table, codes, stack, c, plain)
    _put(lanes, sums, 0, a)
    _put(lanes, sums, 1, b)
    _put(lanes, sums, 2, c)


@helper
def _take(lanes: Any, at: int) -> _Lane:
    return lanes[at, STATE], lanes[at, POINTER], lanes[at, POSITION], 0.0


@helper
def _put(lanes: Any, sums: Any, at: int, lane: _Lane) -> None:
    lanes[at, STATE], lanes[at, POINTER], lanes[at, POSITION], log = lane
    sums[at, 0], error = two_sum(sums[at, 0], log)
    sums[at, 1] += error


@helper
def _finish(table: Table, text: Any, lanes: Any, sums: Any, at: int, stack: Any, out: Any) -> None:
    (signs, logs), word = out, lanes[at, WORD]
    entry = lanes[at, STATE] + stack[lanes[at, POINTER]] + table.end
    state = table.moves[entry] >> 32
    if state == table.dead:
        signs[word], logs[word] = 0, -math.inf
        return
    log = (sums[at, 0] + table.logs[entry]) + sums[at, 1]
    absolute_sum = abs(log) + 2 * table.swing * (lanes[at, END] - text[1][word] + 2)
    if (BLOCK + 16) * ROUNDING * absolute_sum > TOLERANCE * max(1.0, abs(log)):
        log = math.nan
    signs[word], logs[word] = -1 if state else 1, log


@Kernel
def _run(table: Table, text: Any, word: int, lanes: Any, sums: Any, stack: Any, out: Any) -> int:
    """Gives -1 when done, or the word from which to go on with a larger stack."""
    codes, offsets = text
    while True:
        steps, busy = BLOCK, 0
        for at in range(LANES):
            while (lanes[at, POSITION] == lanes[at, END] or lanes[at, STATE] == table.dead) and (
                lanes[at, WORD] != IDLE or word < len(offsets) - 1
            ):
                if lanes[at, WORD] != IDLE:
                    _finish(table, text, lanes, sums, at, stack, out)
                    lanes[at, WORD] = IDLE
                    continue
                lanes[at, STATE], lanes[at, POINTER] = table.moves[table.start] >> 32, FLOOR + at
                lanes[at, POSITION], lanes[at, END] = offsets[word], offsets[word + 1]
                lanes[at, WORD], sums[at, 0], sums[at, 1] = word, table.logs[table.start], 0.0
                stack[FLOOR + at] = 0
                word += 1
            if lanes[at, WORD] != IDLE:
                if lanes[at, POINTER] + FLOOR + LANES >= len(stack):
                    return word
                steps, busy = min(steps, lanes[at, END] - lanes[at, POSITION]), busy + 1
        if not busy:
            return -1
        if busy == LANES:
            # Each call is compiled with its constant, so a plain machine's steps are shorter.
            if table.plain:
                _block(table, codes, stack, lanes, sums, steps, True)
            else:
                _block(table, codes, stack, lanes, sums, steps, False)
            continue
        for at in range(LANES):
            if lanes[at, WORD] != IDLE:
                a = _take(lanes, at)
                for _ in range(steps):
                    a = _step(table, codes, stack, a, False)
                _put(lanes, sums, at, a)
