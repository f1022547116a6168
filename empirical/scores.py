"""The score of a document, and the scores of a whole block under a fitted model."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise, repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from onps.automata.errors import OnpsError
from onps.automata.fitted import FittedModel
from onps.automata.runtime import Cause
from onps.automata.weights import Semiring
from onps.empirical.blocks.records import RecordName, RecordNames
from onps.empirical.blocks.shaping import Shaped
from onps.empirical.blocks.weighing import Weighed, Weigher
from onps.empirical.readers.json import DOCUMENT_END

_LOG_2 = math.log(2)
_Item = TypeVar("_Item")
_Tuple = TypeVar("_Tuple", bound=tuple[object, ...])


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
        return float(_bits(self.log_weight)) / self.symbols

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


class ScoreTable(NamedTuple):
    """The scores of many documents of positive weight, by column, with no object for each."""

    names: list[str]
    symbols: NDArray[np.int64]
    logs: NDArray[np.float64]
    places: tuple[NDArray[Any], ...]
    """A column for each field of `Place`."""
    cuts: NDArray[np.int64]
    """Where the places of each document start, and then where those of the last stop."""

    @property
    def bits_per_symbol(self) -> list[float | None]:
        bits: list[float | None] = (_bits(self.logs) / np.maximum(self.symbols, 1)).tolist()
        for empty in np.flatnonzero(self.symbols == 0).tolist():
            bits[empty] = None
        return bits

    def grouped(self, make: Callable[..., Iterable[_Item]]) -> list[tuple[_Item, ...]]:
        """For each document, its share of what `make` gives for the columns of the places."""
        start, stop = self.cuts[0], self.cuts[-1]
        items = (*make(*(column[start:stop].tolist() for column in self.places)),)
        return [items[first:last] for first, last in pairwise((self.cuts - start).tolist())]

    def part(self, start: int, stop: int) -> "ScoreTable":
        columns = self.names[start:stop], self.symbols[start:stop], self.logs[start:stop]
        return ScoreTable(*columns, self.places, self.cuts[start : stop + 1])

    def scores(self) -> Iterator[Score]:
        places, nothing = self.grouped(partial(_all_of, Place)), repeat(None)
        numbers = self.symbols.tolist(), repeat(1), self.logs.tolist()
        return _all_of(Score, self.names, *numbers, places, nothing, nothing)


class Scores(Iterator[Score]):
    """Scores as they are made. A writer of many may take the `parts` in their place."""

    def __init__(self, parts: Iterator[Score | ScoreTable]) -> None:
        self.parts = parts
        rows = (x.scores() if isinstance(x, ScoreTable) else (x,) for x in parts)
        self._scores = chain.from_iterable(rows)

    def __next__(self) -> Score:
        return next(self._scores)


def _bits(log: Any) -> Any:
    return (0.0 - log) / _LOG_2


def _all_of(kind: type[_Tuple], *columns: Iterable[object]) -> Iterator[_Tuple]:
    """Named tuples from their columns, with no Python call for each."""
    return map(tuple.__new__, repeat(kind), zip(*columns, strict=False))


def ranked(places: list[Place], top: int) -> list[Place]:
    return sorted(places, key=lambda place: (-place.bits, place.position))[:top]


def by_file(
    scores: Iterator[Score | ScoreTable], top: int, ring: Semiring
) -> Iterator[Score | ScoreTable]:
    """The scores, with those of each array's records made one."""
    file: Score | None = None
    try:
        for score in scores:
            if isinstance(score, ScoreTable) or not isinstance(name := score.name, RecordName):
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


class BulkScorer:
    """Scores one block after another. Positions are in the order of the file."""

    def __init__(self, model: FittedModel, top: int) -> None:
        self.weigher, self.top = Weigher(model, top), top
        self.start = 0
        """Where the document that is being read began, among all the events."""
        self.places: list[Place] = []
        """Its most surprising, in the blocks before."""

    def scores(self, part: Shaped) -> Iterator[Score | ScoreTable]:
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
            weights = Weighed(weights.ends, *totals, weights.costs[rows], weights.steps[rows])
            ends, starts = ends[documents], starts[rows]
        names, count = [*block.named(documents, block.lines[ends].tolist())], len(ends)
        table = ScoreTable(
            names, weights.symbols, weights.logs, *self._places(part, weights, starts)
        )
        for first in table.part(0, 1).scores() if count else ():
            yield first._replace(places=tuple(ranked([*self.places, *first.places], self.top)))
            self.places, others = [], table.part(1, count)
            yield from others.scores() if isinstance(block.names, RecordNames) else [others]
        (rest,) = table.part(count, count + 1).grouped(partial(_all_of, Place))
        self.places = ranked([*self.places, *rest], self.top)

    def _places(
        self, part: Shaped, weights: Weighed, starts: np.ndarray
    ) -> tuple[tuple[NDArray[Any], ...], NDArray[np.int64]]:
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
        positions -= starts.repeat(counts)
        columns = lines, positions, np.array(symbols, object)[own], weights.costs[is_kept] / _LOG_2
        return columns, np.append(0, counts.cumsum())
