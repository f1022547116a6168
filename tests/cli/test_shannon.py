import json

from onps.automata.checker import check


def test_a_proof_and_its_certificate(onps, tmp_path):
    path = tmp_path / "proof.json"
    result = onps("shannon", "I(Y;Z|U) <= I(Y;C|U)", "--given", "H(Z|C) = 0", "--certificate", path)
    assert result.status == 0
    assert "is 0 by (1)" in result.out
    assert check(json.loads(path.read_text())).startswith("I(Y;Z|U) <= I(Y;C|U) holds")


def test_a_refutation(onps):
    result = onps("shannon", "I(X;Y|Z) <= I(X;Y)", "--json")
    assert (result.status, result.json["status"]) == (1, "refuted")
    assert "fails" in check(result.json["certificate"])


def test_undecided_writes_no_certificate(onps, tmp_path):
    path = tmp_path / "proof.json"
    result = onps("shannon", "H(X) <= 100", "--json", "--certificate", path)
    assert (result.status, result.json["status"]) == (3, "undecided")
    assert "not written" in result.err and not path.exists()


def test_a_malformed_constraint_gets_a_pointer(onps):
    result = onps("shannon", "H(A) >= 0", "--given", "H(A) = 1", "--given", "H(A|) = 0")
    assert (result.status, result.out) == (2, "")
    assert result.err.splitlines() == [
        "onps: constraint 2: at character 5: expected a variable, found ')'",
        "  H(A|) = 0",
        "      ^",
    ]


def test_a_statement_may_begin_with_a_minus_sign(onps):
    assert onps("shannon", "-H(A) <= 0").status == 0
    assert onps("shannon", "-H(graph) <= 0", "--json").json["status"] == "proved"


def test_a_certificate_on_standard_output_stands_alone(onps):
    assert "holds" in check(onps("shannon", "H(A) >= 0", "--certificate", "-").json)
