"""Observing and querying, against the same memory built from torchhd's HRR operations.

Both have the same codes in single precision, with roles bound to tokens beforehand, and one thread.
A random text of 8,192 tokens out of 256, with a window of 3, is observed at R = 2,048; then every
window is scored against every token. Hardly a window repeats, so merging repeats gains us nothing.
Our time includes looking the tokens up. torchhd gets integers, and its best of three batch sizes.

Both sides bind and unbind once for each window, and score a summed query once for each slot and
token. We gain by taking no FFT. The regrouped rows have no target, since there the peer does less
work than we do: a summed query is linear, so it need only bind once for each slot and token.
"""

from collections.abc import Iterator
from functools import partial, reduce
from importlib.util import find_spec

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, agree, best_time
from onps.empirical.memory.memory import TIE_BREAK, Memory

TOKENS, WINDOW, LENGTH = 256, 3, 8192
BATCHES = (32, 128, 1024)
PEER = "torchhd"

_time = partial(best_time, repeats=3)


def run() -> Iterator[Row]:
    text = [str(token) for token in np.random.default_rng(0).integers(TOKENS, size=LENGTH)]
    for variant, regrouped in (("product", False), ("summed", False), ("summed", True)):
        memory = Memory(map(str, range(TOKENS)), variant, window=WINDOW)
        with threadpool_limits(1):
            ours = [_time(partial(work, text)) for work in (memory.observe, memory.scores)]
            theirs = _peer_times(memory, text, regrouped) if find_spec(PEER) else (None, None)
        peer, target = (f"{PEER}, regrouped", None) if regrouped else (PEER, 2)
        for work, time, other in zip(("observe", "query"), ours, theirs, strict=True):
            note = "torchhd is not installed" if other is None else ""
            yield Row(f"memory, {work}, {variant} key", time, peer, other, target, note=note)


def _peer_times(memory: Memory, text: list[str], regrouped: bool) -> list[float]:
    import torch
    import torchhd

    torch.set_num_threads(1)
    *books, answers = torchhd.ensure_vsa_tensor(memory.codes[:, :TOKENS].vectors, "HRR")
    cases = torch.from_numpy(memory.encode(text)).unfold(0, WINDOW + 1, 1)
    is_summed = memory.variant.key == "sum"

    def key(rows, books=books):
        codes = (book[rows[:, slot]] for slot, book in enumerate(books))
        return reduce(torchhd.bundle if is_summed else torchhd.bind, codes)

    def observe(size):
        if not regrouped:
            return sum(key(r).bind(answers[r[:, -1]]).multibundle() for r in cases.split(size))
        keys = torch.zeros_like(answers)
        for rows in cases.split(size):
            keys.index_add_(0, rows[:, -1], key(rows))
        return keys.bind(answers).multibundle()

    def unbind(keys):
        return trace.bind(keys.inverse())

    def scores(size):
        if not is_summed:
            return torch.cat([unbind(key(r)).cosine_similarity(answers) for r in cases.split(size)])
        unbound = [unbind(book) for book in books]
        terms, cosines = [book.dot_similarity(answers) for book in unbound], []
        for rows in cases.split(size):
            probes = key(rows, unbound) if regrouped else unbind(key(rows))
            cosines.append(key(rows, terms) / probes.norm(dim=-1, keepdim=True))
        return torch.cat(cosines)

    trace = observe(BATCHES[0])
    cosines = (memory.scores(text) - TIE_BREAK * memory.base_rates)[WINDOW:-1]
    agree(np.allclose(cosines, scores(BATCHES[0]).numpy(), rtol=0, atol=1e-5), "memory scores")
    return [min(_time(partial(work, size)) for size in BATCHES) for work in (observe, scores)]
