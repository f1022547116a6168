"""Lemmas about the shipped loss and envelope formulas, for all real values of their parameters.

A solver has no logarithm. Here `log` is an unknown function, of which a lemma may assume instances
of the facts in `trusted.LOGARITHM`; what is left is polynomial arithmetic. A model of such a
problem may use a function that is not the logarithm, so a mutant counts as refuted only at a point
where the solver finds a model and exact arithmetic, with the real logarithm, agrees.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import permutations
from typing import Any

import z3

from onps.formal.information.formulas import EXACT, Formulas
from onps.proofs.claim import Mutant
from onps.proofs.solver import Lemma, Sequent, Term

Parts = tuple[Sequence[Any], Sequence[Any]]
"""Hypotheses and conclusions."""

Sentence = Callable[..., Parts]
"""Takes `Formulas`, `Facts` and real variables. Parameters with defaults are left for mutants."""


class Facts:
    """Gathers the facts about log that a proof calls on, each as premises and a conclusion."""

    def __init__(self, log: Callable[[Any], Any]) -> None:
        self.log = log
        self.instances: list[tuple[list[Any], Callable[[], Any]]] = []

    def quotient(self, x: Any, y: Any) -> None:
        self.instances.append(
            ([x > 0, y > 0], lambda: self.log(x / y) + self.log(y) == self.log(x))
        )

    def tangent(self, x: Any) -> None:
        self.instances.append(([x > 0], lambda: self.log(x) <= x - 1))

    def chord(self, x: Any, middle: Any, y: Any, weight: Any) -> None:
        """At middle = weight·x + (1 - weight)·y."""
        premises = [x > 0, y > 0, weight >= 0, weight <= 1, middle == weight * x + (1 - weight) * y]
        log = self.log
        self.instances.append(
            (premises, lambda: log(middle) >= weight * log(x) + (1 - weight) * log(y))
        )


@dataclass(frozen=True, kw_only=True)
class RealLemma(Lemma):
    """A lemma that keeps its sentence, so that its mutants can be evaluated exactly too."""

    sentence: Sentence

    def false_at(self, name: str, point: dict[str, str], /, **changes: object) -> Mutant:
        """The mutant that these keyword arguments make of the sentence, false at the point."""
        altered = false_real_lemma(name, partial(self.sentence, **changes), **point)
        return Mutant(name, altered.refute, of=self)


def real_lemma(name: str, sentence: Sentence) -> RealLemma:
    """The check that the sentence holds for all reals.

    >>> def bounded(formulas, facts, q, alpha, slack=0):
    ...     loss = formulas.clipped_loss(q, alpha)
    ...     return [0 < alpha, alpha < 1], [loss + slack <= formulas.loss_range(alpha)]
    >>> real_lemma("the loss is at most L", bounded).run()
    'proved by Z3 and cvc5; the hypotheses can be met'
    >>> false_real_lemma("L - 1", partial(bounded, slack=1), q="0", alpha="1/2").refute()
    'q = 0, alpha = 1/2'
    """
    return RealLemma(name, partial(_sequent, sentence, point={}), "QF_NRA", sentence=sentence)


def false_real_lemma(name: str, sentence: Sentence, **point: str) -> Mutant:
    """The mutant that the solver and exact arithmetic both find false at the point."""

    def refute() -> str | None:
        values = {variable: Fraction(value) for variable, value in point.items()}
        hypotheses, conclusions = sentence(EXACT, Facts(EXACT.log), **values)
        if not all(hypotheses) or all(conclusions):
            return None
        return Lemma(name, partial(_sequent, sentence, point=point), "QF_NRA").refutation()

    return Mutant(name, refute)


def _sequent(sentence: Sentence, context: Any, point: dict[str, str]) -> Sequent:
    """Each logarithm becomes a variable (Ackermann's reduction), which keeps to polynomials."""
    one = z3.RealVal(1, context)
    logs: dict[str, tuple[Term, Term]] = {one.sexpr(): (one, z3.RealVal(0, context))}

    def log(argument: Any) -> Term:
        term = argument if z3.is_expr(argument) else z3.RealVal(argument, context)
        return logs.setdefault(term.sexpr(), (term, z3.Real(f"log{len(logs)}", context)))[1]

    parameters = list(inspect.signature(sentence).parameters.values())[2:]
    variables = {p.name: z3.Real(p.name, context) for p in parameters if p.default is p.empty}
    formulas, facts = Formulas(log, lambda x, y: z3.If(x >= y, x, y, context)), Facts(log)
    hypotheses, conclusions = sentence(formulas, facts, **variables)
    known = [z3.Implies(z3.And(*premises, context), fact()) for premises, fact in facts.instances]
    for (x, log_x), (y, log_y) in permutations(logs.values(), 2):
        known.append(z3.Implies(z3.And(x > 0, y > 0), (x < y) == (log_x < log_y)))
    known += [variables[name] == z3.RealVal(value, context) for name, value in point.items()]
    return Sequent([*hypotheses, *known], z3.And(*conclusions, context), show=variables)
