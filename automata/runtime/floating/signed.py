"""Dense WFAs whose weights cancel, in plain floats, with an ellipsoid around the rounding errors.

The sum of the runs' absolute weights outgrows a signed weight at every step, so a bound from that
sum fails on all but short words. Here an error is instead carried through the signed matrices, and
shrinks as the vector does.

The vector x is off by a sum of N errors, one from each step, multiplied by the later matrices.
Beside x the kernel keeps a matrix Q with Σ (error · v)² ≤ v Q vᵀ for every v. A step by M turns Q
into Mᵀ Q M + d I. For n states, the unit roundoff u and the Frobenius norm, d covers

- the square of the step's own error, which is at most (n + 2) u ‖x‖ ‖M‖;
- the rounding of Mᵀ Q M, which is at most (2n + 4) u ‖Q‖ ‖M‖², where ‖Q‖ ≤ trace Q;
- underflow, by a constant.

Rounding leaves Q unsymmetric. The bound by the trace still holds, since d also keeps positive the
Hermitian matrix whose real and imaginary parts are Q's symmetric and antisymmetric ones. At the
end the weight is x₀, and by Cauchy–Schwarz it is off by at most √(N Q₀₀).
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Signs
from onps.automata.runtime.floating.dense import DenseEngine
from onps.automata.runtime.floating.scaled import is_close
from onps.automata.runtime.floating.simd import (
    aligned_zeros,
    multiply,
    multiply_rows,
    padded,
    unrolled,
)
from onps.automata.runtime.jit import Kernel, helper
from onps.automata.runtime.wide import ROUNDING

_STATES = 128  # past this, n³ floats a step cost more than the general engine's n² wide numbers
_UNDERFLOW = 2.0**-900
_SHIFT = 100  # x is multiplied by 2^_SHIFT whenever its norm falls below 2^-_SHIFT


class _Matrices(NamedTuple):
    """By code, the start and the end among them."""

    entries: Any  # each matrix, followed by its transpose
    squares: Any  # the sum of its entries' squares
    states: int
    width: int
    unrolled: tuple[int, ...]
    start: int
    end: int


class SignedEngine(DenseEngine):
    """The dense engine, with a second try for the words that its own bound does not cover."""

    @staticmethod
    def suits(arcs: Arcs) -> bool:
        return arcs.cancels and arcs.states <= _STATES and DenseEngine.suits(arcs)

    @cached_property
    def _matrices(self) -> _Matrices:
        arcs, width = self.arcs, padded(self.arcs.states)
        entries = aligned_zeros((arcs.end + 1) * 2 * width**2)
        both = entries.reshape(-1, 2, width, width)
        both[arcs.code, 0, arcs.source, arcs.target] = self.values
        both[arcs.code, 1, arcs.target, arcs.source] = self.values
        # A square may underflow, so each sum is rounded up.
        squares = np.bincount(arcs.code, self.values**2, arcs.end + 1) + _UNDERFLOW
        sizes = arcs.states, width, unrolled(arcs.states)
        return _Matrices(entries, squares, *sizes, arcs.start, arcs.end)

    def evaluate(self, batch: Batch) -> tuple[Signs, Floats]:
        signs, logs = super().evaluate(batch)
        if len(words := np.flatnonzero(np.isnan(logs))):
            values, errors = np.full((2, len(words)), math.nan)
            exponents, width = np.zeros(len(words), np.int64), self._matrices.width
            room = aligned_zeros(2 * width * (width + 1))
            _run(self._matrices, batch.codes, batch.offsets, words, room, values, errors, exponents)
            signs[words], found = self._unscaled(values, exponents, batch.lengths[words])
            with np.errstate(divide="ignore", invalid="ignore"):
                logs[words] = np.where(is_close(errors / np.abs(values), found), found, math.nan)
        return signs, logs


@helper
def _weigh(matrices: _Matrices, codes: Any, room: Any) -> tuple[float, float, int]:
    """A word's value, a bound on its error, and their exponent. The value is NaN if it is lost."""
    states, width = matrices.states, len(matrices.unrolled) or matrices.width
    size, shape = width * width, (states, width, 0)
    # Twice what is needed, which also pays for rounding in the bound itself.
    own, carried = 2 * ((states + 2) * ROUNDING) ** 2, 2 * (2 * states + 4) * ROUNDING
    vector, other = 2 * size, 2 * size + width  # Q is at 0, and Q M at `size`
    for i in range(len(room)):
        room[i] = 0.0
    room[vector], square, trace, exponent = 1.0, 1.0, 0.0, 0
    for position in range(-1, len(codes) + 1):
        code = matrices.start if position < 0 else matrices.end
        if 0 <= position < len(codes):
            code = int(codes[position])
        at = 2 * size * code
        multiply(room, (other,), room, (vector,), matrices.entries, at, shape)
        multiply_rows(room, size, room, 0, matrices.entries, at, width, shape)
        multiply_rows(room, 0, matrices.entries, at + size, room, size, width, shape)
        added = (own * square + carried * trace) * matrices.squares[code] + _UNDERFLOW
        vector, other, square, trace = other, vector, 0.0, 0.0
        for i in range(states):
            diagonal = np.uint64(i * (width + 1))
            room[diagonal] += added
            square, trace = square + room[np.uint64(vector + i)] ** 2, trace + room[diagonal]
        if not trace < square:
            return math.nan, math.nan, 0
        while square < 4.0**-_SHIFT:
            for i in range(size):
                room[i] *= 4.0**_SHIFT
            for i in range(width):
                room[vector + i] *= 2.0**_SHIFT
            square, trace, exponent = square * 4.0**_SHIFT, trace * 4.0**_SHIFT, exponent - _SHIFT
    return room[vector], math.sqrt((len(codes) + 2) * room[0]), exponent


@Kernel
def _run(
    matrices: _Matrices,
    codes: Any,
    offsets: Any,
    words: Any,
    room: Any,
    values: Any,
    errors: Any,
    exponents: Any,
) -> None:
    for i in range(len(words)):
        text = codes[offsets[words[i]] : offsets[words[i] + 1]]
        values[i], errors[i], exponents[i] = _weigh(matrices, text, room)
