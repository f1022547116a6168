"""An equivalent machine with fewer states."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from onps.automata.algebra.bounds import search_rank
from onps.automata.algebra.closure import Closure
from onps.automata.algebra.engine import Entries, Matrix, Rows
from onps.automata.algebra.equivalence import equivalent
from onps.automata.algebra.matrices import exact_field
from onps.automata.algebra.modules import module_machine
from onps.automata.algebra.realisation import RowTable, machine_of
from onps.automata.algebra.scalars import Scalars, Unlucky, scalars_of
from onps.automata.algebra.spans import Hankel
from onps.automata.algebra.sparse import Sparse
from onps.automata.algebra.views import MatrixView, SearchView, until_lucky, work
from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.constructions.languages import determinise
from onps.automata.constructions.quotients import quotient
from onps.automata.constructions.rational import reverse
from onps.automata.constructions.reweighting import normalised
from onps.automata.constructions.trimming import trim
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import LimitError


@dataclass(frozen=True)
class Reduction:
    """The fewest states of any equivalent machine lie between `at_least` and `states`."""

    machine: Machine
    at_least: int
    among_deterministic: bool = field(default=False, repr=False)
    """Whether the bound is only on deterministic machines, as it is for a minimal DFA."""

    @property
    def states(self) -> int:
        return len(self.machine.states)

    @property
    def is_minimal(self) -> bool:
        """Whether the bounds meet, as they always do for a WFA."""
        return self.at_least == self.states


@takes_machines
def reduce(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Reduction:
    """The minimal WFA (Schützenberger 1961), or a small VPA with bounds on the smallest.

    A VPA is trimmed and reduced as a WFA over its pairs of a symbol and a stack symbol. It is then
    rebuilt on a faithful module of its context algebra, or on a basis of the context matrix's r
    rows, if that gives fewer states. No machine has fewer states than the nested rank, or than √r.
    A rank that is past the budget is left out, which can only widen the bounds.

    Without a field, states that behave alike are merged. That gives the minimal DFA of a Boolean
    WFA, and the minimal deterministic WFA of a deterministic one whose weights have division.

    >>> from onps.automata import dyck
    >>> from onps.automata.operations import add
    >>> reduce(add(dyck(2), dyck(2)))
    Reduction(machine=<VPA, rational: 1 state, ...>, at_least=1)
    """
    ring, machine = machine.semiring, machine.expand(budget)
    if not ring.is_field and (
        ring.is_idempotent or (ring.has_division and machine.is_deterministic)
    ):
        return _without_subtraction(machine, budget)
    scalars = scalars_of(exact_field(ring, "the fewest states"))
    if machine.is_deterministic and not machine.is_wfa:
        machine = _merged(machine, budget)
    best = _span_reduced(machine, scalars, budget)
    if best.is_wfa:
        return Reduction(best, len(best.states))
    at_least = 0

    def attempt(search: SearchView) -> None:
        nonlocal at_least, best
        at_least = search_rank(search, "nested", None).rank
        if at_least < len(best.states):
            found = Hankel(search, "context", None)
            at_least = max(at_least, math.isqrt(found.rank - 1) + 1 if found.rank else 0)
        if at_least < len(best.states):
            exact = Hankel(search.exact(), "context", None, found)
            for other in _realisations(exact, found.rank, len(best.states), scalars, budget):
                other = _span_reduced(other, scalars, budget)
                best = min(best, other, key=lambda each: len(each.states))
                if len(best.states) == at_least:
                    break

    with suppress(LimitError):
        until_lucky(best, scalars, work(budget, "reducing"), attempt)
    return Reduction(best, at_least)


def _without_subtraction(machine: Machine, budget: int) -> Reduction:
    ring = machine.semiring
    if machine.is_wfa and ring.is_boolean and not machine.is_deterministic:
        machine = determinise(_merged(machine, budget), budget=budget)
    if machine.is_wfa and machine.is_deterministic and ring.has_division:
        machine = trim(machine, budget=budget)
        meter = _merging(machine, budget)
        least = quotient(machine if ring.is_boolean else normalised(machine, meter), meter)
        return Reduction(least, len(least.states), among_deterministic=True)
    machine = _merged(machine, budget)
    return Reduction(machine, min(len(machine.states), 1))


def _merging(machine: Machine, budget: int) -> Budget:
    meter = Budget(budget, "merging states", "steps")
    meter.spent = -2 * (len(machine.states) + len(machine.transitions))
    return meter


def _merged(machine: Machine, budget: int) -> Machine:
    """Merges states with one future and, unless that would cost determinism, with one past."""
    # Trimming a large VPA can be past the budget, and removes returns that make states look alike.
    machine = quotient(machine, _merging(machine, budget))
    with suppress(LimitError):
        while True:
            size = len(machine.states)
            machine = _merged_forward(trim(machine, budget=budget), budget)
            if not machine.is_deterministic:
                machine = reverse(_merged_forward(reverse(machine), budget))
            if len(machine.states) == size:
                break
    return machine


def _merged_forward(machine: Machine, budget: int) -> Machine:
    safe = quotient(machine, _merging(machine, budget))
    ring = safe.semiring
    if safe.is_wfa or not (ring.is_boolean or (ring.has_division and safe.is_deterministic)):
        return safe
    for overlook in (["tops", "ends"], ["tops"], ["ends"]):
        with suppress(LimitError):
            bold = quotient(safe, _merging(safe, budget), overlook)
            is_better = len(bold.states) < len(safe.states)
            is_better &= bold.is_deterministic or not safe.is_deterministic
            if is_better and equivalent(safe, bold, shortest=False, budget=budget // 4):
                return bold
    return safe


def _span_reduced(machine: Machine, scalars: Scalars, budget: int) -> Machine:
    spent = work(budget, "reducing")
    while True:
        machine = trim(machine, budget=budget)
        size = len(machine.states)
        for _ in range(2):
            machine = reverse(_reachable_part(machine, scalars, spent))
        if machine.is_wfa or len(machine.states) == size:
            return machine


def _reachable_part(machine: Machine, scalars: Scalars, budget: Budget) -> Machine:
    """The machine on the least space that holds α and that every one of its matrices keeps."""

    def reached(view: MatrixView, guide: Closure | None = None) -> Closure:
        span = Closure(view.engine, (1, view.size), None, guide)
        span.seed((), 0, lambda: view.initial)
        for symbol, by_top in view.symbols.items():
            for matrix in by_top.values():
                span.multiply(symbol, 1, matrix)
        return span.run()

    def attempt(search: SearchView) -> Rows | None:
        found = reached(search)
        return None if len(found) == search.size else _rows(reached(search.exact(), found), scalars)

    rows = until_lucky(machine, scalars, budget, attempt, of_vectors=True)
    if rows is None:
        return machine
    engine, names, shape = Sparse(scalars, budget), machine.states, (len(machine.states),) * 2
    # A vector of the space is the combination of the rows that its entries at the pivots give.
    basis = {(p, j): x / row[0, p] for (_, p), row in rows.items() for (_, j), x in row.items()}
    by_column = engine.transpose(engine.matrix(basis, shape))

    def project(entries: Entries) -> dict[tuple[int, int], object]:
        matrix = engine.matrix(entries, shape)
        basis = engine.transpose({i: by_column[i] for i in matrix if i in by_column})
        return {c: scalars.lower(x) for c, x in engine.entries(engine.times(basis, matrix)).items()}

    transitions = [
        (names[p], symbol, names[q], weight, stack)
        for symbol, by_top in machine.transitions.matrices(scalars.lift).items()
        for stack, entries in by_top.items()
        for (p, q), weight in project(
            {c: x for c, x in entries.items() if (0, c[1]) in rows}
        ).items()
    ]
    final = project({(machine.index[q], 0): scalars.lift(w) for q, w in machine.final.items()})
    return machine.replace(
        initial={q: w for q, w in machine.initial.items() if (0, machine.index[q]) in rows},
        final={names[p]: w for (p, _), w in final.items()},
        transitions=transitions,
        states=[names[p] for _, p in sorted(rows)],
    )


def _rows(span: Closure, scalars: Scalars) -> Rows:
    return {
        pivot: {cell: scalars.one * x for cell, x in row.items()}
        for _, rows in span.layers
        for pivot, row in rows.items()
    }


def _realisations(
    exact: Hankel, rank: int, states: int, scalars: Scalars, budget: int
) -> Iterator[Machine]:
    """Machines on a module of the context algebra, and on the algebra itself if that has fewer
    than `states` dimensions. A matrix M(w) stands for the word w."""
    machine, engine = exact.view.machine, Sparse(scalars, exact.engine.budget)
    view = MatrixView(machine, engine)

    def basis(span: Closure) -> list[Matrix]:
        return [engine.matrix(row, exact.shape) for row in _rows(span, scalars).values()]

    inner, outer = basis(exact.forward), cache(lambda: basis(exact.backward))
    unit = engine.matrix({(i, i): engine.one for i in range(view.size)}, exact.shape)
    weigh = engine.pairing([engine.under(view.initial, view.final)])
    nests = {
        name: view.sandwich([(engine.transpose(c), r) for c, r in pairs])
        for name, pairs in view.brackets.items()
    }
    apart = Sparse(scalars, work(budget, "reducing"))
    with suppress(LimitError):
        # `rank` was found modulo a prime, and may be too low. Only the exact one will do.
        if rank != len(inner) and rank != len(exact.pairing):
            raise Unlucky
        on_module = module_machine(view, apart, [unit, *inner], outer, nests, rank)
        if on_module is not None:
            yield on_module
    if rank >= states:
        return
    table = RowTable(
        [unit, *inner],
        engine.pairing(outer()),
        lambda x: scalars.lower(engine.entries(weigh(x)).get((0, 0), engine.zero)),
        lambda x, symbol: engine.times(x, view.internals.get(symbol, {})),
        lambda x, call, y, close: engine.times(x, nests[call, close](y)),
    )
    yield machine_of(table, machine.alphabet, list(nests), engine)
