"""Training a machine on documents. They are read once, and their codes wait in a temporary file."""

import json
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from functools import lru_cache, partial
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.runtime.batch import Batch, Codes, Floats
from onps.automata.runtime.counting.passes import Passes
from onps.automata.training.counts import BATCH_SYMBOLS, ExpectedCounts, count_batch
from onps.automata.training.trainer import (
    DEFAULT_ROUNDS,
    DEFAULT_TOLERANCE,
    Trainer,
    Training,
    check_schedule,
)
from onps.automata.words import Alphabet
from onps.empirical.encoding import Encoding, speller_for
from onps.empirical.inputs import as_inputs
from onps.empirical.parallel import Progress, distribute, in_order
from onps.empirical.readers import Document

__all__ = ["train"]

_Named = tuple[Batch, list[str]]
"""Words, with the names of their documents."""

_WORD_OVERHEAD = 32  # a word's name and arrays take as much room as about so many symbols


@takes_machines
def train(
    machine: Machine,
    inputs: object,
    *,
    rounds: int = DEFAULT_ROUNDS,
    tolerance: float = DEFAULT_TOLERANCE,
    start: Mapping[str, object] | None = None,
    distributions: Iterable[Iterable[str]] = (),
    seed: int | None = None,
    format: str | None = None,
    exclude: Iterable[str] = (),
    chars: bool = False,
    skip_bad_lines: bool = False,
    notes: Counter[str] | None = None,
    slots: int | None = None,
    policy: str | None = None,
    executor: Executor | None = None,
    progress: Callable[[Progress], None] | None = None,
    report: Callable[[int, float], None] | None = None,
    budget: int = DEFAULT_BUDGET,
) -> Training:
    """The weights under which the documents are likeliest, by expectation–maximisation.

    A word has the probability f(w) / mass. If the weights have named parameters, those are fitted,
    from the values in `start`, and each list of names in `distributions` sums to 1. Otherwise each
    rule of a grammar, or each weight of a machine, is fitted from the value that it has. A `seed`
    perturbs the start. Training stops when a round gains at most `tolerance` nats a word, and
    `report` is told each round's number and log-likelihood.
    `inputs` and `notes` are as for `score`.

    >>> from onps.automata import dyck
    >>> machine = dyck(1, symbol_weights={"c1": "1/8"})
    >>> found = train(machine, [["c1", "r1"], []])
    >>> round(found.machine.weight([]), 6)
    0.75
    """
    check_schedule(rounds, tolerance)
    speller = speller_for(machine, slots, policy, chars)
    found = as_inputs(inputs, format, exclude, chars, machine.reading, skip_bad_lines, notes)
    trainer = Trainer(machine, start=start, distributions=distributions, seed=seed, budget=budget)
    alphabet = trainer.machine.alphabet
    job = partial(_encode, Machine(alphabet, {}, {}, []), speller.slots, speller.policy)
    packed = pickle.dumps(trainer.passes) if executor else b""
    with TemporaryFile() as file:
        for named in distribute(job, found, executor, progress, notes):
            _write(file, *named)

        def count() -> ExpectedCounts:
            weights, stored = trainer.estimate.weights, _read(file, alphabet)
            if executor is None:
                parts = (count_batch(trainer.passes, weights, *named) for named in stored)
                return sum(parts, ExpectedCounts(np.zeros(len(weights))))
            away = in_order(executor, partial(_count_away, packed, weights), stored)
            return sum(away, ExpectedCounts(np.zeros(len(weights))))

        return trainer.run(count, rounds, tolerance, report)


def _encode(
    machine: Machine, slots: int, policy: str, documents: Iterator[Document]
) -> Iterator[_Named]:
    encoding = Encoding(machine, slots, policy)
    documents = encoding.laid_out(documents)
    while True:
        parts: list[Codes] = [np.zeros(0, np.uint32)]
        offsets, names = [0], []
        for document in documents:
            own = [*map(encoding.encode, encoding.chunks(document))]
            parts += own
            offsets.append(offsets[-1] + sum(map(len, own)))
            names.append(document.name)
            if offsets[-1] + _WORD_OVERHEAD * len(names) > BATCH_SYMBOLS:
                break
        if not names:
            return
        yield Batch(machine.alphabet, np.concatenate(parts), offsets), names


def _write(file: IO[bytes], batch: Batch, names: list[str]) -> None:
    codes = batch.codes.astype(np.min_scalar_type(len(batch.alphabet.symbols)))
    file.write(json.dumps(names).encode() + b"\n")
    np.save(file, codes)
    np.save(file, batch.offsets)


def _read(file: IO[bytes], alphabet: Alphabet) -> Iterator[_Named]:
    file.seek(0)
    while names := file.readline():
        yield Batch(alphabet, np.load(file), np.load(file)), json.loads(names)


@lru_cache(maxsize=1)
def _received(passes: bytes) -> Passes:
    """Every task brings the arcs that `train` pickled, and a worker unpacks them once."""
    return pickle.loads(passes)  # type: ignore[no-any-return]


def _count_away(passes: bytes, weights: Floats, named: _Named) -> ExpectedCounts:
    return count_batch(_received(passes), weights, *named)
