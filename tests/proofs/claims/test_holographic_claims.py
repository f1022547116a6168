"""The holographic claims hold, and fail when the shipped operations are broken."""

from dataclasses import replace

import numpy as np
import pytest

from onps.formal import holographic as hrr
from onps.formal.holographic import algebra
from onps.proofs.claim import Status
from onps.proofs.claims import holographic
from onps.proofs.runner import verify_claims

CLAIMS = {claim.id: replace(claim, dependencies=()) for claim in holographic.CLAIMS}


def test_every_claim_holds_and_refutes_its_mutants():
    for verdict in verify_claims(list(CLAIMS.values())):
        assert verdict.status is verdict.claim.status, verdict.failures
        assert verdict.mutants_refuted == len(verdict.claim.mutants) >= 2


@pytest.mark.parametrize(
    ("id", "module", "name", "broken"),
    [
        ("H.1", holographic, "unbind", hrr.bind),
        ("H.1", algebra, "real_frequencies", lambda _: [0]),
        ("H.2", holographic, "superpose", lambda items: items[0]),
        ("H.3", hrr, "additive_counts", lambda c, n, f=hrr.additive_counts: f(c, n)[::-1]),
        ("H.4", hrr, "hebbian", lambda x, a, s: (1 - s) * x + s * a @ x / np.sum(a, 0)),
    ],
)
def test_broken_code_fails_its_claim(monkeypatch, id, module, name, broken):
    monkeypatch.setattr(module, name, broken)
    (verdict,) = verify_claims([CLAIMS[id]])
    assert verdict.status is Status.FAILED
    assert any(": false" in failure for failure in verdict.failures)
