"""The heaviest derivations of a grammar."""

import heapq
from collections.abc import Callable, Iterator
from functools import partial
from graphlib import CycleError, TopologicalSorter
from itertools import count
from typing import Any, NamedTuple

from flint import fmpq

from onps.automata.budget import Budget
from onps.automata.errors import InputError
from onps.automata.inside.rules import ABSENT, START, Rule, Rules
from onps.automata.inside.solver import EXACT_BITS_PER_BUDGET, components_of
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
            for members in components_of(rules):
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


class _Derivation(NamedTuple):
    """A rule, and which derivations of its variables it takes: 0 is the best."""

    value: Weight
    rule: Rule
    ranks: tuple[int, int]


class Ranking:
    """The derivations of each variable, best first, found as they are asked for.

    The next one differs from an earlier one only in its rule, or in taking the next derivation of
    one of its parts (Jiménez and Marzal, 2000; Huang and Chiang, 2005). A part is smaller than the
    whole, so the method ends on a recursive grammar too.
    """

    def __init__(self, rules: Rules, ring: Semiring, budget: int) -> None:
        self.rules, self.chosen = rules, best_rules(rules, ring, budget)
        self.ring: Semiring = WIDE if ring.is_real else ring
        self.lift: Callable[[Weight], Weight] = wide if ring.is_real else ring
        self.budget = Budget(budget, "ranking the runs", "partial runs")
        self.found = {ABSENT: [_Derivation(self.ring.one, Rule(None), (0, 0))]}
        self.queues: dict[int, list[tuple[Any, int, _Derivation]]] = {}
        self.spent = {ABSENT}
        """The variables that have no more derivations."""
        self.ticks = count()
        graph = {head: _children(rule) for head, rule in self.chosen.items()}
        with wide_arithmetic():
            for head in TopologicalSorter(graph).static_order():
                self.found[head] = [self._derivation(self.chosen[head], (0, 0))]

    def __iter__(self) -> Iterator[Callable[[int], Rule]]:
        """Each derivation of the start, as what `derive` takes."""
        for rank in count() if START in self.found else ():
            if rank == len(self.found[START]):
                with wide_arithmetic():
                    self._extend(START)
            if rank == len(self.found[START]):
                return
            yield partial(self._expand, len(self.rules), rank)

    def _expand(self, size: int, start_rank: int, node: int) -> Rule:
        """The root is the node `START`, and any other is (rank + 1) · size + variable."""
        rank, head = (start_rank, START) if node == START else divmod(node - size, size)
        _, rule, ranks = self.found[head][rank]
        parts = zip(rule[1:3], ranks, strict=True)
        left, right = (part if part == ABSENT else (k + 1) * size + part for part, k in parts)
        return rule._replace(left=left, right=right)

    def _derivation(self, rule: Rule, ranks: tuple[int, int]) -> _Derivation:
        left, right = self.found[rule.left][ranks[0]], self.found[rule.right][ranks[1]]
        parts = self.ring.multiply(left.value, right.value)
        return _Derivation(self.ring.multiply(self.lift(rule.weight), parts), rule, ranks)

    def _offer(self, head: int, rule: Rule, ranks: tuple[int, int]) -> None:
        lefts, rights = (len(self.found.get(part, ())) for part in rule[1:3])
        if ranks[0] < lefts and ranks[1] < rights:
            self.budget.spend()
            found = self._derivation(rule, ranks)
            heapq.heappush(
                self.queues[head], (self.ring.order(found.value), next(self.ticks), found)
            )

    def _extend(self, variable: int) -> None:
        """Finds one more derivation of a variable, if it has one."""
        pending = [variable]
        while pending:
            head = pending[-1]
            _, rule, (i, j) = self.found[head][-1]
            # The left part moves on only beside the best right one, so no pair is met twice.
            wanted = [(rule.right, j + 1), *[(rule.left, i + 1)] * (j == 0)]
            missing = [v for v, k in wanted if k == len(self.found[v]) and v not in self.spent]
            if missing:
                pending.append(missing[0])
                continue
            if head not in self.queues:
                self.queues[head] = []
                for other in self.rules[head]:
                    if other is not rule:
                        self._offer(head, other, (0, 0))
            self._offer(head, rule, (i, j + 1))
            if j == 0:
                self._offer(head, rule, (i + 1, 0))
            if self.queues[pending.pop()]:
                self.found[head].append(heapq.heappop(self.queues[head])[2])
            else:
                self.spent.add(head)


def _children(rule: Rule) -> set[int]:
    return {rule.left, rule.right} - {ABSENT}
