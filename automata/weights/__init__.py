"""The semirings in which machines take their weights.

FLINT is imported where it is first used, since fitting and scoring documents do without it.
"""

from onps.automata.weights.base import Field, Semiring, Weight
from onps.automata.weights.declaration import semiring
from onps.automata.weights.expectation import EXPECTATION
from onps.automata.weights.finite import ExtensionField, FiniteField, PrimeField
from onps.automata.weights.laws import check_laws
from onps.automata.weights.polynomial import POLYNOMIAL
from onps.automata.weights.real import BOOLEAN, FLOAT, LOG, RATIONAL, TROPICAL, VITERBI
from onps.automata.weights.symbolic import RationalFunctions

__all__ = [
    "BOOLEAN",
    "EXPECTATION",
    "FLOAT",
    "LOG",
    "POLYNOMIAL",
    "RATIONAL",
    "TROPICAL",
    "VITERBI",
    "ExtensionField",
    "Field",
    "FiniteField",
    "PrimeField",
    "RationalFunctions",
    "Semiring",
    "Weight",
    "check_laws",
    "semiring",
]
