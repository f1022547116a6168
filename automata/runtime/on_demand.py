"""Running a deterministic automaton that is too large to compile, by asking it for each move."""

import math
from collections.abc import Mapping
from copy import copy
from typing import Self

import numpy as np

from onps.automata.core.automaton import Automaton, Label
from onps.automata.runtime.batch import Batch, Codes, Floats, Signs
from onps.automata.runtime.runner import Runner
from onps.automata.runtime.stream import Stream
from onps.automata.weights import Weight
from onps.automata.words import Kind


class OnDemandRunner(Runner):
    """The automaton has one initial state, and at most one move on a symbol and a stack top.

    Where weights have no logarithm, each counts as 1, which still tells where a word dies.
    """

    def __init__(self, automaton: Automaton) -> None:
        super().__init__(automaton.alphabet)
        self.automaton = automaton
        self.kinds = [self.alphabet.kind(symbol) for symbol in self.alphabet.symbols]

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
        weights = self._follow(codes)
        if not weights:
            return 0
        # Moves that recur share their weight's object, and an exact weight is slow to hash.
        distinct = dict(zip(map(id, weights), weights, strict=True))
        known = {key: self.runner.signed_log(weight) for key, weight in distinct.items()}
        signs, logs = zip(*map(known.__getitem__, map(id, weights)), strict=True)
        surprisals[: len(logs)] -= logs
        if not self.position:
            surprisals[0] -= self._log
        self._sign *= (-1) ** signs.count(-1)
        self._log += math.fsum(logs)
        return len(logs)

    def _follow(self, codes: Codes) -> list[Weight]:
        """The weights of the moves, up to the first symbol that has none."""
        moves, kinds = self.runner.automaton.moves, self.runner.kinds
        symbols, call, return_ = self.runner.alphabet.symbols, Kind.CALL, Kind.RETURN
        state, stack, weights = self._state, self._stack, []
        for code in codes.tolist():
            if code >= len(kinds) or ((kind := kinds[code]) is return_ and not stack):
                break
            if not (found := moves(state, symbols[code], stack[-1] if kind is return_ else None)):
                break
            _, _, state, weight, pushed = found[0]
            weights.append(weight)
            if kind is call:
                stack.append(pushed)
            elif kind is return_:
                stack.pop()
        self._state = state
        return weights

    def _ending(self) -> tuple[int, float] | None:
        if (final := self.runner.automaton.ending(self._state)) is None:
            return None
        sign, log = self.runner.signed_log(final)
        return self._sign * sign, self._log + log
