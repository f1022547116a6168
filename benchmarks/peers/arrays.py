"""NumPy and SciPy. None rescales, which favours them: the words are too short to need it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from benchmarks.workloads import Words


class Columns:
    """Words sorted longest first, and stored by position. Making this is not timed."""

    def __init__(self, words: Words) -> None:
        order = sorted(range(len(words)), key=lambda i: -len(words[i]))
        self.places = np.argsort(order)
        self.columns = [
            np.array([words[i][position] for i in order if position < len(words[i])], np.uint8)
            for position in range(len(words[order[0]]))
        ]

    def start(self, initial: np.ndarray) -> np.ndarray:
        return np.tile(initial, (len(self.places), 1))

    def finish(self, vectors: np.ndarray, final: np.ndarray) -> np.ndarray:
        return np.log(vectors @ final)[self.places]


def select_rows(text: Columns, initial: Any, matrices: Sequence[Any], final: Any) -> np.ndarray:
    """For each position and symbol, finds the rows with `flatnonzero` and multiplies them."""
    vectors = text.start(initial)
    for column in text.columns:
        for code, matrix in enumerate(matrices):
            rows = np.flatnonzero(column == code)
            vectors[rows] = vectors[rows] @ matrix
    return text.finish(vectors, final)


def sort_rows(text: Columns, initial: Any, matrices: np.ndarray, final: Any) -> np.ndarray:
    """Sorts the rows by symbol with one gather, and multiplies each symbol's slice in place."""
    vectors = text.start(initial)
    gathered, places = np.empty_like(vectors), np.arange(len(vectors))
    numbers, codes = places.copy(), np.arange(len(matrices) + 1, dtype=np.uint8)
    for column in text.columns:
        order, live = column.argsort(kind="stable"), len(column)
        vectors.take(places.take(order), axis=0, out=gathered[:live], mode="clip")
        ended = places[live:][places[live:] < live]
        if len(ended):  # finished words move out of the way, to the rows that were just vacated
            vacated = places[:live][places[:live] >= live]
            vectors[vacated] = vectors[ended]
            places[live:][places[live:] < live] = vacated
        cuts = column.searchsorted(codes, sorter=order).tolist()
        for matrix, (first, last) in zip(matrices, pairwise(cuts), strict=True):
            np.dot(gathered[first:last], matrix, out=vectors[first:last])
        places[order] = numbers[:live]
    return text.finish(vectors[places], final)


def multiply_by_all(text: Columns, initial: Any, matrices: np.ndarray, final: Any) -> np.ndarray:
    """One product with every symbol's matrix, from which each word picks its own."""
    vectors, wide = text.start(initial), np.hstack(matrices)
    firsts = np.arange(len(vectors)) * len(matrices)
    for column in text.columns:
        live = vectors[: len(column)]
        products = (live @ wide).reshape(-1, len(initial))
        products.take(firsts[: len(column)] + column, axis=0, out=live, mode="clip")
    return text.finish(vectors, final)


def gather_matrices(text: Columns, initial: Any, matrices: np.ndarray, final: Any) -> np.ndarray:
    """Gathers each word's matrix, and contracts them all at once."""
    vectors = text.start(initial)
    for column in text.columns:
        live = vectors[: len(column)]
        live[:] = np.einsum("wi,wij->wj", live, matrices.take(column, axis=0))
    return text.finish(vectors, final)


def select_columns(text: Columns, initial: Any, transposes: Sequence[Any], final: Any) -> Any:
    """As `select_rows`, in the layout in which SciPy multiplies a sparse matrix by a dense one."""
    vectors = text.start(initial)
    for column in text.columns:
        for code, matrix in enumerate(transposes):
            rows = np.flatnonzero(column == code)
            vectors[rows] = (matrix @ vectors[rows].T).T
    return text.finish(vectors, final)


def word_by_word(words: Words, initial: Any, transposes: Sequence[Any], final: Any) -> np.ndarray:
    """One sparse matrix times one vector for each symbol."""
    weights = []
    for word in words:
        vector = initial
        for code in word:
            vector = transposes[code] @ vector
        weights.append(vector @ final)
    return np.log(weights)


def matrix_stack(
    words: Words, initial: Any, calls: Any, returns: Any, internals: Any, final: Any
) -> np.ndarray:
    """A VPA, word by word. The sum over stack symbols is one product of joined matrices."""
    states, first_internal = len(initial), len(calls) + len(returns)
    blocks = [*map(np.hstack, calls), *returns, *internals]
    identity, weights, first_return = np.eye(states), [], len(calls)
    for word in words:
        matrix, stack = initial, []
        for code in word:
            if code < first_return:
                stack.append(matrix.dot(blocks[code]))
                matrix = identity
            elif code < first_internal:
                matrix = stack.pop().dot((matrix @ blocks[code]).reshape(-1, states))
            else:
                matrix = matrix.dot(blocks[code])
        weights.append(matrix.dot(final))
    return np.log(weights)
