"""Claim B.1: what the study's two measures of a state are, for Bayes-optimal predictors."""

from fractions import Fraction
from itertools import product

from onps.formal.information import Joint, bayes_risk, capture_ratio, residual_gain
from onps.proofs.claim import Check, Claim, Status, require
from onps.proofs.shannon.evidence import ShannonLemma, false_statement
from onps.proofs.trusted import steps

_STATE = ["H(X|H) = 0"]
_LEMMAS = [
    ShannonLemma("the numerator of ρ", "H(F|L) - H(F|X,L) = I(F;X|L)"),
    ShannonLemma("its denominator", "H(F|L) - H(F|H,L) = I(F;H|L)"),
    ShannonLemma("ρ is not negative", "I(F;X|L) >= 0"),
    ShannonLemma("ρ is at most 1", "I(F;X|L) <= I(F;H|L)", _STATE),
    ShannonLemma("Δ", "H(F|X) - H(F|X,H) = I(F;H|X)"),
]
_TABLES = 12


def _shipped_measures() -> str:
    """The history has four values, and the state keeps one of its two bits."""
    outcomes = [(f, local, h, h // 2) for f, local, h in product((0, 1), (0, 1), range(4))]
    for seed in range(1, _TABLES + 1):
        weights = {x: 1 + seed * i * i % 23 for i, x in enumerate(outcomes)}
        joint = Joint.from_weights("F,L,H,X", weights)
        risk = {seen: bayes_risk(joint, "F", seen) for seen in ("L", "X,L", "H,L", "X", "X,H")}
        ratio = capture_ratio(risk["L"], risk["X,L"], risk["H,L"])
        kept, whole = (joint.mutual_information("F", seen, "L") for seen in "XH")
        require(ratio == kept / whole and 0 <= ratio <= 1, f"ρ is {ratio} on table {seed}")
        residual = residual_gain(risk["X"], risk["X,H"])
        require(residual == joint.mutual_information("F", "H", "X"), f"Δ differs on table {seed}")
    rounded = capture_ratio(5, "7/2", 3), residual_gain("7/2", 3), residual_gain(risk["X"], 1)
    expected = Fraction(3, 4), Fraction(1, 2), risk["X"] - 1
    require(repr(rounded) == repr(expected), f"from rational losses, ρ and Δ are {rounded}")
    return f"`capture_ratio` and `residual_gain` give those informations on {_TABLES} tables"


CLAIMS = [
    Claim(
        id="B.1",
        title="The capture ratio and the residual gain",
        statement="Let the state X be a function of the history H, F the future and L the local "
        "context. For Bayes-optimal predictors, ρ = I(F;X|L) / I(F;H|L), which lies in [0, 1] "
        "where it is defined, and Δ = I(F;H|X).",
        status=Status.PROVED,
        method="exact Shannon certificates",
        scope="all finite variables",
        proof="By 4.1 each least cross-entropy is a conditional entropy, so each difference of two "
        "is a conditional information. The numerator of ρ is at least 0, and it is at most the "
        "denominator because X is a function of H.",
        dependencies=["4.1"],
        trusted=steps("Shannon's inequalities", "zero entropy"),
        checks=[*_LEMMAS, Check("the shipped measures", _shipped_measures)],
        mutants=[
            _LEMMAS[3].mutant("X may see the future", given=[]),
            _LEMMAS[0].mutant("L can be ignored", "H(F|L) - H(F|X,L) = I(F;X)", _STATE),
            false_statement("Δ is the denominator of ρ", "I(F;H|X) = I(F;H|L)", _STATE),
        ],
        certificates=lambda: [lemma.certificate() for lemma in _LEMMAS],
    ),
]
