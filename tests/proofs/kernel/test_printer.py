import pytest

from onps.automata import InputError
from onps.formal.registers import Discipline
from onps.proofs.kernel import print_step


def printed(key):
    class Custom(Discipline):
        def eviction_key(self, ops, registers, slot):
            return key(ops, registers, slot)

    return print_step({"lru": Custom()})


@pytest.mark.parametrize(
    ("key", "lean"),
    [
        (lambda ops, x, i: 7 - x.ranks[i], "((7 : Int) - (_x.ranks.get i1))"),
        (lambda ops, x, i: x.ranks[i] > 2, "(bif (decide ((2 : Int) < (_x.ranks.get i1)))"),
        (lambda ops, x, i: ops.hash(x.types[i]) % 5, "((textHash (_x.types.get i1)) % 5)"),
        (lambda ops, x, i: x.types[i] == 'a"\\\n', r'== "a\x22\x5c\x0a")'),
        (lambda ops, x, i: ops.least(lambda j: j > i).slot, "(fun (i2 : Int) => (decide (i1 < i2"),
    ],
)
def test_a_key_is_printed(key, lean):
    assert lean in printed(key)


@pytest.mark.parametrize(
    ("key", "reason"),
    [
        (lambda ops, x, i: 1 if x.spellings[i] == "Maya" else 0, "cannot look"),
        (lambda ops, x, i: len(x.spellings[i]), "cannot look"),
        (lambda ops, x, i: len(f"{x.spellings[i]}"), "cannot look"),
        (lambda ops, x, i: sum(x.ranks), "cannot look"),
        (lambda ops, x, i: i % ops.size, "positive constant"),
        (lambda ops, x, i: x.spellings[i], "String where Lean needs Int"),
        (lambda ops, x, i: i & 1, "Int where Lean needs Bool"),
        (lambda ops, x, i: i + 0.5, "a step's values"),
    ],
)
def test_what_lean_would_read_differently_is_refused(key, reason):
    with pytest.raises(InputError, match=reason):
        printed(key)
