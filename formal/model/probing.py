"""Finding a rule that looks attributes up among bare strings, where they would never match.

A set or a dict compares only keys with equal hashes, so `Attributes` get no chance to refuse. A
rule is pure, so it may be asked again, with attributes that hash as one of their strings does.
"""

from collections.abc import Callable, Hashable, Iterable

from onps.formal.model.views import Attributes, BareStringError, View
from onps.formal.registers import CanonicalSymbol

_SITUATIONS = 1 << 10
"""So many are probed, which bounds the cost."""


class _Decoy(Attributes):
    string: str

    def __hash__(self) -> int:
        return hash(self.string if self.string in self else tuple(self))


class Probe:
    """Asks the rule again the first time that it meets each kind of situation."""

    def __init__(
        self, rule: Callable[[View, CanonicalSymbol], object], declared: Iterable[tuple[str, ...]]
    ) -> None:
        self._rule, self._seen = rule, set[Hashable]()
        self._is_needed = any(declared)

    def __call__(self, view: View, symbol: CanonicalSymbol) -> None:
        if not self._is_needed or len(self._seen) >= _SITUATIONS:
            return
        held = view.registers.attributes
        present = frozenset((*held, symbol.attributes))
        top = view.frame and view.frame.label
        situation = view.control, view.coordinate, top, symbol._replace(slot=0), present
        if situation in self._seen:
            return
        for string in sorted({string for each in present for string in each}):
            decoys = {each: _Decoy(each) for each in present}
            for decoy in decoys.values():
                decoy.string = string
            registers = view.registers._replace(attributes=tuple(decoys[each] for each in held))
            try:
                self._rule(
                    view._replace(registers=registers),
                    symbol._replace(attributes=decoys[symbol.attributes]),
                )
            except BareStringError:
                raise
            except Exception:  # a decoy is missing from a dict whose keys are rightly tuples
                continue
        self._seen.add(situation)
