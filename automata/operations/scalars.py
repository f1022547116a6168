"""The arithmetic on single weights that the constructions share."""

from fractions import Fraction

from onps.automata.errors import InputError
from onps.automata.machine import Machine
from onps.automata.weights import (
    BOOLEAN,
    FLOAT,
    RATIONAL,
    TROPICAL,
    RationalFunctions,
    Semiring,
    Weight,
)


def common_semiring(left: Machine, right: Machine) -> Semiring:
    """The semiring of two machines, which must be the same."""
    if left.semiring != right.semiring:
        first, second = (" ".join(map(str, m.semiring.header.values())) for m in (left, right))
        raise InputError(
            f"one machine has {first} weights and the other {second}; "
            "convert one of them with `over`"
        )
    return left.semiring


def times(ring: Semiring, *factors: Weight) -> Weight:
    """The product. Where floats would round it to zero or infinity, it is an error."""
    if ring.name == FLOAT.name:
        return FLOAT(RATIONAL.product(map(Fraction, factors)))
    return ring.product(factors)


def geometric_sum(ring: Semiring, ratio: Weight) -> Weight | None:
    """1 + x + x² + ..., or None where the series has no sum.

    For an x that depends on parameters it is 1/(1 − x), which is the sum wherever there is one.

    >>> geometric_sum(RATIONAL, Fraction(1, 3)), geometric_sum(RATIONAL, Fraction(-1))
    (Fraction(3, 2), None)
    """
    if ring.is_zero(ratio) or ring == BOOLEAN:
        return ring.one
    if ring == TROPICAL:
        return ring.one if ratio >= 0 else None
    if isinstance(ring, RationalFunctions):
        text = ring.format(ratio)
        converges = any(name in text for name in ring.parameters) or abs(RATIONAL(text)) < 1
    else:
        converges = ring in (RATIONAL, FLOAT) and abs(ratio) < 1
    return ring.one / (ring.one - ratio) if converges else None
