"""The semirings in which machines take their weights."""

from onps.automata.weights.base import Field, Semiring, Weight
from onps.automata.weights.declaration import semiring
from onps.automata.weights.finite import ExtensionField, FiniteField, PrimeField
from onps.automata.weights.real import BOOLEAN, FLOAT, RATIONAL, TROPICAL
from onps.automata.weights.symbolic import RationalFunctions

__all__ = [
    "BOOLEAN",
    "FLOAT",
    "RATIONAL",
    "TROPICAL",
    "ExtensionField",
    "Field",
    "FiniteField",
    "PrimeField",
    "RationalFunctions",
    "Semiring",
    "Weight",
    "semiring",
]
