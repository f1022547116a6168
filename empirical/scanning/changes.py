"""What changed between a model and a batch: how often each kind of frame holds each symbol."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from onps.automata.fitted.contexts import Contexts, sums
from onps.automata.fitted.counts import EDGE, starts_of_runs
from onps.automata.fitted.paths import Path, path_of
from onps.empirical.blocks.records import pointer_to
from onps.empirical.scanning.findings import phrase
from onps.empirical.scanning.judging import Judge
from onps.empirical.scanning.locating import name_test

MAX_NEW_SYMBOLS = 10_000
"""The most pairs of a frame and a symbol that it never saw that are tallied for a batch."""

SIGNIFICANT = 25.0
"""The least G statistic of a change, which chance alone passes once in about two million tests."""
RATIO = 1.5
"""The least factor by which the symbol, or its absence, has become more or less common."""


class Change(NamedTuple):
    """A symbol that frames at one path hold more often in the batch than in the model, or less."""

    path: str
    """With `*` for any index or key of a map, and after `…` only the end of the paths."""
    what: str
    model: tuple[int, int]
    batch: tuple[int, int]
    """How many times it stood in how many frames."""

    def __str__(self) -> str:
        (then, of), (now, among) = self.model, self.batch
        rates = [
            f"{n / m:.1%}" if then <= of and now <= among else f"{n / m:.2f} each"
            for n, m in (self.model, self.batch)
        ]
        return f"{self.path or '/'}: {self.what}: {now:,} in {among:,} ({rates[1]}), was {rates[0]}"


@dataclass
class Tally:
    """What a batch held. The end of a frame is `EDGE`, so it counts the frames."""

    counts: Counter[tuple[int, str]] = field(default_factory=Counter)
    """By kind of frame and symbol."""
    documents: int = 0
    flagged: int = 0
    syntaxes: set[str] = field(default_factory=set)

    def add(self, other: "Tally") -> None:
        self.counts.update(other.counts)
        self.documents, self.flagged = (
            self.documents + other.documents,
            self.flagged + other.flagged,
        )
        self.syntaxes |= other.syntaxes

    def add_new(self, frame: int, symbol: str, times: int) -> None:
        if len(self.counts) < MAX_NEW_SYMBOLS or (frame, symbol) in self.counts:
            self.counts[frame, symbol] += times

    def add_uses(self, judge: Judge) -> None:
        contexts = judge.oddness.contexts
        for arc in np.flatnonzero(judge.uses).tolist():
            frame, outcome = contexts.frame[contexts.source[arc]], contexts.outcome[arc]
            self.counts[int(frame), contexts.outcomes[outcome]] += int(judge.uses[arc])
        for state in np.flatnonzero(judge.closed).tolist():
            self.counts[int(contexts.frame[state]), EDGE] += int(judge.closed[state])


def changes(contexts: Contexts, batch: Tally) -> list[Change]:
    """The changes that chance does not explain, the surest first."""
    model, paths = _own_counts(contexts)
    syntax, found = min(batch.syntaxes) if len(batch.syntaxes) == 1 else "", []
    for frame, symbol in sorted(model.keys() | batch.counts.keys()):
        then = model[frame, symbol], model[frame, EDGE]
        now = batch.counts[frame, symbol], batch.counts[frame, EDGE]
        if symbol and then[1] and now[1]:
            # The frames of one document are alike, so it is the documents that count as evidence.
            clustering = max(1.0, max(now) / batch.documents, max(then) / model[0, EDGE])
            if (statistic := _evidence(then, now) / clustering) >= SIGNIFICANT:
                path = _pattern([contexts.outcomes[call] for call in paths[frame]], syntax)
                found.append((-statistic, Change(path, phrase(symbol, syntax), then, now)))
    return [change for _, change in sorted(found)]


def _evidence(then: tuple[int, int], now: tuple[int, int]) -> float:
    """The G statistic of two rates, and of their complements if they are shares; 0 if alike."""
    sides = [(then[0], now[0])]
    if then[0] <= then[1] and now[0] <= now[1]:
        sides.append((then[1] - then[0], now[1] - now[0]))
    rates = [sorted((old / then[1], new / now[1])) for old, new in sides]
    if not any(high > RATIO * low for low, high in rates):
        return 0.0
    return 2 * sum(
        count * math.log(count / frames / (sum(side) / (then[1] + now[1])))
        for side in sides
        for count, frames in zip(side, (then[1], now[1]), strict=True)
        if count
    )


def _own_counts(contexts: Contexts) -> tuple[Counter[tuple[int, str]], dict[int, Path]]:
    """The counts of the frames that are of each kind and of no longer one, and what their paths
    all end in."""
    table, numbers = contexts.table, np.array([contexts.numbers[x] for x in contexts.table.symbols])
    rows, width = numbers[table.rows], len(contexts.outcomes)
    is_first = starts_of_runs(rows[:, : table.order.path])
    paths = [*map(path_of, rows[is_first, : table.order.path].tolist())]
    kinds, own = [contexts.paths.suffixes(path)[0] for path in paths], defaultdict(list)
    for kind, path in zip(kinds, paths, strict=True):
        own[kind].append(path)
    frames = np.array(kinds, np.int64)[np.cumsum(is_first) - 1]
    keys, groups = np.unique(frames * width + rows[:, -1], return_inverse=True)
    pairs = zip(keys.tolist(), sums(groups, table.times, len(keys)).tolist(), strict=True)
    counts = Counter({(key // width, contexts.outcomes[key % width]): n for key, n in pairs})
    return counts, {kind: _common_end(each) for kind, each in own.items()}


def _common_end(paths: list[Path]) -> Path:
    columns = [{*column} for column in zip_longest(*map(reversed, paths))]
    size = next((n for n, column in enumerate(columns) if len(column) > 1), len(columns))
    return paths[0][len(paths[0]) - size :]


def _pattern(calls: list[str], syntax: str) -> str:
    start, labels = "…" * (calls[0] != EDGE), [unquote(call[1:]) for call in calls if call]
    if syntax != "json":
        return start + "".join(f"/{name_test(label)}" for label in labels)
    keys = [
        "*" if label in ("array", "*") else label[:-1]
        for label in labels[: -1 if labels[-1:] == ["array"] else None]
        if label != "object"
    ]
    return start + pointer_to(keys)
