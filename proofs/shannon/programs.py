"""Finds Shannon-type proofs by linear programming (Yeung, IEEE Trans. Inf. Theory 43, 1997).

A statement follows from Shannon's inequalities when it is a non-negative combination of the
n + C(n,2)·2^(n-2) elemental ones, plus multiples of the constraints. Floating point only suggests:
a proof is solved again in rationals on the suggested support, and "no proof" needs a rational
polymatroid that violates the statement. If neither suggestion survives, Z3 solves it exactly.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Any

import numpy as np
from flint import fmpq_mat

from onps.automata.weights.base import exact_number
from onps.automata.weights.real import to_flint
from onps.proofs.interrupts import interruptibly, interrupts_outside_z3
from onps.proofs.shannon.statements import CONSTANT, Group, LinearForm, Statement, Term, form_of

MAX_PROGRAM_SECONDS = 120
"""The wall clock for one floating-point program."""


@dataclass(frozen=True)
class Proof:
    """The goal equals Σ inequalities + Σ multipliers × the slacks of the constraints."""

    goal: tuple[Term, ...]
    inequalities: tuple[Term, ...]
    """Entropies and mutual informations with positive coefficients, so each is at least 0."""
    multipliers: tuple[Fraction, ...]
    """One for each constraint. Only an equation's can be negative."""

    def to_json(self) -> dict[str, Any]:
        return {
            "inequalities": [term.to_json() for term in self.inequalities],
            "multipliers": [str(multiplier) for multiplier in self.multipliers],
        }


def elemental_inequalities(names: Group) -> Iterator[Term]:
    """H(X | all others) and I(X;Y | some others). They imply every Shannon inequality.

    >>> [str(term) for term in elemental_inequalities(("A", "B"))]
    ['H(A|B)', 'H(B|A)', 'I(A;B)']
    """
    for name in names:
        yield Term(Fraction(1), ((name,),), tuple(other for other in names if other != name))
    for first, second in combinations(names, 2):
        others = [name for name in names if name not in (first, second)]
        for size in range(len(others) + 1):
            for given in combinations(others, size):
                yield Term(Fraction(1), ((first,), (second,)), given)


