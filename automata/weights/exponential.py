"""Sums of e^−c with the costs c kept exactly: the log semiring, with nothing rounded."""

from collections import Counter
from collections.abc import Iterable
from fractions import Fraction

from onps.automata.errors import LimitError, UndecidedError
from onps.automata.weights.base import Semiring
from onps.automata.weights.real import RATIONAL

MAX_EXPONENTIALS = 1_000
"""The most distinct costs in one sum."""

Terms = frozenset[tuple[Fraction, int]]


class Exponentials(Semiring[Terms]):
    """An element holds each cost, with the number of times that its e^−c is added.

    Powers of e with distinct rational exponents are linearly independent (Lindemann), so two
    elements are equal exactly if they stand for one number. A number is read as a cost.

    >>> ring = EXPONENTIALS
    >>> ring.format(ring.multiply(ring.add(ring("0.1"), ring("0.1")), ring("0.2")))
    '2*exp(-3/10)'
    """

    name = "exact log"
    is_positive = True
    zero: Terms = frozenset()
    one: Terms = frozenset({(Fraction(0), 1)})

    def __call__(self, value: object) -> Terms:
        return value if isinstance(value, frozenset) else frozenset({(RATIONAL(value), 1)})

    def add(self, left: Terms, right: Terms) -> Terms:
        return _collected((*left, *right))

    def multiply(self, left: Terms, right: Terms) -> Terms:
        return _collected((c + d, m * n) for c, m in left for d, n in right)

    def star(self, value: Terms) -> Terms:
        if value:
            raise UndecidedError(
                "an epsilon cycle adds up endless costs, which are not kept exactly"
            )
        return self.one

    def format(self, value: Terms) -> str:
        return " + ".join(f"{times}*exp({-cost})" for cost, times in sorted(value)) or "0"


def _collected(terms: Iterable[tuple[Fraction, int]]) -> Terms:
    total: Counter[Fraction] = Counter()
    for cost, times in terms:
        total[cost] += times
        if len(total) > MAX_EXPONENTIALS:
            raise LimitError(f"a weight sums more than the limit of {MAX_EXPONENTIALS:,} costs")
    return frozenset(total.items())


EXPONENTIALS = Exponentials()
