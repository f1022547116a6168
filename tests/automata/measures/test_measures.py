"""The measures against closed forms and sums over all short words."""

import math
from fractions import Fraction

import pytest
import sympy

import onps
from onps import Alphabet, InputError, LimitError, Machine, UndecidedError, dyck
from onps.automata.operations import length_sums
from support.training import FLAT, NESTED, dense_machine, runs_of

f, z, t = sympy.symbols("f z t")
PAIR = Alphabet("(", ")", "x")


def brackets(weight, filler=0, **options):
    return dyck(1, fillers="x", symbol_weights={"c1": weight, "x": filler}, **options)


def geometric(p):
    return Machine(Alphabet(internals="a"), {0: 1}, {0: 1}, [(0, "a", 0, p)])


def all_runs(machine, length):
    words = machine.alphabet.well_matched_words(length)
    return [(weight, word) for word in words for weight, _ in runs_of(machine, word)]


@pytest.mark.parametrize("alphabet", [FLAT, PAIR], ids=["flat", "nested"])
@pytest.mark.parametrize("seed", range(3))
def test_the_best_runs_are_the_heaviest_of_all(alphabet, seed):
    machine = dense_machine(alphabet, 2, share=0.7, seed=seed, weights="rational")
    expected = sorted((weight for weight, _ in all_runs(machine, 5)), reverse=True)[:20]
    runs = [*onps.best_runs(machine, 20)]
    assert [run.weight for run in runs] == expected
    assert len({(run.states, run.transitions) for run in runs}) == 20
    assert all(run.weight in dict(runs_of(machine, run.word)) for run in runs)


def test_best_runs_of_other_machines():
    assert [len(r.word) for r in onps.best_runs(dyck(1, weights="boolean"), 9)] == [
        *(0, 2, 4, 4),
        *[6] * 5,
    ]
    costs = dyck(2, symbol_weights={"c1": 2, "c2": 3}, weights="tropical")
    assert [run.weight for run in onps.best_runs(costs, 5)] == [0, 2, 3, 4, 4]
    finite = onps.grammar("S -> 'a' [3] | 'a' 'b' [5] | 'a' [1/2] 'c'?")
    assert [run.weight for run in onps.best_runs(finite, 99)][:1] == [5]
    assert sum(run.weight for run in onps.best_runs(finite, 99)) == 9
    assert [*onps.best_runs(Machine(FLAT, {0}, {1}, []), 3)] == []
    with pytest.raises(InputError, match="no best run"):
        next(onps.best_runs(geometric(2), 2))


def test_a_fitted_model_is_measured_as_its_expansion():
    model = onps.fit([["<a", ".x", ">a"], [".x"], [".x"]])
    compact, whole = ([r.weight for r in onps.best_runs(m, 12)] for m in (model, model.expand()))
    assert compact == whole
    assert onps.expect(model).length == pytest.approx(model.expected_length)
    assert onps.expect(model).entropy == pytest.approx(onps.expect(model.expand()).entropy)


@pytest.mark.parametrize("alphabet", [FLAT, PAIR], ids=["flat", "nested"])
def test_expectations_are_sums_over_runs(alphabet):
    machine = dense_machine(alphabet, 2, share=0.6, seed=2, scale=0.02)
    runs = all_runs(machine, 6)
    total = sum(weight for weight, _ in runs)
    found = onps.expect(machine)
    counts = {a: sum(w * word.count(a) for w, word in runs) / total for a in alphabet.symbols}
    assert found.counts == pytest.approx(counts, rel=1e-5)
    assert found.length == pytest.approx(sum(counts.values()), rel=1e-5)
    assert found.entropy == pytest.approx(-sum(w / total * math.log(w / total) for w, _ in runs))


def test_expectations_at_and_near_the_critical_point():
    assert onps.expect(brackets("1/4 - 1e-40")).length == pytest.approx(5e19)
    rules = "%brackets '(' ')'\nS -> 'a' S [1/2] | T [1/2]\nT -> '(' T ')' T [1/2] | [1/2]"
    found = onps.expect(onps.grammar(rules))
    assert found.counts == {"(": math.inf, ")": math.inf, "a": 1}
    assert found.length == found.entropy == math.inf
    with pytest.raises(InputError, match="diverges"):
        onps.expect(brackets("1/4 + 1e-30"))
    assert onps.expect(onps.grammar("%weights boolean\nS -> 'a' | 'a' | 'b'")).entropy == (
        pytest.approx(math.log(2))
    )


