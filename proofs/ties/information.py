"""The shipped measures, losses and envelopes, against the formulas of the claims.

The formulas are evaluated in the shipped exact numbers, which `logarithms` ties to their meaning.
"""

import math
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import combinations, product
from random import Random
from typing import Any

from onps.formal import information
from onps.formal.information import BIT, Joint, LogNumber, log
from onps.proofs.ties import agree, refuses

Table = dict[tuple[int, ...], Fraction]

_NAMES = "Y", "U", "C", "D"


def _tables() -> Iterator[tuple[Table, Joint]]:
    """Four variables of up to nine values, with some outcomes impossible."""
    for seed, sizes in enumerate([(2, 2, 2, 1), (3, 2, 3, 2), (9, 2, 1, 2)]):
        random = Random(seed)
        weights = {row: random.randrange(5) for row in product(*map(range, sizes))}
        table = {row: Fraction(w, sum(weights.values())) for row, w in weights.items() if w}
        yield table, Joint.from_weights(", ".join(_NAMES), weights)


def _marginal(table: Table, names: Iterable[str]) -> Table:
    columns, found = [_NAMES.index(name) for name in names], defaultdict[Any, Fraction](Fraction)
    for row, chance in table.items():
        found[tuple(row[column] for column in columns)] += chance
    return dict(found)


def _mean_log(terms: Iterable[tuple[Fraction, Fraction]]) -> LogNumber:
    """Σ p log x, over the pairs (p, x)."""
    return LogNumber.sum(log(x) * p for p, x in terms)


def _entropy(table: Table, of: str, given: str = "") -> LogNumber:
    """H(A|C) = -Σ p(a, c) log p(a|c). Each letter is a variable."""
    contexts = _marginal(table, given)
    rows = _marginal(table, given + of).items()
    return _mean_log((p, contexts[row[: len(given)]] / p) for row, p in rows)


def entropies() -> str:
    for table, joint in _tables():
        agree((joint.variables, joint.distribution()), (_NAMES, table), "a distribution")
        for a, b, c in (("Y", "U", ""), ("Y", "C", "U"), ("YD", "C", "UC"), ("U", "YC", "D")):
            agree(joint.entropy([*a], [*c]), _entropy(table, a, c), f"H({a}|{c})")
            shared = _entropy(table, a, c) - _entropy(table, a, b + c)
            agree(joint.mutual_information([*a], [*b], ",".join(c)), shared, f"I({a};{b}|{c})")
        first = {row[0]: p for row, p in _marginal(table, "Y").items()}
        agree(joint.marginal("Y").distribution(), first, "a marginal")
        chance = _marginal(table, "UD")[1, 0]
        agree(joint.probability({"U": 1, "D": 0}), chance, "a probability")
        given = {row: p / chance for row, p in table.items() if (row[1], row[3]) == (1, 0)}
        agree(joint.condition({"U": 1, "D": 0}).distribution(), given, "a conditional law")
        derived = {(*row, row[0] - row[1]): p for row, p in table.items()}
        agree(joint.derive("X", operator.sub, "Y,U").distribution(), derived, "a derived law")
        coin = {0: Fraction(1, 3), 1: Fraction(2, 3)}
        both = {(*row, x): p * q for row, p in table.items() for x, q in coin.items()}
        agree(joint.extend("X", coin.copy).distribution(), both, "an extended law")
        agree((joint * Joint.uniform("X", [0, 1, 1])).distribution(), both, "a product")
    agree(Joint("X", coin).condition({"X": 1}).distribution(), {1: 1}, "a law of one variable")
    return "on tables of up to 36 outcomes"


def risks() -> str:
    for (table, joint), seen in product(_tables(), ("", "U", "UC")):
        values = sorted({row[0] for row in table})

        def forecast(*context: int, values: list[int] = values) -> dict[int, Fraction]:
            odds = {y: (1 + y + sum(context)) ** 2 for y in values}
            return {y: Fraction(n, sum(odds.values())) for y, n in odds.items()}

        rows = _marginal(table, seen + "Y").items()
        for alpha in (None, Fraction(1, 4)):
            terms = ((p, 1 / max(forecast(*row[:-1])[row[-1]], alpha or 0)) for row, p in rows)
            found = information.risk(joint, "Y", forecast, [*seen], alpha=alpha)
            agree(found, _mean_log(terms), f"the risk of a forecast from {seen!r}")  # type: ignore[arg-type]
        for target in ("Y", "YD"):
            least, best = (
                _entropy(table, target, seen),
                information.bayes_predictor(joint, [*target], [*seen]),
            )
            agree(
                information.risk(joint, [*target], best, [*seen]), least, "Bayes's predictor's risk"
            )
            agree(information.bayes_risk(joint, [*target], [*seen]), least, "the Bayes risk")
        agree(information.risk(joint, "Y", lambda: {0: 1}), math.inf, "the risk of a certainty")
    return "risks, clipped or not, and Bayes risks, on tables of up to 36 outcomes"


