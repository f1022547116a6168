"""The nested engine on random nondeterministic VPAs, against a stack of NumPy matrices.

The machines are dense, with 2 calls, 2 returns, 2 internals and 2 stack symbols. There are 2,000
words of 67 to 133 symbols. NumPy takes one product for a call or an internal symbol, and two for a
return. The limit is the time for the products that onps needs, which leave out those by the
identity, at the rate of one large BLAS product.
"""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import Row
from benchmarks.peers import arrays
from benchmarks.workloads import Contest, Words, nested_words, peak_time, stochastic, vpa

TARGETS = {4: 40, 8: 20, 11: None, 16: 6}
TOPS = 2


def run() -> Iterator[Row]:
    words = nested_words(2000, 100, pairs=2, internals=2)
    for states, target in TARGETS.items():
        initial, final = stochastic(2, states)
        calls, returns = stochastic(2, 2, TOPS, states, states) / 4
        parts = initial, calls, returns, stochastic(2, states, states) / 4, final
        contest = Contest(f"nondeterministic VPA, {states} states", vpa(*parts), words)
        yield contest.against("NumPy", partial(arrays.matrix_stack, words[:500], *parts), target)
        yield contest.against_limit("BLAS", peak_time(_rows(words, states) * states**2))


def _rows(words: Words, states: int) -> int:
    """How many rows are multiplied by a matrix. The outermost frame has one."""
    total = 0
    for word in words:
        frames = [1]  # the rows of each open frame's matrix, or 0 for the identity
        for code in word:
            if code < 2:
                frames.append(0)
                continue
            if code < 4:
                total += TOPS * (frames.pop() + states)
            total += frames[-1]
            frames[-1] = frames[-1] or states
    return total
