"""The arrays on which the search runs: the two machines' moves, and its own memory."""

from typing import Any, NamedTuple

import numpy as np

from onps.automata.core.machine import Machine
from onps.automata.words import Alphabet

IntegerArray = Any
"""A NumPy array of integers. In the interpreter it is a memoryview or a list."""

MEMBERS_PER_UNIT = 16
SET_WORDS = 6
"""The machine words in the bit set that stands for a set in a first test of inclusion."""
_CACHE_ROWS = 1 << 17
_ITEM_COLUMNS = 10


class SortedMoves(NamedTuple):
    """A machine's transitions, sorted by source and then by `key`."""

    first: IntegerArray
    """For each state, the position of its first move. One more entry ends the last state's."""
    key: IntegerArray
    symbol: IntegerArray
    target: IntegerArray
    top: IntegerArray
    initial: IntegerArray
    is_final: IntegerArray


class Problem(NamedTuple):
    """Is the left machine included in the right? Symbols are numbered as in their joint alphabet.

    A left move's key is the stack symbol that it pops, or 0. A right move's key is its symbol, and
    the `top` of a right call is the position of its target and stack symbol among the `frames`.
    """

    left: SortedMoves
    right: SortedMoves
    frames: IntegerArray
    """Each state that a right call enters, times `tops`, plus the symbol it pushes; sorted."""
    tops: int


def problem_of(left: Machine, right: Machine, alphabet: Alphabet) -> Problem:
    moves, tops = _moves(right, alphabet, by_symbol=True), len(right.stack_symbols) + 1
    calls = moves.symbol < len(alphabet.calls)
    pushed = moves.target[calls].astype(np.int64) * tops + moves.top[calls]
    frames, moves.top[calls] = np.unique(pushed, return_inverse=True)
    return Problem(_moves(left, alphabet, by_symbol=False), moves, frames, tops)


def _moves(machine: Machine, alphabet: Alphabet, by_symbol: bool) -> SortedMoves:
    source, symbol, target, _, top = (np.array(c, np.int32) for c in machine.transitions.columns)
    symbol = np.array([alphabet.index[s] for s in machine.alphabet.symbols], np.int32)[symbol]
    key = symbol if by_symbol else top * (symbol >= len(alphabet.calls))
    order = np.argsort(source.astype(np.int64) << 32 | key, kind="stable")
    size, index = len(machine.states), machine.index
    first, is_final = np.zeros(size + 1, np.int64), np.zeros(size, np.int8)
    np.cumsum(np.bincount(source, minlength=size), out=first[1:])
    is_final[[index[state] for state in machine.final]] = 1
    initial = np.array([index[state] for state in machine.initial], np.int64)
    return SortedMoves(
        first, key[order], symbol[order], target[order], top[order], initial, is_final
    )


class SearchMemory(NamedTuple):
    """What one search stores. Row 0 of `items`, `sets` and `table` is unused, so 0 means none."""

    items: IntegerArray
    length: IntegerArray
    """For each item, the length of its word."""
    rank: IntegerArray
    """For each item, its place in the queue: the lowest is settled first."""
    queue: IntegerArray
    """A binary heap of items."""
    steps: IntegerArray
    """The derivations that wait to be tried."""
    sets: IntegerArray
    members: IntegerArray
    table: IntegerArray
    """A hash table whose rows hold two keys and two values."""
    cache: IntegerArray
    """The sets that recent derivations gave. A new row replaces an old one."""
    seen: IntegerArray
    """For each right state, when it was last put into a set."""
    counts: IntegerArray


def memory_for(problem: Problem, units: int, long_words: bool) -> SearchMemory:
    """Room for so many items. With `long_words`, lengths are Python's unbounded integers."""
    rows = 1 << (2 * units + 8).bit_length()
    length, rank = ([0] * units if long_words else np.empty(units, np.int64) for _ in range(2))
    return SearchMemory(
        items=np.zeros((units, _ITEM_COLUMNS), np.int32),
        length=length,
        rank=rank,
        queue=np.empty(units, np.int32),
        steps=np.empty((units, 4), np.int32),
        sets=np.zeros((units, 2 + SET_WORDS), np.int64),
        members=np.empty(MEMBERS_PER_UNIT * units, np.int64),
        table=np.zeros((rows, 4), np.int64),
        cache=np.zeros((min(rows // 4, _CACHE_ROWS), 3), np.int64),
        seen=np.zeros(len(problem.right.first), np.int64),
        counts=np.zeros(8, np.int64),
    )
