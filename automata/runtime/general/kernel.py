"""A stack of sparse matrices of wide numbers: the exact evaluator's algorithm, in flat arrays.

A cell holds the weight of the runs that entered the open frame in one state, its row, and are now
at its key. It also holds its row's context, the prefix weight with which that state was entered.
A matrix is a range of cells, grouped by row, and products are formed row by row (Gustavson 1978).
Only the states that the word reaches are touched, and each cell has its own exponent.

A call multiplies by C and leaves the product on the stack, keyed by port: a pair of a target and
a pushed symbol. The return multiplies that by the frame's matrix, and then by R.

A step writes above the live cells and moves its result down when it is whole. So a step that runs
out of room has changed nothing, and can be taken again in a larger array.
"""

import math
from typing import Any, NamedTuple

from onps.automata.runtime.jit import Kernel, helper
from onps.automata.runtime.wide import (
    Wide,
    load,
    log_ratio,
    magnitude,
    one,
    plus,
    signed_log,
    store,
    times,
)

VALUE, CONTEXT = 0, 4  # the columns of `Workspace.numbers`
ROW, KEY, LEVEL = 0, 1, 2  # the columns of `Workspace.tags`
BASE, TOP, DEPTH, WORK = (
    0,
    1,
    2,
    3,
)  # `Workspace.marks`; the open frame is the cells from BASE to TOP
READ, DEAD, FULL = 0, 1, 2  # how a step ends
_GROUPED = -1  # in place of a code: the keys are already groups of moves


class Moves(NamedTuple):
    """Arcs in groups that share a source, a code and, for returns, a popped symbol."""

    first_group: Any  # by state
    labels: Any  # by group: code * tops + popped symbol, ascending within a state
    first_move: Any  # by group
    targets: Any  # by move: a state, or for a call a port
    weights: Any  # by move
    ports: Any  # by port: the state and the pushed symbol
    tops: int
    first_return: int
    first_internal: int
    start: int
    end: int
    best: bool
    cancels: bool


class Workspace(NamedTuple):
    """The stack. Its last cell takes what does not fit, and is never read."""

    numbers: Any
    tags: Any
    marks: Any
    # Where the cell with a key, and the first cell of a row, were last seen. They are checked
    # against the tags, so they never need clearing (Briggs and Torczon 1993).
    by_key: Any
    by_row: Any


@helper
def _group(moves: Moves, state: int, label: int) -> int:
    """The group of moves from a state with this label, or -1."""
    low, count = moves.first_group[state], moves.first_group[state + 1] - moves.first_group[state]
    while count > 1:
        half = count >> 1
        low += half * (moves.labels[low + half] <= label)
        count -= half
    return low if count and moves.labels[low] == label else -1


@helper
def _deposit(
    cells: Workspace, start: int, top: int, like: int, key: int, term: Wide, best: bool
) -> int:
    """Adds a term to the matrix from `start` to `top`, in the row of the cell `like`."""
    numbers, tags = cells.numbers, cells.tags
    cells.marks[WORK] += 1
    at = cells.by_key[key]
    if start <= at < top and tags[at, KEY] == key and tags[at, ROW] == tags[like, ROW]:
        store(numbers, at, VALUE, plus(load(numbers, at, VALUE), term, best))
        return top
    cells.by_key[key] = top
    tags[top, ROW], tags[top, KEY] = tags[like, ROW], key
    store(numbers, top, VALUE, term)
    store(numbers, top, CONTEXT, load(numbers, like, CONTEXT))
    return min(top + 1, len(tags) - 1)


@helper
def _follow(moves: Moves, cells: Workspace, low: int, start: int, code: int) -> int:
    """Writes the product of the matrix from `low` to `start` and a code's; gives its end."""
    top = start
    for cell in range(low, start):
        key = cells.tags[cell, KEY]
        group = key if code == _GROUPED else _group(moves, key, code * moves.tops)
        if group >= 0:
            value = load(cells.numbers, cell, VALUE)
            for move in range(moves.first_move[group], moves.first_move[group + 1]):
                term = times(value, load(moves.weights, move, 0), moves.best)
                top = _deposit(cells, start, top, cell, moves.targets[move], term, moves.best)
    return top


@helper
def share(numbers: Any, cell: int, best: bool) -> Wide:
    """A cell's part of the prefix weight."""
    return times(load(numbers, cell, CONTEXT), magnitude(load(numbers, cell, VALUE), best), best)


@helper
def _open(moves: Moves, cells: Workspace, low: int, start: int) -> int:
    """Writes the identity on the states that the ports from `low` to `start` enter."""
    numbers, tags, top = cells.numbers, cells.tags, start
    for cell in range(low, start):
        state = moves.ports[tags[cell, KEY], 0]
        context = share(numbers, cell, moves.best)
        at = cells.by_key[state]
        if start <= at < top and tags[at, KEY] == state:
            context = plus(load(numbers, at, CONTEXT), context, moves.best)
        else:
            at, top = top, min(top + 1, len(tags) - 1)
            cells.by_key[state] = at
            tags[at, ROW] = tags[at, KEY] = state
            store(numbers, at, VALUE, one(moves.best))
        store(numbers, at, CONTEXT, context)
    return top


