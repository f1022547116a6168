import math
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, strategies as st

from onps.automata import Alphabet, InputError, LimitError, Machine, cut, dyck, load
from onps.automata.inside.floating import FloatSystem
from onps.automata.prediction import Mask, Predictor, best_run, mass, sample
from onps.automata.strategies import FLAT, machines
from onps.automata.weights import RationalFunctions
from support.distributions import (
    catalan,
    light_machines,
    matrices,
    prefix_weight,
    random_wfa,
    tower,
)

TINY = Fraction(1, 10**30)
QUARTER = Fraction(1, 4)


@pytest.mark.parametrize("weight", ["1/100", "1/8", "1/5", "0.2499", QUARTER - TINY / 7, "1e-400"])
def test_catalan_generating_function(weight):
    t = sympy.Rational(str(Fraction(weight)))
    expected = float((2 / (1 + sympy.sqrt(1 - 4 * t))).evalf(60))
    assert float(mass(catalan(weight))) == pytest.approx(expected, rel=3e-16)


@pytest.mark.parametrize("z", [Fraction(1, 10), QUARTER, Fraction(1, 3)])
def test_motzkin_generating_function(z):
    machine = dyck(1, fillers="x", symbol_weights=dict.fromkeys(["c1", "r1", "x"], z))
    expected = (1 - z - math.sqrt(1 - 2 * z - 3 * z * z)) / (2 * z * z)
    assert float(mass(machine)) == pytest.approx(expected, rel=1e-14)


@pytest.mark.parametrize("split", ["1/3", "1/2", "501/1000", "9/10"])
def test_a_branching_process_dies_out_with_the_known_probability(split):
    p = Fraction(split)
    moves = [("q", "(", "q", p, "g"), ("q", ")", "q", 1 - p, "g")]
    machine = Machine(Alphabet("(", ")"), {"q": 1}, {"q": 1 - p}, moves)
    assert mass(machine).exact == min(1, (1 - p) / p)


@pytest.mark.parametrize("pairs", [1, 3, 100])
def test_the_critical_point_is_exact(pairs):
    def total(weight):
        return mass(dyck(pairs, symbol_weights={f"c{i + 1}": weight / pairs for i in range(pairs)}))

    assert total(QUARTER).exact == 2
    assert total(QUARTER + TINY).diverges
    assert float(total(QUARTER - TINY)) == pytest.approx(2 - 4e-15, abs=5e-16)


def test_far_closer_to_the_critical_point():
    assert mass(catalan("1/4 + 1e-1000")).diverges
    assert float(mass(catalan("1/4 - 1e-1000"))) == 2
    assert mass(dyck(1, symbol_weights={"c1": "1e-200/4", "r1": "1e200"})).exact == 2


def test_floats_are_taken_at_their_binary_values():
    assert mass(catalan(0.25, weights="float")).exact == 2
    assert mass(catalan(math.nextafter(0.25, 1), weights="float")).diverges


def test_nested_critical_components_lose_nothing():
    assert mass(tower(12)).exact == 2
    assert mass(tower(12, Fraction(1, 8) + TINY)).diverges
    assert float(mass(tower(12, Fraction(1, 8) - TINY))) == pytest.approx(2 - 5.657e-15, abs=5e-16)


def around(weight, loop):
    """Σ_k (loop · Catalan(weight))^k."""
    moves = [*catalan(weight).transitions, ("p", "c1", "q", loop, "up"), ("q", "r1", "p", 1, "up")]
    return Machine(dyck(1).alphabet, {"p": 1}, {"p": 1}, moves)


def test_a_loop_around_a_rational_solution_is_decided():
    assert mass(around("2/9", "2/3")).diverges
    assert mass(around("2/9", Fraction(2, 3) - TINY)).exact == 2 / (3 * TINY)


def random_walk(up):
    """The chance that a walk on the depth comes back: min(1, (1 − up) / up), whatever its state."""
    moves = [("start", "c1", 0, 1, "floor")]
    for state, (call, back) in enumerate([(Fraction(1, 3), Fraction(1, 5)), (Fraction(6, 7), 1)]):
        for target, pushed, popped in (0, call, back), (1, 1 - call, 1 - back):
            moves.append((state, "c1", target, up * pushed, "step"))
            moves.append((state, "r1", 1 - target, (1 - up) * popped, "step"))
        moves.append((state, "r1", "end", 1 - up, "floor"))
    return Machine(dyck(1).alphabet, {"start": 1}, {"end": 1}, moves)


