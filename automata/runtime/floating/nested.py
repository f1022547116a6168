"""Small or dense nondeterministic VPAs: a stack of n × n matrices.

An internal symbol multiplies the open frame's matrix M by its own. A call saves M and starts from
the identity, and the return gives saved · Σ_γ C_γ M R_γ. The identity is never stored or
multiplied by, and outside all frames only the first rows are, since the first holds the vector.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Indices
from onps.automata.runtime.floating.scaled import RANGE, FloatEngine, ScaledParts, dot, rescale
from onps.automata.runtime.floating.simd import (
    VECTOR,
    aligned_zeros,
    dimensions,
    multiply_rows,
    padded,
    unrolled,
)
from onps.automata.runtime.jit import Kernel, helper

STACK_ENTRIES = 2**28
"""A word that needs a larger stack, 2 GiB, goes to the general engine, which stores no zeros."""

WEIGHT_BITS = RANGE // 4  # a return multiplies two weights and two matrices
CALL, BITS = 0, 1  # the columns of the frames
IDENTITY = -1  # in place of a matrix's bits
SCRATCH = 4  # matrices below the stack: the open frame's, its next value, and two partial products
DONE, FULL, STRAY, SPREAD = range(4)  # how a step ends

Place = tuple[int, int, int, int, int]
"""Where the open matrix and the stack's top are, the matrix's bits, the depth and the exponent."""


class NestedTables(NamedTuple):
    """A block is the matrix of one code and one stack symbol. Block 0 is zero."""

    blocks: Any
    places: Any  # by code and stack symbol: where its block starts
    first_pushed: Any  # by call: where its stack symbols start in `pushed`
    pushed: Any
    initial: Any
    final: Any
    states: int
    unrolled: tuple[int, ...]
    first_return: int
    first_internal: int
    bits: ScaledParts
    boolean: bool


class NestedEngine(FloatEngine):
    @staticmethod
    def suits(arcs: Arcs) -> bool:
        if arcs.start * arcs.tops > 2**20:
            return False
        entries = len(np.unique(arcs.code * arcs.tops + arcs.top)) * padded(arcs.states) ** 2
        dense = entries <= 16 * len(arcs.code) or (arcs.states <= 16 and entries <= 2**20)
        return bool(arcs.first_internal) and dense and FloatEngine.fits(arcs, WEIGHT_BITS)

    def __init__(self, arcs: Arcs) -> None:
        super().__init__(arcs, (arcs.tops + 1) * (arcs.states + 2))

    def _tables(self, values: Floats) -> NestedTables:
        arcs, width = self.arcs, padded(self.arcs.states)
        steps = arcs.code < arcs.start
        used, block = np.unique((arcs.code * arcs.tops + arcs.top)[steps], return_inverse=True)
        blocks = aligned_zeros((len(used) + 1) * width**2)
        cube = blocks.reshape(-1, width, width)
        cube[block + 1, arcs.source[steps], arcs.target[steps]] = values[steps]
        places = np.zeros((arcs.start, arcs.tops), np.int64)
        places.flat[used] = np.arange(1, len(used) + 1) * width**2
        first = np.searchsorted(used, np.arange(arcs.first_return + 1) * arcs.tops)
        initial, final = self._ends(values, width)
        sizes = arcs.states, unrolled(arcs.states), arcs.first_return, arcs.first_internal
        return NestedTables(
            blocks, places, first, used % arcs.tops, initial, final, *sizes, self.bits, arcs.boolean
        )

    def _run(self, tables: NestedTables, batch: Batch, values: Floats, exponents: Indices) -> None:
        size, depth, word = len(tables.final) ** 2, 64, 0
        while word < len(batch):
            stack = aligned_zeros(SCRATCH * size + min(depth * size, STACK_ENTRIES))
            frames = np.empty((depth, 2), np.int64)
            word = _run(tables, batch.codes, batch.offsets, word, stack, frames, values, exponents)
            if word < len(batch) and depth < len(batch.word(word)):
                depth = min(8 * depth, len(batch.codes))
            else:
                word += 1


@helper
def _move(out: Any, to: int, source: Any, at: int, size: int) -> None:
    for i in range(size):
        out[np.uint64(to + i)] = source[np.uint64(at + i)]


@helper
def _wrap(tables: NestedTables, stack: Any, to: int, call: int, inner: int, code: int) -> None:
    """Writes Σ_γ C_γ M R_γ, where M is at `inner`, or is the identity."""
    (height, width), blocks, terms = dimensions(tables), tables.blocks, 0
    partial = 3 * width * width
    for top in tables.pushed[tables.first_pushed[call] : tables.first_pushed[call + 1]]:
        push, pop = tables.places[call, top], tables.places[code, top]
        if not pop:
            continue
        right = blocks
        if inner != IDENTITY:
            multiply_rows(stack, partial, stack, inner, blocks, pop, width, (height, width, 0))
            right, pop = stack, partial
        multiply_rows(stack, to, blocks, push, right, pop, width, (height, width, terms))
        terms += 1
    if not terms:
        _move(stack, to, blocks, 0, width * width)


@helper
def most_bits(tables: NestedTables) -> int:
    """The bits that a matrix may have before a step."""
    return min(RANGE // 2 - tables.bits.step, RANGE - tables.bits.end)


@helper
def renew(tables: NestedTables, entries: Any) -> tuple[int, int]:
    """Rescales entries, and gives their bits and the exponent taken out."""
    if tables.boolean:  # the entries count runs, and only whether there are any matters
        for i in range(len(entries)):
            entries[i] = entries[i] > 0
    taken, room = rescale(entries, 0)
    return max(RANGE - room, 0), taken


@helper
def step(
    tables: NestedTables, stack: Any, frames: Any, outer_rows: int, place: Place, code: int
) -> tuple[int, Place]:
    """Reads a code. No entry of the open matrix is below 2^-bits, before or after."""
    (height, width), blocks = dimensions(tables), tables.blocks
    current, top, bits, depth, exponent = place
    size, shape = width * width, (height, width, 0)
    other, wrapped, rows = size - current, 2 * size, width if depth else outer_rows
    if code < tables.first_return:
        if depth == len(frames) or top + size > len(stack):
            return FULL, place
        frames[depth, CALL], frames[depth, BITS] = code, bits
        if bits != IDENTITY:
            _move(stack, top, stack, current, rows * width)
            top += size
        return DONE, (current, top, IDENTITY, depth + 1, exponent)
    if code >= tables.first_internal:
        if bits == IDENTITY:
            _move(stack, other, blocks, tables.places[code, 0], size)
        else:
            multiply_rows(stack, other, stack, current, blocks, tables.places[code, 0], rows, shape)
        bits = max(bits, 0) + tables.bits.step
    elif depth:
        depth -= 1
        rows, saved = width if depth else outer_rows, frames[depth, BITS]
        to, inner = other if saved == IDENTITY else wrapped, current
        _wrap(tables, stack, to, frames[depth, CALL], bits if bits == IDENTITY else inner, code)
        if saved != IDENTITY:
            top -= size
            multiply_rows(stack, other, stack, top, stack, wrapped, rows, shape)
        bits = max(saved, 0) + max(bits, 0) + 2 * tables.bits.step
    else:
        return STRAY, place
    if bits > most_bits(tables):
        bits, taken = renew(tables, stack[other : other + rows * width])
        exponent += taken
        if bits > most_bits(tables):
            return SPREAD, place
    return DONE, (other, top, bits, depth, exponent)


@helper
def _weigh(tables: NestedTables, codes: Any, stack: Any, frames: Any) -> tuple[int, float, int]:
    """One word's outcome, value and exponent."""
    _, width = dimensions(tables)
    _move(stack, 0, tables.blocks, 0, VECTOR * width)
    _move(stack, 0, tables.initial, 0, width)
    place = 0, SCRATCH * width * width, tables.bits.start, 0, 0
    for code in codes:
        outcome, place = step(tables, stack, frames, VECTOR, place, code)
        if outcome != DONE:
            return outcome, 0.0 if outcome == STRAY else math.nan, 0
    current, _, _, depth, exponent = place
    return DONE, 0.0 if depth else dot(stack[current:], tables.final), exponent


@Kernel
def _run(
    tables: NestedTables,
    codes: Any,
    offsets: Any,
    first: int,
    stack: Any,
    frames: Any,
    values: Any,
    exponents: Any,
) -> int:
    """Gives the first word for which the stack is too small."""
    for word in range(first, len(values)):
        text = codes[offsets[word] : offsets[word + 1]]
        outcome, values[word], exponents[word] = _weigh(tables, text, stack, frames)
        if outcome == FULL:
            return word
    return len(values)
