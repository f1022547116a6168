"""The expected length, counts and entropy of a machine's distribution."""

import math
from collections import defaultdict
from dataclasses import dataclass

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.measures.uses import Uses
from onps.automata.prediction.admission import grammar_of_words, is_signed
from onps.automata.prediction.signed.deterministic import deterministic_form
from onps.automata.prediction.signed.distribution import SignedDistribution
from onps.automata.prediction.signed.moments import symbol_counts
from onps.automata.prediction.wide import wide_arithmetic


@dataclass(frozen=True, repr=False)
class Expectations:
    """Of a word drawn with probability f(w) / mass. At a critical point they may be `math.inf`."""

    length: float
    counts: dict[str, float]
    """The expected number of each symbol of the alphabet."""
    entropy: float | None
    """Of the runs, in nats: that of the words if each has one run, and otherwise more. A signed
    machine has that of its words if it has a small deterministic form, and otherwise None."""
    approximate: bool = False
    """True for signed floats, whose mass is found in floats."""

    def __repr__(self) -> str:
        entropy = "" if self.entropy is None else f", entropy {self.entropy:.6g} nats"
        return (
            f"<Expectations: length {self.length:.6g}{entropy}{', approximate' * self.approximate}>"
        )


@takes_machines
def expect(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Expectations:
    """The expected length, number of each symbol and entropy, if no word is negative.

    >>> from onps.automata import dyck
    >>> expect(dyck(1, symbol_weights={"c1": "3/16"})).counts
    {'c1': 0.5, 'r1': 0.5}
    >>> expect(dyck(1, symbol_weights={"c1": "1/4"})).length
    inf
    """
    if is_signed(machine):
        signed = SignedDistribution(machine, budget)
        signed.finite_total()  # or it is no distribution
        if (positive := deterministic_form(signed)) is None:
            counts = symbol_counts(signed)
            return Expectations(math.fsum(counts.values()), counts, None, signed.approximate)
        machine = positive
    uses = Uses(grammar_of_words(machine, budget), budget)
    places = defaultdict(list)
    for head, own in enumerate(uses.grammar.rules):
        for position, rule in enumerate(own):
            for symbol in filter(None, (rule.before, rule.after)):
                places[symbol].append((head, position))
    totals = uses.totals(places)
    counts = {symbol: float(totals.get(symbol, 0)) for symbol in machine.alphabet.symbols}
    return Expectations(math.fsum(counts.values()), counts, _entropy(uses))


def _entropy(uses: Uses) -> float:
    """A derivation is a sequence of independent choices, so their entropies add."""
    if uses.visits is None:
        return math.inf
    terms = []
    with wide_arithmetic():
        for head, visits in uses.visits.items():
            for _, share, expected in uses.of(head, visits):
                is_plain = 1e-300 < float(share) < 0.99
                log = math.log(share) if is_plain else float(share.ln())
                terms.append(-float(expected) * log * (len(uses.grammar.rules[head]) > 1))
    return max(0.0, math.fsum(terms))
