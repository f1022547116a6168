"""Long chunks of a stream on a dense WFA, in plain floats.

A stream keeps no input, so it cannot go back if its rounding errors prove too large. It may use
floats only if no weight is negative and no symbol can raise the prefix weight. Then the log weight
only moves away from 0, and an error that is within the tolerance now stays within it.
"""

import math
from typing import Any

import numpy as np

from onps.automata.runtime.batch import Codes, Floats
from onps.automata.runtime.floating.dense import DenseEngine, DenseTables
from onps.automata.runtime.floating.scaled import RANGE, rescale
from onps.automata.runtime.floating.simd import aligned_zeros, dimensions, multiply
from onps.automata.runtime.general import OpenWord
from onps.automata.runtime.jit import Kernel, helper
from onps.automata.runtime.wide import ROUNDING, TOLERANCE


class FloatSteps:
    """Takes an open word's vector from the general engine, steps it, and puts it back."""

    def __init__(self, engine: DenseEngine) -> None:
        self.engine, arcs = engine, engine.arcs
        steps, logs = arcs.code < arcs.start, arcs.logs()
        sums = np.bincount((arcs.code * arcs.states + arcs.source)[steps], engine.values[steps])
        largest = math.log2(sums.max() * (1 + 2 * engine.roundings * ROUNDING)) + engine.shifts.step
        self.is_safe = not arcs.best and not arcs.cancels and largest <= 0
        self._ending = float(logs[arcs.code == arcs.end].max())  # the most that the end can add

    def advance(self, word: OpenWord, codes: Codes, surprisals: Floats, position: int) -> int:
        """Reads codes for as long as that is safe, and counts them. `position` came before."""
        engine, tables, done = self.engine, self.engine.signed, 0
        while done < len(codes):
            # Each step is charged one more rounding, for taking the vector from wide numbers.
            room = TOLERANCE * max(1, -word.log_prefix_weight - self._ending)
            stop = min(int(room / ((engine.roundings + 1) * ROUNDING)) - position, len(codes))
            vectors = aligned_zeros(2 * len(tables.final))
            if stop <= done or (exponent := word.copy_vector(vectors)) is None:
                break
            rest = codes[done:stop], surprisals[done:stop]
            read, at, taken = _steps(tables, vectors, *rest, engine.shifts.step * math.log(2))
            if read:
                exponent += taken + read * engine.shifts.step
                word.set_vector(vectors[at : at + tables.states], exponent)
            if (done := done + read) < stop:
                break
        return done


@helper
def _total(vectors: Any, at: int, width: int) -> float:
    total = 0.0
    for i in range(width):
        total += vectors[np.uint64(at + i)]
    return total


@Kernel
def _steps(
    tables: DenseTables, vectors: Any, codes: Any, surprisals: Any, log_scale: float
) -> tuple[int, int, int]:
    """Stops before a step that has no run or could underflow.

    Gives the number of codes read, where the vector now is, and the exponent taken out of it.
    """
    (height, width), at, exponent, room, total = dimensions(tables), 0, 0, 0, 0.0
    for position in range(len(codes)):
        if room < tables.bits.step:
            taken, room = rescale(vectors[at : at + width], RANGE)
            exponent, total = exponent + taken, _total(vectors, at, width)
        matrix, shape = codes[position] * height * width, (height, width, 0)
        multiply(vectors, (width - at,), vectors, (at,), tables.matrices, matrix, shape)
        after = _total(vectors, width - at, width)
        if room < tables.bits.step or not after:
            return position, at, exponent
        surprisals[position] = math.log(total / after) - log_scale
        at, room, total = width - at, room - tables.bits.step, after
    return len(codes), at, exponent
