"""The total mass of a machine."""

import decimal
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Any

from flint import fmpq

from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.machine import Machine, takes_declarations
from onps.automata.errors import InputError
from onps.automata.inside.rules import START
from onps.automata.inside.solver import inside_weights
from onps.automata.prediction.admission import grammar_of_words, is_signed
from onps.automata.prediction.grammar import Grammar
from onps.automata.prediction.signed.distribution import SignedDistribution
from onps.automata.prediction.stochastic import frame_endings
from onps.automata.prediction.symbolic import least_instance, mass_formula
from onps.automata.prediction.wide import ONE, Inside, Ones, log, wide, wide_arithmetic
from onps.automata.weights import RationalFunctions
from onps.automata.weights.base import exact_number
from onps.automata.words import Word


@dataclass(frozen=True, repr=False)
class Mass:
    """The sum of the weights of all words. `float(mass)` rounds it to a float."""

    value: Decimal
    """To 17 digits, of which the last may be off by a few, however large or small; or infinite."""
    exact: Fraction | None = None
    """The mass itself, where it is rational and was found within the budget."""
    approximate: bool = False
    """True for signed floats, whose mass and its divergence are found in floats."""
    negative_word: Word | None = None
    """Of an approximate machine: the most negative of the short words, if any is negative."""
    formula: Any = None
    """For symbolic weights, a sympy expression. Then `value` is NaN."""

    @property
    def diverges(self) -> bool:
        return self.value.is_infinite()

    @property
    def log(self) -> float:
        """The natural logarithm."""
        return log(self.value)

    def __float__(self) -> float:
        if self.formula is not None:
            raise InputError("this mass is a formula; read its `formula`, or give values by `over`")
        return float(self.value)

    def __repr__(self) -> str:
        if self.formula is not None:
            return f"<Mass: {self.formula}>"
        is_short = self.exact is not None and max(self.exact.as_integer_ratio()) < 10**30
        size = f"exactly {self.exact}" if is_short else f"about {self.value:.15g}"
        return (
            f"<Mass: {'diverges' if self.diverges else size}{', approximate' * self.approximate}>"
        )


@takes_declarations
def mass(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Mass:
    """Z = Σ_w f(w), if no word is negative. A Boolean machine's is the number of its words.

    Z is read from the least solution of the inside equations, which Newton's method finds one
    strongly connected component at a time (Etessami and Yannakakis, 2009). Whether it is finite
    is decided in ball arithmetic or exactly, in a number field if need be; where neither settles
    it, `UndecidedError` is raised. A WFA has one linear equation a state; a VPA with n states has
    O(n²) quadratic ones. The budget bounds their terms and the work of solving them.

    Symbolic weights give a `formula`, which holds wherever the sum converges absolutely.
    Rational weights may be signed. A negative word is then an `InputError` if the search of the
    shortest words finds one, and is otherwise counted with its sign.

    >>> from onps.automata import dyck
    >>> mass(dyck(1, symbol_weights={"c1": "1/4"})).exact
    Fraction(2, 1)
    >>> mass(dyck(1, symbol_weights={"c1": "1/4 + 1e-30"})).diverges
    True
    >>> float(mass(dyck(1, symbol_weights={"c1": "1/8"})))  # 4 − 2√2
    1.17157287525381
    """
    if is_signed(machine):
        return _signed_mass(SignedDistribution(machine, budget))
    if isinstance(machine.semiring, RationalFunctions):
        least = least_instance(machine)
        diverges = least is not None and mass(least, budget=budget).diverges
        formula = None if diverges else mass_formula(machine, machine.semiring, budget)
        return Mass(Decimal("Infinity" if formula is None else "NaN"), formula=formula)
    grammar = grammar_of_words(machine, budget, on_demand=True)
    if grammar.is_proper:
        return Mass(ONE, Fraction(1))
    exact = machine.semiring.is_field or machine.semiring.is_boolean
    values = inside_weights(grammar.rules, partial(frame_endings, grammar), budget, exact=exact)
    if values is None:
        return Mass(Decimal("Infinity"))
    total = values[START]
    with wide_arithmetic():
        value = wide(total)
        decimal.getcontext().prec = 17
        return Mass(+value, exact_number(total) if isinstance(total, fmpq) else None)


def _signed_mass(signed: SignedDistribution) -> Mass:
    value, exact = Decimal("Infinity"), None
    if found := signed.mass():
        with wide_arithmetic():
            value, exact = wide(found[0]), exact_number(found[0]) if found[1] else None
            value = Decimal(f"{value:.17g}")
    return Mass(value, exact, approximate=signed.approximate, negative_word=signed.negative_word)


def finite_inside(grammar: Grammar, budget: int) -> Inside:
    """The inside weights of a grammar whose words can be normalised to a distribution."""
    if grammar.is_proper:
        return Ones()
    if not grammar.rules[START]:
        raise InputError("every word weighs 0, so there is no distribution over words")
    values = inside_weights(grammar.rules, partial(frame_endings, grammar), budget, exact=False)
    if values is None:
        raise InputError(
            "the mass diverges, so there is no distribution over all words; "
            "the allowed symbols and samples of a given length are defined"
        )
    with wide_arithmetic():
        return [*map(wide, values), ONE]
