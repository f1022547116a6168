"""New machines from old, and the questions that are settled by searching them."""

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.constructions.languages import (
    complement,
    determinise,
    difference,
    inclusion_witness,
    intersection,
    language_difference,
    shortest_word,
    support,
)
from onps.automata.constructions.lengths import length_sums
from onps.automata.constructions.products import product
from onps.automata.constructions.rational import add, concatenate, reverse, scale, star
from onps.automata.constructions.reweighting import push
from onps.automata.constructions.trimming import trim
from onps.automata.core.machine import Machine, takes_declarations
from onps.automata.errors import InputError
from onps.automata.programs import Program

__all__ = [
    "add",
    "complement",
    "concatenate",
    "determinise",
    "difference",
    "inclusion_witness",
    "intersection",
    "language_difference",
    "length_sums",
    "nonzero_word",
    "product",
    "push",
    "reverse",
    "scale",
    "shortest_word",
    "star",
    "support",
    "trim",
]


@takes_declarations
def nonzero_word(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Program | None:
    """Some word of non-zero weight, or None if the machine is empty, even if runs cancel.

    It is the `shortest_word` wherever that can be had. Otherwise the weights must lie in an exact
    field, and the machine is tested for equivalence with zero, whose witness may be longer.

    >>> from onps.automata import dyck
    >>> nonzero_word(dyck(2) - dyck(1)).word()
    ('c2', 'r2')
    """
    try:
        return shortest_word(machine, budget=budget)
    except InputError:
        if not machine.semiring.is_field:
            raise
    from onps.automata.algebra.equivalence import differs_from_zero

    return differs_from_zero(machine, budget)
