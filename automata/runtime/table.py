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
from onps.automata.runtime.pointers import address, index_of, opaque
from onps.automata.runtime.wide import ROUNDING, TOLERANCE, two_sum

LANES = 3
BLOCK = 1024  # steps between checks
# Lanes interleave on one stack. A dead lane may pop for a whole block, so there is room below.
FLOOR = LANES * BLOCK
STATE, POINTER, POSITION, END, WORD = range(5)  # the columns of the lanes
IDLE = -1  # the WORD of a lane that has none


class PackedTable(NamedTuple):
    """States and stack symbols are stored as offsets, so an entry is at state + top + code."""

    moves: Any  # the next state in the low half, and the symbol to push in the high
    logs: Any
    shifts: Any  # by code: a symbol that it pushes in the low half, the stack's move in the high
    start: int
    end: int
    dead: int
    plain: bool  # whether the transitions' logs are all 0, and each call always pushes the same
    swing: float  # the lesser of the largest positive and the largest negative log


class Work(NamedTuple):
    """A batch under way."""

    codes: Any
    offsets: Any
    lanes: Any
    sums: Any  # by lane: the log so far, and its rounding error
    stack: Any
    signs: Any
    logs: Any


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
        moves = np.full((dead + 1, arcs.tops, width), dead * stride)
        logs = np.zeros(moves.shape)
        weights = arcs.logs()
        # The final weights are read like a return, under the empty stack alone.
        pops = arcs.pops | (arcs.code == arcs.end)
        for negative in range(copies):
            source = arcs.source + negative * arcs.states
            target = arcs.target + (flips ^ bool(negative)) * arcs.states
            entries = arcs.top * width << 32 | target * stride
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
        self.table = PackedTable(moves.ravel(), logs.ravel(), shifts, *sizes, plain, swing)

    def evaluate(self, batch: Batch) -> tuple[Signs, Floats]:
        """The signs and log weights. A log is NaN if rounding may have spoilt it."""
        work = Work(
            batch.codes,
            batch.offsets,
            np.full((LANES, 5), IDLE),
            np.empty((LANES, 2)),
            np.zeros(3 * FLOOR, np.uint32),
            np.empty(len(batch), np.int8),
            np.empty(len(batch)),
        )
        word = 0
        while (word := _run(self.table, work, word)) >= 0:
            work = work._replace(stack=np.concatenate((work.stack, np.zeros_like(work.stack))))
        return work.signs, work.logs


_Lane = tuple[Any, Any, Any, float]
"""The state, pointers to the top of the stack and to the end of the block, and the block's log."""


@helper
def _step(table: PackedTable, lane: _Lane, i: int, plain: bool) -> _Lane:
    """Reads the code at `i`, which counts up to 0 at the end of the block."""
    state, top, codes, log = lane
    code = codes[i]
    # The state is added last, by the load itself, so that a step waits one load for the one before.
    column = np.uint32(top[0] + code)
    move, shift = address(table.moves, column)[state], table.shifts[code]
    top[LANES] = np.uint32(shift if plain else move >> 32)
    if not plain:
        log += address(table.logs, column)[state]
    return np.int64(np.uint32(move)), address(top, shift >> 32), codes, log


@helper
def _take(work: Work, at: int, steps: int) -> _Lane:
    lane = work.lanes[at]
    lane[POSITION] += steps
    return lane[STATE], address(work.stack, lane[POINTER]), address(work.codes, lane[POSITION]), 0.0


@helper
def _put(work: Work, at: int, lane: _Lane, plain: bool) -> None:
    state, top, _, log = lane
    work.lanes[at, STATE], work.lanes[at, POINTER] = state, index_of(work.stack, top)
    if not plain:
        work.sums[at, 0], error = two_sum(work.sums[at, 0], log)
        work.sums[at, 1] += error


@helper
def _step_together(table: PackedTable, work: Work, steps: int, plain: bool) -> None:
    a, b, c = _take(work, 0, steps), _take(work, 1, steps), _take(work, 2, steps)
    i = -steps
    while i:
        a, b, c = _step(table, a, i, plain), _step(table, b, i, plain), _step(table, c, i, plain)
        i = opaque(i) + 1
    _put(work, 0, a, plain)
    _put(work, 1, b, plain)
    _put(work, 2, c, plain)


@helper
def _step_alone(table: PackedTable, work: Work, at: int, steps: int, plain: bool) -> None:
    lane, i = _take(work, at, steps), -steps
    while i:
        lane, i = _step(table, lane, i, plain), opaque(i) + 1
    _put(work, at, lane, plain)


@helper
def _remaining(table: PackedTable, lane: Any) -> Any:
    return (lane[END] - lane[POSITION]) * (lane[STATE] != table.dead)


@helper
def _is_full(work: Work) -> bool:
    """Whether a block of calls could overrun the stack."""
    deepest = max(work.lanes[0, POINTER], work.lanes[1, POINTER], work.lanes[2, POINTER])
    return bool(deepest + FLOOR + LANES >= len(work.stack))


@helper
def _start(table: PackedTable, work: Work, at: int, word: int) -> None:
    lane, ends = work.lanes[at], address(work.offsets, word)
    lane[STATE], lane[POINTER] = np.uint32(table.moves[table.start]), FLOOR + at
    lane[POSITION], lane[END], lane[WORD] = ends[0], ends[1], word
    work.sums[at, 0], work.sums[at, 1], work.stack[FLOOR + at] = table.logs[table.start], 0.0, 0


@helper
def _finish(table: PackedTable, work: Work, at: int) -> None:
    """Writes the result of a lane's word, if it has one."""
    lane = work.lanes[at]
    if lane[WORD] == IDLE:
        return
    word, lane[WORD] = np.uint64(lane[WORD]), IDLE
    entry = np.uint32(lane[STATE] + work.stack[np.uint64(lane[POINTER])] + table.end)
    state = np.uint32(table.moves[entry])
    if state == table.dead:
        work.signs[word], work.logs[word] = 0, -math.inf
        return
    log = (work.sums[at, 0] + table.logs[entry]) + work.sums[at, 1]
    absolute_sum = abs(log) + 2 * table.swing * (lane[END] - work.offsets[word] + 2)
    if (BLOCK + 16) * ROUNDING * absolute_sum > TOLERANCE * max(1.0, abs(log)):
        log = math.nan
    work.signs[word], work.logs[word] = -1 if state else 1, log


@helper
def _run_from(table: PackedTable, work: Work, word: int, plain: bool) -> int:
    count = len(work.signs)
    while word <= count:  # until a lane finds no word to take
        if _is_full(work):
            return word
        at, steps = 0, _remaining(table, work.lanes[0])
        for other in range(1, LANES):
            remaining = _remaining(table, work.lanes[other])
            at, steps = other if remaining < steps else at, min(remaining, steps)
        _step_together(table, work, min(steps, BLOCK), plain)
        if steps <= BLOCK:
            _finish(table, work, at)
            if word < count:
                _start(table, work, at, word)
            word += 1
    for at in range(LANES):
        while _remaining(table, work.lanes[at]):
            if _is_full(work):
                return word
            _step_alone(table, work, at, min(_remaining(table, work.lanes[at]), BLOCK), plain)
        _finish(table, work, at)
    return -1


@Kernel
def _run(table: PackedTable, work: Work, word: int) -> int:
    """Gives -1 when done, or the word from which to go on with a larger stack."""
    # Each call is compiled with its constant, so a plain machine's steps are shorter.
    if table.plain:
        return _run_from(table, work, word, True)
    return _run_from(table, work, word, False)
