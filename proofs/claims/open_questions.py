"""What the theory leaves open. These are listed so that nobody takes them for results."""

from onps.proofs.claim import Claim, Status

_EMPIRICAL = "a hypothesis about English: to be measured"

CLAIMS = [
    Claim(
        id="6.5",
        title="Unboundedly many names",
        statement="Is there a realisation theorem, in terms of a Hankel rank, for weighted "
        "machines that keep unboundedly many names on their stack? Claim 6.5b gives one for "
        "machines that never guess a name, with a condition on spans in place of a rank.",
        status=Status.OPEN,
        scope="machines that guess names, and a condition that is a rank",
    ),
    Claim(
        id="9.1",
        title="Nested state (H1)",
        statement="Explicit nested state holds some long-range dependence of English more "
        "cheaply than matched flat models.",
        status=Status.OPEN,
        scope=_EMPIRICAL,
    ),
    Claim(
        id="9.2",
        title="Referential symmetry (H2)",
        statement="Part of the prediction of entities survives renaming, and bounded equality "
        "state catches it.",
        status=Status.OPEN,
        scope=_EMPIRICAL,
    ),
    Claim(
        id="9.3",
        title="Complexity collapse (H3)",
        statement="At matched held-out risk, the whole system of encoder, update and decoder has "
        "a better cost frontier than matched flat neural models.",
        status=Status.OPEN,
        scope=_EMPIRICAL,
    ),
]
