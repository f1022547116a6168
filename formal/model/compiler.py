"""From an ONPS to a weighted VPA over canonical symbols (claims 6.3 and 6.3a).

A state is a `View`, which is an orbit of the ONPS's states less the stack, and a stack symbol is a
`Caller`. Only those that some history reaches are built.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.automaton import Move
from onps.automata.core.construction import Construction
from onps.automata.core.machine import Machine
from onps.automata.core.naming import Numbering
from onps.automata.core.reach import Reach
from onps.automata.reading import DocumentReading
from onps.automata.weights import Weight
from onps.automata.words import Alphabet, Kind, spell
from onps.formal.model.declaration import ONPS
from onps.formal.model.views import Caller, View
from onps.formal.orbits import count_orbits, orbit_bound
from onps.formal.registers import NO_SLOT, POLICIES, CanonicalSymbol, Code, discipline


class StateBounds(NamedTuple):
    """Bounds on the states of a compiled ONPS."""

    manuscript: int
    """|Q| |Z| N with the manuscript's bound for N, and Q as it is declared: see claim 6.3a."""
    orbits: int
    """|Q| |Z| N with N exact: it holds if eviction is by slot number and no frame is read."""
    corrected: int | float
    """`orbits`, times B! eviction orders and (frames + 1) 2^B top frames where they are kept.

    It is `math.inf` for a discipline of your own, which may keep more than an order.
    """


@dataclass(frozen=True)
class Compilation:
    """A compiled ONPS. Run `machine` on the canonical trace of a history."""

    machine: Machine
    views: Mapping[str, View] = field(repr=False)
    """What each state of the machine stands for."""
    bounds: StateBounds


def compile_onps(model: ONPS, budget: int = DEFAULT_BUDGET) -> Compilation:
    """The deterministic weighted VPA that gives each canonical trace its histories' weight.

    The rule is asked once for each reachable state and symbol, and for each caller that can be
    on top there. The budget counts states, transitions and the steps of the search.
    """
    automaton = NameFree(model, Budget(budget, "compiling the ONPS"))
    machine = automaton.build()
    views = {str(number): view for number, view in enumerate(automaton.views)}
    return Compilation(machine, views, state_bounds(model))


def state_bounds(model: ONPS) -> StateBounds:
    """The bounds of claims 6.3 and 6.3a."""
    sizes = model.slots, max(len(model.types), 1), len(model.attributes)
    control = len(model.controls) * len(model.coordinates)
    exact = control * count_orbits(*sizes, distinct=True)
    policy = discipline(model.policy)
    orders = 1 if policy is POLICIES["first"] else math.factorial(model.slots)
    pointers = 2**model.slots if model.pins else 1
    tops = (len(model.frames) + 1) * pointers if model.reads_frame else 1
    corrected = exact * orders * tops if policy in POLICIES.values() else math.inf
    return StateBounds(control * orbit_bound(*sizes), exact, corrected)


def alphabet_of(model: ONPS, meter: Budget) -> Alphabet:
    """Its canonical symbols, with the reading by which histories become those."""
    places = [(code, slot) for slot in range(model.slots) for code in (Code.NEW, Code.EQ)]
    places.append((Code.OVERFLOW, NO_SLOT))
    meter.spend(len(places) * len(model.types) * len(model.attributes) * (1 + model.pins))
    names = (
        str(CanonicalSymbol(code, slot, type, attributes, pin))
        for code, slot in places
        for type in model.types
        for attributes in model.attributes
        for pin in (False, True)[: 1 + model.pins]
    )
    rule = discipline(model.policy)
    policy = next((name for name in POLICIES if POLICIES[name] is rule), type(rule).__qualname__)
    return Alphabet(
        (spell(Kind.CALL, label) for label in model.labels),
        (spell(Kind.RETURN, label) for label in model.labels),
        [*(spell(Kind.INTERNAL, label) for label in model.symbols), *names],
        reading=DocumentReading(slots=model.slots, policy=policy),
    )


class NameFree(Construction):
    """An ONPS as an automaton on canonical symbols, made on demand.

    Views and callers are numbered as they are met, so that algorithms hash integers.
    """

    spell: Callable[[CanonicalSymbol], str] = str

    def __init__(self, model: ONPS, meter: Budget) -> None:
        super().__init__(alphabet_of(model, meter), model.semiring, meter)
        self.model, self.views, self.callers = (
            model,
            Numbering([model.initial]),
            Numbering[Caller](),
        )

    def starts(self) -> list[tuple[int, Weight]]:
        return [(0, self.semiring.one)]

    def outermost(self) -> list[int]:
        return list(Reach(self, self.budget))

    def leaving(self, state: int, top: int | None = None) -> Sequence[Move]:
        """With many slots a move takes more time and room, and so more of the budget."""
        before = self.budget.spent
        moves = super().leaving(state, top)
        self.budget.spend((self.budget.spent - before) * (self.model.slots // 8) * 2)
        return moves

    def ending(self, state: int) -> Weight | None:
        return self.model.exact(self.model.final(self.views.things[state])) or None

    def make(self, state: int, top: int | None) -> Iterator[Move]:
        view = self.views.things[state]
        if top is None:
            moves = self.model.onward_moves(view)
        else:
            moves = filter(None, [self.model.return_move(view, self.callers.things[top])])
        for symbol, weight, target, pushed in moves:
            stack = top if pushed is None else self.callers[pushed]
            yield state, self.spell(symbol), self.views[target], weight, stack
