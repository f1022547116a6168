"""Claims A.1 and A.1a: how many register configurations there are, up to renaming."""

from collections.abc import Callable
from functools import partial
from typing import Any

import z3

from onps.formal.orbits import count_orbits, orbit_bound
from onps.proofs.claim import Check, Claim, Mutant, Status, require
from onps.proofs.names.equivariance import swaps_are_renamings
from onps.proofs.names.orbits import (
    enumerate_orbits,
    orbit_fixes_pattern,
    pattern_fixes_orbit,
    pattern_is_a_partition,
)
from onps.proofs.solver import Lemma, Lemmas, Sequent
from onps.proofs.ties import orbits as ties
from onps.proofs.trusted import steps


def _function(context: Any, name: str, arity: int = 1) -> Any:
    return z3.Function(name, *[z3.IntSort(context)] * (arity + 1))


def _product_of_choices(context: Any, statuses: int) -> Sequent:
    """Each slot has a status, a type and an attribute value: s^B (TA)^B choices in all."""
    n, types, attributes = z3.Ints("n T A", context)
    choices, power, labels = (_function(context, name) for name in ("choices", "power", "labels"))
    definitions = [
        *(function(0) == 1 for function in (choices, power, labels)),
        choices(n + 1) == choices(n) * statuses * types * attributes,
        power(n + 1) == statuses * power(n),
        labels(n + 1) == types * attributes * labels(n),
    ]
    return _induction(n, definitions, lambda n: choices(n) == power(n) * labels(n))


def _induction(n: Any, given: list[Any], holds: Callable[[Any], Any]) -> Sequent:
    """The base and the step of an induction on n, with definitions unfolded at 0 and n + 1."""
    zero = z3.IntVal(0, n.ctx)
    return Sequent([n >= 0, *given], z3.And(holds(zero), z3.Implies(holds(n), holds(n + 1))))


def _powers_grow(context: Any) -> Sequent:
    """1 ≤ x^k ≤ x^(k+n) for x ≥ 1. With k = 0 it gives the hypothesis 1 ≤ x^k itself."""
    n, k, x = z3.Ints("n k x", context)
    power = _function(context, "power")
    given = [x >= 1, power(k) >= 1, power(k + n + 1) == x * power(k + n)]
    return _induction(n, given, lambda n: power(k) <= power(k + n))


def _sum_is_bounded(context: Any) -> Sequent:
    """Σ w_j t_j ≤ c Σ w_j for w_j ≥ 0 and t_j ≤ c. The formula's inner and outer sums are such."""
    n, most = z3.Ints("n c", context)
    weight, term, total, mass = (_function(context, name) for name in ("w", "t", "total", "mass"))
    given = [
        *(weight(n) >= 0, term(n) <= most),
        *(total(0) == 0, total(n + 1) == total(n) + weight(n) * term(n)),
        *(mass(0) == 0, mass(n + 1) == mass(n) + weight(n)),
    ]
    return _induction(n, given, lambda n: total(n) <= most * mass(n))


def _bell_grows(context: Any) -> Sequent:
    """Σ_{k<n} S(b,k) ≤ Σ_{k≤n} S(b+1,k), so Bell(b) ≤ Bell(b+1)."""
    n, b = z3.Ints("n b", context)
    stirling, below = _function(context, "S", 2), _function(context, "below", 2)
    given = [
        *(b >= 0, stirling(b, n + 1) >= 0, stirling(b + 1, 0) == 0),
        stirling(b + 1, n + 1) == (n + 1) * stirling(b, n + 1) + stirling(b, n),
        *(below(row, 0) == 0 for row in (b, b + 1)),
        *(
            below(row, k + 1) == below(row, k) + stirling(row, k)
            for row, k in ((b, n), (b + 1, 0), (b + 1, n + 1))
        ),
    ]
    return _induction(n, given, lambda n: below(b, n) <= below(b + 1, n + 1))


