"""The inside equations: the total weight that each variable of a grammar derives.

They are solved one strongly connected component at a time, from the leaves. A solution stays a
fraction for as long as it can, because a component that is critical loses half the digits of its
inputs, and no number of digits tells critical from divergent. An attempt whose balls are too
wide is repeated at a higher precision.

A probabilistic machine is often critical at an irrational point, where no precision is enough.
There the values are squeezed instead: from below by a machine with slightly smaller weights, and
from above because probabilities sum to at most 1.
"""

from collections.abc import Callable
from contextlib import suppress
from graphlib import TopologicalSorter

import numpy as np
from flint import arb, ctx, fmpq
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from onps.automata.budget import Budget
from onps.automata.errors import LimitError, UndecidedError
from onps.automata.prediction.component import Component, Diverges, Effort, Term
from onps.automata.prediction.elimination import Imprecise, Number
from onps.automata.prediction.grammar import ABSENT, Rule, Rules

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

_DAMPING = 1 - fmpq(1, 2**288)  # each critical component halves the bits that this leaves right
_SQUEEZED = 2.0**-64
_SQUEEZE_PRECISION = 512


def inside_weights(
    rules: Rules, rivals: Callable[[], list[list[int]]], budget: int, *, exact: bool
) -> list[Number] | None:
    """The value of each variable as a fraction or a narrow ball, or None if they diverge.

    Without `exact`, fractions are sought only when balls alone do not settle the question.
    `rivals` gives groups of variables that are known to sum to at most 1.
    """
    components = strong_components(rules)
    operations = Budget(budget * OPERATIONS_PER_BUDGET, "solving for the mass", "operations")
    attempts = [(128, False)] * (not exact) + [(MAX_PRECISION >> k, True) for k in (6, 4, 2, 0)]
    for precision, fractions in attempts:
        bits = Budget(budget * EXACT_BITS_PER_BUDGET, "exact arithmetic", "bits")
        effort = Effort(precision, operations, bits)
        try:
            with ctx.workprec(precision), suppress(Imprecise):
                if precision == _SQUEEZE_PRECISION and (groups := rivals()):
                    with suppress(Imprecise):
                        squeezed = _squeeze(rules, components, groups, effort)
                        return _attempt(squeezed, strong_components(squeezed), effort, fractions)
                return _attempt(rules, components, effort, fractions)
        except Diverges:
            return None
    raise UndecidedError(
        f"the mass is not settled by {MAX_PRECISION:,} bits of precision, nor by a rational "
        "solution; the machine may lie at the very point where it begins to diverge"
    )


def strong_components(rules: Rules) -> list[list[int]]:
    """The strongly connected components, each after those on which it depends."""
    edges = [(i, j) for i, own in enumerate(rules) for r in own for j in r[1:3] if j != ABSENT]
    heads, children = np.array(edges, dtype=np.int32).reshape(-1, 2).T
    graph = sparse.csr_array((np.ones(len(edges)), (heads, children)), shape=(len(rules),) * 2)
    count, labels = connected_components(graph, connection="strong")
    members: list[list[int]] = [[] for _ in range(count)]
    for variable, label in enumerate(labels.tolist()):
        members[label].append(variable)
    needs: dict[int, list[int]] = {label: [] for label in range(count)}
    crossing = labels[heads] != labels[children]
    for above, below in np.stack([labels[heads], labels[children]], 1)[crossing].tolist():
        needs[above].append(below)
    return [members[label] for label in TopologicalSorter(needs).static_order()]


def _squeeze(
    rules: Rules, components: list[list[int]], groups: list[list[int]], effort: Effort
) -> Rules:
    """The rules, with a ball in place of each variable whose group sums to very nearly 1."""
    damped = [[rule._replace(weight=rule.weight * _DAMPING) for rule in own] for own in rules]
    lower = [arb(value).lower() for value in _attempt(damped, components, effort, False)]
    squeezed = list(rules)
    for group in groups:
        gap = 1 - sum(lower[variable] for variable in group)
        for variable in group:
            if gap < lower[variable] * _SQUEEZED:
                squeezed[variable] = [Rule(lower[variable].union(lower[variable] + gap))]
    return squeezed


def _attempt(
    rules: Rules, components: list[list[int]], effort: Effort, fractions: bool
) -> list[Number]:
    values: list[Number] = [None] * len(rules)
    for members in components:
        terms = _terms(rules, members, values, fractions)
        if all(term[2] == ABSENT for term in terms):
            solution = [sum((term[1] for term in terms), fmpq(0))]
        else:
            solution = Component(len(members), terms, effort).solve()
        for variable, value in zip(members, solution, strict=True):
            if isinstance(value, arb) and value.rel_accuracy_bits() < ACCURACY:
                raise Imprecise
            values[variable] = _affordable(value, effort.exact_bits)
    return values


def _terms(rules: Rules, members: list[int], values: list[Number], fractions: bool) -> list[Term]:
    """The equations of one component, with the values of the earlier ones put in."""
    place = {variable: i for i, variable in enumerate(members)}
    place[ABSENT] = ABSENT
    terms = []
    for head, variable in enumerate(members):
        for given, left, right, _, _ in rules[variable]:
            weight = given if fractions else arb(given)
            if right not in place:
                weight, right = weight * values[right], ABSENT
            if left not in place:
                weight, left, right = weight * values[left], right, ABSENT
            terms.append((head, weight, place[left], place[right]))
    return terms


def _affordable(value: Number, bits: Budget) -> Number:
    """The value itself, or a ball around a fraction that is too long to carry on with."""
    if isinstance(value, fmpq) and (size := value.height_bits()) > 64:
        with suppress(LimitError):
            if size <= MAX_EXACT_BITS:
                bits.spend(size)
                return value
        return arb(value)
    return value
