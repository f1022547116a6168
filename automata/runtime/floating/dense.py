"""Dense WFAs: words that need the same matrix next are multiplied by it together.

A vector times a matrix loads every weight for one multiplication, so memory limits it. Here many
words are under way, each in a lane that waits in the list of its next symbol. When a list gains its
fourth lane, the four take one step together. Words need not be equally long, since a lane that
finishes takes the next word. The last few lanes run alone.
"""

from typing import Any, NamedTuple

import numpy as np

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Indices
from onps.automata.runtime.floating.scaled import RANGE, FloatEngine, Parts, copy, dot, rescale
from onps.automata.runtime.floating.simd import aligned_zeros, multiply, padded
from onps.automata.runtime.jit import Kernel, helper

GROUP = 4
POSITION, PAUSE, WORD, BEHIND = range(4)  # the columns of the lanes; at PAUSE a lane is tended
IDLE = -1  # the WORD of a lane that has none


class Tables(NamedTuple):
    matrices: Any
    initial: Any
    final: Any
    states: int
    bits: Parts


class Lanes(NamedTuple):
    """Lane i has two slots for its vector, 2i and 2i + 1, and each step goes to the other."""

    records: Any
    vectors: Any
    heads: Any  # by code: the slot that last joined its list
    joined: Any  # by code: how many ever did
    ready: Any  # a ring of the codes that have a whole group waiting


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
        matrices = aligned_zeros((arcs.unknown + 1) * arcs.states * width)
        steps = arcs.code < arcs.start
        matrices[((arcs.code * arcs.states + arcs.source) * width + arcs.target)[steps]] = values[
            steps
        ]
        initial, final = self._ends(values, width)
        return Tables(matrices, initial * 2.0**RANGE, final, arcs.states, self.bits)

    def _run(self, tables: Tables, batch: Batch, values: Floats, exponents: Indices) -> None:
        codes = self.arcs.unknown + 1
        # However the lanes fall among the lists, some groups are then always ready.
        count = min(len(batch), (GROUP - 1) * codes + 4 * GROUP)
        vectors = aligned_zeros(2 * count * len(tables.final)).reshape(-1, len(tables.final))
        heads, joined = np.zeros((2, codes), np.int64)
        ready = np.empty(2 ** count.bit_length(), np.uint32)
        lanes = Lanes(np.full((count, 4), IDLE), vectors, heads, joined, ready)
        _run(tables, (batch.codes, batch.offsets), lanes, (values, exponents))


@helper
def _tend(tables: Tables, offsets: Any, lanes: Lanes, slot: int, word: int, out: Any) -> int:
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
def _join(codes: Any, lanes: Lanes, slot: int, queued: int) -> int:
    """Puts a lane in the list of its next code, without a branch. Counts the groups so far."""
    lane = np.uint64(slot >> 1)
    code = codes[np.uint64(lanes.records[lane, POSITION])]
    lanes.records[lane, BEHIND], lanes.heads[code] = lanes.heads[code], slot
    lanes.joined[code] += 1
    lanes.ready[np.uint64(queued & (len(lanes.ready) - 1))] = code
    return queued + (lanes.joined[code] & (GROUP - 1) == 0)  # type: ignore[no-any-return]


@helper
def _behind(lanes: Lanes, slot: int) -> int:
    return lanes.records[np.uint64(slot >> 1), BEHIND]  # type: ignore[no-any-return]


@Kernel
def _run(tables: Tables, text: Any, lanes: Lanes, out: Any) -> None:
    (codes, offsets), records, vectors = text, lanes.records, lanes.vectors
    width = len(tables.final)
    size, shape = tables.states * width, (tables.states, width, 0)
    word = queued = served = 0
    for lane in range(len(records)):
        word = _tend(tables, offsets, lanes, 2 * lane, word, out)
        if records[lane, WORD] != IDLE:
            queued = _join(codes, lanes, 2 * lane, queued)
    while served < queued:
        code = lanes.ready[np.uint64(served & (len(lanes.ready) - 1))]
        served += 1
        a = lanes.heads[code]
        b = _behind(lanes, a)
        c = _behind(lanes, b)
        d = _behind(lanes, c)
        lanes.heads[code] = _behind(lanes, d)
        sources = a * width, b * width, c * width, d * width
        targets = (a ^ 1) * width, (b ^ 1) * width, (c ^ 1) * width, (d ^ 1) * width
        multiply(vectors, targets, vectors, sources, tables.matrices, code * size, shape)
        for slot in a ^ 1, b ^ 1, c ^ 1, d ^ 1:
            record = records[np.uint64(slot >> 1)]
            record[POSITION] += 1
            if record[POSITION] == record[PAUSE]:
                word = _tend(tables, offsets, lanes, slot, word, out)
                if record[WORD] == IDLE:
                    continue
            queued = _join(codes, lanes, slot, queued)
    for waited in range(len(lanes.heads)):
        for _ in range(lanes.joined[waited] % GROUP):
            slot = lanes.heads[waited]
            lanes.heads[waited], record = _behind(lanes, slot), records[slot >> 1]
            while record[WORD] != IDLE:
                for code in codes[record[POSITION] : record[PAUSE]]:
                    source, target = (slot * width,), ((slot ^ 1) * width,)
                    multiply(vectors, target, vectors, source, tables.matrices, code * size, shape)
                    slot ^= 1
                record[POSITION] = record[PAUSE]
                word = _tend(tables, offsets, lanes, slot, word, out)
