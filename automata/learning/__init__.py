"""Machines from black boxes: exactly from queries, and approximately from floats."""

from onps.automata.learning.queries import Learned, learn
from onps.automata.learning.spectral import Approximation, learn_spectral

__all__ = ["Approximation", "Learned", "learn", "learn_spectral"]
