"""Seeded machines and words for the runtime's suites, and the comparisons that they share."""

from collections.abc import Callable, Sequence

import numpy as np

from benchmarks.harness import Row, agree, best_time, in_turns, limit_row
from onps.automata import Alphabet, Machine
from onps.automata.runtime import Batch, Runner

Words = list[list[int]]
"""Words as codes: positions in the alphabet."""


def flat_words(count: int, length: int, symbols: int) -> Words:
    """Uniform symbols, in words of two thirds to four thirds of this length."""
    random = np.random.default_rng(0)
    return [random.integers(symbols, size=n).tolist() for n in _lengths(random, count, length)]


def nested_words(count: int, length: int, pairs: int, internals: int = 0) -> Words:
    """Well-matched random walks. Call i has code i, and its return has code `pairs + i`."""
    random, words = np.random.default_rng(0), []
    for size in _lengths(random, count, length):
        word, stack = [], []
        draws = random.integers(3 if internals else 2, size=size).tolist()
        for draw, label in zip(draws, random.integers(2**30, size=size).tolist(), strict=True):
            if len(word) + len(stack) >= size:
                break
            if draw == 2:
                word.append(2 * pairs + label % internals)
            elif draw and stack:
                word.append(pairs + stack.pop())
            else:
                stack.append(label % pairs)
                word.append(stack[-1])
        words.append(word + [pairs + label for label in reversed(stack)])
    return words


def _lengths(random: np.random.Generator, count: int, length: int) -> list[int]:
    return random.integers(2 * length // 3, 4 * length // 3 + 1, count).tolist()


def spelled(alphabet: Alphabet, words: Words) -> list[list[str]]:
    return [[alphabet.symbols[code] for code in word] for word in words]


def encoded(machine: Machine, words: Words) -> tuple[Runner, Batch]:
    runner = machine.compile()
    return runner, runner.encode(spelled(machine.alphabet, words))


def stochastic(*shape: int) -> np.ndarray:
    """Random positive weights, with rows that sum to 1."""
    weights = np.random.default_rng(shape).random(shape)
    return weights / weights.sum(-1, keepdims=True)


def wfa(initial: np.ndarray, matrices: Sequence[np.ndarray], final: np.ndarray) -> Machine:
    """The machine of dense arrays or SciPy's sparse ones."""
    alphabet = Alphabet(internals=(f"a{i}" for i in range(len(matrices))))
    blocks = zip(alphabet.symbols, [None] * len(matrices), matrices, strict=True)
    return _machine(alphabet, initial, list(blocks), final)


def vpa(
    initial: np.ndarray,
    calls: np.ndarray,
    returns: np.ndarray,
    internals: np.ndarray,
    final: np.ndarray,
) -> Machine:
    """The machine of arrays. Calls and returns have a matrix for each stack symbol."""
    parts = zip("cra", (calls, returns, internals), strict=True)
    alphabet = Alphabet(*([f"{kind}{i}" for i in range(len(part))] for kind, part in parts))
    brackets = zip(alphabet.calls + alphabet.returns, [*calls, *returns], strict=True)
    blocks = [(symbol, *block) for symbol, stacked in brackets for block in enumerate(stacked)]
    blocks += [(a, None, matrix) for a, matrix in zip(alphabet.internals, internals, strict=True)]
    return _machine(alphabet, initial, blocks, final)


def _machine(alphabet: Alphabet, initial: np.ndarray, blocks: list, final: np.ndarray) -> Machine:
    transitions = []
    for symbol, top, matrix in blocks:
        sources, targets = matrix.nonzero()
        arcs = zip(sources.tolist(), targets.tolist(), matrix[sources, targets], strict=True)
        transitions += [(source, symbol, target, weight, top) for source, target, weight in arcs]
    vectors = dict(enumerate(initial)), dict(enumerate(final))
    return Machine(alphabet, *vectors, transitions, weights="float", states=range(len(initial)))


class Contest:
    """Our time for a batch, to set beside each peer's."""

    def __init__(self, work: str, machine: Machine, words: Words) -> None:
        self.work = work
        self.runner, self.batch = encoded(machine, words)
        self.logs = self.runner.log_weights(self.batch)
        self.time = self._ours()

    def _ours(self) -> float:
        return best_time(lambda: self.runner.log_weights(self.batch), repeats=100, patience=0.4)

    def against(
        self, peer: str, logs: Callable[[], object], target: float | None, tolerance: float = 1e-9
    ) -> Row:
        """A slow peer may answer for the first words alone. Its time is then scaled by symbols."""
        answers = np.asarray(logs())
        count = len(answers)
        same = np.allclose(answers, self.logs[:count], rtol=tolerance, atol=tolerance)
        agree(count and same, f"{self.work}, {peer}")
        self.time, time = in_turns(4, self._ours, lambda: best_time(logs, patience=0.4))
        time *= self.batch.offsets[-1] / self.batch.offsets[count]
        note = f"{1e9 * self.time / len(self.batch.codes):,.2f} ns a symbol"
        if count < len(self.batch):
            note += f"; the peer ran {count:,} of the {len(self.batch):,} words"
        return Row(self.work, self.time, peer, float(time), target, note=note)

    def against_limit(self, limit: str, time: float) -> Row:
        return limit_row(self.work, self.time, limit, time)


def peak_time(multiply_adds: float) -> float:
    """How long so many multiply-adds take at the rate of one large BLAS matrix product."""
    matrix, out = stochastic(768, 768), np.empty((768, 768))
    return (
        multiply_adds * best_time(lambda: np.matmul(matrix, matrix, out=out), repeats=15) / 768**3
    )
