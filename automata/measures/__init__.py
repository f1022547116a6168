"""Numbers and formulas that describe all of a machine's words at once."""

from onps.automata.measures.distances import Distance, distance
from onps.automata.measures.expectations import Expectations, expect
from onps.automata.measures.generating import Series, series

__all__ = ["Distance", "Expectations", "Series", "distance", "expect", "series"]
