"""The weight that each variable derives at each length, and sampling from that table.

The table holds logarithms, so its entries need no common scale. The exact sums for a whole
machine are `operations.length_sums`.
"""

import random
from bisect import bisect
from graphlib import TopologicalSorter
from typing import Any, NamedTuple

import numpy as np
from flint import arb

from onps.automata.budget import Budget
from onps.automata.inside.rules import ABSENT, START, Rule, Rules
from onps.automata.linear.resolvent import Floats, Indices
from onps.automata.prediction.grammar import derive
from onps.automata.words import Word

CELLS_PER_BUDGET = 25
"""Entries of the table that each unit of the budget pays for."""
PRODUCTS_PER_BUDGET = 1_000
"""Products in filling the table that each unit of the budget pays for."""

_ROUND_PRODUCTS = 2_000  # a round of NumPy calls takes as long as this many products do
_BLOCK = 1 << 18
_KEPT_CHOICES = 1 << 20


class _RuleArrays(NamedTuple):
    """Rules in arrays, sorted by their heads."""

    heads: Indices
    weights: Floats
    lefts: Indices
    rights: Indices
    widths: Indices
    """The number of symbols in the rule."""

    def select(self, chosen: Any) -> "_RuleArrays":
        return _RuleArrays._make(column[chosen] for column in self)


class LengthTable:
    """`table[v, n]` is the log of the weight of the words of length n that v derives.

    A rule with two variables must have no symbols, and a `left` that cannot derive ε.
    """

    def __init__(self, rules: Rules, length: int, budget: int) -> None:
        self.rules = rules
        self.length = length
        self.terms = _terms(rules)
        self.firsts = np.searchsorted(self.terms.heads, np.arange(len(rules) + 1))
        stages = _stages(rules, self.terms)
        pairs = int((self.terms.rights != ABSENT).sum())
        task = f"sampling at length {length:,}"
        Budget(budget * CELLS_PER_BUDGET, task, "table entries").spend(len(rules) * (length + 1))
        each = len(self.terms.heads) + pairs * length // 2 + _ROUND_PRODUCTS * len(stages)
        Budget(budget * PRODUCTS_PER_BUDGET, task, "products").spend(each * (length + 1))
        # The last row is for ABSENT, and the last two columns for the lengths −2 and −1.
        self.table = np.full((len(rules) + 1, length + 3), -np.inf)
        self.table[ABSENT, 0] = 0
        for size in range(length + 1):
            for stage in stages:
                self._fill(stage, size)
        self.log_total = float(self.table[START, length])
        self._choices: dict[tuple[int, int], list[float]] = {}
        self._kept = 0

    def _fill(self, stage: _RuleArrays, size: int) -> None:
        values = self._values(stage, size)
        firsts = np.flatnonzero(np.diff(stage.heads, prepend=-1))
        self.table[stage.heads[firsts], size] = np.logaddexp.reduceat(values, firsts)

    def _values(self, terms: _RuleArrays, size: int) -> Floats:
        """The log weight of each rule at this length."""
        values = self.table[terms.lefts, size - terms.widths]
        pairs = np.flatnonzero(terms.rights != ABSENT)
        step = _BLOCK // (size + 1) + 1
        for start in range(0, len(pairs), step):
            block = pairs[start : start + step]
            values[block] = _log_sum(self._splits(terms.lefts[block], terms.rights[block], size))
        return np.asarray(values + terms.weights)

    def _splits(self, left: Indices | int, right: Indices | int, size: int) -> Floats:
        """The log weight of giving `left` each of 0, …, size symbols, and `right` the others."""
        return np.asarray(self.table[left, : size + 1] + self.table[right, : size + 1][..., ::-1])

    def draw(self, generator: random.Random) -> Word:
        sizes = [self.length]

        def choose(variable: int) -> Rule:
            size = sizes.pop()
            rule = self.rules[variable][0]
            if len(self.rules[variable]) > 1:
                rule = self.rules[variable][bisect(self._odds(variable, size), generator.random())]
            size -= _width(rule)
            if rule.right != ABSENT:
                odds = _thresholds(self._splits(rule.left, rule.right, size))
                share = int(np.searchsorted(odds, generator.random(), side="right"))
                sizes.extend((size - share, share))
            elif rule.left != ABSENT:
                sizes.append(size)
            return rule

        return derive(choose, self.length)

    def _odds(self, variable: int, size: int) -> list[float]:
        if (variable, size) not in self._choices:
            if self._kept > _KEPT_CHOICES:
                self._choices, self._kept = {}, 0
            own = self.terms.select(slice(*self.firsts[variable : variable + 2]))
            self._choices[variable, size] = _thresholds(self._values(own, size)).tolist()
            self._kept += len(own.heads)
        return self._choices[variable, size]


def _width(rule: Rule) -> int:
    return (rule.before is not None) + (rule.after is not None)


def _terms(rules: Rules) -> _RuleArrays:
    shapes = [(i, r.left, r.right, _width(r)) for i, own in enumerate(rules) for r in own]
    heads, lefts, rights, widths = np.array(shapes, dtype=np.intp).reshape(-1, 4).T
    weights = [float(arb(rule.weight).log()) for own in rules for rule in own]
    return _RuleArrays(heads, np.array(weights), lefts, rights, widths)


def _stages(rules: Rules, terms: _RuleArrays) -> list[_RuleArrays]:
    """Groups of variables, each needing only the earlier groups at its own length."""
    needs = {
        variable: [rule.left for rule in own if rule.left != ABSENT and not _width(rule)]
        for variable, own in enumerate(rules)
    }
    levels = [0] * len(rules)
    for variable in TopologicalSorter(needs).static_order():
        levels[variable] = max((levels[child] + 1 for child in needs[variable]), default=0)
    of_terms = np.array(levels)[terms.heads]
    return [terms.select(of_terms == level) for level in np.unique(of_terms)]


@np.errstate(divide="ignore")
def _log_sum(logs: Floats) -> Floats:
    peaks = logs.max(axis=1, initial=np.finfo(np.float64).min)
    return np.asarray(peaks + np.log(np.exp(logs - peaks[:, None]).sum(axis=1)))


def _thresholds(logs: Floats) -> Floats:
    sums = np.exp(logs - logs.max()).cumsum()
    return np.asarray(sums / sums[-1])
