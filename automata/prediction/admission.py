"""Which machines a question can be asked of, and why the others are refused."""

from itertools import chain

from onps.automata.errors import InputError
from onps.automata.fitted import FittedModel
from onps.automata.machine import Machine
from onps.automata.prediction.compact import CompactGrammar
from onps.automata.prediction.cursor import ExplicitGrammar
from onps.automata.weights import BOOLEAN, TROPICAL, RationalFunctions

AnyGrammar = ExplicitGrammar | CompactGrammar


def require_order(machine: Machine) -> None:
    """Refuse a machine whose runs can cancel or cannot be compared."""
    ring = machine.semiring
    if isinstance(ring, RationalFunctions):
        raise InputError(
            "prediction needs non-negative numbers, and symbolic weights have no sign or size; "
            "give the parameters values first"
        )
    if not ring.has_logarithm:
        raise InputError(f"prediction needs non-negative numbers, and {ring.name} has no order")
    if ring in (BOOLEAN, TROPICAL) or isinstance(machine, FittedModel):
        return
    negative = chain(
        (f"the initial weight of {state!r}" for state, w in machine.initial.items() if w < 0),
        (f"the final weight of {state!r}" for state, w in machine.final.items() if w < 0),
        (
            f"the weight from {move.source!r} on {move.symbol!r} to {move.target!r}"
            for move in machine.transitions
            if move.weight < 0
        ),
    )
    if place := next(negative, None):
        raise InputError(f"prediction needs non-negative weights, and {place} is negative")


def grammar_of_runs(machine: Machine, budget: int) -> AnyGrammar:
    """A grammar in which the heaviest derivation of a word weighs what its heaviest run does."""
    require_order(machine)
    if isinstance(machine, FittedModel):
        return CompactGrammar(machine, budget, greatest=True)
    return ExplicitGrammar(machine, budget)


def grammar_of_words(machine: Machine, budget: int) -> AnyGrammar:
    """A grammar in which the derivations of a word add up to its weight.

    A Boolean machine gives each word that it accepts the weight 1, so it is determinised.
    """
    require_order(machine)
    if machine.semiring == TROPICAL:
        raise InputError(
            "tropical costs are minimised over runs, not added, so they give no distribution; "
            "the allowed symbols and the best run are defined"
        )
    if machine.semiring == BOOLEAN and not machine.is_deterministic:
        from onps.automata.operations import determinise

        machine = determinise(machine, budget=budget)
    if isinstance(machine, FittedModel):
        return CompactGrammar(machine, budget)
    return ExplicitGrammar(machine, budget)
