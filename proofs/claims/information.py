"""What a state or a context can tell about a target: claims 2.2, 4.1, 4.2, 4.3 and 8.1."""

from collections.abc import Callable, Sequence
from typing import Any

from onps.formal import information
from onps.formal.information import BIT, Joint
from onps.formal.information.formulas import Formulas
from onps.proofs.claim import Check, Claim, Status, require
from onps.proofs.reals import Facts, Parts, false_real_lemma, real_lemma
from onps.proofs.shannon.evidence import ShannonLemma, false_statement
from onps.proofs.ties import information as ties
from onps.proofs.trusted import LOG_ALGEBRA, LOGARITHM, steps

_METHOD = "exact Shannon certificates"
_SCOPE = "all finite variables"
_SHANNON = "Shannon's inequalities"


def _certificates(lemmas: Sequence[ShannonLemma]) -> Callable[[], list[dict[str, Any]]]:
    return lambda: [lemma.certificate() for lemma in lemmas]


def _gibbs(
    f: Formulas, facts: Facts, p: Any, q: Any, excess: Any, mass_p: Any, mass_q: Any, slope: int = 1
) -> Parts:
    """Over the outcomes so far, the excess loss of q is at least p's mass less q's."""
    facts.quotient(q, p)
    facts.tangent(q / p)
    longer = excess + p * (f.log_loss(q) - f.log_loss(p))
    return [p > 0, q > 0, excess >= mass_p - mass_q], [longer >= mass_p - mass_q + slope * (p - q)]


def _no_outcome_gains(f: Formulas, facts: Facts, p: Any, q: Any) -> Parts:
    return [p > 0, q > 0], [f.log_loss(q) >= f.log_loss(p)]


def _telescope(f: Formulas, facts: Facts, first: Any, before: Any, after: Any) -> Parts:
    for top, bottom in ((first, first), (before, first), (after, before), (after, first)):
        facts.quotient(top, bottom)
    step = f.gain(first, before) + f.gain(before, after) == f.gain(first, after)
    return [first > 0, before > 0, after > 0], [f.gain(first, first) == 0, step]


def _from_the_first(f: Formulas, facts: Facts, first: Any, before: Any, after: Any) -> Parts:
    step = f.gain(first, before) + f.gain(first, after) == f.gain(first, after)
    return [first > 0, before > 0, after > 0], [step]


def _sign_of_gain(f: Formulas, facts: Facts, before: Any, after: Any, falls: bool = True) -> Parts:
    hypotheses = [before > 0, after > 0, after < before if falls else after != before]
    gain = f.gain(before, after)
    return hypotheses, [gain < 0 if falls else gain >= 0]


def _negative_gain() -> str:
    """A distribution in which Y = 1 has probability 1/4, then 1/2 given F1, then 1/8 given F2."""
    counts = {(1, 1, 1): 1, (0, 1, 1): 7, (1, 1, 0): 7, (0, 1, 0): 1, (0, 0, 0): 16}
    joint = Joint.from_weights("Y,F1,F2", counts)
    seen: list[dict[str, int]] = [{}, {"F1": 1}, {"F1": 1, "F2": 1}]
    chances = [joint.condition(event).probability({"Y": 1}) for event in seen]
    gains = information.pointwise_gains(chances)
    require(gains == [BIT, -2 * BIT], f"the gains are {gains}")
    expected = information.layer_gains(joint, "Y", ["F1", "F2"])
    require(sum(expected) == joint.mutual_information("Y", "F1,F2"), "the layers do not add up")
    return f"{' → '.join(map(str, chances))} gains {gains[0] / BIT} and {gains[1] / BIT} bits"


