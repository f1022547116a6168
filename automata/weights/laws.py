"""A test of a semiring of your own: its laws, and each property that it declares."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

from onps.automata.extras import import_extra
from onps.automata.weights.base import Semiring, Weight
from onps.automata.weights.declaration import semiring


def check_laws(
    weights: str | Semiring, values: Any, *, tolerance: float = 0, examples: int = 200
) -> None:
    """Raises `AssertionError` with a law that fails, and the simplest elements on which it does.

    `values` is a list or a Hypothesis strategy of things that the semiring reads. With a
    `tolerance`, weights count as equal if their logs are that close. It needs the extra
    `hypothesis`.

    >>> check_laws("viterbi", ["1/2", "2/3", 3])
    """
    ring = semiring(weights)
    hypothesis, st = (
        import_extra(m, "hypothesis") for m in ("hypothesis", "hypothesis.strategies")
    )
    given = st.sampled_from([*values]) if isinstance(values, Iterable) else values
    elements = st.sampled_from([ring.zero, ring.one]) | given.map(ring)

    def test(a: Weight, b: Weight, c: Weight) -> None:
        for law, holds in _laws(ring, a, b, c, tolerance):
            if not holds:
                raise AssertionError(f"{ring.name} weights break {law}, at {a=}, {b=}, {c=}")

    settings = hypothesis.settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
    )
    settings(hypothesis.given(elements, elements, elements)(test))()


def _laws(
    ring: Semiring[Any], a: Any, b: Any, c: Any, tolerance: float
) -> Iterator[tuple[str, bool]]:
    add, times, zero, one, log = ring.add, ring.multiply, ring.zero, ring.one, ring.signed_log

    def close(x: tuple[int, float], y: tuple[int, float]) -> bool:
        return x[0] == y[0] and math.isclose(x[1], y[1], abs_tol=tolerance or 1e-9)

    def same(x: Any, y: Any) -> bool:
        return bool(x == y) or (tolerance > 0 and close(log(x), log(y)))

    for sign, join, unit in (("+", add, zero), ("×", times, one)):
        yield f"the identity of {sign}", same(join(a, unit), a)
        yield f"commutativity of {sign}", same(join(a, b), join(b, a))
        yield f"associativity of {sign}", same(join(join(a, b), c), join(a, join(b, c)))
    yield "distributivity", same(times(a, add(b, c)), add(times(a, b), times(a, c)))
    yield "a × 0 = 0", ring.is_zero(times(a, zero)) and ring.is_zero(a) == (a == zero)
    yield "reading an element as itself", ring(a) == a and hash(ring(a)) == hash(a)
    yield "power", same(ring.power(a, 3), times(a, times(a, a)))
    if (star := ring.star(a)) is not None:
        yield "star", same(star, add(one, times(a, star)))
    if ring.is_field:
        operators = a + b == add(a, b) and a * b == times(a, b) and a - a == zero
        yield "is_field", operators and (a == zero or a * (one / a) == one)
    if ring.has_division and b != zero:
        yield "has_division", times(b, ring.divide(a, b)) == a == ring.divide(times(a, b), b)
    if ring.is_ordered:
        yield "is_ordered", add(a, b) == min(a, b, key=ring.order)
    if ring.is_boolean:
        yield "is_boolean", ring.is_idempotent and a in (zero, one)
    if ring.is_positive:
        yield "is_positive", zero in (a, b) or zero not in (add(a, b), times(a, b))
    if ring.has_logarithm:
        (s, x), (t, y) = log(a), log(b)
        yield "has_logarithm", close(log(times(a, b)), (s * t, x + y))
        yield "has_logarithm", not ring.is_ordered or log(add(a, b))[1] == max(x, y)
    if ring.is_real:
        p, q = Fraction(ring.number(a)), Fraction(ring.number(b))
        total = ring.from_number(max(p, q) if ring.is_idempotent else p + q)
        yield "is_real", same(add(a, b), total) and same(times(a, b), ring.from_number(p * q))