def gains() -> str:
    for table, joint in _tables():
        steps = [_entropy(table, "Y", seen) for seen in ("U", "UC", "UCD")]
        expected = [steps[0] - steps[1], steps[1] - steps[2]]
        for layers in (["C", "D"], "C,D"):
            agree(information.layer_gains(joint, "Y", layers, "U"), expected, "the layers' gains")
        together = information.layer_gains(joint, "Y", ["U,C", ("D",)])
        agree(together, [_entropy(table, "Y") - steps[1], expected[1]], "a wide layer's gain")
    chances = [Fraction(n * n % 17, 17) for n in range(1, 13)]
    ratios = [log(chances[j] / chances[j - 1]) for j in range(1, 12)]
    agree(information.pointwise_gains(chances), ratios, "the gains of one outcome")
    return "on three tables, and for one outcome through 11 layers"


def envelopes() -> str:
    floors = Fraction(1, 10**9), Fraction(1, 16), Fraction(9, 10)
    chances = Fraction(0), Fraction(1, 10**12), Fraction(1, 50), Fraction(2, 3), Fraction(1)
    for alpha, p in product(floors, chances):
        whole = log(1 / alpha)
        agree(information.loss_range(alpha), whole, f"L at α = {alpha}")
        agree(information.clipped_loss(p, alpha), log(1 / max(p, alpha)), f"the loss at {p}")
        agree(information.log_loss(p), log(1 / p) if p else math.inf, f"the log loss at {p}")
        agree(information.envelopes(alpha, overflow=p), (whole * p,) * 3, f"L·P(Ω) at {p}")
        for eta in chances:
            terms = 2 * eta / alpha, log(1 + eta / alpha), whole * (eta / (1 - alpha))
            expected = tuple(whole * p + term for term in terms)
            found = information.envelopes(alpha, overflow=p, eta=eta)
            agree(found, expected, f"the envelopes at α = {alpha}, P(Ω) = {p}, η = {eta}")
    for tails in product(chances, repeat=3):
        agree(information.overflow_bound(*tails), min(sum(tails), 1), f"the union of {tails}")
    laws = [_marginal(table, "YU") for table, _ in _tables()]
    for first, second in product(laws, repeat=2):
        zero = Fraction(0)
        apart = sum(abs(first.get(y, zero) - second.get(y, zero)) for y in {*first, *second})
        agree(information.total_variation(first, second), apart / 2, "a total variation")
    for alpha in (Fraction(0), Fraction(1)):
        refuses(partial(information.envelopes, alpha), f"α = {alpha}")
    return "for α from 10⁻⁹ to 9/10, and probabilities from 0 to 1"


def logarithms() -> str:
    """The shipped numbers add, scale and compare as the logarithms of rationals do."""
    big, bigger = 2**89 - 1, 2**107 - 1  # primes, whose products are not factored
    numbers = [*map(Fraction, (1, 2, 12, big, big * bigger, bigger**2)), Fraction(3, 4)]
    numbers += [Fraction(big * bigger, 10), Fraction(big + 1, big), Fraction(big**3 + 1, big**3)]
    small, other = 2**32 - 5, 2**32 - 17  # primes, whose product is factored
    numbers += map(Fraction, (small, other, small * other, small * big))
    tests = operator.lt, operator.le, operator.eq, operator.ge, operator.gt
    for x, y in combinations(numbers, 2):
        for u, v in ((x, y), (y, x), (x, x)):
            agree(
                [t(log(u), log(v)) for t in tests], [t(u, v) for t in tests], f"log {u} to log {v}"
            )
        agree((log(x) + log(y) - log(x * y)).sign(), 0, f"the sign of a zero, from {x} and {y},")
        agree((2 * log(x) - log(y) / 3 - log(x**6 / y) / 3).sign(), 0, "the sign of a zero")
    for x in numbers:
        agree((log(x) - (x - 1)).sign(), -(x != 1), f"the sign of log x - (x - 1) at {x}")
        agree(((x - 1) - log(x)).sign(), int(x != 1), f"the sign of x - 1 - log x at {x}")
        agree((abs(log(x)), bool(log(x))), (log(max(x, 1 / x)), x != 1), f"the size of log {x}")
    for unit in (BIT, log(3) - BIT, BIT + 2, 3 * BIT, LogNumber(2)):
        ratios = [(unit * Fraction(n, 3)) / unit for n in (-1, 0, 7)]
        agree([*map(str, ratios)], ["-1/3", "0", "7/3"], f"an exact ratio to {unit}")
    # log 2 = Σ 1/(k 2^k), and the terms after the nth add less than 2^-n.
    bits = 1_000
    below = sum((1 << bits - k) // k for k in range(1, bits + 1))
    signs = [(BIT - Fraction(bound, 1 << bits)).sign() for bound in (below, below + bits + 1)]
    agree(signs, [1, -1], "the side of log 2 on which its close bounds lie")
    agree(LogNumber(), 0, "the empty sum")
    agree([BIT < 0.7, BIT > 0.69, math.inf > BIT], [True] * 3, "log 2 beside floats")
    rounded = float(log(3)), log(3).bits
    agree([*map(math.isclose, rounded, (math.log(3), math.log2(3)))], [True] * 2, "log 3, rounded,")
    return f"on {len(numbers)} rationals of up to 267 bits, and log 2 to {bits:,} bits"
