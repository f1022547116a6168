"""The risk of predictors under log loss, what context takes off it, and what that costs."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from onps.automata.errors import InputError
from onps.formal.information.distributions import (
    Joint,
    Variables,
    distribution_of,
    names_of,
    probability_of,
)
from onps.formal.information.formulas import EXACT
from onps.formal.information.logarithms import LogNumber, Number, rational
from onps.formal.information.losses import clipped_loss, log_loss

PredictionRule = Callable[..., Mapping[Any, Number]]
"""From the values of the variables that it sees, to a distribution of the target."""

Loss = LogNumber | Number


def _by_context(
    joint: Joint, target: Variables, given: Variables
) -> dict[tuple[Hashable, ...], dict[Any, Fraction]]:
    """P(context, y), by context and then by y."""
    seen, targets = names_of(given), names_of(target)
    counts = joint.counts(seen + targets)
    total = sum(counts.values())
    rows: dict[tuple[Hashable, ...], dict[Any, Fraction]] = defaultdict(dict)
    for outcome, count in counts.items():
        value = outcome[-1] if len(targets) == 1 else outcome[len(seen) :]
        rows[outcome[: len(seen)]][value] = Fraction(count, total)
    return dict(rows)


def risk(
    joint: Joint,
    target: Variables,
    predictor: PredictionRule,
    given: Variables = (),
    *,
    alpha: Number | None = None,
) -> LogNumber | float:
    """The expected log loss E[-log q(Y | given)], clipped at `alpha` if there is one.

    Unclipped, it is `math.inf` if the predictor rules out something that can happen.

    >>> coin = Joint("Y", {"heads": "3/4", "tails": "1/4"})
    >>> risk(coin, "Y", lambda: {"heads": 0.5, "tails": 0.5})
    log 2
    >>> risk(coin, "Y", lambda: {"heads": 1}), risk(coin, "Y", lambda: {"heads": 1}, alpha="1/4")
    (inf, 1/2 log 2)
    """
    mass: dict[Fraction, Fraction] = defaultdict(Fraction)  # of each forecast probability
    for context, row in _by_context(joint, target, given).items():
        forecast = distribution_of(predictor(*context))
        for value, probability in row.items():
            mass[forecast.get(value, Fraction(0))] += probability
    terms = []
    for q, probability in mass.items():
        loss = log_loss(q) if alpha is None else clipped_loss(q, alpha)
        if not isinstance(loss, LogNumber):
            return math.inf
        terms.append(loss * probability)
    return LogNumber.sum(terms)


def bayes_predictor(joint: Joint, target: Variables, given: Variables = ()) -> PredictionRule:
    """The conditional distribution of the target, which has the least log loss (claim 4.1).

    >>> bayes_predictor(Joint.uniform("X,Y", [(0, 0), (0, 1), (1, 1)]), "Y", "X")(1)
    {1: Fraction(1, 1)}
    """
    rows = _by_context(joint, target, given)

    def predict(*context: Hashable) -> dict[Any, Fraction]:
        if context not in rows:
            raise InputError(f"the context {context!r} has probability 0")
        total = sum(rows[context].values())
        return {value: probability / total for value, probability in rows[context].items()}

    return predict


def bayes_risk(joint: Joint, target: Variables, given: Variables = ()) -> LogNumber:
    """The least expected log loss of any predictor that sees `given`, which is H(Y | given).

    >>> bayes_risk(Joint.uniform("W", ["cup", "mug", "bowl", "jug"]), "W").bits
    2.0
    """
    return joint.entropy(target, given)


def _prefixes(layers: Sequence[Variables] | str, given: Variables) -> list[tuple[str, ...]]:
    prefixes = [names_of(given)]
    for layer in names_of(layers) if isinstance(layers, str) else layers:
        prefixes.append(prefixes[-1] + names_of(layer))
    return prefixes


def layer_gains(
    joint: Joint, target: Variables, layers: Sequence[Variables] | str, given: Variables = ()
) -> list[LogNumber]:
    """I(Y; F_j | U, F_<j) for each layer F_j. They sum to I(Y; all layers | U) (claim 4.2).

    >>> xor = Joint.uniform("A,B,Y", [(a, b, a ^ b) for a in (0, 1) for b in (0, 1)])
    >>> layer_gains(xor, "Y", ["A", "B"])
    [0, log 2]
    """
    risks = [bayes_risk(joint, target, seen) for seen in _prefixes(layers, given)]
    return [before - after for before, after in pairwise(risks)]


def pointwise_gains(probabilities: Iterable[Number]) -> list[LogNumber]:
    """g_j = log(P_j / P_(j-1)), from one outcome's probability before and after each layer.

    They sum to log(last / first), and one may be negative (claim 4.2).

    >>> [gain.bits for gain in pointwise_gains(["1/4", "1/2", "1/8"])]
    [1.0, -2.0]
    """
    exact = [probability_of(probability) for probability in probabilities]
    if 0 in exact:
        place = exact.index(Fraction(0)) + 1
        raise InputError(f"a gain needs positive probabilities; number {place} is 0")
    return [EXACT.gain(before, after) for before, after in pairwise(exact)]


@dataclass(frozen=True)
class Candidate:
    """A member of a model family: a predictor, what it sees, and its declared cost."""

    name: str
    cost: Number
    predictor: PredictionRule
    given: Variables = ()


class Realization(NamedTuple):
    cost: Fraction | float
    """`math.inf` if no candidate is good enough."""
    candidate: Candidate | None


def realization_cost(
    joint: Joint,
    target: Variables,
    family: Iterable[Candidate],
    *,
    given: Variables,
    epsilon: Loss = 0,
) -> Realization:
    """The least cost in a finite family whose risk is within ε nats of the Bayes risk.

    This is Definition 2.3 of the manuscript. `given` is what the problem lets a predictor see: it
    sets the Bayes risk, and no candidate may see more. Ties go to the first candidate.

    >>> copy = Joint.uniform("X,Y", [(0, 0), (1, 1)])
    >>> family = [
    ...     Candidate("guess", 0, lambda: {0: 0.5, 1: 0.5}),
    ...     Candidate("remember", 1, lambda x: {x: 1}, given="X"),
    ... ]
    >>> realization_cost(copy, "Y", family, given="X").candidate.name
    'remember'
    >>> realization_cost(copy, "Y", family, given="X", epsilon=bayes_risk(copy, "Y")).cost
    Fraction(0, 1)
    """
    slack = _exact(epsilon, "epsilon")
    if slack < 0:
        raise InputError(f"epsilon cannot be negative, and is {epsilon}")
    allowed = bayes_risk(joint, target, given) + slack
    costed = [(rational(each.cost, f"the cost of {each.name!r}"), each) for each in family]
    for _, candidate in costed:
        if extra := sorted(set(names_of(candidate.given)) - set(names_of(given))):
            raise InputError(f"{candidate.name!r} sees {', '.join(extra)}, which is not given")
    for cost, candidate in sorted(costed, key=lambda pair: pair[0]):
        if allowed >= risk(joint, target, candidate.predictor, candidate.given):
            return Realization(cost, candidate)
    return Realization(math.inf, None)


def capture_ratio(local: Loss, with_state: Loss, with_history: Loss) -> Fraction | float:
    """ρ = [CE(L) - CE(X,L)] / [CE(L) - CE(H,L)]: the share of the history's gain that a state has.

    The three cross-entropies are in one unit. ρ can leave [0, 1], so report them beside it.

    >>> capture_ratio(5, 3.5, 3)
    Fraction(3, 4)
    """
    base = _exact(local, "a loss")
    possible = base - _exact(with_history, "a loss")
    if not possible:
        raise InputError("the capture ratio is undefined: the history gains nothing")
    ratio: Fraction | float = (base - _exact(with_state, "a loss")) / possible
    return ratio


def residual_gain(state: Loss, with_history: Loss) -> LogNumber | Fraction:
    """Δ = CE(X) - CE(X,H): what the history still adds to a state, in the unit of the losses.

    At the Bayes risks it is I(Y;H|X), which is 0 exactly when the state is sufficient.

    >>> residual_gain(3.5, 3)
    Fraction(1, 2)
    """
    if isinstance(state, LogNumber) or isinstance(with_history, LogNumber):
        return _exact(state, "a loss") - _exact(with_history, "a loss")
    return rational(state, "a loss") - rational(with_history, "a loss")


def _exact(value: Loss, what: str) -> LogNumber:
    return value if isinstance(value, LogNumber) else LogNumber(rational(value, what))
