"""Holographic memory as a predictor: its variants, its learnt codes, and tasks that test them."""

from onps.empirical.memory.comparison import Comparison, compare
from onps.empirical.memory.memory import VARIANTS, Design, Memory
from onps.empirical.memory.predictor import Holographic, dimension_curves

__all__ = [
    "VARIANTS",
    "Comparison",
    "Design",
    "Holographic",
    "Memory",
    "compare",
    "dimension_curves",
]
