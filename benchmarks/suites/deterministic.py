"""The table engine on Dyck languages, against a plain Python stack loop, AALpy and pynini.

A batch is a million symbols, in random words of two thirds to four thirds of the stated length.
Starting and ending a word costs as much as some tens of symbols, so shorter words lower the ratios.
One word in ten has a wrong last bracket, so both answers occur and nobody can stop early. Input is
encoded beforehand for onps, the Python loop and pynini, except in the rows that say otherwise.
AALpy reads strings. The limit is the time that NumPy takes just to add up the codes, which it can
do eight at a time.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from benchmarks.harness import Row, agree, best_time
from benchmarks.peers import openfst
from benchmarks.peers.dyck import aalpy_vpa, python_loop
from benchmarks.workloads import Contest, nested_words, spelled
from onps.automata import dyck

SYMBOLS = 1_000_000


def run() -> Iterator[Row]:
    for pairs in 2, 8:
        for length in 200, 1000:
            yield from _batches(pairs, length)
    words = nested_words(SYMBOLS // 20, 20, 2)
    contest = Contest("Dyck-2, words of 20", dyck(2), words)
    yield contest.against("Python loop", partial(python_loop, 2, words), None)
    machine, words = dyck(2), nested_words(1, SYMBOLS, 2)
    contest = Contest("Dyck-2, one long word", machine, words)
    yield contest.against("AALpy", aalpy_vpa(2, spelled(machine.alphabet, words)), 60)


def _batches(pairs: int, length: int) -> Iterator[Row]:
    machine, words = dyck(pairs), nested_words(SYMBOLS // length, length, pairs)
    name = f"Dyck-{pairs}, words of {length:,}"
    for word in words[::10]:
        word[-1] ^= 1
    strings = spelled(machine.alphabet, words)
    contest = Contest(name, machine, words)
    yield contest.against("Python loop", partial(python_loop, pairs, words), 40)
    yield (row := contest.against("AALpy", aalpy_vpa(pairs, strings), 150))
    codes = contest.batch.codes
    yield contest.against_limit("adding the codes", best_time(lambda: codes.sum(dtype=codes.dtype)))

    from_strings = partial(contest.runner.log_weights, strings)
    agree((from_strings() == contest.logs).all(), "lists of strings")
    work = f"{name}, from lists of strings"
    yield replace(row, work=work, ours=best_time(from_strings), target=5, note="")

    symbols = machine.alphabet.symbols
    machine = dyck(pairs, symbol_weights={a: f"1/{i + 2}" for i, a in enumerate(symbols)})
    if find_spec("pynini"):
        peer = openfst.log_weights(machine, strings[: 20_000 // length])
        contest = Contest(f"{name}, weighted", machine, words)
        yield contest.against("pynini", peer, 2000, openfst.TOLERANCE)
