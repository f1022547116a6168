"""A fitted model in native code, never expanded.

A hash table holds the arcs of the back-off automaton. An outcome that a state has no arc for pays
the state's escape and asks the next shorter context. A stream holds one integer an open frame.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.fitted.contexts import NONE, Contexts
from onps.automata.runtime import Batch, Runner, Stream
from onps.automata.runtime.batch import Codes, Floats, Indices, Signs
from onps.automata.runtime.hashing import buckets_for, find, key_of
from onps.automata.runtime.jit import Kernel, helper
from onps.automata.words import Kind

if TYPE_CHECKING:
    from onps.automata.fitted.model import FittedModel


class Arcs(NamedTuple):
    """The automaton of `Contexts`, with a number on each move, such as its cost."""

    buckets: NDArray[np.int32]
    # By arc:
    keys: Indices
    target: NDArray[np.uint32]
    child: NDArray[np.uint32]
    value: Floats
    # By state:
    shorter: NDArray[np.uint32]
    frame: NDArray[np.uint32]
    escape: Floats
    end: Floats
    # By outcome:
    entry: NDArray[np.uint32]
    anywhere: Floats


def arcs_of(contexts: Contexts, value: Floats, escape: Floats, end: Floats, anywhere: Any) -> Arcs:
    keys = key_of(contexts.source, contexts.outcome)
    states = contexts.target, contexts.child, contexts.shorter, contexts.frame, contexts.entry
    target, child, shorter, frame, entry = (each.astype(np.uint32) for each in states)
    return Arcs(
        buckets_for(keys), keys, target, child, value, shorter, frame, escape, end, entry, anywhere
    )


def costs_of(contexts: Contexts, closing: Fraction) -> Arcs:
    """The automaton whose numbers are minus the natural logs of the probabilities."""
    escape, end, anywhere, chance, _ = contexts.rounded
    keep = float(1 - closing)
    chances = keep * chance, escape, float(closing) + keep * end, keep * anywhere
    return arcs_of(contexts, *(np.abs(np.log(each)) for each in chances))


@helper
def step(arcs: Arcs, state: int, outcome: int) -> tuple[float, int, int]:
    """The cost of an outcome, the next state in the frame, and the state that a call opens."""
    cost = 0.0
    while True:
        arc = find(arcs.buckets, arcs.keys, state, outcome)
        if arc >= 0:
            return cost + arcs.value[arc], int(arcs.target[arc]), int(arcs.child[arc])
        cost += arcs.escape[state]
        if arcs.shorter[state] == state:
            return cost + arcs.anywhere[outcome], state, int(arcs.entry[outcome])
        state = int(arcs.shorter[state])


class _Tables(NamedTuple):
    arcs: Arcs
    # By code, with one more for the code that no transition reads:
    outcome: Indices
    """For a return, that of its call."""
    move: Indices
    opener: Indices
    """By kind of frame, the outcome that opens it, or 0 for the root."""


class FittedRunner(Runner):
    def __init__(self, model: "FittedModel") -> None:
        super().__init__(alphabet := model.alphabet)
        self.model, contexts = model, model.contexts
        outcomes = [contexts.numbers[x] for x in alphabet.calls * 2 + alphabet.internals]
        self.tables = _Tables(
            model.costs,
            np.array([*outcomes, NONE], np.int64),
            np.array([*map(contexts.kind, alphabet.symbols), Kind.RETURN], np.int64),
            np.array([path[-1] for path in contexts.paths.kinds], np.int64),
        )

    def stream(self) -> "FittedStream":
        return FittedStream(self)

    def _evaluate(self, batch: Batch) -> tuple[Signs, Floats]:
        logs = np.empty(len(batch))
        longest = int(batch.lengths.max(initial=0))
        work = np.empty(longest + 1, np.uint32), np.empty(longest)
        _weigh.sized(len(batch.codes))(self.tables, batch.codes, batch.offsets, *work, logs)
        return np.isfinite(logs).astype(np.int8), logs


class FittedStream(Stream):
    runner: FittedRunner

    def __init__(self, runner: FittedRunner) -> None:
        super().__init__(runner)
        self._stack = runner.tables.arcs.entry[:1].copy()
        """The state that each open frame returns to, and last the current one."""
        self._depth = 0
        self._cost = 0.0

    @property
    def depth(self) -> int:
        return self._depth

    @property
    def state(self) -> Mapping[str, float]:
        current = self.runner.model.contexts.named(int(self._stack[self._depth]))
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
        return 1, -self._cost - float(self.runner.tables.arcs.end[self._stack[0]])

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_stack": self._stack[: self._depth + 1]}


@helper
def _read(
    tables: _Tables, codes: Codes, start: int, stop: int, stack: Any, depth: int, costs: Floats
) -> tuple[int, int, float]:
    """Read codes up to a return that closes no open frame. Gives its position, depth and cost."""
    arcs, state, total, lost = tables.arcs, int(stack[depth]), 0.0, 0.0
    position = start
    while position < stop:
        outcome, move = tables.outcome[codes[position]], tables.move[codes[position]]
        if move < 0:
            if tables.opener[arcs.frame[state]] != outcome:
                break
            cost, depth = arcs.end[state], depth - 1
            state = int(stack[depth])
        else:
            cost, state, child = step(arcs, state, outcome)
            if move > 0:
                stack[depth] = state
                state, depth = child, depth + 1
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
        stack[0], stop = tables.arcs.entry[0], offsets[word + 1]
        read, depth, cost = _read(tables, codes, offsets[word], stop, stack, 0, costs)
        logs[word] = -math.inf if read < stop or depth else -cost - tables.arcs.end[stack[0]]
