"""What finite budgets cost in clipped log loss: claims 7.1, 7.1a and 7.1b.

Here p and q are the probabilities that the oracle and the predictor give to one outcome. A bound is
proved for one case and shown to survive mixing, which carries it to expectations.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

from onps.formal import information
from onps.formal.information import Joint, LogNumber, log
from onps.formal.information.formulas import Formulas
from onps.proofs.claim import Check, Claim, Status, require
from onps.proofs.reals import Facts, Parts, false_real_lemma, real_lemma
from onps.proofs.ties import information as ties
from onps.proofs.trusted import LOG_ALGEBRA, LOGARITHM, steps

Bound = Callable[[Formulas, Any, Any], Any]
"""A function of α and one more number."""

_SCOPE = "all α in (0, 1), all budgets and distributions"


def _domain(alpha: Any, *probabilities: Any) -> list[Any]:
    return [alpha > 0, alpha < 1, *(test for p in probabilities for test in (p >= 0, p <= 1))]


def _excess(f: Formulas, alpha: Any, p: Any, q: Any) -> Any:
    return f.clipped_loss(q, alpha) - f.clipped_loss(p, alpha)


def _on_overflow(f: Formulas, facts: Facts, alpha: Any, p: Any, q: Any, share: Any = 1) -> Parts:
    return _domain(alpha, p, q), [_excess(f, alpha, p, q) <= f.overflow(alpha, share)]


def _outside_overflow(
    f: Formulas, facts: Facts, alpha: Any, p: Any, q: Any, eta: Any, name: str = "lipschitz"
) -> Parts:
    """The total variation η is a sum of shortfalls, so it is at least this outcome's."""
    top, bottom = f.maximum(p, alpha), f.maximum(q, alpha)
    facts.quotient(top, bottom)
    facts.tangent(top / bottom)
    bound = _BOUNDS[name](f, alpha, eta)
    return [*_domain(alpha, p, q), eta >= f.shortfall(p, q)], [_excess(f, alpha, p, q) <= bound]


def _mixing(name: str, f: Formulas, facts: Facts, alpha: Any, weight: Any, a: Any, b: Any) -> Parts:
    """The bound is 0 at 0, which serves the cases on the other side of Ω, and it is concave."""
    bound, mean = partial(_BOUNDS[name], f, alpha), weight * a + (1 - weight) * b
    if name == "any_law":
        facts.chord(1 + a / alpha, 1 + mean / alpha, 1 + b / alpha, weight)
    mixed = weight * bound(a) + (1 - weight) * bound(b)
    return _domain(alpha, weight, a, b), [bound(0) == 0, mixed <= bound(mean)]


def _union(f: Formulas, facts: Facts, a: Any, b: Any, c: Any) -> Parts:
    """a, b and c indicate that a budget overflows, so their maximum indicates Ω."""
    return [x * x == x for x in (a, b, c)], [f.maximum(a, f.maximum(b, c)) <= f.union(a, b, c)]


def _two_tails(f: Formulas, facts: Facts, a: Any, b: Any, c: Any) -> Parts:
    return [x * x == x for x in (a, b, c)], [f.maximum(a, f.maximum(b, c)) <= f.union(a, b)]


def _growing(name: str, f: Formulas, facts: Facts, alpha: Any, a: Any, b: Any) -> Parts:
    bound = partial(_BOUNDS[name], f, alpha)
    return [*_domain(alpha, a), a <= b], [bound(a) <= bound(b)]


def _under_the_oracle(
    f: Formulas, facts: Facts, alpha: Any, p: Any, q: Any, name: str = "oracle_law"
) -> Parts:
    """An outcome's excess, weighted by its probability, against its share of the variation."""
    top, bottom = f.maximum(p, alpha), f.maximum(q, alpha)
    facts.quotient(bottom, top)
    facts.chord(alpha, bottom / top, 1, (1 - bottom / top) / (1 - alpha))
    bound = _BOUNDS[name](f, alpha, f.shortfall(p, q))
    return _domain(alpha, p, q), [p * _excess(f, alpha, p, q) <= bound]


