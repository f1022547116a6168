"""The polynomial equation of the generating function Σ f(w) z^|w|.

With a factor z for each symbol, the inside equations have one solution in power series. Their
variables are eliminated by resultants (Kuich and Salomaa, 1986). Each resultant vanishes at the
solution, so one of its factors does. A factor is dropped only when the first terms of the series
prove that it is not that one, so the result is exact.
"""

import math
import random
from collections.abc import Iterator, Sequence
from graphlib import TopologicalSorter
from typing import Any

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from onps.automata.budget import Budget
from onps.automata.constructions.lengths import length_sums
from onps.automata.constructions.products import as_weights
from onps.automata.core.machine import Machine
from onps.automata.errors import LimitError, UndecidedError
from onps.automata.inside.rules import ABSENT, START, Rules
from onps.automata.weights import RATIONAL, RationalFunctions, Weight
from onps.automata.weights.conversion import require_sums
from onps.automata.weights.real import to_flint
from onps.automata.words import PREFIXES, Alphabet, Kind

MAX_EQUATIONS = 2_000
"""The most inside equations that are eliminated."""
MAX_RESULTANT_BITS = 2**26
"""The most bits that one resultant may have, by the bound from its degrees and coefficients."""

_FEW_STATES = 200  # up to here, the terms that a smaller machine would save cost little
_FEW_TERMS = 50  # up to here, a gcd costs less than a change of context
_ORDERS = 16, 64, 256  # how many terms of the series are tried, in turn, to tell factors apart


def length_equation(machine: Machine, budget: int) -> dict[tuple[int, ...], fmpq]:
    """The equation's coefficients, by the powers of f, z and the machine's parameters."""
    machine = by_kind(machine, budget)
    ring = machine.semiring
    parameters = len(ring.parameters) if isinstance(ring, RationalFunctions) else 0
    if not (machine.stack_symbols or parameters):
        return _rational(machine, budget)
    rules = machine.inside_grammar(budget).rules
    if len(rules) > MAX_EQUATIONS:
        raise LimitError(f"the series has more than the limit of {MAX_EQUATIONS:,} equations")
    equation = _Elimination(rules, parameters, Budget(budget, "the series", "terms")).run()
    return {(powers[START], *powers[len(rules) :]): c for powers, c in equation.terms()}


def by_kind(machine: Machine, budget: int) -> Machine:
    """The machine with exact weights and one symbol of each kind, which has the same series."""
    ring = machine.semiring
    if not isinstance(ring, RationalFunctions):
        require_sums(ring, "a series")
        machine = as_weights(machine.expand(budget), RATIONAL, budget).over(RATIONAL)
    kind = machine.alphabet.kind
    moves = ((m[0], PREFIXES[kind(m[1]) or Kind.INTERNAL], *m[2:]) for m in machine.transitions)
    return machine.replace(alphabet=Alphabet(*(PREFIXES[k] for k in Kind)), transitions=moves)


def _rational(machine: Machine, budget: int) -> dict[tuple[int, ...], fmpq]:
    """With n states the series is p / q, of degrees below n and at most n. So 2n terms fix it, and
    Euclid's algorithm finds it from them."""
    size = _fewest_states(machine, budget)
    sums = fmpq_poly([*map(to_flint, length_sums(machine, 2 * size, budget=budget)[:-1])])
    earlier, later = (fmpq_poly([0] * 2 * size + [1]), fmpq_poly()), (sums, fmpq_poly([1]))
    while later[0].degree() >= size:
        quotient, rest = divmod(earlier[0], later[0])
        scale = rest.leading_coefficient() or 1  # or the coefficients grow for nothing
        earlier, later = later, (rest / scale, (earlier[1] - quotient * later[1]) / scale)
    sides = enumerate((-later[0], later[1]))
    return {(f, z): c for f, side in sides for z, c in enumerate(side.coeffs()) if c}


