"""`scan`: from documents to a report on each odd one."""

import heapq
import math
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.fitted import FittedModel
from onps.automata.fitted.contexts import sums
from onps.empirical.blocks.bulk import read_in_bulk
from onps.empirical.blocks.shaping import Shaped
from onps.empirical.blocks.skeletons import Skeletons
from onps.empirical.encoding import Encoding
from onps.empirical.inputs import as_inputs
from onps.empirical.parallel import Progress, distribute
from onps.empirical.readers import Document
from onps.empirical.scanning.changes import Change, Tally, changes
from onps.empirical.scanning.findings import Explainer, Finding
from onps.empirical.scanning.judging import (
    BITS,
    LACKING,
    NEW,
    ONCE,
    STATE,
    STEP,
    Judge,
    Verdicts,
)
from onps.empirical.scanning.locating import Locator
from onps.empirical.scanning.oddness import Oddness

DEFAULT_RATE = 0.01

LEAST_THRESHOLD = 3.0
"""In bits. Less flags nothing, whatever the rate."""
UNCALIBRATED_THRESHOLD = 10.0
"""For a model that has no held-out scores, as one of a single document."""

MAX_FINDINGS = 10
"""The most findings that are kept for a document."""


class Report(NamedTuple):
    """What `scan` says of one document."""

    document: str
    """Its file; with its line, or its pointer in an array, if the file holds several."""
    flagged: bool
    score: float
    """The bits of its oddest place."""
    findings: tuple[Finding, ...] = ()
    """The places that pass the threshold, worst first."""

    def __str__(self) -> str:
        head = f"{self.document}: {self.score:.1f} bits" + ", not flagged" * (not self.flagged)
        return "\n".join([head, *(f"  line {each.line}: {each}" for each in self.findings)])


class Scan(Iterator[Report]):
    """The reports, as they are made. The totals are whole once the last one is out."""

    def __init__(
        self,
        model: FittedModel,
        threshold: float,
        results: Iterator[Report | Tally],
        worst: int | None,
    ) -> None:
        self.threshold = threshold
        """A document is flagged if its score is above this."""
        self._model, self._tally = model, Tally()
        self._reports = self._sifted(results, worst)

    def _sifted(self, results: Iterator[Report | Tally], worst: int | None) -> Iterator[Report]:
        def reports() -> Iterator[Report]:
            for result in results:
                if isinstance(result, Tally):
                    self._tally.add(result)
                else:
                    yield result

        if worst is None:
            yield from reports()
        else:
            yield from heapq.nlargest(worst or 1, reports(), lambda report: report.score)[:worst]

    def __next__(self) -> Report:
        return next(self._reports)

    @property
    def documents(self) -> int:
        return self._tally.documents

    @property
    def flagged(self) -> int:
        return self._tally.flagged

    @cached_property
    def changes(self) -> list[Change]:
        """How the batch as a whole differs from the model. Asking for it reads all that is left."""
        for _ in self:
            pass
        return changes(self._model.contexts, self._tally)