def _binomial_row(context: Any) -> Sequent:
    """With P(B,n) = Σ_{b<n} C(B,b) 2^b, Pascal's rule gives P(B+1,n+1) = P(B,n+1) + 2 P(B,n)."""
    n, size = z3.Ints("n B", context)
    choose, below = _function(context, "C", 2), _function(context, "P", 2)
    two = _function(context, "two")
    rows = size, size + 1
    definitions = [
        two(n) == z3.If(n > 0, 2 * two(n - 1), 1),
        choose(size + 1, n) == choose(size, n) + z3.If(n > 0, choose(size, n - 1), 0),
        *(below(row, 0) == 0 for row in rows),
        *(
            z3.Implies(b >= 0, below(row, b + 1) == below(row, b) + choose(row, b) * two(b))
            for row in rows
            for b in (n - 1, n)
        ),
    ]
    return Sequent(
        [n >= 0, size >= 0],
        below(size + 1, n + 1) == below(size, n + 1) + 2 * below(size, n),
        definitions=definitions,
        smaller=[(n > 0, {"n": n - 1})],
    )


_BINOMIAL_ROW = Lemma("one row of Pascal's triangle from the last", _binomial_row)


def _binomial_theorem(context: Any) -> Sequent:
    """Σ_b C(B,b) 2^b = P(B,B+1) is 3^B, from the last lemma for B - 1 and C(B-1,B) = 0."""
    n = z3.Int("B", context)
    below, three = _function(context, "P", 2), _function(context, "three")
    definitions = [
        *(three(n) == z3.If(n > 0, 3 * three(n - 1), 1), below(0, 1) == 1),
        z3.Implies(n > 0, below(n - 1, n + 1) == below(n - 1, n)),
    ]
    return Sequent(
        [n >= 0],
        below(n, n + 1) == three(n),
        definitions=definitions,
        uses=[_BINOMIAL_ROW.at(context, B=n - 1, n=n)],
        smaller=[(n > 0, {"B": n - 1})],
    )


_SIGNATURE = Lemma("one signature, one orbit: a swap extends the renaming", pattern_fixes_orbit)

_SIZES = {(1, 1): 4, (2, 1): 4, (2, 2): 3, (3, 2): 2}
"""The largest B that is enumerated for each pair (T, A)."""


def _counts(types: int, attributes: int, most: int, **variant: bool) -> str:
    found = []
    for slots in range(most + 1):
        sizes = slots, types, attributes
        found.append(count := enumerate_orbits(*sizes, **variant))
        formula = count_orbits(*sizes, **variant)
        require(count == formula, f"at B = {slots} Z3 finds {count}, and the formula has {formula}")
        within = count <= orbit_bound(*sizes, tight=True) <= orbit_bound(*sizes)
        require(within, f"at B = {slots} the {count} orbits are more than the bound")
    return f"from B = 0: {', '.join(map(str, found))}"


def _enumerations(label: str = "", **variant: bool) -> list[Check]:
    return [
        Check(
            f"Z3 enumerates the orbits{label}: T = {types}, A = {attributes}, B ≤ {most}",
            partial(_counts, types, attributes, most, **variant),
        )
        for (types, attributes), most in _SIZES.items()
    ]


def _wrong(
    name: str, formula: Callable[[int], int], *, types: int = 1, attributes: int = 1, bound: bool
) -> Mutant:
    def refute() -> str | None:
        for slots in range(5):
            count, claimed = enumerate_orbits(slots, types, attributes), formula(slots)
            if count > claimed or (count < claimed and not bound):
                sizes = f"B = {slots}, T = {types}, A = {attributes}"
                return f"{sizes} has {count} orbits, and the formula gives {claimed}"
        return None

    return Mutant(name, refute)


