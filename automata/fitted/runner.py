"""A fitted model in native code, never expanded.

It runs as a back-off automaton. A hash table holds the interpolated probability of each outcome
that a state has seen, and any other outcome pays the state's escape and asks the next shorter
context. A symbol costs at most two look-ups, and a stream holds one integer for each open frame.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from onps.automata.fitted.model import FittedModel
from onps.automata.runtime import Batch, Runner, Stream
from onps.automata.runtime.batch import Codes, Floats, Indices, Signs
from onps.automata.runtime.jit import Kernel, helper
from onps.automata.words import Kind

_FREE = -1


class _Tables(NamedTuple):
    """A cost is minus a natural log."""

    # By code, with one more for the code that no transition reads:
    outcome: Indices
    """For a return, that of its call."""
    move: Indices
    # By outcome:
    entry: Indices
    anywhere: Floats
    # By state:
    frame: Indices
    """The outcome that opened it, or 0 at the root."""
    shorter: Indices
    escape: Floats
    end: Floats
    # By bucket:
    key: Indices
    cost: Floats
    target: Indices


class FittedRunner(Runner):
    def __init__(self, model: FittedModel) -> None:
        super().__init__(model.alphabet)
        self.model = model
        self.tables = _tables(model)

    def stream(self) -> "FittedStream":
        return FittedStream(self)

    def _evaluate(self, batch: Batch) -> tuple[Signs, Floats]:
        logs = np.empty(len(batch))
        longest = int(batch.lengths.max(initial=0))
        work = np.empty(longest + 1, np.int32), np.empty(longest)
        _weigh.sized(len(batch.codes))(self.tables, batch.codes, batch.offsets, *work, logs)
        return np.isfinite(logs).astype(np.int8), logs


class FittedStream(Stream):
    runner: FittedRunner

    def __init__(self, runner: FittedRunner) -> None:
        super().__init__(runner)
        self._stack = runner.tables.entry[:1].astype(np.int32)
        """The state that each open frame returns to, and last the current one."""
        self._depth = 0
        self._cost = 0.0

    @property
    def depth(self) -> int:
        return self._depth

    @property
    def state(self) -> Mapping[str, float]:
        current = self.runner.model.contexts.states[self._stack[self._depth]]
        return {str(current): -self._cost} if self.alive else {}

    @property
    def log_prefix_weight(self) -> float:
        return -self._cost if self.alive else -math.inf

    def _advance(self, codes: Codes, surprisals: Floats) -> int:
        stack = self._stack
        if len(stack) <= self._depth + len(codes):
            stack = self._stack = np.resize(stack, 2 * self._depth + len(codes) + 1)
        advance = _advance.sized(len(codes))
        read, self._depth, cost = advance(self.runner.tables, codes, stack, self._depth, surprisals)
        self._cost += cost
        return int(read)

    def _ending(self) -> tuple[int, float]:
        return 1, -self._cost - float(self.runner.tables.end[self._stack[0]])

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_stack": self._stack[: self._depth + 1]}


def _tables(model: FittedModel) -> _Tables:
    escape, shorter, anywhere, entry, source, outcome, share, target = model.arrays
    closing, keep = float(model.closing), float(1 - model.closing)
    keys = source * len(anywhere) + outcome
    is_short = shorter == np.arange(len(shorter))

    order = np.argsort(keys)
    of_frame = order[np.searchsorted(keys[order], shorter[source] * len(anywhere) + outcome)]
    chance = share + escape[source] * anywhere[outcome]
    chance = np.where(is_short[source], chance, share + escape[source] * chance[of_frame])

    ended = np.bincount(source[outcome == 0], share[outcome == 0], len(escape))
    end = ended + escape * anywhere[0]
    end = np.where(is_short, end, ended + escape * end[shorter])

    buckets = _hash_table(keys.tolist())
    number = {symbol: index for index, symbol in enumerate(model.contexts.outcomes)}
    alphabet = model.alphabet
    outcomes = [number[symbol] for symbol in alphabet.calls * 2 + alphabet.internals]
    return _Tables(
        outcome=np.array([*outcomes, _FREE], np.int64),
        move=np.array([*map(model.contexts.kind, alphabet.symbols), Kind.RETURN], np.int64),
        entry=entry,
        anywhere=-np.log(keep * anywhere),
        frame=np.array([number[state.frame] for state in model.contexts.states], np.int64),
        shorter=shorter,
        escape=-np.log(escape),
        end=-np.log(closing + keep * end),
        key=np.append(keys, _FREE)[buckets],
        cost=np.append(-np.log(keep * chance), 0)[buckets],
        target=np.append(target, 0)[buckets],
    )


def _hash_table(keys: list[int]) -> Indices:
    """For each bucket, the position of its key, or -1. Collisions go to the next bucket."""
    buckets = [_FREE] * (4 << len(keys).bit_length())
    mask = len(buckets) - 1
    for position, key in enumerate(keys):
        bucket = _hash(key) & mask
        while buckets[bucket] != _FREE:
            bucket = (bucket + 1) & mask
        buckets[bucket] = position
    return np.array(buckets, np.int64)


@helper
def _hash(key: int) -> int:
    """Knuth's multiplicative hash, kept within 63 bits so that Python and native code agree."""
    return ((key ^ key >> 31) & 0x7FFFFFFF) * 0x9E3779B1 >> 16


@helper
def _read(
    tables: _Tables, codes: Codes, start: int, stop: int, stack: Any, depth: int, costs: Floats
) -> tuple[int, int, float]:
    """Read codes up to a return that closes no open frame. Gives its position, depth and cost."""
    mask, width = len(tables.key) - 1, len(tables.entry)
    state, total, lost = int(stack[depth]), 0.0, 0.0
    position = start
    while position < stop:
        outcome, move = tables.outcome[codes[position]], tables.move[codes[position]]
        cost = 0.0
        if move < 0:
            if tables.frame[state] != outcome:
                break
            cost, depth = tables.end[state], depth - 1
            state = stack[depth]
        else:
            while True:
                key = state * width + outcome
                bucket = _hash(key) & mask
                while tables.key[bucket] != key and tables.key[bucket] != _FREE:
                    bucket = (bucket + 1) & mask
                if tables.key[bucket] == key:
                    cost, state = cost + tables.cost[bucket], tables.target[bucket]
                    break
                cost += tables.escape[state]
                if tables.shorter[state] == state:
                    cost += tables.anywhere[outcome]
                    break
                state = tables.shorter[state]
            if move > 0:
                stack[depth] = state
                state, depth = tables.entry[outcome], depth + 1
        costs[position - start] = cost
        term = cost - lost  # Kahan's compensated sum
        lost = ((total + term) - total) - term
        total += term
        position += 1
    stack[depth] = state
    return position, depth, total


@Kernel
def _advance(
    tables: _Tables, codes: Codes, stack: Any, depth: int, costs: Floats
) -> tuple[int, int, float]:
    return _read(tables, codes, 0, len(codes), stack, depth, costs)


@Kernel
def _weigh(
    tables: _Tables, codes: Codes, offsets: Indices, stack: Any, costs: Floats, logs: Floats
) -> None:
    for word in range(len(logs)):
        stack[0], stop = tables.entry[0], offsets[word + 1]
        read, depth, cost = _read(tables, codes, offsets[word], stop, stack, 0, costs)
        logs[word] = -math.inf if read < stop or depth else -cost - tables.end[stack[0]]
