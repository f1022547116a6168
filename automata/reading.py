"""How a machine reads documents: what it must remember so that its weights keep their meaning."""

from dataclasses import dataclass, fields
from typing import Any

from onps.automata.errors import InputError
from onps.automata.layout import Layout

_SAME_EVENTS = {"jsonl": "json", "litbank": "conllu"}
_ANY_EVENTS = {"words", "events"}


@dataclass(frozen=True)
class DocumentReading:
    """A part of an `Alphabet`. What is None or empty is not recorded, and agrees with anything.

    >>> DocumentReading(slots=2) | DocumentReading(formats=("xml",))
    DocumentReading(formats=('xml',), slots=2)
    """

    unknown: bool = False
    """Whether a symbol outside the alphabet is read as `<%?`, `>%?` or `.%?`, by its spelling.
    Otherwise a word that holds one weighs zero."""
    formats: tuple[str, ...] = ()
    """The formats of the documents that the machine is about."""
    slots: int | None = None
    """The number of registers through which names become symbols."""
    policy: str | None = None
    """Their eviction order."""
    chars: bool | None = None
    """In the `words` format, whether each character is a symbol."""
    plain: bool = False
    """Whether the documents are plain text, where `<=` or `>>` is an internal symbol like any
    other. Only `<%?` and `>%?` are then a call and a return by their spelling."""
    normalised: bool = False
    """Whether labels and names are read in Unicode's form NFC, so that equal text is one label."""
    layout: Layout | None = None
    """What `fit` learned of JSON and XML documents. With none, keys keep their order, and no value
    is read."""

    def __post_init__(self) -> None:
        formats = (self.formats,) if isinstance(self.formats, str) else tuple(self.formats)
        object.__setattr__(self, "formats", formats)
        flags = self.unknown, self.plain, self.normalised, self.chars or False
        if not (
            all(isinstance(flag, bool) for flag in flags)
            and all(isinstance(name, str) for name in (*formats, self.policy or ""))
            and (self.slots is None or (type(self.slots) is int and self.slots >= 0))
            and isinstance(self.layout, Layout | None)
        ):
            raise InputError(
                f"{self!r}: slots are a count, formats and the policy are names, and the rest are "
                "True or False"
            )

    @property
    def has_sorted_keys(self) -> bool | None:
        """Whether the members of a JSON object are sorted, or None if JSON is not recorded."""
        return bool(self.layout) if {"json", "jsonl"} & {*self.formats} else None

    def takes(self, format: str) -> bool:
        """Whether documents of this format can have the events of those that are recorded."""
        own = {_SAME_EVENTS.get(name, name) for name in self.formats}
        return (
            not own
            or not _ANY_EVENTS.isdisjoint({format, *own})
            or (_SAME_EVENTS.get(format, format) in own)
        )

    def __or__(self, other: "DocumentReading") -> "DocumentReading":
        """The reading that has what both record. A conflict is an error."""
        if other.formats and not any(map(self.takes, other.formats)):
            raise _conflict("the format", "/".join(self.formats), "/".join(other.formats))
        if self.unknown and other.unknown and self.plain != other.plain:
            raise _conflict("plain", self.plain, other.plain)
        is_recorded = [bool(each.layout or each.formats or each.unknown) for each in (self, other)]
        if all(is_recorded) and self.layout != other.layout:
            raise InputError(
                "the machines read documents with different maps, categories or references, so the "
                "same symbols do not mean the same; fit one with the layout of the other"
            )
        settings = {
            name: getattr(self, name) or getattr(other, name)
            for name in ("unknown", "plain", "normalised", "layout")
        }
        for name in ("slots", "policy", "chars"):
            own, theirs = getattr(self, name), getattr(other, name)
            if None not in (own, theirs) and own != theirs:
                raise _conflict(name, own, theirs)
            settings[name] = theirs if own is None else own
        formats = tuple(sorted({*self.formats, *other.formats}))
        return DocumentReading(formats=formats, **settings)

    def to_json(self) -> dict[str, Any]:
        """What is recorded, as plain data."""
        values = ((part, getattr(self, part.name)) for part in fields(self))
        plain = {
            part.name: list(value) if isinstance(value, tuple) else value
            for part, value in values
            if value != part.default
        }
        return plain | ({"layout": self.layout.to_json()} if self.layout else {})

    def __repr__(self) -> str:
        parts = (f"{name}={getattr(self, name)!r}" for name in self.to_json())
        return f"DocumentReading({', '.join(parts)})"


UNRECORDED = DocumentReading()


def _conflict(what: str, own: object, theirs: object) -> InputError:
    on_names = "; to compare on raw names, pass the ONPS declarations themselves"
    return InputError(
        f"the machines read documents differently, one with {what} {own} and the other with "
        f"{theirs}, so the same symbols do not mean the same; `with_reading` changes a reading"
        + on_names
        * (what in ("slots", "policy"))
    )
