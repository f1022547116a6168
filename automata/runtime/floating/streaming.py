"""Long chunks of a stream, in plain floats.

A stream keeps no input, so it cannot go back if its rounding errors prove too large. It may use
floats only if no weight is negative, and only while the errors would be within the tolerance
whatever follows. If no symbol can raise the prefix weight, the log weight only moves away from 0,
and the tolerance grows with it. Otherwise the log may come back to 0, and the tolerance is fixed.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Codes, Floats
from onps.automata.runtime.floating.dense import DenseTables
from onps.automata.runtime.floating.scaled import RANGE, FloatEngine, rescale
from onps.automata.runtime.floating.simd import aligned_zeros, dimensions, multiply
from onps.automata.runtime.general import OpenWord
from onps.automata.runtime.jit import Kernel, helper
from onps.automata.runtime.wide import ROUNDING, SCALE_BITS, TOLERANCE, WIDE_ROUNDING


class FloatSteps(ABC):
    """Takes an open word from the general engine, steps it in floats, and puts it back."""

    least_work: int
    """The products in a chunk that pay for going to floats and back."""

    def __init__(self, engine: FloatEngine) -> None:
        self.engine, arcs = engine, engine.arcs
        self.log_scale = engine.shifts.step * math.log(2)
        self.may_rise = not arcs.boolean and _may_rise(arcs)
        self._ending = float(arcs.logs()[arcs.code == arcs.end].max())  # the most that it can add

    def advance(self, word: OpenWord, codes: Codes, surprisals: Floats, position: int) -> int:
        """Reads codes for as long as that is safe, and counts them. `position` came before."""
        done = 0
        while (stop := min(self._horizon(word) - position, len(codes))) > done:
            done += self._read(word, codes[done:stop], surprisals[done:stop])
            if done < stop:
                break
        return done

    def _horizon(self, word: OpenWord) -> int:
        """The position up to which the errors of all steps, had they been in floats, are safe."""
        if self.engine.arcs.boolean:
            return 2**63
        room = 1 if self.may_rise else max(1, -word.log_prefix_weight - self._ending)
        # Each step is charged one more rounding, for taking the weights from wide numbers.
        return int(TOLERANCE * room / ((self.engine.roundings + 1) * ROUNDING))

    @abstractmethod
    def _read(self, word: OpenWord, codes: Codes, surprisals: Floats) -> int:
        """Reads some of the codes, and counts them. It leaves the rest to the general engine."""


def _may_rise(arcs: Arcs) -> bool:
    """Whether the weights that one symbol offers some configuration sum to more than 1.

    Sums near 1 are redone to 100 bits. An excess below that cannot show within 2^64 symbols.
    """
    steps = np.flatnonzero(arcs.code < arcs.start)
    rows = (arcs.labels * arcs.states + arcs.source)[steps]
    order = np.argsort(rows)
    bounds = np.flatnonzero(np.diff(rows[order], prepend=-1, append=-1))
    weights = arcs.weights[steps[order]]
    parts = np.ldexp(weights[:, :2], SCALE_BITS * np.clip(weights[:, 3:], -2, 1).astype(np.int32))
    near = np.add.reduceat(parts[:, 0], bounds[:-1]) > 1 - 1e-6
    spans = zip(bounds[:-1][near].tolist(), bounds[1:][near].tolist(), strict=True)
    return any(math.fsum([-1, *parts[a:b].ravel().tolist()]) > WIDE_ROUNDING for a, b in spans)


class DenseSteps(FloatSteps):
    """For a dense WFA, whose open word is one vector."""

    least_work = 10_000

    def _read(self, word: OpenWord, codes: Codes, surprisals: Floats) -> int:
        tables = self.engine.signed
        vectors = aligned_zeros(2 * len(tables.final))
        if (exponent := word.copy_vector(vectors)) is None:
            return 0
        read, at, taken = _steps(tables, vectors, codes, surprisals, self.log_scale)
        if read:
            exponent += taken + read * self.engine.shifts.step
            word.set_vector(vectors[at : at + tables.states], exponent)
        return int(read)


@helper
def row_sum(vectors: Any, at: int, width: int) -> float:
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
            exponent, total = exponent + taken, row_sum(vectors, at, width)
        matrix, shape = codes[position] * height * width, (height, width, 0)
        multiply(vectors, (width - at,), vectors, (at,), tables.matrices, matrix, shape)
        after = row_sum(vectors, width - at, width)
        if room < tables.bits.step or not after:
            return position, at, exponent
        surprisals[position] = math.log(total / after) - log_scale
        at, room, total = width - at, room - tables.bits.step, after
    return len(codes), at, exponent
