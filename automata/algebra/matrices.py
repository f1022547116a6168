"""The exact rank and determinant of a dense matrix, by FLINT or in its arithmetic."""

from collections.abc import Sequence
from typing import Any, cast

import flint

from onps.automata.weights import (
    Field,
    PrimeField,
    RationalFunctions,
    Semiring,
    Weight,
)
from onps.automata.weights.base import exact_number
from onps.automata.weights.real import FLINT, to_flint

WeightRows = Sequence[Sequence[Weight]]


def exact_field(ring: Semiring, question: str) -> Field:
    """The semiring itself if it is an exact field, or else the reason why it cannot answer."""
    hint = "they have no subtraction"
    if ring.is_idempotent and not ring.is_boolean:
        hint += ", and equivalence over such weights can be undecidable (Krob 1992)"
    elif ring.is_real:
        hint = hint if ring.is_boolean else "rounding can turn a zero into a non-zero and back"
        hint += ", so read them in a field, such as rational"
        if not ring.is_boolean:
            hint += "; for weights that are rounded, see `singular_values` and `learn_spectral`"
    elif not ring.is_positive:
        hint = "a field of your own is a subclass of Field"
    ring.require(f"{ring.name} weights cannot decide {question}: {hint}", "is_field")
    return cast(Field, ring)


def _is_in_flint(field: Field) -> bool:
    return isinstance(field, PrimeField) or field.working is FLINT


def matrix_rank(entries: WeightRows, field: Field) -> int:
    """The rank. For symbolic entries it is the generic one, over the rational functions."""
    zeros = (field.zero,) * len(entries[0]) if entries else ()
    rows = [row for row in entries if tuple(row) != zeros]
    if not rows:
        return 0
    if isinstance(field, RationalFunctions):
        return _bareiss(_polynomial_rows(rows, field)[0])[0]
    if not _is_in_flint(field):
        return _bareiss(rows, field.zero, field.one)[0]
    return int(_flint(rows, field).rank())


def determinant(entries: WeightRows, field: Field) -> Weight:
    """The determinant of a square matrix."""
    if not entries:
        return field.one
    if isinstance(field, RationalFunctions):
        rows, scale = _polynomial_rows(entries, field)
        rank, minor = _bareiss(rows)
        if rank < len(entries):
            return field.zero
        return from_polynomial(minor, field) / from_polynomial(scale, field)
    if not _is_in_flint(field):
        rank, minor = _bareiss(entries, field.zero, field.one)
        return minor if rank == len(entries) else field.zero
    value = _flint(entries, field).det()
    return field(int(value)) if isinstance(field, PrimeField) else exact_number(value)


def _flint(entries: WeightRows, field: Field) -> Any:
    if not (prime := field.characteristic):
        return flint.fmpq_mat([[to_flint(x) if x else 0 for x in row] for row in entries])
    integers = [[int(x) for x in row] for row in entries]
    if prime < 2**64:
        return flint.nmod_mat(integers, prime)
    return flint.fmpz_mod_mat(integers, flint.fmpz_mod_ctx(prime))


def to_polynomials(value: Weight, field: RationalFunctions) -> tuple[Any, Any]:
    """The numerator and denominator of a symbolic weight, as FLINT polynomials over Z."""
    context = flint.fmpz_mpoly_ctx.get(("t", len(field.parameters)), "lex")
    (below, top), (above, bottom) = value.numer.clear_denoms(), value.denom.clear_denoms()
    return (
        context.from_dict({powers: int(c) * int(above) for powers, c in top.items()}),
        context.from_dict({powers: int(c) * int(below) for powers, c in bottom.items()}),
    )


def from_polynomial(polynomial: Any, field: RationalFunctions) -> Weight:
    """A FLINT polynomial over Z as a symbolic weight."""
    terms = {tuple(map(int, powers)): int(c) for powers, c in polynomial.terms()}
    return field.domain.field(field.domain.field.ring.from_dict(terms))


def _polynomial_rows(entries: WeightRows, field: RationalFunctions) -> tuple[list[list[Any]], Any]:
    """Each row times its least common denominator, and the product of those."""
    rows = []
    one = scale = to_polynomials(field.one, field)[0]
    for row in entries:
        fractions = [to_polynomials(x, field) for x in row]
        common = one
        for _, bottom in fractions:
            common *= bottom / common.gcd(bottom)
        rows.append([top * (common / bottom) for top, bottom in fractions])
        scale *= common
    return rows, scale


def _bareiss(entries: WeightRows, zero: Any = 0, one: Any = 1) -> tuple[int, Any]:
    """The rank and the last pivot, signed: every division is exact (Bareiss 1968)."""
    rows, rank, sign, last = list(entries), 0, 1, one
    while rows and rows[0]:
        found = next((i for i, row in enumerate(rows) if row[0] != zero), None)
        if found is None:
            rows = [row[1:] for row in rows]
            continue
        pivot, *tail = rows.pop(found)
        rows = [
            [(pivot * x - row[0] * y) / last for x, y in zip(row[1:], tail, strict=True)]
            for row in rows
        ]
        rank, sign, last = rank + 1, sign * (-1) ** found, pivot
    return rank, last if sign > 0 else -last
