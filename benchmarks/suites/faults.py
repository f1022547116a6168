"""`scan` on real documents with one planted fault each.

The model is fitted on a random two thirds of a data set, with no option set, and the faults are
planted in the rest. The data sets are Go's security advisories (osv), MDN's CSS properties, the
entries of an npm lock file (packages), flights, and PLOS articles.

**JSON.** A fault is planted only where counts by path in the training records fix the rule, from
at least 30 cases with no exception: a key that every object has, an object with no key seen just
once, a path with one type, a field of at most 20 strings with none in one record alone. The keys of
maps are left alone. A kind with no such place has no row. The peer is the schema that genson
infers. The limit for clean records is what a true rate of 1% stays within 19 times in 20.

**XML.** "A missing element" and its like break a rule that held for at least 30 parents of that
name. "Any element missing" and its like fall anywhere, and often leave a valid article. The peers
read the plain reader's symbols, which do not show references. Each peer may flag as many clean
articles as onps did, and gets the better of two scores in each row: its worst surprisal, and its
bits a symbol. AUC is the chance that a faulty article scores above a clean one.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.stats import binom

import onps
from benchmarks import datasets
from benchmarks.faults import records
from benchmarks.harness import Row, agree
from benchmarks.peers import bigram
from benchmarks.peers.kneser_ney import KneserNey

RECORDS_A_FAULT = 600
COPIES_OF_AN_ARTICLE = 2


def run(names: Sequence[str] = datasets.NAMES, seed: int = 0) -> Iterator[Row]:
    if not datasets.available("faults"):
        return
    with TemporaryDirectory() as folder:
        for name in names:
            if name in datasets.RECORDS:
                yield from _records(name, seed, Path(folder))
            elif name == "plos":
                yield from _articles(seed, Path(folder))


def _scan(model: onps.Machine, paths: list[Path], count: int) -> tuple[np.ndarray, np.ndarray]:
    """Whether each document is flagged, and its score."""
    results = list(onps.scan(model, paths, all=True))
    agree(len(results) == count, "the number of documents scanned")
    return np.array([x.flagged for x in results], bool), np.array([x.score for x in results])


def _percent(flags: np.ndarray) -> float:
    return 100 * float(flags.mean())


def _clean_row(name: str, flags: np.ndarray, note: str = "") -> Row:
    limit = 100 * (float(binom.ppf(0.95, len(flags), 0.01)) / len(flags))
    note = f"{flags.sum()} of {len(flags):,}{note}"
    return Row(f"{name}, clean: flagged", _percent(flags), limit=limit, unit="%", note=note)


def _records(name: str, seed: int, folder: Path) -> Iterator[Row]:
    from benchmarks.peers import json_schema

    training, held_out = datasets.split(datasets.records(name), seed)
    model = onps.fit(datasets.write_lines(folder / "training.jsonl", training))
    rules, schema = records.Rules(training), json_schema.infer(training)

    def scan(lines: list[str]) -> tuple[np.ndarray, np.ndarray]:
        return _scan(model, [datasets.write_lines(folder / "batch.jsonl", lines)], len(lines))

    def refused(lines: list[str]) -> float:
        return 100 - json_schema.percent_valid(schema, lines)

    def plant(change: records.Change) -> tuple[list[records.Planted], list[str]]:
        planted = records.plant(change, rules, held_out, RECORDS_A_FAULT)
        return planted, [each.line for each in planted]

    clean_flags, clean_scores = scan(held_out)
    yield _clean_row(name, clean_flags, f"; genson's schema refuses {refused(held_out):.3g}%")
    for fault, change in records.FAULTS.items():
        planted, lines = plant(change)
        if planted:
            flags, _ = scan(lines)
            missed = Counter(x.path for x, flag in zip(planted, flags, strict=True) if not flag)
            note = f"{len(planted)} planted"
            note += "".join(f"; {n} missed at `{path}`" for path, n in missed.most_common(2))
            figures = _percent(flags), "genson's schema", refused(lines)
            yield Row(f"{name}, {fault}: flagged", *figures, least=98, unit="%", note=note)

    planted, lines = plant(records.Planter.reordered_keys)
    is_same = np.isclose(scan(lines)[1], clean_scores[[x.original for x in planted]], 1e-9, 1e-9)
    yield Row(f"{name}, keys reordered: the same score", _percent(is_same), least=100, unit="%")

    planted, lines = plant(records.Planter.new_entry)
    if planted:
        before = _percent(clean_flags[[x.original for x in planted]])
        note = f"{len(planted)} planted; the limit is the share of them flagged without it"
        work = f"{name}, a new entry in a map: flagged"
        yield Row(work, _percent(scan(lines)[0]), limit=before, unit="%", note=note)


def _articles(seed: int, folder: Path) -> Iterator[Row]:
    from benchmarks.faults import articles

    def written(roots: list) -> list[Path]:
        paths = [folder / f"{number}.xml" for number in range(len(roots))]
        for root, path in zip(roots, paths, strict=True):
            root.getroottree().write(path, encoding="utf-8")
        return paths

    training, held_out = datasets.split([*map(articles.parse, datasets.articles())], seed)
    rules, paths = articles.Rules(training), written(training)
    model, peers = onps.fit(paths), _Peers(paths)
    paths = written(held_out)
    (clean_flags, clean_scores), clean = _scan(model, paths, len(paths)), peers.scores(paths)
    yield _clean_row("plos", clean_flags)
    for fault in articles.FAULTS:
        paths = written(articles.plant(fault, rules, held_out * COPIES_OF_AN_ARTICLE))
        flags, scores = _scan(model, paths, len(paths))
        work, note = f"plos, {fault}", f"{len(paths)} planted"
        for peer, columns in peers.scores(paths).items():
            pairs = list(zip(clean[peer], columns, strict=True))
            theirs = max(percent_above(*pair, clean_flags.sum()) for pair in pairs)
            figures = _percent(flags), peer, theirs
            yield Row(f"{work}: flagged", *figures, must_lead=True, unit="%", note=note)
            figures = auc(clean_scores, scores), peer, max(auc(*pair) for pair in pairs)
            yield Row(f"{work}: AUC", *figures, must_lead=True, unit="")


class _Peers:
    def __init__(self, training: list[Path]) -> None:
        words = bigram.plain_words(training)
        self.ngram, self.bigram = KneserNey(words), bigram.fit(words)

    def scores(self, paths: list[Path]) -> dict[str, np.ndarray]:
        """For each peer, a row of the documents' worst surprisals and one of their mean ones."""
        words = bigram.plain_words(paths)
        ngram = [(bits.max(), bits.mean()) for bits in self.ngram.surprisals(words)]
        results = onps.score(self.bigram, words, top=1)
        first = [(result.places[0].bits, result.bits_per_symbol) for result in results]
        return {"Kneser–Ney 5-gram": np.transpose(ngram), "version-1 model": np.transpose(first)}


def percent_above(clean: np.ndarray, faulty: np.ndarray, false_alarms: int) -> float:
    """The faulty scores above the lowest threshold that at most so many clean ones pass."""
    return _percent(faulty > [*sorted(clean, reverse=True), -math.inf][false_alarms])


def auc(clean: np.ndarray, faulty: np.ndarray) -> float:
    """A tie counts as a half."""
    return float((faulty[:, None] > clean).mean() + (faulty[:, None] == clean).mean() / 2)
