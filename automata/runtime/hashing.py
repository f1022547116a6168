"""Hash tables for kernels, from pairs of numbers to their places in a list of `keys`.

A bucket holds a place or `FREE`, and collisions go to the next bucket. The arithmetic stays within
63 bits, so Python, NumPy and native code agree.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.jit import helper

FREE = -1
SHIFT = 28
"""A pair's key is its first number, below 2^30, times 2^SHIFT, plus its second."""
SECOND = (1 << SHIFT) - 1


@helper
def key_of(first: Any, second: Any) -> Any:
    return first << SHIFT | second


@helper
def home(first: Any, second: Any) -> Any:
    """The first bucket to try, before it is cut to the table's size."""
    return (first * 0x9E3779B1 + second * 0x85EBCA6B) >> 15


@helper
def bucket_of(buckets: NDArray[np.int32], keys: NDArray[np.int64], first: int, second: int) -> int:
    """The bucket that holds the pair's place, or else the free one where that belongs."""
    mask, key = len(buckets) - 1, key_of(first, second)
    bucket: int = home(first, second) & mask
    while buckets[bucket] != FREE and keys[buckets[bucket]] != key:
        bucket = (bucket + 1) & mask
    return bucket


@helper
def find(buckets: NDArray[np.int32], keys: NDArray[np.int64], first: int, second: int) -> int:
    """The place of the pair, or `FREE`."""
    return int(buckets[bucket_of(buckets, keys, first, second)])


def buckets_for(keys: NDArray[np.int64], room: int = 0) -> NDArray[np.int32]:
    """The table of these distinct keys, which is at most a quarter full with `room` keys."""
    buckets = np.full(4 << max(len(keys), room).bit_length(), FREE, np.int32)
    waiting, tried = np.arange(len(keys)), home(keys >> SHIFT, keys & SECOND)
    while len(waiting):
        tried &= len(buckets) - 1
        is_free = buckets[tried] == FREE
        buckets[tried[is_free]] = waiting[is_free]  # of several that want a bucket, one gets it
        has_lost = buckets[tried] != waiting
        waiting, tried = waiting[has_lost], tried[has_lost] + 1
    return buckets
