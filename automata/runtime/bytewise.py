"""Reading text many bytes at a time in kernels, and numbering its distinct pieces.

The text is an array of bytes that is followed by `PADDING`, since a read may pass its end.
"""

import re
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.jit import Kernel, helper, intrinsic

_WIDTH = 32
PADDING = bytes(_WIDTH)
Bytes = NDArray[np.uint8]

_SPECIAL = re.compile(rb'["\\\x00-\x1f\x80-\xff]')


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


def _plain_run(data: Any, position: int) -> int:
    found = _SPECIAL.search(data, position, position + _WIDTH)
    return found.start() - position if found else _WIDTH


@partial(intrinsic, interpreted=_plain_run)
def plain_run(typing: Any, data: Any, position: Any) -> Any:
    """How many bytes, up to `_WIDTH`, are printable ASCII other than a quote or a backslash."""
    from llvmlite import ir
    from numba import types

    vector = ir.VectorType(ir.IntType(8), _WIDTH)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        text = _load(context, builder, signature, values, vector)
        # As signed numbers, the bytes outside ASCII are below the space too.
        tests = (("==", '"'), ("==", "\\"), ("<", " "))
        quotes, slashes, others = (
            builder.icmp_signed(test, text, vector([ord(byte)] * _WIDTH)) for test, byte in tests
        )
        special = builder.or_(builder.or_(quotes, slashes), others)
        first = builder.cttz(builder.bitcast(special, ir.IntType(_WIDTH)), ir.IntType(1)(0))
        return builder.zext(first, ir.IntType(64))

    return types.int64(data, types.int64), generate


@helper
def end_of_plain(data: Bytes, position: int) -> int:
    """The first position from this one with a quote, a backslash, a control or a non-ASCII byte."""
    while True:
        run: int = plain_run(data, position)
        if run < _WIDTH:
            return position + run
        position += _WIDTH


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
def is_spelled(table: Spellings, number: int, data: Bytes, start: int, stop: int) -> bool:
    """Whether these bytes are the table's string of this number."""
    at = int(table.starts[number])
    if table.words[at] != stop - start:
        return False
    while start < stop:
        at += 1
        if table.words[at] != _piece(data, start, stop):
            return False
        start += 8
    return True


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
        at = int(table.starts[table.size[0]])
        table.words[at] = stop - start
        while start < stop:
            at += 1
            table.words[at] = _piece(data, start, stop)
            start += 8
        table.size[0] += 1
        table.starts[table.size[0]], table.buckets[bucket] = at + 1, table.size[0]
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
