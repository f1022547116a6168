"""Dense WFAs: words that need the same matrix next are multiplied by it together.

A vector times a matrix loads every weight for one multiplication, so memory limits it. Here many
words are under way, each in a lane that waits in the queue of its next symbol, and the lanes of a
queue step four at a time. Words need not be equally long, since a lane that
finishes takes the next word. The last few lanes run alone, as do all words of a machine so small
that the queues would cost more than they save.

A load may have to wait for the address of every earlier store. So a lane reads its codes one step
ahead, and a group joins its next queues before it is multiplied: no address waits on a cache miss,
and the queueing hides under the arithmetic.
"""

from typing import Any, NamedTuple

import numpy as np

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Indices
from onps.automata.runtime.floating.scaled import (
    RANGE,
    FloatEngine,
    ScaledParts,
    copy,
    dot,
    rescale,
)
from onps.automata.runtime.floating.simd import (
    VECTOR,
    aligned_zeros,
    dimensions,
    multiply,
    padded,
    unrolled,
)
from onps.automata.runtime.jit import Kernel, helper
from onps.automata.runtime.pointers import address

GROUP = 4
LANES_PER_CODE = 12
GROUPED_CODES = 256  # with more codes, the lanes would not fit the cache and words run alone
# The columns of the lanes. At PAUSE a lane is tended. NEXT is its queue after the coming step.
COLUMNS = 4
POSITION, PAUSE, WORD, NEXT = range(COLUMNS)
IDLE = -1  # the WORD of a lane that has none


class DenseTables(NamedTuple):
    matrices: Any
    initial: Any
    final: Any
    states: int
    unrolled: tuple[int, ...]
    bits: ScaledParts


class Lanes(NamedTuple):
    """Lane i has two slots for its vector, 2i and 2i + 1, and each step goes to the other."""

    records: Any
    vectors: Any
    queues: Any  # by code, the slots that wait for it; and last, those that have paused
    lengths: Any


class DenseEngine(FloatEngine):
    @staticmethod
    def suits(arcs: Arcs) -> bool:
        entries = (arcs.unknown + 1) * arcs.states * padded(arcs.states)
        dense = entries <= 12 * len(arcs.code) or (arcs.states <= 24 and entries <= 2**20)
        return not arcs.first_internal and dense and FloatEngine.fits(arcs)

    def __init__(self, arcs: Arcs) -> None:
        super().__init__(arcs, arcs.states + 2)

    def _tables(self, values: Floats) -> DenseTables:
        arcs, width = self.arcs, padded(self.arcs.states)
        height = max(arcs.states, VECTOR)
        matrices = aligned_zeros((arcs.unknown + 1) * height * width)
        steps = arcs.code < arcs.start
        places = (arcs.code * height + arcs.source) * width + arcs.target
        matrices[places[steps]] = values[steps]
        initial, final = self._ends(values, width)
        return DenseTables(
            matrices, initial * 2.0**RANGE, final, arcs.states, unrolled(arcs.states), self.bits
        )

    def _run(self, tables: DenseTables, batch: Batch, values: Floats, exponents: Indices) -> None:
        codes = self.arcs.unknown + 1
        grouped = codes <= GROUPED_CODES and tables.states > VECTOR
        count = min(len(batch), LANES_PER_CODE * codes if grouped else 1)
        lanes = Lanes(
            np.full((count, COLUMNS), IDLE),
            aligned_zeros(2 * count * len(tables.final)).reshape(-1, len(tables.final)),
            np.empty((codes + 1, count), np.uint32),
            np.zeros(codes + 1, np.uint32),
        )
        _run(tables, (batch.codes, batch.offsets), lanes, (values, exponents))


@helper
def _tend(tables: DenseTables, offsets: Any, lanes: Lanes, slot: Any, word: int, out: Any) -> int:
    """Rescales a lane, or finishes its word and starts another. Gives the first unstarted word."""
    (values, exponents), bits = out, tables.bits
    record, vector = lanes.records[slot >> 1], lanes.vectors[slot]
    while True:
        if record[WORD] == IDLE:
            if word == len(values):
                return word
            copy(vector, tables.initial)
            record[WORD], record[POSITION], exponents[word] = word, offsets[word], -RANGE
            room, word = 2 * RANGE - bits.start, word + 1
        elif record[POSITION] == offsets[record[WORD] + 1]:
            values[record[WORD]], record[WORD] = dot(vector, tables.final), IDLE
            continue
        else:
            exponent, room = rescale(vector, RANGE)
            exponents[record[WORD]] += exponent
        steps = (room - bits.end) // bits.step
        record[PAUSE] = min(record[POSITION] + steps, offsets[record[WORD] + 1])
        if steps < 1:
            record[WORD] = IDLE
        elif record[PAUSE] > record[POSITION]:
            return word


