"""What makes plain floats safe: no underflow by construction, and a bound on rounding.

Weights are divided by a power of two so that no row sums past 1, and then nothing grows. No weight
is below 2^-bits, so a step lowers the least non-zero entry by at most that many bits. A kernel
rescales before that entry could leave the normal floats, and gives up if rescaling gains it no
room. So an entry is zero only if it has no run, or if its runs cancel.

Without underflow, k roundings along every run put the result within about k 2^-53 of the sum of
the runs' absolute weights (Higham 2002, chapter 3). If weights can cancel, a second pass with
absolute values finds that sum.
"""

import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Indices, Signs
from onps.automata.runtime.jit import helper, intrinsic
from onps.automata.runtime.pointers import call_c
from onps.automata.runtime.wide import ROUNDING, SCALE_BITS, TOLERANCE

RANGE = 1000
"""Entries stay between 2^-RANGE and 2^RANGE."""


class ScaledParts(NamedTuple):
    """A number for each of the initial weights, the transitions and the final weights."""

    start: int
    step: int
    end: int


class FloatEngine(ABC):
    """A subclass lays out the scaled weights, and runs a kernel on them."""

    def __init__(self, arcs: Arcs, roundings: int) -> None:
        """`roundings` bounds those of one step along one run."""
        self.arcs, self.roundings = arcs, roundings
        values, shifts, bits = np.empty(len(arcs.code)), [], []
        for part in _parts(arcs):
            values[part], shift = _scaled(arcs, part)
            shifts.append(shift)
            bits.append(max(1, 1 - math.frexp(np.abs(values[part]).min(initial=1))[1]))
        self.shifts, self.bits = ScaledParts(*shifts), ScaledParts(*bits)
        self.values, self.signed = values, self._tables(values)
        self.absolute = self._tables(np.abs(values)) if arcs.cancels else None

    @staticmethod
    def fits(arcs: Arcs, bits: int = RANGE) -> bool:
        """Whether runs add, and the weights of each part lie within so many bits of each other."""
        if arcs.deterministic or (arcs.best and not arcs.boolean):
            return False
        logs, spread = arcs.logs() / math.log(2), bits - len(arcs.code).bit_length() - 2
        return all(part.any() and np.ptp(logs[part]) < spread for part in _parts(arcs))

    def evaluate(self, batch: Batch) -> tuple[Signs, Floats]:
        """The signs and log weights. A log is NaN unless it is proven close enough."""
        signs, logs = self._logs(self.signed, batch)
        if self.arcs.boolean:
            return signs, np.where(np.isfinite(logs), 0.0, logs)
        sizes = logs if self.absolute is None else self._logs(self.absolute, batch)[1]
        roundings = batch.lengths * self.roundings + (self.arcs.states + 3)
        with np.errstate(invalid="ignore", over="ignore"):
            close = is_close(roundings * ROUNDING * np.exp(sizes - logs), logs)
        logs[~close] = math.nan
        logs[sizes == -math.inf] = -math.inf
        return signs, logs

    def _logs(self, tables: Any, batch: Batch) -> tuple[Signs, Floats]:
        values, exponents = np.full(len(batch), math.nan), np.zeros(len(batch), np.int64)
        self._run(tables, batch, values, exponents)
        return self._unscaled(values, exponents, batch.lengths)

    def _unscaled(self, values: Floats, exponents: Indices, lengths: Any) -> tuple[Signs, Floats]:
        """The signs and logs of words whose scaled weights are value · 2^exponent."""
        exponents += self.shifts.start + self.shifts.step * lengths + self.shifts.end
        fractions, more = np.frexp(np.abs(values))
        with np.errstate(divide="ignore"):
            logs = np.log(2 * fractions) + (exponents + more - 1) * math.log(2)
        return (values > 0).astype(np.int8) - (values < 0), logs

    def _ends(self, values: Floats, width: int) -> tuple[Floats, Floats]:
        """The initial and final vectors."""
        start, _, end = _parts(self.arcs)
        initial, final = np.zeros(width), np.zeros(width)
        initial[self.arcs.target[start]], final[self.arcs.source[end]] = values[start], values[end]
        return initial, final

    @abstractmethod
    def _tables(self, values: Floats) -> Any:
        """The kernel's tables, given a scaled weight for each arc."""

    @abstractmethod
    def _run(self, tables: Any, batch: Batch, values: Floats, exponents: Indices) -> None:
        """Writes each word's scaled weight as value · 2^exponent, or leaves the value NaN."""


def is_close(errors: Floats, logs: Floats) -> Any:
    """Whether these relative errors of weights leave their logs within the tolerance."""
    # However large the log, the error must stay too small to change the sign.
    return errors <= TOLERANCE * np.clip(np.abs(logs), 1, 1e6)


def _parts(arcs: Arcs) -> tuple[Any, Any, Any]:
    return arcs.code == arcs.start, arcs.code < arcs.start, arcs.code == arcs.end


def _scaled(arcs: Arcs, part: Any) -> tuple[Floats, int]:
    """These arcs' weights over a power of two that brings every row's sum to at most 1."""
    high, _, _, scale = arcs.weights[part].T
    fractions, exponents = np.frexp(np.ones_like(high) if arcs.boolean else high)
    exponents = exponents + SCALE_BITS * scale.astype(np.int64)
    largest = int(exponents.max())
    values = np.ldexp(fractions, (exponents - largest).astype(np.int32))
    rows = (arcs.labels * arcs.states + arcs.source)[part]
    sums = np.bincount(np.unique(rows, return_inverse=True)[1], np.abs(values))
    extra = math.ceil(math.log2(sums.max()))
    return np.ldexp(values, -extra), largest + extra


# `math.frexp` and `math.ldexp` would call C helpers of Numba's, which only an import of it loads.
@intrinsic
def _binary_log(typing: Any, number: Any) -> Any:
    """The floor of the base-2 logarithm of a positive, finite float."""
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call_c(builder, "ilogb", context.get_value_type(types.intc), *values)

    return types.intc(types.float64), generate


@intrinsic
def power_of_two(typing: Any, exponent: Any) -> Any:
    from numba import types

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        double = context.get_value_type(types.float64)
        return call_c(builder, "ldexp", double, double(1.0), *values)

    return types.float64(types.intc), generate


@helper
def rescale(entries: Any, ceiling: int) -> tuple[int, int]:
    """Brings the entries' absolute sum to just under 2^ceiling.

    Gives the exponent that was taken out, and how many bits the least non-zero entry may yet fall.
    """
    total, least = 0.0, 2.0**ceiling
    for entry in entries:
        total += abs(entry)
        least = min(least, abs(entry) if entry else least)
    if not total:
        return 0, ceiling + RANGE
    # The factor goes in two halves, since the whole may be past the largest float.
    half = min((ceiling - _binary_log(total) - 1) >> 1, RANGE)
    factor = power_of_two(half)
    for i in range(len(entries)):
        entries[i] = entries[i] * factor * factor
    return -2 * half, _binary_log(least) + 2 * half + RANGE


@helper
def dot(left: Any, right: Any) -> float:
    total = 0.0
    for i in range(len(right)):
        total += left[i] * right[i]
    return total


@helper
def copy(target: Any, source: Any) -> None:
    for i in range(len(source)):
        target[i] = source[i]
