"""Runs an explicit machine: each word goes to the fastest engine that can vouch for its answer.

An engine that cannot vouch for a word gives NaN. The word then goes from the table or the float
engines to the general one, and from there, if its runs cancel, to the replay.
"""

import math
from array import array
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from onps.automata.core.machine import Machine
from onps.automata.runtime import jit
from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Codes, Floats, Signs
from onps.automata.runtime.general import GeneralEngine, OpenWord
from onps.automata.runtime.replay import Replay
from onps.automata.runtime.runner import Runner
from onps.automata.runtime.stream import Stream

if TYPE_CHECKING:
    from onps.automata.runtime.floating.streaming import FloatSteps


def compile_machine(machine: Machine) -> Runner:
    """A runner for a machine whose weights are real, or ordered with a logarithm.

    It takes O(t log t) time for t transitions. Kernels are loaded when a job first needs them.

    >>> from onps.automata import dyck
    >>> compile_machine(dyck(2)).log_weights([["c1", "r1"], ["c1", "r2"]]).tolist()
    [0.0, -inf]
    """
    return MachineRunner(machine)


class FastEngine(Protocol):
    def evaluate(self, batch: Batch) -> tuple[Signs, Floats]: ...


class MachineRunner(Runner):
    """The runner of a machine whose transitions are written out."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine.alphabet)
        self.machine = machine
        self.arcs = Arcs(machine)
        self.general = GeneralEngine(self.arcs)
        self.replay = Replay(machine, self.arcs)

    @cached_property
    def fast(self) -> FastEngine | None:
        """The engine that tries large batches first, if any suits the machine."""
        # These import llvmlite, which a small job never needs.
        from onps.automata.runtime.floating import (
            DenseEngine,
            NestedEngine,
            SignedEngine,
            SparseEngine,
        )
        from onps.automata.runtime.table import TableEngine

        engines = TableEngine, SignedEngine, DenseEngine, SparseEngine, NestedEngine
        return next((engine(self.arcs) for engine in engines if engine.suits(self.arcs)), None)

    @cached_property
    def float_steps(self) -> "FloatSteps | None":
        """What reads the long chunks of a stream, if floats are safe for that."""
        if self.arcs.cancels or self.arcs.deterministic:
            return None
        from onps.automata.runtime.floating import DenseEngine, NestedEngine
        from onps.automata.runtime.floating.nested_streaming import NestedSteps
        from onps.automata.runtime.floating.streaming import DenseSteps

        if isinstance(self.fast, DenseEngine) and not self.arcs.best:
            return DenseSteps(self.fast)
        return NestedSteps(self.fast) if isinstance(self.fast, NestedEngine) else None

    def stream(self) -> Stream:
        if self.arcs.deterministic:
            from onps.automata.runtime.table import TableEngine
            from onps.automata.runtime.table_stream import TableStream

            if isinstance(self.fast, TableEngine) and not self.fast.table.swing:
                return TableStream(self)
        return MachineStream(self)

    def _evaluate(self, batch: Batch) -> tuple[Signs, Floats]:
        steps = (len(batch.codes) + 2 * len(batch)) * self.general.typical_work
        if jit.is_small(2 * steps) or self.fast is None:
            signs, logs = np.zeros(len(batch), np.int8), np.full(len(batch), math.nan)
        else:
            signs, logs = self.fast.evaluate(batch)
        if len(words := np.flatnonzero(np.isnan(logs))):
            work = self.general.evaluate(batch, words, signs, logs)
            cancelled = np.isnan(logs[words])
            for word, products in np.column_stack((words, work))[cancelled].tolist():
                signs[word], logs[word] = self.replay.signed_log(batch.word(word), products)
        return signs, logs

    def __reduce__(self) -> tuple[Any, ...]:
        return compile_machine, (self.machine,)

    def __repr__(self) -> str:
        return f"<Runner of {self.machine!r}>"


class MachineStream(Stream):
    """A word on the general engine. It keeps its input only if the machine's weights can cancel."""

    runner: MachineRunner

    def __init__(self, runner: MachineRunner) -> None:
        super().__init__(runner)
        self._progress = OpenWord(runner.general)
        self._input = array("I")
        self._ended: tuple[int, tuple[int, float] | None] = -1, None

    @property
    def depth(self) -> int:
        return self._progress.depth

    @property
    def state(self) -> Mapping[str, float]:
        states = self._progress.states() if self.alive else {}
        return {self.runner.machine.states[state]: log for state, log in states.items()}

    @property
    def log_prefix_weight(self) -> float:
        return self._progress.log_prefix_weight if self.alive else -math.inf

    def _advance(self, codes: Codes, surprisals: Floats) -> int:
        if self.runner.arcs.cancels:
            self._input.frombytes(codes.tobytes())
        runner, word, done = self.runner, self._progress, 0
        work = runner.general.typical_work
        floats = None if jit.is_small((self.position + len(codes)) * work) else runner.float_steps
        if floats and len(codes) * work > floats.least_work:
            # The first symbol of a word also pays for the initial weights.
            if not self.position and not (done := word.advance(codes[:1], surprisals)):
                return 0
            rest = codes[done:], surprisals[done:]
            done += floats.advance(word, *rest, self.position + done)
        return done + word.advance(codes[done:], surprisals[done:])

    def _ending(self) -> tuple[int, float] | None:
        if self._ended[0] != self.position:
            ending = self._progress.ending()
            if ending and math.isnan(ending[1]):
                codes = np.array(self._input, np.uint32)
                ending = self.runner.replay.signed_log(codes, self._progress.work)
            self._ended = self.position, ending
        return self._ended[1]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_progress": self._progress.snapshot()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _progress=OpenWord(state["runner"].general, state["_progress"]))
