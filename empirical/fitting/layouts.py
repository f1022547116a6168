"""Learning a layout from a sample: its records, maps, categories and references."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any
from urllib.parse import unquote

import numpy as np

from onps.automata.core.naming import Numbering
from onps.automata.errors import OnpsError
from onps.automata.fitted.counts import CountTable
from onps.automata.fitted.paths import CONTAINERS
from onps.automata.layout import DocumentField, Layout, is_identifier
from onps.automata.runtime.batch import Indices
from onps.automata.runtime.bytewise import numbered
from onps.automata.runtime.jit import Kernel
from onps.automata.words import kind_of
from onps.empirical.blocks.block import EventBlock
from onps.empirical.blocks.records import pointer_to
from onps.empirical.blocks.references import is_id, targets
from onps.empirical.blocks.shaping import MAP_LABEL
from onps.empirical.fitting.categories import (
    MAX_CATEGORIES,
    RECURRING,
    are_categories,
)
from onps.empirical.readers import Document
from onps.empirical.readers.json import DOCUMENT_END
from onps.empirical.readers.values import LONGEST_VALUE, json_literal
from onps.formal.events import EventKind

MANY_RECORDS = 20
"""How many objects an array at the top of a file needs to be taken for records."""
MANY_INNER_RECORDS = 100
"""How many one needs that stands under keys. It must also be nine tenths of the file."""

_PROBED_EVENTS = 20_000
_ROUNDS = 8  # each finds the maps of one more level


def find_records(documents: Iterator[Document], files: int) -> str | None:
    """The pointer to the array whose elements are records, if the first JSON file has one."""
    document = next((each for each in documents if each.format == "json"), None)
    frames, sizes, objects, size = list[str](), Counter[str](), Counter[str](), 0
    array, depth = None, 0  # the outermost open array, if only keys lead to it
    with suppress(OnpsError):
        for size, (kind, label, *_) in enumerate(islice(document or (), _PROBED_EVENTS), 1):  # noqa: B007
            if array is not None:
                sizes[array] += 1
                objects[array] += (kind, label, len(frames)) == (EventKind.CALL, "object", depth)
            if kind is EventKind.CALL:
                frames.append(label)
                if label == "array" and array is None:
                    array, depth = pointer_to([key[:-1] for key in frames[1::2]]), len(frames)
            elif kind is EventKind.RETURN:
                array = None if len(frames) == depth else array
                frames.pop()
    for pointer, events in sizes.most_common(1):
        is_long = size == _PROBED_EVENTS  # then it has more objects than were seen
        many = MANY_INNER_RECORDS if pointer else MANY_RECORDS
        is_alone = not pointer or (files < RECURRING and events >= 0.9 * size)
        if is_alone and objects[pointer] >= (3 if is_long and array == pointer else many):
            return pointer
    return None


def learn_layout(sample: list[EventBlock], known: Layout, counted: CountTable | None) -> Layout:
    """What the sample shows, and all that is `known`. Keys that were `counted` stay themselves."""
    maps, categories, references = dict(known.maps), dict[DocumentField, list[str]](), list[str]()
    has_arrays = False
    for block in sample:
        if not block.syntax:
            continue
        events = _Events(block)
        if block.syntax == "json":
            maps = events.maps(maps, _keys_under(counted) if counted else {})
            firsts = np.append(0, block.ends()[:-1] + 1)
            has_arrays = bool((block.codes[firsts] == block.vocabulary.get("<array")).any())
        else:
            references = _references(block)
        categories |= events.categories({*references, *known.references}) if known.values else {}
    records = known.records
    if records is None and not has_arrays and any(block.syntax == "json" for block in sample):
        records = ""  # an array can then only be a batch of documents
    return Layout(maps, categories, references, records) | known.with_records(records)


def _keys_under(table: CountTable) -> dict[str, set[str]]:
    """The keys that were counted, by the key that their object stood under."""
    labels = [unquote(symbol[1:]) if symbol not in CONTAINERS else None for symbol in table.symbols]
    found = defaultdict(set)
    for *path, own in table.rows[:, [*range(table.order.path), -1]].tolist():
        if (key := labels[own]) and key.endswith(":"):
            found[next(filter(None, map(labels.__getitem__, path[::-1])), "")].add(key)
    return found


class _Events:
    """A block's events, each with the key or element that it stands under."""

    def __init__(self, block: EventBlock) -> None:
        self.block, symbols = block, block.vocabulary.symbols
        self.labels = Numbering(["", MAP_LABEL])
        self.rise = np.array([*map(kind_of, symbols), 0], np.int8)[block.codes]
        is_nameless = [block.syntax == "json" and x in CONTAINERS for x in symbols]
        self.is_named = (self.rise > 0) & ~np.array([*is_nameless, True])[block.codes]
        labels = [self.labels[event.label] for event in block.vocabulary.events]
        self.label = np.array([*labels, 0], np.int64)[block.codes]
        self.name = np.append(self.label, 0)
        """As `label`, but the keys of maps are alike. The root is last."""
        size = len(block.codes)
        self.owner, stack = np.full(size + 1, size), np.empty(size + 1, np.int64)
        _owners.sized(size)(block.codes, self.rise, self.is_named, stack, self.owner)

    def _fields(self, events: Indices) -> Indices:
        """The field of each of these events, as one number."""
        inner = self.owner[events]
        fields: Indices = self.name[self.owner[inner]] * len(self.labels) + self.name[inner]
        return fields

    def _field(self, number: int) -> DocumentField:
        outer, inner = divmod(number, len(self.labels))
        return self.labels.things[outer], self.labels.things[inner]

    def maps(
        self, known: dict[DocumentField, Any], counted: dict[str, set[str]]
    ) -> dict[DocumentField, Any]:
        """The fields under a map are known only once its keys are made alike, so this repeats."""
        codes, keys = self.block.codes, np.flatnonzero(self.is_named)
        objects = np.flatnonzero(codes == self.block.vocabulary.get("<object"))
        width, found = len(self.labels), dict[DocumentField, Any]()
        identifiers = {*filter(is_identifier, self.labels)}
        for _ in range(_ROUNDS):
            fields, before = self._fields(keys), self.name[keys]
            pairs, first, own, times = np.unique(
                fields * width + self.label[keys], True, True, True
            )
            sizes = Counter(self._fields(objects).tolist())
            types, stats = codes[keys[first] + 1].tolist(), defaultdict[int, _Keys](dict)
            for pair, count, kind in zip(pairs.tolist(), times.tolist(), types, strict=True):
                stats[pair // width][self.labels.things[pair % width]] = count, kind
            found = _find_maps({self._field(f): (sizes.get(f, 1), x) for f, x in stats.items()})
            for field in found.keys() - known.keys():
                found[field] = (found[field] - identifiers) | counted.get(field[1], set())
            found |= {field: {*kept} for field, kept in known.items()}  # read as they were counted
            is_data = [
                key in identifiers or key not in found.get(self._field(field), (key,))
                for field, each in stats.items()
                for key in each
            ]
            self.name[keys] = np.where(np.array(is_data, np.bool_)[own], 1, self.label[keys])
            if (self.name[keys] == before).all():
                break
        return found

    def categories(self, references: set[str]) -> dict[DocumentField, list[str]]:
        block, width = self.block, len(self.labels)
        is_value = (self.rise == 0) & (block.codes != DOCUMENT_END)
        events = np.flatnonzero(is_value & (block.codes != block.vocabulary.get(".null")))
        is_attribute = np.array([label[:1] == "@" for label in self.labels])[self.label[events]]
        attributes = self.name[self.owner[events]] * width + self.label[events]
        numbers, fields = np.unique(
            np.where(is_attribute, attributes, self._fields(events)), False, True
        )
        spans = block.values.spans[events]
        spans[spans[:, 1] - spans[:, 0] > LONGEST_VALUE] = 0
        spellings, values = numbered(block.values.data, spans)
        pairs, own, times = np.unique(fields << 32 | values, False, True, True)
        documents = np.cumsum(block.codes == DOCUMENT_END)[events]
        met = np.sort(own << 32 | documents)  # `unique` would hash these, which is far slower
        spread = np.bincount(met[np.diff(met, prepend=-1) > 0] >> 32, minlength=len(pairs))
        recurring = np.flatnonzero(spread >= RECURRING)
        kinds = np.bincount(pairs[recurring] >> 32, minlength=len(numbers))
        found: dict[int, Counter[str]] = defaultdict(Counter)
        for pair in recurring[kinds[pairs[recurring] >> 32] <= MAX_CATEGORIES].tolist():
            raw = spellings.spelled(int(pairs[pair]) & 0xFFFFFFFF)
            literal = json_literal(raw) if block.syntax == "json" else raw.decode()
            found[int(pairs[pair]) >> 32][literal] += int(times[pair])
        totals = np.bincount(fields, minlength=len(numbers))
        named = ((self._field(int(numbers[f])), kept, int(totals[f])) for f, kept in found.items())
        return {
            field: [literal for literal in kept if literal]
            for field, kept, total in named
            if field[1] not in references and are_categories(field, kept, total)
        }


@Kernel
def _owners(codes: Any, rises: Any, is_named: Any, stack: Any, owners: Any) -> None:
    """For each event, the call of the innermost named frame around it, or else `len(codes)`."""
    depth, stack[0] = 0, len(codes)
    for event in range(len(codes)):
        depth = 0 if codes[event] == DOCUMENT_END else max(0, depth + min(0, rises[event]))
        owners[event] = stack[depth]
        if rises[event] > 0:
            stack[depth + 1] = event if is_named[event] else stack[depth]
            depth += 1


_Keys = dict[str, tuple[int, int]]
"""For each key of a field's objects: how often it came, and the code of one of its values."""


def _find_maps(fields: dict[DocumentField, tuple[int, _Keys]]) -> dict[DocumentField, set[str]]:
    """The fields that are keyed by data, with their fixed keys. Each has its number of objects."""
    found = {field: _fixed(*each) for field, each in fields.items() if _is_map(*each)}
    # In a tree of maps the deep levels have few entries, but they have the same fixed keys.
    shared = {field[1]: fixed for field, fixed in found.items() if fixed}
    for (outer, inner), (objects, keys) in fields.items():
        is_entry = inner == MAP_LABEL and outer in shared
        if (
            is_entry
            and (fixed := _fixed(objects, keys)) == shared[outer]
            and len(keys) > len(fixed)
        ):
            found[outer, inner] = fixed
    return found


def _is_map(objects: int, keys: _Keys) -> bool:
    """Whether many keys are rare, they are much of the whole, and their values are of one type."""
    rare = [(count, kind) for count, kind in keys.values() if count <= max(1, objects / 20)]
    share = sum(count for count, _ in rare) / sum(count for count, _ in keys.values())
    is_record = any(count >= 0.9 * objects for count, _ in keys.values())  # by a required key
    enough = 32 if objects < 3 else 3 if share >= 0.5 else 8 if is_record else 4
    if len(rare) < enough or (share < 0.2 and len(rare) < 100):
        return False
    is_alike = max(Counter(kind for _, kind in rare).values()) >= 0.9 * len(rare)
    return is_alike or (objects >= 3 and sum(count == 1 for count, _ in rare) >= 100)


def _fixed(objects: int, keys: _Keys) -> set[str]:
    """The keys that most of the objects have, or that recur with a type of their own."""
    usual = Counter(kind for _, kind in keys.values()).most_common(1)[0][0]
    return {
        key
        for key, (count, kind) in keys.items()
        if count >= RECURRING and (count > objects / 2 or (kind != usual and count > objects / 20))
    }


def _references(block: EventBlock) -> list[str]:
    """The attributes whose values nearly always name an id of their own document."""
    labels = [event.label for event in block.vocabulary.events]
    is_attribute = np.array([symbol[:2] == ".@" for symbol in block.vocabulary.symbols] + [False])
    events = np.flatnonzero(is_attribute[block.codes])
    named_as = map(labels.__getitem__, block.codes[events].tolist())
    pairs = [*zip(named_as, block.values.all_raw(events), strict=True)]
    identifying, named, resolved = {*filter(is_id, labels)}, Counter[str](), Counter[str]()
    for start, stop in pairwise([0, *np.searchsorted(events, block.ends()).tolist()]):
        ids = {value for label, value in pairs[start:stop] if label in identifying}
        for (label, value), times in Counter(pairs[start:stop]).items():
            named[label] += times
            resolved[label] += times * (bool(value) and ids.issuperset(targets(value)))
    return [
        label
        for label, count in resolved.items()
        if label not in identifying and count >= max(RECURRING, 0.9 * named[label])
    ]