def _additive(f: Formulas, facts: Facts, alpha: Any, a: Any, b: Any) -> Parts:
    bound = partial(f.oracle_law, alpha)
    return _domain(alpha), [bound(a) + bound(b) == bound(a + b)]


def _below_lipschitz(f: Formulas, facts: Facts, alpha: Any, eta: Any) -> Parts:
    facts.tangent(1 + eta / alpha)
    facts.tangent(1 / alpha)
    facts.quotient(1, alpha)
    bounds = f.any_law(alpha, eta), f.oracle_law(alpha, eta)
    return _domain(alpha, eta), [2 * bound <= f.lipschitz(alpha, eta) for bound in bounds]


def _ordered(f: Formulas, facts: Facts, alpha: Any, eta: Any, anywhere: bool = False) -> Parts:
    facts.chord(1 / alpha, 1 + eta / alpha, 1, eta / (1 - alpha))
    facts.quotient(1, alpha)
    hypotheses = _domain(alpha, eta) + ([] if anywhere else [eta <= 1 - alpha])
    return hypotheses, [f.oracle_law(alpha, eta) <= f.any_law(alpha, eta)]


def _attained(f: Formulas, facts: Facts, alpha: Any, eta: Any, overflow: Any) -> Parts:
    """The three witnesses of the proof. In each, the first of two outcomes is what happens."""
    facts.quotient(alpha + eta, alpha)
    chance = eta / (1 - alpha)
    return [*_domain(alpha, eta, overflow), eta <= 1 - alpha], [
        overflow * _excess(f, alpha, 1, 0) == f.overflow(alpha, overflow),
        f.shortfall(alpha + eta, alpha) + f.shortfall(1 - alpha - eta, 1 - alpha) == eta,
        _excess(f, alpha, alpha + eta, alpha) == f.any_law(alpha, eta),
        chance <= 1,
        chance * (f.shortfall(1, alpha) + f.shortfall(0, 1 - alpha)) == eta,
        chance * _excess(f, alpha, 1, alpha) == f.oracle_law(alpha, eta),
    ]


def _improper(f: Formulas, facts: Facts, alpha: Any, rare: Any, anywhere: bool = False) -> Parts:
    """p = (1 - rare, rare) against q = (1, 0)."""
    excess = (1 - rare) * _excess(f, alpha, 1 - rare, 1) + rare * _excess(f, alpha, rare, 0)
    hypotheses = [*_domain(alpha), rare > 0, rare < 1] + ([] if anywhere else [rare <= alpha])
    return hypotheses, [excess < 0]


def _proper(f: Formulas, facts: Facts, alpha: Any, p: Any, q: Any) -> Parts:
    excess = p * _excess(f, alpha, p, q) + (1 - p) * _excess(f, alpha, 1 - p, 1 - q)
    return _domain(alpha, p, q), [excess >= 0]


_BOUNDS: dict[str, Bound] = {
    "overflow": lambda f, alpha, chance: f.overflow(alpha, chance),
    "lipschitz": lambda f, alpha, eta: f.lipschitz(alpha, eta),
    "any_law": lambda f, alpha, eta: f.any_law(alpha, eta),
    "oracle_law": lambda f, alpha, eta: f.oracle_law(alpha, eta),
    # for mutants
    "2η": lambda f, alpha, eta: 2 * eta,
    "log(1 + η)": lambda f, alpha, eta: f.log(1 + eta),
    "ηL": lambda f, alpha, eta: f.loss_range(alpha) * eta,
}


def _excess_risk(joint: Joint, alpha: Fraction, oracle: Any, predictor: Any, seen: str = "") -> Any:
    ours, theirs = (information.risk(joint, "Y", q, seen, alpha=alpha) for q in (predictor, oracle))
    return ours - theirs  # type: ignore[operator]


