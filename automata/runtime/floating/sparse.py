"""Sparse WFAs whose words reach many states at once: each step sweeps one symbol's transitions.

Each target gathers from its sources. Targets are sorted by how many they have, and cut into slices
of four that are padded to one depth (Kreutzer et al. 2014), so the sums stay in registers and the
branches are predictable. The sweep does not skip zeros. When words keep to a few states, following
just those is cheaper, so the kernel then stops and leaves the rest to the general engine.
"""

from typing import Any, NamedTuple

import numpy as np

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Indices
from onps.automata.runtime.floating.scaled import (
    RANGE,
    FloatEngine,
    ScaledParts,
    copy,
    dot,
    rescale,
)
from onps.automata.runtime.floating.simd import VECTOR, gather
from onps.automata.runtime.jit import Kernel, helper
from onps.automata.runtime.pointers import address

SLICE = VECTOR
CHECK = 64  # the most steps between two counts of the states in use
THIN = 32  # a vector is thin if less than one entry in so many is in use
PATIENCE = 8  # how many thin vectors in a row end the sweeping


class SparseTables(NamedTuple):
    targets: Any  # by code and slice: SLICE states
    first: Any  # by code and slice: where its sources and weights start
    sources: Any  # two in each integer, which halves the loads
    weights: Any
    initial: Any
    final: Any
    bits: ScaledParts


class SparseEngine(FloatEngine):
    @staticmethod
    def suits(arcs: Arcs) -> bool:
        full = arcs.unknown * arcs.states <= 8 * len(arcs.code)
        return not arcs.first_internal and full and FloatEngine.fits(arcs)

    def __init__(self, arcs: Arcs) -> None:
        fan_in = np.bincount((arcs.code * arcs.states + arcs.target)[arcs.code < arcs.start]).max()
        super().__init__(arcs, int(fan_in) + 2)

    def _tables(self, values: Floats) -> SparseTables:
        arcs, steps = self.arcs, self.arcs.code < self.arcs.start
        width = arcs.states + -arcs.states % SLICE
        rows = (arcs.code * width + arcs.target)[steps]
        fan_in = np.bincount(rows, minlength=arcs.start * width).reshape(-1, width)
        targets = np.argsort(-fan_in, axis=1, kind="stable")
        depths = np.take_along_axis(fan_in, targets, axis=1)[:, ::SLICE]
        first = np.append(0, depths.cumsum() * SLICE)
        ranks = (np.argsort(targets, axis=1) + width * np.arange(arcs.start)[:, None]).ravel()[rows]
        order = np.argsort(ranks, kind="stable")
        ranks = ranks[order]
        levels = np.arange(len(ranks)) - np.searchsorted(ranks, ranks)
        places = first[ranks // SLICE] + levels * SLICE + ranks % SLICE
        sources, weights = np.zeros(first[-1], np.int64), np.zeros(first[-1])
        sources[places], weights[places] = arcs.source[steps][order], values[steps][order]
        initial, final = self._ends(values, width)
        return SparseTables(
            targets.astype(np.uint32).ravel(),
            first,
            sources[::2] | sources[1::2] << 32,
            weights,
            initial * 2.0**RANGE,
            final,
            self.bits,
        )

    def _run(self, tables: SparseTables, batch: Batch, values: Floats, exponents: Indices) -> None:
        vectors = np.empty((2, len(tables.final)))
        _run(tables, batch.codes, batch.offsets, vectors, values, exponents)


@helper
def _sweep(tables: SparseTables, code: int, before: Any, after: Any) -> None:
    slices = len(after) // SLICE
    first = address(tables.first, code * slices)
    targets = address(tables.targets, code * len(after))
    for part in range(slices):
        a, b, c, d = gather(before, tables.sources, tables.weights, first[part], first[part + 1])
        after[targets[0]], after[targets[1]], after[targets[2]], after[targets[3]] = a, b, c, d
        targets = address(targets, SLICE)


@helper
def _in_use(vector: Any) -> int:
    count = 0
    for state in range(len(vector)):
        count += vector[state] != 0
    return count


@Kernel
def _run(
    tables: SparseTables, codes: Any, offsets: Any, vectors: Any, values: Any, exponents: Any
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
