"""A summed-query memory against the same one built from torchhd's HRR operations.

Both have the same codes in single precision, with roles bound to tokens beforehand, and one thread.
A random text of 8,192 tokens out of 256, with a window of 3, is observed; then every window is
scored against every token. Hardly a window repeats, so merging repeats gains us nothing. Our time
includes looking the tokens up. torchhd gets integers, and its best of three batch sizes.
We gain by taking no FFT, and by scoring each slot and token once, since a sum's scores add.
"""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, agree, best_time
from onps.empirical.memory.memory import TIE_BREAK, Memory

TOKENS, WINDOW, LENGTH = 256, 3, 8192
BATCHES = (32, 128, 1024)
PEER = "torchhd"


def run() -> Iterator[Row]:
    text = [str(token) for token in np.random.default_rng(0).integers(TOKENS, size=LENGTH)]
    for dimension in (2048, 8192):
        memory = Memory(map(str, range(TOKENS)), "summed", window=WINDOW, dimension=dimension)
        with threadpool_limits(1):
            ours = [best_time(partial(work, text)) for work in (memory.observe, memory.scores)]
            theirs = _peer_times(memory, text) if find_spec(PEER) else (None, None)
        for work, time, other in zip(("observe", "query"), ours, theirs, strict=True):
            note = "torchhd is not installed" if other is None else ""
            yield Row(f"memory, {work}, R = {dimension}", time, PEER, other, target=2, note=note)


def _peer_times(memory: Memory, text: list[str]) -> list[float]:
    import torch
    import torchhd

    torch.set_num_threads(1)
    *books, answers = torchhd.ensure_vsa_tensor(memory.codes[:, :TOKENS].vectors, "HRR")
    cases = torch.from_numpy(memory.encode(text)).unfold(0, WINDOW + 1, 1)

    def query(rows):
        first, second, third = (book[rows[:, slot]] for slot, book in enumerate(books))
        return first.bundle(second).bundle(third)

    def observe(size):
        return sum(query(r).bind(answers[r[:, -1]]).multibundle() for r in cases.split(size))

    def scores(size):
        probes = (trace.bind(query(rows).inverse()) for rows in cases.split(size))
        return torch.cat([probe.cosine_similarity(answers) for probe in probes])

    trace = observe(BATCHES[0])
    cosines = (memory.scores(text) - TIE_BREAK * memory.base_rates)[WINDOW:-1]
    agree(np.allclose(cosines, scores(BATCHES[0]).numpy(), rtol=0, atol=1e-5), "memory scores")
    return [
        min(best_time(partial(work, size), patience=1.0) for size in BATCHES)
        for work in (observe, scores)
    ]
