"""Rational functions of named parameters, with rational coefficients."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.errors import InputError, LimitError
from onps.automata.weights.base import Field, Weight, exact_number
from onps.automata.weights.expression import VARIABLE, Arithmetic, evaluate
from onps.automata.weights.real import MAX_BITS, RATIONAL

MAX_DEGREE = 2_000
"""The highest total degree of a written weight."""

MAX_TERM_PAIRS = 250_000
"""The most pairs of terms that one operation in a written weight may multiply."""


class RationalFunctions(Field):
    """Elements are sympy's `FracElement`s, always in lowest terms; `as_expr()` gives a formula.

    >>> field = RationalFunctions(["t"])
    >>> field.format(field("(1 - t^2)/(1 - t)"))
    't + 1'
    """

    name = "symbolic"
    pickles = False

    def __init__(self, parameters: Iterable[str]) -> None:
        from sympy import QQ, Symbol

        self.parameters = tuple(parameters)
        if not self.parameters:
            raise InputError('symbolic weights need parameters, such as ["t"]')
        # sympy stores each parameter with an exponent for every other.
        size = len(self.parameters)
        Budget(DEFAULT_BUDGET, f"a field of {size:,} parameters", "units").work(size * size)
        for parameter in self.parameters:
            if not re.fullmatch(VARIABLE, parameter) or self.parameters.count(parameter) > 1:
                raise InputError(f"parameters are distinct identifiers, and {parameter!r} is not")
        self.domain = QQ.frac_field(*map(Symbol, self.parameters))
        """The sympy domain of the elements."""
        self.zero = self.domain.zero
        self.one = self.domain.one
        variables = dict(zip(self.parameters, self.domain.gens, strict=True))
        self._arithmetic = Arithmetic(self._constant, variables, _guard)

    def _constant(self, value: Fraction) -> Weight:
        return self.one * value.numerator / value.denominator

    def __call__(self, value: object) -> Weight:
        if self.domain.of_type(value):
            return value
        if isinstance(value, str) or hasattr(value, "as_expr"):
            return evaluate(str(value), self._arithmetic)
        return self._constant(exact_number(value))

    def multiply(self, left: Weight, right: Weight) -> Weight:
        # sympy would look for a common factor even in a product with one.
        return right if left is self.one else left if right is self.one else left * right

    def is_zero(self, value: Weight) -> bool:
        return not value

    def star(self, value: Weight) -> Weight | None:
        """Where x depends on a parameter it is 1/(1 − x), the sum wherever there is one."""
        is_constant = value.numer.is_ground and value.denom.is_ground
        diverges = is_constant and abs(RATIONAL(self.format(value))) >= 1
        return None if diverges else self.one / (self.one - value)

    def format(self, value: Weight) -> str:
        return str(value).replace("**", "^")

    @property
    def header(self) -> dict[str, Any]:
        return {"weights": self.name, "parameters": list(self.parameters)}

    def __reduce__(self) -> tuple[Any, ...]:
        return RationalFunctions, (self.parameters,)


def _guard(left: Weight, right: Weight) -> None:
    left_terms, right_terms = ([*v.numer.items(), *v.denom.items()] for v in (left, right))
    sides = left_terms, right_terms
    if len(left_terms) * len(right_terms) > MAX_TERM_PAIRS:
        raise LimitError(f"it multiplies more than the limit of {MAX_TERM_PAIRS:,} pairs of terms")
    degrees = [max(sum(powers) for powers, _ in terms) for terms in sides]
    if sum(degrees) > 2 * MAX_DEGREE or max(degrees) > MAX_DEGREE:
        raise LimitError(f"its degree is past the limit of {MAX_DEGREE:,}")
    if sum(int(c.numerator).bit_length() for terms in sides for _, c in terms) > 2 * MAX_BITS:
        raise LimitError(f"its coefficients take more than the limit of {2 * MAX_BITS:,} bits")
