"""Removing epsilon arcs, by folding each closure into the arcs that arrive at it.

The textbook removal gives each state the arcs that leave its closure. In a back-off language model
every closure holds the unigram state, which has an arc for every word, so that takes states ×
words arcs. Sending each arc to every state of its target's closure takes arcs × closure size.
"""

import math
from collections import defaultdict
from collections.abc import Container, Iterator
from heapq import heapify, heappop, heappush
from typing import Any

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.errors import InputError
from onps.automata.operations.scalars import geometric_sum
from onps.automata.weights import Semiring, Weight

MAX_FOLDING_GROWTH = 16
"""Folding may make this many entries for each arc, or the default budget if that is more."""

_Row = dict[int, Weight]


class _LogCosts(Semiring):
    """Floats c that stand for e^−c. Nothing underflows while closures are summed."""

    name = "log"
    zero = math.inf
    one = 0.0

    def __call__(self, value: Any) -> float:
        return float(value)

    def add(self, left: Weight, right: Weight) -> Weight:
        return min(left, right) - math.log1p(math.exp(-abs(left - right)))

    def multiply(self, left: Weight, right: Weight) -> Weight:
        return left + right


LOG_COSTS = _LogCosts()


def fold_epsilons(
    start: int | None, moves: list[tuple[Any, ...]], final: Container[int], ring: Semiring
) -> tuple[_Row, list[tuple[Any, ...]]]:
    """The initial weights and the moves, once those whose symbol is None are gone."""
    silent: dict[int, _Row] = defaultdict(dict)
    spoken = [move for move in moves if move[1] is not None]
    for source, symbol, target, weight, _ in moves:
        if symbol is None:
            _accumulate(silent[source], {target: weight}, ring.one, ring)
    limit = max(DEFAULT_BUDGET, MAX_FOLDING_GROWTH * len(moves))
    meter = Budget(limit, "removing the epsilon arcs", "arcs")
    sources = {move[0] for move in spoken}
    # A state from which nothing is read and where no word ends is of no use in a closure.
    useful = {state for state in silent if state in sources or state in final}
    closures = _closures(dict(silent), useful, ring, meter)
    folded = []
    for move in spoken:
        source, symbol, target, weight, top = move
        if (closure := closures.get(target)) is None:
            folded.append(move)
            continue
        meter.spend(len(closure))
        folded += [(source, symbol, q, ring.multiply(weight, w), top) for q, w in closure.items()]
    return {} if start is None else closures.get(start, {start: ring.one}), folded


def _closures(
    silent: dict[int, _Row], useful: set[int], ring: Semiring, meter: Budget
) -> dict[int, _Row]:
    """The sum over all epsilon paths between each two states: the solution of X = I + E X.

    It is Gaussian elimination, as Lehmann (1977) does it in a semiring. With the states in
    depth-first postorder, only those on a cycle leave anything to substitute back.
    """
    order = list(_postorder(silent))
    position = {state: i for i, state in enumerate(order)}
    known: dict[int, _Row] = {}
    unknown: dict[int, _Row] = {}
    for state in order:
        terms = {q: w for q, w in silent[state].items() if q not in silent}
        if state in useful:
            terms[state] = ring.one
        rest = {q: w for q, w in silent[state].items() if q in silent}
        earlier = [position[q] for q in rest if q in known]
        heapify(earlier)
        while earlier:
            solved = order[heappop(earlier)]
            weight = rest.pop(solved)
            for q in unknown[solved]:
                if q in known and q not in rest:
                    heappush(earlier, position[q])
            meter.work(1 + len(known[solved]) + len(unknown[solved]))
            _accumulate(terms, known[solved], weight, ring)
            _accumulate(rest, unknown[solved], weight, ring)
        if state in rest:
            loops = _sum_of_powers(state, rest.pop(state), ring)
            terms, rest = (_accumulate({}, row, loops, ring) for row in (terms, rest))
        meter.spend(len(terms) + len(rest))
        known[state], unknown[state] = terms, rest
    for state in reversed(order):
        before = len(known[state])
        for later, weight in unknown[state].items():
            meter.work(len(known[later]))
            _accumulate(known[state], known[later], weight, ring)
        meter.spend(len(known[state]) - before)
    return known


def _postorder(silent: dict[int, _Row]) -> Iterator[int]:
    seen: set[int] = set()
    path: list[tuple[int | None, Iterator[int]]] = [(None, iter(silent))]
    while path:
        state, targets = path[-1]
        if (fresh := next((q for q in targets if q in silent and q not in seen), None)) is not None:
            seen.add(fresh)
            path.append((fresh, iter(silent[fresh])))
            continue
        path.pop()
        if state is not None:
            yield state


def _sum_of_powers(state: int, loop: Weight, ring: Semiring) -> Weight:
    if ring is LOG_COSTS:
        total = math.log(-math.expm1(-loop)) if loop > 0 else None
    else:
        total = geometric_sum(ring, loop)
    if total is None:
        cause = "have a negative cost" if ring.name == "tropical" else "weigh 1 or more in all"
        raise InputError(
            f"the epsilon cycles through state {state} {cause}, so the paths have no finite sum"
        )
    return total


def _accumulate(row: _Row, other: _Row, factor: Weight, ring: Semiring) -> _Row:
    for state, weight in other.items():
        term = ring.multiply(factor, weight)
        row[state] = ring.add(row[state], term) if state in row else term
    return row
