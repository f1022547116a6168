"""The loss of one forecast, and the distance between two."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, cast

from onps.automata.errors import InputError
from onps.formal.information.distributions import distribution_of, probability_of
from onps.formal.information.formulas import EXACT
from onps.formal.information.logarithms import LogNumber, Number, rational


def floor_of(alpha: Number) -> Fraction:
    exact = rational(alpha, "alpha")
    if not 0 < exact < 1:
        raise InputError(f"alpha must lie strictly between 0 and 1, and is {alpha}")
    return exact


def log_loss(probability: Number) -> LogNumber | float:
    """-log q, for the probability q that was given to what happened; `math.inf` at 0.

    >>> log_loss("1/8")
    3 log 2
    """
    exact = probability_of(probability)
    return cast(LogNumber, EXACT.log_loss(exact)) if exact else math.inf


def clipped_loss(probability: Number, alpha: Number) -> LogNumber:
    """-log max(q, α). It is improper: the true distribution need not minimise it (claim 7.1b).

    >>> [clipped_loss(q, "1/16").bits for q in ("1/2", "1/1024")]
    [1.0, 4.0]
    """
    return cast(LogNumber, EXACT.clipped_loss(probability_of(probability), floor_of(alpha)))


def loss_range(alpha: Number) -> LogNumber:
    """L = log(1/α), the largest clipped loss.

    >>> loss_range("1/16").bits
    4.0
    """
    return cast(LogNumber, EXACT.loss_range(floor_of(alpha)))


def total_variation(first: Mapping[Any, Number], second: Mapping[Any, Number]) -> Fraction:
    """Σ max(p(y) - q(y), 0), which is half of Σ |p(y) - q(y)|.

    >>> total_variation({"a": 0.75, "b": 0.25}, {"a": 1})
    Fraction(1, 4)
    """
    p, q = distribution_of(first), distribution_of(second)
    return Fraction(sum(EXACT.shortfall(p[outcome], q.get(outcome, 0)) for outcome in p))
