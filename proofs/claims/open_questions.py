"""What the theory leaves open. These are listed so that nobody takes them for results."""

from onps.proofs.claim import Claim, Status

_EMPIRICAL = "a hypothesis about English: to be measured"

CLAIMS = [
    Claim(
        id="6.5",
        title="Unboundedly many names",
        statement="Is there a realisation theorem, in terms of a Hankel rank, for weighted "
        "machines that keep unboundedly many names on their stack?",
        status=Status.OPEN,
        scope="beyond B registers",
    ),
    Claim(
        id="6.5b",
        title="Realisation with names on the stack",
        statement="Over a field, an equivariant function of nested words with names has a "
        "weighted VPA with orbit-finite states and stack symbols that never guesses a name, "
        "exactly when for some ℓ each word's context row is a combination of the rows of words "
        "of length at most ℓ that use only its own names. This would answer 6.5.",
        status=Status.OPEN,
        scope="argued in the report; no program has checked it",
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
