"""The weights of shaped documents under a fitted model, and their most surprising steps."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.fitted import FittedModel
from onps.automata.fitted.contexts import END, Contexts
from onps.automata.fitted.runner import Arcs, step
from onps.automata.runtime.batch import grown
from onps.automata.runtime.jit import Kernel, helper
from onps.automata.words import UNKNOWN
from onps.empirical.blocks.steps import CALL, ENTER, RETURN, STOP
from onps.formal.registers.chunks import Derived

_UNIT, _HALF = 2.0**52, 26
"""Costs are added as integers in units of 1/_UNIT, cut in two at _HALF bits so that no sum
overflows. The sum is then the same in any order, and so for any order of an object's keys."""

_DEPTH, _HIGH, _LOW, _SYMBOLS = range(4)  # the registers


class Position:
    """Where a run of the model is, from one block to the next."""

    def __init__(self, contexts: Contexts, registers: int) -> None:
        self.contexts, self._outcomes = contexts, Derived(np.uint32)
        self.registers = np.zeros(registers, np.int64)
        """The first is the depth."""
        self.stack = np.zeros((1, 2), np.uint32)
        """For each open frame the state that it returns to, and a number for the kernel's use."""
        self.stack[0, 0] = contexts.entry[END]

    def ready(self, steps: int, symbols: Sequence[str]) -> NDArray[np.uint32]:
        """Makes room for so many steps, and gives the outcome of each symbol."""
        self.stack = grown(self.stack, int(self.registers[_DEPTH]) + steps + 1)
        return self._outcomes.of(self._outcome, symbols)

    def _outcome(self, symbol: str) -> int:
        numbers = self.contexts.numbers
        return numbers[symbol if symbol in numbers else UNKNOWN[self.contexts.kind(symbol)]]


class Weights(NamedTuple):
    """A row for each document that ends in a block. `costs` and `steps` have one for the rest."""

    ends: NDArray[np.int64]
    """The step that ends it."""
    symbols: NDArray[np.int64]
    logs: NDArray[np.float64]
    costs: NDArray[np.float64]
    """Its highest costs within the block, in nats and in order, and then zeros."""
    steps: NDArray[np.int64]
    """The steps that have them."""


class Weigher:
    def __init__(self, model: FittedModel, top: int) -> None:
        self.arcs, self.top, self.position = model.costs, top, Position(model.contexts, 4)

    def weigh(self, steps: NDArray[np.uint32], origins: Any, symbols: Sequence[str]) -> Weights:
        position, documents = self.position, int(np.count_nonzero(steps == STOP))
        outcomes, shape = position.ready(len(steps), symbols), (documents + 1, self.top)
        ends, sizes = np.empty((2, documents), np.int64)
        out = Weights(ends, sizes, np.empty(documents), np.zeros(shape), np.zeros(shape, np.int64))
        state = position.registers, position.stack
        _weigh.sized(len(steps))(steps, origins, outcomes, self.arcs, *state, self.top, out)
        return out


@Kernel
def _weigh(
    steps: Any,
    origins: Any,
    outcomes: Any,
    arcs: Arcs,
    registers: Any,
    stack: Any,
    top: int,
    out: Weights,
) -> None:
    depth, high, low = int(registers[_DEPTH]), int(registers[_HIGH]), int(registers[_LOW])
    state, symbols, document = int(stack[depth, 0]), int(registers[_SYMBOLS]), 0
    bar = 0.0 if top else math.inf
    for index in range(len(steps)):
        outcome, move = int(outcomes[steps[index] >> 3]), steps[index] & 7
        if move == ENTER:
            stack[depth, 0], depth = state, depth + 1
            state = step(arcs, int(arcs.frame[state]), outcome)[2]
            continue
        if move >= RETURN:
            cost = arcs.end[state]
            depth = depth - 1 if move == RETURN else 0
            state = int(stack[depth, 0] if move == RETURN else arcs.entry[END])
        else:
            cost, state, child = step(arcs, state, outcome)
            if move == CALL:
                stack[depth, 0], state, depth = state, child, depth + 1
        units = int(cost * _UNIT + 0.5)
        high, low = high + (units >> _HALF), low + (units & (1 << _HALF) - 1)
        if cost >= bar and cost > 0:
            place = top
            while place and _outranks(cost, origins[index], out, origins, document, place - 1):
                place -= 1
                if place + 1 < top:
                    out.costs[document, place + 1] = out.costs[document, place]
                    out.steps[document, place + 1] = out.steps[document, place]
            if place < top:
                out.costs[document, place], out.steps[document, place] = cost, index
                bar = out.costs[document, top - 1]
        if move == STOP:
            out.ends[document], out.symbols[document] = index, symbols
            out.logs[document] = -(float(high) * 2.0**_HALF + low) / _UNIT
            high = low = symbols = 0
            document, bar = document + 1, 0.0 if top else math.inf
        else:
            symbols += 1
    stack[depth, 0] = state
    registers[_DEPTH], registers[_HIGH], registers[_LOW], registers[_SYMBOLS] = (
        depth,
        high,
        low,
        symbols,
    )


@helper
def _outranks(
    cost: float, origin: int, out: Weights, origins: Any, document: int, place: int
) -> bool:
    """Of equal costs, the earlier event comes first."""
    other = out.costs[document, place]
    return bool(cost > other or (cost == other and origin < origins[out.steps[document, place]]))
