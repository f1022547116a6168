"""The heaviest derivation of a grammar."""

import heapq
from collections.abc import Callable
from graphlib import CycleError, TopologicalSorter
from itertools import count
from typing import Any

from flint import fmpq

from onps.automata.budget import Budget
from onps.automata.errors import InputError
from onps.automata.inside.rules import ABSENT, Rule, Rules
from onps.automata.inside.solver import EXACT_BITS_PER_BUDGET, strong_components
from onps.automata.prediction.wide import WIDE, wide, wide_arithmetic
from onps.automata.weights import Semiring, Weight
from onps.automata.weights.real import FLINT

_OVERHEAD_BITS = 128


def best_rules(rules: Rules, ring: Semiring, budget: int) -> dict[int, Rule]:
    """The first rule of each variable's best derivation, by the order of the machine's semiring.

    Components are taken from the leaves. Where no rule improves on its parts, Knuth's (1977)
    extension of Dijkstra's algorithm settles each variable once. Elsewhere a cycle might gain,
    which rounding could hide or invent, so the rounds of Bellman and Ford run on exact weights.
    """
    exact = FLINT if ring.is_real else ring
    unit = exact.order(exact.one)
    gains = any(exact.order(rule.weight) < unit for own in rules for rule in own)
    with wide_arithmetic():
        search = _Optimum(rules, *((WIDE, wide) if ring.is_real and not gains else (exact, exact)))
        if gains:
            ring.require("a weight better than one may gain without end", "has_logarithm")
            bits = Budget(budget * EXACT_BITS_PER_BUDGET, "finding the best run", "bits")
            for members in strong_components(rules):
                search.relax(members, bits)
        else:
            search.settle()
    return search.chosen


class _Optimum:
    def __init__(self, rules: Rules, ring: Semiring, lift: Callable[[Weight], Weight]) -> None:
        self.rules, self.ring, self.lift = rules, ring, lift
        self.values = {ABSENT: ring.one}
        self.chosen: dict[int, Rule] = {}

    def _value(self, rule: Rule) -> Weight | None:
        """The weight of a rule's best derivation, or None while one of its variables has none."""
        if rule.left not in self.values or rule.right not in self.values:
            return None
        parts = self.ring.multiply(self.values[rule.left], self.values[rule.right])
        return self.ring.multiply(self.lift(rule.weight), parts)

    def _uses(self, heads: range | list[int]) -> dict[int, list[tuple[int, Rule]]]:
        uses: dict[int, list[tuple[int, Rule]]] = {}
        for head in heads:
            for rule in self.rules[head]:
                for child in _children(rule) or (ABSENT,):
                    uses.setdefault(child, []).append((head, rule))
        return uses

    def settle(self) -> None:
        uses, ticks = self._uses(range(len(self.rules))), count()
        queue: list[tuple[Any, int, int, Rule, Weight]] = []
        settled = ABSENT
        while True:
            for head, rule in uses.pop(settled, ()):
                if head not in self.chosen and (value := self._value(rule)) is not None:
                    heapq.heappush(queue, (self.ring.order(value), next(ticks), head, rule, value))
            while queue and queue[0][2] in self.chosen:
                heapq.heappop(queue)
            if not queue:
                return
            _, _, settled, rule, value = heapq.heappop(queue)
            self.values[settled], self.chosen[settled] = value, rule

    def relax(self, members: list[int], bits: Budget) -> None:
        uses, order = self._uses(members), self.ring.order
        pending = [(head, rule) for head in members for rule in self.rules[head]]
        improvements = longest = 0
        while pending:
            improved: dict[int, None] = {}
            for head, rule in pending:
                if (value := self._value(rule)) is None:
                    continue
                height = value.height_bits() if isinstance(value, fmpq) else 0
                bits.spend(_OVERHEAD_BITS + height)
                if head not in self.values or order(value) < order(self.values[head]):
                    self.values[head], self.chosen[head] = value, rule
                    improved[head] = None
                    improvements += 1
                    longest = max(longest, height)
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
