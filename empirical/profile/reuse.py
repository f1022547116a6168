"""What a sequence of names asks of any registers. These look ahead, so no predictor uses them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.jit import Kernel, helper

_Integers = NDArray[np.int64]


def next_uses(names: NDArray[np.integer]) -> _Integers:
    """For each position, where its name comes next, or the length if it never does.

    >>> next_uses(np.array([7, 4, 7])).tolist()
    [2, 3, 3]
    """
    order = np.argsort(names, kind="stable")
    again = names[order[1:]] == names[order[:-1]]
    following = np.full(len(names), len(names), np.int64)
    following[order[:-1][again]] = order[1:][again]
    return following


def live_counts(following: _Integers) -> _Integers:
    """After each mention, how many entities have been mentioned and will be again."""
    change = (following < len(following)).astype(np.int64)
    change[following[following < len(following)]] -= 1
    return np.cumsum(change)


def slots_needed(following: _Integers) -> _Integers:
    """For each repeat, the fewest LRU slots that still hold its name.

    This is the stack distance of Mattson, Gecsei, Slutz and Traiger (1970), in O(n log n): read
    backwards, a Fenwick tree marks the first coming mention of each name.
    """
    size = len(following)
    needed = np.zeros(size, np.int64)
    _stack_distances.sized(4 * size)(following, np.zeros(size + 1, np.int64), needed)
    return needed[following < size]


@Kernel
def _stack_distances(following: Any, tree: Any, needed: Any) -> None:
    size = len(following)
    for t in range(size - 1, -1, -1):
        i = following[t] + 1 if following[t] < size else 0
        while i:
            needed[t] += tree[i]
            i &= i - 1
        for position, change in ((following[t], -1), (t, 1)):
            i = position + 1
            while i <= size:
                tree[i] += change
                i += i & -i


def optimal_hits(following: _Integers, slots: int) -> int:
    """The repeats that are held if each eviction takes the name needed last (Belady, 1966).

    No order that admits every name does better. The cost is O(n log n).
    """
    size = len(following)
    held, heap = np.zeros(size, np.bool_), np.empty(size, np.int64)
    return int(_optimal_hits.sized(size)(following, slots, held, heap))


@Kernel
def _optimal_hits(following: Any, slots: int, held: Any, heap: Any) -> int:
    """`held` is by the time at which a name is next needed. The heap has the latest on top."""
    size = len(following)
    hits = filled = count = 0
    for t in range(size):
        if held[t]:
            hits += 1
            filled -= 1
        elif filled == slots:
            held[heap[0]] = False
            filled, count = filled - 1, count - 1
            _sink(heap, count, heap[count])
        if following[t] < size:
            held[following[t]] = True
            _raise(heap, count, following[t])
            filled, count = filled + 1, count + 1
    return hits


@helper
def _raise(heap: Any, at: int, time: int) -> None:
    """Puts a time in the free place `at`, or as far above it as it belongs."""
    while at and heap[(at - 1) >> 1] < time:
        heap[at] = heap[(at - 1) >> 1]
        at = (at - 1) >> 1
    heap[at] = time


@helper
def _sink(heap: Any, count: int, time: int) -> None:
    """Replaces the top of a heap of `count` times."""
    at = 0
    while 2 * at + 1 < count:
        child = 2 * at + 1
        if child + 1 < count and heap[child + 1] > heap[child]:
            child += 1
        heap[at], at = heap[child], child
    _raise(heap, at, time)
