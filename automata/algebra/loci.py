"""Where the rank of a symbolic machine falls below its generic value.

It can fall only where a largest non-zero minor vanishes. For each irreducible factor q of one such
minor, the rank is found again over the field of fractions of Q[t…]/(q). With one parameter that is
a number field, so the answer holds at every root of q, irrational and complex ones too.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Any, cast

from onps.automata.algebra.bounds import Finite, Infinite, prove_rank
from onps.automata.algebra.depth import Depths
from onps.automata.algebra.matrices import from_polynomial
from onps.automata.algebra.scalars import Functions
from onps.automata.algebra.spans import Hankel
from onps.automata.algebra.sparse import Sparse, SparseEchelon
from onps.automata.algebra.views import MatrixView
from onps.automata.budget import Budget
from onps.automata.core.machine import Machine


@dataclass(frozen=True)
class Drop:
    """The rank on the zeros of an irreducible polynomial. With several parameters it is the rank
    at almost all of those zeros, and may be lower still at the others."""

    where: str
    rank: int | float


@dataclass(frozen=True)
class Locus:
    """How a rank depends on the parameters. Polynomials are written as in a machine file."""

    drops: tuple[Drop, ...]
    poles: tuple[str, ...]
    """The machine is not defined where one of these is zero."""
    conditions: tuple[str, ...]
    """Off the poles, the generic rank holds wherever none of these is zero. With one parameter it
    holds nowhere else."""

    @property
    def is_complete(self) -> bool:
        """Whether the rank is lower just at the `drops`. If not, it may also be lower on a part of
        the zeros of another of the `conditions`, as at the lone point s = t = 0."""
        return len(self.conditions) == len(self.drops)


def locus(
    machine: Machine,
    kind: str,
    length: int | None,
    scalars: Functions,
    proof: Finite | Infinite,
    budget: Budget,
) -> Locus:
    def factors(polynomials: list[Any]) -> dict[str, Any]:
        found = (factor for polynomial in polynomials for factor, _ in polynomial.factor()[1])
        named = {scalars.field.format(from_polynomial(q, scalars.field)): q for q in found}
        return dict(sorted(named.items(), key=lambda item: (len(item[0]), item[0])))

    weights = {*machine.initial.values(), *machine.final.values(), *machine.transitions.weights}
    poles = factors([scalars.lift(weight).bottom for weight in weights])
    drops, conditions = [], []
    for name, factor in factors([_minor(kind, length, scalars, proof, budget)]).items():
        if name not in poles:
            there = prove_rank(machine, kind, length, Functions(scalars.field, factor), budget).rank
            if there < proof.rank:
                drops.append(Drop(name, there))
            if there < proof.rank or scalars.parameters > 1:
                conditions.append(name)
    return Locus(tuple(drops), tuple(poles), tuple(conditions))


def _minor(
    kind: str, length: int | None, scalars: Functions, proof: Finite | Infinite, budget: Budget
) -> Any:
    """A polynomial that vanishes wherever the rank is lower than the proved one."""
    engine = Sparse(scalars, budget)
    if isinstance(proof, Finite):
        echelon, _ = Hankel(MatrixView(proof.found.view.machine, engine), kind, length).block
        leads = cast(SparseEchelon, echelon).leads
    else:  # the limit ideal must keep its dimension, and the output must still see it
        depths = Depths(MatrixView(proof.depths.view.machine, engine))
        ideal, weigh = depths.chain[-1], engine.pairing([depths.summaries.output])
        seen = next(x for value in ideal.values for x in engine.entries(weigh(value)).values())
        leads = [*cast(SparseEchelon, ideal.echelon).leads, seen]

    def multiply(left: Any, right: Any) -> Any:
        budget.spend(scalars.effort(left))
        return left * right

    return reduce(multiply, leads, scalars.one).top