def _shipped_envelopes() -> str:
    """The public `risk` meets the public `envelopes` exactly, on the witnesses."""
    alpha, eta, overflow = Fraction(1, 10_000), Fraction(1, 100), Fraction(1, 50)
    certain, floor = {0: 1}, {0: alpha, 1: 1 - alpha}
    raised = {0: alpha + eta, 1: 1 - alpha - eta}
    excess = _excess_risk(Joint("Y", certain), alpha, lambda: raised, lambda: floor)
    bounds = information.envelopes(alpha, eta=eta)
    require(excess == bounds.any_law, f"the excess is {excess}, and the bound {bounds.any_law}")
    chance = eta / information.total_variation(certain, floor)
    forecasts = {"overflow": {1: 1}, "blurred": floor, "exact": certain}
    cases = Joint("H", {"overflow": overflow, "blurred": chance, "exact": 1 - overflow - chance})
    joint = cases * Joint("Y", certain)
    excess = _excess_risk(joint, alpha, lambda _: certain, forecasts.get, "H")
    both = information.envelopes(alpha, eta=eta, overflow=overflow).oracle_law
    require(excess == both, f"the excess is {excess}, and the bound {both}")
    values = ", ".join(f"{bound:.4g}" for bound in bounds)
    return f"attained at α = {alpha}, η = {eta}, where the three terms are {values}"


def _negative_excess() -> str:
    truth = {0: Fraction(3, 4), 1: Fraction(1, 4)}
    excess: LogNumber = _excess_risk(Joint("Y", truth), truth[1], lambda: truth, lambda: {0: 1})
    require(excess == log(truth[0]) * truth[0] and excess < 0, f"the excess is {excess}")
    return f"the excess is {excess} ≈ {excess:.4f}"


_ON_OVERFLOW = real_lemma("on Ω the excess is at most L", _on_overflow)
_LIPSCHITZ = real_lemma("outside Ω it is at most 2η/α", _outside_overflow)
_ANY_LAW = real_lemma(
    "an excess is at most log(1 + η/α)", partial(_outside_overflow, name="any_law")
)
_SHARE = real_lemma("an outcome's share under p", _under_the_oracle)
_ORDERED = real_lemma("the second is the smaller for η ≤ 1 - α", _ordered)
_IMPROPER = real_lemma("ignoring an outcome below the floor pays", _improper)
_QUARTERS = {"alpha": "1/4", "p": "1/2", "q": "1/4", "eta": "1/4"}