def test_catalan_motzkin_and_fibonacci():
    assert onps.series(dyck(1)).equation == z**2 * f**2 - f + 1
    motzkin = onps.series(brackets(1, 1))
    assert motzkin.equation == sympy.expand(z**2 * f**2 + (z - 1) * f + 1)
    assert motzkin.formula.series(z, 0, 7).removeO().as_poly().all_coeffs() == [
        51,
        21,
        9,
        4,
        2,
        1,
        1,
    ]
    fibonacci = onps.series(Machine.from_matrices([1, 0], [0, 1], {"a": [[1, 1], [1, 0]]}))
    assert sympy.cancel(fibonacci.formula - z / (1 - z - z**2)) == 0
    assert onps.series(Machine(FLAT, {0}, {1}, [])).equation == f
    assert onps.series(dyck(1) - dyck(1)).equation == f


@pytest.mark.parametrize(
    "machine",
    [
        dense_machine(FLAT, 12, weights="rational"),
        dense_machine(PAIR, 2, share=0.5, seed=1, weights="rational"),
        dense_machine(PAIR, 2, weights="rational").map_weights(
            lambda w: w.numerator % 3, "rational"
        ),
        dense_machine(NESTED, 3, share=0.12, seed=4).over("boolean").over("rational"),
        onps.grammar("%trees\nS -> S S S | S T | 'a' [-1]\nT -> T T | 'b'"),
        dyck(1) + brackets(2, 1),
        dyck(2, depth=3),
    ],
    ids=repr,
)
def test_the_sums_by_length_solve_the_equation(machine):
    found, order = onps.series(machine), 26
    sums = sympy.Poly(length_sums(machine, order)[::-1], z, domain="QQ")
    total, cut = 0 * sums, sympy.Poly(z**order, z)
    for coefficient in sympy.Poly(found.equation, f).all_coeffs():
        total = (total * sums + sympy.Poly(coefficient, z)) % cut
    assert total.is_zero and found.degree >= 1
    assert found.degree == 1 or not machine.is_wfa


def test_a_series_that_is_too_large_is_refused():
    with pytest.raises(LimitError, match="limit of"):
        onps.series(dense_machine(PAIR, 2, weights="rational"))


SYMBOLIC = onps.semiring("symbolic", parameters=["t"])


@pytest.mark.parametrize(
    "machine",
    [
        brackets("t", weights=SYMBOLIC),
        brackets("t^2", "t/(1 + t)", weights=SYMBOLIC),
        brackets("1/8 - t", "t", weights=SYMBOLIC),
        dyck(2, depth=2, symbol_weights={"c1": "t", "c2": "2*t"}, weights=SYMBOLIC),
        onps.grammar("%weights symbolic t\n%trees\nS -> 'a' T [t] | 'b'\nT -> T T [t] | 'a' [1-t]"),
    ],
    ids=repr,
)
def test_a_symbolic_mass_is_the_mass_at_each_value(machine):
    formula = onps.mass(machine).formula
    for value in Fraction(1, 100), Fraction(1, 9):
        expected = float(onps.mass(machine.over("rational", {"t": value})))
        assert float(formula.subs(t, value)) == pytest.approx(expected, rel=1e-12)


def test_symbolic_masses_that_have_no_formula():
    assert onps.mass(brackets(1, "t", weights=SYMBOLIC)).diverges
    cubic = onps.grammar("%weights symbolic t\n%trees\nS -> S S S [t] |")
    with pytest.raises(UndecidedError, match="degree 3"):
        onps.mass(cubic)
    assert onps.series(cubic).equation == t * z**2 * f**3 - f + z**2
    with pytest.raises(InputError, match="another `variable`"):
        onps.series(cubic, variable="t")


@pytest.mark.parametrize("alphabet", [FLAT, PAIR], ids=["flat", "nested"])
def test_l2_is_the_sum_over_words(alphabet):
    left, right = (dense_machine(alphabet, 2, seed=seed, scale=0.2) for seed in (1, 2))
    squares = ((left.weight(w) - right.weight(w)) ** 2 for w in alphabet.well_matched_words(6))
    found = onps.distance(left, right)
    assert found.l2 == pytest.approx(math.sqrt(sum(squares)), rel=1e-7)
    assert found.kl is None and "ambiguous" in found.kl_reason


