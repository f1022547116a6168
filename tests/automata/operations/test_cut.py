"""A cut is refused exactly when it would pass its budget, and if possible before it is built."""

import pytest
from hypothesis import given, strategies as st

from onps.automata import LimitError, dyck
from onps.automata.constructions import unfolding
from onps.automata.constructions.unfolding import cut
from onps.automata.strategies import machines


@given(machines(), st.integers(0, 3))
def test_a_cut_fits_a_budget_of_its_own_size(machine, depth):
    flat = cut(machine, depth)
    size = len(flat.states) - len(flat.initial) + len(flat.transitions)
    assert cut(machine, depth, budget=size) == flat
    if size:
        with pytest.raises(LimitError):
            cut(machine, depth, budget=size - 1)


def test_too_many_stacks_are_refused_before_any_is_built(monkeypatch):
    monkeypatch.delattr(unfolding, "unfold")
    with pytest.raises(LimitError, match="cutting at depth 40"):
        cut(dyck(2), 40)
