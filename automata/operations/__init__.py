"""New machines from old, and the questions that are settled by searching them."""

from onps.automata.operations.languages import (
    complement,
    determinise,
    difference,
    inclusion_witness,
    intersection,
    language_difference,
    nonzero_word,
    shortest_word,
    support,
)
from onps.automata.operations.lengths import length_sums
from onps.automata.operations.products import product
from onps.automata.operations.rational import add, concatenate, reverse, scale, star
from onps.automata.operations.trimming import trim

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
    "reverse",
    "scale",
    "shortest_word",
    "star",
    "support",
    "trim",
]
