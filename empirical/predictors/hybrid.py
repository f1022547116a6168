"""Predictors that are heard together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from onps.empirical.predictors.base import AnyFloats, Predictor
from onps.empirical.predictors.streams import Stream

_SAMPLE = 20_000
"""The most events on which the exponents are fitted."""


@dataclass
class Hybrid(Predictor):
    """The normalised product Π pᵢ^wᵢ of predictors that are already fitted.

    `fit` learns the exponents alone, and needs documents that the parts were not trained on.
    Words are left to the last part.
    """

    parts: tuple[Predictor, ...] = ()

    def _logs(self, stream: Stream) -> AnyFloats:
        return np.log(np.maximum([part.predict(stream) for part in self.parts], 1e-12))

    def fit(self, streams: Sequence[Stream]) -> None:
        every = slice(None, None, 1 + sum(map(len, streams)) // _SAMPLE)
        logs = np.hstack([self._logs(stream)[:, :-1][:, every] for stream in streams]).astype(float)
        symbols = np.concatenate([stream.symbols[every] for stream in streams])
        steps = np.arange(len(symbols))

        def loss(exponents: AnyFloats) -> tuple[float, AnyFloats]:
            pooled = log_softmax(np.tensordot(exponents, logs, 1), axis=1)
            slopes = np.einsum("ptv,tv->pt", logs, np.exp(pooled)) - logs[:, steps, symbols]
            return -pooled[steps, symbols].mean(), slopes.mean(1)

        start = np.full(len(self.parts), 1 / len(self.parts))
        best = minimize(loss, start, jac=True, bounds=[(0, 2)] * len(start))
        self.weights = {"exponents": best.x}

    def predict(self, stream: Stream) -> AnyFloats:
        pooled = np.tensordot(self.weights["exponents"], self._logs(stream), 1)
        return np.exp(log_softmax(pooled, axis=1))

    def losses(self, stream: Stream) -> tuple[AnyFloats, AnyFloats | None]:
        return self.structural_losses(stream), self.parts[-1].losses(stream)[1]

    @property
    def parameters(self) -> int:
        return super().parameters + sum(part.parameters for part in self.parts)

    def state_bits(self, stream: Stream) -> float:
        return sum(part.state_bits(stream) for part in self.parts)
