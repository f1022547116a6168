import math
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, strategies as st

from onps.automata import InputError
from onps.formal.information import BIT, LogNumber, log

positive = st.fractions(Fraction(1, 10**6), 10**6, max_denominator=10**6)
huge = st.integers(1, 10**40)


@given(positive, positive, st.integers(1, 9), st.integers(1, 9))
def test_order_agrees_with_integer_powers(x, y, m, n):
    assert (m * log(x) - n * log(y)).sign() == (x**m > y**n) - (x**m < y**n)
    assert float(log(x)) == pytest.approx(math.log(x), abs=1e-14)


@given(huge, huge, huge)
def test_products_cancel_without_being_factored(a, b, c):
    left, right = log(a * b) + log(c), log(a) + log(b * c)
    assert left == right
    assert hash(left) == hash(right)
    assert repr(left - right) == "0"
    assert log(a * b * c + 1) > left


def test_a_composite_cofactor_is_not_taken_for_a_prime():
    assert log(1_000_003 * 1_000_033 * 2**70) == log(1_000_003) + log(1_000_033) + 70 * BIT
    prime = 2**89 - 1
    assert log(prime**2) / log(prime) == pytest.approx(2)
    assert log(prime**2) == 2 * log(prime)


def test_differences_far_below_a_float_have_a_sign_and_a_value():
    tiny = Fraction(1, 10**60)
    assert 0 < log(1 + tiny) < tiny
    assert float(tiny - log(1 + tiny)) == pytest.approx(5e-121, rel=1e-12, abs=0)


def test_plain_numbers_are_nats():
    assert BIT != 1 and BIT.bits == 1 and math.log(2) != BIT
    assert LogNumber("1/2") == 0.5 and hash(LogNumber("1/2")) == hash(0.5)
    assert -math.inf < BIT < math.inf
    assert abs(1 - log(3)) == log(3) - 1


def test_quotients():
    assert log(9) / log(27) == Fraction(2, 3)
    assert log(3) / BIT == pytest.approx(math.log2(3))
    assert log(9) / 2 == log(3)
    with pytest.raises(ZeroDivisionError):
        BIT / log(1)


def test_sympy_takes_them():
    assert sympy.sympify(log("3/4") + 1) == 1 + sympy.log(3) - 2 * sympy.log(2)


@pytest.mark.parametrize("value", [0, -1, math.nan, math.inf, "x", "1/0", None])
def test_bad_arguments(value):
    with pytest.raises(InputError, match="the argument of log must be"):
        log(value)
