"""Sparse linear systems x = A x + b with A ≥ 0, in exact or in ball arithmetic.

The variables are eliminated as the states of an automaton are, the cheapest first (Markowitz's
order). The spectral radius of A is below 1 exactly when each variable's loop weighs less than 1
as it goes, so the elimination also decides whether Σ A^k converges. No step but 1 − loop
subtracts, and so balls stay as narrow as the problem allows.
"""

import heapq
import math
from itertools import chain

from flint import arb, fmpq, fmpq_mat

from onps.automata.budget import Budget
from onps.automata.errors import LimitError
from onps.automata.prediction.algebraic import Imprecise, Number

MAX_DENSE = 1_000
"""The most variables that an exact solution may leave for dense elimination."""

# Past this many new entries a variable, FLINT's dense solver is the faster. A system far too large
# for it is given up as soon as it begins to fill.
_SPARSE_FILL = 24
_OVERHEAD_BITS = 128  # an operation on small fractions takes as long as this many bits do

Rows = list[dict[int, Number]]


def solve_linear(
    rows: Rows, constants: list[Number], budget: Budget, most_fill: int = _SPARSE_FILL
) -> list[Number] | None:
    """Σ A^k b, or None when the spectral radius of A is at least 1. The arguments are used up.

    Balls are charged to the budget by the operation, and exact numbers by the bit. Fractions go
    to the dense solver once each variable would make more than `most_fill` new entries.
    """
    exact = not isinstance(constants[0], arb)
    entries = chain(constants, *(row.values() for row in rows))
    rational = all(isinstance(entry, fmpq) for entry in entries)
    users: list[set[int]] = [set() for _ in rows]
    for i, row in enumerate(rows):
        for j in row:
            users[j].add(i)

    def cost(i: int) -> int:
        return (len(rows[i]) - (i in rows[i])) * (len(users[i]) - (i in rows[i]))

    queue = sorted((cost(i), i) for i in range(len(rows)))
    done: dict[int, None] = {}
    while queue:
        promised, pivot = heapq.heappop(queue)
        if pivot in done or (fill := cost(pivot)) != promised:
            continue
        if rational and fill > (most_fill if len(rows) - len(done) < 10 * MAX_DENSE else 4):
            break
        bits = _bits(rows[pivot], constants[pivot]) if exact else 1
        budget.spend((fill + len(users[pivot]) + 1) * bits)
        if not _eliminate(pivot, rows, constants, users):
            return None
        done[pivot] = None
        for neighbour in users[pivot].union(rows[pivot]):
            heapq.heappush(queue, (cost(neighbour), neighbour))
    core = [i for i in range(len(rows)) if i not in done]
    if core and not _solve_dense(core, rows, constants, budget):
        return None
    for pivot in reversed(done):
        constants[pivot] += sum(weight * constants[j] for j, weight in rows[pivot].items())
        if exact:
            budget.spend((len(rows[pivot]) + 1) * constants[pivot].height_bits())
    return constants


def _bits(row: dict[int, Number], constant: Number) -> int:
    return _OVERHEAD_BITS + int(max(value.height_bits() for value in (constant, *row.values())))


def _eliminate(pivot: int, rows: Rows, constants: list[Number], users: list[set[int]]) -> bool:
    """Put one variable's equation into the others. False if its loop weighs 1 or more."""
    row = rows[pivot]
    for j in row:
        users[j].discard(pivot)
    if pivot in row:
        gap = 1 - row.pop(pivot)
        if gap <= 0:
            return False
        if not gap > 0:
            raise Imprecise
        loops = 1 / gap
        constants[pivot] *= loops
        for j in row:
            row[j] *= loops
    for i in users[pivot]:
        user = rows[i]
        factor = user.pop(pivot)
        constants[i] += factor * constants[pivot]
        for j, weight in row.items():
            if j in user:
                user[j] += factor * weight
            else:
                user[j] = factor * weight
                users[j].add(i)
    return True


def _solve_dense(core: list[int], rows: Rows, constants: list[fmpq], budget: Budget) -> bool:
    """Solve for the core in place. The series converges exactly when (I − A)⁻¹ 1 is positive."""
    size = len(core)
    if size > MAX_DENSE:
        raise LimitError(f"exact elimination leaves more than {MAX_DENSE:,} dense variables")
    determinant_bits = sum(
        math.lcm(*(int(value.q) for value in rows[i].values())).bit_length()
        + _bits(rows[i], constants[i])
        - _OVERHEAD_BITS
        for i in core
    )
    budget.spend(size * determinant_bits * (1 + size // 128))
    place = {variable: i for i, variable in enumerate(core)}
    matrix, sides = fmpq_mat(size, size), fmpq_mat(size, 2)
    for variable, i in place.items():
        for j, weight in rows[variable].items():
            matrix[i, place[j]] = -weight
        matrix[i, i] += 1
        sides[i, 0], sides[i, 1] = constants[variable], 1
    try:
        solution = matrix.solve(sides)
    except ZeroDivisionError:
        return False
    for variable, i in place.items():
        constants[variable] = solution[i, 0]
    return all(solution[i, 1] > 0 for i in range(size))
