"""Machine files: our own, and other tools'."""

from onps.automata.formats.storage import load, save

__all__ = ["load", "save"]
