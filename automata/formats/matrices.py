"""A machine as NumPy arrays."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from onps.automata.budget import DEFAULT_BUDGET, STEPS_PER_UNIT, Budget
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.weights import Semiring, semiring
from onps.automata.words import Alphabet


class Matrices(NamedTuple):
    """α, η and each symbol's matrices, in the order of a machine's states and stack symbols."""

    initial: NDArray[Any]
    final: NDArray[Any]
    internals: Mapping[str, NDArray[Any]]
    calls: Mapping[str, NDArray[Any]]
    returns: Mapping[str, NDArray[Any]]


def to_machine(given: Matrices, weights: str | Semiring) -> Machine:
    initial, final = (np.ravel(np.asarray(vector)).tolist() for vector in given[:2])
    size, ring = len(initial), semiring(weights)
    if len(final) != size or not all(isinstance(part, Mapping) for part in given[2:]):
        raise InputError("pass two vectors of one length, and then dicts from symbols to matrices")

    def moves(part: Mapping[str, Any], *stack: str) -> Iterator[tuple[Any, ...]]:
        for symbol, matrices in part.items():
            array = np.asarray(matrices)
            if array.shape[len(stack) :] != (size, size):
                shape = ", ".join([*stack, str(size), str(size)])
                raise InputError(f"{symbol!r} needs an array of shape ({shape}), not {array.shape}")
            kept = array != 0 if ring.is_zero(ring(0)) else np.ones(array.shape, bool)
            for (*top, p, q), weight in zip(
                np.argwhere(kept).tolist(), array[kept].tolist(), strict=True
            ):
                yield p, symbol, q, weight, *top

    arcs = [*moves(given.internals), *moves(given.calls, "k"), *moves(given.returns, "k")]
    alphabet = Alphabet(given.calls, given.returns, given.internals)
    vectors = dict(enumerate(initial)), dict(enumerate(final))
    return Machine(alphabet, *vectors, arcs, weights=ring, states=range(size))


def from_machine(machine: Machine, dtype: DTypeLike | None) -> Matrices:
    ring, alphabet, size = machine.semiring, machine.alphabet, len(machine.states)
    dtype = dtype or (bool if ring.is_boolean else float if ring.has_logarithm else object)
    depth, tops = len(machine.stack_symbols), machine.transitions.numbers[1]
    shapes = {
        s: (depth, size, size) if alphabet.kind(s) else (size, size) for s in alphabet.symbols
    }
    entries = sum(int(np.prod(shape)) for shape in shapes.values())
    Budget(4 * STEPS_PER_UNIT * DEFAULT_BUDGET, "writing full matrices", "entries").spend(entries)

    def filled(shape: tuple[int, ...]) -> NDArray[Any]:
        array = np.empty(shape, dtype)
        array.fill(ring.zero)
        return array

    vectors, arrays = [filled((size,)), filled((size,))], {s: filled(shapes[s]) for s in shapes}
    for vector, weights in zip(vectors, (machine.initial, machine.final), strict=True):
        for state, weight in weights.items():
            vector[machine.index[state]] = weight
    for symbol, by_top in machine.transitions.matrices(lambda weight: weight).items():
        for top, cells in by_top.items():
            matrix = arrays[symbol] if top is None else arrays[symbol][tops[top] - 1]
            for cell, weight in cells.items():
                matrix[cell] = weight
    parts = alphabet.internals, alphabet.calls, alphabet.returns
    return Matrices._make([*vectors, *({s: arrays[s] for s in part} for part in parts)])
