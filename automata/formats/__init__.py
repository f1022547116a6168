"""Machine files: our own, and other tools'."""

from onps.automata.formats.aalpy import from_aalpy, to_aalpy
from onps.automata.formats.openfst import from_pynini, to_pynini
from onps.automata.formats.storage import load, save

__all__ = ["from_aalpy", "from_pynini", "load", "save", "to_aalpy", "to_pynini"]
