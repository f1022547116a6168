"""Machines in native code: log weights of batches, and streams read a chunk at a time."""

from onps.automata.runtime.batch import Batch
from onps.automata.runtime.dispatch import compile_machine
from onps.automata.runtime.runner import Runner
from onps.automata.runtime.stream import Cause, Death, Stream

__all__ = ["Batch", "Cause", "Death", "Runner", "Stream", "compile_machine"]
