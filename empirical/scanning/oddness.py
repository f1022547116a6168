"""How odd a step is: how strongly the counts of its contexts speak against it, in bits.

Surprisal would not do. One of fifty categories is surprising and ordinary, and one fault in a long
document is lost in the sum. So a step is judged by the chance of one that is no more common. For a
context with N events, in which this outcome and those that are no more common came R times, that is

    log₂ ((N + 1) / (openness + RARE · R)).

A context is open if it has many uncommon outcomes, as in Good and Turing's estimate (Good, 1953).
The oddest context decides, and a document is as odd as its oddest step. The constants below add or
take off bits where a fault is likelier than an ordinary novelty, or less so. They were set on
the benchmark's data sets. The threshold is calibrated with them, so they decide which
faults are found, and not how many ordinary documents are flagged.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from onps.automata.fitted.contexts import END, NONE, Contexts
from onps.automata.fitted.counts import is_among
from onps.automata.fitted.paths import CONTAINERS
from onps.automata.fitted.runner import BackoffArcs, arcs_of
from onps.automata.layout import MAP_KEY, RESOLVED
from onps.automata.reading import DocumentReading
from onps.automata.runtime.batch import Floats, Indices
from onps.automata.runtime.hashing import SECOND, buckets_for, find, key_of
from onps.automata.runtime.jit import helper
from onps.empirical.scanning.required import always_held, bits_of

RARE = 64
"""What has happened before counts so many times, since it is less likely a fault than the new."""
UNCOMMON = 0.02
"""The share of a context's events up to which an outcome makes it more open."""

SIBLING = -3.0
"""For each sibling of a context. There are many such contexts, and so many chances for novelty."""
MISSING = 2.0
"""For the lack of a key, an element or an attribute that is required."""
EXACTLY_ONE = 1.4
"""A factor, if every such frame had exactly one. In a few frames that may well be chance."""

# An outcome is foreign to a context if no frame with the same label had it there, at any path.
# JSON's objects all have one label, so a key is also foreign if none of the object's kin had it.
FOREIGN = 4.0
"""For one that is foreign to a frame."""
DOUBLED = 4.0
"""For one that is foreign after itself. In XML, neither `SIBLING` nor openness then counts."""

UNKNOWN = 2.0
"""In place of `FOREIGN`, for a symbol that was never seen anywhere."""
HOMEBOUND = 6.0
"""At most, for a new symbol that is common in a few other frames; less this, for a rare or a
widespread one."""
WRONG_TYPE = 2.0
"""At least, in its place, for a JSON scalar other than null."""
INLINE = -6.0
"""In XML's mixed content, for an element that is unknown or that other text holds too."""

# For a symbol that was never seen anywhere:
SLIP = 6.0
"""If it is one slip of the keyboard from a known one."""
BROKEN = 8.0
"""If it is a repeated key, a dangling reference or an unmatched bracket."""

UNLISTED = 4
"""In place of `RARE`, for a value that is none of its field's categories. Those that were too rare
to keep cannot be told from new ones."""

_TYPES = {".string", ".number", ".boolean"}
_SHORTEST_SLIP, _LONGEST_SLIP = 4, 64  # characters


class Kin(NamedTuple):
    """The kinds of JSON object that have the same commonest key, and all that they held."""

    commonest: Indices
    """By state: for such an object alone, that key, and else `NONE`."""
    buckets: NDArray[np.int32]
    keys: Indices
    """The pairs of a commonest key and an outcome."""


class Novelties(NamedTuple):
    """What is added to the bits of an outcome that a context never saw."""

    by_outcome: Floats
    """If its frame never saw it: a row for most frames, and one for XML's that hold text."""
    row: NDArray[np.uint8]
    """By kind of frame, its row of `by_outcome`."""
    # By state:
    general: NDArray[np.uint32]
    """With at most one sibling, the same context in all the frames with its label. Else itself."""
    foreign: Floats
    """The bits of an outcome that this one never saw either."""
    last: NDArray[np.int64]
    """Its sibling if it has just one, and else `NONE`."""
    doubled: Floats
    """In place of `foreign`, if the outcome is that sibling again."""
    kin: Kin
    is_opaque: bool
    """Whether the counts say nothing of what a new frame holds. In JSON that depends on its key."""


