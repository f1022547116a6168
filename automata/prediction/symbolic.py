"""The mass of a machine with symbolic weights, as a formula in its parameters."""

from typing import Any

from onps.automata.core.machine import Machine
from onps.automata.errors import UndecidedError
from onps.automata.prediction.equation import as_polynomial, closed_form, length_equation
from onps.automata.weights import RATIONAL, RationalFunctions, Weight


def mass_formula(machine: Machine, ring: RationalFunctions, budget: int) -> Any:
    """The generating function by length at z = 1, or None if it has a pole there.

    It is the mass at all values of the parameters at which the sum converges absolutely.
    """
    from sympy import Dummy, factor, nan, zoo

    f, z = Dummy("f"), Dummy("z")
    equation = as_polynomial(length_equation(machine, budget), [f, z, *ring.domain.symbols])
    if (formula := closed_form(equation, machine, budget)) is None:
        raise UndecidedError(
            f"the mass is a root of an equation of degree {equation.degree(f)}, and closed forms "
            "are found up to degree 2; `series` gives the equation, or give the parameters values"
        )
    total = formula.subs(z, 1)
    return None if total.has(nan, zoo) else factor(total) if equation.degree(f) == 1 else total


def least_instance(machine: Machine) -> Machine | None:
    """The machine with each parameter 0, if no weight is less at any positive values."""

    def grows(weight: Weight) -> bool:
        return bool(weight.denom.is_ground and all(c > 0 for c in weight.numer.values()))

    weights = *machine.transitions.weights, *machine.initial.values(), *machine.final.values()
    at = dict.fromkeys(machine.semiring.header["parameters"], 0)
    return machine.over(RATIONAL, at) if all(map(grows, weights)) else None
