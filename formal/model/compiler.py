"""From an ONPS to a weighted VPA over canonical symbols (claims 6.3 and 6.3a).

A state is a `View`, which is an orbit of the ONPS's states less the stack, and a stack symbol is a
`Caller`. Only those that some history reaches are built.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.core.machine import Machine
from onps.automata.constructions.products import Construction
from onps.automata.weights import RATIONAL
from onps.automata.words import Alphabet, Kind, spell
from onps.formal.model.declaration import ONPS
from onps.formal.model.views import Caller, View
from onps.formal.orbits import count_orbits, orbit_bound
from onps.formal.registers import NO_SLOT, POLICIES, CanonicalSymbol, Code, discipline


class StateBounds(NamedTuple):
    """Bounds on the states of a compiled ONPS."""

    manuscript: int
    """|Q| |Z| N with the manuscript's bound for N. It leaves out what claim 6.3a adds."""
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
    views: Mapping[str, View]
    """What each state of the machine stands for."""
    bounds: StateBounds


def compile_onps(model: ONPS, budget: int = DEFAULT_BUDGET) -> Compilation:
    """The deterministic weighted VPA that gives each canonical trace its histories' weight.

    The rule is asked once for each reachable state and symbol, and for each caller that can be
    on top there. The budget counts states, transitions and the pairs of states that are searched.
    """
    meter = Budget(budget, "compiling the ONPS")
    alphabet = _alphabet(model, meter)
    compiler = _Compiler(model, meter)
    machine = compiler.build(alphabet, RATIONAL)
    views = {str(number): view for number, view in enumerate(compiler.views)}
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


def _alphabet(model: ONPS, meter: Budget) -> Alphabet:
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
    return Alphabet(
        (spell(Kind.CALL, label) for label in model.labels),
        (spell(Kind.RETURN, label) for label in model.labels),
        [*(spell(Kind.INTERNAL, label) for label in model.symbols), *names],
    )


class _Compiler(Construction):
    """Views and callers are numbered as they are met, so that the search hashes integers."""

    def __init__(self, model: ONPS, meter: Budget) -> None:
        super().__init__(meter)
        self.model = model
        self.views = [model.initial]
        self.callers: list[Caller] = []
        self._numbers: dict[View | Caller, int] = {model.initial: 0}

    def initial(self) -> list[tuple[int, int]]:
        return [(0, 1)]

    def final(self, state: int) -> Fraction:
        return RATIONAL(self.model.final(self.views[state]))

    def make(self, state: int, top: Any) -> Iterator[tuple[int, str, int, Fraction, int | None]]:
        view = self.views[state]
        if top is None:
            moves = self.model.onward_moves(view)
        else:
            moves = filter(None, [self.model.return_move(view, self.callers[top])])
        for symbol, weight, target, pushed in moves:
            stack = top if pushed is None else self._number(pushed, self.callers)
            yield state, str(symbol), self._number(target, self.views), weight, stack

    def _number(self, thing: View | Caller, known: list[Any]) -> int:
        if (number := self._numbers.get(thing)) is None:
            number = self._numbers[thing] = len(known)
            known.append(thing)
        return number
