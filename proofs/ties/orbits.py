"""The shipped counts of orbits, against the formulas of claims A.1 and A.1a."""

from functools import cache, partial
from itertools import product
from math import comb, factorial

from onps.formal.orbits import count_orbits, orbit_bound
from onps.proofs.ties import agree, refuses

_LABELS = (1, 1), (2, 1), (1, 3), (5, 7)


@cache
def _partitions(size: int) -> list[int]:
    """Stirling's numbers S(size, k), by inclusion and exclusion. They add up to Bell(size)."""
    return [
        sum((-1) ** (k - j) * comb(k, j) * j**size for j in range(k + 1)) // factorial(k)
        for k in range(size + 1)
    ]


def bounds() -> str:
    for slots, (types, values) in product([*range(41), 64, 150], _LABELS):
        rest = sum(_partitions(slots)) * (types * values) ** slots
        found = orbit_bound(slots, types, values), orbit_bound(slots, types, values, tight=True)
        agree(found, (4**slots * rest, 3**slots * rest), f"the bound at B = {slots}")
    agree(orbit_bound(3), 4**3 * 5, "the bound with one type and one value")
    return "for B ≤ 40, 64 and 150, and TA up to 35"


def counts() -> str:
    for slots, (types, values) in product([*range(21), 40], _LABELS):
        terms = [
            (b, k, comb(slots, b) * 2**b * ways * types**k)
            for b in range(slots + 1)
            for k, ways in enumerate(_partitions(b))
        ]
        sizes, where = (slots, types, values), f"the count at B = {slots}"
        agree(count_orbits(*sizes), sum(n * values**k for _, k, n in terms), where)
        per_slot = sum(n * values**b for b, _, n in terms)
        agree(count_orbits(*sizes, attributes_per_slot=True), per_slot, where)
        agree(count_orbits(*sizes, distinct=True), (1 + 2 * types * values) ** slots, where)
    agree(count_orbits(3), count_orbits(3, 1, 1), "the count with one type and one value")
    refuses(partial(count_orbits, -1), "a negative number of slots")
    return "for B ≤ 20 and 40, and TA up to 35"
