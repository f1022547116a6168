"""`scan`, `fit` and `run` on logs of real records, on small files, on XML and on Python.

Each figure is the CPU time of a whole process, start-up included, so it is that of one core. The
kernels and the bytecode are already cached on disk. Ours and the peers take turns, and the least
time counts. Memory is the peak resident size.

A log is a data set of `faults` repeated to 300 MB, so every line's skeleton recurs, which `scan`
and `fit` gain from. The CSS records have too many to be kept, and show the speed without that gain.
The model and genson's schema come from two
thirds of the data set. The validating peer parses each line with orjson and checks it with
jsonschema-rs; beside `run --json` it also writes a line of JSON for each record. pysimdjson parses
each line and builds nothing from it. genson is timed on a thirtieth and a tenth of the log, and the
line through those times is extended. The small files are advisories, one a file.
"""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import datasets
from benchmarks.harness import Row, agree, in_turns
from benchmarks.processes import ONPS, growth, process

MEGABYTES = 300
FILES = 5000
TURNS = 2
LOGS = ("flights", "osv", "css")

_VALIDATOR = "orjson with jsonschema-rs"
_LOAD_SCHEMA = """
import jsonschema_rs, orjson, os, sys
valid = jsonschema_rs.validator_for(orjson.loads(open(sys.argv[1], "rb").read())).is_valid
"""
_VALIDATE = f"""{_LOAD_SCHEMA}
print(sum(not valid(orjson.loads(line)) for line in open(sys.argv[2], "rb")))"""
_REPORT = f"""{_LOAD_SCHEMA}
with open(1, "wb") as out:
    for number, line in enumerate(open(sys.argv[2], "rb"), 1):
        result = dict(document=f"{{sys.argv[2]}}:{{number}}", valid=valid(orjson.loads(line)))
        out.write(orjson.dumps(result, option=orjson.OPT_APPEND_NEWLINE))"""
_VALIDATE_FILES = f"""{_LOAD_SCHEMA}
print(sum(not valid(orjson.loads(open(x, "rb").read())) for x in os.scandir(sys.argv[2])))"""
_SIMDJSON = """
import simdjson, sys
parse = simdjson.Parser().parse
for line in open(sys.argv[1], "rb"): parse(line)"""
_GENSON = """
import genson, orjson, sys
builder = genson.SchemaBuilder()
for line in open(sys.argv[1], "rb"): builder.add_object(orjson.loads(line))
print(builder.to_json())"""
_LXML = """
import gzip, lxml.etree, sys
for path in open(sys.argv[1], encoding="utf-8").read().splitlines():
    lxml.etree.fromstring(gzip.open(path).read())"""
_TOKENIZE = """
import sys, tokenize
for path in open(sys.argv[1], encoding="utf-8").read().splitlines():
    with open(path, "rb") as file:
        for _ in tokenize.tokenize(file.readline): pass"""


def run(names: Sequence[str] = (*LOGS, "files", "plos", "stdlib")) -> Iterator[Row]:
    if not datasets.available("records"):
        return
    for name in names:
        with TemporaryDirectory() as folder:
            if name in datasets.RECORDS:
                yield from _log(name, Path(folder))
            else:
                others = {"files": _small_files, "plos": _articles, "stdlib": _library}
                yield from others[name](Path(folder))


def _times(*commands: tuple) -> list[float]:
    def cpu_seconds(command: tuple) -> float:
        return process(*command).cpu_seconds

    return in_turns(TURNS, *(partial(cpu_seconds, command) for command in commands))


def _fitted(lines: list[str], folder: Path) -> tuple[Path, Path]:
    """The files of our model and of genson's schema."""
    from benchmarks.peers import json_schema

    (training, _), model, schema = datasets.split(lines), folder / "model.json", folder / "schema"
    process(ONPS, "fit", datasets.write_lines(folder / "training.jsonl", training), "-o", model)
    schema.write_text(json.dumps(json_schema.infer(training)))
    return model, schema


def _write_log(path: Path, lines: list[str], megabytes: float) -> int:
    """Repeats the lines to this size, and gives their number."""
    encoded = [f"{line}\n".encode() for line in lines]
    count = round(megabytes * 1e6 * len(encoded) / sum(map(len, encoded)))
    with path.open("wb") as file:
        file.writelines(islice(cycle(encoded), count))
    return count


