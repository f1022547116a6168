"""How far apart two machines are."""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial

from onps.automata import algebra
from onps.automata.budget import DEFAULT_BUDGET, Budget
from onps.automata.constructions.alignment import widened
from onps.automata.constructions.languages import inclusion_witness
from onps.automata.constructions.numbering import arc_weights, arcs_in, numbered, with_arc_weights
from onps.automata.constructions.products import as_weights, product
from onps.automata.constructions.trimming import trim
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import InputError, LimitError, UndecidedError
from onps.automata.inside.rules import START
from onps.automata.inside.solver import inside_weights
from onps.automata.measures.uses import Uses
from onps.automata.prediction.admission import is_signed
from onps.automata.prediction.arcs import arc_grammar
from onps.automata.prediction.grammar import rule_weight
from onps.automata.prediction.signed.approximate import float_total
from onps.automata.prediction.signed.deterministic import deterministic_form
from onps.automata.prediction.signed.distribution import SignedDistribution
from onps.automata.prediction.stochastic import frame_endings
from onps.automata.prediction.total import mass
from onps.automata.prediction.wide import wide, wide_arithmetic
from onps.automata.weights import RATIONAL
from onps.automata.weights.conversion import require_sums
from onps.automata.words import show

_SHOWN = 40
_ONE_DIVERGES = "it is infinite: the sum of the {} machine's squares diverges"
_BOTH_DIVERGE = "the sums of both machines' squared weights diverge"


@dataclass(frozen=True, repr=False)
class Distance:
    """Each number may be `math.inf`, or None if it was not computed. Either has a reason."""

    l2: float | None
    """√Σ (f(w) − g(w))², of the weights as they are."""
    kl: float | None
    """Σ p(w) log(p(w) / q(w)) in nats, where p and q are f and g over their masses."""
    l2_reason: str | None = None
    kl_reason: str | None = None
    approximate: bool = False
    """True if a machine has signed floats. Then floats find L2, and whether it is finite."""

    def __repr__(self) -> str:
        l2, kl = ("not computed" if x is None else f"{x:.6g}" for x in (self.l2, self.kl))
        return f"<Distance: L2 {l2}, KL {kl}{', approximate' * self.approximate}>"


_Answer = tuple[float | None, str | None]


@takes_machines
def distance(left: Machine, right: Machine, *, budget: int = DEFAULT_BUDGET) -> Distance:
    """The L2 distance between two machines, and the Kullback–Leibler divergence KL(left ‖ right).

    L2 comes from the masses of three products. KL is computed when each word has at most one run
    in each machine (Cortes, Mohri, Rastogi and Riley, 2008), is 0 for equivalent machines, and is
    infinite if `right` gives no weight to a word of `left`. A signed machine stands for its
    deterministic form, if it has a small one.

    >>> from onps.automata import Alphabet
    >>> def geometric(p):
    ...     return Machine(Alphabet(internals="a"), {0: 1}, {0: 1 - p}, [(0, "a", 0, p)])
    >>> distance(geometric(0.5), geometric(0.25))
    <Distance: L2 0.276026, KL 0.287682>
    """
    _ = left.reading | right.reading  # refuses a conflict before any model is expanded
    rounded = [m for m in (left, right) if is_signed(m) and not m.semiring.is_field]
    which = "first" if is_signed(left) else "second"
    given = _exact(left, budget), _exact(right, budget)
    left, right = widened(*given, budget)
    if rounded:
        l2, l2_reason = _float_l2(left, right, budget)
        return Distance(l2, None, l2_reason, f"the {which} machine has negative weights", True)
    l2, l2_reason = _l2(left, right, budget)
    try:
        kl, kl_reason = _kl(left, right, (left is not given[0], right is not given[1]), budget)
    except (LimitError, UndecidedError) as error:
        kl, kl_reason = None, str(error)
    return Distance(l2, kl, l2_reason, kl_reason)


def _exact(machine: Machine, budget: int) -> Machine:
    require_sums(machine.semiring, "a distance")
    return as_weights(machine.expand(budget), RATIONAL, budget).over(RATIONAL)


def _total(machine: Machine, budget: int) -> Decimal:
    """The mass, with the digits beyond a float's that a difference of masses needs."""
    if not machine.is_positive:
        found = mass(machine, budget=budget)
        with wide_arithmetic():
            return found.value if found.exact is None else wide(found.exact)
    grammar = machine.inside_grammar(budget)
    values = inside_weights(grammar.rules, partial(frame_endings, grammar), budget, exact=True)
    with wide_arithmetic():
        return Decimal("Infinity") if values is None else wide(values[START])


