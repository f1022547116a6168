"""The mass at the point where it begins to diverge, and a hair to either side."""

import math
from contextlib import suppress
from fractions import Fraction

import mpmath
import pytest
import sympy
from flint import arb, ctx, fmpq

from onps.automata import LimitError, Machine, UndecidedError
from onps.automata.budget import Budget
from onps.automata.inside import component, recognition, solver as inside
from onps.automata.inside.algebraic import Imprecise, NumberField, ball
from onps.automata.inside.fold import Fold
from onps.automata.inside.rules import ABSENT
from onps.automata.prediction import (
    Predictor,
    mass,
    sample,
)
from onps.automata.weights.real import to_flint as exact
from support.critical import backwards, dense_walk, solving

QUARTIC = "(x**4 + 4*x**3 + 2*x**2 + 1) / 4"  # x + (x² + 2x − 1)² / 4
TINY = Fraction(1, 10**30)


def close(value):
    return pytest.approx(float(value), rel=1e-15, abs=0)


def least_root(polynomial):
    """The least positive solution of x = polynomial, by SymPy's isolation of real roots."""
    difference = sympy.Poly(sympy.expand(f"{polynomial} - x"))
    intervals = difference.intervals(inf=0, eps=sympy.Rational(1, 10**20))
    return intervals[0][0][0] if intervals else math.inf


@pytest.mark.parametrize(
    "polynomial",
    [
        QUARTIC,
        "x + (x**3 + 2*x**2 + 3*x - 1)**2 / 6",
        "x + (x**5 + x**4 + 2*x**3 + 3*x**2 + 7*x - 2)**2 / 29",
    ],
)
@pytest.mark.parametrize("shift", ["0", "1/10**12", "-1/10**12", "1/10**90", "-1/10**90"])
def test_an_irrational_double_root(polynomial, shift):
    shifted = f"{polynomial} + {shift}"
    total = mass(solving(x=shifted))
    assert (float(total), total.exact) == (close(least_root(shifted)), None)


def test_a_rational_mass_from_irrational_parts_is_exact():
    assert mass(solving(z="x**2 + 2*x", x=QUARTIC)).exact == 1
    assert mass(solving(z="2*x + y", x=QUARTIC, y="1 + y**2/8")).exact == 2  # y = 4 − 2√2
    assert mass(solving(z="x**2 + 2*x + x/10**60", x=QUARTIC)).exact is None


def test_a_critical_component_with_irrational_weights():
    # With y = 4 − 2√2 and 3 + x = 2 + √2, the discriminant 1 − y (3 + x) / 4 is 0.
    def total(shift):
        return mass(solving(z=f"y + {shift} + (3 + x) * z**2 / 16", y="1 + y**2/8", x=QUARTIC))

    assert float(total(0)) == close(8 - 4 * sympy.sqrt(2))
    assert total("1/10**50").diverges
    below = mass(solving(z="y * (1 - 1/10**20) + (3 + x) * z**2 / 16", y="1 + y**2/8", x=QUARTIC))
    assert float(below) == close((8 - 4 * sympy.sqrt(2)) * (1 - sympy.Rational(1, 10**10)))


def stacked(levels, top):
    """x0 = √2 − 1, and x_k = x_{k−1} + (x0 + 2) x_k² / 2^(k+1) is critical at 2 x_{k−1}."""
    equations = {
        f"x{k}": f"x{k - 1} + (x + 2) * x{k}**2 / {2 ** (k + 1)}" for k in range(1, levels + 1)
    }
    return solving(z=top, x0="x", x=QUARTIC, **equations)


def test_stacked_critical_components_lose_nothing():
    loop = "1 + z * x8 * (x + 2) / 256"  # the loop weighs 1
    assert mass(stacked(8, loop)).diverges
    assert mass(stacked(8, f"{loop} * (1 - 1/10**40)")).exact == 10**40
    fold = "1 + z**2 * x8 * (x + 2) / 1024"
    assert mass(stacked(8, fold)).exact == 2
    assert mass(stacked(8, f"{fold} + 1/10**40")).diverges
    assert float(mass(stacked(8, f"{fold} - 1/10**20"))) == close(2 - 2e-10)


def coin(degree, loop=1):
    """p has the degree, and p + q = 1. The mass is 1 / (1 − loop)."""
    powers = " + ".join(f"p**{k}" for k in range(degree))
    p, q = f"(1 + p + p**{degree}) / 4", f"(1 + q + q * ({powers})) / 4"
    return solving(z=f"1 + z * (p + q) * {loop}", p=p, q=q)


def test_a_field_of_high_degree():
    assert mass(coin(12)).diverges
    assert float(mass(coin(12, 1 - TINY))) == close(1 / TINY)


def test_a_tower_of_fields():
    equations = {"p0": "1/3", "q0": "2/3"}
    for k in 1, 2, 3, 4:  # each p is a new square root, and each p + q is 1
        equations[f"p{k}"] = f"(p{k - 1} + p{k}**2) / 2"
        equations[f"q{k}"] = f"(q{k - 1} + q{k} * (1 + p{k})) / 2"
    assert mass(solving(z="1 + z**2 * (p4 + q4) / 4", **equations)).exact == 2


def test_past_the_greatest_degree_nothing_is_guessed(monkeypatch):
    monkeypatch.setattr(recognition, "MAX_DEGREE", 4)
    assert mass(coin(4)).diverges
    with pytest.raises(UndecidedError, match="not settled by 8,192 bits"):
        mass(coin(5))
    assert float(mass(coin(5, 1 - TINY))) == close(1 / TINY)


