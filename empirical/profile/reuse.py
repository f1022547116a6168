"""What a sequence of names asks of any registers. These look ahead, so no predictor uses them."""

import heapq

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.jit import allocating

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


@allocating()
def slots_needed(following: _Integers) -> _Integers:
    """For each repeat, the fewest LRU slots that still hold its name.

    This is the stack distance of Mattson, Gecsei, Slutz and Traiger (1970), in O(n log n): read
    backwards, a Fenwick tree marks the first coming mention of each name.
    """
    size = len(following)
    tree = np.zeros(size + 1, np.int64)
    needed = np.zeros(size, np.int64)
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
    return needed[following < size]


@allocating()
def optimal_hits(following: _Integers, slots: int) -> int:
    """The repeats that are held if each eviction takes the name needed last (Belady, 1966).

    No order that admits every name does better. The cost is O(n log n).
    """
    size = len(following)
    held = np.zeros(size, np.bool_)  # by the time at which the name is next needed
    farthest = [0]
    hits = filled = 0
    for t in range(size):
        if held[t]:
            hits += 1
            filled -= 1
        elif filled == slots:
            held[-heapq.heappop(farthest)] = False
            filled -= 1
        if following[t] < size:
            held[following[t]] = True
            heapq.heappush(farthest, -following[t])
            filled += 1
    return hits