def test_a_probabilistic_machine_is_decided_at_an_irrational_critical_point():
    fair = random_walk(Fraction(1, 2))
    assert mass(fair).exact == 1
    assert Predictor(fair).feed(["c1"] * 3).next() == ({"c1": 0.5, "r1": 0.5}, 0)
    up = Fraction(1, 2) + Fraction(1, 10**13)
    assert float(mass(random_walk(up))) == pytest.approx(float((1 - up) / up), rel=1e-15, abs=0)


def test_weights_that_sum_to_just_over_one_are_not_taken_for_probabilities():
    heavier = random_walk(Fraction(1, 2)).map_weights(lambda w: w + w / 10**60, "rational")
    assert mass(heavier).diverges


def test_a_loop_around_irrational_solutions_is_decided():
    # With x = Catalan(1/8) = 4 − 2√2, the loop weighs (x/2 + 1/(1 − x/2)) / 3 = 1.
    moves = [
        *catalan("1/8").transitions,
        *(("p", "c1", "q", "1/6", "once"), ("q", "r1", "p", 1, "once")),
        *(("p", "c1", "m", "1/3", "many"), ("m", "r1", "p", 1, "many")),
        *(("m", "c1", "q", "1/2", "again"), ("q", "r1", "m", 1, "again")),
    ]
    assert mass(Machine(dyck(1).alphabet, {"p": 1}, {"p": 1}, moves)).diverges


def test_only_what_lies_on_an_accepting_run_counts():
    moves = [
        ("p", "a", "trap", 1),
        ("trap", "a", "trap", 5),
        ("lost", "a", "lost", 5),
        ("lost", "a", "p", 1),
        ("p", "(", "deep", 1, "A"),
        ("deep", "a", "deep", 5),
        ("deep", ")", "p", 1, "B"),
        ("p", "a", "p", "1/2"),
    ]
    assert mass(Machine(Alphabet("(", ")", "a"), {"p": 1}, {"p": 1}, moves)).exact == 2
    nothing = mass(Machine(FLAT, {"p": 1}, {}, [("p", "a", "p", 2)]))
    assert (nothing.exact, nothing.log) == (0, -math.inf)


@given(light_machines)
def test_agrees_with_the_plain_series(machine):
    assert float(mass(machine)) == pytest.approx(prefix_weight(machine, ()), rel=1e-12)


@given(machines(FLAT, values=st.sampled_from(["1/2", "1/3", "1/4", "1/7"]), max_states=4))
def test_a_wfa_agrees_with_its_generating_function(machine):
    # The series has non-negative terms, so it diverges at 1 exactly if it has a pole in (0, 1].
    z, size = sympy.Symbol("z"), len(machine.states)
    step = sympy.zeros(size)
    for move in machine.transitions:
        step[machine.index[move.source], machine.index[move.target]] += move.weight
    alpha, eta = (
        sympy.Matrix([vector.get(state, 0) for state in machine.states])
        for vector in (machine.initial, machine.final)
    )
    plain, changed = (m.charpoly(z).all_coeffs()[::-1] for m in (step, step - eta * alpha.T))
    top, bottom = (sympy.Poly(changed, z) - sympy.Poly(plain, z)).cancel(sympy.Poly(plain, z), True)
    if bottom.count_roots(0, 1):
        assert mass(machine).diverges
    else:
        assert mass(machine).exact == top.eval(1) / bottom.eval(1)


def test_a_wfa_is_exact_through_a_dense_core():
    generator = random.Random(0)
    machine = random_wfa(60, lambda: Fraction(generator.randint(1, 30), 251), degree=8)
    alpha, eta, blocks = matrices(machine)
    expected = alpha @ np.linalg.solve(np.eye(60) - sum(blocks.values()), eta)
    total = mass(machine)
    assert total.exact.denominator > 10**100
    assert float(total.exact) == pytest.approx(expected, rel=1e-13)
    assert mass(machine.over("float")).value == pytest.approx(total.value, rel=Decimal("1e-15"))


def test_a_machine_cut_at_a_depth_has_the_continued_fraction():
    assert mass(cut(catalan("1/4"), 500)).exact == Fraction(2 * 501, 502)


