"""Counting steps by their path and history, in an automaton that grows as it meets them.

One hash table holds a trie. Its branches from node 0 spell contexts, a path and then a history.
A context's own branches are its arcs, each of which knows the contexts that it leads to.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.core.naming import Numbering
from onps.automata.errors import LimitError
from onps.automata.fitted.counts import EDGE, CountTable, Order
from onps.automata.runtime.batch import grown
from onps.automata.runtime.hashing import FREE, SECOND, SHIFT, bucket_of, buckets_for, find, key_of
from onps.automata.runtime.jit import Kernel, helper
from onps.empirical.blocks.steps import CALL, ENTER, RETURN, SORTED, STOP
from onps.formal.registers.chunks import Derived

MAX_SYMBOLS = 1_000_000
"""The most distinct calls and internals in a model."""

MAX_COUNTS = 5_000_000
"""The most distinct triples of path, history and next symbol."""

_DEPTH, _NODES, _ARCS = range(3)  # the registers
_NO_KEY = key_of((1 << 30) - 1, 0)  # that of node 0


def check_size(symbols: int, counts: int) -> None:
    if symbols > MAX_SYMBOLS:
        raise LimitError(f"the input has more than the limit of {MAX_SYMBOLS:,} distinct symbols")
    if counts > MAX_COUNTS:
        raise LimitError(
            f"the model needs more than the limit of {MAX_COUNTS:,} counts; "
            "fewer --siblings need fewer"
        )


class _Trie(NamedTuple):
    buckets: NDArray[np.int32]
    # By node:
    keys: NDArray[np.int64]
    target: NDArray[np.uint32]
    child: NDArray[np.uint32]
    row: NDArray[np.int64]
    """Room for one context's symbols."""
    path: int
    """How many of those are its path."""


class Walk:
    """A position in a document: the contexts that its open frames return to, and its own."""

    def __init__(self, start: int) -> None:
        self.stack, self.depth = np.array([start], np.uint32), 0
        self.numbers = Derived(np.int64)
        """The counter's number for each symbol of the steps, or -1."""


class StepCounter:
    """Gives each step the number of its arc. The caller adds those up, and asks for the `table`."""

    def __init__(self, order: Order) -> None:
        self.order, self.symbols = order, Numbering([EDGE])
        self.registers = np.array([0, 1, 0], np.int64)
        nodes, row = np.zeros(1, np.uint32), np.zeros(order.path + order.siblings, np.int64)
        keys = np.array([_NO_KEY], np.int64)
        self.trie = _Trie(buckets_for(keys), keys, nodes, nodes, row, order.path)
        self._grow()
        self.start: int = _first_context.interpreted(self.trie, self.registers)

    def __len__(self) -> int:
        """A bound on the numbers of the arcs."""
        return int(self.registers[_NODES])

    def _grow(self) -> None:
        _, keys, target, child, row, path = self.trie
        size = max(4 * len(keys) + 3, (1 << 10) - 1)
        by_node = grown(keys, size), grown(target, size), grown(child, size)
        self.trie = _Trie(buckets_for(keys[: len(self)], size), *by_node, row, path)

    def arcs(self, steps: NDArray[np.uint32], symbols: Sequence[str], walk: Walk) -> NDArray[Any]:
        """The arc of each step. A return must have an open frame."""
        numbers = walk.numbers.of(self._marker, symbols)
        walk.stack = grown(walk.stack, walk.depth + len(steps) + 1)
        arcs, done, registers = np.empty(len(steps), np.int64), 0, self.registers
        registers[_DEPTH] = walk.depth
        while True:
            state = self.trie, registers, walk.stack, self.start
            done = _follow.sized(len(steps) - done)(steps, done, numbers, *state, arcs)
            if done == len(steps):
                break
            if numbers[steps[done] >> 3] < 0:
                self._number_all(steps[done:], symbols, numbers)
            else:
                self._grow()
        walk.depth = int(registers[_DEPTH])
        check_size(0, int(registers[_ARCS]))
        return arcs

    def _marker(self, symbol: str) -> int:
        return self.symbols.get(symbol, -1)

    def _number_all(self, steps: NDArray[Any], symbols: Sequence[str], numbers: Any) -> None:
        """Symbols get numbers only once a step has them, which the keys of a map never do."""
        used = np.flatnonzero(np.bincount(steps >> 3))
        for code in used[numbers[used] < 0].tolist():
            numbers[code] = self.symbols[symbols[code]]
        check_size(len(self.symbols) - 1, 0)

    def table(self, times: NDArray[np.int64], plain: bool) -> CountTable:
        """The counts, given how often each arc was taken."""
        keys, nodes = self.trie.keys, np.flatnonzero(times)
        nodes = nodes[keys[nodes] & 7 != ENTER]
        columns, above = [(keys[nodes] & SECOND) >> 3], keys[nodes] >> SHIFT
        for _ in self.trie.row:
            columns.append(keys[above] & SECOND)
            above = keys[above] >> SHIFT
        rows = np.stack(columns[::-1], axis=1)
        return CountTable.of(self.order, plain, self.symbols.things, rows, times[nodes])


