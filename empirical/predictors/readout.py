"""The structured model's output: a hidden layer over its state's fields, and a pointer to slots.

h = relu(Σ E[field]) gives the odds of each shape, of "a name", and of each type of new name, and a
query q. A held name scores q · Σ A[attribute]. One softmax picks a shape or "a name", and a second
picks the name. It is trained by stochastic gradient descent with dropout.
"""

import numba
import numpy as np
from numpy.typing import NDArray

from onps.automata.runtime.jit import allocating
from onps.empirical.predictors.state import AnyIntegers

QUERY = 16
"""The dimension of the pointer. Its first coordinate is 1, as is that of the hidden layer."""

_Floats = NDArray[np.float32]
_part = numba.njit(fastmath=True, error_model="numpy")


@_part  # type: ignore[untyped-decorator]
def _softmax(scores: _Floats) -> None:
    top, total = scores[0], np.float32(0)
    for i in range(len(scores)):
        top = max(top, scores[i])
    for i in range(len(scores)):
        scores[i] = np.exp(max(scores[i] - top, np.float32(-30)))
        total += scores[i]
    scores /= total


@_part  # type: ignore[untyped-decorator]
def _forward(
    rows: AnyIntegers,
    fields: _Floats,
    output: _Floats,
    mask: _Floats,
    hidden: _Floats,
    odds: _Floats,
) -> None:
    hidden[:] = 0
    for j in range(len(rows)):
        row, kept = rows[j], mask[len(hidden) + j]
        for k in range(len(hidden)):
            hidden[k] += kept * fields[row, k]
    for k in range(len(hidden)):
        hidden[k] = max(hidden[k], np.float32(0)) * mask[k]
    hidden[0] = 1
    odds[:] = 0
    for k in range(len(hidden)):
        value = hidden[k]
        if value:
            for i in range(len(odds)):
                odds[i] += value * output[k, i]
    odds[len(odds) - QUERY] = 1


@_part  # type: ignore[untyped-decorator]
def _keys(
    rows: AnyIntegers, attributes: _Floats, query: _Floats, keys: _Floats, out: _Floats
) -> None:
    for rank in range(len(out)):
        keys[rank] = 0
        for j in range(rows.shape[1]):
            row = rows[rank, j]
            for k in range(QUERY):
                keys[rank, k] += attributes[row, k]
        score = np.float32(0)
        for k in range(QUERY):
            score += keys[rank, k] * query[k]
        out[rank] = score


@allocating(fastmath=True)
def predict(
    control: AnyIntegers,
    slots: AnyIntegers,
    held: AnyIntegers,
    fields: _Floats,
    attributes: _Floats,
    output: _Floats,
    shapes: int,
    wanted: NDArray[np.bool_],
    result: _Floats,
) -> None:
    """Fill `result` with each step's shapes, and at the `wanted` steps with its names too."""
    hidden = np.empty(len(output), np.float32)
    mask = np.ones(len(output) + control.shape[1], np.float32)
    odds, keys = (
        np.empty(output.shape[1], np.float32),
        np.empty((slots.shape[1], QUERY), np.float32),
    )
    types = len(odds) - QUERY - shapes - 1
    row = 0
    for t in range(len(control)):
        _forward(control[t], fields, output, mask, hidden, odds)
        _softmax(odds[: shapes + 1])
        for i in range(shapes):
            result[t, i] = odds[i]
        if wanted[t]:
            names = result[t, shapes : shapes + types + held[t]]
            names[:types] = odds[shapes + 1 : -QUERY]
            _keys(slots[row], attributes, odds[-QUERY:], keys, names[types:])
            _softmax(names)
            names *= odds[shapes]
            row += 1


@allocating(fastmath=True)
def descend(
    control: AnyIntegers,
    slots: AnyIntegers,
    held: AnyIntegers,
    fields: _Floats,
    attributes: _Floats,
    output: _Floats,
    shapes: int,
    steps: AnyIntegers,
    rates: _Floats,
    masks: _Floats,
    boosts: _Floats,
) -> None:
    """Take a gradient step for each row of `steps`: a step, its symbol, its name's row, a mask.

    A mask scales the hidden units and then the fields, and is 0 for those that are dropped.
    Each row of `fields` moves at its own multiple of the rate, which is in `boosts`.
    """
    hidden, back = np.empty(len(output), np.float32), np.empty(len(output), np.float32)
    odds, keys = (
        np.empty(output.shape[1], np.float32),
        np.empty((slots.shape[1], QUERY), np.float32),
    )
    types = len(odds) - QUERY - shapes - 1
    query, scores = np.empty(QUERY, np.float32), np.empty(types + len(keys), np.float32)
    for step in range(len(steps)):
        t, symbol, name, chosen = steps[step]
        rate, mask = rates[step], masks[chosen]
        _forward(control[t], fields, output, mask, hidden, odds)
        # From here on, `odds` holds the gradient of the loss.
        _softmax(odds[: shapes + 1])
        odds[min(symbol, shapes)] -= 1
        used = len(odds) if symbol >= shapes else shapes + 1
        if symbol >= shapes:
            names = scores[: types + held[t]]
            names[:types], query[:] = odds[shapes + 1 : -QUERY], odds[-QUERY:]
            _keys(slots[name], attributes, query, keys, names[types:])
            _softmax(names)
            names[symbol - shapes] -= 1
            odds[shapes + 1 : -QUERY], odds[-QUERY:] = names[:types], 0
            for rank in range(held[t]):
                error = names[types + rank]
                for k in range(1, QUERY):
                    odds[used - QUERY + k] += error * keys[rank, k]
                for j in range(slots.shape[2]):
                    row = slots[name, rank, j]
                    for k in range(QUERY):
                        attributes[row, k] -= rate * error * query[k]
        for k in range(len(hidden)):
            total, value = np.float32(0), rate * hidden[k]
            if value:
                for i in range(used):
                    total += odds[i] * output[k, i]
                    output[k, i] -= value * odds[i]
            back[k] = rate * total * mask[k]
        for j in range(control.shape[1]):
            row = control[t, j]
            boost = boosts[row] * mask[len(hidden) + j]
            for k in range(len(hidden)):
                fields[row, k] -= boost * back[k]


@allocating(fastmath=True)
def look_up(values: AnyIntegers, rows: AnyIntegers) -> AnyIntegers:
    """`rows[column, value]` for each value, whose column is its place on the last axis."""
    cases = values.reshape(-1, len(rows))
    found = np.empty(cases.shape, np.uint32)
    for i in range(len(cases)):
        for column in range(len(rows)):
            found[i, column] = rows[column, np.uint16(cases[i, column])]
    return found.reshape(values.shape)
