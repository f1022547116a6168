import pytest
import z3

from onps.automata import UndecidedError
from onps.proofs import solver
from onps.proofs.claim import CheckFailedError
from onps.proofs.solver import FalseLemmaError, Lemma, Lemmas, Sequent, false_lemma


def about_x(hypotheses, conclusion, witness=lambda x: []):
    def statement(context):
        x = z3.Int("x", context)
        return Sequent(hypotheses(x), conclusion(x), witness(x))

    return statement


TRUE = about_x(lambda x: [x > 1], lambda x: x > 0)
FALSE = about_x(lambda x: [x > 0], lambda x: x > 1)


def test_a_false_lemma_shows_its_counterexample():
    with pytest.raises(FalseLemmaError, match="second: false at x = 1"):
        Lemmas("both", [Lemma("first", TRUE), Lemma("second", FALSE)]).run()
    assert false_lemma("false", FALSE).refute() == "x = 1"
    assert false_lemma("true", TRUE).refute() is None


def test_a_vacuous_lemma_fails():
    with pytest.raises(CheckFailedError, match="vacuous"):
        Lemma("", about_x(lambda x: [x > 1, x < 1], lambda x: x == 7)).run()


def test_a_witness_is_no_hypothesis():
    with pytest.raises(FalseLemmaError):
        Lemma("", about_x(lambda x: [x > 0], lambda x: x > 1, lambda x: [x == 5])).run()


def pigeons(context):
    holes = [z3.Int(f"hole{i}", context) for i in range(8)]
    inside = [z3.And(hole >= 1, hole <= 7) for hole in holes]
    return Sequent(inside, z3.Not(z3.Distinct(*holes)))


def test_unknown_is_no_pass(monkeypatch):
    monkeypatch.setattr(solver, "MAX_SOLVER_STEPS", 500)
    with pytest.raises(UndecidedError, match="unknown"):
        Lemma("", pigeons).run()
    with pytest.raises(UndecidedError, match="unknown"):
        false_lemma("", pigeons).refute()


def test_cvc5_must_agree_within_its_limit_on_work(monkeypatch):
    monkeypatch.setattr(solver, "MAX_CVC5_STEPS", 1)
    with pytest.raises(CheckFailedError, match="cvc5 answered unknown"):
        Lemma("", TRUE).run()


def test_a_name_stays_a_comment():
    script = Lemma("one\n(assert false)\r\ntwo", FALSE).smtlib()
    checker = z3.Solver()
    checker.from_string(script)
    assert checker.check() == z3.sat


def doubles(context, step=-1):
    """f(n) = 2n, by induction."""
    n, f = z3.Int("n", context), z3.Function("f", *[z3.IntSort(context)] * 2)
    definition = f(n) == z3.If(n > 0, f(n - 1) + 2, 0)
    smaller = [(n > 0, {"n": n + step})]
    return Sequent([n >= 0], f(n) == 2 * n, definitions=[definition], smaller=smaller)


def at(lemma, value):
    def statement(context):
        f = z3.Function("f", *[z3.IntSort(context)] * 2)
        return Sequent(
            [], f(value) == 2 * value, uses=[lemma.at(context, n=z3.IntVal(value, context))]
        )

    return Lemma("an instance", statement)


def test_an_induction_must_descend():
    assert Lemma("", doubles).run()
    assert Lemma("", doubles).mutant("it assumes itself", step=0).refute()


def test_an_instance_keeps_the_hypotheses_and_needs_the_proof():
    lemma = Lemma("doubles", doubles)
    assert at(lemma, 5).run([lemma])
    with pytest.raises(FalseLemmaError):
        at(lemma, -5).run([lemma])
    with pytest.raises(CheckFailedError, match="nothing proves: doubles"):
        at(lemma, 5).run([])
    with pytest.raises(FalseLemmaError):
        at(Lemma("circular", lambda context: doubles(context, 0)), 5).run()
