"""The heaviest derivation of a grammar."""

import heapq
import operator
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from itertools import count
from typing import Any

from flint import fmpq

from onps.automata.budget import Budget
from onps.automata.errors import InputError
from onps.automata.prediction.grammar import ABSENT, Rule, Rules
from onps.automata.prediction.inside import EXACT_BITS_PER_BUDGET, strong_components
from onps.automata.prediction.wide import ONE, wide, wide_arithmetic

_OVERHEAD_BITS = 128


def best_rules(rules: Rules, budget: int, *, costs: bool) -> dict[int, Rule]:
    """The first rule of each variable's best derivation. With `costs`, weights add and less wins.

    Components are taken from the leaves. Where no rule improves on its parts, Knuth's (1977)
    extension of Dijkstra's algorithm settles each variable once. Elsewhere a cycle might gain,
    which rounding could hide or invent, so the rounds of Bellman and Ford run on fractions.
    """
    gains = any(rule.weight < 0 if costs else rule.weight > 1 for own in rules for rule in own)
    with wide_arithmetic():
        if costs:
            search = _Search(rules, operator.neg, operator.add, fmpq(0))
        elif gains:
            search = _Search(rules, fmpq, operator.mul, fmpq(1))
        else:
            search = _Search(rules, wide, operator.mul, ONE)
        if gains:
            bits = Budget(budget * EXACT_BITS_PER_BUDGET, "finding the best run", "bits")
            for members in strong_components(rules):
                search.relax(members, bits)
        else:
            search.settle()
    return search.chosen


class _Search:
    def __init__(
        self, rules: Rules, score: Callable[[fmpq], Any], join: Callable[[Any, Any], Any], unit: Any
    ) -> None:
        self.rules = rules
        self.score = score
        self.join = join
        self.values = {ABSENT: unit}
        self.chosen: dict[int, Rule] = {}

    def _value(self, rule: Rule) -> Any:
        """The score of a rule, or None while one of its variables has none."""
        if rule.left not in self.values or rule.right not in self.values:
            return None
        parts = self.join(self.values[rule.left], self.values[rule.right])
        return self.join(self.score(rule.weight), parts)

    def _uses(self, heads: range | list[int]) -> dict[int, list[tuple[int, Rule]]]:
        uses: dict[int, list[tuple[int, Rule]]] = {}
        for head in heads:
            for rule in self.rules[head]:
                for child in _children(rule) or (ABSENT,):
                    uses.setdefault(child, []).append((head, rule))
        return uses

    def settle(self) -> None:
        uses, ticks = self._uses(range(len(self.rules))), count()
        queue: list[tuple[Any, int, int, Rule]] = []
        settled = ABSENT
        while True:
            for head, rule in uses.pop(settled, ()):
                if head not in self.chosen and (value := self._value(rule)) is not None:
                    heapq.heappush(queue, (-value, next(ticks), head, rule))
            while queue and queue[0][2] in self.chosen:
                heapq.heappop(queue)
            if not queue:
                return
            negated, _, settled, rule = heapq.heappop(queue)
            self.values[settled], self.chosen[settled] = -negated, rule

    def relax(self, members: list[int], bits: Budget) -> None:
        uses = self._uses(members)
        pending = [(head, rule) for head in members for rule in self.rules[head]]
        improvements = longest = 0
        while pending:
            improved: dict[int, None] = {}
            for head, rule in pending:
                if (value := self._value(rule)) is None:
                    continue
                bits.spend(_OVERHEAD_BITS + value.height_bits())
                if head not in self.values or value > self.values[head]:
                    self.values[head], self.chosen[head] = value, rule
                    improved[head] = None
                    improvements += 1
                    longest = max(longest, value.height_bits())
            # A check costs as much as one improvement of each member, or one very long number.
            if improvements + longest // _OVERHEAD_BITS > len(members):
                self._refuse_cycles(members)
                improvements = longest = 0
            pending = [use for head in improved for use in uses.get(head, ())]

    def _refuse_cycles(self, members: list[int]) -> None:
        """Rules are chosen only for a strict gain, so a cycle of them gains each time round."""
        graph = {head: _children(self.chosen[head]) for head in members if head in self.chosen}
        try:
            TopologicalSorter(graph).prepare()
        except CycleError:
            raise InputError(
                "there is no best run: a part of one can be repeated, and improves it each time"
            ) from None


def _children(rule: Rule) -> set[int]:
    return {rule.left, rule.right} - {ABSENT}