@helper
def _enqueue(lanes: Lanes, queue: Any, slot: Any) -> None:
    length = lanes.lengths[queue]
    lanes.queues[queue, length], lanes.lengths[queue] = slot, length + 1


@helper
def _look_ahead(codes: Any, lanes: Lanes, record: Any) -> None:
    position, pause = record[POSITION] + 1, record[PAUSE]
    code = codes[np.uint64(min(position, pause - 1))]  # read either way, which saves a branch
    record[NEXT] = code if position < pause else len(lanes.lengths) - 1


@helper
def _advance(codes: Any, lanes: Lanes, slot: Any) -> Any:
    """Counts a lane's coming step, and gives the queue that it joins next."""
    record = address(lanes.records, COLUMNS * (slot >> 1))
    queue = np.uint32(record[NEXT])
    record[POSITION] += 1
    _look_ahead(codes, lanes, record)
    return queue


@helper
def _serve(tables: DenseTables, codes: Any, lanes: Lanes, code: int) -> None:
    """Steps the last group in a code's queue."""
    (height, width), vectors = dimensions(tables), lanes.vectors
    lanes.lengths[code] -= GROUP
    group = address(lanes.queues[code], lanes.lengths[code])
    a, b, c, d = group[0], group[1], group[2], group[3]
    p, q = _advance(codes, lanes, a), _advance(codes, lanes, b)
    r, s = _advance(codes, lanes, c), _advance(codes, lanes, d)
    _enqueue(lanes, p, a ^ 1)
    _enqueue(lanes, q, b ^ 1)
    _enqueue(lanes, r, c ^ 1)
    _enqueue(lanes, s, d ^ 1)
    sources = a * width, b * width, c * width, d * width
    targets = (a ^ 1) * width, (b ^ 1) * width, (c ^ 1) * width, (d ^ 1) * width
    matrix, shape = code * height * width, (height, width, 0)
    multiply(vectors, targets, vectors, sources, tables.matrices, matrix, shape)


@helper
def _run_alone(tables: DenseTables, text: Any, lanes: Lanes, slot: Any, word: int, out: Any) -> int:
    """Runs one lane until no word is left for it."""
    (codes, offsets), record, vectors = text, lanes.records[slot >> 1], lanes.vectors
    height, width = dimensions(tables)
    size, shape = height * width, (height, width, 0)
    while record[WORD] != IDLE:
        for code in codes[record[POSITION] : record[PAUSE]]:
            source, target = (slot * width,), ((slot ^ 1) * width,)
            multiply(vectors, target, vectors, source, tables.matrices, code * size, shape)
            slot ^= 1
        record[POSITION] = record[PAUSE]
        word = _tend(tables, offsets, lanes, slot, word, out)
    return word


@Kernel
def _run(tables: DenseTables, text: Any, lanes: Lanes, out: Any) -> None:
    (codes, offsets), paused = text, len(lanes.lengths) - 1
    word, moving = 0, True
    for lane in range(len(lanes.records)):
        _enqueue(lanes, paused, 2 * lane)
    while moving:
        for slot in lanes.queues[paused, : lanes.lengths[paused]]:
            word = _tend(tables, offsets, lanes, np.int64(slot), word, out)
            record = lanes.records[slot >> 1]
            if record[WORD] != IDLE:
                _enqueue(lanes, codes[record[POSITION]], slot)
                _look_ahead(codes, lanes, record)
        lanes.lengths[paused], moving = 0, False
        for code in range(paused):
            while lanes.lengths[code] >= GROUP:
                _serve(tables, codes, lanes, code)
                moving = True
    for code in range(paused):
        for slot in lanes.queues[code, : lanes.lengths[code]]:
            word = _run_alone(tables, text, lanes, np.int64(slot), word, out)
