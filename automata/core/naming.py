"""Numbers, and distinct readable names, for the states that constructions make."""

from collections.abc import Collection, Hashable, Iterable
from typing import TypeVar

_LONGEST = 40

_Thing = TypeVar("_Thing")


class Numbering(dict[_Thing, int]):
    """Numbers things from 0 as they are looked up. `things` lists them in that order."""

    def __init__(self, things: Iterable[_Thing] = ()) -> None:
        self.things = list(dict.fromkeys(things))
        super().__init__(zip(self.things, range(len(self.things)), strict=True))

    def __missing__(self, thing: _Thing) -> int:
        self.things.append(thing)
        return self.setdefault(thing, len(self))


def name_all(things: Collection[Hashable]) -> tuple[str, ...]:
    """A name for each thing, in order. Strings keep theirs.

    A name that is taken, or too long to read, gives way to the thing's position. That keeps
    names short through a chain of products.

    >>> name_all([("p", 1), "q", frozenset("ba"), 2, "2"])
    ('(p, 1)', 'q', '{a, b}', '#3', '2')
    """
    taken = {thing for thing in things if isinstance(thing, str)}
    names = []
    for position, thing in enumerate(things):
        if isinstance(thing, str):
            names.append(str(thing))
            continue
        name = _describe(thing)
        if len(name) > _LONGEST or name in taken:
            name = f"#{position}"
        while name in taken:
            name += "'"
        taken.add(name)
        names.append(name)
    return tuple(names)


def _describe(thing: object, depth: int = 4) -> str:
    if not isinstance(thing, tuple | frozenset):
        return str(thing)
    if not depth or len(thing) > _LONGEST:
        return "…" * (_LONGEST + 1)
    parts = [_describe(part, depth - 1) for part in thing]
    return (
        f"({', '.join(parts)})" if isinstance(thing, tuple) else f"{{{', '.join(sorted(parts))}}}"
    )