@pytest.mark.parametrize("weights", ["rational", "float"])
def test_large_machines_that_no_elimination_could_take(weights):
    def total(weight, final=1):
        return mass(random_wfa(4000, weight, final, degree=4).over(weights), budget=40_000)

    generator = random.Random(1)
    assert float(total(lambda: "1/8", "1/2")) == 1
    assert total(lambda: "1/4").diverges
    assert total(lambda: generator.uniform(0.01, 0.6)).diverges
    assert 4.5 < float(total(lambda: generator.uniform(0.19, 0.21))) < 5.5


def ring(size, opening):
    """Dyck-1 with the depth counted modulo `size`, which changes no weight."""
    moves = [(i, "(", (i + 1) % size, opening, i) for i in range(size)]
    moves += [((i + 1) % size, ")", i, 1, i) for i in range(size)]
    return Machine(Alphabet("(", ")"), {0: 1}, {0: 1}, moves)


def test_a_large_nonlinear_component():
    assert float(mass(ring(100, "1/8"))) == pytest.approx(4 - 2 * math.sqrt(2), rel=1e-15)
    assert mass(ring(100, "1/4")).exact == 2
    assert mass(ring(100, "0.26")).diverges
    assert mass(ring(30, QUARTER + TINY)).diverges


def test_masses_outside_the_range_of_floats():
    size = 3000
    moves = [(i, "a", (i + 1) % size, 1e-300) for i in range(size)]
    total = mass(Machine(FLAT, {0: 1}, {size - 1: 1}, moves, weights="float"))
    assert total.log == pytest.approx((size - 1) * math.log(1e-300), rel=1e-14)


def test_a_doubly_exponential_mass(shared):
    total = mass(load(shared / "reference" / "tower-40.json"))
    assert total.exact is None
    assert total.log == pytest.approx(2**40 * math.log(2), rel=1e-14)


def test_a_boolean_machine_counts_words_not_runs():
    moves = [("p", "a", "q"), ("p", "a", "r"), ("p", "b", "r")]
    assert mass(Machine(FLAT, {"p": 1}, {"q": 1, "r": 1}, moves, weights="boolean")).exact == 2
    assert mass(dyck(1, weights="boolean")).diverges


def test_the_budget_is_enforced():
    with pytest.raises(LimitError, match="budget of 100 terms"):
        mass(ring(100, "1/8"), budget=100)
    with pytest.raises(LimitError, match="budget of 5,000 operations"):
        mass(ring(100, "1/4"), budget=1000)


@pytest.mark.parametrize(
    "ask", [mass, Predictor, Mask, sample, best_run, lambda m: best_run(m, "")]
)
def test_weights_without_an_order_are_refused(ask):
    for machine, reason in [
        (catalan("-1/8"), "'c1' to 'q' is negative|'c1 r1' has a negative weight"),
        (Machine(FLAT, {"p": 1}, {"p": -1}, []), "weight of 'p' is negative|'ε' has a negative"),
        (dyck(1, weights="gf(7)"), "no order"),
        *[(dyck(1, weights=RationalFunctions("t")), "symbolic")] * (ask is not mass),
    ]:
        with pytest.raises(InputError, match=reason):
            ask(machine)


def test_costs_have_no_mass():
    with pytest.raises(InputError, match="tropical"):
        mass(dyck(1, weights="tropical"))


def test_a_long_chain_through_a_graph_that_mixes_quickly():
    core, length = random_wfa(3000, lambda: 0.25, 0.25, degree=2), 3000
    chain = [(f"c{i}", "a", f"c{i + 1}", 1) for i in range(length)]
    links = [(state, "c", "c0", 0.25) for state in core.states] + [(f"c{length}", "a", "5", 1)]
    moves = [*core.transitions, *chain, *links]
    machine = Machine(core.alphabet, core.initial, core.final, moves, weights="float")
    assert float(mass(machine, budget=20_000)) == 1


def test_floats_only_propose(monkeypatch):
    found = FloatSystem.newton

    def misled(system):
        estimate, solve = found(system)
        return estimate * 1.01, solve and (lambda side: solve(side) * 1e-30)

    monkeypatch.setattr(FloatSystem, "newton", misled)
    assert float(mass(ring(30, "1/8"))) == pytest.approx(4 - 2 * math.sqrt(2), rel=1e-15)
    monkeypatch.setattr(FloatSystem, "growth", lambda s: (np.zeros(s.size), np.ones(s.size)))
    assert mass(ring(30, "1/4")).exact == 2
