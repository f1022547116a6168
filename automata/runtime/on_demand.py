"""Running a deterministic automaton that is too large to compile, by asking it for each move.

The moves that have been asked for are kept in a hash table, which a kernel follows until it meets
one that is missing. A full table gives way to an empty one, as in RE2's lazy DFA.
"""

import math
from collections.abc import Mapping
from copy import copy
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from onps.automata.core.automaton import Automaton, Label
from onps.automata.core.naming import Numbering
from onps.automata.runtime.batch import Batch, Codes, Floats, Indices, Signs
from onps.automata.runtime.hashing import FREE, bucket_of, buckets_for, find, key_of
from onps.automata.runtime.jit import Kernel
from onps.automata.runtime.runner import Runner
from onps.automata.runtime.stream import Stream
from onps.automata.weights import Weight


class _Table(NamedTuple):
    """A move is under its state and code. A return's has three parts, so its stack top and code
    first get a place of their own, and `unknown` plus that place stands in for the code."""

    buckets: NDArray[np.int32]
    keys: Indices
    targets: Indices
    pushes: Indices
    first_return: int
    first_internal: int
    unknown: int


class _KnownMoves:
    """States and stack symbols are numbered together, in `labels`."""

    def __init__(self, automaton: Automaton) -> None:
        self.room, alphabet = automaton.room, automaton.alphabet
        calls, returns, size = len(alphabet.calls), len(alphabet.returns), self.room + 1
        keys, targets, pushes = np.zeros((3, size), np.int64)
        buckets = buckets_for(keys[:0], size)
        codes = calls, calls + returns, len(alphabet.symbols)
        self.table = _Table(buckets, keys, targets, pushes, *codes)
        self.signs, self.logs = np.zeros(size, np.int8), np.zeros(size)
        self.labels, self.size = Numbering[Label](), 0

    @property
    def is_full(self) -> bool:
        return self.size >= self.room or len(self.labels) > 2 * self.room

    def place(self, first: int, second: int) -> int:
        """Where a pair is, after it is added if need be."""
        buckets, keys = self.table.buckets, self.table.keys
        if buckets[bucket := bucket_of(buckets, keys, first, second)] == FREE:
            keys[self.size], buckets[bucket] = key_of(first, second), self.size
            self.size += 1
        return int(buckets[bucket])


_known = WeakKeyDictionary[Automaton, _KnownMoves]()
"""They outlast a runner. A stream takes them out while it uses them, so threads share none."""


class OnDemandRunner(Runner):
    """The automaton has one initial state, and at most one move on a symbol and a stack top.

    Where weights have no logarithm, each counts as 1, which still tells where a word dies.
    """

    def __init__(self, automaton: Automaton) -> None:
        super().__init__(automaton.alphabet)
        self.automaton = automaton

    def signed_log(self, weight: Weight) -> tuple[int, float]:
        ring = self.automaton.semiring
        return ring.signed_log(weight) if ring.has_floats else (1, 0.0)

    def stream(self) -> Stream:
        return _OnDemandStream(self)

    def _evaluate(self, batch: Batch) -> tuple[Signs, Floats]:
        starts, ends = batch.offsets[:-1], batch.offsets[1:]
        signs, logs = np.zeros(len(ends), np.int8), np.zeros(len(ends))
        for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
            stream = self.stream()
            stream.feed(batch.codes[start:end])
            signs[number], logs[number] = stream.signed_log_weight
        return signs, logs


