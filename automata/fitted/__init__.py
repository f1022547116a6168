"""Probabilistic VPAs that are learned by counting, and kept in space linear in what was seen."""

from onps.automata.fitted.model import FittedModel
from onps.automata.fitted.smoothing import State

__all__ = ["FittedModel", "State"]
