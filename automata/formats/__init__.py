"""Machine files: our own, and other tools'."""

import importlib
from typing import TYPE_CHECKING

from onps.automata.formats.storage import load, save

__all__ = ["from_aalpy", "from_pynini", "load", "save", "to_aalpy", "to_pynini"]

if TYPE_CHECKING:
    from onps.automata.formats.aalpy import from_aalpy, to_aalpy
    from onps.automata.formats.openfst import from_pynini, to_pynini
else:

    def __getattr__(name: str) -> object:
        """Import the converters on use, so that opening a file of our own stays quick."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = "aalpy" if name.endswith("aalpy") else "openfst"
        return getattr(importlib.import_module(f"{__name__}.{module}"), name)
