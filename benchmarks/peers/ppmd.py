"""PPMd as a model of words: what the held-out words add to the packed size of the training ones."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import pyppmd

ORDERS = (4, 8, 16, 32)

_END, _UNKNOWN = "end of word", "unknown symbol"  # no symbol has a space


def held_out_bits(
    training: Sequence[Sequence[str]], held_out: Sequence[Sequence[str]]
) -> tuple[int, int]:
    """The fewest bits among the orders, and that order. PPMd goes on learning as it reads."""
    ranked = [symbol for symbol, _ in Counter(chain(*training)).most_common()]
    codes = byte_codes([_END, _UNKNOWN, *ranked])
    first, second = (
        b"".join(codes.get(x, codes[_UNKNOWN]) for word in words for x in (*word, _END))
        for words in (training, held_out)
    )
    return min((_bits(first + second, order) - _bits(first, order), order) for order in ORDERS)


def byte_codes(symbols: Sequence[str]) -> dict[str, bytes]:
    """A prefix code: one byte for as many of the first symbols as can be, and two for the rest."""
    short = min(256, (256 * 256 - len(symbols)) // 255)
    return {
        symbol: bytes([rank]) if rank < short else (255 * short + rank).to_bytes(2)
        for rank, symbol in enumerate(symbols)
    }


def _bits(data: bytes, order: int) -> int:
    return 8 * len(pyppmd.compress(data, max_order=order, mem_size=1 << 28))
