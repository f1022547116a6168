"""`onps run` on large documents, and a model fitted on real code.

The documents are seeded random catalogues of 10 MB and 100 MB, with about 20 bytes an event, and
the JSON is one line. Each figure for them is a whole process, start-up included, with the kernels
and the bytecode already cached on disk, as in an installed package. The peers are processes too,
which get a parser's events and do nothing with them, and they take six turns with ours.

The XML reader is built on Expat, so it has two: ElementTree's `iterparse`, which is how Python
iterates Expat's events, and bare callbacks, which are the floor. The JSON reader has its own
scanner, so its peer is ijson's C parser. The numbers of symbols are checked against the generator.
Memory is the peak resident size.

The real model is fitted on this Python's standard library, and scores it, encoded. Its peer is a
plain loop over lists of symbols with a stack, and a dictionary of log-probabilities filled before
the clock starts.
"""

import json
import math
import os
import random
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Row, agree, best_time, in_turns
from onps.automata.fitted import FittedModel
from onps.empirical.fitting import fit
from onps.empirical.readers import read
from onps.empirical.spelling import Speller

MEGABYTES = 100
TURNS = 6

_ONPS = "from onps.cli.app import main; main()"

_PEERS = {
    "json": {
        "ijson's events": """
import ijson, sys
for _ in ijson.get_backend("yajl2_c").basic_parse(open(sys.argv[1], "rb")): pass"""
    },
    "xml": {
        "Expat's events, by iterparse": """
import sys, xml.etree.ElementTree as tree
for event, element in tree.iterparse(sys.argv[1], ("start", "end")): element.clear()""",
        "Expat's events, by empty callbacks": """
import sys, xml.parsers.expat as expat
parser = expat.ParserCreate(namespace_separator=" ")
parser.buffer_text = True
parser.StartElementHandler = lambda name, attributes: None
parser.EndElementHandler = parser.CharacterDataHandler = lambda text: None
parser.ParseFile(open(sys.argv[1], "rb"))""",
    },
}

# A child's peak size starts from its parent's, so a small process stands between.
_MEASURE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
out = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
unit = 1e6 if sys.platform == "darwin" else 1e3
print(json.dumps([time.perf_counter() - start, peak / unit, out]))
"""


class _Process(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def run() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        for format in ("json", "xml"):
            yield from _large_document(Path(folder), format)
        yield from _fresh_names(Path(folder))
    yield from _real_model()


def _process(code: str, *arguments: object, repeats: int = 1) -> _Process:
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-P", "-c", code]
    command += map(str, arguments)
    caching = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    runs = (subprocess.check_output(command, env=caching) for _ in range(repeats))
    return min(_Process(*json.loads(output)) for output in runs)


def _seconds(code: str, *arguments: object) -> float:
    return _process(code, *arguments).seconds


def _record(format: str, generator: random.Random) -> tuple[str, int]:
    """A product of the catalogue, and its number of events."""

    def words(count: int) -> str:
        return " ".join(generator.choices(["steel", "round", "bracket", "of", "nested"], k=count))

    fields = {"name": words(2), "maker": words(1), "description": words(generator.randrange(3, 40))}
    fields |= {f"feature{generator.randrange(50)}": words(3) for _ in range(generator.randrange(4))}
    tags, number = [words(1) for _ in range(generator.randrange(4))], generator.randrange(10**9)
    if format == "json":
        return json.dumps({"id": number, **fields, "tags": tags}), 9 + 3 * len(fields) + len(tags)
    children = [*fields.items(), *(("tag", tag) for tag in tags)]
    body = "".join(f"  <{name}>{text}</{name}>\n" for name, text in children)
    return f'<product id="{number}">\n{body}</product>\n', 3 + 3 * len(children)


def _write_catalogue(path: Path, format: str, megabytes: int) -> int:
    """Gives the number of events."""
    generator = random.Random(0)
    texts, events = zip(*(_record(format, generator) for _ in range(1000)), strict=True)
    opening, comma, closing = ("[", ",", "]") if format == "json" else ("<all>\n", "", "</all>")
    block = comma.join(texts)
    copies = math.ceil(megabytes * 1e6 / len(block))
    path.write_text(opening + comma.join([block] * copies) + closing)
    return 2 + copies * sum(events)


def _large_document(folder: Path, format: str) -> Iterator[Row]:
    path, model, name = folder / f"catalogue.{format}", folder / "model.json", format.upper()
    fits, runs = [], []
    for megabytes in (MEGABYTES // 10, MEGABYTES):
        events = _write_catalogue(path, format, megabytes)
        fits.append(_process(_ONPS, "fit", path, "-o", model, "--json", repeats=1 if fits else 2))
        runs.append(_process(_ONPS, "run", model, path, "--json", repeats=2))
        agree({json.loads(p.output)["symbols"] for p in (fits[-1], runs[-1])} == {events}, name)
    rivals = [(_ONPS, "run", model), *((code,) for code in _PEERS[format].values())]
    ours, *times = in_turns(TURNS, *(partial(_seconds, *rival, path) for rival in rivals))
    for peer, theirs in zip(_PEERS[format], times, strict=True):
        work = f"onps run, {MEGABYTES} MB of {name}, whole process"
        yield Row(work, ours, peer, theirs, target=0.5)
    yield from _growth(f"onps run, {MEGABYTES // 10} to {MEGABYTES} MB of {name}", *runs)
    yield from _growth(f"onps fit, {MEGABYTES // 10} to {MEGABYTES} MB of {name}", *fits)


def _fresh_names(folder: Path) -> Iterator[Row]:
    path, model = folder / "names.events", folder / "model.json"
    runs = []
    for count in (100_000, 1_000_000):
        path.write_text("".join(f'{{"name": "n{i}", "type": "t"}}\n' for i in range(count)))
        if not runs:
            _process(_ONPS, "fit", path, "-o", model, "--json")
        runs.append(_process(_ONPS, "run", model, path, "--json"))
        agree(json.loads(runs[-1].output)["symbols"] == count, "fresh names")
    yield from _growth("onps run, 100,000 to 1,000,000 names that never repeat", *runs)


def _growth(work: str, small: _Process, large: _Process) -> Iterator[Row]:
    note = f"{small.seconds:.2f} s to {large.seconds:.2f} s"
    yield Row(f"{work}: time", large.seconds / small.seconds, limit=11, unit="×", note=note)
    note = f"{small.megabytes:.0f} MB to {large.megabytes:.0f} MB"
    yield Row(f"{work}: memory", large.megabytes / small.megabytes, limit=1.2, unit="×", note=note)


def _real_model() -> Iterator[Row]:
    library = sysconfig.get_path("stdlib")
    documents = list(read(library, "python", exclude=["test", "site-packages"]))
    model, speller = fit(documents), Speller()
    words = [list(speller.word(document)) for document in documents]
    runner, table = model.compile(), _log_probabilities(model)
    batch = runner.encode(words)
    work = "a model of Python's standard library, encoded"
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
