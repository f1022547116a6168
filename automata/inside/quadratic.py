"""A quadratic map P as a list of terms, evaluated over any kind of number."""

from collections.abc import Sequence

from flint import ctx

from onps.automata.inside.algebraic import InsideValue
from onps.automata.inside.elimination import SparseRows
from onps.automata.inside.rules import ABSENT

Monomial = tuple[int, InsideValue, int, int]
"""The head, the weight and two factors, of which the second or both may be `ABSENT`."""


def cost(terms: list[Monomial]) -> int:
    """The operations that one pass over the terms is charged, at the working precision."""
    return len(terms) * (1 + int(ctx.prec) // 1024)


def residual(terms: list[Monomial], x: Sequence[InsideValue]) -> list[InsideValue]:
    """P(x) − x."""
    result = [-value for value in x]
    for head, weight, left, right in terms:
        if left == ABSENT:
            result[head] += weight
        elif right == ABSENT:
            result[head] += weight * x[left]
        else:
            result[head] += weight * x[left] * x[right]
    return result


def stretch(
    terms: list[Monomial], x: Sequence[InsideValue], v: Sequence[InsideValue]
) -> list[InsideValue]:
    """P'(x) v − v."""
    result = [-value for value in v]
    for head, weight, left, right in terms:
        if right != ABSENT:
            result[head] += weight * (v[left] * x[right] + x[left] * v[right])
        elif left != ABSENT:
            result[head] += weight * v[left]
    return result


def jacobian(terms: list[Monomial], x: Sequence[InsideValue]) -> SparseRows:
    """P'(x)."""
    rows: SparseRows = [{} for _ in x]
    for head, weight, left, right in terms:
        row = rows[head]
        if right != ABSENT:
            row[left] = row.get(left, 0) + weight * x[right]
            row[right] = row.get(right, 0) + weight * x[left]
        elif left != ABSENT:
            row[left] = row[left] + weight if left in row else weight
    return rows
