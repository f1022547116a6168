"""Bounds on the clipped risk that a predictor with finite budgets adds to an oracle's.

Ω is the event that a budget overflows, and η = E[TV(p, q); not Ω] the expected total variation
between the oracle p and the predictor q outside it. The mean given not Ω is larger, so it may
stand in for η. The bounds are claims 7.1 and 7.1a.
"""

from fractions import Fraction
from typing import NamedTuple

from onps.formal.information.distributions import probability_of
from onps.formal.information.formulas import EXACT
from onps.formal.information.logarithms import LogNumber, Number
from onps.formal.information.losses import floor_of


class Envelopes(NamedTuple):
    """Three upper bounds on the excess risk. Each is L·P(Ω) plus a term for η."""

    lipschitz: LogNumber
    """With 2η/α: Theorem 7.1 of the manuscript."""
    any_law: LogNumber
    """With log(1 + η/α), whatever law the outcomes follow."""
    oracle_law: LogNumber
    """With η·L/(1 - α), if the outcomes follow the oracle and the history determines Ω."""


def envelopes(alpha: Number, *, overflow: Number = 0, eta: Number = 0) -> Envelopes:
    """The bounds for a floor α, a probability of overflow and a total variation η.

    >>> [f"{bound:.4g}" for bound in envelopes(1e-4, eta=0.01)]
    ['200', '4.615', '0.09211']
    >>> envelopes("1/16", overflow=0.02).lipschitz.bits
    0.08
    """
    floor, distance = floor_of(alpha), probability_of(eta, "eta")
    base = EXACT.overflow(floor, probability_of(overflow, "the probability of overflow"))
    return Envelopes(
        base + EXACT.lipschitz(floor, distance),
        base + EXACT.any_law(floor, distance),
        base + EXACT.oracle_law(floor, distance),
    )


def overflow_bound(*tails: Number) -> Fraction:
    """The union bound on P(Ω), from the probability that each budget overflows; at most 1.

    >>> overflow_bound(0.02, 0.01, 0.01)
    Fraction(1, 25)
    """
    return Fraction(min(1, EXACT.union(*(probability_of(tail, "a tail") for tail in tails))))
