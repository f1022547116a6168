"""Which machines a question can be asked of, and why the others are refused."""

from itertools import chain

from onps.automata.constructions.languages import determinise
from onps.automata.core.machine import Machine
from onps.automata.errors import InputError
from onps.automata.prediction.grammar import Grammar


def is_signed(machine: Machine) -> bool:
    """Whether the weights are real numbers, and some are negative."""
    return machine.semiring.is_real and not machine.is_positive


def require_positive(machine: Machine) -> None:
    """Refuse a machine whose runs can cancel."""
    if machine.is_positive:
        return
    ring = machine.semiring
    refusal = f"prediction needs non-negative numbers, and {ring.name} weights have no order"
    hint = "; give the parameters values first" * ("parameters" in ring.header)
    ring.require(refusal + hint, "is_real", "is_positive")
    places = chain(
        ((f"the initial weight of {state!r}", w) for state, w in machine.initial.items()),
        ((f"the final weight of {state!r}", w) for state, w in machine.final.items()),
        ((f"the weight from {p!r} on {a!r} to {q!r}", w) for p, a, q, w, _ in machine.transitions),
    )
    place = next(place for place, weight in places if ring.number(weight) <= 0)
    raise InputError(f"this question needs non-negative weights, and {place} is negative")


def grammar_of_words(machine: Machine, budget: int, *, on_demand: bool = False) -> Grammar:
    """A grammar in which the derivations of a word add up to its weight, as a number.

    A Boolean machine gives each word that it accepts the weight 1, so it is determinised.
    """
    require_positive(machine)
    ring = machine.semiring
    if ring.is_idempotent and not ring.is_boolean:
        raise InputError(
            f"{ring.name} weights keep the best run and add none (is_idempotent), so they give no "
            "distribution; the allowed symbols and the best run are defined"
        )
    ring.require("a distribution needs weights that are numbers", "is_real")
    if ring.is_boolean and not machine.is_deterministic:
        machine = determinise(machine, budget=budget)
    return machine.inside_grammar(budget, on_demand=on_demand)
