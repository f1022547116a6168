"""Moving weights along runs: pushing them to the start, and determinising by residuals."""

from collections import defaultdict, deque
from collections.abc import Iterator, Mapping

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.constructions.ratios import pay_for
from onps.automata.constructions.trimming import trim
from onps.automata.core.automaton import Label, Move
from onps.automata.core.construction import Construction
from onps.automata.core.forward import Cells, Forward, Position
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.core.naming import Numbering
from onps.automata.core.search import Summary
from onps.automata.core.transitions import Transition
from onps.automata.errors import InputError
from onps.automata.linear.elimination import LinearSystem
from onps.automata.weights import Weight
from onps.automata.words import Kind

_END = -1  # the column of the final weights


@takes_machines
def push(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Machine:
    """The trimmed WFA with its weights moved towards the start (Mohri 1997).

    Every word keeps its weight, and the moves from each state add up to one with its final weight.
    So probabilities become locally normalised, and each state's cheapest way on costs nothing.

    >>> from onps.automata import Alphabet
    >>> moves = [(0, "a", 1, 1), (1, "a", 2, 2), (1, "b", 2, 5)]
    >>> pushed = push(Machine(Alphabet(internals="ab"), {0}, {2}, moves, weights="tropical"))
    >>> int(pushed.initial["0"]), [int(move.weight) for move in pushed.transitions]
    (3, [0, 0, 3])
    """
    ring = machine.semiring
    ring.require("pushing divides weights", "has_division", "is_real")
    if not machine.is_wfa:
        raise InputError(
            "pushing is for WFAs: what remains of a VPA's weight depends on its whole stack; "
            "`Predictor` normalises a VPA, and `cut` makes a WFA of it"
        )
    machine, meter = trim(machine, budget=budget), Budget(budget, "pushing", "steps")
    meter.spent, index = -4 * len(machine.transitions), machine.index
    rows = {i: {_END: machine.final.get(state, ring.zero)} for state, i in index.items()}
    for source, _, target, weight, _ in machine.transitions:
        row = rows[index[source]]
        row[index[target]] = ring.add(row.get(index[target], ring.zero), weight)
    system = LinearSystem(rows, ring)
    for pivot, fill in system.pivots():
        meter.spend(1 + fill)
        if not system.eliminate(pivot):
            raise InputError(
                f"the weights of the loops at state {machine.states[pivot]!r} have no sum, "
                "so there is nothing to push"
            )
        pay_for(rows[pivot][_END], ring, meter)
    totals = {machine.states[i]: rows[i][_END] for i in system.substitute()}
    for state, total in totals.items():
        if ring.is_zero(total):
            raise InputError(f"the weights of the runs from state {state!r} cancel, and add to 0")
    return _reweighted(machine, totals)


def normalised(machine: Machine, budget: Budget) -> Machine:
    """A trim deterministic WFA, reweighted so that each state's first word weighs one (Eisner
    2003). States whose futures are proportional then have equal moves, and no sum need exist."""
    ring, arriving = machine.semiring, defaultdict(list)
    for move in machine.transitions:
        arriving[move.target].append(move)
    distances, queue = dict.fromkeys(machine.final, 0), deque(machine.final)
    first: dict[str, Transition] = {}
    potentials = dict(machine.final)
    while queue:
        if (state := queue.popleft()) in first:
            weight = ring.multiply(first[state].weight, potentials[first[state].target])
            potentials[state] = pay_for(weight, ring, budget)
        for move in arriving[state]:
            if move.source not in distances:
                distances[move.source], first[move.source] = distances[state] + 1, move
                queue.append(move.source)
            elif distances[move.source] > distances[state]:
                first[move.source] = min(first[move.source], move, key=lambda m: m.symbol)
    return _reweighted(machine, potentials)


def _reweighted(machine: Machine, potentials: Mapping[str, Weight]) -> Machine:
    times, over = machine.semiring.multiply, machine.semiring.divide
    return machine.replace(
        initial={q: times(weight, potentials[q]) for q, weight in machine.initial.items()},
        final={q: over(weight, potentials[q]) for q, weight in machine.final.items()},
        transitions=(
            (p, symbol, q, over(times(weight, potentials[q]), potentials[p]))
            for p, symbol, q, weight, _ in machine.transitions
        ),
    )


class Residuals(Construction):
    """The weighted subset construction (Mohri 1997), over summaries so that it serves VPAs too.

    A state is the `Forward` cells up to a factor, which the move into it carries.
    """

    def __init__(self, machine: Machine, budget: Budget) -> None:
        super().__init__(machine.alphabet, machine.semiring, budget)
        self._forward = Forward(machine, machine.semiring, budget=budget)
        self._states: Numbering[frozenset[tuple[Summary, Weight]]] = Numbering()

    def _factored(self, cells: Cells[Weight]) -> Iterator[tuple[int, Weight]]:
        """The state for these cells and their factor, unless they are all zero."""
        ring = self.semiring
        if cells := {cell: weight for cell, weight in cells.items() if not ring.is_zero(weight)}:
            self.budget.spend(6 * len(cells))
            factor = ring.sum(cells.values()) if ring.is_ordered else cells[min(cells, key=repr)]
            rest = (
                (c, pay_for(ring.divide(w, factor), ring, self.budget)) for c, w in cells.items()
            )
            yield self._states[frozenset(rest)], factor

    def _position(self, state: int) -> Position[Weight]:
        return Position(dict(self._states.things[state]), {})

    def starts(self) -> Iterator[tuple[Label, Weight]]:
        return self._factored(self._forward.start(self.semiring).cells)

    def ending(self, state: Label) -> Weight | None:
        total = self._forward.total(self._position(state), self.semiring)
        return None if self.semiring.is_zero(total) else total

    def make(self, state: Label, top: Label) -> Iterator[Move]:
        forward, here = self._forward, self._position(state)
        if top is None:
            after = forward.onward(here)
        else:
            called = forward.step(self._position(top[0]), top[1])
            after = forward.back(called._replace(cells=here.cells)) if called else {}
        for symbol in sorted(after):
            stack = (state, symbol) if self.alphabet.kind(symbol) is Kind.CALL else top
            for target, factor in self._factored(after[symbol].cells):
                yield state, symbol, target, factor, stack
