"""Exact answers about machines whose weights are sums of e^−c.

If every cost is a multiple of the fraction u, then every weight is a rational function of
t = e^−u. That number is transcendental, so it behaves just as a parameter does: ranks and
equivalence over ℚ(t) are those over the reals.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache

from onps.automata.algebra.equivalence import Equivalence, equivalent
from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError, UndecidedError
from onps.automata.weights import LOG, RationalFunctions, Semiring, Weight, semiring
from onps.automata.weights.exponential import EXPONENTIALS, Terms
from onps.automata.words import show

MAX_COST_MULTIPLE = 500
"""The highest power of t that a cost may become."""

WRITTEN_PRECISION = 1e-5
"""Log weights this close may differ only because a tool rounded the costs as it wrote them."""

_PRIME, _POINT = 2**61 - 1, 0x1F3D5B79A2C4E687


def exact_costs(machine: Machine) -> Machine:
    """A machine with `log` weights, with each cost as the decimal that it prints as."""
    return machine.map_weights(EXPONENTIALS, EXPONENTIALS) if machine.semiring == LOG else machine


def over_powers(*machines: Machine) -> tuple[list[Machine], Fraction]:
    """The machines with their exact costs as powers of a parameter t = e^−u, and that u.

    >>> from onps.automata import Alphabet
    >>> moves = [(0, "a", 0, "0.5"), (0, "b", 0, "1.5")]
    >>> loops = Machine(Alphabet(internals="ab"), {0: 0}, {0: 0}, moves, weights=EXPONENTIALS)
    >>> (powers,), unit = over_powers(loops)
    >>> powers.weight("ab"), unit
    (t**4, Fraction(1, 2))
    """
    unit, degree = _unit(machines)
    if any(isinstance(machine.semiring, RationalFunctions) for machine in machines):
        raise InputError("log costs cannot be set beside weights with parameters")
    if degree > MAX_COST_MULTIPLE:
        raise UndecidedError(
            f"e^-cost is exact only for costs that are multiples of one number, up to the limit of "
            f"{MAX_COST_MULTIPLE} times it, and rounding cannot decide this; `onps convert "
            "--weights rational` writes the rounded machine, if you mean that one"
        )
    field = RationalFunctions(["t"])
    return _at(machines, field, lambda cost: field("t") ** int(cost / unit)), unit


def equivalent_costs(left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET) -> Equivalence:
    """`equivalent`, for machines of which one or both have exact costs.

    Costs with many digits are compared with a residue in place of t, which can prove a difference
    but not its absence. A difference within `WRITTEN_PRECISION` is left undecided too.
    """
    if left == right and left.semiring == EXPONENTIALS:
        return Equivalence(None, "the two machines are the same, arc for arc")
    unit, degree = _unit([left, right])
    program = None
    if degree > MAX_COST_MULTIPLE:
        field = semiring(f"gf({_PRIME})")
        pair = _at([left, right], field, lambda c: field(pow(_POINT, int(c / unit), _PRIME)))
        program = equivalent(*(_in(field, machine) for machine in pair), budget=budget).program
    if program is None:
        answer = equivalent(*over_powers(left, right)[0], budget=budget)
    else:
        answer = Equivalence(program, "the costs have too many digits for one")
    if (word := answer.witness) is not None:
        (sign, log), (other_sign, other_log) = (
            _at([machine], LOG, float)[0].signed_log_weight(word) for machine in (left, right)
        )
        if sign == other_sign and abs(log - other_log) <= WRITTEN_PRECISION * max(1, abs(log)):
            raise UndecidedError(
                f"as written, the machines differ on: {show(word)}; but its log weights are "
                f"{log:.12g} and {other_log:.12g}, so a tool may only have rounded their costs"
            )
    return answer


def _in(field: Semiring, machine: Machine) -> Machine:
    """Exact numbers are read in the field. `equivalent` deals with other weights, or refuses."""
    return machine.over(field) if machine.semiring.is_field else machine


def _unit(machines: Sequence[Machine]) -> tuple[Fraction, int]:
    """The greatest number that divides every cost, and the most times that it does."""
    costs = {
        cost
        for m in machines
        if m.semiring == EXPONENTIALS
        for weight in (*m.initial.values(), *m.final.values(), *m.transitions.weights)
        for cost, _ in weight
    }
    top = math.gcd(*(cost.numerator for cost in costs)) or 1
    unit = Fraction(top, math.lcm(*(cost.denominator for cost in costs)))
    return unit, int(max(map(abs, costs), default=0) / unit)


def _at(
    machines: Sequence[Machine], ring: Semiring, power: Callable[[Fraction], Weight]
) -> list[Machine]:
    """The machines with `power(c)` in place of each exact e^−c."""

    @cache
    def value(terms: Terms) -> Weight:
        return ring.sum(ring.multiply(ring.from_number(Fraction(n)), power(c)) for c, n in terms)

    return [m.map_weights(value, ring) if m.semiring == EXPONENTIALS else m for m in machines]