def added(times: NDArray[np.int64], arcs: NDArray[Any], each: Any = 1) -> NDArray[np.int64]:
    """`times`, grown if need be, with so many more for each of these arcs."""
    if len(arcs) and (size := int(arcs.max()) + 1) > len(times):
        times = np.append(times, np.zeros(2 * size - len(times), np.int64))
    np.add.at(times, arcs, each)
    return times


@helper
def _branch(trie: _Trie, registers: Any, node: int, symbol: int) -> int:
    """The node that a symbol leads to, which is added if it is new."""
    bucket = bucket_of(trie.buckets, trie.keys, node, symbol)
    if trie.buckets[bucket] == FREE:
        trie.buckets[bucket] = registers[_NODES]
        trie.keys[registers[_NODES]] = key_of(node, symbol)
        registers[_NODES] += 1
    return int(trie.buckets[bucket])


@helper
def _shifted(trie: _Trie, registers: Any, symbol: int, opens: bool) -> int:
    """The context in `row`, with this symbol as its last sibling, or in the frame that it opens."""
    node, last = 0, (trie.path if opens else len(trie.row)) - 1
    for column in range(len(trie.row)):
        if column >= last:
            next_symbol = symbol if column == last else 0
        else:
            next_symbol = trie.row[column + (opens or column >= trie.path)]
        node = _branch(trie, registers, node, next_symbol)
    return node


@Kernel
def _first_context(trie: _Trie, registers: Any) -> int:
    return _shifted(trie, registers, 0, False)


@Kernel
def _follow(
    steps: Any,
    done: int,
    numbers: Any,
    trie: _Trie,
    registers: Any,
    stack: Any,
    start: int,
    arcs: Any,
) -> int:
    """Writes arcs up to a symbol with no number, or a full trie. Gives how far it got."""
    depth = int(registers[_DEPTH])
    state = int(stack[depth])
    while done < len(steps):
        symbol, move = numbers[steps[done] >> 3], steps[done] & 7
        if symbol < 0:
            break
        arc = find(trie.buckets, trie.keys, state, 8 * symbol + move)
        if arc == FREE:
            if registers[_NODES] + 2 * len(trie.row) >= len(trie.keys):
                break
            arc, node = _branch(trie, registers, state, 8 * symbol + move), state
            registers[_ARCS] += move != ENTER
            for column in range(len(trie.row) - 1, -1, -1):
                trie.row[column], node = trie.keys[node] & SECOND, trie.keys[node] >> SHIFT
            is_read = move <= SORTED
            trie.target[arc] = _shifted(trie, registers, symbol, False) if is_read else state
            if move == CALL or move == ENTER:  # noqa: SIM109
                trie.child[arc] = _shifted(trie, registers, symbol, True)
        arcs[done], state = arc, int(trie.target[arc])
        if move == CALL or move == ENTER:  # noqa: SIM109
            stack[depth] = state
            state, depth = int(trie.child[arc]), depth + 1
        elif move == RETURN:
            depth -= 1
            state = int(stack[depth])
        elif move == STOP:
            state, depth = start, 0
        done += 1
    stack[depth], registers[_DEPTH] = state, depth
    return done
