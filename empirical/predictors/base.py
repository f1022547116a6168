"""The interface that every predictor has, and the losses that are read from it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onps.empirical.predictors.streams import Stream, Targets

AnyFloats = NDArray[np.floating[Any]]
NamedArrays = dict[str, NDArray[Any]]


@dataclass
class Predictor(ABC):
    """An online model of the next structural symbol.

    A subclass is a dataclass whose fields are its settings. All that it learns is in `weights`,
    so that a study can store it without pickling, and know it again by its `repr`.
    """

    targets: Targets = field(repr=False)
    weights: NamedArrays = field(default_factory=dict, init=False, repr=False, compare=False)

    @abstractmethod
    def fit(self, streams: Sequence[Stream]) -> None:
        """Learn `weights` from these documents."""

    @abstractmethod
    def predict(self, stream: Stream) -> AnyFloats:
        """A distribution over the target symbols before each event, and after the last.

        Row t depends on the first t events alone, and on no other document scored before.
        """

    @abstractmethod
    def state_bits(self, stream: Stream) -> float:
        """The most that the predictor must remember at any point of this document."""

    @property
    def parameters(self) -> int:
        """How many numbers were learnt. Integer arrays are indices, and are not counted."""
        return sum(array.size for array in self.weights.values() if array.dtype.kind == "f")

    def structural_losses(self, stream: Stream) -> AnyFloats:
        """-log of the probability that each event's symbol was given."""
        return surprisals(self.predict(stream), stream)

    def losses(self, stream: Stream) -> tuple[AnyFloats, AnyFloats | None]:
        """Each event's structural and lexical loss in nats.

        The second is None for a predictor that leaves words to a separate `Decoder`.
        """
        return self.structural_losses(stream), None


def surprisals(rows: AnyFloats, stream: Stream) -> AnyFloats:
    """-log of the probability that each row gave to the symbol that came."""
    chosen = rows[np.arange(len(stream)), stream.symbols].astype(np.float64)
    return -np.log(np.maximum(chosen, np.finfo(np.float32).tiny))


def cross_entropy(predictor: Predictor, streams: Sequence[Stream]) -> float:
    """The mean structural loss, in nats an event."""
    total = sum(predictor.structural_losses(stream).sum() for stream in streams)
    return float(total / sum(map(len, streams)))


def lagged(values: NDArray[Any], lag: int) -> NDArray[Any]:
    """For each row of `predict`, one more than the value `lag` events back, or 0 at the start."""
    return np.concatenate([np.zeros(lag, values.dtype), values + 1])[: len(values) + 1]
