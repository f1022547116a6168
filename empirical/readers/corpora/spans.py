"""From annotated spans to a nested word.

One rule serves every format. Spans open in order of their start, the longer first, and in the
file's order on a tie. A span that would outlast the span around it is cut where that one ends,
and counted as `crossing`. No span is dropped, moved or joined to another's end.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from onps.formal.events import Event, EventKind

SENTENCE_END = "</s>"
"""The symbol after each sentence. A sentence is no frame, since quotations run across them."""

SPEAKER = "speaker"
"""The attribute of a name that stands for a quotation's speaker, and is not a mention."""

UNTYPED = "entity"

Offset = int | Decimal


class TextSpan(NamedTuple):
    """A frame from `start` up to but not including `end`, or a symbol that takes up that room."""

    start: Offset
    end: Offset
    label: str
    line: int
    is_frame: bool = True
    entity: str | None = None
    """The name that the frame pins while it is open."""
    type: str = ""
    attributes: tuple[str, ...] = ()


def token(position: int, text: str, line: int) -> TextSpan:
    return TextSpan(position, position + 1, text, line, is_frame=False)


def nest(spans: Iterable[TextSpan], notes: Counter[str]) -> list[Event]:
    """The events of these spans. Frames must be listed before the tokens that they cover.

    A name is a type with a spelling, so an entity keeps the type with which it first comes.
    Later mentions of another type are counted as `retyped`.

    >>> notes = Counter()
    >>> spans = [TextSpan(0, 2, "a", 1), TextSpan(1, 3, "b", 1)]
    >>> spans += [token(i, "w", 1) for i in range(3)]
    >>> [event.label for event in nest(spans, notes)], notes["crossing"]
    (['a', 'w', 'b', 'w', 'b', 'a', 'w'], 1)
    """
    events: list[Event] = []
    frames: list[tuple[Offset, Event]] = []
    types: dict[str, str] = {}
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        while frames and frames[-1][0] <= span.start:
            events.append(frames.pop()[1])
        if span.is_frame:
            end = min(span.end, frames[-1][0]) if frames else span.end
            notes["crossing"] += end < span.end
            frames.append((end, Event(EventKind.RETURN, span.label, line=span.line)))
        events += _opening(span, types, notes)
    return events + [event for _, event in reversed(frames)]


def _opening(span: TextSpan, types: dict[str, str], notes: Counter[str]) -> Iterator[Event]:
    yield Event(EventKind.CALL if span.is_frame else EventKind.SYMBOL, span.label, line=span.line)
    if span.entity is not None:
        type_ = types.setdefault(span.entity, span.type or UNTYPED)
        notes["retyped"] += span.type not in ("", type_)
        yield Event(EventKind.NAME, span.entity, type_, True, span.attributes, span.line)
