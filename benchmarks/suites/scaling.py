"""The runtime's start-up, its growth with the input, two threads, and its slower paths.

Start-up is the time of a whole Python process that builds Dyck-2 and weighs one word. Growth
compares one word with another ten times as long, or as deep. Memory is the peak that `tracemalloc`
sees beyond the input, which is all of it, since kernels allocate nothing. Two threads each take
half of a batch, in turns with one thread, and need two idle cores. The slower paths have no peer.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from benchmarks.harness import Row, agree, best_time, in_turns, peak_bytes
from benchmarks.workloads import encoded, flat_words, nested_words, stochastic, vpa, wfa
from onps.automata import Machine, dyck
from onps.automata.runtime import Batch, Runner

CHUNK = 10_000
JOB = "from onps.automata import dyck; word = ['c1', 'r1'] * {}; assert {}"
COMPILED, EXACT = "dyck(2).compile().log_weights([word]) == 0", "dyck(2).weight(word) == 1"


def run() -> Iterator[Row]:
    yield from _start_up()
    yield from _growth()
    yield from _threads()
    yield from _slower_paths()


def _dense(states: int, shift: float = 0.0) -> Machine:
    initial, final = stochastic(2, states)
    return wfa(initial, (stochastic(20, states, states) - shift / states) / 20, final)


def _nested(states: int) -> Machine:
    initial, final = stochastic(2, states)
    calls, returns = stochastic(2, 2, 2, states, states) / 4
    return vpa(initial, calls, returns, stochastic(2, states, states) / 4, final)


def _start_up() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as cache:

        def process(length: int, test: str, repeats: int = 3) -> float:
            command = [sys.executable, "-c", JOB.format(length // 2, test)]
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            return best_time(
                partial(subprocess.check_call, command, env=environment), repeats=repeats
            )

        small = process(1000, COMPILED), "exact evaluator", process(1000, EXACT)
        yield Row("start-up, 1,000 symbols, nothing cached", *small, note="Numba is not imported")
        yield Row("start-up, 100,000 symbols, nothing cached", process(100_000, COMPILED, 1))
        yield Row("start-up, 100,000 symbols, kernel cached", process(100_000, COMPILED))


def _growth() -> Iterator[Row]:
    (flat,), (brackets,) = flat_words(1, 1000, 20), nested_words(1, 1000, 2, internals=2)
    fillers = dyck(2, fillers="ab")
    cases = [
        ("Dyck-2, longer", fillers, _weigh, lambda n: np.tile(brackets, 1000 * n)),
        ("Dyck-2, deeper", fillers, _weigh, lambda n: np.repeat([0, 2], 100_000 * n)),
        ("dense WFA, 23 states, longer", _dense(23), _weigh, lambda n: np.tile(flat, 100 * n)),
        ("VPA, 7 states, longer", _nested(7), _weigh, lambda n: np.tile(brackets, 100 * n)),
        ("stream, Dyck-2, longer", fillers, _feed, lambda n: np.tile(brackets, 100 * n)),
        ("stream, VPA, 3 states, longer", _nested(3), _feed, lambda n: np.tile(brackets, 20 * n)),
    ]
    for name, machine, job, word in cases:
        runner = machine.compile()
        batches = [Batch(machine.alphabet, codes, [0, len(codes)]) for codes in map(word, (1, 10))]
        small, large = (partial(job, runner, batch) for batch in batches)
        agree(np.isfinite(large()), name)
        times = best_time(small), best_time(large, patience=1)
        note = f"{1e9 * times[1] / len(batches[1].codes):,.1f} ns a symbol"
        note += f"; {times[1] / times[0]:.1f} times as long as at 1×"
        yield Row(f"{name}: time at 10×", times[1], note=note)
        note = f"{peak_bytes(small) / 1000:,.0f} kB at 1×"
        yield Row(f"{name}: memory at 10×", peak_bytes(large) / 1000, unit="kB", note=note)


def _weigh(runner: Runner, batch: Batch) -> float:
    return runner.log_weights(batch)[0]


def _feed(runner: Runner, batch: Batch) -> float:
    stream = runner.stream()
    for start in range(0, len(batch.codes), CHUNK):
        stream.feed(batch.codes[start : start + CHUNK])
    return stream.log_weight


def _threads() -> Iterator[Row]:
    cases = [
        ("Dyck-2", dyck(2), nested_words(500, 1000, 2), 40),
        ("dense WFA, 23 states", _dense(23), flat_words(6000, 75, 20), 4),
    ]
    for name, machine, words, copies in cases:
        runner, batch = encoded(machine, words)
        offsets = np.append(0, np.tile(batch.lengths, copies).cumsum())
        batch = Batch(machine.alphabet, np.tile(batch.codes, copies), offsets)
        with ThreadPoolExecutor(2) as pool:
            one, two = partial(runner.log_weights, batch), partial(_shared, pool, runner, batch)
            agree(np.allclose(one(), two(), rtol=1e-9, atol=1e-9), name)
            ours, theirs = in_turns(30, partial(best_time, two), partial(best_time, one))
        yield Row(f"{name}, two threads", ours, "one thread", theirs, 1.7)


def _shared(pool: ThreadPoolExecutor, runner: Runner, batch: Batch) -> np.ndarray:
    return np.concatenate(list(pool.map(runner.log_weights, batch.split(2))))


def _slower_paths() -> Iterator[Row]:
    signed = _dense(7, shift=1)
    cases = [
        ("tropical WFA, 7 states", _dense(7).map_weights(float, "tropical"), 1000, 75),
        ("signed WFA, 7 states, words of 8", signed, 5000, 8),
        ("signed WFA, 7 states, words of 75", signed, 300, 75),
        ("signed WFA, 7 states, one long word", signed, 1, 20_000),
    ]
    for name, machine, count, length in cases:
        runner, batch = encoded(machine, flat_words(count, length, 20))
        runner.log_weights(batch)  # which may compile a kernel
        time = best_time(partial(runner.log_weights, batch), repeats=3)
        yield Row(name, time, note=f"{1e9 * time / len(batch.codes):,.0f} ns a symbol")