class Required(NamedTuple):
    """The keys that a kind of object nearly always has, or the children that an element always has.

    An open frame has a number for those that it has met: a count of keys, or a mask of children.
    """

    absent: Floats
    """By arc of a frame alone, the bits of a frame that lacks its outcome, or 0."""
    bit: NDArray[np.uint32]
    """By arc, its bit in the mask, or 0."""
    arcs: Indices
    """Those whose counts are the evidence. In XML they are of all elements with the same name."""
    outcomes: Indices
    # By kind of frame:
    first: Indices
    """Where it starts in `arcs` and `outcomes`."""
    whole: Indices
    """The number of a frame that has met them all."""
    single: Indices
    """The mask of the children of which it always had exactly one."""


class Oddness:
    """The bits of each context alone, and as `arcs` those of the oddest that applies."""

    def __init__(self, contexts: Contexts, reading: DocumentReading) -> None:
        self.contexts = contexts
        source, seen, states = contexts.source, contexts.seen.astype(float), len(contexts.shorter)
        total, siblings = np.bincount(source, seen, states), np.zeros(states)
        for count, level in enumerate(contexts.levels):
            siblings[source[level]] = count
        uncommon = np.bincount(source, seen <= np.maximum(1, UNCOMMON * total[source]), states)
        openness = (1 + uncommon) ** np.where(siblings > 0, 1, 1.5)
        self.unseen = _bits(total, openness, SIBLING * siblings)
        """By state, of an outcome that it never saw."""
        weight = np.where(_is_unlisted(contexts), UNLISTED, RARE)
        against = openness[source] + weight * _no_more_common(source, seen)
        self.rare = _bits(total[source], against, SIBLING * siblings[source])
        """By arc."""
        oddest = self.rare.copy()
        for level in contexts.levels[1:]:
            oddest[level] = np.maximum(oddest[level], oddest[contexts.below[level]])
        self.novelties = self._novelties(total, siblings, reading)
        general, has_end = (
            self.novelties.general,
            np.bincount(source, contexts.outcome == END, states),
        )
        early = np.where(has_end[general], self.unseen, self.novelties.foreign)
        end = contexts.inherited(oddest, 0, lambda own, bits: np.maximum(early[own], bits))
        self.arcs = arcs_of(contexts, oddest, self.unseen, end, np.zeros(0))
        alone = contexts.levels[0]
        ends = seen[alone] * (contexts.outcome[alone] == END)
        self.frames = np.bincount(source[alone], ends, len(contexts.paths.kinds))
        """By kind of frame, how many were seen."""
        self.required = self._required(reading)

    def _required(self, reading: DocumentReading) -> Required:
        contexts, alone, is_xml = self.contexts, self.contexts.levels[0], "xml" in reading.formats
        source, outcome = contexts.source[alone], contexts.outcome[alone]
        lacking = self.frames[source] - contexts.seen[alone].astype(float)
        absent = _bits(self.frames[source], 1 + RARE * np.maximum(lacking, 0), MISSING)
        is_required, evidence = absent > MISSING, np.arange(len(source))
        if is_xml:
            general = self.novelties.general[source].astype(np.int64)
            evidence = np.searchsorted(key_of(source, outcome), key_of(general, outcome))
            is_attribute = np.array([x[:2] == ".@" and "=" not in x for x in contexts.outcomes])
            is_required &= (contexts.is_call | is_attribute)[outcome] & (lacking <= 0)
            is_label = (source == general) & (source > 0)  # the root is no element
            is_required = always_held(contexts, is_required & is_label, lacking == 0)[evidence]
        else:
            is_key = contexts.is_call[outcome] & (outcome != contexts.numbers.get(MAP_KEY))
            is_required &= _is_object(contexts, reading)[source] & is_key
        absent *= is_required * np.where(lacking == 0, EXACTLY_ONE, 1)
        own, kinds = np.flatnonzero(is_required), len(self.frames)
        first, arcs = np.searchsorted(source[own], np.arange(kinds + 1)), evidence[own]
        bit = bits_of(contexts, is_required & is_xml)
        whole, single = (
            np.bincount(source[own], weights, kinds).astype(np.int64)
            for weights in (bit[own] if is_xml else None, bit[own] * (lacking[arcs] == 0))
        )
        return Required(absent, bit, arcs, outcome[own], first, whole, single)

    def _novelties(self, total: Any, siblings: Floats, reading: DocumentReading) -> Novelties:
        contexts, alone, width = self.contexts, self.contexts.levels[0], len(self.contexts.outcomes)
        general = np.array([contexts.paths.numbers[path[-1:]] for path in contexts.paths.kinds])
        single = np.flatnonzero(siblings == 1)
        alike = np.append(general, np.arange(len(general), len(siblings)))
        alike[single] = contexts.longer(general[contexts.frame[single]], contexts.oldest[single])
        is_json, is_xml = bool(reading.has_sorted_keys), "xml" in reading.formats
        foreign = self.unseen.copy() if is_json else self.unseen[alike]  # JSON's labels say little
        forced = single[(np.diff(contexts.first)[alike[single]] == 1) & (not is_json)]
        foreign[forced] -= SIBLING  # after a sibling that only ever had one successor
        foreign[: len(general)] += FOREIGN * (foreign[: len(general)] > 0)

        # The frames that are known by their label alone hold each event once.
        arcs = np.flatnonzero(general[contexts.source[alone]] == contexts.source[alone])
        frame, outcome = contexts.source[arcs], contexts.outcome[arcs]
        times = np.bincount(outcome, contexts.seen[arcs].astype(float), width)
        parents = np.bincount(outcome, minlength=width)
        each = np.maximum(times, 1) / np.maximum(parents, 1) * len(arcs) / max(times.sum(), 1)
        bits = np.clip(2 * np.log2(each + (not len(arcs))), -HOMEBOUND, HOMEBOUND)
        bits[parents == 0] = UNKNOWN - FOREIGN  # it is foreign too
        for symbol in contexts.numbers.keys() & _TYPES if is_json else ():
            bits[contexts.numbers[symbol]] = max(bits[contexts.numbers[symbol]], WRONG_TYPE)

        is_text = np.array([is_xml and x.partition("=")[0] == ".text" for x in contexts.outcomes])
        holds_text = np.bincount(frame, is_text[outcome], len(general))[general] > 0
        in_text = np.bincount(outcome, holds_text[frame], width)
        is_inline = (parents == 0) | (contexts.is_call & (in_text >= 3))
        return Novelties(
            np.stack([bits, bits + INLINE * is_inline]),
            holds_text.astype(np.uint8),
            alike.astype(np.uint32),
            foreign,
            np.where(siblings == 1, contexts.oldest, NONE),
            _bits(total[alike], 1, DOUBLED) if is_xml else foreign + DOUBLED,
            _kin(contexts, reading),
            is_json,
        )

    def suspicion(self, symbol: str) -> float:
        """What a symbol's spelling adds to its bits."""
        if symbol in self.contexts.numbers or not symbol.startswith(("<", ".@", ".#")):
            return 0.0
        if symbol[:2] == ".#":
            return BROKEN * (symbol != RESOLVED)
        return SLIP * (not self._near_known.isdisjoint(_near(symbol)))

    @cached_property
    def _near_known(self) -> set[str]:
        return {near for symbol in self.contexts.outcomes for near in _near(symbol)}

    def oddest_context(self, state: int, outcome: int) -> int:
        """The context that speaks most against an outcome. Of equals, the shortest."""
        contexts = self.contexts
        chain = [*contexts.chain(state)][::-1]

        def bits(context: int) -> float:
            if (arc := contexts.arcs(context).get(outcome)) is not None:
                return float(self.rare[arc])
            return unseen_bits(self.arcs, self.novelties, context, outcome)

        return max(chain, key=bits) if outcome in contexts.arcs(chain[0]) else chain[0]


