"""B registers that turn names into a finite code. The Numba twin is in `.compiled`."""

from onps.formal.registers.canonicalizer import (
    Canonicalizer,
    Frame,
    Snapshot,
    canonicalize,
    name_moves,
)
from onps.formal.registers.interface import Choice, Operations, Values
from onps.formal.registers.step import (
    ORDERS,
    POLICIES,
    Discipline,
    Mention,
    Registers,
    discipline,
)
from onps.formal.registers.symbols import NO_SLOT, CanonicalSymbol, Code

__all__ = [
    "NO_SLOT",
    "ORDERS",
    "POLICIES",
    "CanonicalSymbol",
    "Canonicalizer",
    "Choice",
    "Code",
    "Discipline",
    "Frame",
    "Mention",
    "Operations",
    "Registers",
    "Snapshot",
    "Values",
    "canonicalize",
    "discipline",
    "name_moves",
]
