"""The sparse engine on a random WFA of 1,000 states, against SciPy's compressed rows.

Each state has 4 transitions on each of 20 symbols. There are 500 words of 50 to 100 symbols. SciPy
runs word by word, and also with the words batched by symbol; the faster counts. The limit is a
dense dot product with as many terms, which needs no indices.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from benchmarks.harness import Row, best_time
from benchmarks.peers import arrays
from benchmarks.workloads import Contest, flat_words, stochastic, wfa

STATES, SYMBOLS, FAN_OUT = 1000, 20, 4


def run() -> Iterator[Row]:
    random, words = np.random.default_rng(0), flat_words(500, 75, SYMBOLS)
    sources = np.arange(STATES).repeat(FAN_OUT)
    matrices = [
        csr_array((weights.ravel(), (sources, random.integers(STATES, size=len(sources)))))
        for weights in stochastic(SYMBOLS, STATES, FAN_OUT) / SYMBOLS
    ]
    for matrix in matrices:
        matrix.resize(STATES, STATES)
    initial, final = stochastic(2, STATES)
    contest = Contest("sparse WFA, 1,000 states", wfa(initial, matrices, final), words)
    transposes = [matrix.T.tocsr() for matrix in matrices]
    peers = {
        "SciPy, word by word": partial(arrays.word_by_word, words, initial, transposes, final),
        "SciPy, batched": partial(
            arrays.select_columns, arrays.Columns(words), initial, transposes, final
        ),
    }
    rows = [contest.against(name, peer, 2) for name, peer in peers.items()]
    yield min(rows, key=lambda row: row.theirs)
    terms = np.ones((2, SYMBOLS * len(sources)))
    limit = best_time(partial(np.dot, *terms), repeats=50) * len(contest.batch.codes) / SYMBOLS
    yield contest.against_limit("BLAS dot", limit)