CLAIMS = [
    Claim(
        id="A.1",
        title="Finitely many orbits",
        statement="Register configurations with B slots, T types and A attribute values have at "
        "most 4^B Bell(B) (TA)^B orbits under type-preserving renaming.",
        status=Status.PROVED,
        method="orbits inject into name-free signatures, by induction in Z3 and cvc5; the count "
        "of signatures is trusted",
        scope="all B, T and A",
        proof="A configuration's signature gives each slot its occupancy, pin, type and attribute "
        "value, and partitions the slots by equality of names. Two configurations with one "
        "signature differ by a renaming: build it slot by slot from the identity, each time "
        "swapping the present image with the name wanted, which leaves the earlier slots right "
        "because the equalities agree. So there are no more orbits than signatures. No lemma "
        "counts those: that they number 4^B Bell(B) (TA)^B is trusted here.",
        trusted=steps("induction", "the product rule", "counting signatures"),
        checks=[
            _SIGNATURE,
            Lemma("a renaming followed by a swap is a renaming", swaps_are_renamings),
            Lemma("the equalities partition the slots", pattern_is_a_partition),
            Lemma("the choices number 4^B (TA)^B", partial(_product_of_choices, statuses=4)),
            Check(
                "Z3 enumerates the orbits with attributes for each slot: T = A = 2, B ≤ 2",
                partial(_counts, 2, 2, 2, attributes_per_slot=True),
            ),
            Check("the shipped bound is the claim's formula", ties.bounds),
        ],
        mutants=[
            _SIGNATURE.mutant("a signature needs no equalities", slots=2, pattern=False),
            _wrong("without Bell(B)", lambda slots: 4**slots, bound=True),
            _wrong("without the pins", lambda slots: orbit_bound(slots) // 2**slots, bound=True),
            _wrong("without the types", orbit_bound, types=2, bound=True),
        ],
    ),
    Claim(
        id="A.1a",
        title="The exact number of orbits",
        statement="When attributes agree within an equality class there are exactly "
        "Σ_b C(B,b) 2^b Σ_k S(b,k) (TA)^k orbits, and (1 + 2TA)^B when no name sits in two slots. "
        "So 3^B can replace 4^B in the bound.",
        status=Status.CHECKED,
        method="enumeration by Z3; the bound by induction in Z3 and cvc5",
        scope="counts for B ≤ 4, T ≤ 2, A = 1; the 3^B bound proved for all B, T, A",
        proof="Orbits and signatures correspond one to one. Choose the b occupied slots, their "
        "pins, their partition into k names, and a type and an attribute value for each name. "
        "Without duplicates a slot is empty or has one of 2TA contents. For the bound, "
        "(TA)^k ≤ (TA)^B and Σ_k S(b,k) = Bell(b) ≤ Bell(B), and Σ_b C(B,b) 2^b = 3^B. Or count "
        "signatures again: an empty slot has no pin, so a slot has three states and not four.",
        dependencies=["A.1"],
        trusted=steps("induction", "the product rule", "the recurrences"),
        checks=[
            Lemma("one orbit, one signature", orbit_fixes_pattern),
            *_enumerations(),
            *_enumerations(" without duplicates", distinct=True),
            Check("the shipped counts are the claim's formulas", ties.counts),
            Lemma("the choices number 3^B (TA)^B", partial(_product_of_choices, statuses=3)),
            Lemmas(
                "the formula is at most 3^B Bell(B) (TA)^B",
                [
                    Lemma("powers grow", _powers_grow),
                    Lemma("Bell numbers grow", _bell_grows),
                    Lemma("a weighted sum is bounded by its largest term", _sum_is_bounded),
                    _BINOMIAL_ROW,
                    Lemma("the weights sum to 3^B", _binomial_theorem),
                ],
            ),
        ],
        mutants=[
            _wrong("the 3^B bound is exact", partial(orbit_bound, tight=True), bound=False),
            _wrong("duplicates add no orbit", partial(count_orbits, distinct=True), bound=False),
            _wrong(
                "attributes may differ within a class",
                partial(count_orbits, attributes=2, attributes_per_slot=True),
                attributes=2,
                bound=False,
            ),
        ],
    ),
]
