"""The memory as one of the study's predictors, and its loss against the budget R."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log2

import numpy as np

from onps.empirical.memory.memory import Design, Memory
from onps.empirical.predictors import Predictor, Stream, Targets
from onps.empirical.predictors.base import AnyFloats, lagged
from onps.empirical.predictors.excess import excess_loss
from onps.formal.holographic import additive_counts

DIMENSIONS = (16, 64, 256, 1024, 4096, 16384)


@dataclass
class Holographic(Predictor):
    """A `Memory` whose tokens are the structural symbols. Predicting stores nothing."""

    variant: str = "product"
    window: int = 2
    dimension: int = 2048
    seed: int = 0
    design: Design | None = None

    @cached_property
    def memory(self) -> Memory:
        sizes = {"window": self.window, "dimension": self.dimension, "seed": self.seed}
        memory = Memory(self.targets.symbols, self.variant, design=self.design, **sizes)
        if self.weights:
            memory.restore(self.weights)
        return memory

    def fit(self, streams: Sequence[Stream]) -> None:
        self.weights = {}
        vars(self).pop("memory", None)
        self.observe(*streams)

    def observe(self, *streams: Stream) -> None:
        """Add these documents to what has been learnt."""
        self.memory.observe(*map(self._tokens, streams))
        self.weights = self.memory.export()

    def generate(self, prompt: Stream, length: int) -> list[str]:
        return self.memory.generate(self._tokens(prompt), length)

    def predict(self, stream: Stream) -> AnyFloats:
        return self.memory.probabilities(self._tokens(stream))

    def state_bits(self, stream: Stream) -> float:
        return self.window * log2(len(self.targets))

    def _tokens(self, stream: Stream) -> list[str]:
        return [self.targets.symbols[place] for place in stream.symbols.tolist()]


def dimension_curves(
    targets: Targets,
    train: Sequence[Stream],
    held_out: Sequence[Stream],
    dimensions: Sequence[int] = DIMENSIONS,
) -> dict[str, list[dict[str, float]]]:
    """For the summed query and the product key, the study's budget figures at each R.

    The oracle is the same memory at infinite R: the additive counts of claim H.3, or the slot
    cells. No event overflows R, so all of the excess loss comes through η.
    """
    cells = Holographic(targets, "cells")
    cells.fit(train)
    cases = np.repeat(cells.weights["cases"], cells.weights["counts"].astype(int), axis=0)
    counts = np.pad(additive_counts(cases, len(targets)), ((0, 0), (1, 0), (0, 0)))

    def additive(stream: Stream) -> AnyFloats:
        older, newer = (lagged(stream.symbols, lag) for lag in (2, 1))
        return cells.memory.smoothed(counts[0, older] + counts[1, newer])

    curves: dict[str, list[dict[str, float]]] = {}
    for variant, oracle in (("summed", additive), ("product", cells.predict)):
        for dimension in dimensions:
            model = Holographic(targets, variant, dimension=dimension)
            model.fit(train)
            found = ((s, oracle(s), (model.predict(s), np.zeros(len(s), bool))) for s in held_out)
            curves.setdefault(variant, []).append({"budget": dimension} | excess_loss(found))
    return curves
