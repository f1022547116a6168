"""The generating function of a machine's weights by length."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import InputError
from onps.automata.prediction.equation import as_polynomial, closed_form, length_equation

_SHOWN = 150


@dataclass(frozen=True, repr=False)
class Series:
    """The power series Σ f(w) z^|w|, in sympy's terms."""

    polynomial: Any
    """The equation as a `Poly` in f, z and the parameters."""
    machine: Machine
    budget: int = field(default=DEFAULT_BUDGET, compare=False)

    @cached_property
    def equation(self) -> Any:
        """An expression with integer coefficients that is 0 when f is the series."""
        return self.polynomial.as_expr()

    @property
    def degree(self) -> int:
        """The equation's degree in f. It is 1 if the series is rational, as a WFA's is."""
        return int(self.polynomial.degree(0))

    @cached_property
    def formula(self) -> Any:
        """The series itself if the degree is 1 or 2, and otherwise None."""
        return closed_form(self.polynomial, self.machine, self.budget)

    def __repr__(self) -> str:
        text = str(self.equation)
        return f"<Series: {text[:_SHOWN]}{' …' * (len(text) > _SHOWN)} = 0>"


@takes_machines
def series(machine: Machine, *, variable: str = "z", budget: int = DEFAULT_BUDGET) -> Series:
    """The algebraic equation of Σ f(w) z^|w|. The series is formal, so the mass may diverge.

    Weights may be signed or symbolic, and a Boolean machine's words are counted. `variable` is
    the name of z.

    >>> from onps.automata import dyck
    >>> series(dyck(1))
    <Series: f**2*z**2 - f + 1 = 0>
    >>> series(dyck(1, depth=1)).formula
    -1/(z**2 - 1)
    """
    from sympy import symbols

    parameters = machine.semiring.header.get("parameters", [])
    if not variable.isidentifier() or variable == "f":
        raise InputError(f"the variable is an identifier other than f, not {variable!r}")
    if variable in parameters:
        raise InputError(f"{variable} is a parameter of the machine; give another `variable`")
    if "f" in parameters:
        raise InputError("f stands for the series, so the machine's parameter needs another name")
    variables = symbols(["f", variable, *parameters])
    return Series(as_polynomial(length_equation(machine, budget), variables), machine, budget)
