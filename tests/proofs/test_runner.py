import pytest

from onps.automata import UndecidedError, dyck
from onps.automata.algebra import rank
from onps.proofs.claim import Check, CheckSkippedError, Claim, Mutant, Status, require
from onps.proofs.runner import verify_claims

PASSES = Check("passes", lambda: "fine")
REFUTED = Mutant("refuted", lambda: "n = 0")


def claim(id="1", **parts):
    parts = {"status": Status.PROVED, "checks": [PASSES], "mutants": [REFUTED], **parts}
    return Claim(id=id, title="", statement="", **parts)


def raises(error):
    def work():
        raise error

    return work


SKIPS = Check("skips", raises(CheckSkippedError("no library")))


def forged():
    return [rank(dyck(1), "nested").certificate() | {"rank": 2}]


@pytest.mark.parametrize(
    ("parts", "failure"),
    [
        ({"checks": [PASSES, Check("sum", lambda: require(False, "is odd"))]}, "sum: is odd"),
        ({"checks": [Check("hard", raises(UndecidedError("unknown")))]}, "hard: unknown"),
        ({"checks": [Check("bug", lambda: 1 / 0)]}, "bug: ZeroDivisionError"),
        ({"checks": [SKIPS]}, "every check was skipped"),
        ({"mutants": [REFUTED, Mutant("true", lambda: None)]}, "true: the mutant survived"),
        ({"mutants": [Mutant("bug", lambda: 1 / 0)]}, "mutant bug"),
        ({"mutants": [Mutant("absent", SKIPS.work)]}, "mutant absent"),
        ({"certificates": forged}, "certificates: "),
        ({"certificates": list}, "no certificate"),
        ({"dependencies": ["missing"]}, "depends on missing"),
    ],
)
def test_what_fails_a_claim(parts, failure):
    (verdict,) = verify_claims([claim(**parts)])
    assert verdict.status is Status.FAILED
    assert [failure in reason for reason in verdict.failures] == [True]


def test_a_skipped_second_opinion_is_reported():
    (verdict,) = verify_claims([claim(checks=[PASSES, SKIPS])])
    assert (verdict.status, [f.detail for f in verdict.skipped]) == (Status.PROVED, ["no library"])


@pytest.mark.parametrize("order", [1, -1])
def test_a_failure_reaches_all_that_depends_on_it(order):
    claims = [
        claim("a", mutants=[Mutant("true", lambda: None)]),
        claim("b", dependencies=["a"]),
        claim("c", dependencies=["b", "d"]),
        claim("d"),
    ]
    statuses = {v.claim.id: v.status.value for v in verify_claims(claims[::order])}
    assert statuses == {"a": "failed", "b": "failed", "c": "failed", "d": "proved"}


@pytest.mark.parametrize(
    ("below", "reason"), [(Status.REFUTED, "is refuted"), (Status.CHECKED, "is only checked")]
)
def test_a_proof_rests_only_on_proofs(below, reason):
    _, above = verify_claims([claim("a", status=below), claim("b", dependencies=["a"])])
    assert above.failures == (f"it depends on a, which {reason}",)


@pytest.mark.parametrize(
    "parts", [{"checks": []}, {"mutants": []}, {"status": Status.OPEN}, {"status": Status.FAILED}]
)
def test_a_status_needs_its_evidence(parts):
    with pytest.raises(ValueError):
        claim(**parts)
