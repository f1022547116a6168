"""Dense matrices: NumPy modulo a prime to search, and FLINT over the integers to confirm.

Exact elimination step by step is ruined by its middle stages, whose entries are large minors even
when the final space has a small basis. So `IntegerMatrices` never eliminates to decide. It repeats
the choices made modulo the prime, reduces the chosen matrices at once, and checks that they span
all the others.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from itertools import chain, repeat
from typing import NamedTuple

import flint
import numpy as np

from onps.automata.algebra.engine import Echelon, Engine, Entries, Matrix, Rows, Shape
from onps.automata.algebra.scalars import PRIME_BITS, Unlucky, check_size
from onps.automata.budget import Budget
from onps.automata.weights import Weight
from onps.automata.weights.real import to_flint

_TERMS = 1 << 62 - 2 * PRIME_BITS
"""How many products of residues may be added before reducing."""

_OPERATIONS_A_STEP = 8192
_ENTRIES_A_STEP = 32
_BATCH = 32
_SMALL = 1 << 10


class Residues(Engine):
    """Arrays of integers modulo a prime of at most `PRIME_BITS` bits."""

    one = 1

    def __init__(
        self, prime: int, convert: Callable[[Weight], int], budget: Budget, exact: bool = False
    ) -> None:
        self.prime, self.convert, self.budget, self.exact = prime, convert, budget, exact

    def matrices(self, group: Sequence[Entries], shape: Shape) -> list[Matrix]:
        values = [np.zeros(shape, np.int64) for _ in group]
        for value, entries in zip(values, group, strict=True):
            cells = np.fromiter(chain.from_iterable(entries), np.int64, 2 * len(entries))
            value[cells[::2], cells[1::2]] = list(entries.values())
        return values

    def entries(self, value: Matrix) -> Entries:
        return {(i, j): int(value[i, j]) for i, j in np.argwhere(value).tolist()}

    def times(self, value: Matrix, operator: Matrix) -> Matrix:
        if len(value) == 1 and value.size > 256 and 8 * np.count_nonzero(value) < value.size:
            used = np.flatnonzero(value != 0)
            value, operator = value[:, used], operator[used]
        size = len(value) * operator.shape[1]
        self.budget.spend(size * len(operator) // _OPERATIONS_A_STEP + size // 256)
        product = _residues(_product(value[:, :_TERMS], operator[:_TERMS]), self.prime)
        for start in range(_TERMS, len(operator), _TERMS):
            product += _product(value[:, start : start + _TERMS], operator[start : start + _TERMS])
            _residues(product, self.prime)
        return product

    def total(self, values: Sequence[Matrix]) -> Matrix:
        return super().total(values) % self.prime

    def pairing(self, right: Sequence[Matrix]) -> Callable[[Matrix], Matrix]:
        columns = np.array([value.ravel() for value in right]).T
        return lambda value: self.times(value.reshape(1, -1), columns)

    def echelon(self, shape: Shape, guide: Iterable[bool] | None = None) -> Echelon:
        return _ResidueEchelon(self, shape)


class _Triples(NamedTuple):
    """A sparse matrix, as the row, column and value of each entry."""

    rows: Matrix
    columns: Matrix
    values: Matrix
    shape: Shape

    def transpose(self) -> "_Triples":
        return _Triples(self.columns, self.rows, self.values, self.shape[::-1])


class SparseOperators(Residues):
    """Residues for a span of vectors that has filled in, while the machine is still sparse."""

    def matrices(self, group: Sequence[Entries], shape: Shape) -> list[Matrix]:
        if shape[0] == 1:
            return super().matrices(group, shape)
        cells = (np.array([*entries], np.int64).reshape(-1, 2).T for entries in group)
        values = (np.array([*entries.values()], np.int64) for entries in group)
        return [_Triples(i, j, x, shape) for x, (i, j) in zip(values, cells, strict=True)]

    def times(self, value: Matrix, operator: Matrix) -> Matrix:
        if isinstance(operator, np.ndarray):
            return super().times(value, operator)
        self.budget.spend((len(operator.values) + value.size) // 512)
        product, factors = np.zeros(operator.shape[1], np.int64), value[0][operator.rows]
        if len(live := (factors != 0).nonzero()[0]):
            columns, terms = operator.columns[live], factors[live] * operator.values[live]
            np.add.at(product, columns, _residues(terms, self.prime))
            product[columns] = _residues(product[columns], self.prime)
        return product[None]


class _ResidueEchelon(Echelon):
    """Gauss–Jordan elimination on the cells that are in use, which for a direct sum is half.

    New rows are cleared from the old ones a batch at a time, which saves most of the divisions.
    Rows that a pivot does not touch, and columns that a new row does not, are passed over.
    """

    def __init__(self, engine: Residues, shape: Shape) -> None:
        self.engine, self.width = engine, shape[1]
        self.unused = np.ones(math.prod(shape), bool)
        self.pivots = self.free = np.zeros(0, np.int64)
        self.tails = np.zeros((0, 0), np.int64)
        """A row for each pivot, and a column for each other cell that was in use by then."""
        self.batch = np.zeros((_BATCH, 0), np.int64)
        """The new rows, reduced, with a column for each free cell, and then spare room."""
        self.columns: list[int] = []
        """The columns of their pivots."""
        self.settled = 0

    def insert(self, value: Matrix) -> Matrix | None:
        prime, times, flat = self.engine.prime, self.engine.times, value.ravel()
        if not len(cells := (flat != 0).nonzero()[0]):
            self.engine.budget.spend(len(self.free) // 128)
            return None
        if len(new := cells[self.unused[cells]]):
            self.unused[new] = False
            self.free = np.append(self.free, new)
            self.engine.budget.spend(self.tails.size // _OPERATIONS_A_STEP)
            if len(self.free) > self.batch.shape[1]:
                self.batch = np.pad(self.batch, ((0, 0), (0, len(self.free))))
        rest, batch = flat[self.free], self.batch[: len(self.columns), : len(self.free)]
        rest[: self.tails.shape[1]] -= times(flat[None, self.pivots], self.tails)[0]
        rest -= times(rest[None, self.columns] % prime, batch)[0]
        if not len(found := np.flatnonzero(_residues(rest, prime) != 0)):
            return None
        self.engine.budget.spend(
            len(flat) // _ENTRIES_A_STEP + 8 * batch.size // _OPERATIONS_A_STEP
        )
        column = found[0]
        rest = _residues(rest * pow(int(rest[column]), -1, prime), prime)
        touched = np.flatnonzero(batch[:, column])
        batch[touched] = _residues(batch[touched] - batch[touched, column, None] * rest, prime)
        self.batch[len(self.columns), : len(rest)] = rest
        self.columns.append(column)
        if len(self.columns) == _BATCH:
            self._clear_batch()
        return value

    def _clear_batch(self) -> None:
        old, columns = self.tails, np.array(self.columns, np.int64)
        kept = np.delete(np.arange(len(self.free)), columns)
        rows, shared = self.batch[: len(columns), kept], columns < old.shape[1]
        self.engine.budget.spend(old.size * (8 + len(rows)) // _OPERATIONS_A_STEP)
        self.tails = np.zeros((len(old) + len(rows), len(kept)), np.int64)
        carried = kept[kept < old.shape[1]]
        self.tails[: len(old), : len(carried)], self.tails[len(old) :] = old.take(carried, 1), rows
        factors, rows = old.take(columns[shared], 1), rows[shared]
        touched, used = np.flatnonzero(factors.any(1)), np.flatnonzero(rows.any(0))
        part, change = np.ix_(touched, used), factors[touched] @ np.asfortranarray(rows[:, used])
        self.tails[part] = _residues(self.tails[part] - change, self.engine.prime)
        self.pivots, self.free = np.append(self.pivots, self.free[columns]), self.free[kept]
        self.batch[:], self.columns = 0, []

    def settle(self) -> Rows:
        self._clear_batch()
        cells = [divmod(cell, self.width) for cell in self.free.tolist()]
        rows = {}
        for position in range(self.settled, len(self.pivots)):
            pivot = divmod(int(self.pivots[position]), self.width)
            tail = zip(cells, self.tails[position].tolist(), strict=True)
            rows[pivot] = {pivot: 1} | {cell: x for cell, x in tail if x}
        self.settled = len(self.pivots)
        return rows

    def guess(self) -> list[Entries]:
        """The reduced rows, if each of their residues is that of a small fraction."""
        if not isinstance(self.engine, SparseOperators):
            return []
        self._clear_batch()
        fractions = {1: flint.fmpq(1)}
        for residue in np.unique(self.tails).tolist():
            if (fraction := _small_fraction(residue, self.engine.prime)) is None:
                return []
            fractions[residue] = fraction
        self.settled = 0
        return [{cell: fractions[x] for cell, x in row.items()} for row in self.settle().values()]


def _product(left: Matrix, right: Matrix) -> Matrix:
    """On integers `@` walks down columns, while `einsum` follows the layout."""
    return np.einsum("ij,jk", left, right) if len(left) == 1 and right.size > 4096 else left @ right


def _residues(values: Matrix, prime: int) -> Matrix:
    """Reduces an array in place. NumPy divides many numbers faster than it takes remainders."""
    if values.size < 512:
        values %= prime
    else:
        values -= values // prime * prime
    return values


def _small_fraction(residue: int, prime: int) -> flint.fmpq | None:
    """If residue · bottom = k · prime + top, then k / bottom is very close to residue / prime."""
    bottom = Fraction(residue, prime).limit_denominator(_SMALL).denominator
    top = (residue * bottom + _SMALL) % prime - _SMALL
    return flint.fmpq(top, bottom) if top <= _SMALL else None


class IntegerMatrices(Engine):
    """FLINT's integer matrices, which stand for rational ones up to a factor."""

    one = flint.fmpz(1)
    exact = True

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.convert = to_flint

    def matrices(self, group: Sequence[Entries], shape: Shape) -> list[Matrix]:
        scale = self.one
        for denominator in {x.denominator for entries in group for x in entries.values()}:
            scale = scale.lcm(denominator)
            check_size(scale.bit_length())
        values = [flint.fmpz_mat(*shape) for _ in group]
        for value, entries in zip(values, group, strict=True):
            for cell, x in entries.items():
                value[cell] = (x * scale).numerator
        return values

    def entries(self, value: Matrix) -> Entries:
        return {divmod(k, value.ncols()): x for k, x in enumerate(value.entries()) if x}

    def times(self, value: Matrix, operator: Matrix) -> Matrix:
        size = value.nrows() * operator.ncols()
        self.budget.spend(size * value.ncols() // _OPERATIONS_A_STEP + size // _ENTRIES_A_STEP)
        return value * operator

    def pairing(self, right: Sequence[Matrix]) -> Callable[[Matrix], Matrix]:
        columns = _stack(right).transpose()
        return lambda value: self.times(_stack([value]), columns)

    def echelon(self, shape: Shape, guide: Iterable[bool] | None = None) -> Echelon:
        return _Replay(self, shape, repeat(True) if guide is None else guide)


def _stack(values: Sequence[Matrix]) -> Matrix:
    return flint.fmpz_mat([value.entries() for value in values])


def _primitive(value: Matrix) -> Matrix:
    """The matrix over the greatest common divisor of its entries."""
    entries = value.entries()
    divisor = reduce(flint.fmpz.gcd, entries, flint.fmpz(0)) or 1
    check_size((max(map(abs, entries)) // divisor).bit_length())
    return value if divisor == 1 else value / divisor


class _Replay(Echelon):
    def __init__(self, engine: IntegerMatrices, shape: Shape, guide: Iterable[bool]) -> None:
        self.engine, self.width, self.guide = engine, shape[1], iter(guide)
        self.kept: list[Matrix] = []
        self.doubted: list[Matrix] = []
        self.pivots: set[int] = set()

    def insert(self, value: Matrix) -> Matrix | None:
        if not next(self.guide, False):
            self.doubted.append(value)
            return None
        self.kept.append(_primitive(value))
        return self.kept[-1]

    def settle(self) -> Rows:
        kept = [value.entries() for value in self.kept]
        cells = [k for k, column in enumerate(zip(*kept, strict=True)) if any(column)]
        rows: dict[int, dict[int, flint.fmpz]] = {}
        if cells:
            self.engine.budget.spend(len(kept) ** 2 * len(cells) // 512)
            reduced, _, rank = flint.fmpz_mat([[row[k] for k in cells] for row in kept]).rref()
            for row in _primitive(reduced).tolist()[:rank]:
                entries = {k: x for k, x in zip(cells, row, strict=True) if x}
                rows[min(entries)] = entries
        self._confirm(rows)
        fresh, self.pivots = rows.keys() - self.pivots, set(rows)
        return {
            divmod(pivot, self.width): {divmod(k, self.width): x for k, x in rows[pivot].items()}
            for pivot in sorted(fresh)
        }

    def _confirm(self, rows: dict[int, dict[int, flint.fmpz]]) -> None:
        """A matrix is in the space if it is the combination that its pivot cells call for."""
        doubted, self.doubted = [value.entries() for value in self.doubted], []
        free = sorted({k for row in rows.values() for k in row} - rows.keys())
        used = {*rows, *free}
        unused = [k for k in range(len(doubted[0])) if k not in used] if doubted else []
        if any(any(map(value.__getitem__, unused)) for value in doubted):
            raise Unlucky
        if doubted and free:
            scale = next(row[pivot] for pivot, row in rows.items())
            factors = flint.fmpz_mat([[value[k] for k in rows] for value in doubted])
            tails = flint.fmpz_mat([[row.get(k, 0) for k in free] for row in rows.values()])
            actual = flint.fmpz_mat([[value[k] for k in free] for value in doubted])
            if self.engine.times(factors, tails) != actual * scale:
                raise Unlucky