def _fewest_states(machine: Machine, budget: int) -> int:
    """The machine's rank, if that takes little of the work that it may save; else its size."""
    size = len(machine.states)
    if size <= _FEW_STATES:
        return size
    from onps.automata.algebra import rank

    flat = machine.replace(alphabet=Alphabet(internals=machine.alphabet.internals))
    try:
        allowance = min(budget // 4, size * (size + len(flat.transitions)) // 64)
        return int(rank(flat, budget=allowance).value)
    except LimitError:
        return size


class _Elimination:
    """The polynomials' variables are the grammar's, then z, then the parameters."""

    def __init__(self, rules: Rules, parameters: int, budget: Budget) -> None:
        self.rules, self.size, self.budget = rules, len(rules), budget
        self.context = fmpq_mpoly_ctx.get(("x", self.size + 1 + parameters), "lex")
        self.names = self.context.names()
        draw = random.Random(0)
        self.point = [fmpq(draw.getrandbits(24), 2**24 + 43) for _ in range(parameters)]
        """Values for the parameters. What is not zero at them is not zero."""
        self.solutions: dict[int, list[fmpq_poly]] = {}

    def run(self) -> fmpq_mpoly:
        equations = [self._equation(head) for head in range(self.size)]
        degrees = [self._degrees(equation) for equation in equations]
        while any(own.keys() - {START} for own in degrees):
            variable, index = self._pivot(equations, degrees)
            pivot, _ = equations.pop(index), degrees.pop(index)
            for i, equation in enumerate(equations):
                if variable in degrees[i]:
                    equations[i] = self._vanishing(self._resultant(pivot, equation, variable))
                    degrees[i] = self._degrees(equations[i])
        if not (left := [e for e, own in zip(equations, degrees, strict=True) if own]):
            raise UndecidedError("eliminating the inside equations left no equation for the series")
        return self._vanishing(min(left, key=len))

    def _degrees(self, equation: fmpq_mpoly) -> dict[int, int]:
        return {v: int(k) for v, k in enumerate(equation.degrees()[: self.size]) if k > 0}

    def _pivot(self, equations: list[fmpq_mpoly], degrees: list[dict[int, int]]) -> tuple[int, int]:
        """The variable and the equation that look cheapest to put into the others."""
        uses = [0] * self.size
        for own in degrees:
            for variable, degree in own.items():
                uses[variable] += degree
        return min(
            (degree, (uses[variable] - degree) * len(equations[index]), variable, index)
            for index, own in enumerate(degrees)
            for variable, degree in own.items()
            if variable != START
        )[2:]

    def _fraction(self, weight: Weight) -> list[fmpq_mpoly]:
        if isinstance(weight, fmpq):
            return [self.context.constant(weight), self.context.constant(1)]
        zeros = (0,) * (self.size + 1)
        return [
            self.context.from_dict({(*zeros, *k): _number(c) for k, c in side.items()})
            for side in (weight.numer, weight.denom)
        ]

    def _equation(self, head: int) -> fmpq_mpoly:
        gen = self.context.gen
        total, common = -gen(head), self.context.constant(1)
        for rule in self.rules[head]:
            above, below = self._fraction(rule.weight)
            above *= gen(self.size) ** sum(map(bool, rule[3:]))
            above *= math.prod(gen(part) for part in rule[1:3] if part != ABSENT)
            shared = common.gcd(below)
            total = total * (below / shared) + above * (common / shared)
            common *= below / shared
        return total

    def _resultant(self, left: fmpq_mpoly, right: fmpq_mpoly, variable: int) -> fmpq_mpoly:
        ours, theirs = ([*map(int, side.degrees())] for side in (left, right))
        m, n = ours.pop(variable), theirs.pop(variable)
        dense = math.prod(n * a + m * b + 1 for a, b in zip(ours, theirs, strict=True))
        sparse = math.comb(len(left) + n, n) * math.comb(len(right) + m, m)
        heights = [max(c.height_bits() for c in side.coeffs()) for side in (left, right)]
        if min(dense, sparse) * (n * heights[0] + m * heights[1] + 256) > MAX_RESULTANT_BITS:
            raise LimitError(
                f"a step towards the equation may have more than the limit of "
                f"{MAX_RESULTANT_BITS:,} bits"
            )
        found = left.resultant(right, variable)
        self.budget.spend(len(found))
        return found

    def _vanishing(self, polynomial: fmpq_mpoly) -> fmpq_mpoly:
        """The product of those factors that may vanish at the solution: nearly always one."""
        # Factoring is slow, and most equations are linear in some variable. Such a one, a x + b,
        # is irreducible unless a and b share a factor.
        narrow = _narrowed(polynomial) if len(polynomial) > _FEW_TERMS else polynomial
        linear = next((self.names[v] for v, k in self._degrees(polynomial).items() if k == 1), None)
        if linear is not None and narrow.derivative(linear).gcd(narrow).is_constant():
            return polynomial / polynomial.leading_coefficient()
        grammar = set(self.names[: self.size])
        factors = [f for f, _ in _narrowed(narrow).factor()[1] if grammar.intersection(_used(f))]
        for order in _ORDERS:
            if len(factors) > 1:
                factors = [factor for factor in factors if not self._value(factor, order)]
        whole = (factor.project_to_context(self.context) for factor in factors)
        return math.prod(whole, start=self.context.constant(int(bool(factors))))

    def _value(self, polynomial: fmpq_mpoly, order: int) -> fmpq_poly:
        """The first terms of the series that a polynomial is at the solution."""
        if order not in self.solutions:
            self.solutions[order] = self._solution(order)
        places = [*map(self.names.index, polynomial.context().names())]
        values = [self.solutions[order][place] for place in places if place < self.size]
        others = [place - self.size - 1 for place in places[len(values) :]]  # z is -1
        by_variables: dict[tuple[int, ...], fmpq_poly] = {}
        for powers, scale in polynomial.terms():
            key, rest = powers[: len(values)], dict(zip(others, powers[len(values) :], strict=True))
            z = rest.pop(-1, 0)
            scale *= math.prod(self.point[i] ** k for i, k in rest.items())
            by_variables[key] = by_variables.get(key, 0) + fmpq_poly([scale]).left_shift(int(z))
        total = fmpq_poly()
        for key, term in by_variables.items():
            self.budget.work(order)
            for value, power in zip(values, key, strict=True):
                if power:
                    term = term.mul_low(value.pow_trunc(int(power), order), order)
            total += term
        return total.truncate(order)

    def _solution(self, order: int) -> list[fmpq_poly]:
        """Each sweep gets one more term right, as a rule with no symbol comes after its parts."""
        at = [*[fmpq(0)] * (self.size + 1), *self.point]
        fractions = ([self._fraction(rule.weight) for rule in own] for own in self.rules)
        weights = [[above(*at) / below(*at) for above, below in own] for own in fractions]
        values = [*[fmpq_poly()] * self.size, fmpq_poly([1])]
        heads = [*_by_dependence(self.rules)]
        for terms in range(1, order + 1):
            for head in heads:
                self.budget.work(terms * len(self.rules[head]))
                total = fmpq_poly()
                for rule, weight in zip(self.rules[head], weights[head], strict=True):
                    parts = values[rule.left].mul_low(values[rule.right], terms)
                    total += (weight * parts).left_shift(sum(map(bool, rule[3:])))
                values[head] = total.truncate(terms)
        return values[:-1]


def _used(polynomial: fmpq_mpoly) -> list[str]:
    names = polynomial.context().names()
    return [name for name, k in zip(names, polynomial.degrees(), strict=True) if k > 0]


def _narrowed(polynomial: fmpq_mpoly) -> fmpq_mpoly:
    """FLINT's time grows with the variables of the context, so it is given only those in use."""
    used = _used(polynomial) or polynomial.context().names()[:1]
    return polynomial.project_to_context(fmpq_mpoly_ctx.get(used, "lex"))


def _by_dependence(rules: Rules) -> Iterator[int]:
    """A rule with two parts begins with a frame, which has symbols. So only `left` is needed."""
    needs = {
        head: {rule.left for rule in own if not any(rule[3:])} - {ABSENT}
        for head, own in enumerate(rules)
    }
    return iter(TopologicalSorter(needs).static_order())


def _number(coefficient: Any) -> fmpq:
    return fmpq(int(coefficient.numerator), int(coefficient.denominator))


def as_polynomial(terms: dict[tuple[int, ...], fmpq], variables: Sequence[Any]) -> Any:
    """A sympy `Poly` with coprime integer coefficients, of which the first is positive."""
    from sympy import QQ, Poly

    own = {tuple(map(int, powers)): QQ(int(c.p), int(c.q)) for powers, c in terms.items()}
    whole = Poly.from_dict(own, *variables, domain=QQ).clear_denoms(convert=True)[1].primitive()[1]
    return -whole if whole.LC() < 0 else whole


def closed_form(equation: Any, machine: Machine, budget: int) -> Any:
    """The root that is the machine's series, if the equation is linear or quadratic in f."""
    from sympy import Poly, cancel, factor, factor_list, prod, sqrt

    f, z, *_ = equation.gens
    if equation.degree(f) > 2:
        return None
    coefficients = Poly(equation.as_expr(), f).all_coeffs()
    if len(coefficients) == 2:
        return -coefficients[1] / coefficients[0]
    a, b, c = coefficients
    # 2af + b squares to the discriminant. With its square factors taken out, what is left under
    # the root is 1 at z = 0, and is not 0 while the series converges. So one sign holds throughout.
    factors = [(p, k) for p, k in factor_list(b**2 - 4 * a * c)[1] if p.has(z)]
    outside = prod((p ** (k // 2) for p, k in factors), start=z**0)
    inside = prod((p for p, k in factors if k % 2), start=z**0)
    ((order,), lowest) = Poly(outside, z).terms()[-1]
    machine = by_kind(machine, budget)
    sums = (w.as_expr() if hasattr(w, "as_expr") else w for w in length_sums(machine, order))
    begun = 2 * a * sum(w * z**k for k, w in enumerate(sums)) + b
    scale = cancel(Poly(begun, z).nth(order) / lowest)
    root = factor(scale * outside) * sqrt((inside / inside.subs(z, 0)).expand())
    # The second form has no pole at z = 1 where `a` vanishes there.
    return (root - b) / (2 * a) if a.subs(z, 1).expand() != 0 else -2 * c / (root + b)
