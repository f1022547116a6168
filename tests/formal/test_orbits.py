import re
from itertools import product

import pytest

from onps.automata import InputError, LimitError
from onps.formal.orbits import count_orbits, orbit_bound
from onps.proofs.names.orbits import enumerate_orbits

VARIANTS = {"a": {}, "b": {"attributes_per_slot": True}, "c": {"distinct": True}}


def test_the_known_table(known):
    for key, columns in known["orbits.table"].items():
        sizes = [int(number) for number in re.findall(r"\d+", key)]
        assert [orbit_bound(slots, *sizes) for slots in range(9)] == columns["paper"]
        for column, variant in VARIANTS.items():
            counts = [count_orbits(slots, *sizes, **variant) for slots in range(9)]
            assert counts == columns[column]
            assert [enumerate_orbits(slots, *sizes, **variant) for slots in range(3)] == counts[:3]


def test_against_every_configuration():
    contents = [None, *product("xyz", "tu", (False, True))]

    def numbered(slots):
        names = [slot and slot[:2] for slot in slots]
        return tuple(slot and (names.index(slot[:2]), *slot[1:]) for slot in slots)

    assert len({numbered(slots) for slots in product(contents, repeat=3)}) == count_orbits(3, 2)


def test_the_bounds_hold_far_out():
    for sizes in product((0, 1, 7, 60), (1, 5), (1, 3)):
        exact, loose = (count_orbits(*sizes, attributes_per_slot=flag) for flag in (False, True))
        assert exact <= loose <= orbit_bound(*sizes, tight=True) <= orbit_bound(*sizes)


@pytest.mark.parametrize(
    ("sizes", "error"),
    [
        ((-1, 1, 1), InputError),
        ((1, 0, 1), InputError),
        ((1, 1, 0), InputError),
        ((2_000, 1, 1), LimitError),
        ((10**12, 1, 1), LimitError),
        ((2, 10**3000, 1), LimitError),
    ],
)
def test_bad_sizes(sizes, error):
    with pytest.raises(error):
        count_orbits(*sizes)


def test_the_command(onps):
    arguments = "orbits", "-B", 3, "--types", 2, "--attributes", 2
    assert onps(*arguments, "--json").json == {"exact": 1193, "bound": 20480, "tight_bound": 8640}
    assert onps(*arguments, "--distinct", "--json").json["exact"] == 729
    assert "1,193" in onps(*arguments).out
    assert [onps("orbits", "-B", slots).status for slots in (-1, 10**6)] == [2, 3]
