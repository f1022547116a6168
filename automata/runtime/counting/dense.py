"""The passes for small dense machines, as products of matrices.

Each symbol's matrices are divided by their norm, so that no step enlarges an error. Underflow then
cannot matter to a word whose weight is above `_LEAST_WEIGHT`.

A lighter word is rescaled at each step. That alone can lose a run that is negligible now and
dominant later. So `_FLOOR` is added to every rescaled entry, which is far more than underflow can
take away. The computed weight is then an upper bound, and is a convex function of the floor. The
backward pass gives its derivative, and so bounds what the floor has added. A word for which that
is not negligible is declined.

The outermost frame has a vector, and the others a matrix. Derivatives by matrices are kept
transposed: if Y = X M and D is that by Y, then M D is that by X and D X is that by M.

Frequent phrases are first made symbols of their own. Their matrices too have a norm of at most 1.
"""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.arcs import Arcs
from onps.automata.runtime.batch import Batch, Floats, Indices
from onps.automata.runtime.counting.phrases import Phrases
from onps.automata.runtime.counting.squares import SIDE, multiply_squares
from onps.automata.runtime.floating.simd import VECTOR, aligned_zeros, multiply, padded, unrolled
from onps.automata.runtime.jit import Kernel, helper

_FLOOR = 1e-140
_NEGLIGIBLE = 1e-50
_LEAST_SUM = 1e-100
_LEAST_WEIGHT = 1e-200
_SHORT = 300  # a longer word is seldom that heavy, so it is rescaled from the first
_LOG_WEIGHT = 300  # within ± this, the ratio of two weights is a float
_TABLE_FLOATS = 1 << 23
_WORD_FLOATS = 1 << 27
_PHRASE_FLOATS = 1 << 16  # so that the phrases' matrices stay in the processor's cache
_OFTEN = 24
_IDENTITY = 0  # where that matrix is among the values

_FRAME = np.dtype([("left", np.int32), ("pushes", np.int32)])
"""An open frame: where the value of the frame around it is, and where its call's matrices are."""

_STEP = np.dtype(
    [
        *((name, np.int32) for name in ("code", "depth", "left", "inside", "pushes", "result")),
        ("scale", np.float64),
    ]
)
"""It made `result` from `left`. A return also took the value `inside` its frame, and `pushes`."""


class _Shape(NamedTuple):
    unrolled: tuple[int, ...]
    width: int
    tops: int
    first_return: int
    first_internal: int
    unknown: int
    places: Indices
    """Where each code's matrices begin in the table. The last two are the vectors α and η."""


class _Work(NamedTuple):
    table: Floats
    log_norms: Floats
    slopes: Floats
    """The derivatives by the table."""
    values: Floats
    """The identity, a spare matrix, and all that the forward pass made."""
    steps: NDArray[np.void]
    """What the forward pass did for each symbol but the calls."""
    frames: NDArray[np.void]


