"""The `events` format: JSON Lines, one event a line, and one document a file."""

from collections import Counter
from collections.abc import Iterator

import msgspec
import numpy as np

from onps.automata.errors import InputError, errors_in
from onps.empirical.readers.document import Chunk, Document, Vocabulary, nested
from onps.empirical.readers.source import Source
from onps.formal.events import Event, EventKind
from onps.formal.registers.chunks import Fields, event_of, pack


class _Line(msgspec.Struct, forbid_unknown_fields=True, gc=False):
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
    yield Document(nested(_chunks(source, notes), source), source, notes=notes)


def _chunks(source: Source, notes: Counter[str]) -> Iterator[Chunk]:
    """Lines are the keys of the vocabulary, so one that recurs is not parsed again."""
    vocabulary = Vocabulary()
    for first, texts in source.line_blocks():
        vocabulary = Vocabulary() if vocabulary.is_full else vocabulary
        lines = np.arange(first, first + len(texts))
        if not all(texts):
            lines, texts = lines[[*map(bool, texts)]], [*filter(None, texts)]
        try:
            codes = vocabulary.number(texts, _events)
        except (
            InputError,
            UnicodeError,
        ):  # some line is bad or all spaces, so they are taken one at a time
            vocabulary = Vocabulary()
            yield from pack(_good_events(source, zip(lines.tolist(), texts, strict=True), notes))
        else:
            if texts:
                yield Chunk(codes, lines, vocabulary)


def _good_events(
    source: Source, lines: Iterator[tuple[int, str]], notes: Counter[str]
) -> Iterator[Event]:
    for line, text in lines:
        try:
            source.check_text(line, text)
            if text.strip():
                with errors_in(source.place(line)):
                    (event,) = _events([text])
                yield event_of(event)._replace(line=line)
        except InputError:
            if not source.skip_bad_lines:
                raise
            notes["bad_lines"] += 1


def _events(texts: list[str]) -> list[Fields]:
    """Most new lines are names, so those are made with no call of a Python function."""
    try:
        return [
            ("name", entry.name, entry.type, entry.pin, entry.attributes)
            if entry.name is not None
            and entry.type is not None
            and entry.call is entry.return_ is entry.symbol is None
            else _other_event(entry)
            for entry in map(_DECODER.decode, texts)
        ]
    except msgspec.DecodeError as error:
        raise InputError(f"not an event: {error}") from None


def _other_event(entry: _Line) -> Event:
    """The event of a line that is not a name with its type."""
    labels = (
        (EventKind.CALL, entry.call),
        (EventKind.RETURN, entry.return_),
        (EventKind.SYMBOL, entry.symbol),
        (EventKind.NAME, entry.name),
    )
    given = [(kind, label) for kind, label in labels if label is not None]
    if len(given) != 1:
        raise InputError("an event has exactly one of call, return, symbol and name")
    ((kind, label),) = given
    if kind is EventKind.NAME:
        raise InputError(f"the name {label!r} needs a type")
    if entry.type is not None or entry.pin or entry.attributes:
        raise InputError(f"only a name has a type, a pin or attributes, not a {kind}")
    return Event(kind, label)
