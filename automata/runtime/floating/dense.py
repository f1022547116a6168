"""Dense WFAs: words that need the same matrix next are multiplied by it together.

A vector times a matrix loads every weight for one multiplication, so memory limits it. Here many
words are under way, each in a lane that waits in the queue of its next symbol, and the lanes of a
queue step four at a time. Words need not be equally long, since a lane that
finishes takes the next word. The last few lanes run alone, as do all words of a machine so small
that the queues would cost more than they save.
"""

from typing import Any, NamedTuple

import numpy as np

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Indices
from onps.automata.runtime.floating.scaled import RANGE, FloatEngine, Parts, copy, dot, rescale
from onps.automata.runtime.floating.simd import (
    VECTOR,
    aligned_zeros,
    dimensions,
    multiply,
    padded,
    unrolled,
)
from onps.automata.runtime.jit import Kernel, helper

GROUP = 4
LANES_PER_CODE = 12
GROUPED_CODES = 256  # with more codes, the lanes would not fit the cache and words run alone
POSITION, PAUSE, WORD = range(3)  # the columns of the lanes; at PAUSE a lane is tended
IDLE = -1  # the WORD of a lane that has none


class Tables(NamedTuple):
    matrices: Any
    initial: Any
    final: Any
    states: int
    unrolled: tuple[int, ...]
    bits: Parts


class Lanes(NamedTuple):
    """Lane i has two slots for its vector, 2i and 2i + 1, and each step goes to the other."""

    records: Any
    vectors: Any
    queues: Any  # by code: the slots that wait for it
    lengths: Any
    moved: Any  # the slots that have taken a step, and are in no queue
    needs: Any  # the next code of each of those


class DenseEngine(FloatEngine):
    @staticmethod
    def suits(arcs: Arcs) -> bool:
        entries = (arcs.unknown + 1) * arcs.states * padded(arcs.states)
        dense = entries <= 12 * len(arcs.code) or (arcs.states <= 24 and entries <= 2**20)
        return not arcs.first_internal and dense and FloatEngine.fits(arcs)

    def __init__(self, arcs: Arcs) -> None:
        super().__init__(arcs, arcs.states + 2)

    def _tables(self, values: Floats) -> Tables:
        arcs, width = self.arcs, padded(self.arcs.states)
        height = max(arcs.states, VECTOR)
        matrices = aligned_zeros((arcs.unknown + 1) * height * width)
        steps = arcs.code < arcs.start
        places = (arcs.code * height + arcs.source) * width + arcs.target
        matrices[places[steps]] = values[steps]
        initial, final = self._ends(values, width)
        return Tables(
            matrices, initial * 2.0**RANGE, final, arcs.states, unrolled(arcs.states), self.bits
        )

    def _run(self, tables: Tables, batch: Batch, values: Floats, exponents: Indices) -> None:
        codes = self.arcs.unknown + 1
        grouped = codes <= GROUPED_CODES and tables.states > VECTOR
        count = min(len(batch), LANES_PER_CODE * codes if grouped else 1)
        lanes = Lanes(
            np.full((count, 3), IDLE),
            aligned_zeros(2 * count * len(tables.final)).reshape(-1, len(tables.final)),
            np.empty((codes, count), np.uint32),
            np.zeros(codes, np.uint32),
            np.arange(0, 2 * count, 2, dtype=np.uint32),
            np.empty(count, np.uint32),
        )
        _run(tables, (batch.codes, batch.offsets), lanes, (values, exponents))


@helper
def _tend(tables: Tables, offsets: Any, lanes: Lanes, slot: Any, word: int, out: Any) -> int:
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
def _enqueue(tables: Tables, text: Any, lanes: Lanes, moved: int, word: int, out: Any) -> int:
    """Puts the lanes that moved in the queues of their next codes. Gives the next word to start."""
    codes, offsets = text
    for i in range(moved):
        record = lanes.records[lanes.moved[i] >> 1]
        record[POSITION] += 1
        if record[POSITION] >= record[PAUSE]:
            word = _tend(tables, offsets, lanes, np.int64(lanes.moved[i]), word, out)
            if record[WORD] == IDLE:
                lanes.needs[i] = len(lanes.lengths)
                continue
        lanes.needs[i] = codes[np.uint64(record[POSITION])]
    # In one loop with the above, the queues would make each cache miss wait for the last.
    for i in range(moved):
        code = lanes.needs[i]
        if code < len(lanes.lengths):
            length = lanes.lengths[code]
            lanes.queues[code, length], lanes.lengths[code] = lanes.moved[i], length + 1
    return word


@helper
def _serve(tables: Tables, lanes: Lanes) -> int:
    """Steps every whole group in the queues, and lists the lanes that moved."""
    (height, width), vectors, moved = dimensions(tables), lanes.vectors, 0
    size, shape = height * width, (height, width, 0)
    for code in range(len(lanes.lengths)):
        queue, length = lanes.queues[code], lanes.lengths[code]
        lanes.lengths[code] = length % GROUP
        for first in range(length % GROUP, length, GROUP):
            group = queue[np.uint64(first) :]
            a, b, c, d = group[0], group[1], group[2], group[3]
            sources = a * width, b * width, c * width, d * width
            targets = (a ^ 1) * width, (b ^ 1) * width, (c ^ 1) * width, (d ^ 1) * width
            multiply(vectors, targets, vectors, sources, tables.matrices, code * size, shape)
            for member in range(GROUP):
                lanes.moved[np.uint64(moved + member)] = group[member] ^ 1
            moved += GROUP
    return moved


@helper
def _run_alone(tables: Tables, text: Any, lanes: Lanes, slot: Any, word: int, out: Any) -> int:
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
def _run(tables: Tables, text: Any, lanes: Lanes, out: Any) -> None:
    word, moved = 0, len(lanes.moved)
    while moved:
        word = _enqueue(tables, text, lanes, moved, word, out)
        moved = _serve(tables, lanes)
    for code in range(len(lanes.lengths)):
        for slot in lanes.queues[code, : lanes.lengths[code]]:
            word = _run_alone(tables, text, lanes, np.int64(slot), word, out)
