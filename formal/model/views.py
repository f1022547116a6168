"""What the rules of an ONPS may read. No name is in it, so every rule is equivariant."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from onps.automata.errors import InputError
from onps.formal.registers import Registers


class BareStringError(InputError):
    """Attributes were compared with a string."""


class Attributes(tuple[str, ...]):
    """A name's attributes as a rule sees them. They would never equal a string, so they refuse."""

    __slots__ = ()
    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            raise BareStringError(
                f"attributes are a tuple, so they never equal the string {other!r}; "
                f"write `{other!r} in attributes`, or compare them with ({other!r},)"
            )
        return tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class FrameType(NamedTuple):
    """What a call with this label opens. `item` is its place in the ontology, if it has one."""

    label: str
    item: str | None = None
    purpose: str = ""
    features: tuple[str, ...] = ()


class OpenFrame(NamedTuple):
    """The frame on top of the stack. The root frame has the label "" and no item."""

    label: str = ""
    path: tuple[str, ...] = ()
    """Its ontology item after that item's ancestors, the most general first."""
    purpose: str = ""
    features: tuple[str, ...] = ()
    pointers: frozenset[int] = frozenset()
    """The slots that were pinned while it was on top."""


class Slot(NamedTuple):
    """An occupied register, less its name."""

    type: str
    attributes: tuple[str, ...]
    pinned: bool


class Caller(NamedTuple):
    """What a call pushes: its label, and the part of the state that it left."""

    label: str
    control: Hashable
    coordinate: Hashable
    frame: OpenFrame | None
    pins: tuple[bool, ...]
    registers: Registers | None = None
    """The caller's registers less their names, under a policy that saves names."""

    @property
    def saved(self) -> tuple[bool, ...] | Registers:
        """What `Discipline.leave` is given."""
        return self.pins if self.registers is None else self.registers


class View(NamedTuple):
    """An ONPS's state up to renaming, less the stack below the top. There are finitely many."""

    control: Hashable
    coordinate: Hashable
    registers: Registers
    frame: OpenFrame | None
    """None in an ONPS that is declared with `reads_frame=False`."""
    caller: Caller | None = None
    """What is popped, when the rule is asked about a return; otherwise None."""

    @property
    def slots(self) -> dict[int, Slot]:
        """The occupied slots by number, in eviction order: under LRU the latest used is last."""
        held = self.registers
        numbers = sorted(range(len(held.occupied)), key=held.ranks.__getitem__)
        return {
            i: Slot(held.types[i], held.attributes[i], held.pinned[i])
            for i in numbers
            if held.occupied[i]
        }


def opened(frame: FrameType, ontology: Mapping[str, str | None]) -> OpenFrame:
    """A frame of this type as a call leaves it, in an ontology that maps items to their parents."""
    path: dict[str, None] = {}
    item = frame.item
    while item is not None:
        if item not in ontology:
            raise InputError(f"the frame {frame.label!r}: {item!r} is not in the ontology")
        if item in path:
            raise InputError(f"the ontology makes {item!r} its own ancestor")
        path[item] = None
        item = ontology[item]
    return OpenFrame(frame.label, tuple(reversed(path)), frame.purpose, tuple(frame.features))
