"""The symmetry of slots: a rule that reads their order, and not their numbers, has fewer states."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from onps.automata.budget import Budget
from onps.automata.core.reach import Reach
from onps.formal.model.compiler import NameFree
from onps.formal.model.declaration import ONPS
from onps.formal.model.views import Caller, OpenFrame, View
from onps.formal.registers import POLICIES, CanonicalSymbol, Registers, discipline

Permutation = tuple[int, ...]
"""For each new slot number, the old one. Empty slots come last, and keep their numbers."""

_REMEMBERED = 1 << 14


def eviction_order(held: Registers, *, pinned_first: bool = False) -> Permutation:
    """The slots by rank. With `pinned_first`, the pinned ones come before, by number."""

    def key(slot: int) -> tuple[int, int]:
        if pinned_first and held.pinned[slot]:
            return 0, slot
        return (1, held.ranks[slot]) if held.occupied[slot] else (2, slot)

    return tuple(sorted(range(len(held.ranks)), key=key))


def renumbered(view: View, order: Permutation) -> View:
    """The same state with its slots in this order."""
    registers, frame = _registers(view.registers, order), _frame(view.frame, order)
    return View(view.control, view.coordinate, registers, frame)


def _permuted(table: Sequence[Any], order: Permutation) -> tuple[Any, ...]:
    return tuple(map(table.__getitem__, order))


@lru_cache(_REMEMBERED)
def _registers(held: Registers, order: Permutation) -> Registers:
    return Registers._make(_permuted(table, order) for table in held).anonymous()


def _frame(frame: OpenFrame | None, order: Permutation) -> OpenFrame | None:
    if frame is None or not frame.pointers:
        return frame
    return OpenFrame(*frame[:-1], frozenset(sorted(map(order.index, frame.pointers))))


_by_rank = lru_cache(_REMEMBERED)(eviction_order)


def _caller(caller: Caller, order: Permutation) -> Caller:
    """Saved registers are apart from the current ones, so they go by their own order."""
    if (saved := caller.registers) is not None:
        saved = _registers(saved, order := _by_rank(saved))
    return Caller(*caller[:3], _frame(caller.frame, order), _permuted(caller.pins, order), saved)


@dataclass(frozen=True)
class _InOrder:
    """A rule or a final weight that is asked with the slots numbered in eviction order."""

    function: Callable[..., Any]

    def __call__(self, view: View, *symbols: CanonicalSymbol) -> Any:
        order = _by_rank(view.registers)
        seen = renumbered(view, order)
        if view.caller is not None:
            seen = View(*seen[:-1], _caller(view.caller, order))
        moved = (s if s.slot < 0 else s._replace(slot=order.index(s.slot)) for s in symbols)
        return self.function(seen, *moved)


def symmetric(model: ONPS) -> ONPS:
    """See `ONPS.symmetric`."""
    return replace(model, rule=_InOrder(model.rule), final=_InOrder(model.final))


def is_symmetric(model: ONPS) -> bool:
    """Whether it is so by construction. A discipline of your own may favour some slot."""
    is_in_order = isinstance(model.rule, _InOrder) and isinstance(model.final, _InOrder)
    return is_in_order and discipline(model.policy) in POLICIES.values()


class _AsymmetryError(Exception):
    pass


def symmetric_if_equal(model: ONPS, meter: Budget) -> ONPS:
    """The symmetric model, if it answers alike every question that a history can put."""
    other = symmetric(model)
    if is_symmetric(model) or not is_symmetric(other):
        return model

    def both(own: Callable[..., Any], theirs: Callable[..., Any]) -> Callable[..., Any]:
        def ask(*question: Any) -> Any:
            answer = own(*question)
            try:
                is_alike = theirs(*question) == answer
            except Exception:  # the rule need not be defined on a view that no history reaches
                is_alike = False
            if not is_alike:
                raise _AsymmetryError
            return answer

        return ask

    checked = replace(
        model, rule=both(model.rule, other.rule), final=both(model.final, other.final)
    )
    automaton = NameFree(checked, meter)
    try:
        for state in Reach(automaton, meter):
            automaton.ending(state)
    except _AsymmetryError:
        return model
    return other
