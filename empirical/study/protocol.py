"""The models of a study, and how they are tuned and fitted. Nothing here reads the test part."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from onps.automata.extras import import_extra
from onps.automata.files import PathLike
from onps.empirical.predictors import (
    Decoder,
    Gru,
    Hybrid,
    NGram,
    Predictor,
    Spectral,
    Stream,
    Structured,
    Targets,
    Transformer,
    Vpa,
    cross_entropy,
)
from onps.empirical.study.splits import ENCODERS, Corpus, OwnedDocument
from onps.empirical.study.storage import Cache

NEURAL = ("gru", "transformer")
FLAT = ("ngram", "spectral", *NEURAL)

VARIANTS: dict[str, dict[str, Any]] = {
    "local": {"depth": 0, "attributes": False},
    "stack only": {"attributes": False},
    "registers only": {"depth": 0},
    "shuffled": {"control": "shuffled"},
    "random features": {"control": "random"},
    "no equality": {"attributes": False, "recency": False},
    "spellings only": {"attributes": False, "recency": False, "spellings": True},
    "with spellings": {"spellings": True},
}
"""The structured model with a part taken out or put in, at the same size."""


@dataclass(frozen=True)
class Protocol:
    """The scale of a study."""

    size: int = 100_000
    """The parameters at which models are compared. They are tuned at half of it."""
    lexicon: int = 1000
    slots: int = 32
    neural: bool = True
    quick: bool = False
    """Whether to take each model's first setting, and train for one epoch."""

    def grids(self, targets: Targets) -> dict[str, list[Predictor]]:
        """The settings to try. The structured and the neural models get as many learning rates."""
        grids: dict[str, list[Predictor]] = {
            "ngram": [
                NGram(targets, order, words, discount)
                for order, words, discount in product((2, 3, 4, 6), (True, False), (0.75, 0.9))
            ],
            "spectral": [
                Spectral(targets, states, length, floor)
                for states, length, floor in product((12, 28), (2, 3), (0.02, 0.1))
            ],
            "vpa": [Vpa(targets)],
        }
        for name, model, epochs, rates in (
            ("onps", Structured, 6, (0.01, 0.005)),
            ("gru", Gru, 12, (0.05, 0.025)),
            ("transformer", Transformer, 12, (0.02, 0.01)),
        ):
            if self.neural or name not in NEURAL:
                epochs = 1 if self.quick else epochs
                grids[name] = [model(targets, self.size // 2, r, epochs=epochs) for r in rates]
        return {name: grid[: 1 if self.quick else None] for name, grid in grids.items()}


QUICK = Protocol(size=10_000, lexicon=250, slots=8, quick=True)


class Bench:
    """One corpus with its targets. Its models are fitted when they are first asked for."""

    def __init__(self, corpus: Corpus, folder: PathLike, protocol: Protocol, cache: Cache) -> None:
        self.corpus, self.protocol, self.cache = corpus, protocol, cache
        if protocol.neural:  # one thread, as the other predictors have, so that times compare
            import_extra("torch", "torch").set_num_threads(1)
        self.encoder = ENCODERS[corpus.encoder]
        self.notes: Counter[str] = Counter()
        """What the readers counted in the training and development parts."""
        texts = corpus.read(folder, "train", notes=self.notes)
        self.targets = Targets.of(
            (text.events for text in texts),
            slots=protocol.slots,
            lexicon=protocol.lexicon,
            spelled=self.encoder.kind == "causal",
        )
        self.train = self.encode(texts)
        self.development = self.encode(corpus.read(folder, "development", notes=self.notes))

    def encode(self, texts: Sequence[OwnedDocument]) -> list[Stream]:
        return [self.targets.encode(text.events) for text in texts]

    @cached_property
    def trials(self) -> dict[str, list[tuple[float, Predictor]]]:
        """Each kind of model's settings with their development losses, the best first."""

        def trial(model: Predictor) -> tuple[float, Predictor]:
            return cross_entropy(self.cache.fit(model, self.train), self.development), model

        return {
            name: sorted(map(trial, grid), key=lambda pair: pair[0])
            for name, grid in self.protocol.grids(self.targets).items()
        }

    def _varied(self, model: Predictor, **changes: Any) -> Predictor:
        return self.cache.fit(replace(model, **changes), self.train)

    @cached_property
    def tuned(self) -> dict[str, tuple[float, Predictor]]:
        """Each kind's best setting, at both sizes where it has a size, and its development loss."""
        tuned = {name: trials[0] for name, trials in self.trials.items()}
        for name in ("onps", *NEURAL):
            if name in tuned:
                model = self._varied(tuned[name][1], size=self.protocol.size)
                tuned[f"{name} half"] = tuned[name]
                tuned[name] = cross_entropy(model, self.development), model
        return tuned

    def best(self, kinds: Sequence[str]) -> str | None:
        """The model of these kinds, at either size, that has the least development loss."""
        names = (name for name in self.tuned if name.removesuffix(" half") in kinds)
        return min(names, key=lambda name: self.tuned[name][0], default=None)

    @cached_property
    def models(self) -> dict[str, Predictor]:
        models = {name: model for name, (_, model) in self.tuned.items()}
        for name, changes in VARIANTS.items():
            if self.targets.spelled or "spellings" not in changes:
                models[name] = self._varied(models["onps"], **changes)
        best = self.best(NEURAL) or "ngram"
        small = models.get(f"{best.removesuffix(' half')} half", models[best])
        for name, parts in (
            ("hybrid", (models["onps half"], small)),
            ("hybrid double", (models["onps"], models[best])),
        ):
            models[name] = Hybrid(self.targets, parts)
            models[name].fit(self.development)
        return models

    @cached_property
    def decoder(self) -> Decoder:
        """The decoder of words for every model that has none of its own."""

        def loss(decoder: Decoder) -> float:
            decoder.fit(self.train)
            return float(np.sum([decoder.losses(stream).sum() for stream in self.development]))

        settings = product((2, 3), (0.75, 0.9))
        return min((Decoder(self.targets, *setting) for setting in settings), key=loss)