class DenseCounter:
    def __init__(self, arcs: Arcs) -> None:
        width, tops = padded(arcs.states), arcs.tops - 1
        self.phrases = Phrases(arcs, _PHRASE_FLOATS // ((2 * tops + 1) * width**2))
        first_return, first_internal, unknown = self.phrases.ends.tolist()
        self.codes, self.count = self.phrases.numbers[arcs.code], unknown + 3
        sizes = np.full(self.count, width**2)
        sizes[:first_internal] *= tops
        sizes[unknown:] = 0, width, width
        places = np.cumsum(sizes) - sizes
        self.size = int(sizes.sum())
        codes = first_return, first_internal, unknown
        self.shape = _Shape(unrolled(arcs.states), width, tops, *codes, places)
        matrix = places[self.codes] + np.maximum(arcs.top - 1, 0) * width**2
        is_vector, in_vector = arcs.code >= arcs.start, matrix + arcs.source + arcs.target
        self.entries = np.where(is_vector, in_vector, matrix + arcs.source * width + arcs.target)
        self.mirrored = np.where(is_vector, in_vector, matrix + arcs.target * width + arcs.source)
        # A row of a call sums over the stack symbols too.
        rows = arcs.labels * arcs.states + arcs.source
        _, first, self.rows = np.unique(rows, return_index=True, return_inverse=True)
        self.row_codes = self.codes[first]
        self.floats_a_symbol = (tops + 3) * width**2 // 2 if arcs.first_internal else width
        sparsest = 8 if arcs.first_internal else 32
        can_nest = tops > 0 or not arcs.first_internal
        own_size = sizes[self.phrases.numbers].sum()
        self.suits = can_nest and own_size <= min(sparsest * len(arcs.code), _TABLE_FLOATS)
        """Whether the machine is dense enough for this to be faster than following its runs."""

    def run(self, weights: Floats, batch: Batch, factors: Floats, logs: Floats) -> Floats:
        """Sets `logs`, to NaN for a word that is declined, and gives the counts of the others."""
        if np.abs(weights[weights > -math.inf]).max(initial=0) > _LOG_WEIGHT:
            logs[:] = math.nan
            return np.zeros(len(weights))
        fits = batch.lengths * self.floats_a_symbol <= _WORD_FLOATS
        logs[:] = np.where(fits, 0, math.nan)
        longest, width = int(batch.lengths[fits].max(initial=0)) + 1, self.shape.width
        plain, norms = np.exp(weights), np.full(self.count, math.exp(-_LOG_WEIGHT))
        np.maximum.at(norms, self.row_codes, np.bincount(self.rows, plain))
        work = _Work(
            aligned_zeros(self.size),
            np.log(norms),
            aligned_zeros(self.size),
            aligned_zeros(3 * width**2 + longest * self.floats_a_symbol),
            np.zeros(longest, _STEP),
            np.zeros(longest, _FRAME),
        )
        work.table[self.entries] = plain / norms[self.codes]
        work.values[: width**2] = np.eye(width).ravel()
        # A phrase costs products of matrices, and in a WFA it saves only those with a vector.
        words = self.phrases.shorten(batch, _OFTEN if self.shape.tops else _OFTEN * width)
        # A word's log is checked by its derivatives. So the words of factor 0 go first, with a
        # factor of 1, and what they add to the slopes is dropped.
        idle = factors == 0
        idle_logs = np.where(idle, logs, math.nan)
        if idle.any():
            _passes(self.shape, work, words, batch.lengths, np.ones(len(batch)), idle_logs)
            work.slopes[:], logs[idle] = 0, math.nan
        # A word may be declined after it has added to the slopes. Then the others go again.
        while _passes(self.shape, work, words, batch.lengths, factors, logs):
            work.slopes[:] = 0
        logs[idle] = idle_logs[idle]
        counts: Floats = work.table[self.entries] * work.slopes[self.mirrored]
        return counts


@helper
def _product(
    out: Any, to: int, left: Any, a: int, right: Any, b: int, height: int, width: int, add: int
) -> None:
    """A square matrix is set to, or increased by, the product of `height` columns and rows."""
    if height == width == SIDE:
        multiply_squares(out, to, left, a, right, b, add)
        return
    for row in range(0, width, VECTOR):
        t, s = to + row * width, a + row * height
        targets = t, t + width, t + 2 * width, t + 3 * width
        sources = s, s + height, s + 2 * height, s + 3 * height
        multiply(out, targets, left, sources, right, b, (height, width, add))


@helper
def _at(index: Any) -> Any:
    """An index that Numba need not test for being negative, so that loops over it vectorise."""
    return np.uint64(index)


@helper
def _sum(values: Any, start: int, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += values[_at(start + i)]
    return total


@helper
def _dot(left: Any, a: int, right: Any, b: int, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += left[_at(a + i)] * right[_at(b + i)]
    return total


@helper
def _scale(values: Any, start: int, size: int, factor: float, floor: float) -> None:
    for i in range(size):
        values[_at(start + i)] = values[_at(start + i)] * factor + floor


@helper
def _copy(out: Any, to: int, values: Any, start: int, size: int) -> None:
    for i in range(size):
        out[_at(to + i)] = values[_at(start + i)]


@helper
def _increase(out: Any, to: int, values: Any, start: int, size: int, factor: float) -> None:
    for i in range(size):
        out[_at(to + i)] += factor * values[_at(start + i)]


@helper
def _forward(
    shape: Any, work: Any, codes: Any, begin: int, length: int, width: int, rescales: bool
) -> tuple[float, int]:
    """The log weight, or NaN, and the number of steps. One more step records the end.

    A return keeps each X R_γ, then its block Σ C_γ X R_γ, then its result. If it is the first step
    of the frame around it, the block is the result.
    """
    table, values, places, square = work.table, work.values, shape.places, width * width
    current = 2 * square
    _copy(values, current, table, places[shape.unknown + 1], width)
    free, depth, count, pending = current + square, 0, 0, 1.0
    log = work.log_norms[shape.unknown + 1] + work.log_norms[shape.unknown + 2]
    for t in range(length):
        code = np.int64(codes[_at(begin + t)])
        log += work.log_norms[_at(code)]
        if code < shape.first_return:
            frame = work.frames[_at(depth)]
            frame.left, frame.pushes = current, places[_at(code)]
            depth, current = depth + 1, _IDENTITY
            continue
        if code == shape.unknown:
            return math.nan, 0
        step, factor, at = work.steps[_at(count)], table, places[_at(code)]
        if code < shape.first_internal:
            if depth == 0:
                return math.nan, 0
            depth -= 1
            frame, block = work.frames[_at(depth)], free + shape.tops * square
            step.inside, step.pushes = current, frame.pushes
            for top in range(shape.tops):
                inner, pushes, pops = (
                    free + top * square,
                    frame.pushes + top * square,
                    at + top * square,
                )
                if current == _IDENTITY:
                    _copy(values, inner, table, pops, square)
                else:
                    _product(values, inner, values, current, table, pops, width, width, 0)
                _product(values, block, table, pushes, values, inner, width, width, top)
            factor, at, free, current = values, block, block + square, frame.left
        if depth == 0:
            multiply(values, (free,), values, (current,), factor, at, (width, width, 0))
        elif current != _IDENTITY:
            _product(values, free, values, current, factor, at, width, width, 0)
        elif code < shape.first_internal:
            free = at
        else:
            _copy(values, free, factor, at, square)
        step.code, step.depth, step.left, step.result = code, depth, current, free
        size = square if depth else width
        current, count = free, count + 1
        free += square if shape.tops else width  # so that matrices stay aligned
        if rescales:
            total = _sum(values, current, size)
            if not total > _LEAST_SUM:
                return math.nan, 0
            _scale(values, current, size, 1 / total, _FLOOR)
            step.scale, pending = 1 / total, pending * total
            if not _LEAST_SUM < pending < 1 / _LEAST_SUM:
                log, pending = log + math.log(pending), 1.0
    total = _dot(values, current, table, places[shape.unknown + 2], width)
    if depth or not total > (_LEAST_SUM if rescales else _LEAST_WEIGHT):
        return math.nan, 0
    work.steps[count].left, work.steps[count].scale = current, 1 / total
    return float(log + math.log(pending * total)), count


@helper
def _undo(
    values: Any, step: Any, factor: Any, at: int, out: Any, to: int, width: int, add: int
) -> None:
    """From the derivative by a step's result X M, that by M goes to `out`, and that by X to X."""
    left, slope = step.left, step.result
    if step.depth:
        _product(out, to, values, slope, values, left, width, width, add)
        _product(values, left, factor, at, values, slope, width, width, 0)
    else:
        _product(out, to, values, slope, values, left, 1, width, add)
        for row in range(width):
            values[_at(left + row)] = _dot(factor, at + row * width, values, slope, width)


@helper
def _backward(
    shape: Any, work: Any, count: int, width: int, rescales: bool, factor: float
) -> float:
    """Adds `factor` times the derivatives of the log weight, and gives that by the floor.

    Each value was used by one step, which now replaces it with the derivative by it.
    """
    table, slopes, values, places = work.table, work.slopes, work.values, shape.places
    square, final, end = width * width, places[shape.unknown + 2], work.steps[count]
    _increase(slopes, final, values, end.left, width, factor * end.scale)
    _copy(values, end.left, table, final, width)
    _scale(values, end.left, width, factor * end.scale, 0.0)
    spare, by_floor = square, 0.0
    for t in range(count - 1, -1, -1):
        step = work.steps[_at(t)]
        at, size = places[step.code], square if step.depth else width
        if rescales:
            by_floor += _sum(values, step.result, size)
            _scale(values, step.result, size, step.scale, 0.0)
        if step.code >= shape.first_internal:
            if step.left == _IDENTITY:
                _increase(slopes, at, values, step.result, square, 1.0)
            else:
                _undo(values, step, table, at, slopes, at, width, 1)
            continue
        block, by_block, inside, call = step.result, step.result, step.inside, step.pushes
        if step.left != _IDENTITY:
            block, by_block = block - square, spare
            _undo(values, step, values, block, values, by_block, width, 0)
        first = block - shape.tops * square
        for top in range(shape.tops):
            inner, pushes, pops = first + top * square, call + top * square, at + top * square
            _product(slopes, pushes, values, inner, values, by_block, width, width, 1)
            if inside == _IDENTITY:
                _product(slopes, pops, values, by_block, table, pushes, width, width, 1)
            else:
                _product(values, inner, values, by_block, table, pushes, width, width, 0)
                _product(slopes, pops, values, inner, values, inside, width, width, 1)
        if inside != _IDENTITY:
            for top in range(shape.tops):
                inner, pops = first + top * square, at + top * square
                _product(values, inside, table, pops, values, inner, width, width, top)
    _increase(slopes, places[shape.unknown + 1], values, 2 * square, width, 1.0)
    return by_floor


@helper
def _phrase(shape: Any, work: Any, phrases: Any, row: int, width: int, backward: bool) -> None:
    """Makes a phrase's matrices from those of its parts, or passes its derivatives on to them."""
    table, slopes, places, square = work.table, work.slopes, shape.places, width * width
    code, left, right = phrases[row, 0], phrases[row, 1], phrases[row, 2]
    work.log_norms[code] = work.log_norms[left] + work.log_norms[right]
    for top in range(shape.tops if min(left, right) < shape.first_internal else 1):
        to = places[code] + top * square * (code < shape.first_internal)
        a = places[left] + top * square * (left < shape.first_internal)
        b = places[right] + top * square * (right < shape.first_internal)
        if backward:
            _product(slopes, a, table, b, slopes, to, width, width, 1)
            _product(slopes, b, slopes, to, table, a, width, width, 1)
        else:
            _product(table, to, table, a, table, b, width, width, top * (to == places[code]))


@partial(Kernel, fastmath={"reassoc", "contract"})
def _passes(shape: Any, work: Any, words: Any, lengths: Any, factors: Any, logs: Any) -> bool:
    """Does each word whose log is not NaN. True if one has spoilt the slopes."""
    width, spoilt = len(shape.unrolled) or shape.width, False
    codes, offsets, phrases = words
    for row in range(len(phrases)):
        _phrase(shape, work, phrases, row, width, False)
    for word in range(len(logs)):
        begin, length = offsets[word], offsets[word + 1] - offsets[word]
        if math.isnan(logs[word]):
            continue
        rescales = lengths[word] > _SHORT
        while True:
            logs[word], count = _forward(shape, work, codes, begin, length, width, rescales)
            if rescales or not math.isnan(logs[word]):
                break
            rescales = True
        if not math.isnan(logs[word]):
            factor = factors[word]
            by_floor = _backward(shape, work, count, width, rescales, factor)
            if not by_floor / factor * _FLOOR < _NEGLIGIBLE:
                logs[word], spoilt = math.nan, True
    for row in range(len(phrases) - 1, -1, -1):
        _phrase(shape, work, phrases, row, width, True)
    return spoilt
