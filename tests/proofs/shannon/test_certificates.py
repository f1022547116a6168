"""The checker's Shannon rules, on the stored version-1 samples and on near misses of them."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from onps.automata import checker
from onps.formal.information import Joint
from onps.proofs.shannon import decide, parse
from support.entropies import float_slack, joints

SAMPLES = Path(__file__).parent / "samples"
PROOF, COUNTEREXAMPLE = (
    json.loads((SAMPLES / f"{name}-v1.json").read_text()) for name in ("proof", "counterexample")
)
HEADER = {"format": "onps-certificate", "version": 1}


def relation(text):
    return parse(text).to_json()


def proof(claim, inequalities, constraints=(), multipliers=()):
    step = {"inequalities": relation(f"{inequalities} = 0")["left"], "multipliers": [*multipliers]}
    body = {"claim": relation(claim), "given": [*map(relation, constraints)], "proofs": [step]}
    return {**HEADER, "kind": "shannon-proof", **body}


def test_the_samples_and_their_bundle():
    bundle = {**HEADER, "kind": "bundle", "certificates": [PROOF, COUNTEREXAMPLE]}
    assert checker.check(bundle).splitlines() == [
        "I(Y;Z|U) <= I(Y;C|U) holds, in bits, for all finite random variables with H(Z|C) = 0",
        "I(X;Y|Z) <= I(X;Y) fails, in bits, for some finite random variables with H(X) = 1",
    ]


def test_the_lone_file_checks_a_sample():
    command = [sys.executable, "-I", "-S", checker.__file__, SAMPLES / "proof-v1.json"]
    assert "holds" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("certificate", "reason"),
    [
        ({**PROOF, "given": [relation("H(Z|C) >= 0")]}, "negative multiplier"),
        ({**PROOF, "given": []}, "one multiplier"),
        ({**PROOF, "claim": relation("I(Y;Z|U) = I(Y;C|U)")}, "each direction"),
        ({**PROOF, "claim": relation("I(Y;Z|U) >= I(Y;C|U)")}, "does not add up"),
        ({**PROOF, "claim": relation("I(Y;Z|U) + 1e-40 <= I(Y;C|U)")}, "does not add up"),
        ({**PROOF, "proofs": []}, "each direction"),
        ({**PROOF, "statement": "1 = 2"}, "exactly the keys"),
        ({**PROOF, "claim": relation("I(Y;Z|U) = I(Y;C|U)"), "proofs": PROOF["proofs"] * 2}, "add"),
        (proof("H(A) <= 0", "-H(A)"), "negative multiplier"),
        (proof("H(A) >= 1", "H(A) - 1"), "negative multiplier"),
        (proof("H(A) <= 0", "0", ["H(A) = 0"], [-1]), "must be a string"),
        ({**COUNTEREXAMPLE, "counts": [2, 1, 1, 1]}, "violates the constraint"),
        ({**COUNTEREXAMPLE, "counts": [1, 1, 1, -1]}, "positive count"),
        ({**COUNTEREXAMPLE, "counts": [], "outcomes": []}, "positive count"),
        ({**COUNTEREXAMPLE, "claim": relation("I(X;Y|Z) <= 1")}, "satisfies the claim"),
        ({**COUNTEREXAMPLE, "variables": ["X", "Y", "W"]}, "lacks a variable"),
        ({**COUNTEREXAMPLE, "variables": ["X", "Y", "Y"]}, "listed twice"),
        ({**COUNTEREXAMPLE, "variables": ["X", "Y", "Z) + H(Z"]}, "bad variable name"),
        ({**COUNTEREXAMPLE, "counts": [10**9] * 4}, "past the limit"),
        ({**HEADER, "kind": "bundle", "certificates": []}, "empty"),
        ({**HEADER, "kind": "bundle", "certificates": [PROOF, {**PROOF, "given": []}]}, "2 of the"),
    ],
)
def test_near_misses(certificate, reason):
    with pytest.raises(checker.Rejected, match=reason):
        checker.check(certificate)


@given(joints("XYZ"), st.sampled_from(["I(X;Y|Z) <= I(X;Y)", "H(X) = H(Y)", "H(X,Z) <= 3/2"]))
def test_a_distribution_passes_exactly_when_it_violates_the_claim(joint, text):
    counts = joint.counts("X,Y,Z")
    table = {"outcomes": [*map(list, counts)], "counts": [*counts.values()]}
    certificate = {**COUNTEREXAMPLE, "claim": relation(text), "given": [], **table}
    try:
        passed = bool(checker.check(certificate))
    except checker.Rejected:
        passed = False
    assert passed == (float_slack(relation(text), joint) < -1e-10)


def places(value):
    """Every container and key in a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


VALUES = ["0", "1", "-1", "1/0", "<=", ">=", "=", "C", "X", "Y", "Z", 0, 1, 2, True, None, [], {}]


@settings(max_examples=300)
@given(st.sampled_from([PROOF, COUNTEREXAMPLE]), st.data())
def test_no_edit_crashes_the_checker_or_passes_a_false_statement(original, data):
    edited = json.loads(json.dumps(original))
    container, key = data.draw(st.sampled_from(list(places(edited))))
    container[key] = data.draw(st.sampled_from([*VALUES, ["Y"], [["Y"]]]))
    try:
        statement = checker.check(edited)
    except checker.Rejected:
        return
    if original is PROOF:
        claim, _, rest = statement.partition(" holds, in bits, for all finite random variables")
        assert decide(claim, rest.removeprefix(" with ").split(" and ")).status == "proved"
    else:
        weights = {}
        for outcome, count in zip(edited["outcomes"], edited["counts"], strict=True):
            weights[tuple(outcome)] = weights.get(tuple(outcome), Fraction(0)) + count
        joint = Joint.from_weights(edited["variables"], weights)
        assert float_slack(edited["claim"], joint) < -1e-9
        assert all(float_slack(each, joint) > -1e-9 for each in edited["given"])