@pytest.mark.parametrize("gap", [Fraction(1, 3), TINY**2])
def test_the_greater_solution_is_not_taken_for_the_least(monkeypatch, gap):
    # x = (1 − gap/2 + x²) / 2 is solved by 1 ± √(2 gap) / 2.
    def solve(sign):
        def guess(region, field, operations):
            root = field.adjoin([-exact(2 * gap), fmpq(0)], arb(exact(2 * gap)).sqrt())
            return [1 + sign * root / 2]

        monkeypatch.setattr(component, "algebraics", guess)
        terms = [(0, (1 - exact(gap) / 2) / 2, ABSENT, ABSENT), (0, fmpq(1, 2), 0, 0)]
        with ctx.workprec(128):
            effort = component.Effort(Budget(10**6, ""), Budget(10**9, ""), NumberField())
            with suppress(Imprecise):
                return component.are_exact(component.Component(1, terms, effort, True).solve())

    assert solve(-1)
    assert not solve(1)


@pytest.mark.parametrize("side", [-1, 0, 1])
def test_the_search_for_the_fold_only_proposes(monkeypatch, side):
    monkeypatch.setattr(Fold, "side", side)
    monkeypatch.setattr(inside, "_STAGES", inside._STAGES[:2])
    for shift in "1/10**20", "-1/10**20":
        try:
            total = mass(solving(x=f"{QUARTIC} + {shift}"))
        except UndecidedError:
            assert side == 0
        else:
            assert float(total) == close(least_root(f"{QUARTIC} + {shift}"))


def test_arithmetic_in_a_tower():
    with ctx.workprec(128):
        field = NumberField()
        a = field.adjoin([fmpq(-2), fmpq(0)], arb(1.4))
        b = field.adjoin([-1 - a, fmpq(0), fmpq(0)], arb(1.3))
        assert (b * b * b - 1) * a == 2
        assert (a + b) / (b - a) * (a - b) + a + b == 0
        assert b < a <= a and not a < a
        expected = 1 / (mpmath.cbrt(1 + mpmath.sqrt(2)) + mpmath.sqrt(2))
        assert float(ball(1 / (a + b))) == close(expected)
        with pytest.raises(Imprecise):
            field.adjoin([a, fmpq(0)], arb(1))


@pytest.mark.parametrize("disguised", [False, True])
def test_a_dense_machine_at_its_critical_point(disguised):
    assert mass(dense_walk(8, rational=True, disguised=disguised)).exact == 1
    assert float(mass(dense_walk(8, disguised=disguised))) == 1


def test_a_dense_rational_fold_that_no_scales_make_probabilistic():
    assert mass(backwards(dense_walk(8, rational=True))).exact == 1


def test_sixteen_dense_states_are_within_the_budget():
    assert float(mass(dense_walk(16, tops="g"))) == 1


@pytest.mark.parametrize("hair", [Fraction(1, 10**12), TINY])
def test_a_dense_machine_near_its_critical_point(hair):
    # The frames of a walk that calls with weight gain / 3 solve x = (1 + x + gain · x²) / 3.
    assert mass(dense_walk(8, gain=1 + hair, disguised=True)).diverges
    expected = 1 / (1 + sympy.sqrt(sympy.Rational(hair)))
    assert float(mass(dense_walk(8, gain=1 - hair, disguised=True))) == close(expected)


def restarting(machine, weight):
    moves = [*machine.transitions, ("end", "a", "start", weight)]
    return Machine(machine.alphabet, machine.initial, machine.final, moves)


def test_a_loop_around_a_dense_critical_machine():
    assert mass(restarting(dense_walk(5), 1 + TINY)).diverges
    assert float(mass(restarting(dense_walk(5), 1 - TINY))) == close(1 / TINY)
    with pytest.raises(LimitError, match="at 2,048 bits of precision; the machine may lie"):
        mass(restarting(dense_walk(5), 1), budget=100_000)


@pytest.mark.parametrize("weight", [2, 1 + TINY])
def test_divergence_above_a_critical_part_that_is_not_probabilistic(weight):
    assert mass(backwards(restarting(dense_walk(5), weight))).diverges


def test_scales_that_are_nearly_right_prove_nothing(monkeypatch):
    # The weights are too close to probabilities for the squeeze's damping to show the difference.
    monkeypatch.setattr(inside, "_STAGES", [(512, "squeeze")])
    assert float(mass(dense_walk(4, disguised=True))) == 1
    with pytest.raises(UndecidedError):
        mass(dense_walk(4, disguised=True, gain=1 + TINY**5))


def test_scales_are_found_from_a_poor_start():
    assert float(mass(dense_walk(9, disguised=True))) == 1


def test_a_fruitless_search_for_scales_leaves_the_budget_for_more_precision():
    polynomial = "x + (19*x**4 + 2*x**3/3 + x**2/3 + 21*x - 1/1400)**2 / 3"
    assert float(mass(solving(x=polynomial))) == close(least_root(polynomial))


def test_prediction_and_sampling_at_an_irrational_critical_point():
    following, end = Predictor(dense_walk(6, disguised=True)).feed("((a").next()
    assert (following, end) == (pytest.approx(dict.fromkeys("()a", 1 / 3), rel=1e-15), 0)
    # The constant term, 1/4, is the weight of "aa".
    machine = solving(x=QUARTIC)
    words = list(sample(machine, 100, seed=1))
    assert words.count(("a", "a")) == pytest.approx(100 / 4 / (math.sqrt(2) - 1), abs=15)
