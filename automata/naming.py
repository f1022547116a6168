"""Distinct, readable names for the states and stack symbols that constructions make."""

from collections.abc import Collection, Hashable

_LONGEST = 40


def name_all(things: Collection[Hashable]) -> dict[Hashable, str]:
    """A name for each thing, in order. Strings keep theirs.

    A name that is taken, or too long to read, gives way to the thing's position. That keeps
    names short through a chain of products.

    >>> list(name_all([("p", 1), "q", frozenset("ba"), 2, "2"]).values())
    ['(p, 1)', 'q', '{a, b}', '#3', '2']
    """
    taken = {thing for thing in things if isinstance(thing, str)}
    names: dict[Hashable, str] = {}
    for position, thing in enumerate(things):
        if isinstance(thing, str):
            names[thing] = str(thing)
            continue
        name = _describe(thing)
        if len(name) > _LONGEST or name in taken:
            name = f"#{position}"
        while name in taken:
            name += "'"
        taken.add(name)
        names[thing] = name
    return names


def _describe(thing: object, depth: int = 4) -> str:
    if not isinstance(thing, tuple | frozenset):
        return str(thing)
    if not depth or len(thing) > _LONGEST:
        return "…" * (_LONGEST + 1)
    parts = [_describe(part, depth - 1) for part in thing]
    return (
        f"({', '.join(parts)})" if isinstance(thing, tuple) else f"{{{', '.join(sorted(parts))}}}"
    )