CLAIMS = [
    Claim(
        id="7.1",
        title="The overflow envelope",
        statement="Let the loss be -log max(q(y), α), L = log(1/α), and Ω the event that a budget "
        "overflows. If q equals the oracle p outside Ω, the excess risk is at most L·P(Ω) ≤ "
        "L·[P(live > B) + P(depth > D) + P(item outside the K kept)]. If their expected total "
        "variation outside Ω is at most η, add 2η/α.",
        status=Status.PROVED,
        method="Z3 and cvc5 over the reals, on the shipped formulas",
        scope=_SCOPE,
        proof="Each loss lies between 0 and L, so on Ω the excess is at most L. Outside Ω the two "
        "probabilities of the outcome differ by at most the total variation, and above the floor "
        "the slope of log is at most 1/α. Average over the cases. The indicator of Ω is at most "
        "the sum of the three budgets' indicators.",
        trusted=steps(*LOGARITHM, "averaging"),
        checks=[
            _ON_OVERFLOW,
            _LIPSCHITZ,
            real_lemma("L·P(Ω) survives mixing", partial(_mixing, "overflow")),
            real_lemma("2η/α survives mixing", partial(_mixing, "lipschitz")),
            real_lemma("the union bound", _union),
            real_lemma("L·P(Ω) grows with P(Ω)", partial(_growing, "overflow")),
            real_lemma("2η/α grows with η", partial(_growing, "lipschitz")),
            Check("the shipped losses and envelopes are the claims' formulas", ties.envelopes),
        ],
        mutants=[
            _ON_OVERFLOW.false_at(
                "0.99 L for L", {"alpha": "1/16", "p": "1", "q": "0"}, share=Fraction(99, 100)
            ),
            _LIPSCHITZ.false_at(
                "2η for 2η/α", {"alpha": "1/16", "p": "1/8", "q": "1/16", "eta": "1/16"}, name="2η"
            ),
            false_real_lemma("one tail is left out", _two_tails, a="0", b="0", c="1"),
        ],
    ),
    Claim(
        id="7.1a",
        title="Sharper envelopes",
        statement="In 7.1, 2η/α can be lowered to log(1 + η/α), and to η·L/(1 - α) when outcomes "
        "follow p and the history determines Ω. For η ≤ 1 - α the second is the smaller, and each "
        "is attained. So is L·P(Ω).",
        status=Status.PROVED,
        method="Z3 and cvc5 over the reals, on the shipped formulas",
        scope=_SCOPE,
        proof="Write p′ = max(p(y), α) and q′ = max(q(y), α), so that the excess at y is "
        "log(p′/q′). Now p′ ≤ q′ + TV and q′ ≥ α, so it is at most log(1 + TV/α), which is concave "
        "in TV. For the second bound, where q′ < p′ the ratio r = q′/p′ lies in [α, 1], and the "
        "chord of log gives -log r ≤ (1 - r)·L/(1 - α). Weight this by p(y): as p(y)(1 - r) ≤ "
        "p(y) - q(y), the sum over y is at most TV·L/(1 - α). The first bound is attained by "
        "p = (α + η, 1 - α - η) and q = (α, 1 - α) when the first outcome happens; the second by "
        "p = (1, 0) and that q with probability η/(1 - α), and q = p otherwise; and L·P(Ω) by "
        "p = (1, 0) and q = (0, 1) on Ω.",
        dependencies=["7.1"],
        trusted=steps(*LOGARITHM, "averaging"),
        checks=[
            _ANY_LAW,
            real_lemma("log(1 + η/α) survives mixing", partial(_mixing, "any_law")),
            real_lemma("log(1 + η/α) grows with η", partial(_growing, "any_law")),
            _SHARE,
            real_lemma("the shares add up over the outcomes", _additive),
            real_lemma("η·L/(1 - α) survives mixing", partial(_mixing, "oracle_law")),
            real_lemma("η·L/(1 - α) grows with η", partial(_growing, "oracle_law")),
            real_lemma("both are at most half of 2η/α", _below_lipschitz),
            _ORDERED,
            real_lemma("all three are attained", _attained),
            Check("the shipped risk meets the shipped envelopes", _shipped_envelopes),
        ],
        mutants=[
            _ANY_LAW.false_at("log(1 + η) for log(1 + η/α)", _QUARTERS, name="log(1 + η)"),
            _ANY_LAW.false_at(
                "the second bound, with outcomes that do not follow p", _QUARTERS, name="oracle_law"
            ),
            _SHARE.false_at(
                "η·L for η·L/(1 - α)", {"alpha": "1/4", "p": "1", "q": "1/4"}, name="ηL"
            ),
            _ORDERED.false_at(
                "the second is the smaller for every η", {"alpha": "1/2", "eta": "1"}, anywhere=True
            ),
        ],
    ),
    Claim(
        id="7.1b",
        title="The clipped loss is improper",
        statement="For every α the excess risk can be negative: the truth need not minimise the "
        "clipped loss. With α = 1/4, p = (3/4, 1/4) and q = (1, 0) it is (3/4)·log(3/4).",
        status=Status.PROVED,
        method="Z3 and cvc5 over the reals; exact arithmetic",
        scope="all α in (0, 1)",
        proof="Take p = (1 - ε, ε) with 0 < ε ≤ α, and q = (1, 0). On the rare outcome both are "
        "clipped and lose L. On the other, q loses nothing and p loses something.",
        trusted=steps(*LOG_ALGEBRA),
        checks=[
            _IMPROPER,
            Check("the example, by the shipped risk", _negative_excess),
        ],
        mutants=[
            false_real_lemma("the clipped loss is proper", _proper, alpha="1/4", p="3/4", q="1"),
            _IMPROPER.false_at(
                "ignoring any outcome pays", {"alpha": "1/16", "rare": "1/2"}, anywhere=True
            ),
        ],
    ),
]
