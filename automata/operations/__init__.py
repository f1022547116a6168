"""New machines from old, and the questions that are settled by searching them."""

from onps.automata.operations.rational import add, reverse, scale
from onps.automata.operations.trimming import trim

__all__ = ["add", "reverse", "scale", "trim"]
