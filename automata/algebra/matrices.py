"""The exact rank and determinant of a dense matrix, by FLINT or in its arithmetic."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import flint

from onps.automata.errors import InputError
from onps.automata.weights import (
    ExtensionField,
    Field,
    PrimeField,
    RationalFunctions,
    Semiring,
    Weight,
)
from onps.automata.weights.base import exact_number

Matrix = Sequence[Sequence[Weight]]

_REASONS = {
    "float": "rounding can turn a zero into a non-zero and back",
    "boolean": "they have no subtraction",
    "tropical": "they have no subtraction, and equivalence over them is undecidable (Krob 1992)",
}


def exact_field(ring: Semiring, question: str) -> Field:
    """The semiring itself if it is an exact field, or else the reason why it cannot answer."""
    if isinstance(ring, Field):
        return ring
    hint = "" if ring.name == "tropical" else "; read the weights in a field, such as rational"
    raise InputError(f"{ring.name} weights cannot decide {question}: {_REASONS[ring.name]}{hint}")


def matrix_rank(entries: Matrix, field: Field) -> int:
    """The rank. For symbolic entries it is the generic one, over the rational functions."""
    zeros = (field.zero,) * len(entries[0]) if entries else ()
    rows = [row for row in entries if tuple(row) != zeros]
    if not rows:
        return 0
    if isinstance(field, RationalFunctions):
        return _bareiss(_polynomial_rows(rows, field)[0])[0]
    if isinstance(field, ExtensionField):
        return _bareiss(rows)[0]
    return int(_flint(rows, field).rank())


def determinant(entries: Matrix, field: Field) -> Weight:
    """The determinant of a square matrix."""
    if not entries:
        return field.one
    if isinstance(field, RationalFunctions):
        rows, scale = _polynomial_rows(entries, field)
        rank, minor = _bareiss(rows)
        if rank < len(entries):
            return field.zero
        return from_polynomial(minor, field) / from_polynomial(scale, field)
    if isinstance(field, ExtensionField):
        rank, minor = _bareiss(entries)
        return minor if rank == len(entries) else field.zero
    value = _flint(entries, field).det()
    return field(int(value)) if isinstance(field, PrimeField) else exact_number(value)


def _flint(entries: Matrix, field: Field) -> Any:
    if not (prime := field.characteristic):
        return flint.fmpq_mat([[_rational(x) for x in row] for row in entries])
    integers = [[int(x) for x in row] for row in entries]
    if prime < 2**64:
        return flint.nmod_mat(integers, prime)
    return flint.fmpz_mod_mat(integers, flint.fmpz_mod_ctx(prime))


def _rational(value: Fraction) -> Any:
    top, bottom = value.as_integer_ratio()
    return top if bottom == 1 else flint.fmpq(top, bottom)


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


def _polynomial_rows(entries: Matrix, field: RationalFunctions) -> tuple[list[list[Any]], Any]:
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


def _bareiss(entries: Matrix) -> tuple[int, Any]:
    """The rank and the last pivot, signed: every division is exact (Bareiss 1968)."""
    rows, rank, sign, last = list(entries), 0, 1, 1
    while rows and rows[0]:
        found = next((i for i, row in enumerate(rows) if row[0] != 0), None)
        if found is None:
            rows = [row[1:] for row in rows]
            continue
        pivot, *tail = rows.pop(found)
        rows = [
            [(pivot * x - row[0] * y) / last for x, y in zip(row[1:], tail, strict=True)]
            for row in rows
        ]
        rank, sign, last = rank + 1, sign * (-1) ** found, pivot
    return rank, sign * last
