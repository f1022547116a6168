"""The native passes as a function that torch can differentiate."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np

from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import InputError
from onps.automata.extras import import_extra
from onps.automata.runtime.batch import Batch, Floats
from onps.automata.runtime.counting.passes import Passes
from onps.automata.training.counts import batches
from onps.automata.words import Text


@takes_machines
def torch_log_weights(machine: Machine) -> Callable[[Any, Iterable[Text]], Any]:
    """A function of a tensor and some words, which gives the tensor of their log weights.

    The machine gives only the arcs. The tensor has the log weight of each transition, then each
    initial weight, then each final weight, in the machine's order. An impossible word gets −∞ and
    adds nothing to the gradient. The work is done on the CPU in doubles, for first derivatives.
    """
    function, passes = _function(), Passes(machine)
    shape = (len(passes.arcs.code),)

    def log_weights(weights: Any, words: Iterable[Text]) -> Any:
        if tuple(weights.shape) != shape or not weights.is_floating_point():
            raise InputError(f"the log weights are {shape[0]:,} floats, one for each arc")
        if not bool((weights < np.inf).all()):
            raise InputError("a log weight is NaN or +∞")
        return function.apply(weights, passes, list(batches(machine.alphabet, words)))

    return log_weights


@cache
def _function() -> Any:
    torch = import_extra("torch", "torch")

    def floats(tensor: Any) -> Floats:
        return np.array(tensor.detach().to("cpu", torch.float64).numpy())

    class LogWeights(torch.autograd.Function):  # type: ignore[misc, name-defined]
        """The backward pass weighs the words again, so that nothing is kept for each symbol."""

        @staticmethod
        def forward(context: Any, weights: Any, passes: Passes, words: list[Batch]) -> Any:
            context.kept = (logs := floats(weights)), passes, words
            found = [passes.run(logs, batch).logs for batch in words]
            return torch.from_numpy(np.concatenate([np.zeros(0), *found])).to(weights)

        @staticmethod
        @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
        def backward(context: Any, by_words: Any) -> Any:
            logs, passes, words = context.kept
            total, factors = np.zeros(len(logs)), floats(by_words)
            for batch in words:
                unit = np.abs(factors[: len(batch)]).max() or 1.0  # so that none overflows
                total += unit * passes.run(logs, batch, factors[: len(batch)] / unit).counts
                factors = factors[len(batch) :]
            return torch.from_numpy(total).to(by_words), None, None

    return LogWeights
