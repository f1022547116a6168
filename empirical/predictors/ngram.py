"""Interpolated Kneser-Ney counts: the n-gram predictor, and the decoder of words.

The smoothing is that of Kneser and Ney (1995), interpolated as by Chen and Goodman (1999).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import log2
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from onps.empirical.predictors.base import AnyFloats, NamedArrays, Predictor, lagged
from onps.empirical.predictors.streams import Stream, Targets

Columns = Sequence[NDArray[Any]]
"""A context for each event, as columns with the most telling first."""

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def hashes(columns: Columns) -> Iterator[NDArray[np.uint64]]:
    """64-bit hashes of the first 0, 1, 2, ... columns."""
    key = np.ones(len(columns[0]), np.uint64)
    yield key
    for column in columns:
        key = (key + column.astype(np.uint64)) * _MULTIPLIER
        key ^= key >> np.uint64(32)
        yield key


def _count(columns: Columns, outcomes: NDArray[Any], size: int, discount: float) -> NamedArrays:
    weights: NamedArrays = {}
    kept = np.arange(len(outcomes))
    for order, keys in reversed(list(enumerate(hashes(columns)))):
        contexts, rows = np.unique(keys[kept], return_inverse=True)
        pairs, first, counts = np.unique(
            rows * size + outcomes[kept], return_index=True, return_counts=True
        )
        rows, kinds = pairs // size, np.bincount(pairs // size)
        totals = np.bincount(rows, counts)
        weights[f"contexts{order}"] = contexts
        weights[f"starts{order}"] = np.concatenate([[0], np.cumsum(kinds), [len(pairs)]])
        weights[f"outcomes{order}"] = pairs % size
        weights[f"shares{order}"] = (counts - discount) / totals[rows]
        weights[f"rest{order}"] = np.append(discount * kinds / totals, 1.0)
        kept = kept[first]  # a shorter context counts the longer ones in which an outcome was seen
    return weights


def _levels(
    weights: NamedArrays, columns: Columns, size: int
) -> Iterator[tuple[csr_array, NDArray[Any], AnyFloats]]:
    """For each order: its table, each event's row, and the mass left to the order below.

    The last row is empty, and stands for the contexts never seen.
    """
    for order, keys in enumerate(hashes(columns)):
        contexts, rest = weights[f"contexts{order}"], weights[f"rest{order}"]
        rows = np.searchsorted(contexts, keys)
        if len(contexts):
            rows[contexts.take(rows, mode="clip") != keys] = len(contexts)
        shares, outcomes, starts = (
            weights[f"{part}{order}"] for part in ("shares", "outcomes", "starts")
        )
        yield csr_array((shares, outcomes, starts), shape=(len(rest), size)), rows, rest[rows]


def _history(stream: Stream, order: int, words: bool) -> list[NDArray[Any]]:
    parts = (stream.symbols, stream.words) if words else (stream.symbols,)
    return [lagged(part, lag) for lag in range(1, order) for part in parts]


@dataclass
class NGram(Predictor):
    """The next symbol given the last `order` - 1 symbols, and their words if `words` is set."""

    order: int = 4
    words: bool = False
    discount: float = 0.85

    def _columns(self, stream: Stream) -> Columns:
        return _history(stream, self.order, self.words) or [np.zeros(len(stream) + 1, int)]

    def fit(self, streams: Sequence[Stream]) -> None:
        columns = np.hstack([np.array(self._columns(stream))[:, :-1] for stream in streams])
        outcomes = np.concatenate([stream.symbols for stream in streams])
        self.weights = _count(list(columns), outcomes, len(self.targets), self.discount)

    def predict(self, stream: Stream) -> AnyFloats:
        size = len(self.targets)
        result = np.full((len(stream) + 1, size), 1 / size)
        for table, rows, rest in _levels(self.weights, self._columns(stream), size):
            result *= rest[:, None]
            result += table[rows].toarray()
        return result

    def state_bits(self, stream: Stream) -> float:
        lexicon = len(self.targets.lexicon) if self.words else 1
        return (self.order - 1) * log2(len(self.targets) * lexicon)


@dataclass
class Decoder:
    """P(word | its structural symbol, the last `order` - 1 events): the second term of 8.1."""

    targets: Targets = field(repr=False)
    order: int = 3
    discount: float = 0.85
    weights: NamedArrays = field(default_factory=dict, init=False, repr=False, compare=False)

    def _cases(self, stream: Stream) -> NDArray[Any]:
        """A column for each lexical event: its word, and then its context."""
        history = [column[:-1] for column in _history(stream, self.order, words=True)]
        cases = np.array([stream.words, stream.symbols, *history])
        return cases[:, self.targets.lexical[stream.symbols]]

    def fit(self, streams: Sequence[Stream]) -> None:
        words, *columns = np.hstack([self._cases(stream) for stream in streams])
        self.weights = _count(columns, words, len(self.targets.lexicon), self.discount)

    def losses(self, stream: Stream) -> AnyFloats:
        """Each event's lexical loss in nats, which is 0 where the symbol says everything."""
        words, *columns = self._cases(stream)
        size = len(self.targets.lexicon)
        losses, chances = np.zeros(len(stream)), np.full(len(words), 1 / size)
        if len(words):
            for table, rows, rest in _levels(self.weights, columns, size):
                chances = chances * rest + table[rows, words]
        losses[self.targets.lexical[stream.symbols]] = -np.log(chances)
        return losses

    @property
    def parameters(self) -> int:
        return sum(array.size for array in self.weights.values() if array.dtype.kind == "f")

    @property
    def state_bits(self) -> float:
        return (self.order - 1) * log2(len(self.targets) * len(self.targets.lexicon))
