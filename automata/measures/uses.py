"""How often a random derivation of a grammar uses each rule.

That is the rule's weight times the inside weights of its parts and the outside weight of its head,
over the mass. Outside weights solve equations of the same form as inside ones. So both are written
as one grammar, and its solver decides exactly whether an expectation is infinite.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from decimal import Decimal
from functools import partial
from typing import NamedTuple, TypeVar

from flint import fmpq

from onps.automata.errors import InputError
from onps.automata.inside.rules import ABSENT, START, Rule
from onps.automata.inside.solver import inside_weights
from onps.automata.prediction.grammar import Grammar
from onps.automata.prediction.stochastic import frame_endings
from onps.automata.prediction.wide import ONE, wide, wide_arithmetic

_Key = TypeVar("_Key", bound=Hashable)

INFINITE = Decimal("Infinity")


class Use(NamedTuple):
    rule: Rule
    probability: Decimal
    """That of the rule, among those of its head."""
    expected: Decimal


class Uses:
    """The grammar's mass must be finite and positive."""

    def __init__(self, grammar: Grammar, budget: int) -> None:
        if not grammar.rules[START]:
            raise InputError("every word weighs 0, so there is no distribution over words")
        self.grammar, self.budget = grammar, budget
        self.outside: list[list[Rule]] = [[] for _ in grammar.rules]
        """By variable. In each rule `left` is a parent, and `right` a sibling."""
        for head, own in enumerate(grammar.rules):
            for weight, left, right, _, _ in own:
                for child, sibling in ((left, right), (right, left)):
                    if child != ABSENT:
                        self.outside[child].append(Rule(weight, head, sibling))
        self.visits = self._solve(range(len(grammar.rules)))
        """The expected number of times that each variable is expanded; None if some is infinite."""
        if self.visits is None and self._solve(()) is None:
            raise InputError("the mass diverges, so there is no distribution over all words")

    def _solve(self, variables: Iterable[int]) -> dict[int, Decimal] | None:
        """The visits of these variables, among which are all their parents. It sets `inside`."""
        size = len(self.grammar.rules)
        places = {variable: i for i, variable in enumerate(variables, size)}
        rules = self.grammar.rules + [
            [Rule(w, places[parent], sibling) for w, parent, sibling, _, _ in self.outside[v]]
            + [Rule(fmpq(1))] * (v == START)
            for v in places
        ]
        bounds = partial(frame_endings, self.grammar)
        if (values := inside_weights(rules, bounds, 3 * self.budget, exact=False)) is None:
            return None
        with wide_arithmetic():
            inside = self.inside = [*map(wide, values[:size]), ONE]
            return {v: wide(values[i]) * inside[v] / inside[START] for v, i in places.items()}

    def of(self, head: int, visits: Decimal) -> Iterator[Use]:
        """The rules of a variable that has so many visits. It needs `wide_arithmetic`."""
        inside = self.inside
        for rule in self.grammar.rules[head]:
            share = wide(rule.weight) * inside[rule.left] * inside[rule.right] / inside[head]
            yield Use(rule, share, share * visits)

    def totals(self, places: Mapping[_Key, list[tuple[int, int]]]) -> dict[_Key, Decimal]:
        """For each key, the expected uses of its rules, which are given by head and position."""
        totals: dict[_Key, Decimal] = defaultdict(Decimal)
        solved: dict[frozenset[int], dict[int, Decimal] | None] = {}
        uses: dict[int, list[Use]] = {}
        for key, own in places.items():
            if (visits := self.visits) is None:  # only a critical ancestor makes this one infinite
                if (above := self._ancestors({head for head, _ in own})) not in solved:
                    solved[above] = self._solve(sorted(above))
                visits = solved[above]
            if visits is None:
                totals[key] = INFINITE
                continue
            with wide_arithmetic():
                for head, position in own:
                    if head not in uses:
                        uses[head] = [*self.of(head, visits[head])]
                    totals[key] += uses[head][position].expected
        return totals

    def _ancestors(self, found: set[int]) -> frozenset[int]:
        pending = [*found]
        while pending:
            parents = {rule.left for rule in self.outside[pending.pop()]} - found
            found |= parents
            pending += parents
        return frozenset(found)
