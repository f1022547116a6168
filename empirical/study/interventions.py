"""Four ways to disturb a document. Each keeps its length, and leaves it a nested word."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from random import Random

from onps.empirical.predictors import Targets
from onps.formal.events import Event, EventKind

BLOCK = 32
"""The fewest events in a block that `shuffle_context` moves."""


def rename(events: Sequence[Event], targets: Targets, random: Random) -> list[Event]:
    """Permute the names of each type."""
    return _permuted(events, random, lambda event: event.kind is EventKind.NAME)


def substitute_words(events: Sequence[Event], targets: Targets, random: Random) -> list[Event]:
    """Permute the symbols that are words and not targets of their own. Code has none."""
    words = dict(zip(events, targets.encode(events).symbols == 0, strict=True))
    return _permuted(events, random, words.__getitem__)


def _permuted(
    events: Sequence[Event], random: Random, chosen: Callable[[Event], bool]
) -> list[Event]:
    labels: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for event in filter(chosen, events):
        labels[event.type][event.label] = event.label
    for mapping in labels.values():
        mapping.update(zip(list(mapping), random.sample(list(mapping), len(mapping)), strict=True))
    return [e._replace(label=labels[e.type][e.label]) if chosen(e) else e for e in events]


def shuffle_context(events: Sequence[Event], targets: Targets, random: Random) -> list[Event]:
    """Cut the document into blocks between its outermost frames, and shuffle all but the last."""
    blocks: list[list[Event]] = [[]]
    depth = 0
    for event in events:
        blocks[-1].append(event)
        depth += (event.kind is EventKind.CALL) - (event.kind is EventKind.RETURN)
        if not depth and len(blocks[-1]) >= BLOCK:
            blocks.append([])
    order = [*random.sample(blocks[:-1], len(blocks) - 1), blocks[-1]]
    return [event for block in order for event in block]


def flatten(events: Sequence[Event], targets: Targets, random: Random) -> list[Event]:
    """Destroy the nesting: a frame returns as soon as another opens, so none holds another.

    A document that was cut with frames open gains their returns, and is cut to its length again.
    """
    result: list[Event] = []
    opened: Event | None = None
    for event in events:
        if opened and event.kind in (EventKind.CALL, EventKind.RETURN):
            result.append(opened._replace(kind=EventKind.RETURN))
            opened = None
        if event.kind is EventKind.CALL:
            opened = event
        if event.kind is not EventKind.RETURN:
            result.append(event)
    return result[: len(events)]


INTERVENTIONS = {
    "name permutation": rename,
    "context shuffling": shuffle_context,
    "lexical substitution": substitute_words,
    "nesting destruction": flatten,
}