def _l2(left: Machine, right: Machine, budget: int) -> _Answer:
    can_cancel = is_signed(left) or is_signed(right)
    if left == right or (can_cancel and algebra.equivalent(left, right, budget=budget)):
        return 0.0, None
    first, second = (_total(product(m, m, budget=budget), budget) for m in (left, right))
    if first.is_finite() != second.is_finite():
        return math.inf, _ONE_DIVERGES.format("second" if first.is_finite() else "first")
    if first.is_infinite():
        if algebra.equivalent(left, right, budget=budget):
            return 0.0, None
        return None, _BOTH_DIVERGE
    try:
        both = _total(product(left, right, budget=budget), budget)
    except InputError:  # some product is negative, which `mass` refuses, but no square is
        gap = left - right
        return float(_total(product(gap, gap, budget=budget), budget).sqrt()), None
    with wide_arithmetic():
        square = first + second - 2 * both
        if square < (first + second) / 10**15:  # rounding may be all that is left
            with suppress(LimitError):
                square *= not algebra.equivalent(left, right, budget=budget)
        return float(abs(square).sqrt()), None


def _float_l2(left: Machine, right: Machine, budget: int) -> _Answer:
    """In exact arithmetic rounding makes every rank full, and the products' masses intractable."""
    spent = Budget(budget, "finding the L2 distance", "steps")

    def total(one: Machine, other: Machine) -> float | None:
        both = trim(product(one, other, budget=budget), budget=budget)
        if not both.states:
            return 0.0
        if (matrix := float_total(both, spent)) is None:
            return None
        ends = both.to_matrices(float)
        return float(ends.initial @ matrix @ ends.final)

    if left == right:
        return 0.0, None
    first, second = total(left, left), total(right, right)
    if (first is None) != (second is None):
        return math.inf, _ONE_DIVERGES.format("first" if first is None else "second")
    if first is None or second is None or (both := total(left, right)) is None:
        return None, _BOTH_DIVERGE
    return math.sqrt(max(0.0, first + second - 2 * both)), None


def _kl(left: Machine, right: Machine, are_widened: tuple[bool, bool], budget: int) -> _Answer:
    left, right = _unsigned(left, budget), _unsigned(right, budget)
    named = {"first": left, "second": right}
    logs = []
    for (which, machine), is_widened in zip(named.items(), are_widened, strict=True):
        if not machine.is_positive:
            cause = f"the {which} machine has negative weights, and no positive form was found"
            return _unless_equal(left, right, budget, cause)
        if (total := mass(machine, budget=budget)).diverges or not total.value:
            cause = "diverges" if total.diverges else "is 0"
            if is_widened and total.diverges:
                cause += " when it reads each of the other's own symbols at its unknown's weight"
            return None, f"the {which} machine is no distribution: its mass {cause}"
        logs.append(total.log)
    if left == right:
        return 0.0, None
    if (witness := inclusion_witness(left, right, budget=budget)) is not None:
        word = f"the word {show(witness.word())}" if witness.length <= _SHOWN else "a long word"
        return (
            math.inf,
            f"it is infinite: {word} has weight only in the first machine",
        )
    for which, machine in named.items():
        if _is_ambiguous(machine, budget):
            cause = f"the {which} machine is ambiguous: some word has several runs"
            return _unless_equal(left, right, budget, cause)
    if (ratio := _expected_log_ratio(left, right, budget)) is None:
        cause = "the first machine is critical: its expected length is infinite"
        return _unless_equal(left, right, budget, cause)
    return max(0.0, ratio - logs[0] + logs[1]), None


def _unsigned(machine: Machine, budget: int) -> Machine:
    """The same weights of words with no negative arc, where that is found."""
    if is_signed(machine):
        with suppress(InputError, LimitError):  # a negative word, or too many states
            return deterministic_form(SignedDistribution(machine, budget)) or machine
    return machine


def _unless_equal(left: Machine, right: Machine, budget: int, cause: str) -> _Answer:
    with suppress(InputError, LimitError):
        if algebra.equivalent(left, right, budget=budget):
            total = mass(left if left.is_positive else right, budget=budget)
            if total.value and not total.diverges:
                return 0.0, None
    return None, cause


def _is_ambiguous(machine: Machine, budget: int) -> bool:
    """Whether two runs of one word differ in some arc."""
    if machine.is_deterministic:
        return False
    own = numbered(machine)
    pairs = arc_weights(trim(product(own, own, budget=budget), budget=budget))
    return any(len(set(arcs_in(pair))) > 1 for pair in pairs)


def _expected_log_ratio(left: Machine, right: Machine, budget: int) -> float | None:
    """E log(f(w) / g(w)). A run of the product pairs the one run of w in each machine."""
    weights: list[Fraction] = arc_weights(left)
    both = product(numbered(left), numbered(right, len(weights)), budget=budget)
    weights += arc_weights(right)
    pairs = [[weights[arc] for arc in arcs_in(pair)] for pair in arc_weights(both)]
    guided = with_arc_weights(both, (own for own, _ in pairs), RATIONAL)
    grammar, places = arc_grammar(guided, budget), defaultdict(list)
    pairs.append([RATIONAL.one] * 2)
    for head, rules in enumerate(grammar.rules):
        for position, rule in enumerate(rules):
            own, other = pairs[rule.weight]
            rules[position] = rule._replace(weight=rule_weight(RATIONAL, own))
            if own != other:
                places[own / other].append((head, position))
    grammar.machine = guided
    totals = Uses(grammar, budget).totals(places)
    if not all(total.is_finite() for total in totals.values()):
        return None
    return math.fsum(float(n) * RATIONAL.signed_log(ratio)[1] for ratio, n in totals.items())
