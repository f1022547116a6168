"""Probabilistic VPAs that are learned by counting, and kept in space linear in what was seen."""

from onps.automata.fitted.contexts import State
from onps.automata.fitted.counts import Order
from onps.automata.fitted.model import FittedModel

__all__ = ["FittedModel", "Order", "State"]
