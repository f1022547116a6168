"""The proofs trust that the operations mean on values what they mean on terms."""

from itertools import product

import z3

from onps.formal.registers import Values
from onps.proofs.names.interpreters import Unrolled


def test_least_is_the_scan_that_the_proofs_use():
    terms = Unrolled(z3.Context(), 3)
    for fits, keys in product(product((False, True), repeat=3), product((0, 1), repeat=3)):
        ours, theirs = (ops.least(fits.__getitem__, keys.__getitem__) for ops in (Values(3), terms))
        assert z3.is_true(z3.simplify(terms.words.term(theirs.found == ours.found)))
        assert z3.is_true(z3.simplify(terms.words.term(theirs.slot == ours.slot)))


def test_store_changes_only_a_slot_that_exists():
    stored = ["".join(Values(2).store(("a", "b"), slot, "x")) for slot in range(-2, 4)]
    assert stored == ["ab", "ab", "xb", "ax", "ab", "ab"]
