"""The dense engine on random WFAs over 20 symbols, with 6,000 words of 50 to 100 symbols.

"NumPy, flatnonzero" selects the rows for each position and symbol, and multiplies them. "Fastest
NumPy" is the best of that and three more: sorting the rows by symbol, multiplying by all matrices
at once, and gathering a matrix for each word. The last two are tried up to 16 states. The limit is
the time for the same multiply-adds at the rate of one large BLAS product.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec

from benchmarks.harness import Row
from benchmarks.peers import arrays, openfst
from benchmarks.workloads import Contest, flat_words, peak_time, spelled, stochastic, wfa

SYMBOLS = 20
# By states: the targets against flatnonzero, the fastest NumPy and pynini.
TARGETS = {4: (8, 2.5, 1000), 16: (5, 2, 1000), 23: (2.5, None, None), 64: (1.3, 1, 1000)}


def run() -> Iterator[Row]:
    words = flat_words(6000, 75, SYMBOLS)
    text = arrays.Columns(words)
    for states, (plain, fastest, pynini) in TARGETS.items():
        initial, final = stochastic(2, states)
        parts = initial, stochastic(SYMBOLS, states, states) / SYMBOLS, final
        machine = wfa(*parts)
        contest = Contest(f"dense WFA, {states} states", machine, words)
        methods = [arrays.select_rows, arrays.sort_rows]
        methods += [arrays.multiply_by_all, arrays.gather_matrices] * (states <= 16)
        rows = [contest.against(m.__name__, partial(m, text, *parts), None) for m in methods]
        yield replace(rows[0], peer="NumPy, flatnonzero", target=plain)
        best = min(rows, key=lambda row: row.theirs)
        yield replace(best, peer=f"fastest NumPy ({best.peer.replace('_', ' ')})", target=fastest)
        if find_spec("pynini"):
            sample = spelled(machine.alphabet, words[: 4 + 4000 // states**2])
            peer = openfst.log_weights(machine, sample)
            yield contest.against("pynini", peer, pynini, openfst.TOLERANCE)
        yield contest.against_limit("BLAS", peak_time(len(contest.batch.codes) * states**2))