_GIBBS = real_lemma("Gibbs' inequality, one more outcome", _gibbs)
_SIGN_OF_GAIN = real_lemma("a fall in probability is a negative gain", _sign_of_gain)
_STATE = ["H(X|H) = 0"]
_NO_FREE_INFORMATION = [
    ShannonLemma("the identity", "I(H;F) = I(X;F) + I(H;F|X)", _STATE),
    ShannonLemma("the inequality", "I(X;F) <= I(H;F)", _STATE),
    ShannonLemma("equality gives sufficiency", "I(H;F|X) = 0", [*_STATE, "I(X;F) = I(H;F)"]),
    ShannonLemma("sufficiency gives equality", "I(X;F) = I(H;F)", [*_STATE, "I(H;F|X) = 0"]),
]
_VALUE_OF_CONTEXT = [
    ShannonLemma("the difference of the risks", "H(Y|U) - H(Y|U,C) = I(Y;C|U)"),
    ShannonLemma("context never hurts", "H(Y|U,C) <= H(Y|U)"),
]
_LAYERS = [
    ShannonLemma("no layers: P is constant", "I(Y;P|U) = 0", ["H(P) = 0"]),
    ShannonLemma("one more layer F after the layers P", "I(Y;P,F|U) = I(Y;P|U) + I(Y;F|U,P)"),
]
_CODE = ["H(Z|C) = 0"]
_COMPRESSION = [
    ShannonLemma("the inequality", "I(Y;Z|U) <= I(Y;C|U)", _CODE),
    ShannonLemma("equality gives independence", "I(Y;C|U,Z) = 0", [*_CODE, "I(Y;Z|U) = I(Y;C|U)"]),
    ShannonLemma("independence gives equality", "I(Y;Z|U) = I(Y;C|U)", [*_CODE, "I(Y;C|U,Z) = 0"]),
]
_LEXICAL = [
    ShannonLemma("for a function of the word", "H(W|H) = H(S|H) + H(W|S,H)", ["H(S|W) = 0"]),
    ShannonLemma("for any S", "H(W|H) = H(S|H) + H(W|S,H) - H(S|W,H)"),
]

