"""The `events` format: JSON Lines, one event a line, and one document a file."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from onps.automata.errors import InputError
from onps.empirical.readers.document import Document
from onps.empirical.readers.source import Source
from onps.formal.events import Event, EventKind


class _Line(msgspec.Struct, forbid_unknown_fields=True):
    call: str | None = None
    return_: str | None = msgspec.field(name="return", default=None)
    symbol: str | None = None
    name: str | None = None
    type: str | None = None
    pin: bool = False
    attributes: tuple[str, ...] = ()


_DECODER = msgspec.json.Decoder(_Line)


def read_events(source: Source) -> Iterator[Document]:
    """A line is `{"call": L}`, `{"return": L}`, `{"symbol": S}` or `{"name": N, "type": T}`.

    A name may also have `"pin": true` and a list of `"attributes"`.
    """
    notes: Counter[str] = Counter()
    yield Document.from_events(_events(source, notes), source, notes=notes)


def _events(source: Source, notes: Counter[str]) -> Iterator[Event]:
    for line, text in source.lines(checked=False):
        try:
            source.check_text(line, text)
            if text.strip():
                yield _event(source, line, text)
        except InputError:
            if not source.skip_bad_lines:
                raise
            notes["bad_lines"] += 1


def _event(source: Source, line: int, text: str) -> Event:
    try:
        entry = _DECODER.decode(text)
    except msgspec.DecodeError as error:
        raise source.error(line, f"not an event: {error}") from None
    labels = (
        (EventKind.CALL, entry.call),
        (EventKind.RETURN, entry.return_),
        (EventKind.SYMBOL, entry.symbol),
        (EventKind.NAME, entry.name),
    )
    given = [(kind, label) for kind, label in labels if label is not None]
    if len(given) != 1:
        raise source.error(line, "an event has exactly one of call, return, symbol and name")
    ((kind, label),) = given
    if kind is EventKind.NAME and entry.type is None:
        raise source.error(line, f"the name {label!r} needs a type")
    if kind is not EventKind.NAME and (entry.type is not None or entry.pin or entry.attributes):
        raise source.error(line, f"only a name has a type, a pin or attributes, not a {kind}")
    return Event(kind, label, entry.type or "", entry.pin, entry.attributes, line)
