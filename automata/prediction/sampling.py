"""Drawing words in proportion to their weights, by expanding a grammar from the top."""

import math
import random
from bisect import bisect
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import accumulate

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.machine import Machine, takes_declarations
from onps.automata.errors import InputError, LimitError
from onps.automata.inside.rules import Rule, Rules
from onps.automata.prediction.admission import grammar_of_words, is_signed
from onps.automata.prediction.grammar import MAX_LENGTH, derive
from onps.automata.prediction.lengths import LengthTable
from onps.automata.prediction.signed.distribution import SignedDistribution, draw
from onps.automata.prediction.total import finite_inside
from onps.automata.prediction.wide import Inside, wide, wide_arithmetic
from onps.automata.words import Word


@takes_declarations
def sample(
    machine: Machine,
    count: int = 1,
    *,
    seed: int | None = None,
    length: int | None = None,
    max_length: int = MAX_LENGTH,
    budget: int = DEFAULT_BUDGET,
) -> Iterator[Word]:
    """Independent words, each w with probability f(w) / Z.

    With a `length`, Z is the sum over the words of that length, so the mass may diverge; the
    table of those sums costs O(length) a transition for a WFA and O(length²) a rule for a VPA
    (the recursive method of Flajolet, Zimmermann and Van Cutsem, 1994). Nothing is rejected or
    cut short: the only error is the rounding of each choice to a float. A word that grows past
    `max_length` raises `LimitError`, since dropping it would favour the short ones. A machine
    with negative weights is sampled symbol by symbol, from what `Predictor` gives.

    >>> from onps.automata import dyck
    >>> sorted({" ".join(word) for word in sample(dyck(1), 20, seed=0, length=4)})
    ['c1 c1 r1 r1', 'c1 r1 c1 r1']
    """
    for name, number in (("count", count), ("length", length), ("max_length", max_length)):
        if number is not None and number < 0:
            raise InputError(f"the {name} cannot be negative, and it is {number}")
    if length is not None and length > max_length:
        raise LimitError(f"the length {length:,} is past the limit of {max_length:,} symbols")
    generator = random.Random(seed)
    if is_signed(machine):
        signed = SignedDistribution(machine, budget)
        prefixes = signed.prefixes() if length is None else signed.of_length(length)
        return _repeat(partial(draw, prefixes, generator, max_length), count)
    grammar = grammar_of_words(machine, budget, on_demand=length is None)
    if length is None:
        return _free(grammar.rules, finite_inside(grammar, budget), count, generator, max_length)
    table = LengthTable(grammar.rules, length, budget)
    if table.log_total == -math.inf:
        raise InputError(f"every word of length {length} weighs 0")
    return (table.draw(generator) for _ in range(count))


def _free(
    rules: Rules, inside: Inside, count: int, generator: random.Random, max_length: int
) -> Iterator[Word]:
    @cache
    def thresholds(variable: int) -> list[float]:
        with wide_arithmetic():
            parts = (wide(r.weight) * inside[r.left] * inside[r.right] for r in rules[variable])
            *sums, total = accumulate(parts)
            return [float(part / total) for part in sums]

    def choose(variable: int) -> Rule:
        return rules[variable][bisect(thresholds(variable), generator.random())]

    return _repeat(partial(derive, choose, max_length), count)


def _repeat(draw_one: Callable[[], Word], count: int) -> Iterator[Word]:
    for number in range(1, count + 1):
        try:
            yield draw_one()
        except LimitError as error:
            raise LimitError(
                f"sample {number:,}: {error}, and to skip it would bias the rest; "
                "raise the limit, or fix the length"
            ) from None
