"""The flat neural baselines: a GRU (Cho et al., 2014) and a Transformer (Vaswani et al., 2017).

Both read the symbol and the word of each event, and predict both. They need torch, which is
imported on use.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from onps.automata.extras import import_extra
from onps.automata.runtime.jit import allocating
from onps.empirical.predictors.base import AnyFloats, Predictor, surprisals
from onps.empirical.predictors.streams import Stream

if TYPE_CHECKING:
    from onps.empirical.predictors.networks import Network


@dataclass
class _Neural(Predictor):
    size: int = 100_000
    """The number of parameters to stay within, give or take 2%."""
    rate: float = 0.01
    dropout: float = 0.1
    epochs: int = 8
    seed: int = 0

    @abstractmethod
    def _build(self, width: int) -> "Network": ...

    def _widest(self) -> "Network":
        import_extra("torch", "torch")
        width = 8
        while self._build(width + 4).size <= 1.02 * self.size:
            width += 4
        return self._build(width)

    def fit(self, streams: Sequence[Stream]) -> None:
        network = self._widest()
        network.learn(streams, self.rate, self.epochs, self.seed)
        self.weights = network.export()
        vars(self).pop("_network", None)

    @cached_property
    def _network(self) -> "Network":
        return self._widest().restore(self.weights)

    def predict(self, stream: Stream) -> AnyFloats:
        return self._network.symbols_from(self._network.states(stream))

    def losses(self, stream: Stream) -> tuple[AnyFloats, AnyFloats]:
        states = self._network.states(stream)
        structural = surprisals(self._network.symbols_from(states), stream)
        return structural, self._network.word_losses(states, stream)


@dataclass
class Gru(_Neural):
    """One GRU layer, whose state runs through the whole document."""

    def _build(self, width: int) -> "Network":
        from onps.empirical.predictors.networks import Recurrent

        return Recurrent(self.targets, width, self.dropout)

    def state_bits(self, stream: Stream) -> float:
        return 32.0 * self._network.width


@dataclass
class Transformer(_Neural):
    """Two layers of causal attention over at most `window` events, with ALiBi's linear biases."""

    window: int = 128

    def _build(self, width: int) -> "Network":
        from onps.empirical.predictors.networks import Attention

        return Attention(self.targets, width, self.dropout, self.window)

    def state_bits(self, stream: Stream) -> float:
        """The keys and values of both layers."""
        return 32.0 * 4 * self._network.width * min(self.window, len(stream))


@allocating(fastmath=True)
def recur(gates: Any, weights: Any, bias: Any) -> Any:
    """The states of torch's GRU, from its input gates.

    On one document torch spends most of its time between steps, which would flatter the others.
    """
    width, one = len(weights), np.float32(1)
    states, mixed = np.zeros((len(gates) + 1, width), np.float32), np.empty_like(bias)
    for t in range(len(gates)):
        mixed[:] = bias
        for k in range(width):
            value = states[t, k]
            for i in range(3 * width):
                mixed[i] += value * weights[k, i]
        for k in range(width):
            reset = one / (one + np.exp(-gates[t, k] - mixed[k]))
            keep = one / (one + np.exp(-gates[t, width + k] - mixed[width + k]))
            drive = gates[t, 2 * width + k] + reset * mixed[2 * width + k]
            fresh = (one + one) / (one + np.exp(min(-drive - drive, np.float32(30)))) - one
            states[t + 1, k] = fresh + keep * (states[t, k] - fresh)
    return states[1:]
