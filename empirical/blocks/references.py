"""XML's references to ids. One may point ahead, so all are judged after the document's root."""

from collections.abc import Collection, Iterator
from unicodedata import normalize

import numpy as np

from onps.automata.layout import DANGLING, RESOLVED
from onps.empirical.blocks.block import EventBlock
from onps.empirical.readers.json import DOCUMENT_END
from onps.empirical.readers.values import Spans
from onps.formal.events import Event, EventKind
from onps.formal.registers.chunks import Derived

_ID, _REFERENCE = 1, 2


def is_id(label: str) -> bool:
    """Whether this is an attribute named `id`, in any namespace and any case."""
    return label[:1] == "@" and label[1:].rpartition("}")[2].lower() == "id"


def targets(value: bytes) -> list[bytes]:
    """The ids that a reference names. It may list several, and write each as `#id`."""
    return [word.removeprefix(b"#") for word in value.split()]


def with_references(
    parts: Iterator[EventBlock], references: Collection[str]
) -> Iterator[EventBlock]:
    """One document's blocks, with a symbol for each reference before its end.

    The value of a dangling one is the attribute's label, a space, and the id that it lacks.
    """

    def role(event: Event) -> int:
        label = normalize("NFC", event.label) if event.kind is EventKind.SYMBOL else ""
        return _ID if is_id(label) else _REFERENCE * (label in references)

    table, ids, named = Derived(np.int8), set[bytes](), list[tuple[bytes, str, int]]()
    for part in parts:
        vocabulary = part.vocabulary
        if part.codes[-1] != DOCUMENT_END:
            events = vocabulary.events
            roles = table.of(role, events).take(part.codes)
            ids.update(part.values.all_raw(roles == _ID))
            wanted = roles == _REFERENCE
            columns = part.codes[wanted].tolist(), part.lines[wanted].tolist()
            for value, code, line in zip(part.values.all_raw(wanted), *columns, strict=True):
                named += [(each, events[code].label, line) for each in targets(value)]
        elif named:
            is_lost = np.array([target not in ids for target, _, _ in named])
            codes = np.where(is_lost, vocabulary[DANGLING], vocabulary[RESOLVED]).astype(np.int32)
            texts = (f"{label} ".encode() + each for each, label, _ in named if each not in ids)
            values = Spans.of(len(named), np.flatnonzero(is_lost), texts)
            lines = np.array([line for _, _, line in named], np.int64)
            yield EventBlock(codes, lines, values, vocabulary, part.syntax, ())
        yield part