class Cone:
    """All that Shannon's inequalities and some constraints show to be at least 0."""

    def __init__(self, names: Group, constraints: Sequence[Statement]) -> None:
        self.names = names
        self.constraints = constraints
        self.terms = [Term(Fraction(1)), *elemental_inequalities(names)]
        self.uses = [
            (index, sign)
            for index, constraint in enumerate(constraints)
            for sign in ((1, -1) if constraint.is_equation else (1,))
        ]
        self.generators = [form_of([term]) for term in self.terms] + [
            form_of(term.scaled(sign) for term in constraints[index].slack)
            for index, sign in self.uses
        ]
        groups = (group for size in range(len(names) + 1) for group in combinations(names, size))
        self.rows = {frozenset(group): row for row, group in enumerate(groups)}
        self.matrix = self._floats(self.generators)

    def prove(self, goal: Sequence[Term]) -> Proof | None:
        """A proof that the sum is at least 0, or None if it is certain that there is none."""
        form = form_of(goal)
        weights = self._by_simplex(form) if form else {}
        if weights is None and not self._is_separated(form):
            weights = self._by_solver(form)
        if weights is None:
            return None
        terms, multipliers = [], [Fraction(0)] * len(self.constraints)
        for column, weight in weights.items():
            if column < len(self.terms):
                terms.append(self.terms[column].scaled(weight))
            else:
                index, sign = self.uses[column - len(self.terms)]
                multipliers[index] += sign * weight
        return Proof(tuple(goal), _merged(terms, self.names), tuple(multipliers))

    def _floats(self, forms: Sequence[LinearForm]) -> Any:
        """A column for each form, scaled to a largest entry of 1."""
        from scipy.sparse import csc_array

        values, rows, columns = [], [], []
        for column, form in enumerate(forms):
            scale = float(max(map(abs, form.values()), default=1))
            values += [float(coefficient) / scale for coefficient in form.values()]
            rows += [self.rows[group] for group in form]
            columns += [column] * len(form)
        return csc_array((values, (rows, columns)), shape=(len(self.rows), len(forms)))

    def _by_simplex(self, goal: LinearForm) -> dict[int, Fraction] | None:
        """The vertex of least total weight, whose columns are independent.

        Ties go to conditioning on early variables. Then the terms line up for the chain rule
        (Han's inequality on 8 variables takes 7 terms, not 162), and the simplex stalls less.
        """
        lateness = [sum(map(self.names.index, term.given)) for term in self.terms]
        costs = 1 + np.array(lateness + [0] * len(self.uses)) / len(self.names) ** 3
        answer = _solve(costs, A_eq=self.matrix, b_eq=self._floats([goal]).toarray().ravel())
        if answer is None:
            return None
        support = [int(column) for column in np.flatnonzero(answer > 1e-11)]
        system = fmpq_mat(len(self.rows), len(support) + 1)
        for column, form in enumerate([*(self.generators[index] for index in support), goal]):
            for group, coefficient in form.items():
                system[self.rows[group], column] = to_flint(coefficient)
        reduced, rank = system.rref()
        if rank != len(support) or (rank and reduced[rank - 1, rank - 1] != 1):
            return None
        weights = {index: exact_number(reduced[row, rank]) for row, index in enumerate(support)}
        if any(weight < 0 for weight in weights.values()):
            return None
        return {index: weight for index, weight in weights.items() if weight}

    def _is_separated(self, goal: LinearForm) -> bool:
        """Whether we find a point where the goal is negative and no generator is."""
        target, zeros = self._floats([goal]).toarray().ravel(), np.zeros(len(self.generators))
        answer = _solve(target, A_ub=-self.matrix.T, b_ub=zeros, bounds=(0, 1))
        if answer is None:
            return False
        point = {
            group: Fraction(answer[row]).limit_denominator(100_000)
            for group, row in self.rows.items()
        }

        def at(form: LinearForm) -> Fraction:
            return sum((factor * point[group] for group, factor in form.items()), Fraction(0))

        return at(goal) < 0 and all(at(form) >= 0 for form in self.generators)

    @interrupts_outside_z3()
    def _by_solver(self, goal: LinearForm) -> dict[int, Fraction] | None:
        import z3

        from onps.proofs.solver import find_model, new_solver

        context = z3.Context()
        weights = [z3.Real(f"w{column}", context) for column in range(len(self.generators))]
        sums = {group: [z3.RealVal(-goal.get(group, 0), context)] for group in self.rows}
        for weight, form in zip(weights, self.generators, strict=True):
            for group, coefficient in form.items():
                sums[group].append(z3.RealVal(coefficient, context) * weight)
        facts = [weight >= 0 for weight in weights] + [z3.Sum(row) == 0 for row in sums.values()]
        if (model := find_model(new_solver(context, facts))) is None:
            return None
        values = (model.eval(weight, model_completion=True).as_fraction() for weight in weights)
        return {column: value for column, value in enumerate(values) if value}


def _solve(costs: Any, **program: Any) -> Any | None:
    from scipy.optimize import linprog

    options: Any = {"time_limit": MAX_PROGRAM_SECONDS}
    result = interruptibly(lambda: linprog(costs, method="highs-ds", options=options, **program))
    return result.x if result.status == 0 else None


def _merged(terms: Sequence[Term], names: Group) -> tuple[Term, ...]:
    """Join terms by the chain rule, as I(A;B) + I(A;C|B) = I(A;B,C), while any two allow it."""
    done: list[Term] = []
    for term in terms:
        while True:
            alike = (other for other in done if other.times == term.times)
            pairs = ((other, _as_term(form_of([other, term]), names)) for other in alike)
            if not (pair := next(((other, both) for other, both in pairs if both), None)):
                break
            done.remove(pair[0])
            term = pair[1]
        done.append(term)
    return tuple(done)


def _as_term(form: LinearForm, names: Group) -> Term | None:
    """The one entropy or mutual information that has this form, if there is one."""
    positive = [group for group, coefficient in form.items() if coefficient > 0]
    negative = [group for group, coefficient in form.items() if coefficient < 0]
    if len(positive) not in (1, 2) or CONSTANT in form:
        return None
    given = positive[0] & positive[1] if positive[1:] else next(iter(negative), frozenset())
    groups = [tuple(name for name in names if name in group - given) for group in positive]
    if not all(groups):
        return None
    groups.sort(key=lambda group: names.index(group[0]))
    term = Term(form[positive[0]], tuple(groups), tuple(name for name in names if name in given))
    return term if form_of([term]) == form else None