class _OnDemandStream(Stream):
    runner: OnDemandRunner

    def __init__(self, runner: OnDemandRunner) -> None:
        super().__init__(runner)
        ((self._state, initial),) = runner.automaton.starts()
        self._sign, self._log = runner.signed_log(initial)
        self._stack: list[Label] = []

    def fork(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _stack=copy(self._stack))
        return twin

    @property
    def depth(self) -> int:
        return len(self._stack)

    @property
    def state(self) -> Mapping[str, float]:
        return {str(self._state): self._log} if self.alive else {}

    @property
    def log_prefix_weight(self) -> float:
        return self._log if self.alive else -math.inf

    def _advance(self, codes: Codes, surprisals: Floats) -> int:
        automaton, read, is_stuck = self.runner.automaton, 0, False
        initial, known = 0.0 if self.position else self._log, _known.pop(automaton, None)
        while read < len(codes) and not is_stuck:
            if known is None or known.is_full:
                known = _KnownMoves(automaton)
            places, is_stuck = self._follow(known, codes[read : read + known.room])
            logs = known.logs[places]
            surprisals[read : read + len(logs)] -= logs
            self._sign *= (-1) ** int(np.count_nonzero(known.signs[places] < 0))
            self._log += math.fsum(logs[logs != 0].tolist())
            read += len(places)
        if known is not None:
            _known[automaton] = known
        if read:
            surprisals[0] -= initial
        return read

    def _follow(self, known: _KnownMoves, codes: Codes) -> tuple[Indices, bool]:
        """The places of the moves until the table is full, and whether a symbol then had none."""
        table, labels = known.table, known.labels
        # Only the part of the stack that these codes can pop is numbered.
        rises = 2 * (codes < table.first_return) - (codes < table.first_internal)
        depth = min(-int(rises.cumsum().min(initial=0)), len(self._stack))
        below = len(self._stack) - depth
        stack, places = np.empty(depth + len(codes), np.int64), np.empty(len(codes), np.int64)
        stack[:depth] = [labels[top] for top in self._stack[below:]]
        walk, at, state, is_stuck = _walk.sized(len(codes)), 0, labels[self._state], False
        while not is_stuck:
            at, state, depth = walk(table, codes, places, stack, at, state, depth)
            if at == len(codes) or (at and known.is_full):
                break
            top = int(stack[depth - 1]) if depth else None
            is_stuck = not self._learn(known, state, int(codes[at]), top)
        self._state = labels.things[state]
        self._stack[below:] = [labels.things[top] for top in stack[:depth].tolist()]
        return places[:at], is_stuck

    def _learn(self, known: _KnownMoves, state: int, code: int, top: int | None) -> bool:
        """Adds a move to the table, if the automaton has it."""
        table, labels = known.table, known.labels
        pops = table.first_return <= code < table.first_internal
        if code == table.unknown or (pops and top is None):
            return False
        popped = labels.things[top] if pops and top is not None else None
        symbol = self.runner.alphabet.symbols[code]
        if not (found := self.runner.automaton.moves(labels.things[state], symbol, popped)):
            return False
        _, _, target, weight, pushed = found[0]
        if pops and top is not None:
            code = table.unknown + known.place(top, code)
        place = known.place(state, code)
        table.targets[place] = labels[target]
        if code < table.first_return:
            table.pushes[place] = labels[pushed]
        known.signs[place], known.logs[place] = self.runner.signed_log(weight)
        return True

    def _ending(self) -> tuple[int, float] | None:
        if (final := self.runner.automaton.ending(self._state)) is None:
            return None
        sign, log = self.runner.signed_log(final)
        return self._sign * sign, self._log + log


@Kernel
def _walk(
    table: Any, codes: Any, places: Any, stack: Any, at: int, state: int, depth: int
) -> tuple[int, int, int]:
    """Follows the table from a position, and gives the position, state and depth where it stops."""
    while at < len(codes) and codes[at] != table.unknown:
        code = second = int(codes[at])
        if table.first_return <= code < table.first_internal:
            pair = find(table.buckets, table.keys, stack[depth - 1], code) if depth else FREE
            if pair == FREE:
                break
            second = table.unknown + pair
        place = find(table.buckets, table.keys, state, second)
        if place == FREE:
            break
        if code < table.first_return:
            stack[depth] = table.pushes[place]
            depth += 1
        elif code < table.first_internal:
            depth -= 1
        places[at], state = place, table.targets[place]
        at += 1
    return at, state, depth
