"""The overflow curves of documents. A profile is a set of counts, so profiles add."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onps.automata.errors import InputError
from onps.empirical.inputs import as_inputs
from onps.empirical.parallel import distribute
from onps.empirical.profile.reuse import live_counts, next_uses, optimal_hits, slots_needed
from onps.empirical.readers import Document, Source, well_matched
from onps.empirical.readers.corpora.spans import SENTENCE_END, SPEAKER
from onps.formal.events import Event, EventKind
from onps.formal.registers import ORDERS, POLICIES, Code
from onps.formal.registers.compiled import (
    CALL,
    CODES,
    NAME,
    PINNED_NAME,
    RETURN,
    SYMBOL,
    CompiledCanonicalizer,
)
from onps.formal.registers.step import check_slots

SLOTS = (1, 2, 4, 8, 16, 32, 64)
OPTIMAL = "optimal"
_TOTALS = ("documents", "events", "tokens", "names", "mentions", "entities", "repeats")


@dataclass(repr=False)
class Profile:
    """Counts over documents, with registers that start empty in each.

    A *mention* is a name other than a quotation's speaker, and a *repeat* is any mention of an
    entity but its first. An *item* of the ontology is a frame's label or a name's type.
    """

    slots: tuple[int, ...] = SLOTS
    totals: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    """What the readers counted, such as crossing spans."""
    forgotten: Counter[tuple[str, int]] = field(default_factory=Counter)
    """By policy and B: the repeats that no slot holds, with pins ignored.

    `optimal` is the best eviction order. It does not bound `scoped`, which also has the stack.
    """
    pinned: Counter[int] = field(default_factory=Counter)
    """By B: the names that find every slot pinned, which no eviction order changes."""
    needed: Counter[int] = field(default_factory=Counter)
    """Repeats, by the fewest LRU slots that would hold them."""
    live: Counter[int] = field(default_factory=Counter)
    """Mentions, by how many entities have then been mentioned and will be again."""
    depths: Counter[int] = field(default_factory=Counter)
    """Events, by depth. A frame's call and return are inside it."""
    items: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Events, by the item that they use."""

    def __repr__(self) -> str:
        totals = ", ".join(f"{name}: {count:,}" for name, count in self.totals.items())
        return f"<Profile of {totals or 'nothing'}; see summary()>"

    def __post_init__(self) -> None:
        for size in self.slots:
            if size < 1:
                raise InputError(f"a profile needs at least 1 slot, not {size}")
            check_slots(size)
        self.slots = tuple(sorted(set(self.slots)))

    def add(self, other: "Profile") -> None:
        """Count the other's documents too."""
        if other.slots != self.slots:
            raise InputError("profiles add only if they have the same numbers of slots")
        for part, counts in vars(self).items():
            if isinstance(counts, Counter):
                counts.update(getattr(other, part))

    @property
    def ranks(self) -> Counter[int]:
        """Events, by the rank of their item from the most frequent."""
        return Counter(dict(enumerate(sorted(self.items.values(), reverse=True), 1)))

    def budgets(self, tail: float) -> dict[str, int]:
        """The smallest budgets that each overflow for at most this share.

        `B` is for forgotten repeats under LRU and `live` for mentions; `D` and `K` are for events.
        """
        if not 0 <= tail <= 1:
            raise InputError(f"a tail is a share from 0 to 1, not {tail}")
        share = Fraction(str(tail))
        return {
            "B": _smallest(self.needed, share * self.totals["repeats"]),
            "live": _smallest(self.live, share * self.totals["mentions"]),
            "D": _smallest(self.depths, share * self.totals["events"]),
            "K": _smallest(self.ranks, share * self.totals["events"]),
        }

    def summary(self, tail: float = 0.01) -> dict[str, Any]:
        """The profile as JSON values. Each curve maps a budget to the count that overflows it."""
        forgotten = {
            order: {str(b): self.forgotten[order, b] for b in self.slots}
            for order in (*POLICIES, OPTIMAL)
        }
        return {
            **{total: self.totals[total] for total in _TOTALS},
            "forgotten": forgotten["lru"],
            "forgotten_by_order": forgotten,
            "pinned_overflow": {str(b): self.pinned[b] for b in self.slots},
            "live": _above(self.live, self.slots),
            "peak_live_entities": max(self.live, default=0),
            "depth": _above(self.depths),
            "peak_depth": max(self.depths, default=0),
            "ontology": _above(self.ranks),
            "ontology_items": len(self.items),
            "tail": tail,
            "budgets": self.budgets(tail),
            "notes": dict(sorted(self.notes.items())),
        }


