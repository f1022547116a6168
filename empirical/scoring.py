"""Scoring documents with a machine: their weights, their most surprising places, their deaths."""

import math
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import lru_cache, partial
from itertools import chain, groupby, islice
from typing import NamedTuple, cast

import numpy as np

from onps.automata.core.automaton import Automaton
from onps.automata.core.forward import only_run, product_of_powers
from onps.automata.core.machine import Machine, takes_declarations
from onps.automata.errors import InputError, LimitError, OnpsError
from onps.automata.fitted import FittedModel
from onps.automata.runtime import Batch, Cause, Runner
from onps.automata.runtime.batch import Floats
from onps.automata.runtime.on_demand import OnDemandRunner
from onps.automata.weights import BOOLEAN, Weight
from onps.automata.words import Word
from onps.empirical.blocks.bulk import read_in_bulk
from onps.empirical.blocks.gathering import SYNTAXES
from onps.empirical.encoding import Encoding, speller_for
from onps.empirical.inputs import as_inputs
from onps.empirical.parallel import Progress, distribute, read_each
from onps.empirical.readers import FORMATS, Document
from onps.empirical.scores import BulkScorer, Place, Score, Scores, ScoreTable, by_file, ranked
from onps.formal.registers.chunks import Chunk

__all__ = ["Place", "Score", "score", "symbols_of"]

DEFAULT_TOP = 5

MAX_EXACT_SYMBOLS = 10_000_000
"""The longest word whose exact weight is computed. It is held in memory."""

_TOP = 100  # the most places that are kept in native code
_BATCH_SYMBOLS = 1 << 16
_SHORT_SYMBOLS = 1 << 10
_REMEMBERED = 1 << 12
_BY_LINE = {name for name, entry in FORMATS.items() if entry.by_line}

_Parts = Iterator[Score | ScoreTable]