def _write_files(folder: Path, lines: list[str]) -> Path:
    folder.mkdir()
    for number, line in enumerate(islice(cycle(lines), FILES)):
        datasets.write_lines(folder / f"{number}.json", [line])
    return folder


def _log(name: str, folder: Path) -> Iterator[Row]:
    lines = datasets.records(name)
    (model, schema), refitted = _fitted(lines, folder), folder / "refitted.json"
    log, tenth, part = (folder / f"{size}.jsonl" for size in ("all", "tenth", "part"))
    count, in_tenth, in_part = (
        _write_log(path, lines, MEGABYTES / divisor)
        for path, divisor in ((log, 1), (tenth, 10), (part, 30))
    )
    work, note = f"{MEGABYTES} MB of {name}", f"{MEGABYTES * 1e6 / count:,.0f} bytes a record"
    scan, fit = (ONPS, "scan", model), (ONPS, "fit", "-o", refitted)

    agree(process(*scan, part, "--all", "--json").lines == in_part, f"the records of {name}")
    ours, validator, parser = _times((*scan, log), (_VALIDATE, schema, log), (_SIMDJSON, log))
    yield Row(f"onps scan, {work}", ours, _VALIDATOR, validator, target=2, note=note)
    yield Row(f"onps scan, {work}", ours, "pysimdjson's parse alone", parser, target=1)

    ours, short, long = _times((*fit, log), (_GENSON, part), (_GENSON, tenth))
    genson = long + (long - short) * (count - in_tenth) / (in_tenth - in_part)
    yield Row(f"onps fit, {work}", ours, "genson", genson, target=10)

    for command in (scan, fit) if name == "osv" else ():
        sizes = f"onps {command[1]}, {MEGABYTES // 10} to {work}"
        yield growth(sizes, process(*command, tenth), process(*command, log))

    reporters = (ONPS, "run", model, tenth, "--json"), (_REPORT, schema, tenth)
    agree(all(process(*each).lines == in_tenth for each in reporters), f"the records of {name}")
    ours, theirs = _times(*reporters)
    work = f"onps run --json, {MEGABYTES // 10} MB of {name}"
    note = f"{1e6 * ours / in_tenth:.1f} µs a record"
    yield Row(work, ours, _VALIDATOR, theirs, note=note)


def _small_files(folder: Path) -> Iterator[Row]:
    lines = datasets.records("osv")
    (model, schema), files = _fitted(lines, folder), _write_files(folder / "files", lines)
    agree(process(ONPS, "scan", model, files, "--all", "--json").lines == FILES, "small files")
    commands = ("scan", model), ("run", "--json", model), ("fit", "-o", folder / "refitted.json")
    theirs, *times = _times(
        (_VALIDATE_FILES, schema, files), *((ONPS, *c, files) for c in commands)
    )
    for command, ours in zip(commands, times, strict=True):
        yield Row(f"onps {command[0]}, {FILES:,} small files", ours, _VALIDATOR, theirs)


def _articles(folder: Path) -> Iterator[Row]:
    files, model = datasets.articles(), folder / "model.json"
    listing = datasets.write_lines(folder / "files", map(str, files))
    commands = ("fit", "-o", model), ("run", model), ("scan", model)
    theirs, *times = _times((_LXML, listing), *((ONPS, *c, files[0].parent) for c in commands))
    for command, ours in zip(commands, times, strict=True):
        work, note = f"onps {command[0]}, the articles", f"{len(files):,} packed XML files"
        yield Row(work, ours, "lxml's parse alone", theirs, note=note)


def _library(folder: Path) -> Iterator[Row]:
    files, model = datasets.library_files(), folder / "model.json"
    listing = datasets.write_lines(folder / "files", map(str, files))
    inputs = [
        datasets.LIBRARY,
        "--format=python",
        *(f"--exclude={x}" for x in datasets.NOT_LIBRARY),
    ]
    commands = ("fit", "-o", model), ("run", model), ("scan", model)
    theirs, *times = _times((_TOKENIZE, listing), *((ONPS, *c, *inputs) for c in commands))
    for command, ours in zip(commands, times, strict=True):
        work, note = f"onps {command[0]}, the standard library", f"{len(files):,} files"
        yield Row(work, ours, "tokenize alone", theirs, target=1 / 1.5, note=note)
