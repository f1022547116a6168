"""How many register configurations there are, up to type-preserving renaming.

A configuration has B slots. Each is empty or holds a name, with one of T types, one of A
attribute values and a pin bit. An orbit is fixed by all but the names, and by which of them agree.
"""

from math import comb

from flint import fmpz

from onps.automata.errors import InputError, LimitError

__all__ = ["count_orbits", "orbit_bound"]

MAX_ORBIT_DIGITS = 4_000
"""The most digits in the bound. Python will not print, or read from JSON, many more."""


def count_orbits(
    slots: int,
    types: int = 1,
    attributes: int = 1,
    *,
    distinct: bool = False,
    attributes_per_slot: bool = False,
) -> int:
    """The exact number of orbits: Σ_b C(B,b) 2^b Σ_k S(b,k) (TA)^k, in O(B²) operations.

    Here b slots are occupied, and S(b,k) counts their partitions into k names (Stirling numbers
    of the second kind). With `distinct` no name sits in two slots, as in the shipped step, and
    the count is (1 + 2TA)^B. With `attributes_per_slot` two slots of one name may differ in their
    attributes, and A^b T^k replaces (TA)^k.

    >>> [count_orbits(slots) for slots in range(5)]
    [1, 3, 13, 71, 457]
    >>> count_orbits(4, distinct=True), orbit_bound(4)
    (81, 3840)
    """
    orbit_bound(slots, types, attributes)  # checks the arguments, and that the result is in range
    if distinct:
        return int((1 + 2 * types * attributes) ** slots)
    per_slot, per_name = (2 * attributes, types) if attributes_per_slot else (2, types * attributes)
    total, row = 0, [1]  # row[k] = S(b,k) per_name^k
    for occupied in range(slots + 1):
        total += comb(slots, occupied) * per_slot**occupied * sum(row)
        pairs = enumerate(zip([*row, 0], [0, *row], strict=True))
        row = [k * joined + per_name * alone for k, (joined, alone) in pairs]
    return total


def orbit_bound(slots: int, types: int = 1, attributes: int = 1, *, tight: bool = False) -> int:
    """The theory's bound 4^B Bell(B) (TA)^B (claim A.1) or, if `tight`, that with 3^B (A.1a).

    >>> orbit_bound(2, types=2, attributes=2), orbit_bound(2, 2, 2, tight=True)
    (512, 288)
    """
    given = ("slots", slots, 0), ("types", types, 1), ("attribute values", attributes, 1)
    for what, number, least in given:
        if number < least:
            raise InputError(f"the number of {what} is at least {least}, not {number}")
    base = (3 if tight else 4) * types * attributes
    if slots * base.bit_length() <= 4 * MAX_ORBIT_DIGITS:  # else it is too large to be worth making
        bound = int(base**slots * fmpz.bell_number(slots))
        if bound < 10**MAX_ORBIT_DIGITS:
            return bound
    raise LimitError(f"the bound has more digits than the limit of {MAX_ORBIT_DIGITS:,}")