@helper
def unseen_bits(arcs: BackoffArcs, novelties: Novelties, state: int, outcome: int) -> float:
    """The bits of an outcome in a context that never saw it."""
    bits, kin = arcs.escape[state], novelties.kin
    if kin.commonest[state] == NONE:
        place = find(arcs.buckets, arcs.keys, int(novelties.general[state]), outcome)
    else:
        place = find(kin.buckets, kin.keys, int(kin.commonest[state]), outcome)
    if place < 0:
        is_doubled = novelties.last[state] == outcome
        bits = novelties.doubled[state] if is_doubled else novelties.foreign[state]
    if arcs.shorter[state] == state and bits > 0:  # it is 0 if the frame has no counts
        bits += novelties.by_outcome[novelties.row[state], outcome]
    return max(float(bits), 0.0)


def _is_object(contexts: Contexts, reading: DocumentReading) -> NDArray[np.bool_]:
    """By kind of frame, whether it is a JSON object."""
    opener = contexts.numbers.get("<object") if reading.has_sorted_keys else None
    return np.array([path[-1] == opener for path in contexts.paths.kinds])


def _kin(contexts: Contexts, reading: DocumentReading) -> Kin:
    paths, is_apart = contexts.paths, _is_object(contexts, reading)
    containers = {contexts.numbers.get(symbol) for symbol in CONTAINERS}
    for path in paths.kinds:
        if path[1:] in paths.numbers and containers.issuperset(path[1:]):
            is_apart[paths.numbers[path[1:]]] = False  # it pools the objects under all keys
    alone = contexts.levels[0]
    arcs = np.flatnonzero(is_apart[contexts.source[alone]] & (contexts.outcome[alone] != END))
    arcs = arcs[np.argsort(-contexts.seen[arcs], kind="stable")]
    source, outcome = contexts.source[arcs], contexts.outcome[arcs]
    frames, firsts = np.unique(source, return_index=True)
    commonest = np.full(len(contexts.shorter), NONE)
    commonest[frames] = outcome[firsts]
    keys = np.array(sorted({*key_of(commonest[source], outcome).tolist()}), np.int64)
    return Kin(commonest, buckets_for(keys), keys)


