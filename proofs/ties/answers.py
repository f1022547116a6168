"""What the functions on machines answer for a declaration, against its definition (claim 6.3)."""

from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any
from unittest.mock import patch

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.forward import sum_of_runs
from onps.automata.core.machine import Machine
from onps.automata.prediction import mass, sample
from onps.formal.events import Event, name
from onps.formal.model import ONPS, Step, View, questions
from onps.formal.registers import CanonicalSymbol, Discipline, canonicalize
from onps.proofs.ties import agree, meets_a_limit


def _repeats(view: View, symbol: CanonicalSymbol) -> Step | None:
    """Allows one name, any number of times."""
    return Step("1/4") if symbol.code == "eq" or not view.slots else None


def masses() -> str:
    for slots in (1, 40):  # the bound on the states of the second is vast, and it reaches two
        model: Any = ONPS(rule=_repeats, slots=slots, types=["t"], pins=False)
        agree(mass(model).exact, Fraction(4, 3), f"the mass at B = {slots}")
        (drawn,) = sample(model, length=3, seed=0)
        agree(model.weight(drawn), Fraction(1, 64), f"the weight of a sample at B = {slots}")
    with patch.object(questions, "_FOR_THE_VAST", 1):  # it applies if no budget is given
        meets_a_limit(partial(mass, model), "a vast declaration")
        for found in mass(model, budget=DEFAULT_BUDGET), mass(replace(model, slots=1)):
            agree(found.exact, Fraction(4, 3), "a mass to which that budget does not apply")
    return "a geometric series, for B = 1 and 40"


def scores() -> str:
    """`onps.score` is in a layer that this one cannot import, so a plain one stands in for it."""

    def score(machine: Any, inputs: list[Any], executor: object = None) -> list[object]:
        """It spells histories with the declaration's registers, and takes words as they are."""
        agree(isinstance(machine, Machine), model.slots == 2, "that the whole machine is built")
        words = (
            [*map(str, canonicalize(each, model.slots))] if isinstance(each[0], Event) else each
            for each in inputs
        )
        return [machine.semiring.lower(sum_of_runs(machine, word)) for word in words]

    class MostRecentlyUsed(Discipline):
        def eviction_key(self, ops: Any, registers: Any, slot: Any) -> Any:
            return -registers.ranks[slot]

    small = ONPS(rule=lambda _, symbol: Step(1 + (symbol.code == "eq")), slots=2, types=["t"])
    history = [name(who, "t") for who in "abcaa"]
    own = replace(small, policy=MostRecentlyUsed())
    for model, expected in ((small, 2), (replace(small, slots=12), 4), (own, 4)):
        found = model.answer(score, {"machine": model, "inputs": [history]})
        agree(found, [expected], f"the score of a history in {model}")
    return "a machine that is built, one that is too large, and another discipline"
