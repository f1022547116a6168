"""Long chunks of a stream on a small or dense VPA.

The calls and returns that have no partner within a chunk cut it into well-matched stretches. They
go to the general engine, which so holds the stack between chunks. A stretch changes only the open
frame's matrix, and goes to the nested engine. If floats fail it, the general engine reads it again.

The prefix weight is the sum of c M, where M is the open frame's matrix and c its context: the
prefix weight with which each state was entered. So a surprisal adds n² products to a step, and a
log, which NumPy takes for the whole chunk at once.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from onps.automata.runtime.batch import Codes, Floats
from onps.automata.runtime.floating import nested
from onps.automata.runtime.floating.nested import NestedTables, most_bits, renew, step
from onps.automata.runtime.floating.scaled import RANGE, power_of_two
from onps.automata.runtime.floating.simd import VECTOR, aligned_zeros, dimensions, multiply
from onps.automata.runtime.floating.streaming import FloatSteps, row_sum
from onps.automata.runtime.general import OpenWord
from onps.automata.runtime.general.kernel import (
    BASE,
    CONTEXT,
    DEAD,
    DEPTH,
    FULL,
    KEY,
    LEVEL,
    READ,
    ROW,
    TOP,
    VALUE,
    Moves,
    Workspace,
    prefix_weight,
    read,
)
from onps.automata.runtime.jit import Kernel, helper
from onps.automata.runtime.wide import SCALE_BITS, from_float, load, one, store

_PIECE = 2**16  # the most codes that are cut at once, which bounds the scratch memory
_STACK_ENTRIES = 2**24  # a stretch that needs more goes to the general engine
_SHORTEST = 3  # a shorter stretch does not pay for going to floats and back
_CONTEXT_BITS, _CONTEXT_EXPONENT = 0, 1  # the columns of `Scratch.scales`
_LOG_2 = math.log(2)


class Scratch(NamedTuple):
    stack: Any  # with `frames`, as the nested engine has them
    frames: Any
    contexts: Any  # a row for c M, and then one for the context at each depth
    scales: Any  # by depth: the context's bits, and the exponent taken out of it
    entered: Any  # by row of the outermost matrix: its context, as a wide number
    ratios: Any  # by position: what the surprisal still lacks the log of


class NestedSteps(FloatSteps):
    least_work = 2_000

    def _read(self, word: OpenWord, codes: Codes, surprisals: Floats) -> int:
        tables, done = self.engine.signed, 0
        width, scale = len(tables.final), (self.engine.shifts.step, self.log_scale)
        while done < len(codes):
            rest = codes[done : done + _PIECE], surprisals[done:]
            cuts = np.empty(len(rest[0]) + 1, np.int32)
            count, depth = _cut(rest[0], tables.first_return, tables.first_internal, cuts)
            depth = min(depth, _STACK_ENTRIES // width**2)
            scratch = Scratch(
                aligned_zeros((nested.SCRATCH + depth) * width**2),
                np.empty((depth, 2), np.int64),
                np.empty((depth + 2) * width),
                np.empty((depth + 1, 2), np.int64),
                np.empty((width, 4)),
                np.ones(len(rest[0])),
            )
            general = word.engine.moves, word.cells, word.prefix
            more, outcome = _run(tables, scratch, *general, *rest, cuts[:count], scale)
            surprisals[done : done + more] += np.log(scratch.ratios, out=scratch.ratios)[:more]
            done += more
            if outcome == DEAD:
                break
            if outcome == FULL:
                word.grow()
        return done


@Kernel
def _cut(codes: Any, first_return: int, first_internal: int, cuts: Any) -> tuple[int, int]:
    """Writes where the codes without a partner are, and then the end. Gives their number, and a
    bound on the depth between them."""
    top, strays, deepest = 0, 0, 0
    for position in range(len(codes)):
        cuts[np.uint64(top)] = position
        top += 2 * (codes[position] < first_return) - (codes[position] < first_internal)
        if top < strays:
            top = strays = strays + 1
        deepest = max(deepest, top - strays)
    cuts[top] = len(codes)
    return top + 1, deepest


@helper
def _narrow(cells: Workspace, column: int, out: Any, width: int, best: bool) -> tuple[bool, int]:
    """Writes the open frame's values or contexts over 2^exponent, unless they lie too far apart.

    Gives whether it did, and the exponent.
    """
    numbers, tags, base, top = cells.numbers, cells.tags, cells.marks[BASE], cells.marks[TOP]
    largest = load(numbers, base, column)[3]
    for cell in range(base, top):
        largest = max(largest, load(numbers, cell, column)[3])
    for i in range(len(out)):
        out[i] = 0.0
    for cell in range(base, top):
        high, _, _, scale = load(numbers, cell, column)
        if largest - scale > 2:
            return False, 0
        at = tags[cell, ROW] * width + tags[cell, KEY] if column == VALUE else tags[cell, ROW]
        out[at] = 1.0 if best else high * power_of_two(int(scale - largest - 1) * SCALE_BITS)
    return True, int(largest + 1) * SCALE_BITS


@helper
def _widen(
    tables: NestedTables, scratch: Scratch, cells: Workspace, rows: int, at: int, exponent: int
) -> None:
    """Makes the matrix at `at`, times 2^exponent, the open frame, in the rows that it had."""
    (_, width), numbers, tags = dimensions(tables), cells.numbers, cells.tags
    top, entered, best = cells.marks[BASE], scratch.entered, tables.boolean
    for cell in range(top, cells.marks[TOP]):
        store(entered, tags[cell, ROW], 0, load(numbers, cell, CONTEXT))
    scale, factor = exponent // SCALE_BITS, power_of_two(exponent % SCALE_BITS)
    for row in range(rows):
        for key in range(tables.states):
            value = scratch.stack[at + row * width + key]
            if value:
                number = one(best) if best else from_float(value * factor, scale)
                store(numbers, top, VALUE, number)
                store(numbers, top, CONTEXT, load(entered, row, 0))
                tags[top, ROW], tags[top, KEY], tags[top, LEVEL] = row, key, cells.marks[DEPTH]
                top += 1
    cells.marks[TOP] = top


@helper
def _enter(tables: NestedTables, scratch: Scratch, call: int, bits: int, depth: int) -> bool:
    """Writes a new frame's context, from c M and the bits of M. Gives whether floats hold it."""
    (height, width), contexts, scales = dimensions(tables), scratch.contexts, scratch.scales
    at, terms = (depth + 1) * width, 0
    for top in tables.pushed[tables.first_pushed[call] : tables.first_pushed[call + 1]]:
        block = tables.places[call, top]
        multiply(contexts, (at,), contexts, (0,), tables.blocks, block, (height, width, terms))
        terms += 1
    bits, taken = scales[depth - 1, _CONTEXT_BITS] + max(bits, 0) + tables.bits.step, 0
    if terms and bits > RANGE // 2:
        bits, taken = renew(tables, contexts[at : at + width])
    scales[depth, _CONTEXT_BITS] = bits
    scales[depth, _CONTEXT_EXPONENT] = scales[depth - 1, _CONTEXT_EXPONENT] + taken
    for i in range(width):
        contexts[i] = contexts[np.uint64(at + i)]
    return terms > 0 and bits <= RANGE // 2


