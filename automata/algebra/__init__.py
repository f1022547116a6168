"""Exact linear algebra of machines: Hankel blocks and ranks, equivalence and reduction."""

from onps.automata.algebra.blocks import HankelBlock, hankel_block
from onps.automata.algebra.certificates import is_about
from onps.automata.algebra.equivalence import Equivalence, equivalent
from onps.automata.algebra.inclusion import Inclusion, included
from onps.automata.algebra.loci import Drop, Locus
from onps.automata.algebra.ranks import Rank, lower_bounds, rank
from onps.automata.algebra.realisation import realise
from onps.automata.algebra.reduction import Reduction, reduce

__all__ = [
    "Drop",
    "Equivalence",
    "HankelBlock",
    "Inclusion",
    "Locus",
    "Rank",
    "Reduction",
    "equivalent",
    "hankel_block",
    "included",
    "is_about",
    "lower_bounds",
    "rank",
    "realise",
    "reduce",
]
