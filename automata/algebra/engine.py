"""What the span algorithms ask of matrices. `sparse` and `dense` implement it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from onps.automata.algebra.scalars import Scalar
from onps.automata.budget import Budget
from onps.automata.weights import Weight

Matrix = Any
"""A matrix in the form of its engine. A vector is a matrix with one row."""

Cell = tuple[int, int]
Shape = tuple[int, int]
Entries = dict[Cell, Scalar]

Rows = dict[Cell, Entries]
"""Matrices by their pivot cells. Each is zero at the others' pivots, and all have one value at
their own, chosen so that no entry has a denominator."""


class Echelon(ABC):
    """A growing space of matrices."""

    @abstractmethod
    def insert(self, value: Matrix) -> Matrix | None:
        """None if the space holds the value. Else it grows, by the matrix that is returned."""

    @abstractmethod
    def settle(self) -> Rows:
        """The reduced rows of what was added since the last call."""

    def guess(self) -> list[Entries]:
        """For a space modulo a prime: rows that probably span the exact one, or none."""
        return []


class FilledIn(Exception):
    """The vectors of a sparse search have grown so full that a dense one will be faster."""


class Engine(ABC):
    """Matrices over one field, with every operation charged to a budget."""

    budget: Budget
    one: Scalar
    convert: Callable[[Weight], Scalar]
    exact: bool
    """Whether its spans serve as upper bounds, and so are kept in reduced form."""
    takes_guesses = False
    """Whether a closure starts from its guide's `guess`."""

    @abstractmethod
    def matrices(self, group: Sequence[Entries], shape: Shape) -> list[Matrix]:
        """Matrices with these entries, perhaps times one common factor, which no span notices."""

    def matrix(self, entries: Entries, shape: Shape) -> Matrix:
        return self.matrices([entries], shape)[0]

    @abstractmethod
    def entries(self, value: Matrix) -> Entries:
        """The entries that are not zero."""

    @abstractmethod
    def times(self, value: Matrix, operator: Matrix) -> Matrix:
        """value · operator."""

    def under(self, operator: Matrix, value: Matrix) -> Matrix:
        """operatorᵀ · value."""
        return self.times(self.transpose(operator), value)

    def transpose(self, value: Matrix) -> Matrix:
        return value.transpose()

    def total(self, values: Sequence[Matrix]) -> Matrix:
        return sum(values[1:], values[0])

    def rows(self, value: Matrix) -> Iterable[int]:
        """With `columns`: a product is zero unless one's columns meet the other's rows."""
        return (0,)

    def columns(self, value: Matrix) -> Iterable[int]:
        return (0,)

    @abstractmethod
    def pairing(self, right: Sequence[Matrix]) -> Callable[[Matrix], Matrix]:
        """The map from X to the vector of its inner products Σ X_ij Y_ij with each Y."""

    @abstractmethod
    def echelon(self, shape: Shape, guide: Iterable[bool] | None = None) -> Echelon:
        """An empty space. `guide` tells which of the same insertions grew it modulo a prime."""