def profile(documents: object, slots: Sequence[int] = SLOTS) -> Profile:
    """The profile of all these documents, given as for `fit`. One is in memory at a time.

    >>> from onps.formal.events import name
    >>> story = Document.from_events(name(who, "person") for who in ("Maya", "Ravi", "Maya"))
    >>> profile([story], slots=[1, 2]).summary()["forgotten"]
    {'1': 1, '2': 0}
    """
    total = Profile(tuple(slots))
    for document in well_matched(distribute(iter, as_inputs(documents)), notes=total.notes):
        total.add(profile_document(document, slots))
    return total


def profile_document(document: Document, slots: Sequence[int] = SLOTS) -> Profile:
    """The profile of one document, in O(n log n) for each number of slots."""
    result = Profile(tuple(slots))
    kinds, labels, is_mention = _encode(document, result)
    mentions = labels[is_mention]
    following = next_uses(mentions)
    repeats = int(np.count_nonzero(following < len(mentions)))
    result.totals.update(
        documents=1,
        events=len(kinds),
        names=int(np.count_nonzero(kinds >= NAME)),
        mentions=len(mentions),
        entities=len(mentions) - repeats,
        repeats=repeats,
    )
    result.notes.update(document.notes)
    returns = kinds == RETURN
    result.depths = _histogram(np.cumsum(kinds == CALL) - np.cumsum(returns) + returns)
    result.live = _histogram(live_counts(following))
    if repeats:
        result.needed = _histogram(slots_needed(following))
    unpinned, has_pins = np.full(len(mentions), NAME, np.int8), PINNED_NAME in kinds
    read = is_mention | (kinds == CALL) | returns
    framed = np.minimum(kinds[read], NAME), labels[read]  # with frames, and still without pins
    for size in result.slots:
        if repeats:
            result.forgotten[OPTIMAL, size] = repeats - optimal_hits(following, size)
            for policy in POLICIES:
                events = (unpinned, mentions) if policy in ORDERS else framed
                result.forgotten[policy, size] = repeats - _count(Code.EQ, size, policy, *events)
        if has_pins:
            result.pinned[size] = _count(Code.OVERFLOW, size, "lru", kinds, labels)
    return result


def _count(code: Code, size: int, order: str, kinds: NDArray[Any], labels: NDArray[Any]) -> int:
    codes, _ = CompiledCanonicalizer(size, order).feed(kinds, labels)
    return int(np.count_nonzero(codes == CODES.index(code)))


def _encode(document: Document, result: Profile) -> tuple[NDArray[Any], ...]:
    """Each event's kind and label for the canonicalizer, and whether it is a mention.

    Tokens and items are counted into `result` on the way.
    """
    if document.format == "words":  # the one format whose nesting its reader does not check
        document = Document.from_events(document, Source(document.path, document.format))
    numbers: dict[tuple[str, str], int] = {}

    def row(event: Event, times: int) -> tuple[int, int, bool]:
        if event.kind is EventKind.SYMBOL:
            result.totals["tokens"] += times * (event.label != SENTENCE_END)
            return SYMBOL, 0, False
        number = numbers.setdefault((event.type, event.label), len(numbers))
        if event.kind is EventKind.NAME:
            result.items["type", event.type] += times
            return PINNED_NAME if event.pin else NAME, number, SPEAKER not in event.attributes
        result.items["frame", event.label] += times
        return CALL if event.kind is EventKind.CALL else RETURN, number, False

    parts = [np.empty((0, 3), np.int32)]
    for chunk in document.chunks():
        codes, places, counts = np.unique(chunk.codes, return_inverse=True, return_counts=True)
        events = (chunk.vocabulary.events[code] for code in codes.tolist())
        rows = np.array(list(map(row, events, counts.tolist())), np.int32).reshape(-1, 3)
        parts.append(rows[places])
    kinds, labels, is_mention = np.concatenate(parts).T
    return kinds.astype(np.int8), labels.copy(), is_mention.astype(bool)


def _histogram(values: NDArray[Any]) -> Counter[int]:
    return Counter({value: n for value, n in enumerate(np.bincount(values).tolist()) if n})


def _above(histogram: Mapping[int, int], budgets: Iterable[int] | None = None) -> dict[str, int]:
    """The count above each budget: by default 0, 1, 2, 4, ... until nothing is."""
    if budgets is None:
        peak = max(histogram, default=0)
        budgets = [0, *(1 << i for i in range((peak - 1).bit_length() + 1) if peak)]
    return {str(b): sum(n for value, n in histogram.items() if value > b) for b in budgets}


def _smallest(histogram: Mapping[int, int], allowed: Fraction) -> int:
    above = 0
    for value in sorted(histogram, reverse=True):
        above += histogram[value]
        if above > allowed:
            return value
    return 0