CLAIMS = [
    Claim(
        id="2.2",
        title="No free information",
        statement="For a state X that is a function of the history H, and a future F, "
        "I(H;F) = I(X;F) + I(H;F|X). So I(X;F) ≤ I(H;F), with equality exactly when F is "
        "independent of H given X.",
        status=Status.PROVED,
        method=_METHOD,
        scope=_SCOPE,
        proof="Expand I(H,X;F) by the chain rule in both orders. The term I(X;F|H) lies between 0 "
        "and H(X|H), which is 0.",
        trusted=steps(_SHANNON, "zero entropy", "zero information"),
        checks=[*_NO_FREE_INFORMATION, Check("the shipped entropies", ties.entropies)],
        mutants=[
            _NO_FREE_INFORMATION[1].mutant("X may see the future", given=[]),
            _NO_FREE_INFORMATION[3].mutant("every state is sufficient", given=_STATE),
            _NO_FREE_INFORMATION[1].mutant("the history is a function of X", given=["H(H|X) = 0"]),
        ],
        certificates=_certificates(_NO_FREE_INFORMATION),
    ),
    Claim(
        id="4.1",
        title="The value of context",
        statement="Under log loss, the least risk of predicting Y from U is H(Y|U). Seeing a "
        "context C as well lowers it by I(Y;C|U) ≥ 0.",
        status=Status.PROVED,
        method="Gibbs' inequality by Z3 and cvc5; " + _METHOD,
        scope=_SCOPE,
        proof="Fix what the predictor sees, and let p be the true distribution of Y and q the "
        "forecast. By log x ≤ x - 1, an outcome with p > 0 adds at least p - q to the excess loss "
        "of q, which is infinite if q = 0. Those outcomes hold all of p and at most all of q, so "
        "the excess is at least 0, and q = p attains the entropy. The two entropies differ by "
        "I(Y;C|U).",
        trusted=steps(_SHANNON, *LOGARITHM, "induction", "averaging"),
        checks=[
            _GIBBS,
            *_VALUE_OF_CONTEXT,
            Check("the shipped risks", ties.risks),
            Check("the shipped logarithms", ties.logarithms),
        ],
        mutants=[
            _GIBBS.false_at(
                "an outcome adds at least 2(p - q)",
                {"p": "1/2", "q": "1/4", "excess": "0", "mass_p": "0", "mass_q": "0"},
                slope=2,
            ),
            false_real_lemma("the truth wins on every outcome", _no_outcome_gains, p="1/2", q="1"),
            _VALUE_OF_CONTEXT[0].mutant("U can be ignored", "H(Y|U) - H(Y|U,C) = I(Y;C)"),
            false_statement("U only lowers the value", "I(Y;C|U) <= I(Y;C)"),
        ],
        certificates=_certificates(_VALUE_OF_CONTEXT),
    ),
    Claim(
        id="4.2",
        title="Context, layer by layer",
        statement="For C = (F_1, …, F_d), I(Y;C|U) = Σ_j I(Y;F_j|U,F_<j). Where the probabilities "
        "are positive, the gains g_j(y) = log[P(y|U,F_≤j) / P(y|U,F_<j)] sum to "
        "log[P(y|U,C) / P(y|U)], and one may be negative.",
        status=Status.PROVED,
        method="induction, with its steps by " + _METHOD + " and by Z3 and cvc5",
        scope="all d, all finite variables",
        proof="Induction on d. The first d layers together are one finite variable P, so one "
        "identity in Y, U, P and the next layer F is the step for every d. The gains telescope by "
        "the same induction, and a gain is negative whenever its layer lowers the probability.",
        trusted=steps(_SHANNON, *LOG_ALGEBRA, "induction", "tuples"),
        checks=[
            *_LAYERS,
            real_lemma("the gains telescope: no layers, and one more", _telescope),
            _SIGN_OF_GAIN,
            Check("a distribution with a negative gain", _negative_gain),
            Check("the shipped gains", ties.gains),
        ],
        mutants=[
            _LAYERS[1].mutant(
                "a layer ignores those before it", "I(Y;P,F|U) = I(Y;P|U) + I(Y;F|U)"
            ),
            false_real_lemma(
                "each gain is measured from P(y|U)",
                _from_the_first,
                first="1/4",
                before="1/2",
                after="1/8",
            ),
            _SIGN_OF_GAIN.false_at(
                "no gain is negative", {"before": "1/2", "after": "1/8"}, falls=False
            ),
        ],
        certificates=_certificates(_LAYERS),
    ),
    Claim(
        id="4.3",
        title="Compressing a context",
        statement="For Z a function of C, I(Y;Z|U) ≤ I(Y;C|U), with equality exactly when Y is "
        "independent of C given U and Z.",
        status=Status.PROVED,
        method=_METHOD,
        scope=_SCOPE,
        proof="The difference is I(Y;C|U,Z) - I(Y;Z|U,C), and the second term lies between 0 and "
        "H(Z|C), which is 0.",
        trusted=steps(_SHANNON, "zero entropy", "zero information"),
        checks=_COMPRESSION,
        mutants=[
            _COMPRESSION[0].mutant("Z is any variable", given=[]),
            _COMPRESSION[2].mutant("compression is free", given=_CODE),
            _COMPRESSION[2].mutant("independence given Z alone", given=[*_CODE, "I(Y;C|Z) = 0"]),
        ],
        certificates=_certificates(_COMPRESSION),
    ),
    Claim(
        id="8.1",
        title="Structure and wording",
        statement="For a class S that is a function of the word W, and a history H, "
        "H(W|H) = H(S|H) + H(W|S,H). For any other S, subtract H(S|W,H).",
        status=Status.PROVED,
        method=_METHOD,
        scope=_SCOPE,
        proof="Expand H(W,S|H) by the chain rule in both orders. The term H(S|W,H) lies between 0 "
        "and H(S|W).",
        trusted=steps(_SHANNON, "zero entropy"),
        checks=_LEXICAL,
        mutants=[
            _LEXICAL[0].mutant("S is any variable", given=[]),
            _LEXICAL[0].mutant("the class settles the word", "H(W|H) = H(S|H)"),
        ],
        certificates=_certificates(_LEXICAL),
    ),
]
