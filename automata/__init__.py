"""Weighted finite and visibly pushdown automata."""

from onps.automata.builders import cut, dyck
from onps.automata.errors import InputError, LimitError, OnpsError, UndecidedError
from onps.automata.formats import load, save
from onps.automata.core.machine import Machine
from onps.automata.core.transitions import Transition
from onps.automata.weights import semiring
from onps.automata.words import Alphabet, Kind

__all__ = [
    "Alphabet",
    "InputError",
    "Kind",
    "LimitError",
    "Machine",
    "OnpsError",
    "Transition",
    "UndecidedError",
    "cut",
    "dyck",
    "load",
    "save",
    "semiring",
]
