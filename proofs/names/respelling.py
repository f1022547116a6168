"""The construction of claim 6.5a: a history over few spellings with the same canonical traces."""

from collections.abc import Iterable, Mapping, Sequence

from onps.formal.events import Event, EventKind
from onps.formal.registers import Canonicalizer
from onps.proofs.claim import require
from onps.proofs.names.search import Name, closing_positions

SlotsAndPolicy = tuple[int, str]
"""A number of slots, and a policy."""


def enough_spellings(readers: Iterable[SlotsAndPolicy]) -> int:
    """The claim's bound."""
    return 3 * sum(slots for slots, _ in readers) + 1


def respell(
    history: Sequence[Event], readers: Sequence[SlotsAndPolicy], spellings: int
) -> list[Event]:
    """A history over that many spellings to which each reader gives the trace of this closed one.

    A part of it is taken with spellings for the names that are held at its two ends, and split
    after its first event or frame. The names held there get spellings that the ends do not use.
    """
    held, closes = _held(history, readers), closing_positions(history)

    def extended(
        known: Mapping[Name, str], ends: tuple[int, int], more: set[Name]
    ) -> dict[Name, str]:
        kept = {name: known[name] for end in ends for name in held[end]}
        free = [s for s in map(str, range(spellings)) if s not in kept.values()]
        new = sorted(more - kept.keys())
        require(len(new) <= len(free), f"{spellings} spellings are too few")
        return kept | dict(zip(new, free, strict=False))

    result = list(history)
    parts = [(0, len(history), extended({}, (0, 0), held[-1]))]
    while parts:
        start, end, known = parts.pop()
        if start == end:
            continue
        event, split = history[start], closes.get(start, start) + 1
        read = {(event.type, event.label)} if event.kind == EventKind.NAME else set()
        known = extended(known, (start, end), held[split] | read)
        parts.append((split, end, known))
        if read:
            result[start] = event._replace(label=known[event.type, event.label])
        elif event.kind == EventKind.CALL:
            parts.append((start + 1, split - 1, extended(known, (start, split), held[split - 1])))
    return result


def _held(history: Sequence[Event], readers: Sequence[SlotsAndPolicy]) -> list[set[Name]]:
    """The names that some reader holds, before each event and at the end."""
    held: list[set[Name]] = [set() for _ in range(len(history) + 1)]
    for reader in readers:
        machine = Canonicalizer(*reader)
        for event, names in zip(history, held[1:], strict=True):
            machine.step(event)
            now = machine.registers
            names.update((now.types[i], now.spellings[i]) for i in machine.ops.where(now.occupied))
    return held