def _near(symbol: str) -> list[str]:
    """A label, and each with a letter left out. Two that are one slip apart share one of these."""
    start, label = symbol[:1], symbol[1:].rpartition("}")[2].partition("=")[0].lower()
    if not _SHORTEST_SLIP <= len(label.strip("@:")) <= _LONGEST_SLIP or label[-2:-1].isdigit():
        return []  # short or numbered labels are alike by design
    return [start + label[:cut] + label[cut + 1 :] for cut in range(len(label) + 1)]


def _is_unlisted(contexts: Contexts) -> NDArray[np.bool_]:
    """By arc, whether its outcome is some other value than the categories of its frame."""
    kinds = [x.partition("=")[0] if x[:1] == "." else x for x in contexts.outcomes]
    kind = np.array([contexts.numbers.get(x, NONE) for x in kinds])[contexts.outcome]
    keys = key_of(contexts.frame[contexts.source], kind & SECOND)
    is_category = kind != contexts.outcome
    is_unlisted: NDArray[np.bool_] = ~is_category & is_among(keys, keys[is_category])
    return is_unlisted


def _bits(total: Any, against: Any, added: Any) -> Floats:
    bits: Floats = np.maximum(np.log2((total + 1) / against) + added, 0)
    return bits


def _no_more_common(source: NDArray[np.int64], seen: Floats) -> Floats:
    """For each arc, the events of its state whose outcomes were seen no more often than its own."""
    ranking = np.lexsort((seen, source))
    running = np.append(0, np.cumsum(ranked := seen[ranking]))
    is_last = np.append((source[1:] != source[:-1]) | (ranked[1:] != ranked[:-1]), True)
    lasts = np.flatnonzero(is_last[: len(source)])
    last = lasts[np.searchsorted(lasts, np.arange(len(source)))]
    sums = np.empty(len(source))
    sums[ranking] = running[last + 1] - running[np.searchsorted(source, source)]
    return sums
