"""How well a fitted model predicts held-out documents, and whether its samples look real.

The data sets and the split are those of `faults`, with this Python's standard library. The peers
read the very symbols that the model reads, and all pay for the end of each document. The 5-gram is
interpolated Kneser–Ney, with the better of estimated discounts and a discount of 0.75. PPMd's bits
are what the held-out words add to the packed training words, with a byte for each common symbol and
the best of the orders 4, 8, 16 and 32. It alone goes on learning from the held-out words.
"""

import math
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import onps
from benchmarks import datasets
from benchmarks.harness import Row, agree
from benchmarks.peers.kneser_ney import KneserNey
from benchmarks.processes import ONPS

SAMPLES = 500


def run(names: Sequence[str] = datasets.NAMES, seed: int = 0) -> Iterator[Row]:
    if not datasets.available("likelihood"):
        return
    with TemporaryDirectory() as folder:
        for name in names:
            training, held_out = _files(name, seed, Path(folder))
            model = onps.fit(training)
            yield from _bits(name, model, training, held_out)
            if name == "osv":
                yield _samples(name, model, training[0])


def _files(name: str, seed: int, folder: Path) -> tuple[list[Path], list[Path]]:
    if name not in datasets.RECORDS:
        files = datasets.articles() if name == "plos" else datasets.library_files()
        return datasets.split(files, seed)
    training, held_out = datasets.split(datasets.records(name), seed)
    return (
        [datasets.write_lines(folder / "training.jsonl", training)],
        [datasets.write_lines(folder / "held-out.jsonl", held_out)],
    )


def _bits(
    name: str, model: onps.Machine, training: list[Path], held_out: list[Path]
) -> Iterator[Row]:
    from benchmarks.peers import ppmd

    seen, unseen = (list(onps.symbols_of(model, paths)) for paths in (training, held_out))
    results, lengths = list(onps.score(model, held_out)), [len(word) for word in unseen]
    agree([result.symbols for result in results] == lengths, f"the symbols of {name}")
    work, symbols = f"{name}, held out: bits a symbol", sum(lengths)
    ours = -math.fsum(result.log_weight for result in results) / math.log(2) / symbols
    ngrams = (KneserNey(seen, discount=discount) for discount in (None, 0.75))
    bits = min(sum(float(each.sum()) for each in ngram.surprisals(unseen)) for ngram in ngrams)
    note = f"{len(unseen):,} documents, {symbols:,} symbols"
    yield Row(work, ours, "Kneser–Ney 5-gram", bits / symbols, target=1, unit="bits", note=note)
    bits, order = ppmd.held_out_bits(seen, unseen)
    yield Row(work, ours, "PPMd", bits / symbols, target=1, unit="bits", note=f"order {order}")


def _samples(name: str, model: onps.Machine, training: Path) -> Row:
    from benchmarks.peers import json_schema

    onps.save(model, path := training.with_name("model.json"))
    arguments = "sample", str(path), "--documents", "-n", str(SAMPLES), "--seed", "0"
    lines = subprocess.check_output([sys.executable, "-P", "-c", ONPS, *arguments]).splitlines()
    agree(len(lines) == SAMPLES, "the number of samples")
    valid = json_schema.percent_valid(json_schema.infer(training.read_bytes().splitlines()), lines)
    note = f"{SAMPLES} samples, {len(set(lines))} distinct"
    return Row(
        f"{name}, samples: valid under genson's schema", valid, least=95, unit="%", note=note
    )
