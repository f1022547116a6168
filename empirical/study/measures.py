"""Everything that is measured on one corpus, as JSON values. Losses are sums in nats, by group."""

import sys
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from random import Random
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from onps.empirical.memory import dimension_curves
from onps.empirical.memory.predictor import DIMENSIONS
from onps.empirical.predictors import Predictor, Stream, Structured, surprisals
from onps.empirical.predictors.base import AnyFloats
from onps.empirical.study.budgets import budget_curves
from onps.empirical.study.intervals import estimate, resampled
from onps.empirical.study.interventions import INTERVENTIONS
from onps.empirical.study.protocol import FLAT, NEURAL, Bench
from onps.empirical.study.spectra import hankel_spectra
from onps.empirical.study.splits import OwnedDocument
from onps.empirical.study.storage import digest, rounded

DISTURBED = ("onps", "with spellings", "ngram", *NEURAL)
"""The models that the interventions are tried on, beside the best flat one."""

TIMED_DOCUMENTS = 4
TIMINGS = 5


def measure(bench: Bench, read: Callable[[int], list[OwnedDocument]]) -> dict[str, Any]:
    """Score the bench's models. `read(n)` gives the documents, each cut at n events."""
    models = list(bench.models.values())  # all are fitted before a held-out file is opened
    scores = _Scores(bench, read(bench.corpus.events))
    streams = [digest(part) for part in (bench.train, bench.development, scores.streams)]
    key = f"{bench.corpus} {models} {streams} {[text.group for text in scores.texts]}"
    return bench.cache.figures(key, lambda: rounded(_measure(bench, scores, read)))


def _measure(
    bench: Bench, scores: "_Scores", read: Callable[[int], list[OwnedDocument]]
) -> dict[str, Any]:
    texts = scores.texts
    dimensions = DIMENSIONS[: 2 if bench.protocol.quick else None]
    return {
        "format": bench.corpus.encoder,
        "encoder": bench.encoder.kind,
        "is_english": bench.encoder.is_english,
        "training_events": sum(map(len, bench.train)),
        "documents": len(texts),
        "groups": scores.groups,
        "events": scores.events.tolist(),
        "names": scores.by_group(stream.slots >= 0 for stream in scores.streams).tolist(),
        "tuning": {
            repr(model): loss for loss, model in chain(*bench.trials.values(), bench.tuned.values())
        },
        "best_flat": bench.best(FLAT),
        "best_neural": bench.best(NEURAL),
        "encoder_microseconds": _encoder_time(bench, read),
        "models": {name: scores.of(model) for name, model in bench.models.items()},
        "interventions": scores.interventions(),
        "budgets": budget_curves(cast(Structured, bench.models["onps"]), texts, bench.train),
        "dimensions": dimension_curves(bench.targets, bench.train, scores.streams, dimensions),
        "spectra": hankel_spectra(bench.targets, bench.train),
    }


def _encoder_time(bench: Bench, read: Callable[[int], list[OwnedDocument]]) -> float:
    """From files to streams. Documents are read whole, since a reader works ahead of a cut."""
    times = []
    for _ in range(2):
        start = time.process_time()
        events = sum(map(len, bench.encode(read(sys.maxsize))))
        times.append(1e6 * (time.process_time() - start) / events)
    return min(times)


class _Scores:
    def __init__(self, bench: Bench, texts: Sequence[OwnedDocument]) -> None:
        self.bench, self.texts, self.streams = bench, texts, bench.encode(texts)
        self.groups = sorted({text.group for text in texts})
        self.events = self.by_group(np.ones(len(stream)) for stream in self.streams)

    def by_group(self, values: Iterable[NDArray[Any]]) -> NDArray[Any]:
        places = np.searchsorted(self.groups, [text.group for text in self.texts])
        return np.bincount(places, [document.sum() for document in values])

    def of(self, model: Predictor) -> dict[str, Any]:
        """The structural loss is `shape` + `reference`: that a name comes, and then which."""
        decoder = self.bench.decoder
        has_words = model.losses(self.streams[0])[1] is not None

        def lexical(stream: Stream) -> AnyFloats:
            words = model.losses(stream)[1]
            return decoder.losses(stream) if words is None else words

        shape, reference = zip(*(_parts(model, stream) for stream in self.streams), strict=True)
        state = max(map(model.state_bits, self.streams))
        return {
            "settings": repr(model),
            "shape": self.by_group(shape).tolist(),
            "reference": self.by_group(reference).tolist(),
            "lexical": self.by_group(map(lexical, self.streams)).tolist(),
            "parameters": model.parameters,
            "system_parameters": model.parameters + (not has_words) * decoder.parameters,
            "system_state_bits": state
            + (not has_words) * decoder.state_bits
            + self._encoder_bits(),
            "structural_microseconds": self._time(model.structural_losses),
            "microseconds": self._time(lexical),
        }

    def _encoder_bits(self) -> float:
        """Every model needs the registers to read its targets: a 64-bit hash and a rank each."""
        slots = max(int(stream.slots.max()) + 1 for stream in self.streams)
        return float(slots * (64 + np.log2(self.bench.targets.slots)))

    def _time(self, work: Callable[[Stream], object]) -> float:
        """Processor time an event, at its least over several runs on whole documents."""
        sample, times = self.streams[:TIMED_DOCUMENTS], []
        for _ in range(1 if self.bench.protocol.quick else TIMINGS):
            start = time.process_time()
            for stream in sample:
                work(stream)
            times.append(time.process_time() - start)
        return 1e6 * min(times) / sum(map(len, sample))

    def interventions(self) -> dict[str, Any]:
        """Each model's change in structural loss, in nats an event."""
        targets, chosen = self.bench.targets, (*DISTURBED, self.bench.best(FLAT))
        models = {name: model for name, model in self.bench.models.items() if name in chosen}

        def losses(streams: Sequence[Stream]) -> dict[str, NDArray[Any]]:
            return {n: self.by_group(map(m.structural_losses, streams)) for n, m in models.items()}

        before, changes = losses(self.streams), {}
        for title, disturb in INTERVENTIONS.items():
            random = Random(0)
            after = losses([targets.encode(disturb(t.events, targets, random)) for t in self.texts])
            changes[title] = {
                name: estimate(resampled(after[name] - before[name], self.events))
                for name in models
            }
        return changes


def _parts(model: Predictor, stream: Stream) -> tuple[AnyFloats, AnyFloats]:
    rows, is_name = model.predict(stream), stream.slots >= 0
    structural = surprisals(rows, stream)
    shape = structural.copy()
    shape[is_name] = -np.log(rows[:-1][is_name, model.targets.first_name :].sum(1, dtype=float))
    return shape, structural - shape
