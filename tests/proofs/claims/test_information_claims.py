"""The information and budget claims fail when the shipped formulas are broken."""

from fractions import Fraction
from functools import partial

import pytest
from hypothesis import given, strategies as st

from onps.formal.information import log
from onps.formal.information.formulas import Formulas
from onps.proofs.claim import CheckFailedError
from onps.proofs.claims import budgets, information
from onps.proofs.reals import Facts, false_real_lemma, real_lemma
from onps.proofs.shannon.evidence import ShannonLemma, false_statement

CLAIMS = {claim.id: claim for claim in information.CLAIMS + budgets.CLAIMS}


@pytest.mark.parametrize(
    ("id", "name", "broken"),
    [
        ("4.1", "log_loss", lambda f, q: f.log(q)),
        ("4.2", "gain", lambda f, before, after: f.log(before / after)),
        ("7.1", "clipped_loss", lambda f, q, alpha: -f.log(f.maximum(q, alpha / 2))),
        ("7.1", "lipschitz", lambda f, alpha, eta: eta / alpha / 2),
        ("7.1", "overflow", lambda f, alpha, chance: f.loss_range(alpha) * chance * chance),
        ("7.1", "union", lambda f, *tails: tails[0]),
        ("7.1", "shortfall", lambda f, p, q: f.maximum(q - p, 0)),
        ("7.1a", "any_law", lambda f, alpha, eta: f.log(1 + eta)),
        ("7.1a", "oracle_law", lambda f, alpha, eta: f.loss_range(alpha) * eta),
        ("7.1b", "clipped_loss", lambda f, q, alpha: (1 - q) * (1 - q)),
    ],
)
def test_a_broken_formula_fails_its_claim(monkeypatch, id, name, broken):
    monkeypatch.setattr(Formulas, name, broken)
    with pytest.raises(CheckFailedError, match="false at"):
        for check in CLAIMS[id].checks:
            check.run()


positive = st.fractions(Fraction(1, 100), 100, max_denominator=100)


@given(positive, positive, st.fractions(0, 1, max_denominator=20))
def test_the_trusted_facts_are_true_of_the_real_logarithm(x, y, weight):
    facts = Facts(log)
    facts.quotient(x, y)
    facts.tangent(x)
    facts.chord(x, weight * x + (1 - weight) * y, y, weight)
    assert [all(premises) and fact() for premises, fact in facts.instances] == [True] * 3


def below_the_tangent(formulas, facts, x, hint=True):
    if hint:
        facts.tangent(x)
    return [x > 0], [formulas.log(x) <= x]


def test_a_model_with_a_false_logarithm_refutes_no_mutant():
    unaided = partial(below_the_tangent, hint=False)
    assert "proved" in real_lemma("with the fact", below_the_tangent).run()
    with pytest.raises(CheckFailedError):
        real_lemma("without it", unaided).run()
    assert false_real_lemma("true, though not provable", unaided, x="2").refute() is None


def test_shannon_evidence_can_fail():
    with pytest.raises(CheckFailedError, match="refuted"):
        ShannonLemma("false", "H(X) <= H(Y)").run()
    with pytest.raises(CheckFailedError, match="vacuous"):
        ShannonLemma("empty", "H(X) <= H(Y)", ["H(X,Y) = 0"]).run()
    assert false_statement("true", "H(X) >= 0").refute() is None