def test_kl_is_the_sum_over_words():
    rules = "%brackets '(' ')'\nS -> 'x' S [{}] | '(' S ')' S [{}] | 'x' 'y' [{}] | [1]"
    left, right = (onps.grammar(rules.format(*w)) for w in [(0.02, 0.001, 0.01), (0.2, 0.1, 0.1)])
    assert not left.is_deterministic
    p, q = (m / Fraction(onps.mass(m).value) for m in (left, right))
    words = [w for w in left.alphabet.well_matched_words(6) if p.weight(w)]
    expected = sum(p.weight(w) * math.log(p.weight(w) / q.weight(w)) for w in words)
    assert onps.distance(left, right).kl == pytest.approx(expected, rel=1e-5)


def test_distances_that_are_zero_tiny_infinite_or_unknown():
    machine = brackets("1/8")
    found = onps.distance(machine, machine / 2 + machine / 2)
    assert (found.l2, found.kl) == (0, 0)
    assert onps.distance(machine, machine * "1 + 1e-12").l2 == pytest.approx(1.008e-12, 1e-3, 0)
    found = onps.distance(brackets("1/8", "1/8"), machine)
    assert found.kl == math.inf and "the word x " in found.kl_reason
    found = onps.distance(geometric(1), geometric("1/2"))
    assert (found.l2, found.kl) == (math.inf, None) and "diverges" in found.kl_reason
    assert onps.distance(geometric(1), geometric(2)).l2 is None
    assert "critical" in onps.distance(brackets("1/4"), machine).kl_reason
    assert onps.distance(machine, brackets("1/4")).kl > 0


def test_l2_takes_signed_weights():
    half, third = geometric("1/2"), geometric("-1/3")
    assert onps.distance(half, third).l2 == pytest.approx(math.sqrt(4 / 3 + 9 / 8 - 12 / 7))
    assert "negative" in onps.distance(half, third).kl_reason
    signed = 3 * brackets("1/8") - 2 * brackets("1/8")
    assert onps.distance(signed, brackets("1/8")).l2 == 0
    expected = onps.distance(brackets("1/8"), brackets("1/9")).l2
    assert onps.distance(signed, brackets("1/9")).l2 == pytest.approx(expected)


def test_the_distance_of_a_spectral_vpa_is_found_in_floats():
    target, other = (dense_machine(NESTED, 2, seed=seed) for seed in (1, 2))
    fit = onps.learn_spectral(lambda w: float(target.weight(w)), NESTED, tolerance=1e-11, length=2)
    assert not fit.machine.is_positive
    found, exact = onps.distance(fit.machine, other), onps.distance(target, other)
    assert found.approximate and not exact.approximate and "approximate" in repr(found)
    assert found.l2 == pytest.approx(exact.l2, rel=1e-6) and "negative" in found.kl_reason
    assert onps.distance(target, fit.machine).l2 < 1e-6
    signed = geometric(-0.5).over("float")
    assert onps.distance(signed, geometric(2)).l2 == math.inf
    assert onps.distance(signed, geometric(0.5)).l2 == pytest.approx(math.sqrt(16 / 15))


def test_a_mass_that_diverges_only_with_the_others_labels_says_so():
    documents = [{"id": 1, "a": [1, 2]}, {"id": 2}]
    one, other = onps.fit([*documents, {"id": 3, "a": []}]), onps.fit([*documents, {"b": 1}])
    assert onps.mass(one).exact == 1
    assert "at its unknown's weight" in onps.distance(one, other).kl_reason


def test_the_series_of_a_large_wfa_takes_only_the_terms_that_its_rank_needs():
    moves = [(i, "a", (i + step) % 1000) for i in range(1000) for step in (1, 7)]
    machine = Machine(Alphabet(internals="a"), {*range(1000)}, {*range(1000)}, moves)
    assert sympy.cancel(onps.series(machine, budget=100_000).formula * (1 - 2 * z)) == 1000


def test_the_series_of_a_large_wfa_does_without_a_rank_that_is_costly():
    moves = [(i, "a", (i + 1) % 250) for i in range(250)]
    machine = Machine(Alphabet(internals="a"), {0}, {0}, moves)
    assert sympy.cancel(onps.series(machine).formula * (1 - z**250)) == 1
