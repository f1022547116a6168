"""An interpolated Kneser–Ney n-gram, as in Chen and Goodman (1999).

It predicts the end of a word too, and one unknown symbol that stands for all that it never saw.
The study's `NGram` has neither, and has one fixed discount, which would make a weaker peer.
"""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

Words = Sequence[Sequence[str]]

_END, _UNKNOWN, _START = 0, 1, -1


class _Level(NamedTuple):
    """The contexts of one length. Keys are sorted, and each array of values ends in a default."""

    contexts: np.ndarray
    """The key of each, made of its farthest symbol and the number of the shorter context."""
    rest: np.ndarray
    """By context, the mass left to the shorter one."""
    pairs: np.ndarray
    """The key of each context with an outcome that it saw."""
    shares: np.ndarray


class KneserNey:
    """With no `discount`, each order has three, estimated from its counts of counts."""

    def __init__(self, words: Words, order: int = 5, discount: float | None = None) -> None:
        self.order = order
        self.codes = {x: i for i, x in enumerate(dict.fromkeys(chain(*words)), _UNKNOWN + 1)}
        self.size = len(self.codes) + 2
        text, places = self._encoded(words)
        numbered, rows = [], np.zeros(len(places), np.int64)
        for lag in range(order):
            contexts, rows = np.unique(self._keys(rows, text, places, lag), return_inverse=True)
            numbered.append((contexts, rows))
        self.levels: list[_Level] = []
        counted = np.arange(len(places))
        for lag, (contexts, rows) in reversed(list(enumerate(numbered))):
            # A word has one start, so these places have no context of this length.
            too_early = text[places - max(lag - 1, 0)] == _START
            counted = counted[~too_early[counted]]
            keys = rows[counted] * self.size + text[places[counted]]
            pairs, first, counts = np.unique(keys, return_index=True, return_counts=True)
            taken = _discounts(counts) if discount is None else np.full(len(counts), discount)
            owners, rest = pairs // self.size, np.ones(len(contexts) + 1)
            totals = np.bincount(owners, counts)[owners]
            rest[owners] = np.bincount(owners, taken)[owners] / totals
            shares = np.append((counts - taken) / totals, 0)
            self.levels.insert(0, _Level(contexts, rest, pairs, shares))
            # A shorter context counts the longer ones in which an outcome was seen, if it has any.
            counted = np.union1d(counted[first], np.flatnonzero(too_early))

    def surprisals(self, words: Words) -> list[np.ndarray]:
        """For each word, the bits of each symbol and then of its end."""
        text, places = self._encoded(words)
        chances, rows = np.full(len(places), 1 / self.size), np.zeros(len(places), np.int64)
        for lag, level in enumerate(self.levels):
            rows = _find(level.contexts, self._keys(rows, text, places, lag))
            pairs = _find(level.pairs, rows * self.size + text[places])
            chances = level.shares[pairs] + level.rest[rows] * chances
        return np.split(-np.log2(chances), np.cumsum([len(word) + 1 for word in words])[:-1])

    def _encoded(self, words: Words) -> tuple[np.ndarray, np.ndarray]:
        """The padded words end to end, and the places in that of what is predicted."""
        padding = [_START] * (self.order - 1)
        coded = (chain(padding, map(self.codes.get, w, repeat(_UNKNOWN)), [_END]) for w in words)
        text = np.fromiter(chain.from_iterable(coded), np.int64)
        return text, np.flatnonzero(text != _START)

    def _keys(self, rows: np.ndarray, text: np.ndarray, places: np.ndarray, lag: int) -> np.ndarray:
        return rows * (self.size + 1) + text[places - lag] - _START if lag else rows


def _find(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each stands among the sorted keys, or their number if it is not there."""
    found = np.searchsorted(keys, wanted)
    return np.where(keys.take(found, mode="clip") == wanted, found, len(keys))


def _discounts(counts: np.ndarray) -> np.ndarray:
    """What to take from each count. Where the estimates fail, it is half of the count up to 3."""
    times, sizes = np.bincount(np.minimum(counts, 5), minlength=6)[1:5], np.arange(1, 4)
    taken = sizes / 2
    if times.all():
        estimates = (
            sizes - (sizes + 1) * times[0] / (times[0] + 2 * times[1]) * times[1:] / times[:3]
        )
        taken = estimates if (estimates > 0).all() else taken
    return taken[np.minimum(counts, 3) - 1]