@helper
def _total(tables: NestedTables, scratch: Scratch, rows: int, at: int, depth: int) -> float:
    """Writes c M for the matrix at `at`, and gives its sum."""
    (height, width), contexts = dimensions(tables), scratch.contexts
    shape = height if depth else min(height, rows), width, 0
    multiply(contexts, (0,), contexts, ((depth + 1) * width,), scratch.stack, at, shape)
    return row_sum(contexts, 0, width)


@helper
def _stretch(
    tables: NestedTables,
    scratch: Scratch,
    cells: Workspace,
    codes: Any,
    out: tuple[Any, Any],
    scale: tuple[int, float],
) -> bool:
    """Reads well-matched codes. If they have no run, or floats fail, no cell changes."""
    (_, width), (shift, log_scale), best = dimensions(tables), scale, tables.boolean
    stack, contexts, scales = scratch.stack, scratch.contexts, scratch.scales
    (surprisals, ratios), rows = out, width if cells.marks[DEPTH] else VECTOR
    matrix, context = stack[: rows * width], contexts[width : 2 * width]
    fits, outside = _narrow(cells, VALUE, matrix, width, best)
    if not (fits and _narrow(cells, CONTEXT, context, width, best)[0]):
        return False
    bits, before = renew(tables, matrix)
    scales[0, _CONTEXT_BITS], scales[0, _CONTEXT_EXPONENT] = renew(tables, context)[0], 0
    if bits > most_bits(tables) or scales[0, _CONTEXT_BITS] > RANGE // 2:
        return False
    place = 0, nested.SCRATCH * width * width, bits, 0, before
    total = _total(tables, scratch, rows, 0, 0)
    for position in range(len(codes)):
        code, bits = codes[position], place[2]
        outcome, place = step(tables, stack, scratch.frames, rows, place, code)
        current, _, _, depth, exponent = place
        if outcome != nested.DONE:
            return False
        if code >= tables.first_return:
            after = _total(tables, scratch, rows, current, depth)
        elif _enter(tables, scratch, code, bits, depth):
            after = row_sum(contexts, 0, width)
        else:
            return False
        if not after:
            return False
        exponent += scales[depth, _CONTEXT_EXPONENT]
        if not best:
            surprisals[position] = (before - exponent) * _LOG_2 - log_scale
            ratios[position] = total / after
        total, before = after, exponent
    _widen(tables, scratch, cells, rows, place[0], outside + place[4] + len(codes) * shift)
    return True


@Kernel
def _run(
    tables: NestedTables,
    scratch: Scratch,
    moves: Moves,
    cells: Workspace,
    prefix: Any,
    codes: Any,
    surprisals: Any,
    cuts: Any,
    scale: tuple[int, float],
) -> tuple[int, int]:
    """Gives the number of codes read, and how the last step ended."""
    done = 0
    for cut in cuts:
        if cut - done >= _SHORTEST and cells.marks[BASE] < cells.marks[TOP]:
            if cells.marks[BASE] + tables.states * tables.states >= len(cells.tags):
                return done, FULL
            out = surprisals[done:cut], scratch.ratios[done:cut]
            if _stretch(tables, scratch, cells, codes[done:cut], out, scale):
                store(prefix, 0, 0, prefix_weight(cells, moves.best))
                done = cut
            else:
                out[0][:], out[1][:] = 0.0, 1.0
        more, outcome = read(moves, cells, codes[done : cut + 1], surprisals[done:], prefix, 2**62)
        done += more
        if outcome != READ:
            return done, outcome
    return done, READ
