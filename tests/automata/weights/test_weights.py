import math
from fractions import Fraction

import pytest
import sympy
from hypothesis import given, strategies as st

from onps.automata import InputError, LimitError, OnpsError, semiring
from onps.automata.weights import BOOLEAN, FLOAT, RATIONAL, TROPICAL

SYMBOLIC = semiring("symbolic", parameters=["t", "u"])
GF9 = semiring("gf(3^2)", modulus="x^2 + 1")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.1", Fraction(1, 10)),
        (0.1, Fraction(1, 10)),
        (" -3 / 4 ", Fraction(-3, 4)),
        ("−.5", Fraction(-1, 2)),
        ("007", 7),
        ("-6/4", Fraction(-3, 2)),
        ("6/04", Fraction(3, 2)),
        (f"1/{10**19}", Fraction(1, 10**19)),
        ("1e-300", Fraction(1, 10**300)),
        ("-2^2", -4),
        ("2**(-2)", Fraction(1, 4)),
        ("1 - 2 - 3", -4),
        ("8/4/2", 1),
        ("2*-3 + 1", -5),
        ("2(1 + 2)", 6),
        pytest.param("(" * 10_000 + "1" + ")" * 10_000, 1, id="deep"),
    ],
)
def test_rationals(text, value):
    assert RATIONAL(text) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "missing"),
        ("1/0", "divides by zero"),
        ("0^-1", "divides by zero"),
        ("0,5", "unexpected ',' at character 2"),
        ("1 2", "unexpected '2'"),
        ("(1", "never closed"),
        ("1)", r"unexpected '\)'"),
        ("2^3^2", "one integer"),
        ("2^0.5", "one integer"),
        ("1/2t", "ambiguous"),
        ("__import__('os')", "unknown variable"),
    ],
)
def test_malformed_weights(text, message):
    for ring in (RATIONAL, SYMBOLIC):
        with pytest.raises(InputError, match=message):
            ring(text)


@pytest.mark.parametrize("text", ["1e999999999", "(9^9999)^9999", "t^99999999", "(1+t+u)^2000"])
def test_huge_weights_are_refused(text):
    with pytest.raises(LimitError, match="limit"):
        (SYMBOLIC if "t" in text else RATIONAL)(text)


@given(st.text("0123tux+-*/^(). e", max_size=12), st.sampled_from([RATIONAL, SYMBOLIC, GF9]))
def test_any_text_is_refused_or_reads_back(text, ring):
    try:
        value = ring(text)
    except OnpsError:
        return
    assert ring(ring.format(value)) == value


def test_numbers_past_pythons_digit_limit_read_back():
    value = Fraction(3**20_000, 2**20_000)
    assert RATIONAL(RATIONAL.format(value)) == value
    assert RATIONAL.signed_log(-value) == (-1, pytest.approx(20_000 * math.log(1.5), rel=1e-14))


def test_symbolic_weights_agree_with_sympy():
    t, u = sympy.symbols("t u")
    formula = t**2 / (1 - t) - u / 2
    assert sympy.cancel(SYMBOLIC("t^2/(1-t) - 0.5u").as_expr() - formula) == 0
    assert SYMBOLIC(formula) == SYMBOLIC("t**2/(1-t) - u/2")


def test_extension_field_agrees_with_galois():
    for left in GF9.galois.elements:
        assert GF9.to_integer(GF9(left)) == int(left)
        for right in GF9.galois.elements:
            assert GF9(left) * GF9(right) + GF9(right) == GF9(left * right + right)


def test_elements_of_another_field_are_refused():
    for ring, other in [("gf(5)", "gf(7)"), ("gf(2^2)", "gf(2^3)"), ("gf(5)", "gf(2^2)")]:
        with pytest.raises(InputError):
            semiring(ring)(semiring(other).one)


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"weights": "real"}, "unknown weights"),
        ({"weights": "gf(4)"}, "4 is not prime"),
        ({"weights": "gf(2^2)", "modulus": "x^2 + 1"}, "not irreducible"),
        ({"weights": "gf(2^2)", "modulus": "1/x"}, "no division"),
        ({"weights": "gf(2)", "modulus": "x"}, "modulus goes with"),
        ({"weights": "symbolic"}, "need parameters"),
        ({"weights": "symbolic", "parameters": ["t", "t"]}, "distinct"),
        ({"weights": "rational", "parameters": ["t"]}, "go with symbolic"),
    ],
)
def test_bad_declarations(header, message):
    with pytest.raises(InputError, match=message):
        semiring(**header)


def test_weights_outside_their_semiring():
    with pytest.raises(InputError, match="divides its denominator"):
        semiring("gf(5)")(Fraction(1, 5))
    with pytest.raises(InputError, match="Boolean"):
        BOOLEAN(2)
    with pytest.raises(LimitError, match="range of floats"):
        FLOAT("1e-400")
    assert TROPICAL("inf") == TROPICAL.zero


def test_any_white_space_may_stand_in_an_exponent():
    assert RATIONAL("3^(\x1c2\xa0)") == 9


def test_a_long_number_with_no_value_in_a_finite_field_is_refused():
    with pytest.raises(InputError, match="2 divides its denominator"):
        semiring("gf(2)")("1e-30010")


@pytest.mark.parametrize("text", ["4.9406564584124654e-324", "2.5e-324", "-1.7976931348623158e308"])
def test_whatever_rounds_to_a_float_is_one(text):
    assert FLOAT(text) == float(text)