@helper
def _close(moves: Moves, cells: Workspace, low: int, base: int, start: int, code: int) -> int:
    """Writes the saved matrix, from `low` to `base`, times the frame's, keyed by return moves."""
    numbers, tags, top = cells.numbers, cells.tags, start
    for cell in range(start - 1, base - 1, -1):
        cells.by_row[tags[cell, ROW]] = cell
    for cell in range(low, base):
        port = tags[cell, KEY]
        state, label = moves.ports[port, 0], code * moves.tops + moves.ports[port, 1]
        inner = cells.by_row[state]
        while base <= inner < start and tags[inner, ROW] == state:
            group = _group(moves, tags[inner, KEY], label)
            if group >= 0:
                term = times(load(numbers, cell, VALUE), load(numbers, inner, VALUE), moves.best)
                top = _deposit(cells, start, top, cell, group, term, moves.best)
            inner += 1
    return top


@helper
def _settle(cells: Workspace, low: int, high: int, to: int, level: int) -> int:
    """Moves the matrix from `low` to `high` down, and makes it the open frame."""
    for cell in range(high - low):
        store(cells.numbers, to + cell, VALUE, load(cells.numbers, low + cell, VALUE))
        store(cells.numbers, to + cell, CONTEXT, load(cells.numbers, low + cell, CONTEXT))
        cells.tags[to + cell, ROW] = cells.tags[low + cell, ROW]
        cells.tags[to + cell, KEY] = cells.tags[low + cell, KEY]
        cells.tags[to + cell, LEVEL] = level
    cells.marks[BASE], cells.marks[TOP], cells.marks[DEPTH] = to, to + high - low, level
    return to + high - low


@helper
def _step(moves: Moves, cells: Workspace, code: int) -> int:
    base, start, depth = cells.marks[BASE], cells.marks[TOP], cells.marks[DEPTH]
    low, is_call = base, code < moves.first_return
    if not is_call and code < moves.first_internal:
        depth -= 1
        while base and cells.tags[base - 1, LEVEL] == depth:
            base -= 1
        low, start, code = start, _close(moves, cells, base, low, start, code), _GROUPED
    middle = _follow(moves, cells, low, start, code)
    top = _open(moves, cells, start, middle) if is_call else middle
    if top == len(cells.tags) - 1:
        return FULL
    if top == start:
        return DEAD
    base = _settle(cells, start, middle, base, depth)
    if is_call:
        _settle(cells, middle, top, base, depth + 1)
    return READ


@helper
def prefix_weight(cells: Workspace, best: bool) -> Wide:
    total = share(cells.numbers, cells.marks[BASE], best)
    for cell in range(cells.marks[BASE] + 1, cells.marks[TOP]):
        total = plus(total, share(cells.numbers, cell, best), best)
    return total


@helper
def reset(cells: Workspace, best: bool) -> None:
    """One run of weight one in state 0, from which the code `start` leads to the initial states."""
    cells.marks[BASE] = cells.marks[DEPTH] = cells.marks[WORK] = 0
    cells.marks[TOP] = 1
    cells.tags[0, ROW] = cells.tags[0, KEY] = cells.tags[0, LEVEL] = 0
    store(cells.numbers, 0, VALUE, one(best))
    store(cells.numbers, 0, CONTEXT, one(best))


@helper
def read(
    moves: Moves, cells: Workspace, codes: Any, surprisals: Any, prefix: Any, effort: int
) -> tuple[int, int]:
    """Reads codes until the effort is spent. Gives their number, and how the last step ended."""
    limit = cells.marks[WORK] + effort
    for position in range(len(codes)):
        if cells.marks[WORK] > limit:
            return position, READ
        outcome = _step(moves, cells, int(codes[position]))
        if outcome != READ:
            return position, outcome
        weight = prefix_weight(cells, moves.best)
        surprisals[position] = log_ratio(load(prefix, 0, 0), weight, moves.best)
        store(prefix, 0, 0, weight)
    return len(codes), READ


advance = Kernel(read)


@Kernel
def evaluate(
    moves: Moves, cells: Workspace, batch: Any, words: Any, results: Any, effort: int
) -> tuple[int, int]:
    """Weighs words until the effort is spent. Gives their number, and how the last step ended."""
    (codes, offsets), (signs, logs, work) = batch, results
    for done in range(len(words)):
        word, outcome = words[done], READ
        first, last = offsets[word], offsets[word + 1]
        reset(cells, moves.best)
        for position in range(first - 1, last + 1):
            if cells.marks[WORK] > effort:
                return done, READ
            code = moves.start if position < first else moves.end
            outcome = _step(
                moves, cells, int(codes[position]) if first <= position < last else code
            )
            if outcome != READ:
                break
        if outcome == FULL:
            return done, FULL
        effort -= cells.marks[WORK]
        work[done] = cells.marks[WORK]
        signs[word], logs[word] = 0, -math.inf
        if outcome == READ and not cells.marks[DEPTH]:
            total = load(cells.numbers, 0, VALUE)
            signs[word], logs[word] = signed_log(total, work[done], moves.best, moves.cancels)
    return len(words), READ
