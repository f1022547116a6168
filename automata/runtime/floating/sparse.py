"""Sparse WFAs whose words reach many states at once: each step sweeps one symbol's transitions.

The sweep has no branches and does not skip zeros. When words keep to a few states, following just
those is cheaper, so the kernel then stops and leaves the rest to the general engine.
"""

from typing import Any, NamedTuple

import numpy as np

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Indices
from onps.automata.runtime.floating.scaled import RANGE, FloatEngine, Parts, copy, dot, rescale
from onps.automata.runtime.jit import Kernel, helper

CHECK = 64  # the most steps between two counts of the states in use
THIN = 32  # a vector is thin if less than one entry in so many is in use
PATIENCE = 8  # how many thin vectors in a row end the sweeping


class Tables(NamedTuple):
    first: Any  # by code
    sources: Any
    targets: Any
    weights: Any
    initial: Any
    final: Any
    bits: Parts


class SparseEngine(FloatEngine):
    @staticmethod
    def suits(arcs: Arcs) -> bool:
        full = arcs.unknown * arcs.states <= 8 * len(arcs.code)
        return not arcs.first_internal and full and FloatEngine.fits(arcs)

    def __init__(self, arcs: Arcs) -> None:
        fan_in = np.bincount(arcs.code * arcs.states + arcs.target).max()
        super().__init__(arcs, int(fan_in) + 2)

    def _tables(self, values: Floats) -> Tables:
        arcs = self.arcs
        order = np.lexsort((arcs.source, arcs.code))
        initial, final = self._ends(values, arcs.states)
        return Tables(
            np.searchsorted(arcs.code[order], np.arange(arcs.start + 1)),
            arcs.source[order].astype(np.uint32),
            arcs.target[order].astype(np.uint32),
            values[order],
            initial * 2.0**RANGE,
            final,
            self.bits,
        )

    def _run(self, tables: Tables, batch: Batch, values: Floats, exponents: Indices) -> None:
        vectors = np.empty((2, self.arcs.states))
        _run(tables, batch.codes, batch.offsets, vectors, values, exponents)


@helper
def _sweep(tables: Tables, code: int, before: Any, after: Any) -> None:
    for state in range(len(after)):
        after[state] = 0.0
    for move in range(np.uint64(tables.first[code]), np.uint64(tables.first[code + 1])):
        after[tables.targets[move]] += before[tables.sources[move]] * tables.weights[move]


@helper
def _in_use(vector: Any) -> int:
    count = 0
    for state in range(len(vector)):
        count += vector[state] != 0
    return count


@Kernel
def _run(
    tables: Tables, codes: Any, offsets: Any, vectors: Any, values: Any, exponents: Any
) -> None:
    before, after, bits, thin = vectors[0], vectors[1], tables.bits, 0
    for word in range(len(values)):
        copy(before, tables.initial)
        position, end = offsets[word], offsets[word + 1]
        exponents[word], room = -RANGE, 2 * RANGE - bits.start
        while room >= bits.step + bits.end:
            steps = min((room - bits.end) // bits.step, CHECK, end - position)
            for code in codes[position : position + steps]:
                _sweep(tables, code, before, after)
                before, after = after, before
            position, room = position + steps, room - steps * bits.step
            used = _in_use(before)
            thin = thin + 1 if used * THIN < len(before) else 0
            if position == end or not used:
                values[word] = dot(before, tables.final)
                break
            if thin >= PATIENCE:
                break
            if room < bits.step + bits.end:
                exponent, room = rescale(before, RANGE)
                exponents[word] += exponent
        if thin >= PATIENCE:
            return