def scan(
    model: Machine,
    inputs: object,
    *,
    rate: float = DEFAULT_RATE,
    all: bool = False,
    worst: int | None = None,
    records: str | None = None,
    format: str | None = None,
    exclude: Iterable[str] = (),
    skip_bad_lines: bool = False,
    notes: Counter[str] | None = None,
    executor: Executor | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Scan:
    """A report on each document that is flagged as odd, in order; with `all`, on every document.

    `rate` is the share of ordinary documents to flag, as measured on those that `fit` held out.
    With `worst`, only so many reports are kept, worst first. `records` is a JSON Pointer to an
    array whose elements are the documents. `inputs` and the rest are as for `fit`.

    >>> from onps.empirical.fitting import fit
    >>> model = fit([{"card": {"number": "1", "cvv": 2}}] * 200)
    >>> (report,) = scan(model, [{"card": {"cvv": 5, "number": "7"}}, {"card": {"number": "7"}}])
    >>> report.document, str(report.findings[0])
    ('<dicts>:2', '/card: expected the key "cvv" (200 of 200)')
    """
    if not isinstance(model, FittedModel):
        raise InputError("scan needs a model that `fit` wrote; `run` takes any machine")
    if worst is not None and worst < 0:
        raise InputError(f"the number of documents to keep is at least 0, not {worst}")
    if records is not None:
        model = _with_records(model, records)
    threshold = threshold_for(model.held_out, rate)
    job = partial(_scan_here, model, threshold, all)
    if executor is not None:
        job = partial(_scan_away, pickle.dumps(model), threshold, all)
    given = as_inputs(inputs, format, exclude, False, model.reading, skip_bad_lines, notes)
    reader = partial(read_in_bulk, model.reading.layout)
    results = distribute(job, given, executor, progress, notes, reader)
    return Scan(model, threshold, results, worst)


def _with_records(model: FittedModel, pointer: str) -> FittedModel:
    if not (layout := model.reading.layout):
        raise InputError("this model reads no array as records; fit it again on JSON")
    return cast(FittedModel, model.with_reading(layout=layout.with_records(pointer)))


def threshold_for(held_out: Mapping[float, int], rate: float) -> float:
    """The least score that no more than this share of the held-out documents passed.

    An ordinary document passes the worst of N once in N + 1 times. Where that is too often, each
    bit more is taken to halve the chance, as far as the default rate and no further.

    >>> threshold_for({0.0: 23, 8.0: 1}, 0.01), threshold_for({0.0: 23, 8.0: 1}, 0.04)
    (10.0, 8.0)
    >>> threshold_for({0.0: 90, 5.5: 9, 8.0: 1}, 0.01), threshold_for({0.0: 100}, 0.01)
    (5.5, 3.0)
    """
    if not 0 <= rate <= 1:
        raise InputError(f"the rate is a share from 0 to 1, not {rate}")
    if not held_out:
        return UNCALIBRATED_THRESHOLD
    documents = sum(held_out.values())
    allowed = rate * documents + 1e-9
    margin = max(0.0, -math.log2(max(rate, DEFAULT_RATE) * (documents + 1)))
    for score in sorted(held_out, reverse=True):
        if (allowed := allowed - held_out[score]) < 0:
            return max(round(score + margin, 2), LEAST_THRESHOLD)
    return LEAST_THRESHOLD


@lru_cache(maxsize=1)
def _received(model: bytes) -> tuple[FittedModel, Oddness]:
    """Every task brings the model that `scan` pickled, and a worker prepares it once."""
    return _prepared(pickle.loads(model))


def _prepared(model: FittedModel) -> tuple[FittedModel, Oddness]:
    return model, Oddness(model.contexts, model.reading)


def _scan_here(
    model: FittedModel, threshold: float, all: bool, documents: Iterator[Document]
) -> Iterator[Report | Tally]:
    return _Reporter(*_prepared(model), threshold, all).results(documents)


def _scan_away(
    model: bytes, threshold: float, all: bool, documents: Iterator[Document]
) -> Iterator[Report | Tally]:
    return _Reporter(*_received(model), threshold, all).results(documents)


class _Reporter:
    def __init__(self, model: FittedModel, oddness: Oddness, threshold: float, all: bool) -> None:
        self.model, self.all, self.bar = model, all, round(100 * threshold)
        self.judge, self.locator = Judge(oddness, self.bar), Locator(model.reading.plain)
        self.explainer, self.tally = Explainer(oddness, self.locator), Tally()
        self.findings: list[Finding] = []
        """Those of the document that is being read."""

    def results(self, documents: Iterator[Document]) -> Iterator[Report | Tally]:
        skeletons = Skeletons()
        documents = documents if self.all else map(skeletons.tapped, documents)
        for part in Encoding(self.model).shaped(documents):
            verdicts = self._judged(part, ONCE)
            skeletons.learn(part, verdicts.scores <= self.bar)
            yield from self._reports(part, verdicts)
        for part, times in skeletons.passed_over(self.model.reading):
            self._judged(part, times)
        self.tally.add_uses(self.judge)
        yield self.tally

    def _judged(self, part: Shaped, times: NDArray[np.int64]) -> Verdicts:
        verdicts, tally = self.judge.judge(part.steps, part.symbols, times), self.tally
        tally.documents += int(times.take(verdicts.ends, mode="clip").sum())
        tally.flagged += int(np.count_nonzero(verdicts.scores > self.bar))
        tally.syntaxes.add(part.block.syntax)
        if len(new := verdicts.odd[verdicts.odd[:, LACKING] == NEW]):
            steps = new[:, STEP]
            keys = self.model.contexts.frame[new[:, STATE]] << 32 | part.steps[steps] >> 3
            keys, groups = np.unique(keys, return_inverse=True)
            totals = sums(groups, times.take(steps, mode="clip"), len(keys))
            for key, total in zip(keys.tolist(), totals.tolist(), strict=True):
                tally.add_new(key >> 32, part.symbols[key & 0xFFFFFFFF], total)
        return verdicts

    def _reports(self, part: Shaped, verdicts: Verdicts) -> Iterator[Report]:
        ends, scores, odd = verdicts
        odd, block, events = odd[odd[:, BITS] > self.bar], part.block, part.origins[ends]
        firsts = np.searchsorted(odd[:, STEP], np.append(-1, ends), "right").tolist()
        wanted = np.flatnonzero((scores > self.bar) | self.all)
        columns = wanted.tolist(), scores[wanted].tolist(), block.lines[events[wanted]].tolist()
        for document, score, line in zip(*columns, strict=True):
            if score <= self.bar:
                yield Report(str(block.name(document, line)), False, score / 100)
                continue
            self.locator.skip_to(int(events[document - 1]) + 1 if document else 0)
            self._explain(part, odd[firsts[document] : firsts[document + 1]])
            findings, self.findings = tuple(self.findings), []
            yield Report(str(block.name(document, line)), True, score / 100, findings)
        self.locator.skip_to(int(events[-1]) + 1 if len(events) else 0)
        self._explain(part, odd[firsts[-1] :])
        self.locator.finish(block)

    def _explain(self, part: Shaped, odd: np.ndarray) -> None:
        if len(odd) > MAX_FINDINGS:
            odd = odd[np.sort(np.argsort(-odd[:, BITS], kind="stable")[:MAX_FINDINGS])]
        found = self.findings + self.explainer.findings(part, odd.tolist())
        self.findings = sorted(found, key=lambda finding: -finding.bits)[:MAX_FINDINGS]
