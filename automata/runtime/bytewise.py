"""Reading text many bytes at a time in kernels, and numbering its distinct pieces.

The text is an array of bytes that is followed by `PADDING`, since a read may pass its end.
"""

import re
from collections.abc import Callable
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.jit import Kernel, helper, intrinsic

_WIDTH = 32
PADDING = bytes(_WIDTH)
Bytes = NDArray[np.uint8]


def padded(*parts: bytes) -> Bytes:
    return np.frombuffer(b"".join([*parts, PADDING]), np.uint8)


def _load(context: Any, builder: Any, signature: Any, values: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    pointer = builder.bitcast(builder.gep(data, [values[1]]), kind.as_pointer())
    return builder.load(pointer, align=1, typ=kind)


def _word_at(data: Any, position: int) -> int:
    return int.from_bytes(data[position : position + 8], "little", signed=True)


@partial(intrinsic, interpreted=_word_at)
def word_at(typing: Any, data: Any, position: Any) -> Any:
    """The eight bytes from this position, as a little-endian integer."""
    from llvmlite import ir
    from numba import types

    return types.int64(data, types.int64), partial(_load, kind=ir.IntType(64))


def _run_before(pattern: bytes, *tests: tuple[str, str]) -> Callable[[Bytes, int], int]:
    """The function that counts the bytes, up to `_WIDTH`, before the first that passes a test.

    The pattern matches those same bytes. The tests compare signed bytes.
    """
    search = re.compile(pattern).search

    def interpreted(data: Any, position: int) -> int:
        found = search(data, position, position + _WIDTH)
        return found.start() - position if found else _WIDTH

    def run_before(typing: Any, data: Any, position: Any) -> Any:
        from llvmlite import ir
        from numba import types

        vector = ir.VectorType(ir.IntType(8), _WIDTH)

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            text = _load(context, builder, signature, values, vector)
            passed = (builder.icmp_signed(x, text, vector([ord(y)] * _WIDTH)) for x, y in tests)
            bits = builder.bitcast(reduce(builder.or_, passed), ir.IntType(_WIDTH))
            return builder.zext(builder.cttz(bits, ir.IntType(1)(0)), ir.IntType(64))

        return types.int64(data, types.int64), generate

    return intrinsic(run_before, interpreted)


_plain_run = _run_before(rb'["\\\x00-\x1f\x80-\xff]', ("==", '"'), ("==", "\\"), ("<", " "))
_line_run = _run_before(rb"\n", ("==", "\n"))


@helper
def end_of_plain(data: Bytes, position: int) -> int:
    """The first position from this one with a quote, a backslash, a control or a non-ASCII byte."""
    run = _plain_run(data, position)
    while run == _WIDTH:
        position += _WIDTH
        run = _plain_run(data, position)
    return position + run


@helper
def end_of_line(data: Bytes, position: int) -> int:
    """The first position from this one with a line feed, of which there must be one."""
    run = _line_run(data, position)
    while run == _WIDTH:
        position += _WIDTH
        run = _line_run(data, position)
    return position + run


class Spellings(NamedTuple):
    """A hash table that numbers strings of bytes from 0."""

    buckets: NDArray[np.uint32]
    """A string's number plus 1, or 0."""
    starts: NDArray[np.uint32]
    """Where each string is in `words`, and then where the next one will be."""
    words: NDArray[np.int64]
    """For each string its length, and then its bytes."""
    size: NDArray[np.int64]
    """One entry: how many strings it holds."""

    @classmethod
    def with_room(cls, strings: int, length: int) -> "Spellings":
        """An empty table, for so many strings of so many bytes in all."""
        buckets, starts = (np.zeros(n, np.uint32) for n in (2 << strings.bit_length(), strings + 1))
        words = np.empty(2 * strings + length // 8, np.int64)
        return cls(buckets, starts, words, np.zeros(1, np.int64))

    def has_room(self, strings: int, length: int) -> bool:
        free = len(self.words) - int(self.starts[size := int(self.size[0])])
        return size + strings < len(self.starts) and 2 * strings + length // 8 <= free

    def spelled(self, number: int) -> bytes:
        start, stop = self.starts[number : number + 2].tolist()
        return self.words[start + 1 : stop].tobytes()[: self.words[start]]


@helper
def _piece(data: Bytes, position: int, stop: int) -> int:
    word: int = word_at(data, position)
    return word if stop - position >= 8 else word & (1 << 8 * (stop - position)) - 1


@helper
def store(words: Any, at: int, data: Bytes, start: int, stop: int) -> int:
    """Write these bytes into `words`, after their length. Gives the next free place."""
    words[at] = stop - start
    for position in range(start, stop, 8):
        at += 1
        words[at] = _piece(data, position, stop)
    return at + 1


@helper
def is_at(words: Any, at: int, data: Bytes, start: int) -> bool:
    """Whether the bytes that were stored at this place stand in the data from `start`."""
    position, stop = start, start + words[at]
    while position < stop:
        at += 1
        if words[at] != _piece(data, position, stop):
            return False
        position += 8
    return True


@helper
def is_spelled(table: Spellings, number: int, data: Bytes, start: int, stop: int) -> bool:
    """Whether these bytes are the table's string of this number."""
    at = int(table.starts[number])
    return bool(table.words[at] == stop - start and is_at(table.words, at, data, start))


@helper
def _bucket(table: Spellings, data: Bytes, start: int, stop: int) -> int:
    digest, position, mask = stop - start, start, len(table.buckets) - 1
    while position < stop:
        word = _piece(data, position, stop)
        # Only the low bits of the sum are used, so Python and native code agree.
        digest = ((word ^ word >> 31) + digest & 0x7FFFFFFF) * 0x9E3779B1 >> 15
        position += 8
    bucket = (digest ^ digest >> 22) & mask
    while table.buckets[bucket] and not is_spelled(
        table, int(table.buckets[bucket]) - 1, data, start, stop
    ):
        bucket = (bucket + 1) & mask
    return bucket


@helper
def look_up(table: Spellings, data: Bytes, start: int, stop: int) -> int:
    """The number of these bytes, or -1."""
    return int(table.buckets[_bucket(table, data, start, stop)]) - 1


@helper
def number_of(table: Spellings, data: Bytes, start: int, stop: int) -> int:
    """The number of these bytes, which are added if they are new. The table must have room."""
    bucket = _bucket(table, data, start, stop)
    if not table.buckets[bucket]:
        free = store(table.words, int(table.starts[table.size[0]]), data, start, stop)
        table.size[0] += 1
        table.starts[table.size[0]], table.buckets[bucket] = free, table.size[0]
    return int(table.buckets[bucket]) - 1


def numbered(data: Bytes, spans: NDArray[np.int32]) -> tuple[Spellings, NDArray[np.int64]]:
    """The table of the strings that these (start, stop) pairs cut out, and the number of each."""
    table = Spellings.with_room(len(spans), int((spans[:, 1] - spans[:, 0]).sum()))
    numbers = np.empty(len(spans), np.int64)
    _number_all.sized(len(spans))(table, data, spans, numbers)
    return table, numbers


@Kernel
def _number_all(table: Spellings, data: Bytes, spans: Any, numbers: Any) -> None:
    for index in range(len(numbers)):
        numbers[index] = number_of(table, data, int(spans[index, 0]), int(spans[index, 1]))