@takes_declarations
def score(
    machine: Machine,
    inputs: object,
    *,
    format: str | None = None,
    exclude: Iterable[str] = (),
    chars: bool = False,
    skip_bad_lines: bool = False,
    notes: Counter[str] | None = None,
    top: int | None = None,
    exact: bool = False,
    slots: int | None = None,
    policy: str | None = None,
    executor: Executor | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Scores:
    """The score of each document, in order, from the compiled machine.

    `inputs` and `notes` are as for `fit`, and the counts are whole once the last score is out.
    `top` is the number of places to keep: by default 5, and none for the
    `words` format, whose words then run in batches. Documents are read as the machine's `reading`
    says, and an option or a document that conflicts with it is an error. A file that it reads as
    an array of records weighs the product of their weights. Memory follows a document's depth.

    >>> from onps.empirical.fitting import fit
    >>> from onps.formal.events import symbol
    >>> def document(text):
    ...     return Document.from_events(map(symbol, text))
    >>> (result,) = score(fit([document("abababab")]), [document("ababbab")], top=1)
    >>> result.symbols, result.places[0].position, result.places[0].symbol
    (7, 4, '.b')
    """
    if top is not None and top < 0:
        raise InputError(f"the number of places is at least 0, not {top}")
    if not exact:
        machine.semiring.require_floats(
            "these weights have no logarithm to score with; use --exact"
        )
    speller = speller_for(machine, slots, policy, chars)
    settings = _Settings(speller.slots, speller.policy, top, exact)
    job = partial(_score_here, machine, settings)
    if executor is not None:
        job = partial(_score_away, pickle.dumps(machine), settings)
    reading = machine.alphabet.reading
    given = as_inputs(inputs, format, exclude, chars, reading, skip_bad_lines, notes)
    reader = partial(read_in_bulk, reading.layout) if _is_in_bulk(machine, settings) else read_each
    return Scores(distribute(job, given, executor, progress, notes, reader))


def symbols_of(machine: Machine, inputs: object, *, format: str | None = None) -> Iterator[Word]:
    """The word that the machine reads for each document. `inputs` are as for `fit`.

    >>> from onps.empirical.fitting import fit
    >>> model = fit([{"on": True, "id": 7}] * 10)
    >>> print(*next(symbols_of(model, {"on": True, "id": 8})))
    <object <id: .number >id: <on: .boolean=true >on: >object
    """
    encoding = Encoding(machine)
    given = as_inputs(inputs, format, reading=machine.alphabet.reading)
    for document in distribute(encoding.laid_out, given):
        yield tuple(chain.from_iterable(chunk.symbols() for chunk in encoding.chunks(document)))


class _Settings(NamedTuple):
    slots: int
    policy: str
    top: int | None
    exact: bool


def _is_in_bulk(machine: Automaton, settings: _Settings) -> bool:
    """Whether JSON and XML are weighed many documents at a time, and none is held whole."""
    return isinstance(machine, FittedModel) and not settings.exact and (settings.top or 0) <= _TOP


def _compile(machine: Automaton) -> tuple[Automaton, Runner]:
    """Where weights do not run compiled, the machine's support still tells where a word dies."""
    if not isinstance(machine, Machine):  # a declaration's, whose states are built on demand
        return machine, OnDemandRunner(machine)
    support = machine if machine.semiring.has_floats else machine.over(BOOLEAN)
    return machine, support.compile()


@lru_cache(maxsize=1)
def _received(machine: bytes) -> tuple[Automaton, Runner]:
    """Every task brings the machine that `score` pickled, and a worker compiles it once."""
    return _compile(pickle.loads(machine))


def _score_here(machine: Machine, how: _Settings, documents: Iterator[Document]) -> _Parts:
    return _Scorer(*_compile(machine), how).scores(documents)


def _score_away(machine: bytes, how: _Settings, documents: Iterator[Document]) -> _Parts:
    return _Scorer(*_received(machine), how).scores(documents)


class _Scorer:
    def __init__(self, machine: Automaton, runner: Runner, settings: _Settings) -> None:
        self.machine = machine
        self.runner = runner
        self.settings = settings
        self.top = DEFAULT_TOP if settings.top is None else settings.top
        self.encoding = Encoding(machine, settings.slots, settings.policy, runner.encoder)
        self.waiting: list[tuple[Document, Chunk]] = []
        self.load = 0
        self.symbols: Sequence[str] = ()
        self.remembered: dict[bytes, Score] = {}
        """The scores of short lines, by their codes in `symbols`."""

    def scores(self, documents: Iterator[Document]) -> _Parts:
        is_in_bulk = _is_in_bulk(self.machine, self.settings)
        layout = self.machine.alphabet.reading.layout
        has_records = layout is not None and layout.records is not None
        for in_bulk, run in groupby(documents, lambda x: is_in_bulk and self._has_steps(x)):
            scores = (self._in_bulk if in_bulk else self._one_by_one)(run)
            yield from by_file(scores, self.top, self.machine.semiring) if has_records else scores

    def _has_steps(self, document: Document) -> bool:
        return document.format in SYNTAXES or self.encoding.is_laid_out(document)

    def _in_bulk(self, documents: Iterator[Document]) -> _Parts:
        scorer = BulkScorer(cast(FittedModel, self.machine), self.top)
        return chain.from_iterable(
            map(scorer.scores, self.encoding.shaped(documents, every_file=True))
        )

    def _one_by_one(self, documents: Iterator[Document]) -> Iterator[Score]:
        try:
            for document in self.encoding.laid_out(documents, every_file=True):
                yield from self._take(document)
        except OnpsError:
            yield from self._flush()
            raise
        yield from self._flush()

    def _take(self, document: Document) -> Iterator[Score]:
        top = self.settings.top
        if top is None:
            top = 0 if document.format == "words" else DEFAULT_TOP
        chunks = self.encoding.chunks(document)
        head = list(islice(chunks, 2))
        if len(head) == 1 and not (top or self.settings.exact):
            self.waiting.append((document, head[0]))
            self.load += len(head[0].codes) + 16
            if self.load > _BATCH_SYMBOLS:
                yield from self._flush()
            return
        yield from self._flush()
        if self.settings.exact:
            yield self._exact(document, chain(head, chunks), top)
        elif len(head) == 1:
            yield self._whole(document, head[0], top)
        else:
            yield self._stream(document, chain(head, chunks), top)

    def _flush(self) -> Iterator[Score]:
        """Score the waiting words as one batch."""
        waiting, self.waiting, self.load = self.waiting, [], 0
        if not waiting:
            return
        words = [self.encoding.encode(chunk) for _, chunk in waiting]
        batch = Batch(self.runner.alphabet, np.concatenate(words), np.cumsum([0, *map(len, words)]))
        signs, logs = (array.tolist() for array in self.runner.signed_log_weights(batch))
        for (document, chunk), sign, log in zip(waiting, signs, logs, strict=True):
            if sign:
                yield Score(document.name, len(chunk.codes), sign, log)
            else:
                yield self._whole(document, chunk, 0)

    def _whole(self, document: Document, chunk: Chunk, top: int) -> Score:
        """A document of one chunk. Rows of a file have few shapes, so each is scored once."""
        codes, symbols, line = chunk.codes, chunk.vocabulary.symbols, document.line
        if document.format not in _BY_LINE or len(codes) > _SHORT_SYMBOLS:
            return self._stream(document, [chunk], top)
        if symbols is not self.symbols or len(self.remembered) > _REMEMBERED:
            self.symbols, self.remembered = symbols, {}
        if (known := self.remembered.get(key := codes.tobytes())) is None:
            known = self.remembered[key] = self._stream(document, [chunk], top)
        places = tuple(Place(line, *place[1:]) for place in known.places)
        death = known.death and (Place(line, *known.death[0][1:]), known.death[1])
        return Score(document.name, known.symbols, known.sign, known.log_weight, places, death)

    def _stream(self, document: Document, chunks: Iterable[Chunk], top: int) -> Score:
        stream, line = self.runner.stream(), document.line
        places: list[Place] = []
        fatal: Place | None = None
        for chunk in chunks:
            start = stream.position
            surprisals = stream.feed(self.encoding.encode(chunk))
            if not len(surprisals):
                continue
            line = int(chunk.lines[-1])
            if stream.alive and top:
                places = _most_surprising(places, chunk, start, surprisals, top)
            elif not (stream.alive or fatal):
                fatal = _place(chunk, start, int(np.argmax(surprisals)), math.inf)
        end = Place(line, stream.position, None, math.inf)
        sign, log = stream.signed_log_weight
        if not sign and (death := stream.death):
            return Score(document.name, stream.position, 0, log, (), (fatal or end, death.cause))
        if top and (bits := stream.end_surprisal / math.log(2)) > 0:
            places = ranked([*places, end._replace(bits=bits)], top)
        return Score(document.name, stream.position, sign, log, tuple(places))

    def _exact(self, document: Document, chunks: Iterable[Chunk], top: int) -> Score:
        word: list[str] = []

        def noted(chunk: Chunk) -> Chunk:
            word.extend(chunk.symbols())
            if len(word) > MAX_EXACT_SYMBOLS:
                limit = f"the limit of {MAX_EXACT_SYMBOLS:,} symbols for an exact weight"
                raise LimitError(f"{document.name}: longer than {limit}")
            return chunk

        ring = self.machine.semiring
        result = self._stream(document, map(noted, chunks), top * ring.has_floats)
        weight = _exact_weight(self.machine, word)
        result = result._replace(weight=ring.format(weight))
        if ring.has_floats or result.death:
            return result
        if not ring.is_zero(weight):
            return result._replace(sign=None, log_weight=None)
        death = Place(document.line, len(word), None, math.inf), Cause.CANCELLATION
        return result._replace(sign=0, log_weight=-math.inf, death=death)


def _exact_weight(machine: Automaton, word: list[str]) -> Weight:
    if isinstance(machine, Machine):
        return machine.weight(word)
    ring, is_spelled = machine.semiring, machine.alphabet.index.keys() >= {*word}
    uses = only_run(machine, word) if is_spelled else None
    return ring.zero if uses is None else ring.lower(product_of_powers(ring, uses))


def _place(chunk: Chunk, start: int, index: int, nats: float) -> Place:
    symbol = chunk.vocabulary.symbols[chunk.codes[index]]
    return Place(int(chunk.lines[index]), start + index, symbol, nats / math.log(2))


def _most_surprising(
    places: list[Place], chunk: Chunk, start: int, surprisals: Floats, top: int
) -> list[Place]:
    """The best of the places so far and those of one more chunk. Of equals, the earlier wins."""
    bar = places[-1].bits if len(places) == top else 0.0
    (higher,) = (surprisals / math.log(2) > bar).nonzero()
    best = higher[(-surprisals[higher]).argsort(kind="stable")[:top]].tolist()
    return ranked(places + [_place(chunk, start, i, float(surprisals[i])) for i in best], top)
