"""The score of a document, and the scores of a whole block under a fitted model."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from onps.automata.errors import OnpsError
from onps.automata.fitted import FittedModel
from onps.automata.runtime import Cause
from onps.automata.weights import Semiring
from onps.empirical.blocks.records import RecordName, RecordNames
from onps.empirical.blocks.shaping import Shaped
from onps.empirical.blocks.weighing import Weigher, Weights
from onps.empirical.readers.json import DOCUMENT_END


class Place(NamedTuple):
    """A symbol of a document, or its end, where `symbol` is None."""

    line: int
    position: int
    """From 0."""
    symbol: str | None
    bits: float
    """Its surprisal."""


class Score(NamedTuple):
    name: str
    symbols: int
    sign: int | None
    """None for a weight in a finite field or with parameters, unless it is 0."""
    log_weight: float | None
    """The natural log of the absolute weight, which is -inf for 0."""
    places: tuple[Place, ...] = ()
    """The most surprising, in that order."""
    death: tuple[Place, Cause] | None = None
    """For weight 0, where and why."""
    weight: str | None = None
    """The exact weight, if it was asked for, as the machine's semiring writes it."""

    @property
    def bits_per_symbol(self) -> float | None:
        if self.log_weight is None or not (self.sign and self.symbols):
            return None
        return (0.0 - self.log_weight) / math.log(2) / self.symbols

    def __repr__(self) -> str:
        verdict = (
            f"weight {self.weight}"
            if self.log_weight is None
            else f"log weight {self.log_weight:.6g}"
        )
        if self.death or self.places:
            place, cause = self.death or (self.places[0], "the most surprising")
            verdict += f"; {cause}: {place.symbol or 'the end'} on line {place.line}"
        return f"<Score of {self.name}: {verdict}>"


def ranked(places: list[Place], top: int) -> list[Place]:
    return sorted(places, key=lambda place: (-place.bits, place.position))[:top]


def by_file(scores: Iterator[Score], top: int, ring: Semiring) -> Iterator[Score]:
    """The scores, with those of each array's records made one."""
    file: Score | None = None
    try:
        for score in scores:
            if not isinstance(name := score.name, RecordName):
                if file:
                    yield file
                file = None
                yield score
            elif file and name.number:
                file = _product(file, score, top, ring)
            else:
                yield from (file,) if file else ()
                file = score._replace(name=name.file)
    except OnpsError as error:
        yield from (file,) if file and not str(error).startswith(f"{file.name}:") else ()
        raise
    yield from (file,) if file else ()


def _product(first: Score, then: Score, top: int, ring: Semiring) -> Score:
    def moved(place: Place) -> Place:
        return place._replace(position=first.symbols + place.position)

    death = first.death or (then.death and (moved(then.death[0]), then.death[1]))
    places = () if death else tuple(ranked([*first.places, *map(moved, then.places)], top))
    weight = first.weight and ring.format(ring.multiply(ring(first.weight), ring(then.weight)))
    sign, log = (0, -math.inf) if death else (None, None)
    if first.sign and then.sign and first.log_weight is not None and then.log_weight is not None:
        sign, log = first.sign * then.sign, first.log_weight + then.log_weight
    return Score(first.name, first.symbols + then.symbols, sign, log, places, death, weight)


_place, _score = partial(tuple.__new__, Place), partial(tuple.__new__, Score)  # with no Python call


class BulkScorer:
    """Scores one block after another. Positions are in the order of the file."""

    def __init__(self, model: FittedModel, top: int) -> None:
        self.weigher, self.top = Weigher(model, top), top
        self.start = 0
        """Where the document that is being read began, among all the events."""
        self.places: list[Place] = []
        """Its most surprising, in the blocks before."""

    def scores(self, part: Shaped) -> Iterator[Score]:
        weights, block = self.weigher.weigh(part.steps, part.origins, part.symbols), part.block
        ends = part.origins[weights.ends]
        starts = np.append(self.start, ends + part.before + 1)
        self.start = int(starts[-1])
        documents: Sequence[int] = range(len(ends))
        if isinstance(block.names, RecordNames) and len(ends):
            # Records are scored as one file, so each run of unsurprising ones joins the one before.
            worst = np.argsort(-weights.costs[:-1, :1].sum(axis=1), kind="stable")[: self.top]
            documents = sorted({0, *worst.tolist()})
            rows, sums = [*documents, -1], partial(np.add.reduceat, indices=documents)
            totals = sums(weights.symbols), sums(weights.logs)
            weights = Weights(weights.ends, *totals, weights.costs[rows], weights.steps[rows])
            ends, starts = ends[documents], starts[rows]
        *places, rest = self._places(part, weights, starts)
        if places:
            places[0] = tuple(ranked([*self.places, *places[0]], self.top))
        self.places = ranked([*([] if places else self.places), *rest], self.top)
        names, count = block.named(documents, block.lines[ends].tolist()), len(ends)
        columns = weights.symbols.tolist(), [1] * count, weights.logs.tolist(), places
        return map(_score, zip(names, *columns, *[[None] * count] * 2, strict=True))

    def _places(
        self, part: Shaped, weights: Weights, starts: np.ndarray
    ) -> list[tuple[Place, ...]]:
        is_kept, block = weights.costs > 0, part.block
        steps, counts = weights.steps[is_kept], is_kept.sum(axis=1)
        origins = part.origins[steps].astype(np.int64)
        earlier, origins = np.flatnonzero(origins < 0).tolist(), np.maximum(origins, 0)
        lines, positions = block.lines[origins], origins + part.before
        for index in earlier:
            lines[index], positions[index] = part.place(steps[index])
        # A return has no symbol in its step, so it takes that of its event.
        distinct, own = np.unique(
            part.steps[steps].astype(np.int64) >> 3 << 32 | block.codes[origins] + 1,
            return_inverse=True,
        )
        symbols = [
            part.symbols[symbol]
            or (None if code - 1 == DOCUMENT_END else block.vocabulary.symbols[code - 1])
            for symbol, code in (divmod(key, 1 << 32) for key in distinct.tolist())
        ]
        columns = (
            lines.tolist(),
            (positions - starts.repeat(counts)).tolist(),
            map(symbols.__getitem__, own.tolist()),
            (weights.costs[is_kept] / math.log(2)).tolist(),
        )
        places = map(_place, zip(*columns, strict=True))
        return [tuple(islice(places, count)) for count in counts.tolist()]
