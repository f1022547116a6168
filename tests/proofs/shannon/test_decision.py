import re

import pytest
from hypothesis import given, settings, strategies as st

from onps.automata import InputError, LimitError, UndecidedError
from onps.automata.checker import check
from onps.formal.information import Joint
from onps.proofs.shannon import decide, parse
from onps.proofs.shannon.programs import Cone
from onps.proofs.shannon.statements import form_of, value_of
from support.entropies import float_slack

ZHANG_YEUNG = "2I(C;D) <= I(A;B) + I(A;C,D) + 3I(C;D|A) + I(C;D|B)"


def spelled(terms):
    """The reference writes one letter for each variable, with no commas."""
    text = " + ".join(f"{times}*{term}" for term, times in terms.items()).replace("|)", ")")
    return re.sub(r"(?<=[A-Za-z])(?=[A-Za-z])", ",", text)


def test_reference_statements(known):
    for name, case in known["shannon"].items():
        constraints = [spelled(each) + " = 0" for each in case["given_zero"]]
        decision = decide(spelled(case["goal"]) + case["relation"], constraints)
        if all(direction["shannon"] for direction in case["result"]):
            assert decision.status == "proved", name
        else:
            assert decision.status == ("undecided" if name == "zhang_yeung" else "refuted"), name
        if "counterexample" in case:
            slack = value_of(decision.statement.slack, decision.counterexample)
            assert slack.bits == pytest.approx(case["counterexample"]["bits"]), name


def test_a_true_non_shannon_inequality_is_undecided_until_it_gets_its_copy():
    decision = decide(ZHANG_YEUNG)
    assert decision.status == "undecided"
    with pytest.raises(UndecidedError):
        decision.certificate()
    copy = [f"H(A{rest}) = H(E{rest})" for rest in ("", ",C", ",D", ",C,D")]
    assert decide(ZHANG_YEUNG, ["I(E;A,B|C,D) = 0", *copy]).status == "proved"


def test_hans_inequality_on_eight_variables_has_a_short_proof():
    names = "ABCDEFGH"
    parts = " + ".join(f"H({','.join(names.replace(name, ''))})" for name in names)
    (proof,) = decide(f"7H({','.join(names)}) <= {parts}").proofs
    assert len(proof.inequalities) == 7


def test_a_counterexample_meets_a_chain_of_eight():
    chain = " -> ".join("ABCDEFGH")
    assert decide("I(A;H) <= I(D;E)", chain).status == "proved"
    decision = decide("I(A;H) >= I(D;E)", chain)
    assert float_slack(parse(chain).to_json(), decision.counterexample) > -1e-9
    assert float_slack(decision.statement.to_json(), decision.counterexample) < -0.01


@pytest.mark.parametrize(
    ("statement", "constraints", "status"),
    [
        ("H(X,Y) <= 3", ["H(X) = 1", "H(Y) <= 2"], "proved"),
        ("H(X,Y) <= 2", ["H(X) = 1", "H(Y) <= 2"], "refuted"),
        ("H(X) <= 1", [], "refuted"),
        ("H(X) = H(X)", [], "proved"),
        ("H(X) = H(X,Y)", [], "refuted"),
        ("H(K) >= H(M)", ["I(M;C) = 0", "H(M|K,C) = 0"], "proved"),
        ("H(A) + 1e-30 H(C) >= H(A|B)", [], "proved"),
        ("H(A) - 1e-30 H(A) >= H(A|B)", [], "refuted"),
        ("H(A) <= 0", ["H(B) = 0", "1e-30 H(A) <= H(B)"], "proved"),
        ("H(X) <= 100", ["H(X) >= 101"], "undecided"),
    ],
)
def test_statuses(statement, constraints, status):
    assert decide(statement, constraints).status == status


def test_contradictory_constraints_prove_nothing():
    with pytest.raises(InputError, match="no distribution meets"):
        decide("H(X) <= 0", ["H(X) = 1", "H(X,Y) <= 1/2"])


def test_limits():
    with pytest.raises(LimitError, match="11 variables"):
        decide("H(A,B,C,D,E,F,G,H,I,J,K) >= 0")
    with pytest.raises(LimitError, match="201 constraints"):
        decide("H(A) >= 0", ["H(A) >= 0"] * 201)


groups = st.sets(st.sampled_from("ABC"), min_size=1).map(sorted).map(",".join)
conditions = st.just("") | groups.map("|{}".format)
measures = st.builds("H({}{})".format, groups, conditions) | st.builds(
    "I({};{}{})".format, groups, groups, conditions
)
terms = st.builds("{}{}".format, st.integers(-2, 3), measures)
sums = st.lists(terms, min_size=1, max_size=4).map(" + ".join)


@settings(max_examples=40)
@given(sums, st.lists(measures.map("{} = 0".format), max_size=2))
def test_three_variables_are_always_decided_and_as_an_exact_solver_does(total, constraints):
    """On three variables, every face of the Shannon cone is spanned by small distributions."""
    decision = decide(f"{total} >= 0", constraints)
    exact = Cone(tuple("ABC"), decision.given)._by_solver(form_of(decision.statement.slack))
    assert decision.status == ("refuted" if exact is None else "proved")
    assert ("fails" in check(decision.certificate())) == (exact is None)
    if isinstance(joint := decision.counterexample, Joint):
        assert float_slack(decision.statement.to_json(), joint) < -1e-9
        assert all(float_slack(each.to_json(), joint) > -1e-9 for each in decision.given)
