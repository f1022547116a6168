"""The passes for any machine, in logarithms, over the runs that exist.

The forward pass is `core.forward`'s step, and writes down each product that it adds to a sum. The
backward pass reads that tape from its end, and divides each sum's share of the word's weight among
its terms. Shares are at most 1 and weights are logarithms, so nothing that matters underflows.

Sums are *nodes*. The first nodes are the arcs themselves, whose shares are then their expected
counts. Any other has a row, which is the *door* by which its frame was entered (the target of a
call with the symbol that it pushed), and a column, which is a state or, just after a call, a door.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from onps.automata.errors import LimitError
from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Indices
from onps.automata.runtime.jit import Kernel, helper

MAX_TAPE = 2**26
"""The most products that one word may take. Each needs 36 bytes."""


class _Moves(NamedTuple):
    """The arcs, sorted by source and label."""

    firsts: Indices
    labels: Indices
    arcs: Indices
    columns: Indices
    door_states: Indices
    door_tops: Indices
    tops: int
    first_return: int
    first_internal: int
    start: int


class _Tape(NamedTuple):
    logs: Any
    shares: Any
    rows: Any
    columns: Any
    sums: Any
    lefts: Any
    rights: Any
    """Product i is of the nodes `lefts[i]` and `rights[i]`, and was added to `sums[i]`."""
    slots: Any
    """For each column, where its node in the row being written may be."""
    door_nodes: Any
    """For each door, where its row may begin."""
    frames: Any
    used: Any
    """The numbers of nodes and of products."""


class TapeEngine:
    def __init__(self, arcs: Arcs) -> None:
        calls = arcs.code < arcs.first_return
        keys = (arcs.target * arcs.tops + arcs.top)[calls]
        doors, entered = np.unique(keys, return_inverse=True)
        columns = arcs.target.copy()
        columns[calls] = entered + 1
        states, tops = np.divmod(np.append(0, doors), arcs.tops)
        order = np.lexsort((arcs.labels, arcs.source))
        firsts = np.searchsorted(arcs.source[order], np.arange(arcs.states + 1))
        sizes = arcs.tops, arcs.first_return, arcs.first_internal, arcs.start
        self.moves = _Moves(firsts, arcs.labels[order], order, columns[order], states, tops, *sizes)
        self.steps_a_symbol = 4 + 4 * len(order) // (arcs.unknown + 1)

    def run(
        self, weights: Floats, batch: Batch, words: Indices, factors: Floats, logs: Floats
    ) -> tuple[Floats, Indices]:
        """Sets `logs` for these words. Gives their counts, and how many symbols some run reads."""
        lengths, arcs = batch.lengths[words], len(weights)
        longest, read = int(lengths.max(initial=0)), np.zeros(len(batch), np.int64)
        kernel = _passes.sized(int(lengths.sum() + 2 * len(words)) * self.steps_a_symbol)
        counts, room, done = np.zeros(arcs), min(4 * longest + 1024, MAX_TAPE), 0
        width = max(len(self.moves.firsts), len(self.moves.door_tops))
        while True:
            nodes = arcs + room + 1
            tape = _Tape(
                *(np.zeros(nodes) for _ in range(2)),
                *(np.zeros(size, np.int32) for size in (nodes, nodes, room, room, room)),
                *(np.zeros(size, np.int64) for size in (width, width, 2 * longest + 2, 2)),
            )
            tape.logs[:arcs] = weights
            text = batch.codes, batch.offsets, words[done:]
            done += kernel(self.moves, tape, *text, factors, logs, read)
            counts += tape.shares[:arcs]
            if done == len(words):
                return counts, read
            if room == MAX_TAPE:
                raise LimitError(
                    f"the runs of a word of {lengths[done]:,} symbols take more than the limit of "
                    f"{MAX_TAPE:,} products"
                )
            room = min(4 * room, MAX_TAPE)


@helper
def _add_product(tape: Any, row_start: int, row: int, column: int, left: int, right: int) -> None:
    """Adds to a cell of the row that is being written. A full tape takes nothing more."""
    nodes, products = tape.used[0], tape.used[1]
    term = tape.logs[left] + tape.logs[right]
    if products < len(tape.sums) and term > -math.inf:
        node = tape.slots[column]
        if row_start <= node < nodes and tape.columns[node] == column:
            old = tape.logs[node]
            tape.logs[node] = max(old, term) + math.log1p(math.exp(-abs(old - term)))
        else:
            node = tape.slots[column] = nodes
            tape.logs[node], tape.shares[node] = term, 0.0
            tape.rows[node], tape.columns[node] = row, column
            tape.used[0] = nodes + 1
        tape.sums[products], tape.lefts[products], tape.rights[products] = node, left, right
        tape.used[1] = products + 1


@helper
def _advance(moves: Any, tape: Any, first: int, last: int, code: int) -> None:
    """Takes the nodes from `first` to `last` along the arcs on one code."""
    pops = moves.first_return <= code < moves.first_internal
    row, row_start = -1, 0
    for node in range(first, last):
        if tape.rows[node] != row:
            row, row_start = tape.rows[node], tape.used[0]
            tape.door_nodes[row] = row_start
        label = code * moves.tops + (moves.door_tops[row] if pops else 0)
        low, end = moves.firsts[tape.columns[node]], moves.firsts[tape.columns[node] + 1]
        high = end
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if moves.labels[middle] < label else (low, middle)
        while low < end and moves.labels[low] == label:
            _add_product(tape, row_start, row, moves.columns[low], node, moves.arcs[low])
            low += 1


@helper
def _enter(moves: Any, tape: Any, first: int, last: int) -> None:
    """Begins a row, with the weight one, for each door that these callers reach."""
    one = len(moves.arcs)
    for caller in range(first, last):
        door, nodes = tape.columns[caller], tape.used[0]
        node = tape.door_nodes[door]
        if not (last <= node < nodes and tape.rows[node] == door):
            tape.door_nodes[door] = nodes
            _add_product(tape, nodes, door, moves.door_states[door], one, one)


@helper
def _leave(tape: Any, callers: int, callers_end: int, first: int, last: int) -> None:
    """Joins each caller to the ways, from `first` to `last`, in which its door's frame ends."""
    row, row_start = -1, 0
    for caller in range(callers, callers_end):
        if tape.rows[caller] != row:
            row, row_start = tape.rows[caller], tape.used[0]
        door = tape.columns[caller]
        node = tape.door_nodes[door]
        while first <= node < last and tape.rows[node] == door:
            _add_product(tape, row_start, row, tape.columns[node], caller, node)
            node += 1


