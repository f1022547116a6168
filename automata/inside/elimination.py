"""The linear systems of Newton's steps, with A ≥ 0, in exact or in ball arithmetic.

The spectral radius of A is below 1 exactly when each variable's loop weighs less than 1 as it is
eliminated. No step but 1 − loop subtracts, and so balls stay as narrow as the problem allows.
"""

import math
from itertools import chain

from flint import arb, fmpq, fmpq_mat

from onps.automata.budget import Budget
from onps.automata.errors import LimitError
from onps.automata.inside.algebraic import Imprecise, InsideValue
from onps.automata.linear.elimination import LinearSystem
from onps.automata.weights.real import NumberSemiring

MAX_DENSE = 1_000
"""The most variables that an exact solution may leave for dense elimination."""

# Past this many new entries a variable, FLINT's dense solver is the faster. A system far too large
# for it is given up as soon as it begins to fill.
_SPARSE_FILL = 24
_OVERHEAD_BITS = 128  # an operation on small fractions takes as long as this many bits do

_CONSTANT = -1  # the column that holds b
SparseRows = list[dict[int, InsideValue]]


def solve_linear(
    rows: SparseRows, constants: list[InsideValue], budget: Budget, most_fill: int = _SPARSE_FILL
) -> list[InsideValue] | None:
    """Σ A^k b, or None when the spectral radius of A is at least 1. The arguments are used up.

    Balls are charged to the budget by the operation, and exact numbers by the bit. Fractions go
    to the dense solver once each variable would make more than `most_fill` new entries.
    """
    exact = not isinstance(constants[0], arb)
    entries = chain(constants, *(row.values() for row in rows))
    rational = all(isinstance(entry, fmpq) for entry in entries)
    for row, constant in zip(rows, constants, strict=True):
        row[_CONSTANT] = constant
    system = LinearSystem(dict(enumerate(rows)), _Loops(fmpq))
    for pivot, fill in system.pivots():
        if rational and fill > (most_fill if len(system.users) < 10 * MAX_DENSE else 4):
            break
        bits = _OVERHEAD_BITS + _height(rows[pivot]) if exact else 1
        budget.spend((fill + len(system.users[pivot]) + 1) * bits)
        if not system.eliminate(pivot):
            return None
    if system.users and not _solve_dense([*system.users], rows, budget):
        return None
    lengths = [*map(len, rows)]
    for pivot in system.substitute():
        budget.spend(lengths[pivot] * _height(rows[pivot]) if exact else 0)
    return [row[_CONSTANT] for row in rows]


class _Loops(NumberSemiring):
    def star(self, value: InsideValue) -> InsideValue | None:
        if (gap := 1 - value) <= 0:
            return None
        if not gap > 0:
            raise Imprecise
        return 1 / gap


def _height(row: dict[int, InsideValue]) -> int:
    return int(max(value.height_bits() for value in row.values()))


def _solve_dense(core: list[int], rows: SparseRows, budget: Budget) -> bool:
    """Solve for the core in place. The series converges exactly when (I − A)⁻¹ 1 is positive."""
    size = len(core)
    if size > MAX_DENSE:
        raise LimitError(f"exact elimination leaves more than {MAX_DENSE:,} dense variables")
    determinant_bits = sum(
        math.lcm(*(int(x.q) for j, x in rows[i].items() if j != _CONSTANT)).bit_length()
        + _height(rows[i])
        for i in core
    )
    budget.spend(size * determinant_bits * (1 + size // 128))
    place = {variable: i for i, variable in enumerate(core)}
    matrix, sides = fmpq_mat(size, size), fmpq_mat(size, 2)
    for variable, i in place.items():
        sides[i, 0], sides[i, 1] = rows[variable].pop(_CONSTANT), 1
        for j, weight in rows[variable].items():
            matrix[i, place[j]] = -weight
        matrix[i, i] += 1
    try:
        solution = matrix.solve(sides)
    except ZeroDivisionError:
        return False
    for variable, i in place.items():
        rows[variable].clear()
        rows[variable][_CONSTANT] = solution[i, 0]
    return all(solution[i, 1] > 0 for i in range(size))
