"""Sparse matrices over any field, as dictionaries of rows. Costs follow the non-zero entries."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from onps.automata.algebra.engine import (
    Cell,
    Echelon,
    Engine,
    Entries,
    FilledIn,
    Matrix,
    Rows,
    Shape,
)
from onps.automata.algebra.scalars import Scalar, Scalars
from onps.automata.budget import Budget
from onps.automata.weights import Weight

_OPERATIONS_A_STEP = 16
_PATIENCE, _ROW = 50_000, 200
"""The steps that an echelon may take before it counts as filled in: at first, and for each row."""


class Sparse(Engine):
    """With `exact`, a span grows by reduced matrices with a pivot of one, and not by those that
    were offered. That keeps numbers small even when the weights of words are astronomical."""

    def __init__(
        self,
        scalars: Scalars,
        budget: Budget,
        exact: bool = False,
        convert: Callable[[Weight], Scalar] | None = None,
    ) -> None:
        self.scalars, self.budget, self.exact = scalars, budget, exact
        self.one, self.zero = scalars.one, scalars.lift(scalars.field.zero)
        self.convert = convert or scalars.lift
        self.effort = scalars.effort(self.one)
        self.takes_guesses = exact and scalars.are_fractions
        self.may_fill_in = False
        """Whether its echelons give up with `FilledIn` once rows cost too much."""

    def charge(self, operations: int) -> None:
        self.budget.spend(operations * self.effort // _OPERATIONS_A_STEP)

    def add_multiple(self, target: dict[Scalar, Scalar], factor: Scalar, row: Matrix) -> None:
        """target += factor · row."""
        zero = self.zero
        for key, value in row.items():
            if key not in target:
                target[key] = factor * value
            elif (total := target[key] + factor * value) != zero:
                target[key] = total
            else:
                del target[key]

    def matrices(self, group: Sequence[Entries], shape: Shape) -> list[Matrix]:
        return [_by_row({c: x for c, x in e.items() if x != self.zero}) for e in group]

    def entries(self, value: Matrix) -> Entries:
        return {(i, j): x for i, row in value.items() for j, x in row.items()}

    def times(self, value: Matrix, operator: Matrix) -> Matrix:
        product = {}
        operations, misses = 0, operator.keys().isdisjoint
        for i, row in value.items():
            operations += 4 + len(row)
            if misses(row):
                continue
            total: dict[int, Scalar] = {}
            for j, x in row.items():
                if j in operator:
                    operations += len(operator[j])
                    self.add_multiple(total, x, operator[j])
            if total:
                product[i] = total
            if operations > 10_000:
                self.charge(operations)
                operations = 0
        self.charge(operations)
        return product

    def under(self, operator: Matrix, value: Matrix) -> Matrix:
        return self.times(self.transpose({i: operator[i] for i in value if i in operator}), value)

    def transpose(self, value: Matrix) -> Matrix:
        return _by_row({(j, i): x for i, row in value.items() for j, x in row.items()})

    def total(self, values: Sequence[Matrix]) -> Matrix:
        if len(values) == 1:
            return values[0]
        total: Entries = {}
        for value in values:
            self.add_multiple(total, self.one, self.entries(value))
        self.charge(len(values))
        return _by_row(total)

    def rows(self, value: Matrix) -> Iterable[int]:
        return tuple(value)

    def columns(self, value: Matrix) -> Iterable[int]:
        return {j for row in value.values() for j in row}

    def pairing(self, right: Sequence[Matrix]) -> Callable[[Matrix], Matrix]:
        by_cell: dict[Cell, dict[int, Scalar]] = defaultdict(dict)
        for position, value in enumerate(right):
            for cell, x in self.entries(value).items():
                by_cell[cell][position] = x
        return lambda value: self.times({0: self.entries(value)}, by_cell)

    def echelon(self, shape: Shape, guide: Iterable[bool] | None = None) -> "SparseEchelon":
        return SparseEchelon(self)


def _by_row(entries: Entries) -> Matrix:
    rows: dict[int, dict[int, Scalar]] = {}
    for (i, j), x in entries.items():
        rows.setdefault(i, {})[j] = x
    return rows


class SparseEchelon(Echelon):
    """Gauss–Jordan elimination. Each pivot is the cell that the fewest rows hold (Markowitz 1957),
    which on deterministic machines acts as union–find. Row −1 holds tags, not pivots."""

    def __init__(self, engine: Sparse) -> None:
        self.engine = engine
        self.tails: dict[Cell, Entries] = {}
        """Each row less its pivot, which is one. No tail holds a pivot."""
        self.holders: dict[Cell, set[Cell]] = defaultdict(set)
        """For a cell, the pivots whose tails hold it, and perhaps some that no longer do."""
        self.leads: list[Scalar] = []
        """The pivots before scaling. Their product is a largest non-zero minor, up to sign."""
        self._fresh: list[Cell] = []
        self._allowance = engine.budget.spent + _PATIENCE

    def reduce(self, value: Matrix) -> Entries:
        """The value less its part in the space."""
        rest = self.engine.entries(value)
        operations = 3 * len(rest)
        for pivot in [cell for cell in rest if cell in self.tails]:
            operations += len(self.tails[pivot])
            self.engine.add_multiple(rest, -rest.pop(pivot), self.tails[pivot])
        self.engine.charge(operations)
        return rest

    def insert(self, value: Matrix) -> Matrix | None:
        engine, holders = self.engine, self.holders
        if engine.may_fill_in and engine.budget.spent > self._allowance + _ROW * len(self.tails):
            raise FilledIn
        rest = self.reduce(value)
        cells = (cell for cell in rest if cell[0] >= 0)
        pivot = min(cells, key=lambda cell: len(holders.get(cell, ())), default=None)
        if pivot is None:
            return None
        engine.effort = max(engine.effort, *map(engine.scalars.effort, rest.values()))
        engine.charge(16 * len(rest) + 8 * sum(map(len, value.values())))  # for the memory
        self.leads.append(rest.pop(pivot))
        inverse = engine.one / self.leads[-1]
        tail = {cell: x * inverse for cell, x in rest.items()}
        changed = [other for other in holders.pop(pivot, ()) if pivot in self.tails[other]]
        engine.charge(2 * len(changed) * len(tail))
        for other in changed:
            engine.add_multiple(self.tails[other], -self.tails[other].pop(pivot), tail)
        for cell in tail:
            holders[cell].update(changed, (pivot,))
        self.tails[pivot] = tail
        self._fresh.append(pivot)
        return _by_row({pivot: engine.one, **tail}) if engine.exact else value

    def choose(self, value: Matrix) -> bool:
        """Insert the value, tagged so that `coordinates` can refer to it. Whether it was new."""
        return self.insert(value | {-1: {len(self.leads): -self.engine.one}}) is not None

    def coordinates(self, value: Matrix) -> dict[int, Scalar]:
        """A value in the space as a combination of those chosen, by their order."""
        return {position: x for (_, position), x in self.reduce(value).items()}

    def settle(self) -> Rows:
        tails = {pivot: self.tails[pivot] for pivot in self._fresh}
        self._fresh = []
        scale = self.engine.scalars.denominator(x for tail in tails.values() for x in tail.values())
        return {
            pivot: {pivot: scale} | {cell: x * scale for cell, x in tail.items()}
            for pivot, tail in tails.items()
        }
