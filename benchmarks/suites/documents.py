"""`onps run` on names that never repeat, and the runtime alone on real code.

Each figure for the names is a whole process, and memory is its peak resident size.

The version-1 model is counted on this Python's standard library, and scores it, encoded. Its peer
is a plain loop over lists of symbols with a stack, and a dictionary of log-probabilities filled
before the clock starts.
"""

import json
import math
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import datasets
from benchmarks.harness import Row, agree, best_time
from benchmarks.peers import bigram
from benchmarks.processes import ONPS, growth, process
from onps.automata.fitted import FittedModel


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        yield from _fresh_names(Path(folder))
    yield from _real_model()


def _fresh_names(folder: Path) -> Iterator[Row]:
    path, model = folder / "names.events", folder / "model.json"
    runs = []
    for count in (100_000, 1_000_000):
        path.write_text("".join(f'{{"name": "n{i}", "type": "t"}}\n' for i in range(count)))
        if not runs:
            process(ONPS, "fit", path, "-o", model, "--json")
        runs.append(process(ONPS, "run", model, path, "--json"))
        agree(json.loads(runs[-1].last_line)["symbols"] == count, "fresh names")
    work, (small, large) = "onps run, 100,000 to 1,000,000 names that never repeat", runs
    note = f"{small.seconds:.2f} s to {large.seconds:.2f} s"
    yield Row(f"{work}: time", large.seconds / small.seconds, limit=11, unit="×", note=note)
    yield growth(work, small, large)


def _real_model() -> Iterator[Row]:
    words = bigram.plain_words(datasets.library_files())
    model = bigram.fit(words)
    runner, table = model.compile(), _log_probabilities(model)
    batch = runner.encode(words)
    work = "a version-1 model of Python's standard library, encoded"
    agree(np.allclose(runner.log_weights(batch), _plain_loop(table, words), 1e-9, 0), work)
    bits = -runner.log_weights(batch).sum() / math.log(2) / len(batch.codes)
    yield Row(
        work,
        best_time(lambda: runner.log_weights(batch)),
        "a Python loop",
        best_time(lambda: _plain_loop(table, words)),
        note=f"{len(batch.codes):,} symbols, {bits:.2f} bits each",
    )


_Table = dict[tuple[str, str, str | None], float]


def _log_probabilities(model: FittedModel) -> _Table:
    table: _Table = {}
    for frame, previous, outcome in model.counts:
        symbol = outcome or (">" + frame[1:] if frame else None)
        probability = model.probability(model.contexts.state(frame, previous), symbol)
        table[frame, previous, symbol] = math.log(probability)
    return table


def _plain_loop(table: _Table, words: list[list[str]]) -> list[float]:
    logs = []
    for word in words:
        frame, previous, stack, total = "", "", [], 0.0
        for symbol in word:
            total += table[frame, previous, symbol]
            previous = symbol
            if symbol[0] == "<":
                stack.append(frame)
                frame, previous = symbol, ""
            elif symbol[0] == ">":
                frame = stack.pop()
        logs.append(total + table[frame, previous, None])
    return logs
