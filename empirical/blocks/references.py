"""XML's references to ids. One may point ahead, so all are judged after the document's root."""

from collections.abc import Collection, Iterator
from unicodedata import normalize

import numpy as np

from onps.automata.layout import DANGLING, RESOLVED
from onps.empirical.blocks.block import Block
from onps.empirical.readers.json import DOCUMENT_END
from onps.empirical.readers.values import Spans
from onps.formal.events import Event, EventKind
from onps.formal.registers.chunks import Derived


def is_id(label: str) -> bool:
    """Whether this is an attribute named `id`, in any namespace and any case."""
    return label[:1] == "@" and label[1:].rpartition("}")[2].lower() == "id"


def targets(value: bytes) -> list[bytes]:
    """The ids that a reference names. It may list several, and write each as `#id`."""
    return [word.removeprefix(b"#") for word in value.split()]


def with_references(parts: Iterator[Block], references: Collection[str]) -> Iterator[Block]:
    """One document's blocks, with a symbol for each reference before its end.

    The value of a dangling one is the attribute's label, a space, and the id that it lacks.
    """

    def is_wanted(event: Event) -> bool:
        label = normalize("NFC", event.label)
        return event.kind is EventKind.SYMBOL and (is_id(label) or label in references)

    table, ids, named = Derived(np.bool_), set(), list[tuple[bytes, str, int]]()
    for part in parts:
        vocabulary = part.vocabulary
        if part.codes[-1] != DOCUMENT_END:
            wanted = np.flatnonzero(table.of(is_wanted, vocabulary.events).take(part.codes))
            for event in wanted.tolist():
                label, value = vocabulary.events[part.codes[event]].label, part.values.raw(event)
                if is_id(label):
                    ids.add(value)
                else:
                    named += [(each, label, int(part.lines[event])) for each in targets(value)]
        elif named:
            is_lost = np.array([target not in ids for target, _, _ in named])
            codes = np.where(is_lost, vocabulary[DANGLING], vocabulary[RESOLVED]).astype(np.int32)
            texts = (f"{label} ".encode() + each for each, label, _ in named if each not in ids)
            values = Spans.of(len(named), np.flatnonzero(is_lost), texts)
            lines = np.array([line for _, _, line in named], np.int64)
            yield Block(codes, lines, values, vocabulary, part.syntax, ())
        yield part
