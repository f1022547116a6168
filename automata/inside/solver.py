"""The inside equations: the total weight that each variable of a grammar derives.

They are solved one strongly connected component at a time, from the leaves. A solution stays a
fraction for as long as it can, because a component that is critical loses half the digits of its
inputs, and no number of digits tells critical from divergent. An attempt whose balls are too
wide is repeated at a higher precision.

Irrational solutions are carried as balls, until a component cannot be settled with those. Then the
ones that it depends on are solved again, exactly, in a number field.

A probabilistic machine is often critical at a point whose degree is far too high for that.
There the values are squeezed instead: from below by a machine with slightly smaller weights, and
from above because probabilities sum to at most 1.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property

from flint import arb, ctx, fmpq

from onps.automata.budget import Budget
from onps.automata.core.components import strong_components
from onps.automata.errors import LimitError, UndecidedError
from onps.automata.inside.algebraic import (
    MAX_DEGREE,
    Algebraic,
    Imprecise,
    Number,
    NumberField,
    ball,
)
from onps.automata.inside.component import Component, Diverges, Effort, are_exact
from onps.automata.inside.quadratic import Monomial
from onps.automata.inside.recognition import fractions
from onps.automata.inside.rules import ABSENT, START, Rule, Rules

MAX_PRECISION = 8_192
"""The most bits to which balls are taken before the question is left undecided."""
ACCURACY = 55
"""Every value is known to this many bits."""
OPERATIONS_PER_BUDGET = 5
"""Operations on balls that each unit of the budget pays for."""
EXACT_BITS_PER_BUDGET = 256
"""Bits of exact arithmetic that each unit of the budget pays for."""
MAX_EXACT_BITS = 1_000_000
"""A fraction longer than this is carried on as a ball."""

_STAGES = [
    (128, "exact"),
    (512, "exact"),
    (512, "squeeze"),
    (2_048, "exact"),
    (2_048, "squeeze"),
    (MAX_PRECISION, "exact"),
]
_SQUEEZED = 2.0**-64
_CAUSE = "the machine may lie at the very point where it begins to diverge"

Bounds = Callable[[Budget], list[dict[int, fmpq]]]
"""Gives groups of variables with a scale each, whose scaled sum is known to be at most 1."""


def inside_weights(
    rules: Rules, bounds: Bounds, budget: int, *, exact: bool
) -> list[Number] | None:
    """The value of each variable as a fraction or a narrow ball, or None if they diverge.

    Without `exact`, exact values are sought only when balls alone do not settle the question.
    """
    components = components_of(rules)
    operations = Budget(budget * OPERATIONS_PER_BUDGET, "solving for the mass", "operations")
    bounds = cache(bounds)
    for precision, method in [(128, "balls")] * (not exact) + _STAGES:
        bits = Budget(budget * EXACT_BITS_PER_BUDGET, "exact arithmetic", "bits")
        try:
            with ctx.workprec(precision), suppress(Imprecise):
                effort = Effort(operations, bits, NumberField())
                if method == "squeeze":
                    return _squeezed(rules, components, bounds, effort)
                return _Attempt(rules, components, effort, method == "exact").run()
        except Diverges:
            return None
        except LimitError as error:
            if precision == 128:
                raise
            raise LimitError(f"{error} at {precision:,} bits of precision; {_CAUSE}") from None
    raise UndecidedError(
        f"the mass is not settled by {MAX_PRECISION:,} bits of precision, nor by a search for an "
        f"exact solution of degree up to {MAX_DEGREE}; {_CAUSE}"
    )


def components_of(rules: Rules) -> list[list[int]]:
    """The strongly connected components, each after those on which it depends."""
    children = [{j for rule in own for j in rule[1:3] if j != ABSENT} for own in rules]
    return strong_components(children)


def _squeezed(
    rules: Rules, components: list[list[int]], bounds: Bounds, effort: Effort
) -> list[Number]:
    """The solution, with a ball for each variable whose group sums to very nearly 1.

    If the smaller weights diverge then so do the true ones, whether or not there are groups.
    """
    # Each critical component halves the bits that the damping leaves right.
    damping = 1 - fmpq(1, 2 ** (ctx.prec * 11 // 16))
    damped = [[rule._replace(weight=rule.weight * damping) for rule in own] for own in rules]
    lower = [arb(value).lower() for value in _Attempt(damped, components, effort, False).run()]
    if not (groups := bounds(effort.operations)):
        raise Imprecise
    squeezed = list(rules)
    for group in groups:
        gap = 1 - sum(scale * lower[variable] for variable, scale in group.items())
        for variable, scale in group.items():
            if (room := gap / scale) < lower[variable] * _SQUEEZED:
                squeezed[variable] = [Rule(lower[variable].union(lower[variable] + room))]
    return _Attempt(squeezed, components_of(squeezed), effort, True).run()


class _Attempt:
    """One pass over the components at the working precision, in balls alone unless `exact`."""

    def __init__(
        self, rules: Rules, components: list[list[int]], effort: Effort, exact: bool
    ) -> None:
        self.rules, self.components, self.effort, self.exact = rules, components, effort, exact
        self.values: list[Number] = [None] * len(rules)

    def run(self) -> list[Number]:
        for members in self.components:
            try:
                self._solve(members, algebraic=False)
            except Imprecise:
                if not (self.exact and (below := self._balls_below(members))):
                    raise
                self._make_exact(below)
                self._solve(members, algebraic=False)
        total = self.values[START]
        if self.effort.field.moduli and isinstance(total, arb) and fractions([total]):
            with suppress(Imprecise, LimitError):
                self._make_exact({START} | self._balls_below([START]))
        return [_narrow(ball(v)) if isinstance(v, Algebraic) else v for v in self.values]

    def _solve(self, members: list[int], algebraic: bool) -> None:
        terms = _terms(self.rules, members, self.values, self.exact)
        if all(term[2] == ABSENT for term in terms):
            solution = [sum((term[1] for term in terms), fmpq(0))]
        else:
            solution = Component(len(members), terms, self.effort, algebraic).solve()
        solution = [_affordable(_narrow(value), self.effort.exact_bits) for value in solution]
        for variable, value in zip(members, solution, strict=True):
            self.values[variable] = value

    def _balls_below(self, members: list[int]) -> set[int]:
        """The variables that keep these ones' equations from being exact."""
        found, pending = set(members), list(members)
        while pending:
            for child in (child for rule in self.rules[pending.pop()] for child in rule[1:3]):
                if child != ABSENT and child not in found and isinstance(self.values[child], arb):
                    found.add(child)
                    pending.append(child)
        return found.difference(members)

    def _make_exact(self, variables: set[int]) -> None:
        for number in sorted({self._component_of[variable] for variable in variables}):
            self._solve(members := self.components[number], algebraic=True)
            if not are_exact([self.values[variable] for variable in members]):
                raise Imprecise

    @cached_property
    def _component_of(self) -> dict[int, int]:
        return {v: number for number, members in enumerate(self.components) for v in members}


def _terms(rules: Rules, members: list[int], values: list[Number], exact: bool) -> list[Monomial]:
    """The equations of one component, with the values of the earlier ones put in."""
    place = {variable: i for i, variable in enumerate(members)}
    place[ABSENT] = ABSENT
    terms = []
    for head, variable in enumerate(members):
        for given, left, right, _, _ in rules[variable]:
            weight = given if exact else arb(given)
            if right not in place:
                weight, right = weight * values[right], ABSENT
            if left not in place:
                weight, left, right = weight * values[left], right, ABSENT
            terms.append((head, weight, place[left], place[right]))
    return terms


def _narrow(value: Number) -> Number:
    if isinstance(value, arb) and value.rel_accuracy_bits() < ACCURACY:
        raise Imprecise
    return value


def _affordable(value: Number, bits: Budget) -> Number:
    """The value itself, or a ball around an exact one that is too long to carry on with."""
    if not isinstance(value, arb) and (size := value.height_bits()) > 64:
        with suppress(LimitError):
            if size <= MAX_EXACT_BITS:
                bits.spend(size)
                return value
        return ball(value)
    return value
