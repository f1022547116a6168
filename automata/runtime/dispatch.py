"""Runs an explicit machine: each word goes to the fastest engine that can vouch for its answer."""

import math
from array import array
from collections.abc import Mapping

import numpy as np

from onps.automata.machine import Machine
from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Codes, Floats, Signs
from onps.automata.runtime.general import GeneralEngine, Progress
from onps.automata.runtime.runner import Runner
from onps.automata.runtime.stream import Stream


def compile_machine(machine: Machine) -> Runner:
    """A runner for a machine with rational, float, Boolean or tropical weights."""
    return MachineRunner(machine)


class MachineRunner(Runner):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine.alphabet)
        self.machine = machine
        self.arcs = Arcs(machine)
        self.general = GeneralEngine(self.arcs)

    def stream(self) -> Stream:
        return MachineStream(self)

    def _evaluate(self, batch: Batch) -> tuple[Signs, Floats]:
        signs, logs = np.zeros(len(batch), np.int8), np.empty(len(batch))
        self.general.evaluate(batch, np.arange(len(batch)), signs, logs)
        for word in np.flatnonzero(np.isnan(logs)):
            signs[word], logs[word] = self.replay(batch.word(word))
        return signs, logs

    def replay(self, codes: Codes) -> tuple[int, float]:
        return self.machine.signed_log_weight(self.alphabet.symbols[c] for c in codes.tolist())


class MachineStream(Stream):
    """Keeps its input only if the machine's weights can cancel."""

    runner: MachineRunner

    def __init__(self, runner: MachineRunner) -> None:
        super().__init__(runner)
        self._progress = Progress(runner.general)
        self._input = array("I")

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
        return self._progress.advance(codes, surprisals)

    def _ending(self) -> tuple[int, float] | None:
        ending = self._progress.ending()
        if ending and math.isnan(ending[1]):
            return self.runner.replay(np.array(self._input, np.uint32))
        return ending
