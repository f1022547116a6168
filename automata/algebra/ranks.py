"""The ranks of a machine's Hankel matrices, from spans and without building a block."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from onps.automata.algebra import certificates
from onps.automata.algebra.blocks import check_kind
from onps.automata.algebra.bounds import Finite, Infinite, prove_rank
from onps.automata.algebra.loci import Locus, locus
from onps.automata.algebra.matrices import exact_field
from onps.automata.algebra.scalars import Functions, scalars_of
from onps.automata.algebra.views import work
from onps.automata.budget import DEFAULT_BUDGET
from onps.automata.core.machine import Machine, takes_machines
from onps.automata.errors import LimitError

_DOUBLINGS = 11


@dataclass(frozen=True)
class Rank:
    """A proved rank. `value` is an integer or `math.inf`, and generic for symbolic weights."""

    value: int | float
    kind: str
    length: int | None
    locus: Locus | None
    """For symbolic weights, where the rank is lower. Certificates do not cover this."""
    machine: Machine = field(repr=False)
    _proof: Finite | Infinite = field(repr=False, compare=False)

    def certificate(self) -> dict[str, Any]:
        """Both bounds as plain data, for `onps.automata.checker.check`."""
        if isinstance(self._proof, Infinite):
            return certificates.infinite_rank(self.machine, self._proof)
        return certificates.finite_rank(self.machine, self.kind, self.length, self._proof)


@takes_machines
def rank(
    machine: Machine,
    kind: str = "flat",
    length: int | None = None,
    *,
    drops: bool = True,
    budget: int = DEFAULT_BUDGET,
) -> Rank:
    """The rank of the flat, nested or context Hankel matrix, or of its block up to a `length`.

    The blocks are those of `hankel_block`. The rank is that of the pairing between two spans, which
    are closed modulo a prime and then confirmed exactly as far as the upper bound needs. A dense
    WFA costs O(|Σ| n³) operations and a dense VPA O(n⁶). The flat rank of a VPA is infinite exactly
    when words of every depth have weight, and that is decided too. For symbolic weights, `drops`
    says whether to find the `locus` where the rank is lower.

    >>> from onps.automata import dyck
    >>> [rank(dyck(2), kind).value for kind in ("flat", "nested", "context")]
    [inf, 1, 1]
    >>> rank(dyck(2), length=3).value, rank(dyck(2, depth=3)).value
    (15, 15)
    >>> from onps.automata import semiring
    >>> weights = semiring("symbolic", parameters=["t"])
    >>> rank(dyck(1, symbol_weights={"c1": "t^2 - 2"}, weights=weights)).locus.drops
    (Drop(where='t^2 - 2', rank=1),)
    """
    check_kind(kind, length)
    scalars = scalars_of(exact_field(machine.semiring, "a rank"))
    machine = machine.expand(budget)
    spent = work(budget, f"the {kind} rank")
    proof = prove_rank(machine, kind, length, scalars, spent)
    where = None
    if drops and isinstance(scalars, Functions):
        where = locus(machine, kind, length, scalars, proof, spent)
    return Rank(proof.rank, kind, length, where, machine, proof)


@takes_machines
def lower_bounds(machine: Machine, *, budget: int = DEFAULT_BUDGET) -> Iterator[tuple[int, int]]:
    """Lengths 0, 1, 2, 4, … with the flat rank at each, for as long as the budget lasts.

    >>> from onps.automata import dyck
    >>> list(lower_bounds(dyck(2), budget=2_000))
    [(0, 1), (1, 3), (2, 7), (4, 31)]
    """
    scalars = scalars_of(exact_field(machine.semiring, "a rank"))
    machine, spent = machine.expand(budget), work(budget, "the flat rank")
    for length in (0, *(2**k for k in range(_DOUBLINGS))):
        try:
            yield length, int(prove_rank(machine, "flat", length, scalars, spent).rank)
        except LimitError:
            return
