"""Removing epsilon arcs, by folding each closure into the arcs that arrive at it.

The textbook removal gives each state the arcs that leave its closure. In a back-off language model
every closure holds the unigram state, which has an arc for every word, so that takes states ×
words arcs. Sending each arc to every state of its target's closure takes arcs × closure size.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from typing import Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.errors import InputError
from onps.automata.linear.elimination import LinearSystem
from onps.automata.weights import TROPICAL, Semiring, Weight
from onps.automata.weights.real import Tropical

MAX_FOLDING_GROWTH = 16
"""Folding may make this many entries for each arc, or the default budget if that is more."""

_FINEST = 2**256  # a common denominator from which integers would save nothing

_Closure = dict[int, Weight]


def fold_epsilons(
    start: int | None, moves: list[tuple[Any, ...]], final: Iterable[int], ring: Semiring
) -> tuple[_Closure, list[tuple[Any, ...]]]:
    """The initial weights and the moves, once those whose symbol is None are gone."""
    spoken = [move for move in moves if move[1] is not None]
    limit = max(DEFAULT_BUDGET, MAX_FOLDING_GROWTH * len(moves))
    meter = Budget(limit, "removing the epsilon arcs", "arcs")
    # A state from which nothing is read and where no word ends is of no use in a closure.
    useful = {*final, *(move[0] for move in spoken)}
    closures = _closures([move for move in moves if move[1] is None], useful, ring, meter)
    folded = []
    for move in spoken:
        source, symbol, target, weight, top = move
        if (closure := closures.get(target)) is None:
            folded.append(move)
            continue
        meter.spend(len(closure))
        folded += [(source, symbol, q, ring.multiply(weight, w), top) for q, w in closure.items()]
    return {} if start is None else closures.get(start, {start: ring.one}), folded


def fold_costs(
    start: int | None, moves: list[tuple[Any, ...]], final: Iterable[int]
) -> tuple[_Closure, list[tuple[Any, ...]]]:
    """The same for finite tropical costs, in integers, which are far faster than fractions."""
    costs, unit = {id(move[3]): move[3] for move in moves}, 1
    for denominator in {cost.denominator for cost in costs.values()}:
        if (unit := math.lcm(unit, denominator)) > _FINEST:
            return fold_epsilons(start, moves, final, TROPICAL)
    whole = {key: cost.numerator * (unit // cost.denominator) for key, cost in costs.items()}
    moves = [(p, a, q, whole[id(cost)], top) for p, a, q, cost, top in moves]
    initial, moves = fold_epsilons(start, moves, final, _WholeCosts())
    exact = cache(lambda cost: Fraction(cost, unit))
    initial = {state: exact(cost) for state, cost in initial.items()}
    return initial, [(p, a, q, exact(cost), top) for p, a, q, cost, top in moves]


class _WholeCosts(Tropical):
    """Finite costs, as multiples of a common unit."""

    one = 0  # type: ignore[assignment]

    def multiply(self, left: int, right: int) -> int:
        return left + right


def _closures(
    silent: list[tuple[Any, ...]], useful: set[int], ring: Semiring, meter: Budget
) -> dict[int, _Closure]:
    """The sum over all epsilon paths between each two states: the solution of X = I + E X.

    The variable p is row p of X, and the constant term ~q stands for ending in the state q.
    """
    rows = {move[0]: {~move[0]: ring.one} if move[0] in useful else {} for move in silent}
    for source, _, target, weight, _ in silent:
        row, column = rows[source], target if target in rows else ~target
        row[column] = ring.add(row[column], weight) if column in row else weight
    system = LinearSystem(rows, ring)

    def pay() -> None:
        meter.spend(system.created)
        system.created = 0

    for state, fill in system.pivots():
        meter.work(fill)
        if not system.eliminate(state):
            cause = "have a negative cost" if ring.is_idempotent else "weigh 1 or more in all"
            raise InputError(
                f"the epsilon cycles through state {state} {cause}, so the paths have no finite sum"
            )
        pay()
    for _ in system.substitute():
        pay()
    return {state: {~q: weight for q, weight in row.items()} for state, row in rows.items()}