@Kernel
def _passes(
    moves: Any, tape: Any, codes: Any, offsets: Any, words: Any, factors: Any, logs: Any, read: Any
) -> int:
    """Gives the number of words that were done before the tape was full."""
    one = len(moves.arcs)  # this node has the logarithm 0, the outermost row, 0, and the column 0
    for done in range(len(words)):
        word = words[done]
        begin, end = offsets[word], offsets[word + 1]
        tape.used[0], tape.used[1] = one + 1, 0
        first, last, depth = one, one + 1, 0
        for position in range(begin - 1, end + 1):
            if begin <= position < end:
                code = int(codes[position])
            else:
                code = moves.start + (position == end)
            if code <= moves.start or depth == 0:
                _advance(moves, tape, first, last, code)
            first, last = last, tape.used[0]
            if first == last:
                read[word] = max(position - begin, 0)
                break
            if code < moves.first_return:
                tape.frames[depth], tape.frames[depth + 1] = first, last
                depth += 2
                _enter(moves, tape, first, last)
                first, last = last, tape.used[0]
            elif code < moves.first_internal:
                depth -= 2
                _leave(tape, tape.frames[depth], tape.frames[depth + 1], first, last)
                first, last = last, tape.used[0]
        if tape.used[1] == len(tape.sums):
            return done
        logs[word] = tape.logs[first] if first < last else -math.inf
        if first < last:
            tape.shares[first] = factors[word]
            for product in range(tape.used[1] - 1, -1, -1):
                node, left, right = tape.sums[product], tape.lefts[product], tape.rights[product]
                gap = tape.logs[left] + tape.logs[right] - tape.logs[node]
                share = tape.shares[node] * math.exp(gap)
                tape.shares[left] += share
                tape.shares[right] += share
    return len(words)
